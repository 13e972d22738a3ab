"""Results, kept by the arguments that they were computed from."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, ParamSpec, TypeVar

from evalstats.agreement.choices import Choices
from evalstats.model.settings import Settings

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
_VALUES = (Settings, Choices, str, tuple, float, int)
"""Arguments of these types match when equal. Runs, scans and results must be the same object."""


@dataclass(frozen=True)
class Memo:
    """Each function's latest result, which is reused while its arguments stay the same."""

    _latest: dict[Callable[..., Any], tuple[tuple[Any, ...], Any]] = field(default_factory=dict)

    def __call__(
        self,
        function: Callable[Arguments, Result],
        *arguments: Arguments.args,
        **options: Arguments.kwargs,
    ) -> Result:
        given = (*arguments, *options.values())
        latest = self._latest.get(function)
        if latest is None or not all(map(_same, latest[0], given)):
            latest = self._latest[function] = (given, function(*arguments, **options))
        return latest[1]

    def copy(self) -> "Memo":
        return Memo(dict(self._latest))


def _same(old: object, new: object) -> bool:
    return old is new or (isinstance(old, _VALUES) and old == new)
