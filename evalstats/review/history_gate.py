"""The gate for a nightly job."""

from evalstats.analysis.history import History
from evalstats.analysis.history_headline import told, too_few_runs
from evalstats.review.gate import FAILED, UNDECIDED, Concern, Gate


def history_gate(history: History, *, strict: bool = False) -> Gate:
    """Failed while a confirmed fall stands, and undecided if one could be going unseen."""
    falls = [
        Concern("regression", FAILED, f"{told(history, track, move)}.")
        for track in history.tracks
        for move in track.losses
    ]
    remedy = "Rerun what is missing, or choose what to do with it (--unscored)."
    guesses = [
        Concern(own.status, UNDECIDED, own.text, own.remedy)
        for own in history.assumptions
        if own.matters and (strict or own.status == "doubted")
    ]
    doubts = [Concern("incomplete", UNDECIDED, text, remedy) for text in history.doubts]
    doubts += [
        Concern("few_runs", UNDECIDED, f"{too_few_runs(history, track, move)}.", "Add more runs.")
        for track in history.tracks
        for move in track.possible_losses
    ]
    blocked = [Concern("must_pass", FAILED, text) for text in history.blocks]
    return Gate((*blocked, *falls, *doubts, *guesses))
