from . import (
    agreement as agreement,
    brief as brief,
    contamination as contamination,
    examples as examples,
    explorer as explorer,
    launch as launch,
    suite as suite,
)
