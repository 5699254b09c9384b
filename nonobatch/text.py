"""Users' text, made safe to show."""


def printable(text: str) -> str:
    """The text on one line, with control characters spelt out so that a terminal does not obey them."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else char.encode("unicode_escape").decode() for char in text)
