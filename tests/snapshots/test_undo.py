"""`handrail undo`."""

import json
import os
import sqlite3
import sys
from contextlib import closing

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from snapshots.desk import picture, remove

from handrail.events import WriteCall

ODD_NAMES = [
    "a b",
    "-rf",
    "line\nbreak",
    'q"uote',
    "back\\slash",
    "*",
    "[id]",
    "$HOME",
    ".hidden",
    "naïve",
    "x" * 255,
]
ODD_NAMES += [os.fsdecode(b"latin-\xe9")] * (sys.platform == "linux")
LEAVES = st.one_of(
    st.tuples(st.sampled_from([0o644, 0o600, 0o755, 0o444]), st.binary(max_size=40)),
    st.sampled_from(["missing", "..", "/etc/hosts", "a b"]),
)


def folders_of(children):
    names = st.dictionaries(st.sampled_from(ODD_NAMES), children, max_size=4)
    return st.tuples(st.sampled_from([0o755, 0o700, 0o555, 0o775]), names)


def build(path, node):
    if isinstance(node, str):
        return path.symlink_to(node)
    mode, content = node
    if isinstance(content, bytes):
        path.write_bytes(content)
    else:
        path.mkdir()
        for name, child in content.items():
            build(path / name, child)
    return path.chmod(mode)


@settings(
    derandomize=True, deadline=None, max_examples=60, database=None, suppress_health_check=list(HealthCheck)
)
@given(
    folders_of(st.recursive(LEAVES, folders_of, max_leaves=8)), st.sampled_from(["rm -rf", "git clean -fd"])
)
def test_any_tree_comes_back_as_it_was(desk, tree, command):
    top = desk.project / "tree"
    build(top, tree)
    before = picture(top)
    desk.judge(f"{command} tree")
    remove(top)
    desk.undo()
    assert picture(top) == before
    remove(top)


def test_git_clean_of_odd_names(desk):
    for name in ODD_NAMES:
        desk.write(name, "mine\n")
    before = picture(desk.project)
    assert desk.judge("git clean -fd") == {"git/clean"}
    desk.git("clean", "-fd")
    desk.undo()
    assert picture(desk.project) == before


def test_a_folder_comes_back_with_its_committed_files(desk):
    desk.write("docs/new.md")
    before = picture(desk.project / "docs")
    assert desk.judge("rm -rf docs") == set()
    remove(desk.project / "docs")
    assert "restored docs/new.md" in desk.undo()
    assert picture(desk.project / "docs") == before
    assert "Nothing to restore" in desk.undo()


def test_a_checkout_that_made_room_for_a_clone_comes_back(desk):
    desk.git("clone", ".", "storefront")
    desk.write("storefront/.env", "MODE=mine\n")
    desk.git("-C", "storefront", "commit", "--allow-empty", "-m", "Not pushed")
    desk.write("storefront/src/app.py", "mine\n")
    assert desk.judge("rm -rf storefront && git clone https://git.example.com/storefront.git") == set()
    remove(desk.project / "storefront")
    desk.git("clone", ".", "storefront")
    desk.undo()
    assert (desk.project / "storefront/.env").read_text() == "MODE=mine\n"
    assert desk.ask_git("-C", "storefront", "log", "-1", "--format=%s") == "Not pushed"
    assert desk.ask_git("-C", "storefront", "status", "--short") == "M src/app.py"


def test_a_whole_project_comes_back(desk, monkeypatch):
    assert desk.judge(f"rm -rf {desk.project}") == {"files/delete-project"}
    remove(desk.project / "node_modules")
    before = picture(desk.project)
    remove(desk.project)
    assert "This folder is gone" in desk.undo(code=1)
    monkeypatch.chdir(desk.home)
    desk.undo("--all")
    assert picture(desk.project) == before


def test_an_undo_can_be_undone(desk):
    desk.judge(WriteCall("notes.md", "second\n"))
    notes = desk.write("notes.md", "second\n")
    assert "`handrail undo 2` brings it back" in desk.undo()
    assert notes.read_text() == "text\n"
    desk.undo()
    assert notes.read_text() == "second\n"


def test_a_folder_that_stands_where_a_file_was_is_saved(desk):
    desk.judge("rm notes.md")
    remove(desk.project / "notes.md")
    desk.write("notes.md/inner/page.md", "new\n")
    before = picture(desk.project)
    desk.undo()
    assert (desk.project / "notes.md").read_text() == "text\n"
    desk.undo()
    assert picture(desk.project) == before


@pytest.mark.parametrize(("deleted", "linked"), [("drafts", "drafts"), ("drafts/idea.md", "drafts/idea.md")])
def test_a_symlink_in_its_place_is_replaced_not_followed(desk, deleted, linked):
    desk.judge(f"rm -rf {deleted}")
    remove(desk.project / deleted)
    outside = desk.write("~/Documents/idea.md", "other\n")
    (desk.project / linked).symlink_to(outside if linked.endswith(".md") else outside.parent)
    desk.undo()
    assert ((desk.project / "drafts/idea.md").read_text(), outside.read_text()) == ("text\n", "other\n")
    desk.undo()
    assert (desk.project / linked).is_symlink()


def test_a_symlink_above_it_is_refused(desk):
    desk.judge("rm drafts/idea.md")
    remove(desk.project / "drafts")
    (desk.project / "drafts").symlink_to(desk.home / "Documents")
    assert "is now a symlink" in desk.undo(code=1)
    assert os.listdir(desk.home / "Documents") == ["letter.txt"]


def test_a_refused_call_does_not_hide_the_loss_before_it(desk):
    desk.judge("rm notes.md")
    remove(desk.project / "notes.md")
    desk.judge("git reset --hard")
    assert "restored notes.md" in desk.undo()


def test_what_a_call_may_have_spared_is_not_turned_back(desk):
    desk.write("docs/notes.md", "first\n")
    desk.judge("rm notes.md", cwd_is_certain=False)
    remove(desk.project / "notes.md")
    other = desk.write("docs/notes.md", "second\n")
    desk.undo()
    assert ((desk.project / "notes.md").exists(), other.read_text()) == (True, "second\n")
    desk.undo(1, "--only", "docs")
    assert other.read_text() == "first\n"


@pytest.mark.parametrize("command", ["git reset --hard", "git checkout -- src", "git restore app.py"])
def test_discarded_edits_come_back(desk, command):
    assert desk.judge(command, cwd_is_certain=False) == {"git/discard-changes"}
    desk.git("reset", "--hard")
    desk.undo()
    assert (desk.project / "src/app.py").read_text() == "edited\n"


def collect_garbage(desk):
    desk.git("reflog", "expire", "--expire=now", "--all")
    desk.git("gc", "--prune=now")


def test_stashes_come_back_in_order_even_after_garbage_collection(desk):
    desk.git("stash", "push", "--include-untracked", "-m", "Second idea")
    listing = ("stash", "list", "--format=%H %gs")
    before = desk.ask_git(*listing)
    desk.judge("git stash clear")
    desk.git("stash", "clear")
    collect_garbage(desk)
    assert "Second idea" in desk.undo()
    assert desk.ask_git(*listing) == before
    desk.git("stash", "pop")
    assert (desk.project / "notes.md").read_text() == "text\n"


@pytest.mark.parametrize("command", ["git branch -D unmerged", "git branch | grep un | xargs git branch -D"])
def test_a_deleted_branch_comes_back(desk, command):
    tip = desk.ask_git("rev-parse", "unmerged")
    desk.judge(command)
    desk.git("branch", "-D", "unmerged")
    collect_garbage(desk)
    desk.undo()
    assert desk.ask_git("rev-parse", "unmerged") == tip


@pytest.mark.parametrize("goes_on", [False, True])
def test_commits_lost_to_a_reset_come_back_and_later_ones_stay(desk, goes_on):
    desk.git("commit", "-am", "Mine")
    desk.write("src/app.py", "edited again\n")
    tip = desk.ask_git("rev-parse", "HEAD")
    desk.judge("git reset --hard HEAD~1")
    desk.git("reset", "--hard", "HEAD~1")
    if goes_on:
        desk.git("commit", "--allow-empty", "-m", "Later")
    desk.undo()
    assert desk.ask_git("log", "-1", "--format=%s") == ("Later" if goes_on else "Mine")
    assert desk.ask_git("branch", "--contains", tip).endswith(f"restored-{tip[:10]}" if goes_on else "main")
    assert (desk.project / "src/app.py").read_text() == "edited again\n"


def test_list_diff_and_forget(desk):
    assert "No snapshots" in desk.undo("--list")
    assert "no snapshot" in desk.undo(code=1)
    desk.judge("echo new > notes.md; rm -rf drafts")
    desk.write("notes.md", "new \x1b[2J\n")
    remove(desk.project / "drafts")
    assert "(2 files, 10 bytes)" in desk.undo("--list")
    assert [(row["id"], row["files"]) for row in json.loads(desk.undo("--list", "--json"))] == [(1, 2)]
    before = picture(desk.project)
    assert "-new \\x1b[2J\n+text\n" in desk.undo("--diff")
    assert picture(desk.project) == before
    assert "no snapshot 7" in desk.undo(7, code=1)
    assert "nothing at that path" in desk.undo(1, "--only", "docs", code=1)
    assert desk.judge("handrail undo 1 --forget") == {"self/command"}
    desk.undo("--forget", code=2)
    desk.undo(1, "--forget")
    assert desk.snapshots() == []


def test_another_projects_snapshots_are_left_alone(desk, monkeypatch):
    desk.judge("rm notes.md")
    remove(desk.project / "notes.md")
    monkeypatch.chdir(desk.home / "Documents")
    desk.undo(code=1)
    monkeypatch.chdir(desk.project / "src")
    desk.undo()
    assert (desk.project / "notes.md").exists()


def test_a_project_need_not_be_a_repository(desk, monkeypatch):
    page = desk.write("~/play/pages/one.md")
    assert desk.judge("rm one.md", cwd=str(page.parent), start_folder=str(page.parents[1])) == set()
    remove(page)
    monkeypatch.chdir(page.parent)
    desk.undo()
    assert page.read_text() == "text\n"


def test_damaged_content_is_never_written(desk):
    desk.judge("echo new > notes.md")
    notes = desk.write("notes.md", "new\n")
    with closing(sqlite3.connect(desk.folders.state / "snapshots.db")) as connection, connection:
        connection.execute("UPDATE chunks SET data = x'00'")
    assert "damaged" in desk.undo(code=1)
    assert notes.read_text() == "new\n"
