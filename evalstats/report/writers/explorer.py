"""A review as one file in which to explore its items, offline.

Items travel as JSON, since a browser is slow to build thousands of cards that nobody opens. The
script puts their texts in the page as text nodes only.
"""

import json
from base64 import b64encode
from hashlib import sha256
from typing import Any

from markupsafe import Markup

from evalstats.literal import visible
from evalstats.report.charts.pictures import lay_out_to_fit
from evalstats.report.charts.sheet import DOCUMENT, Canvas
from evalstats.report.document import Report
from evalstats.report.exhibits.conversations import last_words
from evalstats.report.exhibits.explorer import Explorer, quotes_of
from evalstats.report.writers.html import TEMPLATES, page

_CANVASES = {"wide": DOCUMENT.without_heading(), "narrow": Canvas(360, 6, heading=False)}


def explorer_page(report: Report) -> bytes:
    """Write the page, with a content security policy that allows its one script and no request."""
    explorer, summary = report.explorer, report.summary("full")
    script = (TEMPLATES / "explorer.js").read_text(encoding="utf-8")
    data = json.dumps(_data(explorer), ensure_ascii=False, separators=(",", ":"))
    return page(
        "explorer.html",
        summary=summary,
        explorer=explorer,
        lay_out=lambda table: {
            size: lay_out_to_fit(table, canvas) for size, canvas in _CANVASES.items()
        },
        data=Markup(data.replace("<", "\\u003c")),  # So that no text can end its element.
        script=Markup(script),
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
    )


def _data(explorer: Explorer) -> dict[str, Any]:
    """Return what the script reads. Each text is stored once, and named by its position."""
    positions: dict[str, int] = {"": 0}

    def stored(text: str | None) -> int:
        return positions.setdefault(text or "", len(positions))

    lines = []
    for view, line in zip(explorer.views, explorer.lines, strict=True):
        quotes = quotes_of(view)
        talks = view.conversations.sides if view.conversations else (None, None)
        outputs = [
            next((text for label, text in side if label in ("Output", "Error")), last_words(talk))
            for side, talk in zip(quotes[1:], talks, strict=True)
        ]
        lines.append(
            [
                [line["task"], line["item"], line["metric"]],
                view.outcome,
                int(line["flaky"]),
                line["gain"],
                [*map(stored, [view.label, view.row, view.item + (" ★" if view.starred else "")])],
                [*map(stored, [view.question, *outputs, *(side.score for side in view.sides)])],
                [[[stored(label), stored(text)] for label, text in part] for part in quotes],
                [*map(stored, view.remarks)],
                [*map(stored, line["cells"])],
            ]
        )
    return {
        "texts": [*map(visible, positions)],
        "lines": lines,
        "columns": [*map(visible, explorer.columns)],
        "groupings": [grouping.row_of_line for grouping in explorer.groupings],
        "facets": [labels for *_, labels in explorer.facets],
        "patterns": [members for _, members in explorer.patterns],
    }
