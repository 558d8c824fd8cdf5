"""What a name says about the value that is given to it."""

from functools import lru_cache

from handrail.rules.secret_shapes import Expect, listed, vocabulary
from handrail.rules.secrets import name_words, secrets


@lru_cache(maxsize=4096)
def expectation(name: str) -> Expect | None:
    """None if the name is not a secret's. Of a dotted name, the last two parts count."""
    data, words = vocabulary(), name_words(" ".join(name.split(".")[-2:]))
    own_words = name_words(name.rpartition(".")[2])
    if name == "PWD" or "srf" in name.lower() or not listed(data.public_words).isdisjoint(own_words):
        return None
    while len(words) > 1 and words[-1] in listed(data.qualifiers) and words[-2] not in ("key", "pass"):
        words.pop()
    if not words:
        return None
    if expect := _by_ending(words, name.isupper()):
        return expect
    if words[-1] in listed(data.descriptions) or words[-1] in secrets().descriptions:
        return None
    # As in STRIPE_KEY_EU and tokenForUploads.
    earlier = {_by_ending(own_words[:end], name.isupper()) for end in range(1, len(own_words))}
    if Expect.PASSWORD in earlier or Expect.TOKEN in earlier:
        return Expect.RANDOM
    return Expect.MIXED if Expect.RANDOM in earlier else None


def _by_ending(words: list[str], is_upper_case: bool) -> Expect | None:
    data, last, joined = vocabulary(), words[-1], "".join(words[-4:])
    owner = words[-2] if len(words) > 1 else ""
    if last in listed(data.password_words) or joined.endswith(tuple(listed(data.password_endings))):
        is_verb = last == "pass" and owner in listed(data.passes)
        return None if is_verb else Expect.PASSWORD
    if last in ("token", "tokens") and owner in listed(data.plain_tokens):
        return Expect.MIXED if owner == "client" else None
    if joined.endswith("sessionid"):
        return Expect.RANDOM if last.endswith("sessionid") else Expect.MIXED  # as one word, it is a cookie
    if last in listed(data.token_words) or joined.endswith(tuple(listed(data.token_endings))):
        return Expect.TOKEN
    if last in ("key", "keys") and owner:
        if owner in listed(data.key_owners):
            return Expect.TOKEN
        if owner in listed(data.plain_keys) or owner in secrets().plain_keys:
            return None
        return Expect.RANDOM
    if last in listed(data.vague_words):
        return Expect.RANDOM if last == "auth" or (is_upper_case and last == "salt") else Expect.MIXED
    return None
