"""Tables of answers and what they should have been, which need no score."""

from itertools import product

from evalstats.model.labels import Label, are_classes, canonical
from evalstats.model.notes import Note
from evalstats.model.vocabulary.columns import (
    ANSWER_NAMES,
    ANSWER_WORDS,
    CERTAINTY_WORDS,
    CLASSIFIED_TEXTS,
    PREDICTION_WORDS,
    plain,
    words,
)
from evalstats.model.vocabulary.metrics import meaning_of
from evalstats.readers.tables.table import Table

_GLANCE = 2_000
_PAIRED = "it is one of a pair of answers and references"
_LEAST_KAPPA = 0.2
"""Cohen's kappa. Below it, agreement is called slight."""


def with_answer_columns(table: Table) -> Table:
    """The table with the roles that columns have only beside answers and their references."""
    table = _with_described_pair(_with_pair(table))
    if not holds_answers(table) or table.roles.keys() & {"score", "input", "prompt"}:
        return table
    texts = [column for column in table.spare if plain(table.names[column]) in CLASSIFIED_TEXTS]
    if not texts or table.options.headers_for("input") is not None:
        return table
    scored = (c for c in table.spare if table.grid.profile(c).holds_scores)
    # Without ids, an input decides which lines are one item, which must not change a file's score.
    if "item" not in table.roles and not all(is_certainty(table, column) for column in scored):
        return table
    return table.with_role("input", texts[0], "it is the text beside the answers")


def _with_pair(table: Table) -> Table:
    """Give `expected` and `output` to columns such as "label" and "predicted", if both are there.

    Alone, such a name could mean anything.
    """
    paired = table
    for role, names in ANSWER_NAMES.items():
        if role not in paired.roles and table.options.headers_for(role) is None:
            spare = {plain(table.names[column]): column for column in paired.spare}
            named = (spare[name] for name in names if name in spare)
            filled = (column for column in named if not table.grid.profile(column).is_blank)
            if (column := next(filled, None)) is not None:
                paired = paired.with_role(role, column, _PAIRED)
    if paired is table or not holds_answers(paired):
        return table
    truth = plain(table.names[paired.roles["expected"]])
    if "expected" not in table.roles and truth in ("label", "class"):
        return paired if _is_true_label(paired, predicted="output" not in table.roles) else table
    return paired


def _with_described_pair(table: Table) -> Table:
    """The same for headers of several words, such as "Human label" and "Model label".

    Beside predictions, the only other column of the same classes is the true label.
    """
    roles = {*ANSWER_WORDS}
    if roles <= table.roles.keys() or any(table.options.headers_for(r) is not None for r in roles):
        return table
    free = [c for c in table.spare if meaning_of(table.names[c]).purpose != "quality"]

    def described(role: str) -> list[int]:
        if role in table.roles:
            return [table.roles[role]]
        ours, other = ANSWER_WORDS[role], ANSWER_WORDS[(roles - {role}).pop()]
        headers = {column: {*words(table.names[column])} for column in free}
        return [column for column, parts in headers.items() if parts & ours and not parts & other]

    def readings(outputs: list[int], truths: list[int]) -> list[Table]:
        pairs = (pair for pair in product(outputs, truths) if pair[0] != pair[1])
        return [
            table.with_role("output", output, _PAIRED).with_role("expected", truth, _PAIRED)
            for output, truth in pairs
        ]

    outputs = described("output")
    if truths := described("expected"):
        fitting = [pair for pair in readings(outputs, truths) if agree(pair) or _are_prose(pair)]
    else:
        predictions = [c for c in outputs if PREDICTION_WORDS & {*words(table.names[c])}]
        fitting = [*filter(agree, readings(predictions, free))]
    if len(fitting) != 1:
        return table
    output, truth = (repr(fitting[0].label(role)) for role in ("output", "expected"))
    note = Note("answers_guessed", f"{output} is read as the answer, and {truth} as the right one.")
    return fitting[0].with_note(note)


def agree(table: Table) -> bool:
    """Whether two columns hold the same classes, and match far more often than by chance."""
    if not holds_classes(table):
        return False
    sample = table.grid.cells.iloc[:: len(table.grid.cells) // _GLANCE + 1]
    labels = sample[[table.roles["expected"], table.roles["output"]]].map(canonical)
    true, given = (column for _, column in labels.astype(object).items())  # Texts and numbers mix.
    chance = (true.value_counts(normalize=True) * given.value_counts(normalize=True)).sum()
    return bool((true == given).mean() - chance > _LEAST_KAPPA * (1 - chance))


def _are_prose(table: Table) -> bool:
    """Whether both are sentences, in a table that has no score to compare instead."""
    texts = (table.text(role).head(_GLANCE) for role in ("expected", "output"))
    scored = "score" in table.roles or any(
        meaning_of(name).purpose == "quality" for name in table.names.values()
    )
    return not scored and all(cells.str.contains(" ").mean() > 0.5 for cells in texts)


def _is_true_label(table: Table, *, predicted: bool) -> bool:
    """Beside free answers, a "label" may grade or group them instead of being the right answer.

    `predicted` is whether the answers' header calls them predictions.
    """
    if holds_classes(table) or not predicted:
        return holds_classes(table)
    chances = all(
        isinstance(label, int | float) and 0 <= label <= 1 for label in _labels(table, "output")
    )
    return chances or not table.profile("expected").holds_scores


def holds_answers(table: Table) -> bool:
    """Whether each row has an answer and the right one."""
    return {"expected", "output"} <= table.roles.keys() and "metric" not in table.roles


def holds_classes(table: Table) -> bool:
    """Whether the answers are a classifier's labels."""
    return holds_answers(table) and are_classes(
        _labels(table, "expected"), _labels(table, "output")
    )


def is_certainty(table: Table, column: int) -> bool:
    """Whether a column is how sure a classifier was, which is no measure of being right."""
    if CERTAINTY_WORDS.isdisjoint(words(table.names[column])) or not holds_answers(table):
        return False
    true = _labels(table, "expected")  # However poor its predictions, it is a classifier.
    return are_classes(true, true)


def _labels(table: Table, role: str) -> list[Label]:
    cells = table.text(role)
    sample = map(canonical, cells.iloc[:: len(cells) // _GLANCE + 1].tolist())
    return [label for label in sample if label is not None]
