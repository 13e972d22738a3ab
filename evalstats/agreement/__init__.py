"""Inter-rater agreement: do raters agree, and can a judge stand in for people?

`coefficients` and `permutation` hold the public functions, which need no pandas. Ratings come from
`readers.ratings`, `from_runs` or `labelling_form`; `choices` turns them into a `LabelMatrix`, and
`reliability` into all that a page shows.
"""
