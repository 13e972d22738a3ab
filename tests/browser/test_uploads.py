import json

import pandas as pd
import pytest
from playwright.sync_api import expect

from evalstats.literal import one_line
from tests.browser import driving
from tests.conftest import SAMPLE, TRAINING
from tests.synthetic import HOSTILE, flips, hostile_tables, tables, training_file, written

pytestmark = pytest.mark.browser


def test_two_files_reach_a_verdict_that_survives_pages_and_bad_input(visit, tmp_path):
    paths = written(tmp_path, tables({"maths": flips(fixed=8, passing=20, failing=12)}))
    visitor = visit().open().load(*paths)
    expect(visitor.verdict).to_have_text("The candidate is better by 20.0 points")
    assert "[+5.5, +32.6]" in visitor.chart("changes")
    expect(visitor.main).to_contain_text("Not screened for contamination.")

    (tmp_path / "bad.csv").write_text("item,score\n1,1\n2,inf\n")
    visitor.go("Data").drop(tmp_path / "bad.csv")
    expect(visitor.page.get_by_role("alert").first).to_contain_text("bad.csv, row 3")
    visitor.click("Dismiss").go("Review").click("Swap")
    expect(visitor.verdict).to_have_text("The candidate is worse by 20.0 points")


def test_a_file_of_many_runs_shows_livebenchs_expected_values(visit, real):
    visitor = visit().open().drop(real / "table" / "livebench_13012025.parquet")
    visitor.choose("Baseline", "gpt-4-0613").choose("Candidate", "gpt-4o-mini-2024-07-18")
    expect(visitor.verdict).to_have_text(
        "Mixed: worse on plot_unscrambling and olympiad; better on AMPS_Hard"
    )
    chart = visitor.chart("changes")
    visitor.click("Counts and tests")
    for row in json.loads((real / "expected_livebench.json").read_bytes()):
        interval = f"[{100 * row['low']:+.1f}, {100 * row['high']:+.1f}]".replace("-", "−")
        assert interval in chart or row["kind"] == "graded"  # Whose expected ends are narrower.
        line = visitor.page.get_by_role("row").filter(
            has=visitor.page.get_by_text(row["task"], exact=True)
        )
        cells = line.get_by_role("cell").all_text_contents()
        assert cells[3:5] == [str(row["improved"]), str(row["worsened"])]
        assert cells[-1].lower().startswith(row["verdict"].replace("_", " "))


def test_a_folder_for_each_run_reaches_a_verdict(visit, tmp_path):
    for side, frame in zip(
        ("old", "new"), tables({"maths": flips(fixed=12), "law": flips(broken=12)}), strict=True
    ):
        for task, rows in frame.groupby("task"):
            (tmp_path / side / task).mkdir(parents=True)
            rows.to_csv(tmp_path / side / task / "results.csv", index=False)
    visitor = visit().open()
    for side in ("old", "new"):
        with visitor.page.expect_file_chooser() as chooser:
            visitor.button("Choose a folder").click()
        chooser.value.set_files(tmp_path / side)
        expect(visitor.sidebar).to_contain_text(f"{side} (")
    expect(visitor.verdict).to_have_text("Mixed: worse on law; better on maths")

    # Both at once, dragged from the desktop to the middle of the page.
    visitor = visit().open()
    devtools = visitor.context.new_cdp_session(visitor.page)
    folders = [str(tmp_path / side) for side in ("new", "old")]
    dragged = {"x": 700, "y": 300, "data": {"items": [], "files": folders, "dragOperationsMask": 1}}
    for event in ("dragEnter", "dragOver", "drop"):
        devtools.send("Input.dispatchDragEvent", {"type": event, **dragged})
    expect(visitor.verdict).to_have_text("Mixed: worse on law; better on maths")


def test_cells_pasted_anywhere_go_to_the_box_and_a_role_can_be_changed(visit, tmp_path):
    visitor = visit(permissions=["clipboard-read", "clipboard-write"]).open()
    visitor.page.evaluate("navigator.clipboard.writeText('Old 412 of 500\\nNew 448 of 500')")
    visitor.verdict.click()
    visitor.page.keyboard.press("ControlOrMeta+V")
    visitor.button("Compare").click()
    expect(visitor.verdict).to_contain_text("better by 7.2 points")

    visitor.drop(*written(tmp_path, tables({"maths": flips(fixed=8, passing=20, failing=12)})))
    expect(visitor.verdict).to_have_text("The candidate is better by 20.0 points")
    visitor.choose("new.csv", "Baseline")
    expect(visitor.verdict).to_have_text("The candidate is worse by 20.0 points")


def test_the_first_screen_holds_the_answer_the_chart_and_few_controls(visit):
    visitor = visit(width=1440, height=900).open()
    for part in (".es-verdict h2", ".es-step", ".st-key-plot-changes"):
        expect(visitor.page.locator(part)).to_be_in_viewport(ratio=0.5)
    controls = visitor.page.locator("a, button, input, textarea, summary, [role=tab]")
    in_sight = """all => all.filter(control => {
        const box = control.getBoundingClientRect();
        const top = document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2);
        return box.width > 2 && control.contains(top) && control.innerText + control.placeholder;
    }).length"""
    assert 10 < controls.evaluate_all(in_sight) <= 17


def test_side_by_side_judgements_reach_a_verdict(visit, tmp_path):
    pd.DataFrame({"question": range(60), "winner": ["B", "B", "B", "B", "A", "tie"] * 10}).to_csv(
        tmp_path / "votes.csv", index=False
    )
    visitor = visit().open().drop(tmp_path / "votes.csv")
    expect(visitor.verdict).to_contain_text("The candidate is better")
    expect(visitor.main).to_contain_text("won 40, tied 10 and lost 10. Ties aside, it wins 80.0%")


def test_a_file_that_cannot_be_guessed_leads_to_a_choice_of_columns(visit, tmp_path):
    before, after = tables({"maths": flips(fixed=8, passing=20, failing=12)})
    visitor = (
        visit()
        .open()
        .load(*written(tmp_path, [before, after.rename(columns={"score": "cluster"})]))
    )
    expect(visitor.page.get_by_role("alert").first).to_contain_text("new.csv")
    visitor.choose("Read cluster as", "Score")
    expect(visitor.verdict).to_have_text("The candidate is better by 20.0 points")


def test_gsm8k_is_screened_on_the_page_as_expected(visit, real):
    folder = real / "contamination" / "gsm8k"
    visitor = visit().open("contamination").drop(folder / "test.jsonl", zone="Eval questions")
    expect(visitor.main).to_contain_text("Not screened.")
    visitor.drop(folder / "train.jsonl", zone="Training text").choose("Training fields", "question")
    expect(visitor.main).to_contain_text(
        "5.2% overlap in runs of 5 words (n-grams), touching 921 items; 0 exact"
    )
    visitor.type("Words in a shared phrase (n)", "13")
    expect(visitor.main).to_contain_text("runs of 13 words (n-grams), touching 3 items")


def test_the_command_line_can_name_the_runs_and_the_training_text(visit):
    with driving.app(*SAMPLE[::-1], "--train", TRAINING, "--workers=2") as address:
        visitor = visit(address).open("contamination")
        expect(visitor.verdict).to_have_text(
            "Stop: 30 of 1,352 eval items are in the training text"
        )
        visitor.drop(TRAINING, TRAINING.with_name("README.md"), zone="Training text")
        for name in ("training.jsonl", "README.md"):
            expect(visitor.main).to_contain_text(f"✓ {name}")
        expect(visitor.go("Review").main).to_contain_text(
            "Candidate support-bot-v1 against baseline support-bot-v2"
        )


def test_text_stays_text_on_every_page(visit, tmp_path):
    frames = hostile_tables()
    pd.DataFrame(
        {"item": range(40), f"judge {HOSTILE}": [HOSTILE, "b"] * 20, "human": ["a", "b"] * 20}
    ).to_csv(tmp_path / "ratings.csv", index=False)
    visitor = visit().open().load(*written(tmp_path, frames))
    training = training_file(tmp_path, frames[0]["input"][:3])
    visitor.drop(training).choose(training.name, "Training text")
    assert any("<img src=x" in text for text in visitor.chart("changes"))
    visitor.go("Judges").drop(tmp_path / "ratings.csv", zone="Ratings")
    for title in ("Review", "Examples", "Contamination", "Suite", "Sample size", "Data", "Judges"):
        main = visitor.go(title).main
        assert main.locator("img, .katex, a[href*=':9/'], b:text-is('bold')").count() == 0, title
        if title != "Suite":
            expect(main).to_contain_text(one_line(HOSTILE))
        expect(main).not_to_contain_text("Something went wrong")


def test_ten_visitors_at_once_each_see_only_their_own_numbers(visit, tmp_path):
    visitors = [visit(width=1000, height=500) for _ in range(10)]
    for number, visitor in enumerate(visitors):
        frames = tables({"maths": flips(fixed=10 + number, passing=90 - number)})
        both = pd.concat(
            frame.assign(model=name) for frame, name in zip(frames, ("old", "new"), strict=True)
        )
        (tmp_path / str(number)).mkdir()
        both.to_csv(tmp_path / str(number) / "runs.csv", index=False)
        visitor.page.goto(f"{visitor.address}/examples", wait_until="commit")
    fields = [visitor.sidebar.locator("input[type=file]").first for visitor in visitors]
    for field in fields:
        field.wait_for(state="attached")
    for number, field in enumerate(fields):
        field.set_input_files(tmp_path / str(number) / "runs.csv")
    for number, visitor in enumerate(visitors):
        expect(visitor.main).to_contain_text(
            f"Fixed {10 + number}Both failing 0Both passing {90 - number}"
        )
