"""Items for formats that have no ids, whose runs are paired by the text of the question."""

from collections import defaultdict
from collections.abc import Iterable

from evalstats.readers.harnesses.values import paragraphs

Wording = tuple[str, ...]
"""An item's text, then whatever else tells it from another item, the most telling first."""


def distinct_items(questions: Iterable[Wording]) -> dict[Wording, dict[str, str]]:
    """Give each distinct question an `item` number and an `input` that no other has.

    An input is the question's text alone, unless another item shares it. Then it gains the
    details in which they differ, or pairing by text would take the two for repeats.
    """
    numbers = {question: n for n, question in enumerate(dict.fromkeys(questions), start=1)}
    alike = defaultdict(list)
    for question in numbers:
        alike[question[0]].append(question)
    items = {}
    for group in alike.values():
        telling = [0]
        for position in range(1, len(group[0])):
            if _distinct(group, [*telling, position]) > _distinct(group, telling):
                telling.append(position)
        for question in group:
            words = paragraphs(question[position] for position in telling)
            items[question] = {"item": str(numbers[question]), "input": words}
    return items


def _distinct(questions: list[Wording], positions: list[int]) -> int:
    return len({tuple(question[position] for position in positions) for question in questions})
