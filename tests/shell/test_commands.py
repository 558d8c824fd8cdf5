import sys

import pytest
from shell.trees import only, programs, simple_commands, text_of, word

from handrail.limits import MAX_COMMAND_CHARS, MAX_NESTING, UncheckedError
from handrail.shell import ShellSyntaxError, parse, syntax


@pytest.mark.parametrize(
    "text",
    [
        "a | b\nc",
        "a |& b &&\n# note\nc &",
        "! time -p a; time ! b; time; c",
        "a &\\\n& i\\\nf b; then c; fi",
        "a # note \\\nb; c",
        "if a; then b; elif c; then :; else :; fi",
        "until (a) do { b; } done; c",
        "for x in $(a); do b; done; select y do c; done",
        "for ((i = $(a); ; )) { b; }; c",
        "case $(a) in (x | $(b)) ;& esac2) ;;& *) c\nesac",
        "f() { a; }; function g\n(b); function h() [[ $(c) ]]",
        "f+() { a; }; function g+(b); c",
        "coproc a x; coproc name { b; }; coproc (c)",
        "!(a); ((b) ); : $((c) )",
        "[[ $(a) =~ ^(x y|$(b))$ && ! ( -n `c` ) ]]",
        "[[ -n =~ ||(x)]] && a && [[ x < $(b) ]]; c",
        ": <(a) x>(b) @($(c)|y)",
        ': "${x:-$(a)}" ${x/$(b)/<(c)}',
        ": ${x[$(a)]:$(b)} $[`c`]",
        ": \"${x:-'$(a)'}\" $(('$(b)')) ${x:-'$(no)'}; x['$(c)']=1",
        "x[${y:-'$(a)'}]=1; b; c",
        "x=($(a) [<(b)]=1 [\\$(c)]=2)",
        ": ${ a; } ${| b; }; c",
        ": $(case x in x) a;; esac) $(b # )\n); c",
        ': `a \\`b\\`` "`c \\"; no\\"`"',
        ": `a\nb\nno; (`; c",
        ": `no; fi`; a; b; c",
        ": <<E; a\n$(b)\nE\nc",
        ": <<E\n$(a) `(` `b` $(if) $(no)\nE\nc",
        ": <<'E'\n$(no)\\\nE\na; b; c",
        ": \"$(a <<'E'\n) ' no\nE\nb)\"; c",
        ": $(a <<E\nno\nE); b; c",
        ": $(a <<E)\n$(b)\nE\nc",
        ": <<E $(a\nb)\nno\nE\nc",
        "((x << 1))\na; b; c",
        ">&-a; {fd[1]}>x b; x=1 2>y c",
    ],
)
def test_every_command_is_found(text):
    assert programs(text) == ["a", "b", "c"]


def test_precedence():
    text = "! a | b && c || d &"
    a, b, c, d = simple_commands(parse(text))
    first = syntax.Negation(syntax.Pipeline((a, b)))
    assert only(text) == syntax.Background(syntax.Chain(first, (("&&", c), ("||", d))))


@pytest.mark.parametrize(
    ("text", "build"),
    [
        ("time a", lambda a: a),
        ("{ a; }", lambda a: syntax.Script((a,))),
        ("coproc a", syntax.Background),
        ("f() (a)", lambda a: syntax.Function("f", syntax.Subshell(syntax.Script((a,))))),
        ("for x; do a; done", lambda a: syntax.For("x", None, syntax.Script((a,)))),
        ("for x in; do a; done", lambda a: syntax.For("x", (), syntax.Script((a,)))),
        ("[[ x == y ]]", lambda: syntax.Condition((word("x"), word("=="), word("y")))),
        ("while a; do b; done", lambda a, b: syntax.While(syntax.Script((a,)), syntax.Script((b,)))),
    ],
)
def test_shapes(text, build):
    assert only(text) == build(*simple_commands(parse(text)))


def test_keywords_are_plain_words_elsewhere():
    assert programs("a if } | time b; x=1 fi; 'do'") == ["a", "time", "fi", "do"]


def test_offsets_are_in_the_outermost_text():
    text = "x=1 a \\\n b >f  ; : `: \\$x; c 1` <<-E\n\t\t$(d 2)\n\tE\n{ e; } >g # note"
    tree = parse(text)
    spans = [text[node.start : node.end] for node in (*simple_commands(tree), tree.commands[-1])]
    assert spans == ["x=1 a \\\n b >f", ": `: \\$x; c 1` <<-E", ": \\$x", "c 1", "d 2", "e", "{ e; } >g"]


@pytest.mark.parametrize(
    "broken",
    [
        *("'x", '"x', "`x", "$(x", "${x", "$((x", "x=(y", "$'x", "x[", "[[ x", "[[ x y ]]", "x >", "x |"),
        *("x &&", "; x", "x;;", "x & ;", "( )", "{ x }", "x )", "x (y)", "fi", "if x; then fi", "f() x"),
        *("for x in y; z", "case x in y", "x | ! y", "(x) y"),
    ],
)
def test_errors_give_the_line_and_never_the_text(broken):
    with pytest.raises(ShellSyntaxError, match="on line 3: ") as error:
        parse("a \\\n b\n" + broken.replace("x", "private"))
    assert "private" not in str(error.value)


@pytest.mark.parametrize(
    "text",
    [
        "(( ${x:-)); a; ((} ))",
        ": \"${x:-'$(: '}\"; a; : \"${x:-')'}\"",
        ': "${x:-"$"(a)}"',
        ": \"${x:?$'\\x24(a)'}\"",
        ': "${ x }"; a; : "; }"',
        ": `a; : $((x) y)`",
        ": `a; coproc $x { :; }`",
        "((: <<E\na\nE\n) )",
        ': $(: <<E) "\nE\n"\na',
        ": $(: <<E <<F\nE)\nF\na",
        ": <<$(x  y)\n$(x y)\na",
        ': "${x:-"`: \\; a`"}"',
        ": $((: <<E) )\na",
        ": <((:) #); a\n)",
        "x=([${y:-'$(a)'}]=1)",
        ": <<E\n$(a; (('`')))\nE",
        "x=1 >y z[;a;]",
        "{x[$(y)]}>z a",
    ],
)
def test_forms_that_could_hide_a_command_are_refused(text):
    with pytest.raises(ShellSyntaxError):
        parse(text)


NESTINGS = [
    ("(:;", ")"),
    ("{ ", "; }"),
    ('x="$(', ')"'),
    (': >"$(', ')"'),
    (': "$(', ')"'),
    (": @($(", "))"),
    (": <(", ")"),
    ("f() { ", "; }"),
    ("if ", "; then :; fi"),
    ("for x do ", "; done"),
    ("case x in x) ", ";; esac"),
]


@pytest.mark.parametrize(("opening", "closing"), NESTINGS)
def test_nesting_limit(opening, closing):
    assert programs(opening * MAX_NESTING + "a" + closing * MAX_NESTING) == ["a"]
    with pytest.raises(UncheckedError, match="more than 100 levels"):
        parse(opening * (MAX_NESTING + 1) + "a" + closing * (MAX_NESTING + 1))


@pytest.mark.parametrize("opening", ["${x:-", "$((", "$[", "x=($(", "coproc $(", ": <<E\n$("])
def test_endless_nesting_is_refused(opening):
    with pytest.raises(UncheckedError, match="nested"):
        parse(opening * 1000)


def test_nested_ambiguous_parentheses_do_not_multiply_the_work():
    assert programs(": $((" * 30 + "a" + ") )" * 30) == ["a"]
    text = "a"
    for level in range(30):
        text = f"$((: <<E{level}.\n{text}\nE{level}.\n) )"
    with pytest.raises(UncheckedError, match="ambiguous"):
        parse(text)


def test_length_limit():
    assert text_of(only("a" * MAX_COMMAND_CHARS).words[0]) == "a" * MAX_COMMAND_CHARS
    with pytest.raises(UncheckedError, match="longer"):
        parse("a" * (MAX_COMMAND_CHARS + 1))


def test_a_caller_that_is_deep_in_the_stack_gets_a_refusal():
    def descend(frames):
        return descend(frames - 1) if frames else parse("$(" * MAX_NESTING)

    with pytest.raises(UncheckedError, match="too deeply"):
        descend(sys.getrecursionlimit() - 300)
