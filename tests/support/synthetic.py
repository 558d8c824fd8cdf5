"""Assembles synthetic secrets from recipes, so that none is spelled out in the repository.

`<A20>` is 20 random letters and digits; `ALPHABETS` has the other letters. `<uuid>`, `<jwt>`, `<word>` and
`<Word>` are what they say, `<pem>` is the body of a key, and `<b64:TEXT>` is TEXT in base64.
"""

import base64
import json
import random
import re
import uuid
from string import ascii_letters, ascii_lowercase, ascii_uppercase, digits

ALPHABETS = {
    "A": ascii_letters + digits,
    "B": ascii_uppercase + "234567",
    "H": digits + "ABCDEF",
    "L": ascii_letters,
    "U": ascii_uppercase + digits,
    "b": ascii_letters + digits + "+/",
    "d": digits,
    "h": digits + "abcdef",
    "l": ascii_lowercase + digits,
    "p": ascii_letters + digits + "!#$%&*+-=?@^_~",
    "u": ascii_letters + digits + "-_",
    "z": ascii_lowercase,
}
_WORDS = re.findall(
    r"\w+",
    "amber badger canyon dragon ember falcon glacier harbor island jungle kettle lantern meadow nectar "
    "orchid pepper quartz river summer tiger umbrella velvet winter yellow zebra monkey copper maple",
)


def assemble(recipe: str, chance: random.Random) -> str:
    def run(letter: str, length: int) -> str:
        return "".join(chance.choices(ALPHABETS[letter], k=length))

    def jwt() -> str:
        parts = ({"alg": "HS256", "typ": "JWT"}, {"sub": run("d", 8), "exp": int("17" + run("d", 8))})
        encoded = (base64.urlsafe_b64encode(json.dumps(part).encode()).decode() for part in parts)
        return ".".join([*encoded, run("u", 43)]).replace("=", "")

    named = {
        "uuid": lambda: str(uuid.UUID(int=chance.getrandbits(128), version=4)),
        "jwt": jwt,
        "word": lambda: chance.choice(_WORDS),
        "Word": lambda: chance.choice(_WORDS).title(),
        "pem": lambda: "\n".join([*(run("b", 64) for _ in range(6)), run("b", 22) + "=="]),
    }
    text = re.sub(f"<({'|'.join(named)})>", lambda match: named[match[1]](), recipe)
    text = re.sub(rf"<([{''.join(ALPHABETS)}])(\d+)>", lambda match: run(match[1], int(match[2])), text)
    return re.sub("<b64:([^>]*)>", lambda match: base64.b64encode(match[1].encode()).decode(), text)


def marked(recipe: str) -> tuple[str, list[str]]:
    """The text, and the parts of it that the recipe puts in ⟦brackets⟧."""
    text = assemble(recipe, random.Random(recipe))
    return re.sub("[⟦⟧]", "", text), re.findall("⟦(.*?)⟧", text, re.DOTALL)
