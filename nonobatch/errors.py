"""The errors that a user can act on. The CLI prints each as one line and exits with status 2."""

from nonobatch.causes import Cause, flags_of, keyword

_SWITCHES = {"--no-clues": "False", "--no-analyze": "False", "--overwrite": "True", "--by-author": "True"}


class NonobatchError(Exception):
    """Something could not be done; the message names the cause and, where there is one, the fix."""

    def __init__(self, *args: object) -> None:
        """The message names the command's flags. A note, which only a traceback shows, has the keywords."""
        super().__init__(*args)
        if args and isinstance(args[0], Cause) and (flags := flags_of(args[0])):
            spellings = [f"{flag} is {keyword(flag)}={_SWITCHES.get(flag, '')}" for flag in flags]
            self.add_note(f"In Python, {' and '.join(spellings)}")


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


def bad_option(flag: str, problem: str) -> InputError:
    """Such as `--level is 0, but must be 1 to 254`."""
    return InputError(Cause("bad_option", "{" + flag + "} {problem}", problem=problem))
