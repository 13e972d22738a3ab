import pytest

from evalstats.contamination import CorpusFile, scan
from evalstats.errors import InputError
from tests.contamination.support import QUESTION, as_items, flags, notes, scan_texts, words

INSTRUCTION = "Read the problem below with care, reason step by step and give a number."
OTHERS = [words(f"q{number}x", 20) for number in range(120)]
JAPANESE = "朝早く駅前の小さな喫茶店で友人と待ち合わせをしてから図書館へ向かいました"


@pytest.mark.parametrize(
    ("length", "copied", "covered", "flag"),
    [
        (50, 40, 0.8, "leaked"),
        (50, 39, 0.78, "partial"),
        (50, 10, 0.2, "partial"),
        (50, 9, 0.18, "clean"),
        (20, 7, 0.0, "clean"),
        (6, 6, 1.0, "leaked"),
        (7, 6, 0.0, "clean"),
        (5, 5, None, "unscreened"),
    ],
)
def test_the_flag_follows_the_covered_share(length, copied, covered, flag):
    (item,) = scan_texts([words("w", length)], [f"before {words('w', copied)} after"]).items
    assert (item.covered, item.flag, item.longest_match) == (covered, flag, copied)


def test_a_short_item_is_found_whole_even_when_n_is_longer():
    assert flags(scan_texts([words("w", 7)], [f"see {words('w', 7)}"], n=13)) == ["leaked"]


@pytest.mark.parametrize(
    ("length", "copied", "flag"),
    [(36, 19, "clean"), (36, 20, "partial"), (15, 15, "leaked"), (14, 14, "unscreened")],
)
def test_japanese_needs_longer_runs(length, copied, flag):
    assert flags(scan_texts([JAPANESE[:length]], [f"例 {JAPANESE[:copied]}"])) == [flag]


@pytest.mark.parametrize("text", ["Hi", "?!"])
def test_a_duplicate_is_leaked_however_short(text):
    result = scan_texts([text, *OTHERS], ["other", f" {text.upper()} "])
    assert (result.status, result.items[0].flag) == ("stop", "leaked")
    assert (result.items[0].passage.line, result.items[0].passage.text) == (2, text.upper())


def test_a_run_must_lie_in_one_training_text_and_one_item():
    tokens = words("w", 10).split()
    halves = [" ".join(tokens[:7]), " ".join(tokens[3:])]
    assert scan_texts([words("w", 10)], halves).items[0].longest_match == 7
    assert [item.longest_match for item in scan_texts(halves, [words("w", 10)]).items] == [7, 7]


def test_a_shared_instruction_is_no_leak_and_hides_none():
    texts = [f"{INSTRUCTION} {text}" for text in OTHERS]
    result = scan_texts(texts, [f"{INSTRUCTION} Something else", f"Quiz: {OTHERS[1]}"])
    assert flags(result) == ["template", "leaked", *["template"] * 118]
    assert result.items[1].passage.line == 2


def test_an_instruction_does_not_lengthen_a_chance_match_after_it():
    texts = [f"{INSTRUCTION} {words(f'q{number}x', 8)}" for number in range(5)]
    assert flags(scan_texts(texts, [f"{INSTRUCTION} q0x0 q0x1"]))[0] == "template"


def test_short_labels_around_every_item_are_set_aside():
    texts = [f"Question: {words(f'q{number}x', 7)} Your answer:" for number in range(5)]
    assert flags(scan_texts(texts, [words("q0x", 7)])) == ["leaked", *["clean"] * 4]


def test_a_template_belongs_to_its_task():
    texts = [f"{INSTRUCTION} {text}" for text in OTHERS[:3]]
    corpus = [CorpusFile("train.txt", INSTRUCTION.encode())]
    assert flags(scan(as_items(texts) + as_items(OTHERS, "other"), corpus))[0] == "template"
    assert flags(scan(as_items(texts + OTHERS), corpus))[0] == "partial"


def test_copies_of_one_question_are_not_a_template():
    assert flags(scan_texts([QUESTION] * 4, [f"Quiz: {QUESTION}"])) == ["leaked"] * 4


@pytest.mark.parametrize("style", ["\n{}. ", "\n{}) ", "\n({}) ", "\n{}: ", " ({}) ", "\n- {}. "])
def test_a_multiple_choice_question_is_screened_without_its_options(style):
    options = "".join(style.format(letter) + words(f"{letter}x", 6) for letter in "ABCD")
    assert flags(scan_texts([QUESTION + options], [QUESTION])) == ["leaked"]
    assert flags(scan_texts([QUESTION + options], [f"Another question {options}"])) == ["template"]


def test_a_dialogue_is_not_a_list_of_options():
    dialogue = f"\nA: {words('a', 20)}\nB: {words('b', 20)}"
    assert flags(scan_texts([f"Summarize.{dialogue}"], [dialogue])) == ["leaked"]


def test_a_stock_question_is_identified_by_its_options():
    stem = "Which of the following statements is true?"
    texts = [f"{stem}\nA. {words(f'a{i}x', 20)}\nB. {words(f'b{i}x', 20)}" for i in range(2)]
    assert flags(scan_texts(texts, [f"Quiz: {texts[0]}"])) == ["leaked", "clean"]


@pytest.mark.parametrize(
    ("texts", "train", "status"),
    [
        (OTHERS, ["unrelated"], "low"),
        (OTHERS, [words("q0x", 10)], "low"),
        (OTHERS[:101], [f"see {OTHERS[0]}"], "inspect"),
        (OTHERS[:100], [f"see {OTHERS[0]}"], "stop"),
        (OTHERS, [OTHERS[0]], "stop"),
        ([f"{INSTRUCTION} {text}" for text in OTHERS], [INSTRUCTION], "inspect"),
        ([f"{INSTRUCTION} {text}" for text in OTHERS], [INSTRUCTION, words("q0x", 10)], "stop"),
        (["ok", "no"], ["unrelated"], "not_screened"),
        ([], ["unrelated"], "not_screened"),
    ],
)
def test_status(texts, train, status):
    assert scan_texts(texts, train).status == status


def test_without_training_text_nothing_is_called_clean():
    result = scan(as_items([QUESTION, " "]), [])
    assert (result.status, result.overlap, flags(result)) == ("not_screened", None, ["unscreened"])
    assert notes(result).keys() == {"no_training_text", "blank_items"}


def test_shared_grams_come_longest_and_rarest_first():
    texts = ["a b c d e", "abcde", words("w", 6), "v w x y z", "say v w x y z"]
    result = scan_texts(texts, ["a b c d e!"] * 2 + ["v w x y z!", words("w", 6) + "!"])
    assert [(gram.text, gram.items, gram.train_count) for gram in result.shared] == [
        ("w0 w1 w2 w3 w4", (2,), 1),
        ("w1 w2 w3 w4 w5", (2,), 1),
        ("v w x y z", (3, 4), 1),
        ("a b c d e", (0,), 2),
        ("abcde", (1,), 2),
    ]


@pytest.mark.parametrize("filler", ["lorem ipsum ", "ﬁn ½ Straße ", "雨が降る。"])
def test_a_passage_marks_the_shared_words_in_both_texts_as_written(filler):
    asked = "Die Straße vor dem Cafe\u0301 ist heute sehr lang und ﬂach"
    copied = "DIE STRASSE  vor dem CAFÉ, ist heute\nsehr lang und flach"
    document = f"{filler * 900} {copied} {filler * 900}"
    (item,) = scan_texts([f"㈱ {asked}?"], ["first", document]).items
    passage = item.passage
    assert (passage.file, passage.line) == ("train.jsonl", 2)
    assert [item.text[start:end] for start, end in passage.item_spans] == [asked]
    assert [passage.text[start:end] for start, end in passage.spans] == [copied]
    assert passage.text[0] == passage.text[-1] == "…"
    assert len(passage.text) < 400


def test_a_long_copy_is_quoted_briefly_and_marked_whole():
    text = words("w", 3000)
    passage = scan_texts([text], [f"see {text}"]).items[0].passage
    assert passage.item_spans == ((0, len(text)),)
    assert passage.spans == ((4, len(passage.text) - 1),)
    assert len(passage.text) <= 1002


@pytest.mark.parametrize("options", [{"n": 0}, {"n": 2.5}, {"workers": 0}, {"fields": "text"}])
def test_impossible_options_are_refused(options):
    with pytest.raises(InputError, match="must be"):
        scan_texts([QUESTION], [QUESTION], **options)


@pytest.mark.parametrize(
    "phrase", ["भारत की राजधानी क्या", "சென்னை எந்த மாநிலத்தில் உள்ளது", "မင်္ဂလာပါ နေကောင်းလား"]
)
def test_a_few_common_words_with_combining_marks_are_no_leak(phrase):
    result = scan_texts([phrase], [f"1 {phrase} 2"])
    assert flags(result) == ["unscreened"]
    assert result.status != "stop"


@pytest.mark.parametrize(
    "text",
    [
        "किसान दोपहर से पहले हर पंक्ति से नौ फलियाँ तोड़ता है",
        "ชาวนาปลูกถั่วสิบสองแถวและเก็บถั่วเก้าฝักจากแต่ละแถวก่อนเที่ยงวัน เขาเก็บถั่วได้ทั้งหมดกี่ฝักในวันนี้",
        "".join(map(chr, range(0x20000, 0x20020))),
    ],
    ids=["Hindi", "Thai", "Han Extension B"],
)
def test_a_copy_inside_other_text_is_found_in_any_script(text):
    assert flags(scan_texts([text], [f"{text[:3]}{text}{text[:3]}"])) == ["leaked"]
