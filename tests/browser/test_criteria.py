"""Release criteria are written without TOML, and mean the same to the command."""

import shutil

import pytest
from playwright.sync_api import expect

from evalstats.report.exhibits.checklist import OUTCOMES
from tests.conftest import SAMPLE

pytestmark = pytest.mark.browser


def test_criteria_made_in_the_app_give_the_command_the_same_checklist(visit, command, tmp_path):
    visitor = visit().open().load(*SAMPLE)
    expect(visitor.verdict).to_contain_text("Mixed")
    visitor.click("Set release criteria").click("Add a criterion")
    visitor.choose("Subject of criterion 1", "Refund policy")
    visitor.choose("Rule of criterion 1", "loses at most").type("Number of criterion 1", "20")
    expect(visitor.verdict).to_have_text("Ready: the criterion is met")
    visitor.click("Add a criterion").choose("Subject of criterion 2", "Account security")
    visitor.type("Number of criterion 2", "90")
    expect(visitor.verdict).to_have_text("Not ready: Account security misses the bar")
    visitor.type("Number of criterion 2", "80.5")
    headline, shown = visitor.verdict.inner_text(), visitor.chart("checklist")

    file = tmp_path / "release.toml"
    shutil.copy(visitor.download(visitor.button("Download the criteria")), file)
    given = command("compare", *SAMPLE, "--criteria", file, "--json")
    assert (given.status, given.json["headline"]) == (3, headline)
    lines = [(line["rule"], line["outcome"]) for line in given.json["criteria"]]
    assert lines == [("loses at most 20 points", "met"), ("at least 80.5%", "unproven")]
    assert all({rule, OUTCOMES[outcome].text} <= {*shown} for rule, outcome in lines)

    visitor.click("Undo")
    expect(visitor.verdict).to_contain_text("Not ready")
    visitor.drop(file)
    expect(visitor.verdict).to_have_text(headline)
