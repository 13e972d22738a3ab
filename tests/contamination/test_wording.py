"""What a scan's reader is told, and can search for."""

import pytest

from evalstats.contamination import CorpusFile, scan
from evalstats.report.charts.palette import GOOD
from evalstats.report.exhibits.contamination import matching_grams, scan_headline, scan_look
from tests.contamination.support import QUESTION, as_items, json_lines, scan_texts

OTHER = json_lines([{"text": "Nothing of the kind"}])
BILL = "Why was my $96 invoice, sent in May, charged twice?"


@pytest.mark.parametrize(
    ("files", "headline"),
    [
        ([OTHER], "Low overlap: no copy of the 1 screened item was found"),
        ([OTHER + b'{"id": 1}\n'], "Low overlap: no copy of the 1 screened item was found"),
        ([OTHER, b"\0"], "Incomplete: 1 training file could not be read"),
        ([OTHER * 2 + b"{cut\n" * 2], "Incomplete: 2 training records could not be read"),
        ([QUESTION.encode(), b"\0"], "Stop: at least 1 of 1 eval item is in the training text"),
    ],
)
def test_the_headline_claims_no_more_than_was_read(files, headline):
    result = scan(as_items([QUESTION]), [CorpusFile(str(n), data) for n, data in enumerate(files)])
    assert scan_headline(result) == headline
    assert (scan_look(result).colour == GOOD) == headline.startswith("Low")


@pytest.mark.parametrize(
    ("query", "count"),
    [
        ("$96 invoice", 4),
        ("ＩＮＶＯＩＣＥ, se", 4),
        (f"A customer asks: {BILL}", 6),
        ("C++ 20", 1),
        ("1", 1),
        ("", 2),  # One phrase from each passage.
        ("?!", 0),
        ("97 invoice", 0),
    ],
)
def test_a_search_is_tokenized_like_the_text(query, count):
    result = scan_texts([BILL, "C++ 20"], [BILL, "In C++ 20"])
    assert len(matching_grams(result, query)) == count
