"""Navigation. `evalstats` or `streamlit run app.py` starts here."""

from pathlib import Path

import streamlit as st

from evalstats.ui import startup, storage

MENU = {
    "": {"review": "Review", "examples": "Examples", "data": "Data"},
    "Checks": {
        "contamination": "Contamination",
        "questions": "Questions",
        "suite": "Suite",
        "sample_size": "Sample size",
        "judges": "Judges",
    },
    "More": {"ranking": "Ranking", "history": "History", "releases": "Release log"},
}


def main() -> None:
    startup.wait_until_ready()
    from evalstats.ui import frame

    folder = Path(__file__).parent / "pages"
    menu = {
        section: [st.Page(folder / f"{name}.py", title=title) for name, title in pages.items()]
        for section, pages in MENU.items()
    }
    frame.run(st.navigation(menu, position="top"))
    startup.prepare_other_pages()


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
