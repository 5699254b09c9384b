"""Many small black-and-white puzzles at once, with no Python object for a clue or a row of cells.

Building such objects costs several times what line logic does. So these puzzles travel *packed*, and a
chunk holds them as a *table*: one list for each column. Only `packed` may be imported without loading NumPy.
"""
