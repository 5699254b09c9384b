"""How much reading will take on. The limits on sides and colours are the model's own."""

from nonobatch.errors import PuzzleError
from nonobatch.puzzle import MAX_SIDE

MIB = 1 << 20

MAX_TEXT = 16 * MIB  # one puzzle; 1,000 by 1,000 cells of noise in 32 colours take under 10 MiB as JSON
MAX_XML_TEXT = 64 * MIB  # the same puzzle spends an element on every block
MAX_SEARCHED = 4 * MIB  # of a text or a document in which no reader found a puzzle
MAX_FIELD = 32_000  # characters of a title, a name or a credit, which fit a cell of a spreadsheet
MAX_LINES = 50_000  # of one puzzle's text
MAX_PASSED_OVER = 3  # times its limit: how far a pack is searched for the end of a puzzle that is too long
MAX_JSON_LISTS = 1_000_000  # in one value, which is parsed whole
MAX_WORKBOOK_PART = 256 * MIB  # what is not a sheet is parsed whole
MAX_PIXELS = 25_000_000
MAX_PRINTED_FILE = 512 * MIB  # a PDF or a picture, which is held whole
SMALL_IMAGE = 60  # cells a side; up to this, any image is taken for pixel art
MAX_MEMBER = 2048 * MIB
MAX_NESTING = 4


def too_long(limit: int = MAX_TEXT) -> str:
    return f"the puzzle's text is longer than the limit of {limit // MIB} MiB"


def check_size(width: int, height: int) -> None:
    """Refuse a declared size before anything of that size is built."""
    if not (0 < width <= MAX_SIDE and 0 < height <= MAX_SIDE):
        raise PuzzleError(f"the grid is {width}x{height}, but each side must be 1 to {MAX_SIDE} cells")
