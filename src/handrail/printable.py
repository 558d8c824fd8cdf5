"""Makes text from a call or a project safe to show on a terminal."""


def printable(text: str) -> str:
    """Spells out control and invisible characters, line breaks included."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else char.encode("unicode_escape").decode() for char in text)
