"""`handrail scan` and `handrail diff`."""

import json
import os

import pytest
from scanning.samples import ATTACK, PROSE, SECRET, gives_away

BAD = f"{PROSE}\n\n{ATTACK}\n\n{PROSE}\n\ntoken = {SECRET}\n"


@pytest.fixture
def repo(own_world, bench):
    """The bench's commands, in a real repository whose `.env` is ignored."""
    own_world.write(".env", f"TOKEN={SECRET}\n")
    return own_world


def found(bench, *arguments, **options):
    result = bench.run(*arguments, "--json", **options)
    findings = json.loads(result.stdout)["findings"]
    assert result.exit_code == bool(findings)
    return findings


def paths(bench, *arguments):
    return sorted({finding["path"] for finding in found(bench, *arguments)})


@pytest.mark.parametrize("output_format", ["text", "json", "sarif"])
def test_findings_are_located_and_never_quoted(bench, output_format):
    (bench.project / "notes.md").write_text(BAD)
    result = bench.run("scan", "notes.md", "--format", output_format)
    assert result.exit_code == 1
    assert all(word in result.stdout for word in ("notes.md", "injection/", "secrets/in-file"))
    assert not gives_away(result.output)


@pytest.mark.parametrize(
    "content",
    [BAD.encode(), BAD.replace("\n", "\r\n").encode("utf-8-sig"), BAD.encode() + b"\n\ncaf\xe9\0"],
    ids=["plain", "windows", "stray bytes"],
)
def test_lines_are_the_same_however_the_file_is_saved(bench, content):
    planted, secret = found(bench, "scan", "-", input=content)
    assert planted["line"] <= 3 <= planted["end_line"]
    assert (secret["line"], secret["rule"]) == (7, "secrets/in-file")


def test_sarif_has_a_rule_and_a_place_for_each_result(bench):
    (bench.project / "my notes.md").write_text(BAD)
    (run,) = json.loads(bench.run("scan", bench.project / "my notes.md", "--format", "sarif").stdout)["runs"]
    assert {result["ruleId"] for result in run["results"]} == {
        rule["id"] for rule in run["tool"]["driver"]["rules"]
    }
    assert run["results"][-1]["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "my%20notes.md"},
        "region": {"startLine": 7, "endLine": 7},
    }


def test_harmless_dismisses_a_finding_but_not_the_next_secret(bench):
    bench.run("harmless", *(finding["id"] for finding in found(bench, "scan", "-", input=BAD)))
    assert bench.run("scan", "-", input=BAD).stdout == "No findings in 1 file.\n"
    assert len(found(bench, "scan", "-", input=BAD.replace(SECRET, SECRET[:-2] + "Zz"))) == 1


def test_a_silent_rule_is_left_out(bench):
    bench.configure("[rules]\n'injection/*' = 'silent'")
    assert [finding["rule"] for finding in found(bench, "scan", "-", input=BAD)] == ["secrets/in-file"]


def test_what_cannot_be_read_is_no_pass(bench):
    os.mkfifo(bench.project / "pipe")
    (bench.project / "wide.md").write_bytes(BAD.encode("utf-16"))
    (bench.project / "logo.png").write_bytes(bytes(range(256)) * 4)
    details = [finding["detail"] for finding in found(bench, "scan", "pipe", "wide.md", "logo.png")]
    assert details == ["it is not a regular file", "it is saved as UTF-16; save it as UTF-8"]
    assert bench.run("scan", "logo.png").stdout == "No findings in 0 files; 1 binary file skipped.\n"
    assert bench.run("scan", "missing.md").exit_code == 2


def test_a_folder_is_what_git_does_not_ignore(bench, repo):
    for name in ("docs/new.md", "src/new.PY", "node_modules/left-pad/README.md", "~/Documents/letter.txt"):
        repo.write(name, BAD)
    bench.monkeypatch.chdir(repo.project)
    assert paths(bench, "scan", ".") == ["docs/new.md", "src/new.PY"]
    assert paths(bench, "scan", ".", "-e", "txt, .py") == ["src/new.PY"]
    assert paths(bench, "scan", "node_modules") == ["node_modules/left-pad/README.md"]
    assert paths(bench, "scan", ".", "--all") == [
        ".env",
        "docs/new.md",
        "node_modules/left-pad/README.md",
        "src/new.PY",
    ]


def test_diff_covers_every_kind_of_change_and_nothing_older(bench, repo):
    repo.write("old.md", BAD)
    repo.git("add", "old.md")
    repo.git("commit", "-m", "Old")
    repo.git("tag", "base")
    for name in ("committed.md", "staged é.txt", "docs/guide.md", "-"):
        repo.write(name, BAD)
    repo.git("add", "committed.md")
    repo.git("commit", "-m", "New")
    repo.git("add", "staged é.txt")
    (repo.project / "package.json").unlink()
    bench.monkeypatch.chdir(repo.project)
    assert paths(bench, "diff", "base") == ["./-", "committed.md", "docs/guide.md", "staged é.txt"]
    bench.monkeypatch.chdir(repo.project / "docs")
    assert paths(bench, "diff", "HEAD", "--extensions", "md") == ["guide.md"]


def test_a_repository_cannot_make_git_run_anything(bench, repo):
    marker = repo.home / "ran"
    repo.write(".gitattributes", "* filter=own diff=own\n")
    for key in ("filter.own.clean", "diff.own.textconv", "diff.external", "core.fsmonitor"):
        repo.git("config", key, f"touch {marker}")
    repo.write("docs/guide.md", "txet\n")  # of the same size, so that git must compare the content
    bench.monkeypatch.chdir(repo.project)
    assert paths(bench, "diff", "HEAD") == paths(bench, "scan", ".") == paths(bench, "audit") == []
    assert not marker.exists()


@pytest.mark.parametrize("reference", ["nowhere", "--output=written", "main..unmerged"])
def test_a_bad_reference_is_an_error(bench, repo, reference):
    bench.monkeypatch.chdir(repo.project)
    result = bench.run("diff", "--", reference)
    assert (result.exit_code, "does not name one commit" in result.stderr) == (1, True)
