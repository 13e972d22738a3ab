"""promptfoo's JSON and JSON Lines, which hold a run for each pair of provider and prompt."""

import json
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from evalstats.errors import InputError
from evalstats.model.metric import Metric
from evalstats.model.notes import counted
from evalstats.model.run import Run
from evalstats.readers.grids import read_grids
from evalstats.readers.grids.grid import Grid
from evalstats.readers.harnesses.builder import RunBuilder, StatedFigure
from evalstats.readers.harnesses.format import FieldError, explain_errors, file_by_file, has_keys
from evalstats.readers.harnesses.values import (
    QuestionKey,
    as_list,
    categories,
    distinct_items,
    labels,
    number,
    paragraphs,
    pass_or_fail,
    text,
)
from evalstats.readers.io.limits import parse_json
from evalstats.readers.io.source import Source
from evalstats.readers.options import ReadOptions

_ONE_WORD = re.compile(r"[\w./:-]*", re.ASCII)
_TEMPLATE_OR_LINES = re.compile(r"[{\n]")
_OPENING = 20
"""The label of a prompt from a file is the file's name and then the prompt, or its beginning."""

SUCCESS = Metric(name="success", bounds=(0, 1))
SCORE = Metric(name="score", default=False)

_FIELDS = {
    "promptIdx": "run",
    "config.description": "task",
    "vars": "input",
    "prompt.raw": "prompt",
    "response.output": "output",
    "success": "score",
    "score": "score",
    "namedScores": "score",
    "gradingResult.reason": "reason",
    "error": "error",
    "latencyMs": "latency",
    "cost": "cost",
    "response.tokenUsage.total": "tokens",
}
_ANSWERS = {"expected", "expected_answer", "expected_output", "reference", "ground_truth", "answer"}
_SET_WHILE_RUNNING = {"sessionId", "sessionIds", "_conversation"}
_FAILED_ASSERTION, _ERROR = 1, 2
_VARIABLE = re.compile(r"{{\s*(\w+)\s*}}")

_BLOCK_HEADER = re.compile(r'[,;\t]"?Status"?[,;\t]"?Score"?[,;\t]"?Named Scores')
_VERDICT_CELL = re.compile(r'(?:^|[,;\t])"?\[(?:PASS|FAIL)\]\s', re.MULTILINE)
_SCORE_HEADER = re.compile(r'(?:^|[,;\t])"?score"?\s*(?:[,;\t]|$)', re.IGNORECASE)
_VERDICT = re.compile(r"\[(PASS|FAIL|ERROR)\](?: \((-?\d+\.\d+)((?:, [^\n]*?: -?[\d.]+)*)\))?")
_IN_BLOCK = re.compile(r"Status|Score|Named Scores|Metric: .*|Grader Reason|Comment")
_ESCAPED_FORMULA = re.compile(r"^'(?=\s*[-+=@])")
_STATUSES = {"PASS": 1.0, "FAIL": 0.0, "ERROR": math.nan}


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
    return number_duplicates([_title(heading.provider, heading.label) for heading in headings])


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
    return shown_names(headings) if quoting else number_duplicates(titles)


def number_duplicates(names: Sequence[str]) -> list[str]:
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


def _title(provider: str, label: str) -> str:
    return f"[{provider}] {label}" if provider else label


def named_score(name: str) -> Metric:
    """An assertion's score. Higher is better even when it is called "toxicity" or "latency"."""
    return Metric(name=f"{name} (named)" if name in ("success", "score") else name, default=False)


def question(variables: Mapping[str, Any], description: Any, assertions: str = "") -> QuestionKey:
    """What makes a test the same test in any run: its text, answer, description and assertions."""
    given = {
        name: words
        for name, value in sorted(variables.items())
        if (words := text(value)) and name not in _SET_WHILE_RUNNING and not name.startswith("__")
    }
    asked = {name: words for name, words in given.items() if name not in _ANSWERS} or given
    lines = asked.values() if len(asked) == 1 else map(": ".join, asked.items())
    answer = paragraphs(words for name, words in given.items() if name not in asked)
    return "\n".join(lines) or text(description), answer, text(description), assertions


def _is_lines(source: Source) -> bool:
    return has_keys(source, "promptIdx", "testIdx", "provider", "success")


def _claims(source: Source) -> bool:
    return (
        has_keys(source, "results.results", "results.stats")
        or has_keys(source, "version", "results", "stats.successes")
        or _is_lines(source)
    )


def _read(source: Source, options: ReadOptions) -> list[Run]:
    if _is_lines(source):
        return _runs(source, source.records(), prompts={}, task=None)
    file = source.json()
    summary = file["results"] if isinstance(file["results"], dict) else file
    rows = enumerate(as_list(summary["results"]), start=1)
    return _runs(
        source,
        ((f"result {position}", row) for position, row in rows),
        prompts=dict(enumerate(as_list(summary.get("prompts")))),
        task=(file.get("config") or {}).get("description"),
        date=summary.get("timestamp"),
    )


def _runs(
    source: Source,
    rows: Iterable[tuple[str, Any]],
    *,
    prompts: dict[int, Any],
    task: Any,
    date: Any = None,
) -> list[Run]:
    columns: defaultdict[tuple[int, str, str], list[tuple[str, Any, QuestionKey]]] = defaultdict(
        list
    )
    order = []
    for position, (place, row) in enumerate(rows):
        with explain_errors(source, place):
            asked = _question(row)
            columns[_column(row, prompts)].append((place, row, asked))
            order.append((number(row.get("testIdx", position)), asked))
    if not columns:
        raise InputError(f"{source.name}: it holds no results. Export an eval that has finished.")
    items = distinct_items(asked for _, asked in sorted(order))
    keys = sorted(columns)
    headings = [RunHeading(*key[1:], _prompt(columns[key][0][1], prompts)) for key in keys]
    runs = []
    for key, name, shown in zip(keys, run_names(headings), shown_names(headings), strict=True):
        builder = RunBuilder("promptfoo-json", [source], _FIELDS)
        builder.alias(name, shown)
        for place, row, asked in columns[key]:
            with explain_errors(source, place):
                _add(builder, row, task=task, expected=asked[1], **items[asked])
        builder.count_used(source, len(columns[key]))
        if others := len(order) - len(columns[key]):
            builder.count_left_out(
                source, None, "they belong to the file's other runs", count=others
            )
        if cached := sum(_is_cached(row) for _, row, _ in columns[key]):
            words = "came from promptfoo's cache, and so have no latency, cost or tokens here."
            builder.note("cached", f"{counted(cached, 'response')} {words}")
        builder.stamp(date=date)
        builder.stated += _stated_figures(prompts.get(key[0], {}).get("metrics") or {})
        runs.append(builder.build(name, has_ids=False, shared_lines=source.input_file.sha256))
    return runs


def _question(row: dict[str, Any]) -> QuestionKey:
    test = row.get("testCase") or {}
    assertions = "\n".join(
        f"{check.get('type')}: {text(check.get('value', check.get('assert')))}"
        for check in as_list(test.get("assert"))
    )
    variables = row.get("vars") or test.get("vars") or {}
    return question(variables, test.get("description") or row.get("description"), assertions)


def _column(row: dict[str, Any], prompts: dict[int, Any]) -> tuple[int, str, str]:
    """The row's run: its position in the list of prompts, its provider and its prompt's label."""
    if prompts:
        prompt = prompts[index := row["promptIdx"]]
        return index, text(prompt.get("provider")), text(prompt.get("label"))
    provider, prompt = row.get("provider") or {}, row["prompt"]
    label = prompt.get("label") or prompt.get("display")
    return (
        int(row.get("promptIdx", 0)),
        text(provider.get("label") or provider.get("id")),
        text(label),
    )


def _prompt(row: dict[str, Any], prompts: dict[int, Any]) -> str:
    """The template of the row's prompt, or else the prompt as it was sent."""
    return text((prompts[row["promptIdx"]] if prompts else row["prompt"]).get("raw"))


def _is_cached(row: dict[str, Any]) -> bool:
    response = row.get("response") or {}
    usage = response.get("tokenUsage") or {}
    return bool(response.get("cached") or (usage.get("cached") and not usage.get("total")))


def _error(row: dict[str, Any]) -> Any:
    """What kept a test from being graded. The `error` field also holds ordinary failures."""
    response, grading = row.get("response") or {}, row.get("gradingResult") or {}
    for part in as_list(grading.get("componentResults")):
        if (part.get("metadata") or {}).get("graderError") and not row["success"]:
            return part.get("reason") or "The grader failed."
    message = row.get("error") or response.get("error")
    if row.get("failureReason") == _ERROR:
        return message or "The provider failed."
    graded = row.get("failureReason") == _FAILED_ASSERTION or grading or response.get("output")
    return None if graded else message


def _add(builder: RunBuilder, row: dict[str, Any], **columns: Any) -> None:
    test, response, error = row.get("testCase") or {}, row.get("response") or {}, _error(row)
    record = builder.add(
        categories(row.get("vars") or {}) | labels(test.get("metadata")),
        repeat=row.get("repeatIndex"),
        prompt=(row.get("prompt") or {}).get("raw"),
        output=response.get("output"),
        error=error,
        **columns,
    )
    if error:
        names = {_metric_name(check, row) for check in as_list(test.get("assert"))} - {""}
        for metric in (SUCCESS, SCORE, *map(named_score, sorted(names))):
            builder.score(record, metric, math.nan)
        return
    grading = row.get("gradingResult") or {}
    reason = grading.get("reason") or row.get("error")
    builder.score(record, SUCCESS, pass_or_fail(row["success"]), reason)
    if "score" in row:
        builder.score(record, SCORE, number(row["score"]), reason)
    _add_named_scores(builder, record, row)
    if not _is_cached(row):
        tokens = (response.get("tokenUsage") or {}).get("total")
        seconds = number(row.get("latencyMs")) / 1000
        builder.add_resources(record, seconds=seconds, dollars=row.get("cost"), tokens=tokens)


def _metric_name(assertion: dict[str, Any], row: dict[str, Any]) -> str:
    """An assertion's metric, whose name may hold the test's variables."""
    variables = row.get("vars") or {}
    return _VARIABLE.sub(lambda used: text(variables.get(used[1])), text(assertion.get("metric")))


def _add_named_scores(builder: RunBuilder, record: int, row: dict[str, Any]) -> None:
    """Each is the mean of its assertions. Releases without `namedScoreWeights` wrote their sum."""
    grading = row.get("gradingResult") or {}
    assertions = defaultdict(list)
    for part in as_list(grading.get("componentResults")):
        assertions[_metric_name(part.get("assertion") or {}, row)].append(part)
    for name, written in (row.get("namedScores") or {}).items():
        score, parts = number(written), assertions[name]
        is_sum = math.isclose(score, sum(number(part.get("score")) for part in parts))
        if parts and is_sum and name not in (grading.get("namedScoreWeights") or {}):
            score /= len(parts)
        unmet = [part for part in parts if not part.get("pass")]
        reason = paragraphs(dict.fromkeys(text(part.get("reason")) for part in unmet or parts))
        builder.score(record, named_score(name), score, reason)


def _stated_figures(metrics: dict[str, Any]) -> list[StatedFigure]:
    passes = number(metrics.get("testPassCount"))
    others = number(metrics.get("testFailCount")) + number(metrics.get("testErrorCount", 0))
    return [
        StatedFigure(SUCCESS.name, passes, "sum"),
        StatedFigure(SCORE.name, number(metrics.get("score")), "sum"),
        StatedFigure("", passes + others, "attempts"),
    ]


PROMPTFOO_JSON = file_by_file("promptfoo-json", _claims, _read)


@dataclass(frozen=True)
class _TestCells:
    """One run's cells for one test."""

    status: str
    score: float
    named: dict[str, float]
    output: str
    reason: str


def _claims_csv(source: Source) -> bool:
    head = source.head
    if head.lstrip("[ \t\r\n").startswith("{") or "\0" in head:
        return False
    if _BLOCK_HEADER.search(head):
        return True
    # Logs hold such verdicts too, and so may the outputs in a table that has scores of its own.
    is_table = source.name.lower().endswith((".csv", ".tsv"))
    has_scores = _SCORE_HEADER.search(head.partition("\n")[0])
    return is_table and not has_scores and bool(_VERDICT_CELL.search(head))


def _read_csv(source: Source, options: ReadOptions) -> list[Run]:
    grid = read_grids(source, options)[0]
    rows = {
        grid.place(line): [_ESCAPED_FORMULA.sub("", cell) for cell in cells]
        for line, cells in zip(grid.cells.index, grid.cells.to_numpy().tolist(), strict=True)
    }
    blocks = _blocks(grid)
    if not blocks:
        raise InputError(f"{source.name}: it holds no results. Export an eval that has finished.")
    # Red-team exports end with each test's history, which is not part of the question.
    stop = blocks[0].start if len(blocks[0]) > 1 else len(grid.headers)
    shared = [n for n in range(stop) if not any(n in block for block in blocks)]
    variables = {place: {grid.headers[n]: row[n] for n in shared} for place, row in rows.items()}
    questions = {
        place: question(given, given.pop("Description", "")) for place, given in variables.items()
    }
    items = distinct_items(questions.values())
    titles = [_run_name(grid.headers[block.start]) for block in blocks]
    runs = []
    for block, name, shown in zip(
        blocks, number_duplicates(titles), shown_titles(titles), strict=True
    ):
        fields = {grid.headers[n]: "input" for n in shared} | {grid.headers[block.start]: "output"}
        builder = RunBuilder("promptfoo-csv", [source], fields)
        builder.alias(name, shown)
        for place, row in rows.items():
            cells = {grid.headers[n]: row[n] for n in block[1:]}
            with explain_errors(source, f"{place}, column {block.start + 1}"):
                result = (
                    _from_block(row[block.start], cells) if cells else _from_cell(row[block.start])
                )
            if result is None:
                builder.count_left_out(source, place, "this run did not take the test")
                continue
            asked = questions[place]
            _add_cells(builder, result, categories(variables[place]), asked[1], items[asked])
            builder.count_used(source)
        if builder.count:
            run = builder.build(name, has_ids=False, shared_lines=source.input_file.sha256)
            account = (*run.reading.account, *grid.left_out)
            runs.append(replace(run, reading=replace(run.reading, account=account)))
    return runs


def _blocks(grid: Grid) -> list[range]:
    """Each run's columns. Their headers repeat from run to run, so they go by position."""
    headers: Sequence[str] = grid.headers
    starts = [
        n for n in range(len(headers)) if tuple(headers[n + 1 : n + 3]) == ("Status", "Score")
    ]
    if not starts:
        graded = (n for n, cells in grid.cells.items() if cells.map(_VERDICT.match).notna().any())
        return [range(n, n + 1) for n in graded]
    blocks = []
    for start in starts:
        stop = start + 1
        while stop < len(headers) and stop not in starts and _IN_BLOCK.fullmatch(headers[stop]):
            stop += 1
        blocks.append(range(start, stop))
    return blocks


def _run_name(header: str) -> str:
    """The earliest files give the whole prompt, as JSON."""
    with suppress(ValueError, LookupError, TypeError):
        return text(parse_json(header, "a header")["display"])
    return header


def _from_block(output: str, cells: dict[str, str]) -> _TestCells | None:
    status = cells["Status"].strip().upper()
    if not status:
        return None
    if status not in _STATUSES:
        raise FieldError(f"the status {cells['Status'][:60]!r} is not PASS, FAIL or ERROR")
    named = json.loads(cells.get("Named Scores") or "{}")
    # A spreadsheet may have saved the score with a decimal comma. It never has thousands.
    score = number(cells["Score"].strip().replace(",", ".") or None)
    scores = {name: number(value) for name, value in named.items()}
    return _TestCells(status, score, scores, output, cells.get("Grader Reason", ""))


def _from_cell(cell: str) -> _TestCells | None:
    """Older files put the verdict, the scores, the output and the reason in one cell."""
    if not cell.strip():
        return None
    if not (verdict := _VERDICT.match(cell)):
        raise FieldError("the cell does not begin with [PASS], [FAIL] or [ERROR]")
    status, rest = verdict[1], cell[verdict.end() :].strip()
    pairs = re.findall(r", (.*?): (-?[\d.]+)(?=, |$)", verdict[3] or "")
    output, *reasons = re.split(r"(?:^|\n\n)(?:Pass|Fail) Reason: ", rest, maxsplit=1)
    if status == "FAIL" and "\n---\n" in output:
        reason, _, output = output.partition("\n---\n")
        reasons = reasons or [reason]
    named = {name: number(value) for name, value in pairs}
    return _TestCells(status, number(verdict[2]), named, output, "".join(reasons))


def _add_cells(
    builder: RunBuilder,
    result: _TestCells,
    labels: dict[str, str],
    answer: str,
    item: dict[str, str],
) -> None:
    failed = result.status == "ERROR"
    record = builder.add(
        labels,
        expected=answer,
        output=None if failed else result.output,
        error=(result.output or result.reason or "The provider failed.") if failed else None,
        **item,
    )
    builder.score(record, SUCCESS, _STATUSES[result.status], result.reason)
    builder.score(record, SCORE, math.nan if failed else result.score, result.reason)
    for name, score in result.named.items():
        builder.score(record, named_score(name), math.nan if failed else score)


PROMPTFOO_CSV = file_by_file("promptfoo-csv", _claims_csv, _read_csv)
