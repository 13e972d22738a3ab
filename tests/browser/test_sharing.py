"""From a verdict to a document, and back from a saved review."""

import shutil
import struct
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from evalstats import rank
from evalstats.report.charts.pictures import picture
from evalstats.report.exhibits.catalogue import (
    judge_exhibits,
    main_picture,
    review_exhibits,
    suite_exhibits,
)
from evalstats.report.exhibits.launch import ranking_launch, review_launch
from evalstats.report.exhibits.sample_size import plan_of, power_curve
from evalstats.review import Display
from evalstats.ui.opening import sample
from tests.browser import driving
from tests.conftest import ROOT, SAMPLE
from tests.report.files import exported
from tests.synthetic import flips, graded_runs, hostile_tables, many_rows, review_of, tables

pytestmark = pytest.mark.browser


def test_from_a_regression_to_its_example_a_picture_and_a_saved_review(visit, tmp_path):
    visitor = visit(permissions=["clipboard-read", "clipboard-write"]).open()
    visitor.click_in_chart("changes", "Refund policy")
    expect(visitor.page.locator("article header")).to_contain_text("Broken Refund policy")
    assert visitor.page.locator(".es-side > b").all_text_contents() == ["Pass", "Fail"]

    visitor.go("Review").click("Edit the charts").type("Title", "Hold the launch")
    svg = visitor.download(visitor.button("SVG", "picture-changes")).read_bytes()
    review = sample().review.with_display(title="Hold the launch")
    assert svg == exported(review, "svg")
    png = visitor.download(visitor.button("PNG", "picture-changes")).read_bytes()
    drawing = picture(main_picture(review), "document")
    assert struct.unpack(">II", png[16:24]) == (2 * drawing.width, 2 * drawing.height)
    visitor.button("Copy", "picture-changes").click()
    expect(visitor.main).to_contain_text("Copied.")
    assert visitor.page.evaluate("async () => (await navigator.clipboard.read())[0].types") == [
        "image/png"
    ]

    numbers = visitor.chart("changes")
    saved = visitor.download(visitor.click("Export").button("Save the review"))
    shutil.copy(saved, tmp_path / "launch.evalstats")
    colleague = visit().open().drop(tmp_path / "launch.evalstats")
    assert "Hold the launch" in numbers
    assert colleague.chart("changes") == numbers


def test_the_app_and_the_command_give_the_same_files(visit, command, tmp_path):
    visitor = visit().open().load(*SAMPLE).click("Export")
    for flag, label in {
        "brief": "One-page brief",
        "html": "Report (HTML",
        "markdown": "Markdown",
        "csv": "Table (CSV)",
        "save": "Save",
    }.items():
        command("compare", *SAMPLE, f"--{flag}", tmp_path / flag)
        assert (
            visitor.download(visitor.button(label)).read_bytes() == (tmp_path / flag).read_bytes()
        )


def test_the_way_to_an_example_needs_no_mouse(visit):
    visitor = visit().open()
    visitor.page.get_by_role("tab", name="Counts and tests").press("Enter")
    visitor.page.locator(".es-exhibit button", has_text="Complaint tone").press("Enter")
    expect(visitor.page.locator("article header")).to_contain_text("Complaint tone")
    visitor.settle().page.locator(".es-list").focus()
    for _ in range(2):
        visitor.settle().page.keyboard.press("ArrowDown")
    expect(visitor.main).to_contain_text("3 of 19")


def test_the_report_makes_no_request_when_opened(browser, tmp_path):
    report = tmp_path / "report.html"
    page, requests = browser.new_page(), []
    page.on("request", lambda request: requests.append(request.url))
    for review in (sample().review, review_of(hostile_tables())):
        report.write_bytes(exported(review, "html"))
        page.goto(report.as_uri(), wait_until="networkidle")
        expect(page.locator("svg").first).to_be_visible()
    page.close()
    assert requests == [report.as_uri()] * 2


COLLISIONS = """() => [...document.querySelectorAll("svg")].flatMap(svg => {
    const texts = [...svg.querySelectorAll("text")].map(text => [text.textContent, text.getBBox()]);
    const { width, height } = svg.viewBox.baseVal;
    const meet = (a, b) => a.x < b.x + b.width - 1 && b.x < a.x + a.width - 1
        && a.y < b.y + b.height - 3 && b.y < a.y + a.height - 3;
    return texts.flatMap(([text, box], n) => [
        ...(box.x < 0 || box.x + box.width > width || box.y + box.height > height ? [text] : []),
        ...texts.slice(n + 1).filter(([, next]) => meet(box, next)).map(([next]) => [text, next]),
    ]);
})"""


@pytest.mark.parametrize(
    "make",
    [
        lambda: sample().review.with_display(interval="both"),
        lambda: review_of(tables({"all": flips(fixed=8, passing=20)})),
        lambda: review_of(many_rows(200)),
        lambda: review_of(hostile_tables(), names=("W" * 300, "")).with_display(
            title="Wide MMM " * 30
        ),
    ],
    ids=["sample", "1 row", "200 rows", "long names"],
)
def test_no_text_in_a_picture_is_clipped_or_overlaps(browser, make):
    review = make()
    exhibits = review_exhibits(review) | suite_exhibits(review) | judge_exhibits(review)
    drawings = [
        picture(exhibit, size) for exhibit in exhibits.values() for size in ("document", "slide")
    ]
    plan = plan_of(review, review.decision.primary, 0.8)
    drawings += [
        picture(power_curve(plan, plan.detectable() * share, "Title", ""), "document")
        for share in (0.1, 0.95, 2)
    ]
    drawings += launch_pictures(review_launch(review)) if len(review.decision.rows) < 50 else []
    assert collisions(browser, drawings) == []


@pytest.mark.parametrize(("runs", "tasks"), [(2, 20), (8, 1), (8, 20)])
def test_no_text_in_a_launch_picture_of_many_runs_is_clipped_or_overlaps(browser, runs, tasks):
    names = (
        "meta-llama/Meta-Llama-3.1-405B-Instruct-Turbo, prompt {}",
        "high_school_government_{}",
    )
    launch = ranking_launch(rank(graded_runs(runs, tasks, *names)), Display(method=True))
    assert collisions(browser, launch_pictures(launch)) == []


def launch_pictures(launch):
    sizes = ("document", "slide")
    return [picture(chart, size) for chart in launch.charts for size in sizes]


def collisions(browser, drawings):
    with browser.new_page() as page:
        page.set_content("".join(drawing.svg() for drawing in drawings))
        return page.evaluate(COLLISIONS)


def test_on_a_phone_the_plot_is_in_sight(visit):
    visitor = visit(width=390).open()
    marks = visitor.page.locator(".st-key-plot-changes .scatterlayer .point")
    expect(visitor.page.locator(".st-key-plot-changes")).not_to_contain_text("1,347")
    assert marks.count() == 8
    assert all(0 < mark.bounding_box()["x"] < 390 for mark in marks.all())


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_install_serves_the_app_from_outside_the_checkout(visit, tmp_path, monkeypatch, source):
    uv = [sys.executable, "-m", "uv", "--quiet"]
    here = ["--no-build-isolation", "--python", sys.executable]
    if source == "wheel":
        subprocess.run([*uv, "build", *here, "--out-dir", tmp_path, ROOT], check=True)
        (package,) = tmp_path.glob("*.whl")
    elif (ROOT / ".git").exists():
        package = f"git+{ROOT.as_uri()}"
    else:
        pytest.skip("this copy is not a git checkout")
    subprocess.run(
        [
            *uv,
            "pip",
            "install",
            *here,
            "--no-deps",
            "--link-mode=copy",
            "--target",
            tmp_path / "site",
            package,
        ],
        check=True,
    )
    (tmp_path / "site" / "evalstats" / "_app" / "sample_data" / "baseline.csv").write_text(
        SAMPLE[0].read_text(encoding="utf-8").replace("support-bot-v1", "installed"),
        encoding="utf-8",
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    with driving.app(command=[tmp_path / "site" / "bin" / "evalstats"], cwd=tmp_path) as address:
        visitor = visit(address).open("examples")
        expect(visitor.page.locator("article")).to_contain_text("Baseline installed")
        visitor.go("Review")
        assert (
            b"Refund policy"
            in visitor.download(visitor.button("SVG", "picture-changes")).read_bytes()
        )
