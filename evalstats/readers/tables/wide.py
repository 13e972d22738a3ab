"""Tables that hold several runs: side by side, as a grid of runs and measures, or in a column.

A header such as "GPT-5 cost ($)" or "Correct (v1)" is a run's name and a measure. Each run gets a
view of the table in which its columns are called by their measures alone.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from evalstats.model.notes import Note
from evalstats.model.vocabulary.columns import (
    ANSWER_NAMES,
    NAMES,
    NEVER_METRICS,
    NUMBERING_WORDS,
    PREDICTION_AFFIX,
    is_known,
    plain,
    words,
)
from evalstats.model.vocabulary.metrics import meaning_of
from evalstats.model.vocabulary.runs import (
    GRADING_WORDS,
    RUN_PAIRS,
    continues_a_model,
    names_a_model,
)
from evalstats.readers.grids.grid import Grid
from evalstats.readers.options import ReadOptions
from evalstats.readers.tables.answers import agree, holds_classes
from evalstats.readers.tables.table import Table
from evalstats.readers.unclear import suggestion

Measures = dict[int, str]
"""One run's columns, by position, each named as if the table held no other run."""

_JOINS = " _.:/|,-–"
_WORD_EDGE = r"(?:(?<![^\W_])|(?![^\W_])|(?<=[a-z\d])(?=[A-Z]))"
_ANSWERS = (*NAMES["output"], "solution", "answer")
_SHARED_ROLES = ("task", "item", "repeat", "metric", "cluster", "total", "input", "expected")


@dataclass(frozen=True)
class View:
    """What one run sees of a wide table."""

    run: str
    names: dict[int, str]
    options: ReadOptions
    notes: tuple[Note, ...] = ()


def wide_views(table: Table) -> list[View]:
    """A view for each run that the user named, or that the headers leave no doubt about."""
    grid, named = table.grid, table.options.runs
    if "run" in table.roles and (not named or table.text("run").isin(named).any()):
        return []
    stated = "run" in table.roles or table.options.headers_for("score")
    evident = {} if stated else _evident_runs(table)
    runs = _named_runs(grid, named)
    if not any(_has_scores(grid, measures) for measures in runs.values()):
        runs = evident
    for run, measures in runs.items():
        if not measures:
            choices = [*evident] or [label for label in grid.labels if not is_known(label)]
            raise grid.unclear(f"no column belongs to the run {run!r}. {suggestion(run, choices)}")
    owned = {column for measures in (*runs.values(), *evident.values()) for column in measures}
    shared = _shared_columns(table, owned) if runs else {}
    # A choice of one run's column holds for the like column of every run.
    measure_of = {grid.labels[c]: name for run in runs.values() for c, name in run.items()}
    columns = [(role, measure_of.get(header, header)) for role, header in table.options.columns]
    options = replace(table.options, columns=tuple(columns), runs=())
    views = []
    for run, measures in runs.items():
        kept = {c: name for c, name in measures.items() if _is_a_measure(name, runs)}
        if not _has_scores(grid, kept):
            raise grid.unclear(
                f"{run!r} has no scores like those of the other runs. Name columns of numbers "
                "or of pass and fail as the runs."
            )
        names = {c: name for c, name in shared.items() if name not in kept.values()} | kept
        views.append(View(run, names, options))
    return views


def possible_runs(headers: Sequence[str]) -> list[str]:
    """The names to offer as runs: what is left of headers without the measures that they share.

    Examples:
        >>> possible_runs(["id", "Correct (v1)", "v1 cost", "Correct (v2)", "v2 cost"])
        ['v1', 'v2']
    """
    splits = _shared_measures(headers).values()
    names = {
        plain(name): name
        for name, measure in splits
        if not (plain(measure) in NUMBERING_WORDS or is_familiar(name))
    }
    return [*names.values()] if len(names) > 1 else []


def with_runs_in_cells(table: Table) -> Table:
    """Make the run column of the one whose cells hold all the runs that the user named."""
    grid, named = table.grid, set(table.options.runs)
    file = PurePosixPath(grid.file)
    elsewhere = not named.isdisjoint(
        {grid.sheet, file.name.partition(".")[0], file.stem, *file.parts}
    )
    if not named or elsewhere or table.options.headers_for("run") is not None:
        return table
    columns = [table.roles[role] for role in ("run", "task", "repeat") if role in table.roles]
    for column in (*columns, *table.spare):
        if named <= set(grid.cells[column].drop_duplicates().str.strip()):
            is_run = table.roles.get("run") == column
            return table if is_run else table.with_role("run", column, "it holds the runs' names")
    return table


def _split(grid: Grid, runs: Sequence[str]) -> dict[str, Measures]:
    """Give each column to the longest of the runs' names that its header holds."""
    columns: dict[str, Measures] = {run: {} for run in runs}
    spellings: dict[tuple[str, ...], str] = {}
    for column, label in enumerate(grid.labels):
        for run in sorted(runs, key=lambda run: (run != label, -len(run))):
            if (rest := _without_name(label, run)) is not None:
                name = "output" if plain(rest) in _ANSWERS else rest or "score"
                key = (*sorted(words(name)), *re.findall("[%$]", name))
                columns[run][column] = spellings.setdefault(key, name)
                break
    for run, measures in columns.items():
        bare = [column for column in measures if plain(grid.labels[column]) == plain(run)]
        if bare and sum(plain(name) == "score" for name in measures.values()) > len(bare):
            measures[bare[0]] = "output"  # Beside its score, the bare name heads its answers.
        elif [*map(plain, measures.values())] in (["prompt"], ["model"]):
            columns[run] = dict.fromkeys(measures, "score")  # "Old prompt" names the run.
    return columns


def _without_name(label: str, run: str) -> str | None:
    """What is left of a header without a run's name, in any punctuation. None if it lacks it."""
    if label == run:
        return ""
    name = r"[\W_]*".join(re.findall(r"[^\W_]+", run)) or re.escape(run)
    pattern = rf"[(\[（]?{_WORD_EDGE}(?<!\d\.)(?i:{name})(?!\.\d){_WORD_EDGE}[)\]）]?"
    if (match := re.search(pattern, label)) is None:
        return None
    before, after = label[: match.start()], label[match.end() :]
    if names_a_model(run) and continues_a_model(after.lstrip(_JOINS)):
        return None  # "GPT-5 mini" is another run than "GPT-5".
    join = "." if before.endswith(".") else " "
    rest = join.join(filter(None, (before.rstrip(_JOINS), after.lstrip(_JOINS))))
    return re.sub(r"^\((.+)\)$", r"\1", rest)


def _splits(label: str) -> Iterator[tuple[str, str]]:
    """Each way to cut a header between two words, as a name and a measure in either order."""
    for gap in re.finditer(r"(?<=\S)(?:[ _/:|-]+\(?|\(|\.(?!\d))(?=\S)", label):
        first, second = label[: gap.start()], label[gap.end() :]
        second = second.removesuffix(")") if "(" in gap[0] else second
        in_brackets = first.count("(") > first.count(")")
        if plain(first).isalnum() and plain(second).isalnum() and not in_brackets:
            yield from ((first, second), (second, first))


def _shared_measures(labels: Sequence[str]) -> dict[str, tuple[str, str]]:
    """For each header, a run's name and the longest measure that another header has too."""
    splits = {
        label: [
            (name, measure)
            for name, measure in _splits(label)
            if not (_mentions_a_model(measure) or continues_a_model(measure))
        ]
        for label in labels
    }
    uses = Counter(key for pairs in splits.values() for key in {plain(m) for _, m in pairs})
    shared = {label: [p for p in pairs if uses[plain(p[1])] > 1] for label, pairs in splits.items()}
    return {
        label: max(pairs, key=lambda pair: (not is_familiar(pair[0]), len(pair[1])))
        for label, pairs in shared.items()
        if pairs
    }


def _mentions_a_model(text: str) -> bool:
    """Whether a model's name begins anywhere in a text. Alone, "command" is an ordinary word."""
    return names_a_model(text) or any(map(names_a_model, {*words(text)} - {"command"}))


def is_familiar(name: str) -> bool:
    """Whether a name is a known measure or role, and so no run's."""
    return meaning_of(name).purpose != "unknown" or is_known(name)


def _numbers_items(header: str) -> bool:
    """Whether a header is that of an id, as "Ticket" and "Case no" are."""
    return not NUMBERING_WORDS.isdisjoint(words(header)[-1:])


def _named_runs(grid: Grid, named: Sequence[str]) -> dict[str, Measures]:
    """The runs' columns. To name "Correct (v1)" and "Correct (v2)" is to name v1 and v2."""
    picked = _shared_measures(named) if set(named) <= set(grid.labels) else {}
    stems = [stem for stem, _ in picked.values()]
    if not named or len(set(stems)) < len(named):
        return _split(grid, named)
    runs = dict(zip(named, _split(grid, stems).values(), strict=True))
    meaning = meaning_of(picked[named[0]][1])
    alone = len(set.intersection(*({*measures.values()} for measures in runs.values()))) < 2
    # The column that was picked is the score, unless its name has more to say about its direction.
    if meaning.higher_is_better and (alone or meaning.settled):
        for run, measures in runs.items():
            others = {c: name for c, name in measures.items() if plain(name) != "score"}
            runs[run] = others | {grid.labels.index(run): "score"}
    return runs


def _is_a_measure(name: str, runs: dict[str, Measures]) -> bool:
    """Whether the rest of a header is a measure, and not the rest of another run's name."""
    if is_known(name) or meaning_of(name).unit is not None:
        return True
    if len(runs) == 1 and any("score" in measures.values() for measures in runs.values()):
        return False
    holders = sum(name in measures.values() for measures in runs.values())
    return holders == len(runs) or (holders > 1 and is_familiar(name))


def _has_scores(grid: Grid, measures: Measures) -> bool:
    profiles = map(grid.profile, measures)
    return any(profile.holds_scores or profile.holds_fractions for profile in profiles)


def _evident_runs(table: Table) -> dict[str, Measures]:
    """Nested objects that each hold an answer; else a baseline and a candidate; else models."""
    grid = table.grid
    parts = [label.rpartition(".") for label in grid.labels]
    parents = [parent for parent, _, leaf in parts if parent and plain(leaf) in _ANSWERS]
    answering = {
        run: measures
        for run, measures in _split(grid, [*dict.fromkeys(parents)]).items()
        if _has_scores(grid, {c: name for c, name in measures.items() if name != "output"})
    }
    if len(answering) > 1:
        return answering
    if "score" in table.roles:
        return {}
    as_typed = {label.casefold(): label for label in grid.labels}
    for pair in RUN_PAIRS:
        runs = _split(grid, [as_typed.get(run, run) for run in pair])
        if all(_has_scores(grid, measures) for measures in runs.values()):
            return runs
    return _models(table)


def _models(table: Table) -> dict[str, Measures]:
    """The runs of a table whose every score is headed by a well-known model."""
    grid = table.grid
    if not any(map(_mentions_a_model, table.names.values())):
        return {}
    stated = (c for c in table.set_aside if _mentions_a_model(table.names[c]))
    spare = [c for c in sorted((*table.spare, *stated)) if c > 0 or grid.headers[0]]
    scored = [c for c in spare if _has_scores(grid, {c: ""}) and not grid.profile(c).is_serial]
    labels = [table.names[column] for column in scored]
    labels = [name for name in labels if not (plain(name) in NEVER_METRICS or _numbers_items(name))]
    splits = _shared_measures(labels)
    measures = {plain(measure): measure for _, measure in splits.values()}.values()
    familiar = any(map(is_familiar, measures))
    # Unfamiliar words that only some headers share are part of the names, as in "GPT-4 RAG".
    gridded = familiar or (len(measures) > 1 and len(splits) == len(labels))
    if gridded:  # Numbers outside the grid describe the item, or are a measure of one run.
        in_grid = {name for name, _ in splits.values()}
        labels = [
            label
            for label in labels
            if label in splits
            or (_mentions_a_model(label) and not any(_without_name(label, n) for n in in_grid))
        ]
    names = [splits[label][0] if gridded and label in splits else label for label in labels]
    names = [*{plain(name): name for name in names}.values()]
    # A measure that only one run has is no run, as "GPT-5 cost ($)" is none beside "GPT-5".
    names = [
        name
        for name in names
        if not any(is_familiar(_without_name(name, other) or "") for other in names)
    ]
    if len(names) < 2 or not all(map(names_a_model, names)):
        return {}
    runs = _split(grid, names)
    headings = {name for run in runs.values() for name in run.values()}
    tested = any(name == "output" or meaning_of(name).unit is not None for name in headings)
    judging = any(not GRADING_WORDS.isdisjoint(words(label)) for label in labels)
    return {} if judging and not tested else runs


def _shared_columns(table: Table, owned: set[int]) -> dict[int, str]:
    """The columns that describe the item. Other numbers belong to runs that were not named."""
    shared, groups = {}, table.chosen("group")
    for column, name in table.names.items():
        described = any(plain(name) in NAMES[role] for role in _SHARED_ROLES)
        has_role = column in table.roles.values() and column != table.roles.get("score")
        text = not _has_scores(table.grid, {column: name}) and plain(name) not in NAMES["score"]
        grouping = column in groups or _numbers_items(name)
        if column not in owned and (described or has_role or text or grouping):
            shared[column] = name
    return shared


def answer_views(table: Table) -> list[View]:
    """A view for each column of bare answers, in a table that has the right ones and no scores."""
    if table.roles.keys() & {"run", "score", "metric", "output"}:
        return []
    truths = (*NAMES["expected"], *ANSWER_NAMES["expected"])
    named = (column for column in table.spare if plain(table.names[column]) in truths)
    truth, notes = table.roles.get("expected", next(named, None)), []
    if truth is None:
        if (truth := _same_labels_as_the_answers(table)) is None:
            return []
        text = f"{table.names[truth]!r} is read as the right answer."
        notes.append(Note("answers_guessed", text))
    spare = [column for column in table.spare if column != truth]
    runs = {_run_name(table, c): c for c in spare if _holds_answers(table, truth, c)}
    rest = [column for column in spare if column not in runs.values()]
    scored = [plain(table.names[c]) for c in rest if table.grid.profile(c).holds_scores]
    if len(runs) < 2 or any(plain(run) in name for run in runs for name in scored):
        return []
    shared = {c: name for c, name in table.names.items() if c not in runs.values()}
    options = replace(table.options, runs=())
    return [
        View(run, shared | {truth: "expected", column: "output"}, options, tuple(notes))
        for run, column in runs.items()
    ]


def _same_labels_as_the_answers(table: Table) -> int | None:
    """The only other column that has the classes of several runs' answers, and agrees with one."""
    answers = [column for column in table.spare if _is_marked(table, column)]
    if len(answers) < 2 or table.options.headers_for("expected") is not None:
        return None
    truths = [
        truth
        for truth in table.spare
        if truth not in answers and meaning_of(table.names[truth]).purpose != "quality"
        if any(agree(_with_answer_pair(table, truth, column)) for column in answers)
    ]
    return truths[0] if len(truths) == 1 else None


def _with_answer_pair(table: Table, truth: int, column: int) -> Table:
    return replace(table, roles={"expected": truth, "output": column})


def _run_name(table: Table, column: int) -> str:
    header = table.names[column]
    return header if header in table.options.runs else PREDICTION_AFFIX.sub("", header) or header


def _is_marked(table: Table, column: int) -> bool:
    """Whether a header says that these are predictions, or the user named these words as a run."""
    header = table.names[column]
    named = header in table.options.runs and not table.grid.profile(column).holds_scores
    return named or PREDICTION_AFFIX.search(header) is not None


def _holds_answers(table: Table, truth: int, column: int) -> bool:
    """Unless its header says so, a column of numbers or of pass and fail holds scores."""
    evidence = (holds_classes(_with_answer_pair(table, truth, column)), _is_marked(table, column))
    return all(evidence) if table.grid.profile(column).holds_scores else any(evidence)
