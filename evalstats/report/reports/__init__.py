"""The report of each kind of result: which sentences and exhibits it has, at each length."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
