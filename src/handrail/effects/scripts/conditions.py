"""What a script's test picks out of the entries that it goes through, judged by the texts in it."""

import re

from handrail.effects.scripts import tree
from handrail.effects.scripts.things import MASK
from handrail.effects.values import UNKNOWN

_KEYWORD = re.compile(r"(?<!\\)[A-Za-z][A-Za-z0-9_]+")
_PART_OF_A_NAME = re.compile(r"(?=.*[A-Za-z])[\w.*-]*")
_KIND_OF_FILE = re.compile(r"is_?(?:dir|directory|file)|directory\?|file\?", re.IGNORECASE)
_NEGATIONS = ("!=", "!==", "not in", "!~", "ne", "-ne", "-notmatch", "-notlike")


def _texts_sought(test: tree.Node) -> list[str]:
    """A test for their absence picks nothing in particular."""
    texts: list[str] = []
    for node in tree.walk(test):
        if isinstance(node, tree.Text) and node.text not in ("true", "false"):
            texts.append(node.text[:200])
        elif node == tree.NOT or (isinstance(node, tree.Operation) and node.operator in _NEGATIONS):
            return []
    return texts


def keywords_in(test: tree.Node) -> list[str]:
    return [word for text in _texts_sought(test) for word in _KEYWORD.findall(text)]


def globs_in(test: tree.Node) -> list[str]:
    """The file names that may pass."""
    texts = _texts_sought(test)
    if not texts or not all(map(_PART_OF_A_NAME.fullmatch, texts)):
        return [UNKNOWN]
    return [f"*{text.strip('*')}*" for text in texts]


def only_tells_folders_from_files(test: tree.Node) -> bool:
    if not isinstance(test, tree.Call) or not isinstance(test.callee, tree.Name | tree.Member):
        return False
    return _KIND_OF_FILE.fullmatch(test.callee.name) is not None


def holds_a_mask(node: tree.Node) -> bool:
    return any(isinstance(part, tree.Text) and MASK.search(part.text) for part in tree.walk(node))
