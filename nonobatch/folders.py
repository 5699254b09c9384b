"""Find the files in a folder, and tell by its name alone a file that is no puzzle."""

import os
import re
from collections.abc import Callable, Collection, Iterator
from operator import itemgetter
from pathlib import PurePath

# `.cat.non.icloud` stands for a file that iCloud has taken off the disk, so it is not hidden.
_HIDDEN = r"\.(?!.*\.icloud\Z).*|~\$.*|__macosx|__pycache__"
_CLUTTER_FOLDER = re.compile(_HIDDEN, re.I | re.S)
# A README may quote a whole puzzle. Other prose is known by its content, as `readme-2.txt` may be a puzzle.
_CLUTTER_FILE = re.compile(
    _HIDDEN + r"|thumbs\.db|desktop\.ini|makefile|licen[cs]e|copying"
    r"|(readme|changelog)(\.(md|txt|rst|html|markdown|doc))?",
    re.I | re.S,
)
_EXPECTED = re.compile(
    _HIDDEN + r"|thumbs\.db|desktop\.ini|(readme|(un)?licen[cs]e|copying)([-_.].*)?", re.I | re.S
)
# How our reports, pictures, PDFs, manifests and `verify --json` begin. See `maker`.
_OWN_MARK = re.compile(
    rb'<meta name="generator" content="nonobatch|Software\0nonobatch(?!, un)|data-generator="nonobatch"'
    rb'|/Creator \(nonobatch(?!, un)|\A\{\s*"format_version": [0-9]+,\s*"created"|\A\{"passed": \w+, "counts"'
)


def is_hidden(name: str) -> bool:
    return _CLUTTER_FOLDER.fullmatch(name) is not None


def is_expected(name: str) -> bool:
    """Whether a file that holds no puzzle is a README, a licence or hidden, which `--strict` allows."""
    return _EXPECTED.fullmatch(name) is not None


def is_ignored(path: str, globs: Collection[str], steps: int = 1) -> bool:
    """Whether a glob matches the end of the path, or of a folder among its last `steps`."""
    places = [PurePath(path), *PurePath(path).parents][:steps] if globs else []
    return any(place.match(glob) for place in places for glob in globs if PurePath(glob).parts)


def maker(is_proven: bool) -> str:
    """What a picture says made it. One of a puzzle that may be flawed is input, or `verify` would pass it."""
    return "nonobatch" if is_proven else "nonobatch, unproven"


def is_own_output(head: bytes) -> bool:
    return _OWN_MARK.search(head) is not None


def is_clutter(name: str, is_folder: bool = False) -> bool:
    return (_CLUTTER_FOLDER if is_folder else _CLUTTER_FILE).fullmatch(name) is not None


def is_results_folder(folder: str) -> bool:
    if not os.path.isfile(manifest := os.path.join(folder, "run.json")):
        return False
    try:
        with open(manifest, "rb") as file:
            text = file.read(1 << 20)
    except OSError:
        return False
    return b'"format_version"' in text and b'"nonobatch"' in text


def walk(
    top: str, skip: Callable[[str, bool], None], ignore: Collection[str]
) -> Iterator[tuple[str, OSError | None]]:
    """Each file below `top` in sorted order, and each folder that cannot be listed, with the error.

    `skip` is told of what is left out, and whether `--strict` allows that.
    """
    seen = set()
    pending = [(top, True)]
    while pending:
        path, is_folder = pending.pop()
        if ignore and path != top and is_ignored(path, ignore):
            skip(path, True)
            continue
        if not is_folder:
            yield path, None
            continue
        try:
            status = os.stat(path)
            if (status.st_dev, status.st_ino) in seen or (path != top and is_results_folder(path)):
                skip(path, True)
                continue
            seen.add((status.st_dev, status.st_ino))
            pending += sorted(_children(path, skip), key=itemgetter(0), reverse=True)
        except OSError as error:
            yield path, error


def _children(folder: str, skip: Callable[[str, bool], None]) -> Iterator[tuple[str, bool]]:
    with os.scandir(folder) as entries:
        for entry in entries:
            try:
                is_file = entry.is_file()
                is_folder = not is_file and entry.is_dir()
            except OSError:
                is_file = is_folder = False
            # A link to nowhere may have been a puzzle: opening it will say what is wrong.
            is_special = not (is_file or is_folder) and os.path.exists(entry.path)
            if is_special or is_clutter(entry.name, is_folder):
                skip(entry.path, is_expected(entry.name))
            else:
                yield entry.path, is_folder
