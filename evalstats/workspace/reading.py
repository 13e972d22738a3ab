"""The steps that read files of runs, or read them again in another way."""

from collections.abc import Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import asdict, fields, replace
from typing import Any

from evalstats.errors import InputError
from evalstats.model.assumption import Answer
from evalstats.model.criteria import Policy
from evalstats.model.notes import listed
from evalstats.readers.io.source import Source
from evalstats.readers.options import ReadOptions
from evalstats.readers.texts import references_among
from evalstats.review import Choices
from evalstats.workspace.ratings import name_of
from evalstats.workspace.runs import Side, in_place_of, load_runs, replace_uploads
from evalstats.workspace.saved import open_review
from evalstats.workspace.upload import OnProgress, ReadingRule, Upload
from evalstats.workspace.workspace import Workspace


def with_files(
    space: Workspace,
    side: Side,
    sources: Sequence[Source],
    options: ReadOptions | None = None,
    progress: OnProgress = None,
) -> Workspace:
    """With new files, in a role or none. Without options, they are read as others like them."""
    if options is not None:
        upload = Upload.read(sources, options, progress)
        former = options_for(space, upload.headers)
        alike = _read_alike(space, upload, former, progress) if not space.synthetic else {}
        return _note_alike(
            load_runs(replace_uploads(space, alike) if alike else space, side, upload), alike
        )
    for rule in space.reading_rules:
        if (by_rule := rule.read(sources, progress, ask=True)) is not None:
            return load_runs(space, side, by_rule).with_notice(
                f"{_name(by_rule)} was read with your corrections to a file like it."
                if by_rule.options != ReadOptions()
                else ""
            )
    if (texts := _read_beside_references(space, sources)) is not None:
        names = listed([*texts.options.references])
        return load_runs(space, side, texts).with_notice(
            f"{sources[0].name} is scored against {names} too."
        )
    return load_runs(space, side, Upload.read(sources, progress=progress))


def options_for(space: Workspace, headers: Sequence[str]) -> ReadOptions:
    """How a table with these headers was last read."""
    rules = (rule for rule in space.reading_rules if headers and rule.headers == {*headers})
    return next((rule.options for rule in rules), ReadOptions())


def with_references(
    space: Workspace, side: Side, sources: Sequence[Source], references: Sequence[Source]
) -> Workspace:
    """With plain text in a role, and the files that hold the right text for each of its lines."""
    return load_runs(space, side, _read_with_references(sources, references))


def _read_with_references(sources: Sequence[Source], references: Sequence[Source]) -> Upload:
    options = ReadOptions(references=[source.name for source in references])
    return Upload.read([*sources, *references], options)


def _read_beside_references(space: Workspace, sources: Sequence[Source]) -> Upload | None:
    """Plain text that brings no references takes those of a loaded run, if it has as many lines."""
    if not references_among(sources, ReadOptions()):
        for old in reversed(space.uploads):
            if old.runs[0].format == "text" and old.sources:
                with suppress(InputError):
                    return _read_with_references(
                        sources, references_among(old.sources, old.options)
                    )
    return None


def open_saved(space: Workspace, source: Source) -> Workspace:
    """Open a saved review in place of everything, and say what that was."""
    saved = open_review(source)
    replaced = [
        *(() if space.synthetic else map(space.name_of, space.runs)),
        *(file.name for file in space.not_from_sample(space.screening.training)),
        *(file.name for file in space.screening.eval_files),
        *map(name_of, space.not_from_sample(space.rating_inputs)),
    ]
    if space.scan and not space.screening.training:
        replaced.append("the saved scan")
    if space.annotations:
        replaced.append("your marks")
    if space.sign_off or space.draft:
        replaced.append("your decision")
    policy = space.choices.policy if space.synthetic and space.choices.policy.sha256 else Policy()
    if space.choices != Choices(policy=policy):
        replaced.append("your choices")
    return saved.with_notice(in_place_of([source.name], replaced))


def correct_reading(
    space: Workspace, position: int, options: ReadOptions, progress: OnProgress = None
) -> Workspace:
    """Read the upload at a position in another way, and so too those that are laid out alike."""
    old = space.uploads[position]
    upload = read_again(old, options, progress)
    alike = _read_alike(space, upload, old.options, progress)
    return _note_alike(replace_uploads(space, {position: upload, **alike}), alike)


def apply_answer(space: Workspace, answer: Answer, progress: OnProgress = None) -> Workspace:
    """Make the choices that settle an assumption, about reading or deciding or both."""
    if "order" in answer.choices:
        return space.with_choices(**answer.choices)
    names = {column.name for column in fields(ReadOptions)}
    reading = {name: value for name, value in answer.choices.items() if name in names}
    settings = {name: value for name, value in answer.choices.items() if name not in names}
    read = _read_with(space, reading, progress) if reading else space
    return read.with_choices(settings=read.choices.settings.with_choices(settings))


def with_task_column(space: Workspace, column: str, progress: OnProgress = None) -> Workspace:
    """With the column that the review is grouped by as its task. The rows keep their edits."""
    choices = space.choices
    ungrouped = replace(choices, settings=replace(choices.settings, by=None))
    spare = {name: edits for name, edits in choices.spare_edits.items() if name}
    start = replace(space, choices=ungrouped).retain_choices(replace(ungrouped, spare_edits=spare))
    return _read_with(start, {"columns": [("task", column)]}, progress)


def _read_with(space: Workspace, choices: Mapping[str, Any], progress: OnProgress) -> Workspace:
    """Read the files again, all at once, or they might have nothing in common."""
    headers = {header for _, header in ReadOptions(columns=choices.get("columns", ())).columns}
    uploads = {
        space.uploads.index(old): read_again(old, _extend_options(old.options, choices), progress)
        for old in uploads_with(space, headers)
    }
    if not uploads:
        raise InputError(f"No loaded file has {listed(sorted(headers))}. Choose another column.")
    return replace_uploads(space, uploads)


def uploads_with(space: Workspace, headers: Set[str]) -> list[Upload]:
    """The uploads that a choice about these columns is for, so that all are read alike."""
    in_use = space.uploads_in_use
    return [
        upload
        for upload in space.uploads
        if headers <= {"", *upload.headers}
        and (upload in in_use or (upload.headers and upload.sources))
    ]


def read_again(old: Upload, options: ReadOptions, progress: OnProgress) -> Upload:
    """An upload's files under other options."""
    if not old.sources:
        raise InputError(
            f"{old.runs[0].name} came without its files, so it cannot be read in another way. Load"
            " them again."
        )
    return Upload.read(old.sources, options, progress)


def _read_alike(
    space: Workspace, model: Upload, former: ReadOptions, progress: OnProgress
) -> dict[int, Upload]:
    """The other uploads that the model's options suit, bar those with corrections of their own."""
    if model.options.runs:  # It holds both runs by itself.
        return {}
    rule = ReadingRule.of(model)
    return {
        position: upload
        for position, old in enumerate(space.uploads)
        # One workbook in both roles is there to be read in two ways.
        if old.sources and old.files != model.files
        if replace(old.options, runs=()) in (replace(former, runs=()), ReadOptions())
        if (upload := rule.read(old.sources, progress, runs=old.options.runs)) is not None
        if upload.options != old.options
    }


def _note_alike(space: Workspace, alike: Mapping[int, Upload]) -> Workspace:
    """Say so if other uploads were read again too, and are still loaded."""
    still_there = any(run in space.runs for upload in alike.values() for run in upload.runs)
    return space.with_notice(
        "The files have the same columns, so both were read in this way." if still_there else ""
    )


def _name(upload: Upload) -> str:
    return listed([source.name for source in upload.sources], most=1)


def _extend_options(options: ReadOptions, choices: Mapping[str, Any]) -> ReadOptions:
    """The options with an answer's choices added: JSON values, by the name of a field."""
    values = asdict(options)
    for name, new in choices.items():
        if name == "columns":
            pairs = ReadOptions(columns=new).columns
            kept = [pair for pair in options.columns if pair[0] not in dict(pairs)]
            values[name] = [*kept, *pairs]
        elif isinstance(new, Mapping):
            values[name] = {**dict(values[name]), **new}
        elif isinstance(new, list | tuple) and name != "runs":  # The runs are an order, not a set.
            values[name] = [*values[name], *(part for part in new if part not in values[name])]
        else:
            values[name] = new
    return ReadOptions(**values)
