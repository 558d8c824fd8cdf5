import re
import shlex

from hypothesis import given, settings
from hypothesis import strategies as st
from shell.trees import only, programs, simple_commands, text_of

from handrail.shell import ShellSyntaxError, parse

seeded = settings(derandomize=True, deadline=None, max_examples=200, database=None)

PLACES = [
    *("( % )", "{ %\n}", "if %\nthen :; fi", "while :; do %\ndone", "case x in x) %\n;; esac", "f() { %\n}"),
    *(": $( %\n)", ': "$( %\n)"', ": <( %\n)", "x=($( %\n))", ": ${x:-$( %\n)}", "[[ -n $( %\n) ]]"),
    *(": $((1 + $( %\n)))", ": >$( %\n)", ": && %", "%\n:"),
]
TOKENS = [*"\n\t \\'\"`$(){}[]<>|&;#!=a1\0", "<<", "<<-", "$(", "${", "((", "[[ ", " ]]", "=~", "\\\n", "$'"]
TOKENS += [f"{name} " for name in ("if", "then", "fi", "for", "in", "do", "done", "case", "esac", "coproc")]

scripts = st.recursive(
    st.just("a"),
    lambda inner: st.one_of(
        st.builds(lambda place, text: place.replace("%", text), st.sampled_from(PLACES), inner),
        st.builds("{}\n{}".format, inner, inner),
        st.builds("{{ {}\n}} | {}".format, inner, inner),
    ),
    max_leaves=8,
).map(lambda text: re.sub(r"\ba\b", "marker", text))


@seeded
@given(st.lists(st.text(), max_size=5))
def test_quoted_arguments_come_back(arguments):
    assert [text_of(word) for word in only(shlex.join(["echo", *arguments])).words[1:]] == arguments


@seeded
@given(scripts)
def test_no_command_is_hidden(script):
    expected = ["marker"] * script.count("marker")
    assert programs(script) == expected
    assert programs(f": <<E\n$( {script}\n)\nE") == expected
    assert programs(": `" + script.replace("$", "\\$") + "`") == expected


@seeded
@given(scripts, st.lists(st.integers(min_value=0), max_size=8))
def test_line_continuations_change_nothing(script, places):
    characters = list(script)
    for place in places:
        characters[place % len(characters)] += "\\\n"
    broken = "".join(characters)
    spellings = [broken[command.start : command.end] for command in simple_commands(parse(broken))]
    assert [spelling.replace("\\\n", "") for spelling in spellings] == [
        script[command.start : command.end] for command in simple_commands(parse(script))
    ]


@seeded
@given(st.lists(st.sampled_from(TOKENS)).map("".join))
def test_a_quoted_heredoc_keeps_any_body(body):
    assert text_of(only(f"cat <<'E'\n{body}\nE\n").redirects[0].target) == body + "\n"


@settings(seeded, max_examples=1000)
@given(st.lists(st.sampled_from(TOKENS), max_size=12).map("".join))
def test_any_text_gives_a_tree_or_a_syntax_error(text):
    try:
        tree = parse(text)
    except ShellSyntaxError:
        return
    assert all(0 <= command.start < command.end <= len(text) for command in simple_commands(tree))
