from evalstats import ReadOptions
from evalstats.readers.io.source import Source
from evalstats.review.sign_off import Draft
from evalstats.workspace.marking import record_decision
from evalstats.workspace.saved import open_review, save_review
from evalstats.workspace.upload import Upload


def source(frame, name):
    return Source.from_bytes(f"{name}.csv", frame.to_csv(index=False).encode())


def upload(frame, name, **options):
    return Upload.read([source(frame, name)], ReadOptions(**options))


def decide(space, *, ships=False, name="A reviewer", date=None, **typed):
    return record_decision(space, Draft(ships=ships, name=name, **typed), date)


def save_and_open(space):
    return open_review(Source.from_bytes("review.evalstats", save_review(space)))
