from . import (
    checks as checks,
    criteria as criteria,
    ratings as ratings,
    runs as runs,
    saved as saved,
)
