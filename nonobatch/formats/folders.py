"""Find the files in a folder, and tell by its name alone a file that is no puzzle."""

import os
import re
from collections.abc import Callable, Iterator

_CLUTTER = re.compile(
    r"\..*|~\$.*|__macosx|__pycache__|thumbs\.db|desktop\.ini|makefile"
    r"|(readme|licen[cs]e|copying|notice|authors|changelog)([-_][\w-]*)?(\.(md|txt|rst|html|markdown))?",
    re.I | re.S,
)


def is_clutter(name: str) -> bool:
    return _CLUTTER.fullmatch(name) is not None


def is_results_folder(folder: str) -> bool:
    if not os.path.isfile(manifest := os.path.join(folder, "run.json")):
        return False
    try:
        with open(manifest, "rb") as file:
            text = file.read(1 << 20)
    except OSError:
        return False
    return b'"format_version"' in text and b'"nonobatch"' in text


def walk(top: str, skip: Callable[[str], None]) -> Iterator[tuple[str, OSError | None]]:
    """Each file below `top` in sorted order, and each folder that cannot be listed, with the error."""
    seen = set()
    pending = [(top, True)]
    while pending:
        path, is_folder = pending.pop()
        if not is_folder:
            yield path, None
            continue
        try:
            status = os.stat(path)
            if (status.st_dev, status.st_ino) in seen or (path != top and is_results_folder(path)):
                skip(path)
                continue
            seen.add((status.st_dev, status.st_ino))
            pending += sorted(_children(path, skip), reverse=True)
        except OSError as error:
            yield path, error


def _children(folder: str, skip: Callable[[str], None]) -> Iterator[tuple[str, bool]]:
    with os.scandir(folder) as entries:
        for entry in entries:
            try:
                is_file, is_folder = entry.is_file(), entry.is_dir()
            except OSError:
                is_file = is_folder = False
            # A link to nowhere may have been a puzzle: opening it will say what is wrong.
            if is_clutter(entry.name) or (not (is_file or is_folder) and os.path.exists(entry.path)):
                skip(entry.path)
            else:
                yield entry.path, is_folder
