"""HTML in which text is escaped unless it was built here."""

from collections.abc import Iterable
from html import escape

from handrail.printable import printable


class Markup(str):
    """Safe to put in a page as it is."""


Content = str | Iterable["Content"]


def tag(name: str, *content: Content, **attributes: str) -> Markup:
    """`name` may carry classes, as in `div.card.wide`."""
    element, *classes = name.split(".")
    if classes:
        attributes["class"] = " ".join(classes)
    pairs = "".join(
        f' {key.replace("_", "-")}="{escape(printable(value))}"' for key, value in attributes.items()
    )
    return Markup(f"<{element}{pairs}>{_joined(content)}</{element}>")


def _joined(content: Content) -> str:
    if isinstance(content, str):
        return content if isinstance(content, Markup) else escape(printable(content))
    return "".join(map(_joined, content))
