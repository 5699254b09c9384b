"""A results folder as it now stands: its rows, with the edits, fixes and findings that lie beside them.

    results/*.parquet    the rows as they were run, which never change
    versions/*.parquet   later rows of the same puzzles, and undos: see `history`
    fixes.jsonl          the fixes for a required grade: see `findings`
    run.json             that grade, and what the last `verify` found: see `findings`

`view` is the one place that joins these, and every command reads it. `store` is the one that adds to them.
"""
