"""Fuzz one way in which files reach evalstats. It must give a result or an InputError.

    python -m tests.fuzz TARGET [libFuzzer flags]     such as: runs -max_total_time=300
    python -m tests.fuzz TARGET FILE                  replays a find

TARGET is runs, tables, paste, ratings, corpus, scan, criteria, review or store. Needs atheris. The
corpus and any finds are kept under evalstats-fuzz in the temporary folder.
"""

import hashlib
import random
import sys
import tempfile
import warnings
from collections import deque
from functools import partial
from pathlib import Path

import atheris

instrumented = partial(
    atheris.instrument_imports, include=["evalstats"], enable_loader_override=False
)
with instrumented():
    from tests.fuzz.mutation import mutate, pack
    from tests.fuzz.targets import TARGETS

LARGEST_INPUT = 200_000


def seeded_folder(name, target):
    folder = Path(tempfile.gettempdir(), "evalstats-fuzz", name)
    (folder / "corpus").mkdir(parents=True, exist_ok=True)
    for files in target.seeds():
        data = pack(files)
        (folder / "corpus" / hashlib.sha1(data).hexdigest()).write_bytes(data)
    return folder


def main(name=None, *arguments):
    if name not in TARGETS:
        sys.exit(__doc__)
    target = TARGETS[name]
    folder = seeded_folder(name, target)
    warnings.simplefilter("error", RuntimeWarning)  # An overflow is a wrong number in the making.
    flags = [
        f"-max_len={LARGEST_INPUT}",
        "-timeout=30",
        "-cross_over=0",
        f"-artifact_prefix={folder}/",
        *arguments,
    ]
    if all(argument.startswith("-") for argument in arguments):
        flags.append(str(folder / "corpus"))
    accepted = deque(maxlen=1000)

    def check(data):
        if data and target.accepts(data):
            accepted.append(data)

    def mutate_accepted(data, max_size, seed):
        """libFuzzer's corpus fills with refused inputs, and a further change rarely mends one."""
        return mutate(random.choice(accepted) if accepted and seed % 2 else data, max_size, seed)

    atheris.Setup([sys.argv[0], *flags], check, custom_mutator=mutate_accepted)
    with instrumented():  # Many modules are imported only when they are used.
        atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
