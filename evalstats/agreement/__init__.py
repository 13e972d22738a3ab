"""Inter-rater agreement: do raters agree, and can a judge stand in for people?

`coefficients` and `permutation` hold the public functions, which need no pandas. Ratings come from
`readers.ratings`, `from_runs` or `labelling_form`; `choices` turns them into a `LabelMatrix`, and
`reliability` into all that a page shows.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
