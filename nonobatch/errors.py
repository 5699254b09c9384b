"""The errors that a user can act on. The CLI prints each as one line and exits with status 2."""


class NonobatchError(Exception):
    """Something could not be done; the message names the cause and, where there is one, the fix."""


class PuzzleError(NonobatchError, ValueError):
    """A puzzle is malformed, unsupported or past a limit."""


class InputError(NonobatchError):
    """A path is missing or holds no puzzles, or an option has a value that cannot be used."""


class ResultsError(NonobatchError):
    """A results folder cannot be read or written."""


class BrokerError(NonobatchError):
    """Redis cannot be reached, or refuses the request."""


class EngineError(NonobatchError):
    """An engine is not installed, cannot take this puzzle, or made a grid that breaks the clues."""
