import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser


def test_plain_text_asks_once_for_references_and_gives_the_published_values(visit, real):
    folder = real / "translation" / "wmt22-de-en"
    visitor = visit().open().drop(folder / "Online-G.en")
    visitor.drop(folder / "reference.en", zone="References").drop(folder / "PROMT.en")
    expect(visitor.verdict).to_have_text("The candidate is worse on BLEU")
    assert {"33.7", "32.5", "58.7", "57.8"} <= set(visitor.chart("changes"))
