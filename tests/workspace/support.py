from evalstats import ReadOptions
from evalstats.readers.io.source import Source
from evalstats.workspace.upload import Upload


def source(frame, name):
    return Source.from_bytes(f"{name}.csv", frame.to_csv(index=False).encode())


def upload(frame, name, **options):
    return Upload.read([source(frame, name)], ReadOptions(**options))
