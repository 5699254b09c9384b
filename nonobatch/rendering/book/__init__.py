"""A puzzle book as PDF. `plan` decides what goes on each page, and `pdf` draws it."""

DEFAULT_TITLE = "Nonograms"
