import json
from pathlib import Path

import pytest

from evalstats.contamination import contamination_overlap, text_hash
from evalstats.errors import InputError

REFERENCE = json.loads((Path(__file__).parents[1] / "data/reference_values.json").read_bytes())


@pytest.mark.parametrize("case", REFERENCE["contamination_overlap"])
def test_reference_values(case):
    expected = case["expected"]
    if "error" in expected:
        with pytest.raises(InputError, match="whole number"):
            contamination_overlap(**case["args"])
        return
    result = contamination_overlap(**case["args"])
    assert result.overlap == pytest.approx(expected["overlap"], abs=case["tolerance"])
    assert list(result.shared) == expected["shared"]
    assert result.eval_grams == expected["eval_grams"]
    assert result.exact_duplicates == expected["exact_duplicates"]


@pytest.mark.parametrize("train", ["one text", ["one", None]])
def test_anything_but_a_list_of_texts_is_refused(train):
    with pytest.raises(InputError, match="train_texts"):
        contamination_overlap(train, ["a b c d e"])


@pytest.mark.parametrize("n", [0, True, 2.5, 10**30])
def test_an_impossible_length_is_refused(n):
    with pytest.raises(InputError, match="n-gram length"):
        contamination_overlap(["a b"], ["a b"], n)


def test_a_texts_hash_ignores_only_case_form_and_spacing():
    # The start of the published SHA-256 test vector for "abc".
    assert text_hash(" ＡBc\n") == "ba7816bf8f01cfea"
    assert text_hash("12*7") != text_hash("12+7")
