"""From a script's text to the common tree, by the best means that this machine has for the language."""

from handrail.effects.scripts import dialects, grammars, powershell, token_parser
from handrail.effects.scripts.literals import with_holes
from handrail.effects.scripts.tables import Language
from handrail.effects.scripts.tree import Node
from handrail.limits import Deadline, UncheckedError

_READERS: dict[str, type[token_parser.Parser] | type[powershell.Parser]] = {
    "": token_parser.Parser,
    "awk": dialects.Awk,
    "nix": dialects.Nix,
    "perl": dialects.Perl,
    "powershell": powershell.Parser,
    "r": dialects.R,
}


def read_script(text: str, language: Language, deadline: Deadline) -> Node:
    text = with_holes(text)
    if grammar := grammars.installed(language.grammar):
        return grammars.parse(text, language, grammar, deadline)
    if not language.lexer and not language.reader:
        raise UncheckedError("the grammar for a script's language is not installed")
    return _READERS[language.reader](text, language, deadline).script()
