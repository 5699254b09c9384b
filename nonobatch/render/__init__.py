"""Puzzles drawn for people: in a terminal, as SVG, PNG and PDF, and in the HTML report."""

DEFAULT_CELL = 24  # pixels
