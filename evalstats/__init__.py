"""Compare two evaluation runs: is the change real, where did it get worse, can it be trusted?

`__init__.pyi` lists the whole public interface, for Python and for type checkers alike. Each name
is imported when first used, so that `import evalstats` is instant.
"""

import lazy_loader

__version__ = "0.1.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
