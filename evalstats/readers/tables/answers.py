"""Tables of answers and what they should have been, which need no score."""

from dataclasses import replace
from itertools import product

from evalstats.model.labels import Label, are_classes, canonical
from evalstats.model.notes import Note
from evalstats.model.vocabulary.columns import ANSWER_NAMES, ANSWER_WORDS, plain, words
from evalstats.model.vocabulary.metrics import meaning_of
from evalstats.readers.grids.numbers import share_of_scores
from evalstats.readers.tables.table import Table

_GLANCE = 2_000
_INPUTS = {"text", "sentence", "message", "utterance", "src", "sourcetext"}
_PREDICTIONS = {"predicted", "prediction", "predictions", "pred", "preds"}
_LEAST_KAPPA = 0.2
"""Cohen's kappa. Below it, agreement is called slight."""
_CERTAINTY = {"confidence", "conf", "probability", "prob", "probs", "proba", "logit", "logits"}
_CERTAINTY |= {"logprob", "certainty", "p"}


def with_answer_columns(table: Table) -> Table:
    """With the roles that columns have only in a table of answers."""
    table = _with_described_pair(_with_pair(table))
    if not holds_answers(table) or table.roles.keys() & {"score", "input", "prompt"}:
        return table
    others = (table.grid.cells[c] for c in table.spare if not is_certainty(table, c))
    texts = [column for column in table.spare if plain(table.names[column]) in _INPUTS]
    scored = any(share_of_scores(cells) >= 0.5 for cells in others)
    if not texts or table.options.headers_for("input") is not None:
        return table
    # Without ids, an input decides which lines are one item, which must not change a file's score.
    if scored and "item" not in table.roles:
        return table
    return replace(table, roles={**table.roles, "input": texts[0]})


def _with_pair(table: Table) -> Table:
    """Give `expected` and `output` to columns such as "label" and "predicted", if both are there.

    Alone, such a name could mean anything.
    """
    roles = dict(table.roles)
    for role, names in ANSWER_NAMES.items():
        if role not in roles and table.options.headers_for(role) is None:
            spare = {plain(name): c for c, name in table.names.items() if c not in roles.values()}
            named = (spare[name] for name in names if name in spare)
            filled = (column for column in named if (table.grid.cells[column] != "").any())
            if (column := next(filled, None)) is not None:
                roles[role] = column
    found = replace(table, roles=roles)
    if roles == table.roles or not holds_answers(found):
        return table
    if "expected" not in table.roles and plain(table.names[roles["expected"]]) in (
        "label",
        "class",
    ):
        return found if _is_true_label(found, predicted="output" not in table.roles) else table
    return found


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
        own, other = ANSWER_WORDS[role], ANSWER_WORDS[(roles - {role}).pop()]
        headers = {column: {*words(table.names[column])} for column in free}
        return [column for column, parts in headers.items() if parts & own and not parts & other]

    def readings(outputs: list[int], truths: list[int]) -> list[Table]:
        pairs = (pair for pair in product(outputs, truths) if pair[0] != pair[1])
        return [
            replace(table, roles={**table.roles, "output": output, "expected": truth})
            for output, truth in pairs
        ]

    outputs = described("output")
    if truths := described("expected"):
        found = [own for own in readings(outputs, truths) if _agree(own) or _are_prose(own)]
    else:
        predictions = [c for c in outputs if _PREDICTIONS & {*words(table.names[c])}]
        found = [*filter(_agree, readings(predictions, free))]
    if len(found) != 1:
        return table
    output, truth = (repr(found[0].label(role)) for role in ("output", "expected"))
    note = Note("answers_guessed", f"{output} is read as the answer, and {truth} as the right one.")
    return replace(found[0], notes=(*table.notes, note))


def _agree(table: Table) -> bool:
    """Whether two columns hold the same classes, and match far more often than by chance."""
    if not holds_classes(table):
        return False
    sample = table.grid.cells.iloc[:: len(table.grid.cells) // _GLANCE + 1]
    true, given = (sample[table.roles[role]].map(canonical) for role in ("expected", "output"))
    chance = (true.value_counts(normalize=True) * given.value_counts(normalize=True)).sum()
    return bool((true == given).mean() - chance > _LEAST_KAPPA * (1 - chance))


def _are_prose(table: Table) -> bool:
    """Whether both are sentences, in a table that has no score to compare instead."""
    texts = (table.text(role).head(_GLANCE) for role in ("expected", "output"))
    scored = "score" in table.roles or any(
        meaning_of(name).purpose == "quality" for name in table.names.values()
    )
    return not scored and all(own.str.contains(" ").mean() > 0.5 for own in texts)


def _is_true_label(table: Table, *, predicted: bool) -> bool:
    """Beside free answers, a "label" may grade or group them instead of being the right answer.

    `predicted` is whether the answers' header calls them predictions.
    """
    if holds_classes(table) or not predicted:
        return holds_classes(table)
    chances = all(
        isinstance(own, int | float) and 0 <= own <= 1 for own in _labels(table, "output")
    )
    return chances or share_of_scores(table.text("expected")) < 0.5


def holds_answers(table: Table) -> bool:
    return {"expected", "output"} <= table.roles.keys() and "metric" not in table.roles


def holds_classes(table: Table) -> bool:
    """Whether the answers are a classifier's labels."""
    return holds_answers(table) and are_classes(
        _labels(table, "expected"), _labels(table, "output")
    )


def is_certainty(table: Table, column: int) -> bool:
    """Whether a column is how sure a classifier was, which is no measure of being right."""
    if _CERTAINTY.isdisjoint(words(table.names[column])) or not holds_answers(table):
        return False
    true = _labels(table, "expected")  # However poor its predictions, it is a classifier.
    return are_classes(true, true)


def _labels(table: Table, role: str) -> list[Label]:
    cells = table.text(role)
    sample = map(canonical, cells.iloc[:: len(cells) // _GLANCE + 1].tolist())
    return [label for label in sample if label is not None]
