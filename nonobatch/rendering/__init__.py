"""Puzzles drawn for people: in a terminal, as SVG, PNG and PDF, and in the HTML report."""

DEFAULT_CELL = 24  # pixels
SMALLEST_RULED_CELL = 6  # below this, lines would hide the picture and numbers be a smudge
