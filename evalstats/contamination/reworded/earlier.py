"""Keeping reworded matches, and the user's word on them, when a scan is made again."""

from dataclasses import replace

from evalstats.contamination.results import Scan


def with_earlier_rewordings(scan: Scan, earlier: Scan) -> Scan:
    """A scan with the matches of an `earlier` one, whose training text it has read too."""
    known = {item.text_hash: item for item in earlier.items if item.flag != "leaked"}
    asked = {item.text_hash for item in scan.items if item.flag != "leaked"}
    items = tuple(
        replace(item, reworded=old.reworded, confirmed=old.confirmed)
        if item.flag != "leaked" and (old := known.get(item.text_hash))
        else item
        for item in scan.items
    )
    if asked != known.keys() or not earlier.reworded_model:
        return replace(scan, items=items)
    notes = (*scan.notes, *(note for note in earlier.notes if note.code == "rewording_unchecked"))
    return replace(scan, items=items, notes=notes, reworded_model=earlier.reworded_model)
