"""Tables of answers and what they should have been, which need no score."""

from dataclasses import replace

from evalstats.labels import Label, are_classes, canonical
from evalstats.readers.formats.numbers import share_of_scores
from evalstats.readers.tables.table import Table
from evalstats.vocabulary.columns import ANSWER_NAMES, plain, words

_GLANCE = 2_000
_INPUTS = {"text", "sentence", "message", "utterance", "src", "sourcetext"}
_CERTAINTY = {"confidence", "conf", "probability", "prob", "probs", "proba", "logit", "logits"}
_CERTAINTY |= {"logprob", "certainty", "p"}


def with_answer_columns(table: Table) -> Table:
    """With the roles that columns have only in a table of answers."""
    table = _with_pair(table)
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
