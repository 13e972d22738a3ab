"""Plain text files of one output a line, beside files of their references."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath, PurePosixPath

import msgspec
import pandas as pd

from evalstats.errors import InputError
from evalstats.model.notes import Note, counted, listed
from evalstats.model.run import NO_SCORES, Reading, Run, Tally
from evalstats.readers.files import is_hidden, is_plain_text
from evalstats.readers.io.source import Source
from evalstats.readers.merge import Part
from evalstats.readers.options import ReadOptions

_REFERENCE = re.compile(r"(^|[\W_])ref(erence)?s?\d*($|[\W_])", re.IGNORECASE)


def references_among(sources: Sequence[Source], options: ReadOptions) -> list[Source]:
    """Those that the options name; else, where all is plain text, those that are called so."""
    if options.references:
        by_name = {source.name: source for source in sources}
        if absent := [name for name in options.references if name not in by_name]:
            raise InputError(f"The references in {listed(absent)} were not loaded. Add them.")
        return [by_name[name] for name in options.references]
    shown = [source for source in sources if not is_hidden(source)]
    named = [source for source in shown if _REFERENCE.search(PurePosixPath(source.name).name)]
    return named if 0 < len(named) < len(shown) and all(map(is_plain_text, shown)) else []


def read_texts(
    sources: Sequence[Source], references: Sequence[Source]
) -> tuple[list[Part], list[Tally]]:
    """A run for each file that has a line for every reference, and the files that do not."""
    expected = _reference_lines(references)
    others = [source for source in sources if source not in references]
    if len(others) > 1:  # A folder may hold the references too.
        copies = {source.input_file.sha256 for source in references}
        others = [
            file for file in others if not (is_hidden(file) or file.input_file.sha256 in copies)
        ]
    parts, unfit, problems = [], [], []
    for source in others:
        if not is_plain_text(source):
            unfit.append(Tally(source.name, 1, "not plain text"))
            problems.append(
                f"{source.name}: a file of references goes with plain text, one output a line."
                " In a table, put the references in a column."
            )
        elif len(outputs := _lines(source)) != len(expected):
            reason = f"{counted(len(outputs), 'line')} for {counted(len(expected), 'reference')}"
            unfit.append(Tally(source.name, 1, reason))
            problems.append(_length_mismatch(source, len(outputs), references[0], len(expected)))
        else:
            parts.append(_part(source, outputs, references, expected))
    if not parts:
        raise InputError(problems[0] if problems else "There are only references. Add the outputs.")
    return parts, unfit


def _lines(source: Source) -> list[str]:
    """Only a line feed ends a line, as in sacrebleu. A blank line is an empty output."""
    text = source.decompressed().text()
    return [line.rstrip() for line in text.removesuffix("\n").split("\n")] if text else []


def _reference_lines(references: Sequence[Source]) -> list[str]:
    """Each line's reference, or a JSON list of them."""
    first, *others = files = [_lines(source) for source in references]
    if not any(first):
        raise InputError(f"{references[0].name}: the file is empty. Give the references' file.")
    for source, lines in zip(references, files, strict=True):
        if len(lines) != len(first):
            raise InputError(_length_mismatch(source, len(lines), references[0], len(first)))
    if not others:
        return first
    given = ([*filter(None, lines)] for lines in zip(*files, strict=True))
    return [msgspec.json.encode(texts).decode() if texts else "" for texts in given]


def _length_mismatch(source: Source, lines: int, reference: Source, wanted: int) -> str:
    return (
        f"{source.name} has {counted(lines, 'line')}, and {reference.name} has {wanted:,}. Each"
        " line must answer the same item in both: add the missing lines, blank if need be."
    )


def _part(
    source: Source, outputs: list[str], references: Sequence[Source], expected: list[str]
) -> Part:
    path = PurePosixPath(source.name).parent / source.stem
    lines = {"item": range(1, len(outputs) + 1), "expected": expected, "output": outputs}
    # References are known by their paths, whose folders have no place in a report.
    right = [replace(file.input_file, name=PurePath(file.name).name) for file in references]
    files = (source.input_file, *right)
    reading = Reading(
        format="text",
        files=files,
        account=tuple(Tally(file.name, len(outputs)) for file in files),
    )
    note = Note("references", f"The references are in {listed([file.name for file in right])}.")
    run = Run.build(path.name, pd.DataFrame(lines), NO_SCORES, notes=(note,), reading=reading)
    return Part(run, path, named=False)
