"""A distributed batch solver for nonograms.

A *line* is a row or a column, a *block* is a run of cells of one colour, and a *clue* lists one
line's block lengths. A *grid* is a picture as text, one string a row. A *run* is one collection
solved under one set of settings. Its work is done in *units*: a *chunk* of puzzles, or one
*branch* of a hard puzzle's guess tree.
"""
