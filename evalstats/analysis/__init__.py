"""From runs to findings: a comparison of two, a ranking of many, or the history of a series."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
