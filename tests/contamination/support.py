"""Small synthetic evals and corpora."""

import json

from evalstats.contamination import CorpusFile, EvalItem, scan

QUESTION = "A farmer plants twelve rows of beans and picks nine pods from each row before noon"


def words(prefix, count):
    return " ".join(f"{prefix}{number}" for number in range(count))


def as_items(texts, task="maths"):
    return [EvalItem(task, str(number), text) for number, text in enumerate(texts)]


def json_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def scan_texts(eval_texts, train_texts, **options):
    corpus = CorpusFile("train.jsonl", json_lines({"text": text} for text in train_texts))
    return scan(as_items(eval_texts), [corpus], **options)


def flags(result):
    return [item.flag for item in result.items]


def notes(result):
    return {note.code: note.text for note in result.notes}


def shuffled(text):
    """A copy that shares every word and no phrase."""
    return f"{' '.join(text.rstrip('.').split()[::-1])}."
