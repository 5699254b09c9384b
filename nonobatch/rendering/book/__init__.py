"""Puzzles as PDF. `plan` decides which share a page, and `puzzles` draws them and their answers.

`pdf` adds the rest of a book for readers, and `booklet` is the plain PDF of `render`.
"""

DEFAULT_TITLE = "Nonograms"
LONGEST_COPYRIGHT = 2000  # characters
SMALLEST_CELL_SIZE, LARGEST_CELL_SIZE = 3.0, 20.0  # millimetres
