"""Write a result's files, and read them back as their readers see them."""

import io
import re
from dataclasses import dataclass, replace
from xml.etree import ElementTree

import numpy as np
from pptx import Presentation
from pptx.enum.text import PP_ALIGN

from evalstats.report.reports import report_of
from evalstats.report.writers.files import export

SVG = "{http://www.w3.org/2000/svg}"


def exported(result, medium, **options):
    """The file of a review, a ranking or a history. `options` are such as `texts` and `display`."""
    return export(replace(report_of(result), **options), medium)


@dataclass
class MarkdownTable:
    title: str
    header: list[str]
    rows: list[list[str]]
    note: str


def markdown_text(result):
    """Without the escapes and the bold."""
    text = exported(result, "markdown").decode()
    return re.sub(r"\\(.)|\*\*|\u2060", lambda match: match[1] or "", text)


def markdown_tables(result):
    """The main table comes first, and a review's counts and tests second."""
    blocks, title, tables = markdown_text(result).split("\n\n"), "", []
    for block, following in zip(blocks, [*blocks[1:], ""], strict=True):
        title = block.lstrip("# ") if block.startswith("#") else title
        if block.startswith("| "):
            header, _, *rows = (line[2:-2].split(" | ") for line in block.splitlines())
            tables.append(MarkdownTable(title, header, rows, following))
    return tables


@dataclass
class Shape:
    """A text, or a mark with its symbol as its text."""

    text: str
    x: float
    y: float
    colour: str
    anchor: str = ""


class Picture:
    """An SVG file's size, texts, marks and filled polygons."""

    def __init__(self, svg):
        root = ElementTree.fromstring(svg)
        self.title = root.get("aria-label")
        self.width, self.height = (float(root.get(name)) for name in ("width", "height"))
        self.texts = [
            Shape(text.text or "", *map(float, map(text.get, "xy")), *map(text.get, _STYLE))
            for text in root.iter(f"{SVG}text")
        ]
        self.marks = [_mark(path) for path in root.iter(f"{SVG}path") if path.get("fill")]
        self.polygons = [
            (polygon.get("fill"), *np.array(_numbers(polygon.get("points"))).reshape(-1, 2).T)
            for polygon in root.iter(f"{SVG}polygon")
        ]
        self.words = " ".join(text.text for text in self.texts)

    def __getitem__(self, words):
        """The last text that reads so."""
        return {text.text: text for text in self.texts}[words]


_STYLE = ("fill", "text-anchor")


def _numbers(text):
    return [float(number) for number in re.findall(r"-?[\d.]+", text)]


def _mark(path):
    x, y, start, *_ = _numbers(path.get("d"))
    outline = re.sub(r"[^a-z]", "", path.get("d"))
    triangle = "triangle-left" if start < 0 else "triangle-right"
    symbol = {"maaz": "circle", "mhvhz": "square", "mlllz": "diamond", "mlvz": triangle}[outline]
    symbol += "" if path.get("fill") == path.get("stroke") else "-open"
    return Shape(symbol, x, y, path.get("stroke"))


def picture_titled(start, page):
    """The one picture of an HTML report whose title starts so."""
    pictures = map(Picture, re.findall(r"<svg.*?</svg>", page.decode(), re.DOTALL))
    (picture,) = (picture for picture in pictures if picture.title.startswith(start))
    return picture


def slides_of(data):
    """A deck's slides, once they are known to be sound and to keep every shape in sight."""
    deck = Presentation(io.BytesIO(data))
    for slide in deck.slides:
        ids = slide.element.xpath("//p:cNvPr/@id")
        assert len(set(ids)) == len(ids)  # Or PowerPoint offers to repair the file.
        for shape in slide.shapes:
            assert 0 <= shape.left <= shape.left + shape.width <= deck.slide_width
            assert 0 <= shape.top <= shape.top + shape.height <= deck.slide_height
    return [*deck.slides]


def text_of(slide):
    return " ".join(slide.element.xpath("//a:t/text()"))


def charts_in(slides):
    return [shape.chart for slide in slides for shape in slide.shapes if shape.has_chart]


def error_bars(series):
    """The low and high end of each bar's interval."""
    minus, plus = (
        np.array(series._element.xpath(f"c:errBars/c:{side}//c:v/text()"), float)
        for side in ("minus", "plus")
    )
    return np.transpose([series.values - minus, series.values + plus])


def benchmark_in(slides):
    """The scores in each row of the benchmark table, with * for bold and _ for an underline."""
    tables = [shape.table for slide in slides for shape in slide.shapes if shape.has_table]
    rows = (
        [cell.text_frame.paragraphs[0] for cell in row.cells]
        for table in tables
        for row in [*table.rows][1:]
    )

    def score(cell):
        font = cell.runs[0].font
        return cell.text + ("*" if font.bold else "_" if font.underline else "")

    return {
        name.text: [score(cell) for cell in others if cell.alignment == PP_ALIGN.CENTER]
        for name, *others in rows
        if others[-1].runs
    }
