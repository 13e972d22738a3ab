"""BLEU, chrF and the word error rate."""

import itertools
import json

import jiwer
import pandas as pd
import pytest
import sacrebleu
from hypothesis import given, strategies as st

from evalstats import InputError, ReadOptions, Run, Settings, compare, read_runs
from evalstats.model.run import NO_SCORES
from tests.conftest import ROOT
from tests.synthetic import written

WMT22 = {
    "Online-G": [33.652516, 58.673617],
    "Online-A": [33.285398, 58.427911],
    "PROMT": [32.506794, 57.775948],
    "LT22": [26.007051, 51.270343],
}
REFERENCES = ["the cat sat on the mat", 'she said "no, thanks" and left', "it rains all day long"]
OUTPUTS = ["the cat sat on a mat", "", "it rains all day long today"]
sentences = st.lists(st.sampled_from(["a", "cat", "Cat", "sat", "né,"]), max_size=7).map(" ".join)


@pytest.fixture
def wmt(real):
    return real / "translation" / "wmt22-de-en"


def translated(references, outputs):
    lines = {"item": range(len(outputs)), "expected": references, "output": outputs}
    return Run.build("run", pd.DataFrame(lines), NO_SCORES)


def text_file(path, lines):
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return path


@given(st.lists(st.tuples(sentences.filter(bool), sentences), min_size=1, max_size=8))
def test_scores_are_those_of_sacrebleu_and_jiwer(lines):
    references, outputs = map(list, zip(("a cat", "a"), *lines, strict=True))
    settings = Settings(compute=["bleu", "chrf", "wer"], resamples=100)
    result = compare(translated(references, references), translated(references, outputs), settings)
    assert [row.candidate.mean for row in result.rows] == pytest.approx(
        [
            sacrebleu.corpus_bleu(outputs, [references]).score,
            sacrebleu.corpus_chrf(outputs, [references]).score,
            jiwer.wer(references, outputs),
        ],
        abs=1e-9,
    )


def test_the_published_wmt22_values(command, wmt):
    for names, pvalue in ((("Online-G", "Online-A"), 0.12), (("PROMT", "LT22"), 0)):
        paths = [wmt / f"{name}.en" for name in names]
        rows = command("compare", *paths, "--reference", wmt / "reference.en", "--json").json[
            "rows"
        ]
        for side, name in zip(("baseline", "candidate"), names, strict=True):
            assert [row[side]["mean"] for row in rows] == pytest.approx(WMT22[name], abs=1e-6)
        assert rows[0]["pvalue"] == pytest.approx(pvalue, abs=0.015)


def test_the_p_value_is_near_that_of_trying_every_swap(wmt):
    references, before, after = (
        (wmt / f"{name}.en").read_text(encoding="utf-8").split("\n")[:8]
        for name in ("reference", "Online-G", "LT22")
    )
    bleu = sacrebleu.BLEU(references=[references])
    pairs = list(zip(before, after, strict=True))
    scores = [bleu.corpus_score(outputs, None).score for outputs in itertools.product(*pairs)]
    changes = [abs(one - other) for one, other in zip(scores, scores[::-1], strict=True)]
    runs = (translated(references, outputs) for outputs in (before, after))
    (row,) = compare(*runs, Settings(compute=["bleu"])).rows
    exact = sum(change >= changes[0] - 1e-9 for change in changes) / len(changes)
    assert row.pvalue == pytest.approx(exact, abs=0.02)


def test_several_references(command, tmp_path):
    second = ["a cat sat on a mat", "she left", "it rains all day today"]
    flags = [
        f"--reference={text_file(tmp_path / name, lines)}"
        for name, lines in (("one", REFERENCES), ("two", second))
    ]
    (run,) = command("summary", text_file(tmp_path / "x", OUTPUTS), *flags, "--json").json["runs"]
    wanted = sacrebleu.corpus_bleu(OUTPUTS, [REFERENCES, second]).score
    assert (run["rows"][0]["mean"], run["rows"][0]["median"]) == (pytest.approx(wanted), None)
    assert "nrefs:2" in str(run["notes"])


def test_references_of_another_length(tmp_path):
    reference = text_file(tmp_path / "reference.txt", REFERENCES)
    short = text_file(tmp_path / "short.txt", OUTPUTS[:2])
    with pytest.raises(InputError, match=r"short.txt has 2 lines, and .*reference.txt has 3"):
        read_runs(short, ReadOptions(references=reference))
    text_file(tmp_path / "whole.txt", OUTPUTS)
    (run,) = read_runs(tmp_path)
    assert run.name == "whole"
    assert "short.txt (2 lines for 3 references)" in run.notes[-1].text


def test_a_table_of_texts_asks_for_a_metric(command, tmp_path):
    frame = pd.DataFrame({"id": [*"abc"], "reference": REFERENCES, "hypothesis": OUTPUTS})
    paths = written(tmp_path, [frame, frame])
    refused = command("compare", *paths)
    assert (refused.status, "--compute" in refused.err) == (2, True)
    (row,) = command("compare", *paths, "--compute=wer", "--json").json["rows"]
    assert (row["candidate"]["mean"], row["higher_is_better"]) == (pytest.approx(8 / 17), False)


CHINESE = ["今天天气很好我们去公园。", "他昨天买了一本新书", "iPhone 15"]
JAPANESE = ["今日はとても良い天気ですね", "彼は昨日新しい本を買った", "東京都知事選挙"]
THAI = ["วันนี้อากาศดีมากเราไปสวนกัน", "เมื่อวานเขาซื้อหนังสือใหม่"]
SEPARATED = ["今天 天气 很 好 我们 去 公园", "他 昨天 买 了 一 本 新 书"]


@pytest.mark.parametrize(
    ("references", "tokenizer"),
    [(CHINESE, "zh"), (JAPANESE, "char"), (THAI, "char"), (SEPARATED, "13a")],
)
def test_bleus_tokenizer_suits_the_script_and_is_stated(references, tokenizer):
    outputs = [reference[:-3] for reference in references]
    run = translated(references, outputs)
    result = compare(run, run, Settings(compute=["bleu"], resamples=100))
    wanted = sacrebleu.corpus_bleu(outputs, [references], tokenize=tokenizer).score
    assert result.rows[0].candidate.mean == pytest.approx(wanted)
    assert wanted > 20
    (signature,) = [note.text for note in result.notes if note.code == "signature"]
    assert f"tok:{tokenizer}|" in signature


def test_a_loss_in_a_few_chinese_items_among_english_ones_shows():
    references = [f"{REFERENCES[0]} for {n} days" for n in range(20)] + CHINESE[:2]
    before, after = (
        translated(references, references[:-2] + [text[:end] for text in CHINESE[:2]])
        for end in (-1, 2)
    )
    (row,) = compare(before, after, Settings(compute=["bleu"], resamples=100)).rows
    assert row.worsened == 2


@pytest.mark.parametrize(
    ("reference", "output", "rate"),
    [
        ("we don't send it back", "we don’t send\nit\u00a0back ", 0),
        ("un café noir", "un cafe\u0301 noir", 0),
        ("we don't send it back", "we dont send\tit", 2 / 5),
        ("他昨天买了一本新书", "他今天买了一本书", 2 / 9),
    ],
)
def test_word_errors_are_in_the_words(reference, output, rate):
    run = translated([reference] * 2, [output] * 2)
    (row,) = compare(run, run, Settings(compute=["wer"], resamples=100)).rows
    assert row.candidate.mean == pytest.approx(rate)


def test_lm_evals_stored_pairs_are_used_when_asked():
    folder = ROOT / "tests" / "data" / "harnesses" / "lm-eval" / "output"
    (samples,) = folder.glob("samples_chat_custom*")
    pairs = [json.loads(line)["bleu"] for line in samples.read_text(encoding="utf-8").splitlines()]
    references, outputs = map(list, zip(*pairs, strict=True))
    (run,) = read_runs(folder)
    result = compare(run, run, Settings(metrics=["bleu", "chrf"]))
    assert [(row.task, row.metric) for row in result.rows] == [
        ("chat_custom", "bleu"),
        ("chat_custom", "chrf"),
    ]
    wanted = sacrebleu.corpus_chrf(outputs, [references]).score
    assert result.rows[1].candidate.mean == pytest.approx(wanted)
    assert "Not compared: perplexity and shared_letters," in str(result.notes)


def test_plain_text_alone_asks_for_its_references(command, tmp_path):
    assert "--reference" in command("summary", text_file(tmp_path / "out.en", REFERENCES)).err
