"""The jobs of `nonobatch serve`, with no HTTP: keeping its runs, working on them, and showing them."""
