"""A damaged file either reads or raises InputError, whichever field is damaged and however."""

import copy
import json
import math

import pytest
from hypothesis import given, settings, strategies as st

from evalstats.errors import InputError
from tests.readers.harnesses import synthetic as make
from tests.readers.harnesses.support import DATA, read_all

ABSENT = object()
JUNK = [ABSENT, None, True, -1, 1e308, 10**400, math.nan, "", "x", [], [[]], ["x"], {}, {"x": []}]


def examples():
    (results,) = DATA.glob("lm-eval/output/results_*")
    (choices,) = DATA.glob("lm-eval/output/samples_chat_choice_*")
    totals = {results.name: json.loads(results.read_bytes())}
    log = json.loads((DATA / "inspect/sums-max.json").read_bytes())
    prompted = json.loads((DATA / "promptfoo/results.json").read_bytes())
    rows = [row for row in prompted["results"]["results"] if row["promptIdx"] == 2]
    prompted["results"]["results"] = rows[1:3]
    graded = {"scores": [{"name": "tone", "value": 4, "scale": "1..5"}], "eval_index": 0}
    triggered = {"trigger_results": [{"prompt": "A", "should_trigger": True, "did_trigger": True}]}
    called = make.raif_eval("a", "failed", model_completions=[make.raif_call("Hi")], **graded)
    return {
        "lm-eval": {choices.name: [*map(json.loads, choices.read_bytes().splitlines()[:2])]}
        | totals,
        "lm-eval totals": totals,
        "inspect": {"log.json": log | {"samples": log["samples"][:3], "reductions": []}},
        "promptfoo": {"out.json": prompted},
        "promptfoo lines": {"out.jsonl": rows[1:3]},
        "waza": {"r.json": make.waza([make.trial("passed", tone=1)], success_rate=1) | triggered},
        "raif": {"r.json": make.raif(called)},
        "nemo-gym": {
            "r.jsonl": [make.rollout("A", 1, 0), make.rollout("B", 0, 1)],
            "r_aggregate_metrics.json": make.gym_aggregate(0.5, num_rollouts=2),
        },
        "nemo-gym companions": {
            "r_reward_profiling.jsonl": [make.gym_profile("A", 0, 1)],
            "r_failures.jsonl": [make.rollout("B", 0, 1, _ng_failure_class="judge_failed")],
        },
        "swe-bench": {"r.json": make.swe_report()},
        "helm": make.helm([make.helm_entry(i, 1) for i in "ab"], [make.helm_request("a")]),
        "lighteval": make.lighteval(),
        "deepeval": {"r.json": {"testCases": [make.deepeval_case("A", ("Relevancy", 1, True))]}},
        **{
            f"deepeval {name}": {
                "r.json": json.loads((DATA / f"deepeval/{name}.json").read_bytes())
            }
            for name in ("checks", "conversations", "spans")
        },
    }


EXAMPLES = examples()


def paths(value, path=()):
    """The way to every value inside the files."""
    if len(path) > 1:
        yield path
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from paths(value[key], (*path, key))


def damaged(files, path, junk):
    files = holder = copy.deepcopy(files)
    for key in path[:-1]:
        holder = holder[key]
    if junk is ABSENT:
        del holder[path[-1]]
    else:
        holder[path[-1]] = junk
    return files


def check(files):
    try:
        runs = read_all(files)
    except InputError as error:
        message = str(error)
    else:
        assert runs
        for run in runs:
            assert not run.observations["score"].isin([math.inf, -math.inf]).any()
        return
    assert any(name in message for name in files), message


@pytest.mark.parametrize("name", EXAMPLES)
@settings(max_examples=12)
@given(data=st.data())
def test_any_field_may_be_damaged(name, data):
    path = data.draw(st.sampled_from(list(paths(EXAMPLES[name]))))
    check(damaged(EXAMPLES[name], path, data.draw(st.sampled_from(JUNK))))


@pytest.mark.parametrize(
    ("name", "path", "junk", "message"),
    [
        ("nemo-gym", ("r.jsonl", 1, "reward"), ABSENT, "r.jsonl, line 2: the field 'reward' is"),
        ("nemo-gym", ("r.jsonl", 1, "reward"), "high", "line 2: 'high' stands where a number"),
        ("nemo-gym", ("r.jsonl", 1), 3, "line 2: a field holds another kind of value"),
        ("inspect", ("log.json", "samples", 2, "id"), None, "sample 3: an id is blank"),
        ("raif", ("r.json", "results", "Replies", 0, "passed"), 7, "result 1 of Replies: 7 stands"),
        ("waza", ("r.json", "tasks", 0, "runs", 0, "status"), "ok", "task 1: the status 'ok'"),
        ("swe-bench", ("r.json", "resolved_ids"), "a__a-1", "stands where a list belongs"),
        ("swe-bench", ("r.json", "total_instances"), 10**12, "limit of 10,000,000"),
    ],
)
def test_the_message_names_the_place_and_the_fault(name, path, junk, message):
    with pytest.raises(InputError, match=message):
        read_all(damaged(EXAMPLES[name], path, junk))
