"""MT-Bench judgements, as FastChat writes them: grades from 1 to 10, or pairs in both orders.

Each turn is an item, and the turns of one question are a cluster.
"""

import math
import re
from collections import defaultdict
from typing import Any

from evalstats.errors import InputError
from evalstats.model.metric import Metric
from evalstats.model.notes import counted, listed
from evalstats.model.run import Run
from evalstats.readers.harnesses.builder import RunBuilder
from evalstats.readers.harnesses.format import FieldError, explain_errors, file_by_file, has_keys
from evalstats.readers.harnesses.values import identifier, number, paragraphs, text
from evalstats.readers.io.source import Source
from evalstats.readers.options import ReadOptions
from evalstats.readers.position_bias import position_notes

_KEYS = {"question_id": "item", "turn": "item"}
_SINGLE_FIELDS = _KEYS | {"model": "run", "score": "score", "judgment": "reason"}
_PAIR_FIELDS = _KEYS | {
    "model_1": "run_a",
    "model_2": "run_b",
    "g1_winner": "winner",
    "g2_winner": "winner",
}
_GRADE = Metric(name="score", bounds=(1, 10))
_PREFERRED = Metric(name="preferred", bounds=(0, 1))
_NO_GRADE = -1
_JUDGE_FAILED = "The judge gave no verdict."
_VOTES = {"model_1": 1.0, "model_2": -1.0, "tie": 0.0, "error": math.nan}

# The questions and answers are kept only inside the prompt that the judge was given.
_QUESTION = re.compile(r"\[(?:User )?Question\]\n(.*?)\n\n\[The Start of", re.DOTALL)
_FOLLOW_UP = re.compile(r"### User:\n(.*?)\n\n### Assistant A:\n", re.DOTALL)
_ANSWER = r"\[The Start of Assistant(?: {0})?'s Answer\]\n(.*?)\n\[The End of Assistant"
_SECOND_ANSWER = r"### Assistant {0}:\n.*?### Assistant {0}:\n(.*?)\n\n<\|The End of Assistant"


def _claims_single(source: Source) -> bool:
    return (
        '"judg' in source.head
        and has_keys(source, "question_id", "model", "score", "turn")
        and (has_keys(source, "judge[]") or has_keys(source, "user_prompt", "judgment"))
    )


def _read_single(source: Source, options: ReadOptions) -> list[Run]:
    builders: defaultdict[str, RunBuilder] = defaultdict(
        lambda: RunBuilder("mt-bench", [source], _SINGLE_FIELDS)
    )
    for place, line in source.records():
        with explain_errors(source, place):
            builder, grade = builders[identifier(line["model"])], number(line["score"])
            failed = grade == _NO_GRADE
            record = _add(builder, line, text(line.get("user_prompt")), "A", failed)
            builder.score(record, _GRADE, math.nan if failed else grade, line.get("judgment"))
            builder.count_used(source)
    return [builder.build(model) for model, builder in builders.items()]


def _claims_pairs(source: Source) -> bool:
    return '"g1_winner"' in source.head and has_keys(source, "model_1", "model_2", "g2_winner")


def _read_pairs(source: Source, options: ReadOptions) -> list[Run]:
    lines = []
    for place, line in source.records():
        with explain_errors(source, place):
            lines.append((place, line, (identifier(line["model_1"]), identifier(line["model_2"]))))
    pair = _pair(source, [models for *_, models in lines], options)
    runs = []
    for model in pair:
        builder = RunBuilder("mt-bench", [source], _PAIR_FIELDS)
        votes = defaultdict(list)
        for place, line, models in lines:
            if set(models) != set(pair):
                builder.count_left_out(source, place, "another pair of runs")
                continue
            with explain_errors(source, place):
                first = models[0] == model
                vote = _vote_for_first(line) if first else -_vote_for_first(line)
                votes[_item(line)].append((vote, line, "A" if first else "B"))
            builder.count_used(source)
        for item_votes in votes.values():
            _add_votes(builder, item_votes)
        games = (game for item in votes.values() for _, line, _ in item for game in _games(line))
        builder.notes += position_notes(source.name, games)
        shared_lines = f"{source.name} ({source.input_file.sha256[:12]})"
        runs.append(builder.build(model, layout="preferences", shared_lines=shared_lines))
    return runs


def _pair(source: Source, pairs: list[tuple[str, str]], options: ReadOptions) -> tuple[str, ...]:
    names = tuple(dict.fromkeys(name for pair in pairs for name in pair))
    pair = names if len(names) == 2 else options.runs
    if len(pair) != 2 or not any(set(pair) == set(judged) for judged in pairs):
        judged = dict.fromkeys(" against ".join(sorted(judged)) for judged in pairs)
        raise InputError(
            f"{source.name}: it holds judgements of {counted(len(names), 'run')}: "
            f"{listed(list(judged), most=12)}. Name the two runs of one such pair."
        )
    return pair


def _vote_for_first(line: dict[str, Any]) -> float:
    """FastChat's rule: a win must hold in both orders, and an error in either voids the pair."""
    winners = (line["g1_winner"], line["g2_winner"])
    for winner in winners:
        if winner not in _VOTES:
            raise FieldError(f"the winner {text(winner)[:60]!r} is not one of {listed([*_VOTES])}")
    if "error" in winners:
        return math.nan
    return _VOTES[winners[0]] if winners[0] == winners[1] else 0.0


def _games(line: dict[str, Any]) -> list[tuple[str, str, str, float]]:
    """A line's two judgements, as `position_notes` takes them. The second shows model 2 first."""
    one, two = identifier(line["model_1"]), identifier(line["model_2"])
    return [
        (_item(line), one, two, _VOTES[line["g1_winner"]]),
        (_item(line), two, one, -_VOTES[line["g2_winner"]]),
    ]


def _add_votes(builder: RunBuilder, votes: list[tuple[float, dict[str, Any], str]]) -> None:
    """Record an item once, however often it was judged: as won if most judgements say so."""
    valid = [vote for vote, *_ in votes if not math.isnan(vote)]
    _, line, side = votes[-1]
    record = _add(builder, line, text(line.get("g1_user_prompt")), side, not valid)
    reason = paragraphs(
        f"With {line[f'model_{order}']} as Assistant A: {text(judgement)}"
        for order in (1, 2)
        if (judgement := line.get(f"g{order}_judgment"))
    )
    builder.score(record, _PREFERRED, sum(valid) > 0 if valid else math.nan, reason)
    if len(votes) > 1:
        words = "Some turns were judged more than once. Each counts once, by its net vote."
        builder.note("netted_judgements", words)


def _item(line: dict[str, Any]) -> str:
    return f"{identifier(line['question_id'])}, turn {identifier(line.get('turn', 1))}"


def _add(builder: RunBuilder, line: dict[str, Any], prompt: str, side: str, failed: bool) -> int:
    turn = line.get("turn", 1)
    questions = _QUESTION.findall(prompt)[:1] or _FOLLOW_UP.findall(_after_reference(prompt))[:2]
    answer = re.search((_ANSWER if turn == 1 else _SECOND_ANSWER).format(side), prompt, re.DOTALL)
    return builder.add(
        {"turn": turn},
        task="mt-bench",
        item=_item(line),
        cluster=line["question_id"],
        input=paragraphs(questions),
        output=answer and answer[1],
        error=_JUDGE_FAILED if failed else None,
    )


def _after_reference(prompt: str) -> str:
    return prompt.rpartition("<|The End of Reference Answer|>")[2]


MT_BENCH_GRADES = file_by_file("mt-bench", _claims_single, _read_single)
MT_BENCH_PAIRS = file_by_file("mt-bench", _claims_pairs, _read_pairs)
