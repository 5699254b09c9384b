"""Tell a file's format from its first bytes. The extension only settles what the content leaves open."""

import re

from nonobatch.formats import sized
from nonobatch.formats.document import Document
from nonobatch.formats.found import NotAPuzzle
from nonobatch.formats.registry import PUZZLE_EXTENSIONS

_NON_SECTION = re.compile(r'^[ \t"]*(rows|columns|cols)[ \t,;:"\xa0]*$', re.M | re.I)
_NON_SIZE = re.compile(r'^[ \t"]*(width|height)[ \t,;:="\xa0]+[0-9]+[ \t,;"\xa0]*$', re.M | re.I)
_TOURNAMENT = re.compile(r'(?:.*\n){0,10}?[ \t"]*\$[ \t]*[0-9]+[ \t,;"\xa0]*$', re.M)


def sniff(document: Document, extension: str) -> str:
    """The format's name. Raises `NotAPuzzle` if there is none."""
    text = document.start
    if not text.strip():
        raise NotAPuzzle("the file is empty")
    if "\nrows\n" in text or _NON_SECTION.search(text) or _NON_SIZE.search(text):
        return "non"
    if _TOURNAMENT.match(text):
        return "tournament"
    if sized.TWO_SIZES.match(text):
        return "nin"
    if extension in PUZZLE_EXTENSIONS:
        return PUZZLE_EXTENSIONS[extension]
    raise NotAPuzzle("the file is in no format that nonobatch knows")
