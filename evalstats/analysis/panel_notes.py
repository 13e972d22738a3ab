"""Notes about many runs, which must stay few however many the runs are."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from evalstats.errors import InputError
from evalstats.model.notes import Note, counted, listed

_MOST_ALIKE = 3


def gathered(by_run: Mapping[str, Sequence[Note]]) -> Iterator[Note]:
    """Each note once, with the runs that it is about unless it is about them all."""
    by_code: defaultdict[str, defaultdict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for name, notes in by_run.items():
        for note in dict.fromkeys(notes):
            by_code[note.code][note.text].append(name)
    for code, texts in by_code.items():
        for text, names in [*texts.items()][:_MOST_ALIKE]:
            # What aligning finds is not said of the anchor.
            general = len(names) >= len(by_run) - (code == "mixed_scales")
            yield Note(code, text if general else f"{listed(names)}: {text}")
        if rest := [name for names in [*texts.values()][_MOST_ALIKE:] for name in names]:
            yield Note(code, f"The same goes for {listed([*dict.fromkeys(rest)])}.")


def set_aside(reasons: Mapping[str, str]) -> Iterator[Note]:
    """A note for each reason, naming every run that it left out."""
    by_reason = defaultdict(list)
    for name, reason in reasons.items():
        by_reason[reason].append(name)
    for reason, names in by_reason.items():
        yield Note("runs_set_aside", f"Set aside {listed(names, most=len(names))}: {reason}.")


def require_two(count: int, reasons: Mapping[str, str]) -> None:
    if count < 2:
        why = " ".join(note.text for note in [*set_aside(reasons)][:_MOST_ALIKE])
        raise InputError(
            f"That leaves {counted(count, 'run')}, and at least two are needed. {why} Load runs of"
            " the same eval."
        )
