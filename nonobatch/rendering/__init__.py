"""Puzzles drawn for people: in a terminal, as SVG, PNG and PDF, and in the HTML report."""

DEFAULT_CELL = 24  # pixels
SMALLEST_RULED_CELL = 6  # below this, lines would hide the picture and numbers be a smudge

# Print-on-demand services refuse smaller type and thinner lines. All three are in points.
SMALLEST_TYPE = 7
THINNEST_LINE = 0.75
DOT = 0.25  # one pixel of a layout, in a PDF
