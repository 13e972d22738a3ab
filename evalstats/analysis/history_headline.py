"""A history's changes in sentences."""

from evalstats.analysis.course import Course, Move, Step, Track
from evalstats.model.notes import listed


def history_headline(history: Course) -> str:
    """A fall that still stands comes first, unless the whole rose around it."""
    if history.blocks:
        return f"Blocked: {history.blocks[0].removesuffix('.')}"
    whole = history.whole
    rise = _largest_gain(whole) if whole and not whole.losses else None
    standing = _by_size([(track, move) for track in history.rows for move in track.losses])
    fallen = [*dict.fromkeys(track.name for track, _ in standing)]
    unsure = [(track, move) for track in history.tracks for move in track.possible_losses]
    if unsure and not any(track.losses for track in history.tracks):
        return too_few_runs(history, *_by_size(unsure)[0])
    if whole and rise:
        but = f", but {listed(fallen, most=2)} got worse" if fallen else ""
        return told(history, whole, rise) + but
    if whole and whole.losses and len(fallen) not in (1, 2):
        return told(history, *_by_size([(whole, move) for move in whole.losses])[0])
    if standing:
        also = f"; {listed(fallen[1:], most=2)} got worse too" if fallen[1:] else ""
        return told(history, *standing[0]) + also
    if history.doubts:
        return "No fall is confirmed, but unscored or missing results could hide one"
    moves = [(own, move) for own in history.tracks for move in own.moves]
    dips = [(track, move) for track, move in moves if move.verdict == "worse"]
    if moves:
        return told(history, *_by_size(dips or moves)[0])
    if unsure := [(track, move) for track in history.tracks for move in track.unconfirmed]:
        return too_few_runs(history, *_by_size(unsure)[0])
    return f"No change is confirmed over {len(history.runs):,} runs"


def told(history: Course, track: Track, move: Move) -> str:
    """One change: "Refunds fell 12.0 points on 17 December and has not recovered"."""
    moments, amount = history.moments, track.scale.amount(move.difference)
    subject = track.name
    if track is history.overall or track.name == "All items":
        subject = "The overall score" if track is history.overall else "The score"
    verb = "rose" if move.difference > 0 else "fell"
    if not isinstance(move, Step):
        span = f"from {moments[move.start].label} to {moments[move.end].label}"
        return f"{subject} {verb} gradually, by {amount} {span}"
    sentence = f"{subject} {verb} {amount} {moments[move.end].when}"
    if move.verdict == "better":
        return sentence
    back = [own for own in track.steps if own.end > move.end and own.verdict == "better"]
    if move.lasts:
        return f"{sentence} and has {'only partly' if back else 'not'} recovered"
    return f"{sentence} and recovered {moments[back[0].end].when if back else 'since'}"


def too_few_runs(history: Course, track: Track, move: Move) -> str:
    """An unconfirmed change, worded so that nobody takes it for a finding."""
    subject = "the overall score" if track is history.overall else track.name
    subject = "the score" if track.name == "All items" else subject
    change = f"{'rise' if move.difference > 0 else 'drop'} of {track.scale.amount(move.difference)}"
    when = history.moments[move.end].when
    return f"Too few runs to tell: a {change} in {subject} {when} may be the usual wobble"


def _largest_gain(track: Track) -> Move | None:
    """A trend or lasting step up, unless it only makes good an earlier fall."""
    if track.trend:
        return track.trend
    if track.steps and track.steps[0].verdict == "better":
        lasting = [own for own in track.steps if own.lasts and own.verdict == "better"]
        return max(lasting, key=lambda own: abs(own.difference), default=None)
    return None


def _by_size(moves: list[tuple[Track, Move]]) -> list[tuple[Track, Move]]:
    return sorted(moves, key=lambda pair: -pair[0].share(pair[1]))
