"""A history's main chart and findings follow what its headline tells of."""

import re

import numpy as np
import pandas as pd

from evalstats import history
from tests.analysis.many_runs import run_of
from tests.report.files import Picture, exported, markdown_text


def history_of(passes):
    """`passes` maps each task to how many of its 100 items pass before and after a step."""
    runs = [
        run_of(
            f"step {n}",
            {task: 1.0 * (np.arange(100) < counts[n >= 5]) for task, counts in passes.items()},
        )
        for n in range(10)
    ]
    return history(runs)


def test_the_chart_has_no_task_whose_name_only_starts_like_the_headline():
    result = history_of({"The": (80, 40), "b": (80, 50), "c": (80, 50)})
    assert result.headline.startswith("The overall score fell")
    texts = {text.text for text in Picture(exported(result, "svg")).texts}
    assert texts & {"The", "b", "c", "Overall score"} == {"Overall score"}


def test_the_chart_has_the_task_that_the_headline_tells_of():
    result = history_of({"refunds": (80, 40), "billing": (80, 80)})
    texts = {text.text for text in Picture(exported(result, "svg")).texts}
    assert texts & {"refunds", "billing", "Overall score"} == {"refunds", "Overall score"}


def test_a_second_fall_is_told_although_its_sentence_is_part_of_the_headline():
    result = history_of({"hard maths": (80, 40), "maths": (80, 40), "prose": (80, 80)})
    assert result.headline.startswith("hard maths fell 40.0 points")
    assert "\n- maths fell 40.0 points" in markdown_text(result)
    assert "\n- hard maths fell" not in markdown_text(result)


def test_a_change_in_a_guessed_direction_is_said_to_rise_and_not_to_be_better(command, tmp_path):
    nights = [
        {"run": f"step {n}", "item": item, "zorb": int(item < (40, 80)[n >= 5])}
        for n in range(10)
        for item in range(100)
    ]
    pd.DataFrame(nights).to_csv(tmp_path / "nights.csv", index=False)
    printed = command("history", tmp_path / "nights.csv", "--svg", tmp_path / "chart.svg").out
    assert re.search(r"\+40\.0 +Rose †", printed)
    assert "† Whether that is better or worse" in printed
    chart = Picture((tmp_path / "chart.svg").read_bytes())
    assert "Changed, for better or worse" in chart.words
    assert "Confirmed" not in chart.words
