"""Commands of any size, for checking how the cost of judging grows. They are data, and never run."""

import shlex


def each(template, count, separator="\n"):
    return separator.join(template.replace("#", str(number)) for number in range(count))


def repeated(template, separator="\n", before="", after=""):
    """`#` stands for a counter."""
    return lambda count: before + each(template, count, separator) + after


def script(command, template, separator="\n", before="", after=""):
    return lambda count: f"{command} {shlex.quote(before + each(template, count, separator) + after)}"


def chained(first, template, last, count):
    """`#` stands for a counter, and `@` for the one before."""
    steps = (template.replace("#", str(n + 1)).replace("@", str(n)) for n in range(count))
    return "\n".join([first, *steps, last.replace("#", str(count))])


_PYTHON = {"before": "import os, shutil\n", "after": "\nos.remove('x')"}

# By a number of parts.
GROWING = {
    "commands": repeated("cp notes.md copy-#.md"),
    "chain": repeated("make t#", " && "),
    "pipeline": repeated("grep -v x#", " | ", "cat notes.md | "),
    "pipeline that gathers files": repeated("cat - f#", " | "),
    "words": repeated("w#", " ", "tool "),
    "options": repeated("--o# v", " ", "kubectl "),
    "echo's options": repeated("-n", " ", "echo "),
    "files to read": repeated("f#", " ", "cat "),
    "files to delete": repeated("f#", " ", "rm -rf "),
    "files to move": repeated("mv f# out/"),
    "files to stage": repeated("f#", " ", "git add ", " && git commit -m x"),
    "git commands": repeated("git add f#"),
    "globs": repeated("src/*#", " ", "cat "),
    "variables": repeated("v#=1; tool $v#"),
    "variables in chains": repeated("v#=1 && tool"),
    "variables in branches": repeated("if a; then v#=1; fi"),
    "variables and new shells": repeated("v#=1; sh -c ls"),
    "variables and the environment": repeated("v#=1; env"),
    "exports": repeated("export V#=1; tool"),
    "prefixed variables": repeated("V#=1", " ", after=" tool"),
    "env's variables": repeated("V#=1", " ", "env ", " tool"),
    "appends to a variable": repeated("a+=' x#'"),
    "appends to an array": repeated("a+=(x#)"),
    "appends to a file": repeated("echo line # >> out.txt"),
    "files gathered in one": repeated("cat f# >> out.txt"),
    "functions": repeated("f#() { tool; }; f#"),
    "aliases": repeated("alias a#=ls; tool"),
    "descriptors": repeated("exec #>f; tool >x"),
    "redirects": repeated(">f#", " ", "tool "),
    "heredocs": repeated("cat <<E\n#\nE"),
    "heredoc lines": repeated("line $HOME #", before="cat >f <<E\n", after="\nE"),
    "substitutions": repeated("$(ls #)", " ", "echo "),
    "process substitutions": repeated("<(ls #)", " ", "cat "),
    "quotes": repeated("'a'\"b\"", "", "echo "),
    "braces": repeated("{a,b}#", " ", "echo "),
    "loop items": repeated("i#", " ", "for i in ", "; do tool $i; done"),
    "case arms": repeated("a#) v#=1;;", before="case $x in\n", after="\nesac"),
    "elif arms": repeated("elif a#; then b", before="if a; then b\n", after="\nfi"),
    "shifts": lambda count: f"set -- {each('a#', count, ' ')}\n{each('shift', count)}",
    "folders entered": repeated("cd d#"),
    "folders pushed": repeated("pushd /d#"),
    "temp folders": repeated("cd $(mktemp -d); git reset --hard"),
    "links": repeated("ln -s a# b#"),
    "traps": repeated("trap 'ls #' EXIT"),
    "sudo": repeated("sudo ls #"),
    "a deep path": repeated("d#", "/", "cat "),
    "a deep path, written": repeated("d#", "/", "echo x > "),
    "a deep path, deleted": repeated("d#", "/", "rm -rf "),
    "find's tests": repeated("-name a#", " -o ", "find . ", " -delete"),
    "find's actions": repeated("-exec ls {} \\;", " ", "find . -name a "),
    "xargs' items": repeated("f#", " ", "echo ", " | xargs rm"),
    "printf's arguments": repeated("a#", " ", "printf '%s\\n' "),
    "curl's headers": repeated("-H 'X: #'", " ", "curl https://a.test "),
    "requests": repeated("curl -d x https://a#.test"),
    "docker's mounts": repeated("-v /a#:/b#", " ", "docker run ", " alpine ls"),
    "subcommands": repeated("-x", " a ", "docker "),
    "SQL statements": script("psql -c", "DELETE FROM t WHERE a = 'x#' AND b;"),
    "an SQL condition": script("psql -c", "a = #", " OR ", "DELETE FROM t WHERE "),
    "a patch": script("apply_patch", "*** Add File: f#\n+x", before="*** Begin Patch\n"),
    "sed": script("sed", "s/a#/b/", ";"),
    "awk": script("awk", '{ print $# > "f" }'),
    "Python statements": script("python3 -c", "v# = os.path.join('a', 'b')", **_PYTHON),
    "Python reads": script("python3 -c", "s += open('f#').read()", **_PYTHON),
    "Python sum": script("python3 -c", "'a#'", " + ", **_PYTHON),
    "Python branches": script("python3 -c", "if a: v# = 1", **_PYTHON),
    "Python functions": script("python3 -c", "def f#(): pass\nf#()", **_PYTHON),
    "JavaScript": script("node -e", "fs.unlinkSync('f#')", before="const fs = require('fs')\n"),
    "Perl": script("perl -e", "unlink 'f#';"),
    "Ruby": script("ruby -e", "File.delete('f#')"),
    "PHP": script("php -r", "unlink('f#');"),
    "PowerShell": script("pwsh -Command", "Remove-Item f#"),
}

_LARGE = "a=xxxxxxxx\n" + "a=$a$a\n" * 17  # a megabyte
_MANY = "a='x '\n" + "a=$a$a\n" * 17
_PYTHON_LARGE = "import os\na = 'xxxxxxxx'\n" + "a = a + a\n" * 17

# Short commands that stand for far more work.
EXPLODING = {
    "a doubled variable": "a=x\n" + "a=$a$a\n" * 200 + "echo $a",
    "a doubled array": "a=(x)\n" + 'a=("${a[@]}" "${a[@]}")\n' * 60,
    "doubled arguments": "set -- x\n" + 'set -- "$@" "$@"\n' * 60,
    "a doubled file": "echo x > f\n" + "cat f f > f\n" * 200,
    "a doubled folder": "cd xx\n" + "cd $PWD/$PWD\n" * 60 + "touch a",
    "copies of a large value": _LARGE + each("v#=${a}#", 5000),
    "a large value as many words": _LARGE + "tool " + "${a}1 " * 5000,
    "a value of many words": _MANY + "tool " + "$a " * 5000,
    "a large replacement": _LARGE + "b=" + "x" * 1000 + "; echo ${b//x/$a}",
    "a pattern of many stars": "b="
    + "x" * 1000
    + "; echo ${b//"
    + "*x" * 30
    + "y/z} ${b##"
    + "*x" * 30
    + "y}",
    "a large printf": _LARGE + 'printf "$a%s" ' + "x " * 5000,
    "a large xargs item": _LARGE + "echo $a | xargs -I@ echo " + "@" * 5000,
    "a large find root": _LARGE + "find $a " + "-name x -o " * 2000,
    "sources that pile up": "curl a.test " + "| tee /tmp/x | sh " * 5000,
    "a product of braces": "echo " + "{a,b}" * 60,
    "many products of braces": "echo " + ("{a,b}" * 12 + " ") * 5000,
    "a long range": "echo {1..999999999999}{1..999999999999}",
    "nested braces": "echo " + "{a," * 3000 + "}" * 3000,
    "a deep glob": "cat /*/*/*/*/*/*/*/*/*/*/*/*/nothing",
    "a glob that goes back up": "cat /proc/self/root/*/" + "[.]./*/" * 12 + "nothing",
    "nested loops": "for a in {1..9}; do " * 30 + "tool $a" + "; done" * 30,
    "nested empty loops": "for a in {1..9}; do " * 30 + "[[ a ]]" + "; done" * 30,
    "functions that double": chained("f0() { tool; }", "f#() { f@; f@; }", "f#", 60),
    "aliases that double": chained("alias f0=ls", "alias f#='f@; f@'", "f#", 40),
    "a function that calls itself": "f() { f; f; }; f",
    "a script that runs itself": "echo 'sh s; sh s' > s; sh s",
    "a script that sources itself": "echo '. s; . s' > s; . s",
    "an eval of itself": "a='eval $a; eval $a'; eval $a",
    "a trap that sets itself": "f() { trap f EXIT; (f); }; f",
    "nested substitutions for output": "tee " + ">(tee " * 40 + "x" + ")" * 40,
    "nested finds": "find a b " + "-exec find a b " * 60 + "\\;",
    "nested defaults": "a=(1 2); echo " + "${a[@]:-" * 60 + "}" * 60,
    "wrappers": "sudo env nice " * 5000 + "ls",
    "Python that doubles a text": "python3 -c " + shlex.quote(_PYTHON_LARGE + "a = a + a\n" * 60),
    "Python that multiplies": "python3 -c \"import os; os.system('x' * 999999999 * 999999999)\"",
    "Python that replaces": "python3 -c " + shlex.quote(_PYTHON_LARGE + "os.system(a.replace('x', a))"),
    "Python that joins": "python3 -c " + shlex.quote(_PYTHON_LARGE + "os.system(a.join(a))"),
    "Python that copies": "python3 -c "
    + shlex.quote(_PYTHON_LARGE + each("v# = a + '#'", 5000) + "\nos.system(a)"),
    "Python that formats": "python3 -c "
    + shlex.quote(_PYTHON_LARGE + f"os.system('{'{0}' * 5000}'.format(a))"),
    "Python functions that double": "python3 -c "
    + shlex.quote(chained("import os\ndef f0(): os.remove('x')", "def f#(): f@(); f@()", "f#()", 60)),
    "JavaScript that repeats": "node -e \"require('child_process').exec('x'.repeat(1e9).padEnd(999999999))\"",
    "a compressed bomb in SQL": "psql -c 'DELETE FROM t WHERE "
    + "(a OR b) AND (c OR " * 25
    + "d"
    + ")" * 25
    + "'",
}

# By depth.
NESTED = {
    "subshells": lambda depth, inner: "( " * depth + inner + " )" * depth,
    "groups": lambda depth, inner: "{ " * depth + inner + "; }" * depth,
    "substitutions": lambda depth, inner: "echo $(" * depth + inner + ")" * depth,
    "branches": lambda depth, inner: "if a; then " * depth + inner + "; fi" * depth,
    "loops": lambda depth, inner: "while a; do " * depth + inner + "; done" * depth,
    "defaults": lambda depth, inner: "echo " + "${a:-" * (depth - 1) + f"$({inner})" + "}" * (depth - 1),
    "evals": lambda depth, inner: "eval " * (depth - 1) + inner,
    "wrappers": lambda depth, inner: "nice " * (depth - 1) + inner,
    "functions": lambda depth, inner: chained(f"f0() {{ {inner}; }}", "f#() { f@; }", "f#", depth - 2),
}
