"""Navigation. `evalstats` or `streamlit run app.py` starts here."""

from pathlib import Path

import streamlit as st

from evalstats.ui import startup, storage

PAGES = {
    "review": "Review",
    "examples": "Examples",
    "ranking": "Ranking",
    "history": "History",
    "contamination": "Contamination",
    "questions": "Questions",
    "suite": "Suite",
    "sample_size": "Sample size",
    "judges": "Judges",
    "data": "Data",
    "releases": "Release log",
}
CHECKS = ("contamination", "judges", "questions", "sample_size", "suite")


def main() -> None:
    startup.wait_until_ready()
    from evalstats.ui import frame

    folder = Path(__file__).parent / "pages"
    menu: dict[str, list[st.Page]] = {"": [], "Checks": []}
    for name, title in PAGES.items():
        menu["Checks" if name in CHECKS else ""].append(st.Page(folder / f"{name}.py", title=title))
    frame.run(st.navigation(menu, position="top"))


def _apologise(error: Exception) -> bool:
    st.error(
        "Something went wrong on this page. Your runs and settings are still loaded, so the other "
        "pages should work. The terminal that runs evalstats has the details."
    )
    return True


startup.forbid_address_lookups()
# With a callable, a first visit to any page's address still passes through `main`.
app = st.App(
    main, lifespan=startup.lifespan, middleware=storage.MIDDLEWARE, on_script_error=_apologise
)
