"""What a file says besides its clues: which keys are the user's own, and how texts are escaped."""

import json
import re
from collections.abc import Container, Iterable, Mapping
from html.entities import html5
from typing import Any

from nonobatch.formats.found import excerpt
from nonobatch.formats.leftovers import LINK
from nonobatch.puzzle import MAX_METADATA, metadata_text

KEY = "metadata"  # where we write it: an object, or the JSON text of one

# Results that are read as puzzles get new values for these. They are spelt as `json_form.plain_key` does.
FINDINGS = frozenset(
    """position source name puzzleid verdict message warning colors solution secondsolution solutioncount
    exhausted method cpuseconds linesolves probes guesses conflicts maxdepth branches crosscheck ambiguitymap
    ambiguitypartial grade difficulty fix fixjson analysiscomplete duplicateof density engine work
    run colornames""".split()  # noqa: SIM905
)
_ENTITY = re.compile(r"&(?:#([0-9]{1,7})|#[xX]([0-9a-fA-F]{1,6})|(\w{1,32}));")


def are_results(keys: Container[str]) -> bool:
    return "verdict" in keys and "puzzleid" in keys


def gather(pairs: Iterable[tuple[str, Any]]) -> tuple[dict[str, Any], str]:
    """The metadata of these keys and values, and a warning if some of it is over the limit."""
    own: dict[str, Any] = {}
    for key, value in pairs:
        name, number = key, 1
        while name in own:
            name = f"{key}_{(number := number + 1)}"
        own[name] = value
    if not own:
        return own, ""
    for key in [key for key in own if key.strip().lower() == KEY]:
        inner = _object_in(own[key])
        if inner is not None and all(
            name == key or own.get(name, inner[name]) == inner[name] for name in inner
        ):
            del own[key]
            own |= inner
    return _within_limit(own)


def split(own: Mapping[str, Any], named: Container[str]) -> tuple[dict[str, str], str]:
    """For a writer: the texts that its format has a name for, and the rest as JSON in ASCII, or ''."""
    texts = {
        key: value
        for key, value in own.items()
        if key in named
        and isinstance(value, str)
        and value.isprintable()
        and value == value.strip() != ""
        and not re.search(LINK, value, re.I)  # under a name of its own, it would be an unread puzzle
    }
    rest = {key: value for key, value in own.items() if key not in texts}
    return texts, json.dumps(rest) if rest else ""


def joined(*warnings: str) -> str:
    return "; ".join(filter(None, warnings))


def _object_in(value: object) -> Mapping[str, Any] | None:
    if isinstance(value, str):
        try:
            value = json.loads(value)
        except (ValueError, RecursionError):
            return None
    return value if isinstance(value, Mapping) else None


def _within_limit(own: dict[str, Any]) -> tuple[dict[str, Any], str]:
    """Whole values are left out, the largest first, so that a thumbnail goes and an `id` stays."""
    if _size(own) <= MAX_METADATA:
        return json.loads(metadata_text(own)), ""
    sizes = {key: _size({key: value}) - 1 for key, value in own.items()}
    room = MAX_METADATA - 1
    dropped = {key: None for key in sorted(own, key=sizes.__getitem__) if (room := room - sizes[key]) < 0}
    kept = {key: value for key, value in own.items() if key not in dropped}
    names = ", ".join(map(excerpt, list(dropped)[:-4:-1]))
    more = f" and {len(dropped) - 3:,} more" if len(dropped) > 3 else ""
    warning = f"the metadata is over the limit of {MAX_METADATA:,} bytes, so it is kept without {names}{more}"
    return json.loads(metadata_text(kept)), warning


def _size(own: Mapping[str, Any]) -> int:
    try:
        return len(metadata_text(own).encode())
    except RecursionError:
        return MAX_METADATA + 1


def unescape(text: str) -> str:
    """HTML's character references. Unlike `html.unescape`, this keeps `R&notes` and control characters."""
    return _ENTITY.sub(_decode, text) if "&" in text else text


def _decode(match: re.Match[str]) -> str:
    if match[3]:
        return html5.get(match[3] + ";", match[0])
    code = int(match[1]) if match[1] else int(match[2], 16)
    return chr(code) if code < 0xD800 or 0xDFFF < code < 0x110000 else "\ufffd"
