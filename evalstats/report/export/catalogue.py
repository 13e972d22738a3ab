"""The files that a review becomes. The app and the command both get them here."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from evalstats.report.charts.pictures import picture
from evalstats.report.exhibits.catalogue import main_picture
from evalstats.report.exhibits.records import table_csv
from evalstats.report.export.document import html_report
from evalstats.report.export.markdown import markdown_report
from evalstats.review import Review


@dataclass(frozen=True)
class Export:
    make: Callable[[Review], bytes]
    file_name: str
    media_type: str


def _chart(review: Review) -> bytes:
    drawing = picture(main_picture(review), review.display.size)
    return drawing.with_ground(dark=review.display.dark).svg().encode()


def _deck(review: Review) -> bytes:
    from evalstats.report.export.deck import review_deck  # python-pptx is slow to import.

    return review_deck(review)


PPTX = "application/vnd.openxmlformats-officedocument.presentationml.presentation"
EXPORTS = {
    "html": Export(html_report, "review.html", "text/html"),
    "html without texts": Export(
        partial(html_report, texts=False), "review-no-texts.html", "text/html"
    ),
    "markdown": Export(markdown_report, "review.md", "text/markdown"),
    "csv": Export(table_csv, "review.csv", "text/csv"),
    "pptx": Export(_deck, "review.pptx", PPTX),
    "svg": Export(_chart, "changes.svg", "image/svg+xml"),
}
