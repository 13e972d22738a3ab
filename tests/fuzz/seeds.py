"""Where fuzzing starts: the tests' own fixtures, each as the names and contents of some files."""

import gzip
import json
import tempfile
from dataclasses import replace
from functools import cache
from pathlib import Path

import pandas as pd

from evalstats.contamination import Rewording
from evalstats.readers.io.source import Source
from evalstats.workspace.reading import with_files
from evalstats.workspace.saved import open_review
from evalstats.workspace.store import Store
from evalstats.workspace.workspace import Workspace
from tests.contamination import test_corpora
from tests.contamination.support import QUESTION, as_items, scan_texts
from tests.readers import test_one_item_files, test_published_scores, test_spellings
from tests.readers.harnesses import test_malformed
from tests.readers.harnesses.support import DATA, encoded
from tests.readers.reading import as_bytes, jsonl, xlsx
from tests.workspace import test_saved

SAMPLE = Path(__file__).parents[2] / "sample_data"
TRAPS = DATA.parent / "traps"
ITEMS = as_items([test_corpora.TEXT, QUESTION, "ok then"])

TABLES = [
    "model,task,passed,total\nold,m,4,13\nnew,m,6,13\n",
    "task,baseline,candidate\nm,4/9,5 of 9\nc,1/3,2/3\n",
    "item,baseline,candidate,baseline output,candidate output\na,1,0,x,y\nb,0.5,1,x,y\n",
    "item,repeat,metric,score,cost\na,1,f1,0.5,1\na,1,em,1,1\na,2,f1,0.2,2\nb,1,em,0,3\n",
    "id,prompt,model_a,model_b,winner\n1,Who?,new,old,A\n2,Who?,old,new,B\n3,Why?,old,new,tie\n",
    "item,answer_a,answer_b,swapped,winner\nq,x,y,no,A\nq,y,x,yes,B\nr,x,z,no,tie\n",
]
CRITERIA = """
require = "no-worse"
limits = { latency = "20%" }
read = { columns = { item = "item" }, score_words = { ok = 1 } }
compare = { primary = "score", margin = 0.02, bounds = { score = [0, 1] }, weights = { a = 2 } }
criteria = [
    { task = "a", where = { tier = ["t0", "t1"] }, at_least = 0.5, proof = false },
    { metric = "latency", statistic = "median", loses_at_most = "20%" },
    { gains_at_least = "1%" },
]
"""
EVERY_KEY = """
name = "Release"
volume = "10,000 tickets a week"
require = "better"
strict = true
limits = { latency_ms = "0%" }
criteria = [
    { name = "Fast", metric = "latency_ms", statistic = "p95", at_most = 150, proof = true },
    { task = "b", metric = "score", where = { tier = "t1", item = ["q1"] }, loses_at_most = 0.1 },
    { metric = "rating", statistic = "median", gains_at_least = "5%" },
]
[read]
columns = { score = ["score", "rating"], cost = "latency_ms", cluster = "tier", repeat = "" }
runs = ["0", "1"]
total = 40
decimal = ","
sheet = "S"
header_row = 1
unscored_words = ["0"]
score_words = { "tier/t0" = 0, "tier/t1" = 1, "tier/t2" = 2 }
plus_minus = "se"
[compare]
confidence = 0.8
correction = "none"
margin = { score = 0.1, "a/score" = 0 }
metrics = ["score", "latency_ms"]
primary = ["rating"]
added_metrics = ["rating"]
ignored = ["tier"]
unscored_when = { tier = "t0", rating = 1 }
compute = ["pass@1"]
lower_is_better = ["score"]
higher_is_better = ["latency_ms"]
bounds = { rating = [1, 5], score = "none" }
weights = { a = 0, b = 1 }
unscored = "worst"
must_pass = ["a"]
cluster = "tier"
pool = true
where = { tier = "t1" }
by = "tier"
task_names = { a = "b" }
metric_names = { score = "rating" }
design_fixed = true
bootstrap = "bca"
seed = 1
"""
"""The mutator takes keys from this. They are not meant to hold together."""
PASTES = [
    "412/500\n448/500",
    "Old: 4 of 13\nNew: 1,100 out of 1,300\nRival 0 of 9",
    "Benchmark\tn\tOurs\tRival\nMaths\t500\t62.0%\t50.2%\nLaw\t80\t0.8\t—\nCode\t164\t71,3\t70\n",
    "Model\tMaths\tMaths SE\tElo\nv1\t0.62\t0.01\t1200\nv2\t0.66\t0.012\t1250\n",
    "model;benchmark;metric;score;n\nv1;Law;f1;61;90\nv2;Law;f1;64;90\nv1;QA;em;4/9;\nv2;QA;em;5/9;",
    "|Benchmark|v1|v2|v3|\n|--|--|--|--|\n|Law|61 ± 2|64 ± 1|9/20|\n|MT-Bench|8.1/10|8.4|7|\n",
    "```\nitem,old,new\n1,pass,fail\n2,pass,pass\n3,fail,pass\n```",
    '<table><tr><th>Benchmark</th><th>A</th><th>B</th></tr><tr><td rowspan="2">Law</td><td>61</td>'
    '<td>64</td></tr><tr><td colspan="2">70</td></tr></table>',
]
RATINGS = [
    ["item,rater,label\n1,b,x\n1,a,x\n2,a,y\n2,b,x\n3,a,y\n3,b,y\n"],
    ["item;judge;human;truth\n1;3,5;3;3\n2;4;4,5;4\n3;1;2;1\n"],
    ["item,a,b,c\n1,1,2,1\n2,3,3,4\n3,5,4,\n4,2,2,2\n"],
    ["task,item,a\nt,1,x\nt,2,y\nt,3,y\n", "item,b\n3,y\n1,x\n2,x\n"],
    [jsonl({"a": ["x", "y"], "b": ["y"]}, {"a": ["x"], "b": ["x", "z"]})],
    [jsonl(*({"id": n, "judge": {"t": n, "u": 1}, "human": {"t": 1, "u": n}} for n in range(3)))],
    [xlsx({"S": [["item", "judge", "human"], [1, "pass", "fail"], [2, "fail", "fail"]]})],
]


def sample(name):
    return first_lines(SAMPLE / name)


def first_lines(path):
    return b"".join(path.read_bytes().splitlines(keepends=True)[:13])


def runs():
    for content in [*test_spellings.SPELLINGS.values(), *TABLES, sample("baseline.csv")]:
        yield {"run": as_bytes(content)}
    yield {f"x/{task}.csv": f"model,id,input,score\nm,1,{task}?,1\n".encode() for task in "st"}
    for suffix in ("csv", "json"):
        files = test_one_item_files.folder(map(test_one_item_files.record, range(21)), suffix)
        yield {name: text.encode() for name, text in files.items()}
    for files in test_malformed.EXAMPLES.values():
        yield {name: encoded(name, content) for name, content in files.items()}
    for path in (DATA / "inspect/sums.eval", DATA / "promptfoo/results.csv"):
        yield {path.name: path.read_bytes()}
    for tool in sorted((DATA.parent / "tools").glob("*/")):
        written = (path for path in sorted(tool.rglob("*")) if path.suffix in (".json", ".csv"))
        yield {path.relative_to(tool.parent).as_posix(): path.read_bytes() for path in written}


def tables():
    for content in [*test_spellings.SPELLINGS.values(), *TABLES]:
        yield {"run": as_bytes(content)}
    yield {name: sample(name) for name in ("baseline.csv", "candidate.csv")}
    for kind in ("tables", "reading", "published"):
        for trap in sorted((TRAPS / kind).glob("*/")):
            if paths := sorted(trap.glob("*.csv"))[:2]:
                yield {path.name: first_lines(path) for path in paths}


def pastes():
    cards = (path.read_text("utf-8") for path in sorted(TRAPS.glob("published/*/card.*")))
    cells = (table.replace(",", "\t") for table in TABLES)
    for text in [*PASTES, test_published_scores.CARD, *cards, *cells]:
        yield {"pasted": text.encode()}


def ratings():
    for contents in [*RATINGS, [sample("ratings.csv")]]:
        yield dict(zip("ab", map(as_bytes, contents), strict=False))


def corpora():
    for text, *_ in test_corpora.LAYOUTS.values():
        yield {"train": text.encode()}
        yield {"train.gz": gzip.compress(text.encode("cp1252"), mtime=0)}
    yield {"train.zst": test_corpora.zstd.compress(sample("training.jsonl"))}
    yield {"train.csv": sample("baseline.csv")}
    yield {"train.parquet": pd.DataFrame(test_corpora.ROWS).to_parquet()}
    yield {"chat.parquet": pd.DataFrame({"messages": [test_corpora.CHAT]}).to_parquet()}


def scans():
    result = scan_texts([QUESTION, "ok"], [f"Quiz: {QUESTION}", ""])
    yield {"scan.json": json.dumps(result.to_dict()).encode()}
    item = replace(result.items[1], reworded=Rewording(0.9, "Okay", "a.txt", 1), confirmed=True)
    matched = replace(result, items=(result.items[0], item), reworded_model="model")
    yield {"scan.json": json.dumps(matched.to_dict()).encode()}


@cache
def pair():
    """Two small runs for criteria to be about."""
    header = "task,item,tier,score,latency_ms,rating\n"
    space = Workspace()
    for side in (0, 1):
        lines = (
            f"{'ab'[n % 2]},q{n},t{n % 3},{n % (5 + side) > 0:d},{100 + 37 * n % (91 + side)},"
            f"{'' if n == side else 1 + n * (2 + side) % 5}\n"
            for n in range(40)
        )
        source = Source.from_bytes(f"{side}.csv", (header + "".join(lines)).encode())
        space = with_files(space, side, [source])
    return space


def criteria():
    yield {"release.toml": (SAMPLE / "release.toml").read_bytes()}
    yield {"release.toml": CRITERIA.encode()}
    yield {"release.toml": EVERY_KEY.partition("[read]")[0].encode()}
    for path in sorted(TRAPS.glob("criteria/*/release.toml")):
        yield {path.name: path.read_bytes()}


def reviews():
    yield {"saved.evalstats": test_saved.VERSION_1}
    for make in test_saved.REVIEWS.values():
        yield {"saved.evalstats": test_saved.saved(make())}


def stores():
    for files in reviews():
        space = open_review(Source.from_bytes(*files.popitem()))
        with tempfile.TemporaryDirectory() as folder:
            Store(Path(folder)).save(space, "browser", None, anew=True)
            paths = [*Path(folder).glob("*/*.1.zip"), *Path(folder).glob("parts/*")]
            yield {path.name: path.read_bytes() for path in paths}
