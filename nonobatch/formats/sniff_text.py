"""Tell the format of a text that does not open with a mark of its own: by its words, or else its numbers."""

import re

from nonobatch.errors import PuzzleError
from nonobatch.formats import grid, headings, json_text, links, sized, table, unlabelled
from nonobatch.formats.clues import PADDING, Lines, words_of
from nonobatch.formats.found import UnknownForm, Unopened
from nonobatch.formats.lookalikes import KNOWN_FORMS, NOT_TEXT, looks_like_a_puzzle
from nonobatch.formats.registry import PUZZLE_EXTENSIONS
from nonobatch.formats.table_files import delimiter_of, paper_delimiter

_END = r'[ \t,;:"\xa0]*+$'
_NON_SECTION = re.compile(rf'^[ \t"]*+(?:rows|columns|cols)(?: ++[0-9]++)?{_END}\s*+[0-9]', re.M | re.I)
_NON_KEY = re.compile(rf'^[ \t"]*+(?:(rows|columns)|(width|height)[ \t,;:\xa0]++\S+?){_END}', re.M | re.I)
_TOURNAMENT = re.compile(rf'(?:.*+\n){{0,10}}?[ \t"]*+\$[ \t]*+[0-9]++{_END}', re.M)
_PUZZLINK = re.compile(r"\?nonogram(?:_[a-z]+)?/", re.I)
_PATTERN = re.compile(r'(?:^[ \t"]*+|\.html#)[0-9]++x[0-9]++(?:[:#]|%3A|%23)[0-9/%]', re.M | re.I)
_SIZE_KEY = re.compile(
    r'^[ \t"]*+(?:(?:width|height)[ \t,;:=\xa0]++[^\s=]|(?:rows|columns|cols) ++[0-9]++[ ,;]*$)', re.M | re.I
)
# What `.non` never has: lists in brackets or after dashes, and text in triple quotes.
_PUNCTUATED = re.compile(r"""^[ \t]*+(?:-[ \t]++\S|\[)|^[ \t]*+rows[ \t]*+[:=][ \t]*+[\[("'|]""", re.M | re.I)
_XPM = re.compile(r"/\*\s*XPM\s*\*/", re.I)
_OPENINGS = ((_XPM, "xpm"), (sized.GRIDDLERS_OPENING, "sgriddler"), (links.SAVE_FILE, "sgtp"))
_COLON = re.compile(r'^[ \t"]*+:', re.M)
_CLUE_LINE = re.compile(r'^[ \t"]*+[0-9][0-9 \t,;"\xa0]*+$', re.M)
_COLORED_CLUE = re.compile(r"^(?:[ \t,;]*+[0-9]++[^\s0-9]?)++[ \t]*+$", re.M)
_MK_DIVIDER = re.compile(r"^[ \t]*+#[ \t,;]*+$", re.M)
# These often hold something else, but one that is not even of its own kind may be a damaged puzzle.
_PROMISING = ("xml", "json", "zip", "xlsx", "parquet", "png", "gif", "bmp")
_SIZED = ("nin", "mk", "cwd", "riscos")


def sniff_text(text: str, extension: str, is_binary: bool = False) -> str:
    unknown = PuzzleError if extension in _PROMISING else Unopened if is_binary else UnknownForm
    if not text.strip():
        raise unknown("the file is empty")
    if text.count("\0") > len(text) // 100 and not _NON_KEY.search(text):
        raise unknown(NOT_TEXT)
    if format := _by_words(text) or _by_numbers(text, extension):
        return format
    if _is_mostly_clues(text) and PUZZLE_EXTENSIONS.get(extension) in (None, "xml"):
        return "plain"
    if unlabelled.looks_like_letters(text):
        return "letters"
    if format := PUZZLE_EXTENSIONS.get(extension):
        return format
    if extension in ("csv", "tsv", "jsonl") or (extension == "json" and text.lstrip()[0] in '["'):
        return extension.replace("tsv", "csv")
    raise unknown(f"the file is in no format that nonobatch knows; {KNOWN_FORMS}")


def _by_words(text: str) -> str | None:
    names_clues = re.search("row|ver|top", start := text[:20_000].lower())
    if names_clues and delimiter_of(text, table.is_header):
        return "csv"
    for opening, format in _OPENINGS:
        if opening.search(text, 0, 2000):
            return format
    if _TOURNAMENT.match(text):
        return "tournament"
    is_json = "{" in text and json_text.names_clues(text)
    if _is_under_headings(text) and not (is_json and '"rows"' in start):
        return "headings"
    if _NON_SECTION.search(text) or _has_non_keys(text):
        return "non"
    if (colon := _COLON.search(text)) and _COLORED_CLUE.search(text, colon.end()):
        return "g"
    if is_json and re.search(r'\{\s*"', text):
        return "json"
    if _PUZZLINK.search(text):
        return "puzzlink"
    if _PATTERN.search(text):
        return "pattern"
    has_half_a_header = names_clues and delimiter_of(text, table.is_half_a_header)
    return "csv" if has_half_a_header and not _is_mostly_clues(text) else None


def _has_non_keys(text: str) -> bool:
    """Whether it has the keys of `.non`. A width and a height alone may be notes or a style sheet."""
    keys = {"".join(keys).lower() for keys in _NON_KEY.findall(text)}
    has_clues = len(_COLORED_CLUE.findall(text)) > 1 or re.search(r"(?im)^[^\w\n]*+goal\W++[01]", text)
    return len(keys) > 1 and bool(has_clues or keys & {"rows", "columns"})


def _is_under_headings(text: str) -> bool:
    """Whether clues stand under both headings, in a text that is neither `.non` nor mostly code."""
    if not headings.has_both(text) or (_SIZE_KEY.search(text) and not _PUNCTUATED.search(text)):
        return False
    has_lists = len(_CLUE_LINE.findall(text.replace("- ", ""))) > 1 or text.count("[") > 3 > text.count("(")
    return has_lists or looks_like_a_puzzle(text)


def _by_numbers(text: str, extension: str) -> str | None:
    """Formats with no words. Most open with their sizes."""
    lines = unlabelled.body_of(text)[1]
    first, second, *_ = [*lines.cut(0, 20).tidy().texts, "", ""]
    sizes = sized.TWO_SIZES.match(first)
    if sizes and sized.RISCOS_PICTURE.fullmatch(second.strip(PADDING)):
        return "riscos"
    if extension not in _SIZED:
        if _is_an_unnumbered_tournament_puzzle(text):
            return "tournament"
        if paper_delimiter(text):
            return "csv"
        if grid.looks_like_one(text) and not _has_sizes_of_its_own(text) and not _is_a_list_of_ones(lines):
            return "grid"
        if _has_an_empty_corner(text):
            raise PuzzleError(
                "the sheet seems to have clues along the top and the left, but they do not fit its grid, "
                "or a cell holds neither a clue nor a mark"
            )
        if not _is_mostly_clues(text):
            return None
    if sizes and _MK_DIVIDER.search(text):
        return "mk"
    if sizes:
        return "riscos" if extension == "riscos" or ("," in sizes[2] and extension != "nin") else "nin"
    is_cwd = sized.ONE_SIZE.match(first) and sized.ONE_SIZE.match(second) and extension not in ("nin", "mk")
    return "cwd" if is_cwd else None


def _is_an_unnumbered_tournament_puzzle(text: str) -> bool:
    """Fifty uneven lines of numbers and tabs, the first two of which are too small to be their sizes."""
    lines = text.removesuffix("\n").split("\n")
    if len(lines) != 50 or len({line.count("\t") for line in lines}) < 2 or not _is_mostly_clues(text):
        return False
    return sum(map(int, re.findall("[0-9]{1,9}", text)[:2])) < 40


def _has_an_empty_corner(text: str) -> bool:
    """Whether it starts like a sheet laid out on paper, which must not be misread as lines of clues."""
    top, _, rest = text.lstrip("\n").partition("\n")
    has_left_clues = len(re.findall(r"^[0-9][0-9 ]*+[,;]", rest, re.M)) > 1
    return top.startswith((",", ";")) and len(re.findall("[0-9]+", top)) > 2 and has_left_clues


def _is_a_list_of_ones(lines: Lines) -> bool:
    """Clues such as `1 1` could pass for a picture, but a picture's rows have one length and no gap."""
    filled = lines.filled()
    if not all(_CLUE_LINE.fullmatch(lines.texts[place]) for place in filled):
        return False
    rows = [words_of(lines.texts[place]) for place in filled[:40]]
    if any(len(word) > 2 for row in rows for word in row):
        return False
    return bool(unlabelled.readings(lines)) or (len(set(map(len, rows))) > 1 and len(filled) <= filled[-1])


def _has_sizes_of_its_own(text: str) -> bool:
    """Whether it opens with sizes. A 10x10 with clues of only 0, 1 and 10 looks like a picture in digits."""
    return len({len(line.strip()) for line in text.split("\n", 40)[:40] if line.strip()}) > 1 and bool(
        re.match(r"\s*(?:1[01]?)[ \t,\n]+(?:1[01]?)[ \t]*\n", text)
    )


def _is_mostly_clues(text: str) -> bool:
    filled = [line for line in text.split("\n") if line.strip()]
    return 2 * len(_CLUE_LINE.findall(text)) > max(2, len(filled))
