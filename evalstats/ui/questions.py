"""The assumptions that a verdict hangs on, each as a sentence with buttons for its answers."""

from collections.abc import Callable, Sequence

import streamlit as st

from evalstats.literal import markdown
from evalstats.model.assumption import Answer, Assumption
from evalstats.model.notes import counted
from evalstats.ui import loading, show

_MOST_AT_ONCE = 3


def questions(
    assumptions: Sequence[Assumption], settle: Callable[[Answer], None] = loading.answer
) -> None:
    for number, assumption in enumerate(assumptions[:_MOST_AT_ONCE]):
        with st.container(key=f"question-{number}", horizontal=True, vertical_alignment="center"):
            st.markdown(f"**{markdown(assumption.question)}**", width="content")
            for place, answer in enumerate(assumption.answers):
                st.button(
                    markdown(answer.label),
                    key=f"answer {number} {place}",
                    on_click=settle,
                    args=[answer],
                )
    if (waiting := len(assumptions) - _MOST_AT_ONCE) > 0:
        show.say(f"{counted(waiting, 'more question')} after these.", kind="quiet")
