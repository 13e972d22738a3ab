from . import (
    facets as facets,
    panel as panel,
    ranking as ranking,
    scoreboard as scoreboard,
    suite as suite,
)
