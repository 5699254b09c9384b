"""The solver's speed against its targets and its peers: `python -m benchmarks.speed --help`."""
