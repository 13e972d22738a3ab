"""When reviews are kept, and where."""

from types import SimpleNamespace

import platformdirs
import pytest
import streamlit as st

from evalstats.ui import storage

OWN = {"server.address": "127.0.0.1", "server.allowedHosts": ["127.0.0.1", "localhost"]}
USUAL = platformdirs.user_data_path("evalstats", appauthor=False) / "reviews"


@pytest.fixture
def folder_of(command, monkeypatch, no_server):
    """Where the command would keep reviews. No server starts, and nothing is written."""
    monkeypatch.setattr(storage, "_chosen", [])

    def launch(options, *flags):
        monkeypatch.setattr(st, "get_option", (OWN | options).get)
        assert command("app", *flags).status == 0
        return storage.folder()

    return launch


def test_reviews_are_kept_in_the_users_data_folder_unless_that_is_refused(folder_of):
    assert (folder_of({}), folder_of({}, "--no-store")) == (USUAL, None)


@pytest.mark.parametrize(
    "options",
    [
        {"server.address": "0.0.0.0"},
        {"server.address": None},
        {"server.allowedHosts": ["localhost", "reviews.example.com"]},
        {"server.allowedHosts": []},
    ],
)
def test_serving_others_keeps_nothing_without_a_folder(folder_of, tmp_path, options):
    assert (folder_of(options), folder_of(options, "--store", tmp_path)) == (None, tmp_path)


def test_the_two_flags_contradict_each_other(command, tmp_path):
    outcome = command("app", "--store", tmp_path, "--no-store")
    assert (outcome.status, "Give one of them" in outcome.err) == (2, True)


@pytest.mark.parametrize(
    ("headers", "url", "is_proxied"),
    [
        ({"Origin": "http://localhost:8501"}, "http://localhost:8501/data", False),
        ({"X-Forwarded-For": "192.0.2.7"}, None, True),
        ({"Forwarded": "for=192.0.2.7"}, None, True),
        ({"Via": "1.1 gateway"}, None, True),
        ({"Origin": "http://localhost:8501"}, "https://reviews.example.com/", True),
    ],
)
def test_nothing_is_kept_for_a_proxys_visitor_without_a_folder(
    folder_of, monkeypatch, tmp_path, headers, url, is_proxied
):
    request = {"headers": {"Host": "localhost:8501", **headers}, "url": url}
    context = SimpleNamespace(cookies={"evalstats_browser": "secret"}, **request)
    monkeypatch.setattr(st, "context", context)
    folder_of({})
    assert storage.browser() == (None if is_proxied else "secret")
    folder_of({}, "--store", tmp_path)
    assert (storage.browser(), storage.is_remote_visit()) == ("secret", is_proxied)
