"""What promptfoo's runs are called. A prompt that its author did not label is its own label."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

_ONE_WORD = re.compile(r"[\w./:-]*", re.ASCII)
_TEMPLATE_OR_LINES = re.compile(r"[{\n]")
_OPENING = 20
"""The label of a prompt from a file is the file's name and then the prompt, or its beginning."""


class RunHeading(NamedTuple):
    """What stands above a run's column in promptfoo's table."""

    provider: str
    label: str
    prompt: str = ""
    """Blank where the file does not hold it."""

    @property
    def may_quote(self) -> bool:
        """Without the prompt to check against, only a single word is taken for a name."""
        if not self.prompt:
            return not _ONE_WORD.fullmatch(self.label)
        repeats = self.prompt[:_OPENING] in self.label or self.prompt.startswith(self.label)
        return bool(self.label) and (repeats or bool(_TEMPLATE_OR_LINES.search(self.label)))


def run_names(headings: Sequence[RunHeading]) -> list[str]:
    """The providers, if they tell the runs apart; otherwise with the prompts' labels."""
    providers = [heading.provider for heading in headings]
    if all(providers) and len(set(providers)) == len(providers):
        return providers
    return numbered_apart([_joined(heading.provider, heading.label) for heading in headings])


def shown_names(headings: Sequence[RunHeading]) -> list[str]:
    """The same, with "Prompt 1" for a label that may quote its prompt."""
    labels = [*dict.fromkeys(heading.label for heading in headings)]
    one_provider = len({heading.provider for heading in headings}) == 1 < len(headings)
    return run_names(
        [
            RunHeading(
                "" if one_provider and heading.may_quote else heading.provider,
                f"Prompt {labels.index(heading.label) + 1}" if heading.may_quote else heading.label,
            )
            for heading in headings
        ]
    )


def shown_titles(titles: Sequence[str]) -> list[str]:
    """The shown names for headings as the CSV export writes them: "[provider] label"."""
    headings = [*map(_heading, titles)]
    quoting = any(heading.may_quote for heading in headings)
    return shown_names(headings) if quoting else numbered_apart(titles)


def numbered_apart(names: Sequence[str]) -> list[str]:
    """Number the names that repeat an earlier one."""
    seen: Counter[str] = Counter()
    distinct = []
    for name in names:
        seen[name] += 1
        distinct.append(f"{name} ({seen[name]})" if seen[name] > 1 else name)
    return distinct


def _heading(title: str) -> RunHeading:
    match = re.fullmatch(r'\[([^][{"\n]+)\] (.*)', title, re.DOTALL)
    return RunHeading(match[1], match[2]) if match else RunHeading("", title)


def _joined(provider: str, label: str) -> str:
    return f"[{provider}] {label}" if provider else label
