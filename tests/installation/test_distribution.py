"""Handrail away from its checkout. These tests fetch its dependencies from the package index."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from installation.account import DISCARDS_WORK, is_running, wait_until

PROJECT = Path(__file__).parents[2]
UV = Path(sys.executable).with_name("uv")
SHIPPED = ("LICENSE", "README.md", "constraints.txt", "install.py", "pyproject.toml")

pytestmark = pytest.mark.xdist_group("distribution")


@pytest.fixture(scope="module")
def index_access(tmp_path_factory):
    """The variables with which this user reaches the index, and one cache for all these tests."""
    words = ("PIP_", "UV_", "PROXY", "CERT", "CA_BUNDLE")
    kept = {name: value for name, value in os.environ.items() if any(word in name.upper() for word in words)}
    cache = tmp_path_factory.mktemp("cache")
    return kept | {"PIP_CACHE_DIR": str(cache / "pip"), "UV_CACHE_DIR": str(cache / "uv")}


@pytest.fixture
def source(account):
    """A repository that holds the working tree's sources."""
    folder = account.home / "source"
    shutil.copytree(PROJECT / "src", folder / "src", ignore=shutil.ignore_patterns("__pycache__"))
    for name in (*SHIPPED, ".gitignore"):
        shutil.copy(PROJECT / name, folder)
    for command in (["init"], ["add", "."], ["commit", "-m", "Start"]):
        account.git("-C", folder, "-c", "user.name=Dev", "-c", "user.email=dev@example.com", *command)
    return folder


@pytest.fixture
def run(account, index_access):
    def succeed(*argv, **options):
        done = account.run(*argv, env=index_access, **options)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return succeed


def build_wheel(run, source):
    run(UV, "build", "--wheel", "--python", sys.executable, "--out-dir", source.parent, source)
    return next(source.parent.glob("*.whl"))


def assert_guarded(account):
    assert (account.decision("ls"), account.decision(DISCARDS_WORK)) == ("silent", "ask")
    assert account.handrail("doctor").returncode == 0


def test_the_install_script_installs_upgrades_and_survives_a_failed_upgrade(account, source, run):
    account.settings("claude").parent.mkdir()
    script = [sys.executable, source / "install.py"]
    assert "Self-test passed" in run(*script)
    account.command = [account.home / ".local" / "bin" / "handrail"]
    assert_guarded(account)
    entries = account.settings("claude").read_bytes()
    pid = json.loads(account.handrail("daemon", "status", "--json").stdout)["pid"]

    (source / "src" / "handrail" / "__init__.py").write_text('__version__ = "999"\n')
    run(*script)
    wait_until(lambda: not is_running(pid))
    assert account.settings("claude").read_bytes() == entries

    (source / "pyproject.toml").write_text("broken")
    with pytest.raises(subprocess.CalledProcessError):
        account.run(*script, check=True)
    shutil.rmtree(source)
    assert account.handrail("--version").stdout == "handrail 999\n"
    assert len(list((account.folders.data / "environments").iterdir())) == 1
    assert_guarded(account)


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_it_guards_when_installed_from(account, source, run, origin):
    requirement = build_wheel(run, source) if origin == "wheel" else f"git+{source.as_uri()}"
    environment = account.home / "environment"
    run(UV, "venv", "--python", sys.executable, environment)
    run(UV, "pip", "install", "--python", environment, requirement)
    shutil.rmtree(source)
    account.command = [environment / "bin" / "handrail"]
    account.install()
    assert_guarded(account)


def test_uvx_serves_a_runner_with_no_install(account, source, run):
    uvx = [UV.with_name("uvx"), "--quiet", "--python", sys.executable, "--from", build_wheel(run, source)]

    def answer(command):
        return run(*uvx, "handrail", "hook", input=json.dumps(account.payload("codex", command)))

    assert answer("ls") == ""
    pid = account.daemon_pid()
    assert json.loads(answer(DISCARDS_WORK))["hookSpecificOutput"]["permissionDecision"] == "deny"
    assert pid
    assert account.daemon_pid() == pid
    assert not account.folders.data.exists()
    assert "in uv's cache" in run(*uvx, "handrail", "install", "--host", "claude")
