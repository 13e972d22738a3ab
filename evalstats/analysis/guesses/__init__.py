"""What was guessed about two runs, and whether the answer hangs on it.

Each module finds one kind of `Guess`, and joins `FINDERS` in `find.py`.
"""
