"""Put results on the page. Streamlit reads Markdown nearly everywhere, so users' text goes here."""

import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, Literal

import plotly.graph_objects as go
import streamlit as st

from evalstats.errors import InputError
from evalstats.literal import one_line
from evalstats.report.charts.drawing import Drawing
from evalstats.report.charts.figures import Figure, screen_figure
from evalstats.report.charts.palette import on_ground
from evalstats.report.charts.pictures import lay_out, lay_out_to_fit, picture
from evalstats.report.charts.plot import Chart, Plot
from evalstats.report.charts.sheet import SCREEN, Canvas
from evalstats.report.charts.table import Table
from evalstats.report.document import Summary
from evalstats.report.writers import html
from evalstats.report.writers.markdown import table_markdown
from evalstats.ui import state

Pick = Callable[[int], object]

_LINES_ON_SCREEN = 40
_OPENING_SENTENCES = 3
_FLAG = re.compile(r" \(--[a-z][^()]*\)")
_NARROWEST = 320
_BUTTONS = (
    '<div class="es-buttons"><span role="status">Picture for a document:</span>'
    '<button value="copy">Copy</button><button value="png">PNG</button>'
    '<button value="svg">SVG</button><button value="table" hidden>Copy as a table</button></div>'
)


@cache
def asset(name: str) -> str:
    """The text of a script or a style sheet in `assets/`."""
    return (Path(__file__).with_name("assets") / name).read_text(encoding="utf-8")


def part(name: str, *arguments: Any, **options: Any) -> None:
    """Render the macro of this name in the reports' `parts.html`, which escapes all text."""
    st.html(html.part(name, *arguments, **options))


def say(*lines: str, kind: Literal["plain", "quiet", "notice", "problem"] = "plain") -> None:
    """Show lines as plain text. A problem loses the command-line flags that it names."""
    if said := [_FLAG.sub("", line) if kind == "problem" else line for line in lines if line]:
        part("sentences", said, kind)


def answer(summary: Summary) -> None:
    """Show a result's headline, its next step, and any checklist."""
    opening = summary.opening[:_OPENING_SENTENCES]
    part("verdict", summary.colour, summary.headline, opening, summary.next_step, summary.context)
    with st.container():  # One place, with or without criteria.
        if summary.checklist:
            _draw(summary.checklist, "checklist", heading=False, wide=True)


def later_findings(shown: Summary, whole: Summary) -> list[str]:
    """The findings of a `whole` summary that the `answer` of this one left for after the chart."""
    return [text for text in whole.findings if text not in shown.opening[:_OPENING_SENTENCES]]


def fragment(draw: Callable[[], object]) -> None:
    """Draw a part of the page whose clicks redraw only itself, unless they take a step."""
    drawn_for, is_redrawn = state.workspace(), False

    @st.fragment
    def redraw() -> None:
        if is_redrawn and (state.workspace() is not drawn_for or "problem" in st.session_state):
            st.rerun()
        try:
            draw()
        except InputError as error:
            say(str(error), kind="problem")

    redraw()
    is_redrawn = True


def folded(label: str, draw: Callable[[], object], *, key: str) -> None:
    """Show a heading that opens on a click. What it holds is built only while it is open."""

    def expander() -> None:
        section = st.expander(label, key=f"fold {key}", on_change="rerun")
        if section.open:
            with section:
                draw()

    fragment(expander)


def views(drawers: Mapping[str, Callable[[], object]], *, key: str, usual: str = "") -> None:
    """Show a tab for each name. Only the open one is built."""

    def tabs() -> None:
        shown = st.tabs([*drawers], default=usual or None, key=key, on_change="rerun")
        for tab, draw in zip(shown, drawers.values(), strict=True):
            if tab.open:
                with tab:
                    draw()

    fragment(tabs)


def screen(*, heading: bool = True) -> Canvas:
    """The canvas for this visitor, whose browser says when the page is narrower than usual."""
    width = st.session_state.get("page", {}).get("width") or SCREEN.width
    return replace(SCREEN, width=min(max(int(width), _NARROWEST), SCREEN.width), heading=heading)


def chart(
    exhibit: Chart,
    name: str,
    *,
    heading: bool = True,
    on_pick: Pick | None = None,
    wide: bool = False,
) -> None:
    """Show a chart, with the buttons that export all of it.

    A `wide` table gives up columns to stay in sight, as any does on a narrow page.
    """
    _draw(exhibit, name, heading=heading, on_pick=on_pick, wide=wide)
    offer_picture(exhibit, name)


def _draw(
    exhibit: Chart, name: str, *, heading: bool, on_pick: Pick | None = None, wide: bool
) -> None:
    if isinstance(exhibit, Plot):
        drawing = lay_out(exhibit, replace(SCREEN, heading=heading))
    else:
        part, canvas = _one_part(exhibit, name), screen(heading=heading)
        drawing = (lay_out_to_fit if wide or canvas.width < SCREEN.width else lay_out)(part, canvas)
    plot(drawing, name, on_pick=on_pick)


def table(
    exhibit: Table,
    name: str,
    *,
    heading: bool = True,
    on_pick: Pick | None = None,
    export: bool = False,
    most: int = _LINES_ON_SCREEN,
) -> None:
    """Show an exhibit as an HTML table. `on_pick` gets the key of a clicked line or cell."""
    markup = html.part(
        "table", _one_part(exhibit, name, most), heading=heading, live=on_pick is not None
    )
    if on_pick is None:
        st.html(markup)
    else:
        component = st.components.v2.component(
            "evalstats_table", html="<div></div>", js=asset("table.js"), isolate_styles=False
        )
        picked = component(data=markup, key=f"table-{name}", on_picked_change=lambda: None).picked
        if picked is not None:
            on_pick(int(picked))
    if export:
        offer_picture(exhibit, name)


class _Traced(go.Figure):  # type: ignore[misc]
    """A figure that is sent as it stands. plotly would check a dictionary, which is slow."""

    def __init__(self, figure: Figure) -> None:
        self._figure = figure

    def to_dict(self) -> Figure:
        return self._figure


def plot(drawing: Drawing, name: str, *, on_pick: Pick | None = None) -> None:
    """Show a drawing with plotly. `on_pick` gets the key of a clicked mark."""
    st.html(
        f"<style>.st-key-paper-{name} > div {{ min-width: {math.ceil(drawing.width)}px }}</style>"
    )
    with st.container(key=f"paper-{name}"):
        event: Any = st.plotly_chart(
            _Traced(screen_figure(drawing)),
            key=f"plot-{name}",
            theme=None,
            on_select="rerun" if on_pick else "ignore",
            selection_mode="points",
            config={"displayModeBar": False, "showSendToCloud": False},
            alt=drawing.title,
        )
    for point in event["selection"]["points"] if on_pick else ():
        if on_pick and (key := point.get("customdata", [None])[0]) is not None:
            on_pick(int(key))


def offer_picture(exhibit: Chart, name: str) -> None:
    """Show the buttons that export a chart as a picture of the chosen size and ground."""
    component = st.components.v2.component(
        "evalstats_picture", html=_BUTTONS, js=asset("picture.js"), isolate_styles=False
    )
    display = state.workspace().choices.display
    svg = picture(exhibit, display.size).with_ground(dark=display.dark).svg()
    data: dict[str, Any] = {"svg": svg, "name": name}
    if isinstance(exhibit, Table) and exhibit.ruled:
        shades = [on_ground(column.highlight, dark=False) for column in exhibit.columns]
        markup, text = html.part("pasteable", exhibit, shades), table_markdown(exhibit).decode()
        data["table"] = {"text/html": markup, "text/plain": text}
    component(data=data, key=f"picture-{name}")


def offer_copy(page: str, label: str) -> None:
    """Show a button that copies an HTML page, with its charts as pictures."""
    button = f'<button value="page">{label}</button><span role="status"></span>'
    component = st.components.v2.component(
        "evalstats_page_copy",
        html=f'<div class="es-buttons es-copy">{button}</div>',
        js=asset("picture.js"),
        isolate_styles=False,
    )
    component(data={"page": page}, key="copy-page", width="content")


def download(
    label: str,
    make: Callable[[], bytes],
    file_name: str,
    media_type: str = "text/csv",
    **options: Any,
) -> None:
    """A button whose file is made only when it is clicked."""
    st.download_button(label, make, file_name, media_type, key=label, on_click="ignore", **options)


def browse(
    name: str, count: int, inputs: object, exhibit_of: Callable[[range], Table], *, most: int = 8
) -> int:
    """A list to step through, a few lines at a time. Returns the position of the chosen line.

    `exhibit_of` gives the lines at some positions. The list starts over when `inputs` change.
    """
    place = state.memoize(f"place in {name}", inputs, lambda: [0])
    at = place[0] = min(place[0], count - 1)
    positions = range(at - at % most, min(count, at - at % most + most))

    def go(position: int) -> None:
        place[0] = max(0, min(count - 1, position))

    def pick(position: int) -> None:
        go(position)
        st.rerun()

    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.button("Previous", key=f"previous-{name}", on_click=go, args=[at - 1], disabled=at == 0)
        st.button("Next", key=f"next-{name}", on_click=go, args=[at + 1], disabled=at == count - 1)
        st.text(f"{at + 1:,} of {count:,}")
    table(exhibit_of(positions).with_keys(positions, at), name, heading=False, on_pick=pick)
    if count > most:
        with st.container(horizontal=True, gap="small"):
            st.button(
                "Previous page",
                key=f"back-{name}",
                type="tertiary",
                on_click=go,
                args=[positions.start - most],
                disabled=positions.start == 0,
            )
            st.button(
                "Next page",
                key=f"on-{name}",
                type="tertiary",
                on_click=go,
                args=[positions.stop],
                disabled=positions.stop == count,
            )
    return at


def unique_labels(options: Iterable[Any], labels: Sequence[str]) -> dict[Any, str]:
    """A label for each option. Streamlit tells options apart by label, so no two may be alike."""
    seen: dict[str, int] = {}
    unique = {}
    for option, label in zip(options, map(one_line, labels), strict=True):
        seen[label] = seen.get(label, 0) + 1
        unique[option] = label if seen[label] == 1 else f"{label} ({seen[label]})"
    return unique


def _one_part(exhibit: Table, name: str, most: int = _LINES_ON_SCREEN) -> Table:
    parts = exhibit.pages(most)
    if len(parts) == 1:
        return exhibit
    firsts = [one_line(part.lines[0].cells[exhibit.name_column].text)[:60] for part in parts]
    choice = st.selectbox(
        "This is too long to show at once. The picture has all of it.",
        range(len(parts)),
        format_func=lambda n: f"Part {n + 1} of {len(parts)}, from {firsts[n]}",
        key=f"part-{name}-{len(parts)}",
        width=420,
    )
    return parts[choice]
