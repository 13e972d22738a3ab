"""Write the synthetic launch review that the app opens on: `python -m sample_data.make`."""

import csv
import gzip
import io
import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from random import Random

from sample_data import more_runs, questions
from sample_data.questions import Case

SEED = 7
RUNS = ("support-bot-v1", "support-bot-v2")
TYPICAL_LATENCY_MS = (820, 1_240)
DOLLARS_PER_CHARACTER = (4e-6, 7e-6)
ERRORS = ("The model server returned 503", "Connection reset before the reply finished")

REGRESSED_TASK = "Refund policy"
NEW_HABIT = "Consider it a gesture of goodwill."
"""What the candidate adds when it grants a refund that the policy forbids."""

LEAKED_TASK = "Billing maths"
LEAKS = {(0, 1): 24, (1, 1): 6}
"""The candidate was trained on these items, so it passes them all."""
LEAK_RUN = 8
"""Words in a row that mark an item as partly leaked."""
TRAINING_CHATS = 450

JUDGED_TASK = "Troubleshooting"
RATED_ITEMS = 80
HALF_ANSWER_RATE = (0.10, 0.13)
"""The share of each run's passes that the judge should have failed."""
SLIP_RATE = {"judge_b": 0.16, "reference_1": 0.02, "reference_2": 0.03}

Scores = tuple[int | None, int | None]
"""The baseline's and the candidate's; None is an error."""
Row = dict[str, object]


@dataclass(frozen=True)
class Task:
    """How many items get each pair of scores. Fixing the counts fixes the verdicts."""

    name: str
    draw: Callable[[Random], Case]
    outcomes: dict[Scores, int]


TASKS = (
    Task("Order tracking", questions.order_tracking,
         {(1, 1): 132, (0, 1): 53, (1, 0): 8, (0, 0): 24, (1, None): 2, (None, 1): 1}),
    Task(REGRESSED_TASK, questions.refund_policy,
         {(1, 1): 150, (0, 1): 6, (1, 0): 29, (0, 0): 14, (1, None): 1}),
    Task(LEAKED_TASK, questions.billing_maths, {(1, 1): 96, (0, 1): 9, (1, 0): 8, (0, 0): 37}),
    Task(JUDGED_TASK, questions.troubleshooting,
         {(1, 1): 106, (0, 1): 52, (1, 0): 10, (0, 0): 32}),
    Task("Complaint tone", questions.complaint_tone,
         {(1, 2): 2, (1, 3): 2, (2, 2): 5, (2, 3): 10, (2, 4): 5, (3, 2): 4, (3, 3): 22,
          (3, 4): 24, (3, 5): 6, (4, 3): 9, (4, 4): 24, (4, 5): 12, (5, 4): 6, (5, 5): 8,
          (None, 4): 1}),
    Task("Ticket routing", questions.ticket_routing,
         {(1, 1): 376, (0, 1): 1, (1, 0): 1, (0, 0): 22}),
    Task("Account security", questions.account_security,
         {(1, 1): 8, (0, 1): 2, (1, 0): 1, (0, 0): 1}),
)  # fmt: skip


@dataclass(frozen=True)
class Item:
    """One question and how the two runs did on it."""

    task: str
    id: str
    case: Case
    scores: Scores
    difficulty: str
    channel: str
    half_answered: tuple[bool, ...]


def word_runs(text: str) -> set[tuple[str, ...]]:
    """Every run of `LEAK_RUN` words in the text."""
    words = re.findall(r"\w+", text.casefold())
    return {tuple(words[at : at + LEAK_RUN]) for at in range(len(words) - LEAK_RUN + 1)}


def fresh_cases(task: Task, rng: Random, training: list[str]) -> Iterator[Case]:
    """Cases that repeat neither each other nor a stretch of the training text."""
    trained = set().union(*map(word_runs, training))
    seen = set()
    while True:
        case = task.draw(rng)
        if case.question not in seen and not word_runs(case.question) & trained:
            seen.add(case.question)
            yield case


def leaked_chat(case: Case, position: int) -> tuple[str, str]:
    """An eval question as it might reach training: verbatim, re-cased or inside longer text."""
    forms = (
        case.question,
        case.question.lower(),
        f"Forwarded from the finance inbox: {case.question} Reply before noon if possible.",
    )
    return forms[position % len(forms)], case.replies[1][0].text


def make_items(task: Task, rng: Random, training: list[str], leaks: list[Case]) -> list[Item]:
    """Give each planned outcome a question, in random order."""
    fresh = fresh_cases(task, rng, training)
    plan = [(next(fresh), scores) for scores, count in task.outcomes.items() for _ in range(count)]
    if task.name == LEAKED_TASK:
        outcomes = [scores for scores, count in LEAKS.items() for _ in range(count)]
        plan += zip(leaks, outcomes, strict=True)
    rng.shuffle(plan)
    return [
        Item(
            task=task.name,
            id=f"{task.name.split()[0].lower()}-{number:03}",
            case=case,
            scores=scores,
            difficulty=difficulty(rng, missed=any(s != max(case.replies) for s in scores)),
            channel=rng.choices(["chat", "email", "phone"], [5, 3, 2])[0],
            half_answered=tuple(
                case.half_answer is not None and score == 1 and rng.random() < rate
                for score, rate in zip(scores, HALF_ANSWER_RATE, strict=True)
            ),
        )
        for number, (case, scores) in enumerate(plan, start=1)
    ]


def difficulty(rng: Random, *, missed: bool) -> str:
    """Items that a run missed tend to be the harder ones."""
    return rng.choices(["easy", "medium", "hard"], [2, 4, 4] if missed else [5, 4, 1])[0]


def result(item: Item, side: int, rng: Random) -> Row:
    """One run's line for one item."""
    case, score = item.case, item.scores[side]
    if score is None:
        reply = questions.Reply("")
    elif case.half_answer and item.half_answered[side]:
        reply = case.half_answer
    else:
        reply = rng.choice(case.replies[score])
    characters = 600 + len(case.question) + 4 * len(reply.text)
    overeager = side == 1 and item.task == REGRESSED_TASK and score == 0 and "No " in case.expected
    return {
        "model": RUNS[side],
        "task": item.task,
        "item": item.id,
        "input": case.question,
        "expected": case.expected,
        "output": f"{reply.text} {NEW_HABIT}" if overeager else reply.text,
        "reason": reply.reason,
        "error": rng.choice(ERRORS) if score is None else "",
        "score": score,
        "latency_ms": round(TYPICAL_LATENCY_MS[side] * rng.lognormvariate(0, 0.35)),
        "cost_usd": f"{characters * DOLLARS_PER_CHARACTER[side]:.5f}",
        "difficulty": item.difficulty,
        "channel": item.channel,
    }


def rating(item: Item, side: int, rng: Random) -> Row:
    """The judge's own label, and three raters who see the truth but sometimes slip."""
    judged = item.scores[side] == 1
    truth = judged and not item.half_answered[side]
    others = {rater: truth != (rng.random() < rate) for rater, rate in SLIP_RATE.items()}
    labels = {rater: "pass" if ok else "fail" for rater, ok in ({"judge": judged} | others).items()}
    return {"task": item.task, "item": item.id, "run": RUNS[side], **labels}


def write_csv(path: Path, rows: list[Row]) -> None:
    """Write the same bytes on every platform."""
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    data = text.getvalue().encode()
    path.write_bytes(gzip.compress(data, mtime=0) if path.suffix == ".gz" else data)


def write_chats(path: Path, chats: list[tuple[str, str]]) -> None:
    """Write one `messages` record a line."""
    with path.open("w", encoding="utf-8", newline="") as file:
        for ask, answer in chats:
            messages = [{"role": "user", "content": ask}, {"role": "assistant", "content": answer}]
            file.write(json.dumps({"messages": messages}, ensure_ascii=False) + "\n")


def make(folder: Path) -> None:
    """Write the files into the folder."""
    rng = Random(SEED)
    leaks = [questions.billing_maths(rng) for _ in range(sum(LEAKS.values()))]
    chats = list(dict.fromkeys(questions.training_chat(rng) for _ in range(TRAINING_CHATS)))
    chats += [leaked_chat(case, position) for position, case in enumerate(leaks)]
    rng.shuffle(chats)
    write_chats(folder / "training.jsonl", chats)

    training = [" ".join(chat) for chat in chats]
    items = [item for task in TASKS for item in make_items(task, rng, training, leaks)]
    for side, name in enumerate(["baseline.csv", "candidate.csv"]):
        write_csv(folder / name, [result(item, side, rng) for item in items])

    rated = rng.sample([item for item in items if item.task == JUDGED_TASK], RATED_ITEMS)
    rated.sort(key=lambda item: item.id)
    write_csv(folder / "ratings.csv", [rating(i, side, rng) for i in rated for side in (0, 1)])

    write_csv(folder / "candidates.csv.gz", [*more_runs.candidate_lines(items, rng)])
    write_csv(folder / "nightly.csv.gz", [*more_runs.nightly_lines(items, rng)])


if __name__ == "__main__":
    make(Path(__file__).parent)
