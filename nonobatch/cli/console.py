"""Messages for a person, which go to stderr so that stdout holds only data."""

import sys

from nonobatch.text import printable


def say(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)
