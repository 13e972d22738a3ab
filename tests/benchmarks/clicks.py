"""Clicks on the sample, beside a click on a bare Streamlit page with one plotly chart.

Each is timed in the browser, from the click to the last change on the screen. Every round starts a
new server, so each tab and page is opened for the first time.
"""

import io
import tempfile
from collections import defaultdict
from contextlib import redirect_stdout
from pathlib import Path
from statistics import median

from app import MENU
from tests.benchmarks.start import bare
from tests.browser import driving

BARE = """
import random

import plotly.graph_objects as go
import streamlit as st

st.button("Again")
st.plotly_chart(go.Figure(go.Scatter(x=[1, 2, 3], y=random.sample(range(100), 3))))
"""
ROUNDS = 5
READING_TIME = 3_000
"""Milliseconds spent on the first screen before the first click."""

_WATCH = """() => {
    const clock = (window.clock = { click: 0, change: 0 });
    addEventListener("click", () => (clock.click ||= performance.now()), true);
    window.watcher?.disconnect();
    window.watcher = new MutationObserver(() => (clock.change = performance.now()));
    window.watcher.observe(document.body, { subtree: true, childList: true, characterData: true });
}"""
_UNTIL_STILL = """async () => {
    const isBusy = () => !document.querySelector('[data-test-script-state="notRunning"]')
        || document.querySelector('[data-testid="stSkeleton"], [data-stale="true"]');
    do await new Promise(done => setTimeout(done, 100));
    while (isBusy() || performance.now() - Math.max(clock.change, clock.click) < 700);
    return clock.change - clock.click;
}"""


def milliseconds(page, control):
    control.hover()
    page.wait_for_timeout(300)
    page.evaluate(_WATCH)
    page.mouse.down()
    page.mouse.up()
    return page.evaluate(_UNTIL_STILL)


def bare_clicks(browser, script):
    with bare(script) as address:
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        page.goto(address)
        page.wait_for_selector(".js-plotly-plot .point")
        times = [milliseconds(page, page.get_by_role("button", name="Again")) for _ in range(6)]
        page.close()
    return median(times[1:])


def our_clicks(browser):
    """The times of opening each tab and page, and those of the steps."""
    views, steps = {}, {}
    with driving.app() as address:
        visitor = driving.Visitor(browser, address, 1440, 900)
        visitor.context.unroute_all()  # Routing would put the driver into every request.
        page = visitor.open().page
        page.wait_for_timeout(READING_TIME)
        first, *others = page.get_by_role("tab").all()
        for tab in (*others, first):
            views[f"Tab: {tab.inner_text()}"] = milliseconds(page, tab)
        review, *others = (title for pages in MENU.values() for title in pages.values())
        for title in (*others, review):
            views[f"Page: {title}"] = milliseconds(page, visitor.link(title))
        steps["Swap"] = milliseconds(page, visitor.button("Swap"))
        visitor.click("Settings").page.get_by_role("combobox", name="Confidence").click()
        steps["Confidence"] = milliseconds(page, page.get_by_role("option", name="90%"))
        visitor.context.close()
    return views, steps


def main():
    bares, views, steps = [], defaultdict(list), defaultdict(list)
    with tempfile.TemporaryDirectory() as folder, driving.chromium() as browser:
        script = Path(folder, "bare.py")
        script.write_text(BARE)
        for _ in range(ROUNDS):
            with redirect_stdout(io.StringIO()):
                bares.append(bare_clicks(browser, script))
                for kept, times in zip((views, steps), our_clicks(browser), strict=True):
                    for name, time in times.items():
                        kept[name].append(time)
    unit = median(bares)
    ratios = {name: median(times) / unit for name, times in (views | steps).items()}
    print(f"A bare click takes {unit:.0f} ms. Medians of {ROUNDS} rounds:")
    for name, ratio in ratios.items():
        print(f"  {ratio:4.1f}x  {name}")
    opening = [ratios[name] for name in views]
    print(f"Opening a tab or page: {median(opening):.1f}x in the median (target 2x)")
    print(f"The slowest of them: {max(opening):.1f}x (4x)")
    print(f"Swap, or a setting: {max(ratios[name] for name in steps):.1f}x (4x)")


if __name__ == "__main__":
    main()
