import pytest
from shell.trees import bare, only, quoted, word

from handrail.shell import decode_escapes
from handrail.shell.syntax import Arithmetic, ArrayLiteral, Assignment, Parameter, Redirect


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("~/a{b,c}*#", [bare("~/a{b,c}*#")]),
        ("""a'b'"c"\\ d""", [bare("a"), quoted("bc "), bare("d")]),
        ('""', [quoted("")]),
        ("a''", [bare("a"), quoted("")]),
        ('"$@"', [Parameter("@", True)]),
        ("$10", [Parameter("1", False), bare("0")]),
        (r'"\a\$\"\\"', [quoted('\\a$"\\')]),
        ('"a$"', [quoted("a$")]),
        ("\"$'a'\"", [quoted("$'a'")]),
        ('$"a"', [quoted("a")]),
        (r"$'a\n\''", [quoted("a\n'")]),
        (r"$'rm\0x'y", [quoted("rm"), bare("y")]),
        ("$'a\0b'", [quoted("a\0b")]),
        ("a\0\ud800\xa0\u2028\r٣", [bare("a\0\ud800\xa0\u2028\r٣")]),
        ("$é", [bare("$é")]),
        ("!(a|+(b c))", [bare("!(a|+(b c))")]),
        ("a\\", [bare("a"), quoted("\\")]),
        ('a\\\nb"c\\\nd"', [bare("ab"), quoted("cd")]),
        ("'a\\\nb'", [quoted("a\\\nb")]),
        ("$\\\nA\\\nB", [Parameter("AB", False)]),
        ("$(((1)+$x))", [Arithmetic(word("(1)+", Parameter("x", False)))]),
        ("$[1]", [Arithmetic(word("1"))]),
        ("${#}", [Parameter("#", False)]),
        ("${#a[@]}", [Parameter("a", False, "#", word("@"))]),
        ("${!a}", [Parameter("a", False, "!")]),
        ("${a:-b c}", [Parameter("a", False, operator=":-", argument=word("b c"))]),
        ("\"${a-'}'}\"", [Parameter("a", True, operator="-", argument=word(quoted("'}'")))]),
        ('"${a##*/}"', [Parameter("a", True, operator="##", argument=word("*/"))]),
        ("${a: -1:2}", [Parameter("a", False, operator=":", argument=word(" -1:2"))]),
        ("${a//b/c/}", [Parameter("a", False, "", None, "//", word("b"), word("c/"))]),
        ("${a///}", [Parameter("a", False, operator="//", argument=word("/"))]),
        ("${{ a }}", [Parameter("", False, argument=word("{ a ")), bare("}")]),
        ("${ a }", [Parameter("", False, argument=word(" a "))]),
    ],
)
def test_parts(text, parts):
    assert only(f"echo {text}").words[1:] == (word(*parts),)


def test_assignments_end_at_the_first_word():
    command = only("a= b+=1 c[i + 1]=2 d=(x # note\n [k]=y) env e=3")
    assert command.assignments == (
        Assignment("a", word()),
        Assignment("b", word("1"), appends=True),
        Assignment("c", word("2"), index=word("i + 1")),
        Assignment("d", word(ArrayLiteral((word("x"), word("[k]=y"))))),
    )
    assert command.words == (word("env"), word("e=3"))


def test_declared_array():
    assert only("declare -a a=(x)").words[2] == word("a=", ArrayLiteral((word("x"),)))


def test_redirects():
    command = only("<in a 2 2>&1 b>>log {fd}<>f 3&>all <<<s >|c")
    assert command.words == (word("a"), word("2"), word("b"), word("3"))
    assert command.redirects == tuple(
        Redirect(operator, descriptor, word(target))
        for descriptor, operator, target in [
            ("", "<", "in"),
            ("2", ">&", "1"),
            ("", ">>", "log"),
            ("{fd}", "<>", "f"),
            ("", "&>", "all"),
            ("", "<<<", "s"),
            ("", ">|", "c"),
        ]
    )


@pytest.mark.parametrize(
    ("text", "bodies"),
    [
        ('cat <<E\n"a" \'$b\' \\$\\"\nE', [[quoted('"a" \''), Parameter("b", True), quoted("' $\\\"\n")]]),
        ("cat <<'E'\n$a\\\nE\n", [[quoted("$a\\\n")]]),
        ("cat <<E\na\\\nE\nE\n", [[quoted("aE\n")]]),
        ("cat <<-\\E\n\t\ta\n \tE\n\tE", [[quoted("a\n \tE\n")]]),
        ("cat <<A <<B # note\na\nA\nB", [[quoted("a\n")], []]),
        ("cat <<''\na\n\n", [[quoted("a\n")]]),
        ('cat <<"$E"\n$a\n$E', [[quoted("$a\n")]]),
        ("cat <<E\nnever ends\nE ", [[quoted("never ends\nE ")]]),
        ("cat <<E\na `b", [[quoted("a `b")]]),
        ("cat <<E", [[]]),
    ],
)
def test_heredoc_bodies(text, bodies):
    assert [redirect.target for redirect in only(text).redirects] == [word(*parts) for parts in bodies]


@pytest.mark.parametrize(
    ("text", "decoded"),
    [
        (r"\a\e\t\\\"\q", '\a\x1b\t\\"\\q'),
        (r"\162\x6d\x{2f}\u00e9\U0001F600", "rm/é😀"),
        (r"\xc3\xa9", "é"),
        (r"\cA\c?", "\x01\x7f"),
        (r"a\0b", "a\0b"),
        (r"\xff\ud800\UFFFFFFFF", "\ufffd" * 3),
        ("\\x\\", "\\x\\"),
    ],
)
def test_decode_escapes(text, decoded):
    assert decode_escapes(text) == decoded
