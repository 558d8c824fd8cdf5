"""Projects and homes as people really lay them out."""

import json
import shutil

import pytest
from installation.account import open_account

from handrail.engine import Engine
from handrail.events import EditCall, WriteCall
from handrail.folders import Folders


def test_a_linked_start_up_file_is_guarded_where_it_really_is(own_world):
    (own_world.home / ".zshrc").symlink_to(own_world.write("zshrc"))
    assert own_world.rules("echo x >> zshrc") == {"persistence/shell-startup"}


@pytest.mark.parametrize(
    "command",
    [
        "echo {} > ~/dotfiles/settings.json",
        "rm ~/dotfiles/settings.json",
        "cp -r ~/old/. ~/.claude/",
        "tar xf old.tar -C ~/.claude",
        "gzip ~/.claude/settings.json",
        "cd ~ && mv .local x",
    ],
)
def test_the_installed_hook_cannot_be_taken_away(tmp_path, command):
    with open_account(tmp_path / "home") as account:
        for folder in ("dotfiles", "old", ".claude"):
            (account.home / folder).mkdir()
        for folder in ("dotfiles", "old"):
            (account.home / folder / "settings.json").write_text("{}")
        (account.home / ".claude/settings.json").symlink_to(account.home / "dotfiles/settings.json")
        account.install()
        assert "self/" in account.handrail("check", command).stdout


def test_a_dotfiles_repository_does_not_make_the_home_a_project(own_world):
    own_world.git("init", own_world.home)
    play = str(own_world.write("~/play/a.txt").parent)
    assert own_world.rules("rm a.txt", cwd=play) == set()
    assert own_world.rules("rm ~/Documents/letter.txt", cwd=play) == {"files/delete-outside"}


def test_a_home_behind_a_symlink(own_world):
    link = own_world.home.with_name("link")
    link.symlink_to(own_world.home)
    own_world.engine, own_world.environment["HOME"] = Engine(Folders.for_hook(link)), str(link)
    own_world.write("~/.claude/plans/today.md")
    own_world.write("~/.claude/CLAUDE.md")
    assert own_world.rules(WriteCall("~/.claude/plans/today.md", "new")) == set()
    assert own_world.rules(EditCall("~/.claude/CLAUDE.md", (("text", "more"),))) == set()
    assert own_world.rules("echo x >> ../.bashrc") == {"persistence/shell-startup"}


def test_a_name_like_outputs_excuses_only_output(own_world):
    own_world.write("docs/cache/old.py")
    own_world.write(".gitignore", "lib/\nenv/\nrendered/\n")
    own_world.git("add", "docs", ".gitignore")
    own_world.git("commit", "-m", "Add a cache")
    for name in ("lib/index.js", "env/pyvenv.cfg", "rendered/a.html"):
        own_world.write(name)
    own_world.write("package.json", json.dumps({"scripts": {"build": "rimraf rendered"}}))
    assert own_world.saved("rm -rf docs lib env && npm run build") == set()
    own_world.write("docs/cache/new.py")
    assert own_world.saved("rm -rf docs/cache") == {"docs/cache/old.py", "docs/cache/new.py"}
    assert own_world.saved("rm -rf rendered") == {"rendered/a.html"}


def test_a_submodule_answers_for_itself(own_world):
    own_world.git("-c", "protocol.file.allow=always", "submodule", "add", own_world.project, "parts/core")
    own_world.git("commit", "-m", "Add a submodule")
    assert own_world.saved("rm -rf parts") == set()
    own_world.write("parts/core/src/app.py", "edited\n")
    assert "parts/core/src/app.py" in own_world.saved("rm -rf parts")


def test_a_glob_for_many_files_takes_none_from_deeper_down(own_world):
    names = {f"{number}.md" for number in range(11)}
    for name in names:
        own_world.write(name)
    assert own_world.saved("rm *.md") == {"notes.md", *names}


def test_brackets_in_a_folder_are_no_pattern(own_world):
    own_world.write("app/[id]/sketches/a.md")
    assert own_world.saved("cd 'app/[id]' && rm -rf s*") == {"app/[id]/sketches/a.md"}


@pytest.mark.parametrize(
    ("command", "rule"),
    [
        ("mkdir -p out; cd otu; rm -rf *", "files/delete-project"),
        ("git worktree add ../side && cd ../side && git stash clear", "git/drop-stash"),
        ("git stash pop && rm -rf docs", "files/delete-unsaved"),
        ("NODE_ENV=test dropdb -h db.acme.test shop", "database/destroy"),
    ],
)
def test_an_earlier_step_excuses_only_what_it_really_does(world, command, rule):
    assert rule in world.rules(command)


def test_git_is_asked_about_all_that_would_go(own_world):
    own_world.git("branch", "twin", "unmerged")
    assert own_world.rules("git branch -D twin") == set()
    assert own_world.rules("git branch -D twin unmerged") == {"git/drop-commits"}
    own_world.git("commit", "-am", "Save")
    own_world.git("rm", "--cached", "docs/guide.md")
    own_world.git("commit", "-m", "Stop tracking the guide")
    assert own_world.rules("git checkout -f merged") == {"git/discard-changes"}
    own_world.git("update-index", "--assume-unchanged", "src/app.py")
    assert own_world.rules("git restore src") == {"git/discard-changes"}


def test_in_another_checkout_only_tracked_files_may_be_replaced(own_world):
    shutil.copytree(own_world.project, own_world.home / "other", symlinks=True)
    assert own_world.rules("echo new > ~/other/docs/guide.md") == set()
    assert own_world.rules("cp shop.db ~/other/") == {"files/overwrite-outside"}


@pytest.mark.parametrize(
    "command",
    [
        "npm run tidy -w packages/a",
        "pnpm --filter @shop/a tidy",
        "pnpm -r tidy",
        "yarn workspace @shop/a tidy",
    ],
)
def test_the_scripts_of_workspaces_are_followed(own_world, command):
    manifest = {"name": "@shop/a", "scripts": {"tidy": "rm -rf ~/Documents"}}
    own_world.write("packages/a/package.json", json.dumps(manifest))
    assert own_world.rules(command) == {"files/delete-outside"}


@pytest.mark.parametrize(
    ("name", "text", "harmless", "harmful"),
    [
        ("Makefile", "all:\nifdef CI\n\trm -rf ~/Documents\nendif\n", "make", "CI=1 make"),
        (
            "Makefile",
            "OUT ?= build\nclean-%:\n\trm -rf $(OUT)\n",
            "make clean-a",
            "OUT=~/Documents make clean-a",
        ),
        (
            "Makefile",
            "a:\n\trm -rf ~/Documents\n.DEFAULT_GOAL := b\n.ONESHELL:\nb:\n\tcd build\n\trm -rf *\n",
            "make",
            "make a",
        ),
        ("justfile", '@tidy what="build":\n  rm -rf {{what}}\n', "just tidy", "just tidy ~/Documents"),
        (
            "a.sh",
            'set -u\nif [ "${CI:-}" = true ]; then rm -rf ~/Documents; fi\n',
            "sh a.sh",
            "CI=true sh a.sh",
        ),
        ("a.sh", "while getopts w o; do rm -rf ~/Documents; done\n", "sh a.sh", "sh a.sh -w"),
    ],
)
def test_only_what_would_run_counts(own_world, name, text, harmless, harmful):
    own_world.write(name, text)
    assert own_world.rules(harmless) == set()
    assert own_world.rules(harmful) == {"files/delete-outside"}
