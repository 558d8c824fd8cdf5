"""Adding the hook to settings files as users keep them, and taking it out again."""

import json
import stat
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from handrail.events import Moment
from handrail.folders import Folders
from handrail.hosts import HOSTS, codex
from handrail.hosts.host import Entry
from handrail.hosts.settings_files import SettingsError, parse
from handrail.installation.entries import handler_for, missing_events, with_entries, without_entries
from handrail.installation.hooking import add_hook, remove_hook

THEIRS = {"matcher": "Bash", "hooks": [{"type": "command", "command": "my-linter"}]}
SETTINGS = {"model": "é", "permissions": {"deny": ["Read(.env)"]}, "hooks": {"PreToolUse": [THEIRS]}}
LAYOUTS = {
    "indented": json.dumps(SETTINGS, indent=2) + "\n",
    "tabs": json.dumps(SETTINGS, indent="\t", ensure_ascii=False),
    "one line": json.dumps(SETTINGS),
    "crlf": json.dumps(SETTINGS, indent=4).replace("\n", "\r\n") + "\r\n",
    "empty object": "{}\n",
}
COMMENTED = """// Mine
{
  "url": "https://example.com/*not a comment*/", // why
  "hooks": {
    /* none yet */
  }
  // last words
}
"""


@pytest.fixture
def folders(tmp_path, monkeypatch):
    for host in HOSTS.values():
        monkeypatch.delenv(host.folder_variable, raising=False)
    return Folders.for_hook(tmp_path)


def write_settings(host, folders, text):
    file = HOSTS[host].user_file(folders.home, {})
    file.parent.mkdir(exist_ok=True)
    file.write_bytes(text.encode(errors="surrogateescape"))
    return file


def test_the_entrys_text_is_fixed_as_is_the_hash_that_codex_saved_for_it():
    folders = Folders.for_hook(Path("/tmp/h1"))
    handler = handler_for(HOSTS["codex"], Moment.BEFORE_TOOL, folders, shared=False)
    assert handler["onFailure"] == "block"
    saved = "sha256:4277551a83b3394be7b18cf1e906986d68e6ec65503ed73fee188d2aca27a29a"
    assert codex.trust_hash(Entry(Path(), "PreToolUse", 0, 0, handler)) == saved
    command = handler_for(HOSTS["claude"], Moment.PROMPT, folders, shared=True)["command"]
    launcher = "~/.local/share/handrail/hook"
    assert (
        command == f"unset -f echo test; test -x {launcher} && set -- claude prompt && . {launcher}; exit 0"
    )


@pytest.mark.parametrize(
    ("host", "text"),
    [
        *(pytest.param(host, text, id=f"{host}-{name}") for host in HOSTS for name, text in LAYOUTS.items()),
        pytest.param("claude", "\ufeff" + LAYOUTS["crlf"], id="byte order mark"),
        pytest.param("gemini", COMMENTED, id="comments"),
    ],
)
def test_install_is_idempotent_and_uninstall_gives_back_the_very_bytes(folders, host, text):
    file = write_settings(host, folders, text)
    file.chmod(0o640)
    assert add_hook(HOSTS[host], folders, None).backup.read_bytes() == text.encode()
    assert not missing_events(parse(file.read_text(), file, True), file, HOSTS[host], folders)
    assert not add_hook(HOSTS[host], folders, None).changed
    remove_hook(HOSTS[host], folders, None)
    assert (file.read_bytes(), stat.S_IMODE(file.stat().st_mode)) == (text.encode(), 0o640)


JSON = st.recursive(
    st.none() | st.integers() | st.text('ab"\\/*,:{}[] \n'),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text('ab"/', max_size=3), inner, max_size=3)
    ),
    max_leaves=8,
)


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(st.dictionaries(st.text("ab", max_size=2), JSON, max_size=3), st.sampled_from([None, 0, 2, "\t"]))
def test_any_other_settings_survive(others, indent):
    host, file, folders = HOSTS["gemini"], Path("settings.json"), Folders.for_hook(Path("/home/it's me"))
    text = json.dumps(others, indent=indent)
    hooked = with_entries(text, file, host, folders, shared=False)
    assert json.loads(hooked) == others | {"hooks": json.loads(hooked)["hooks"]}
    assert without_entries(hooked, file, host) == text


@pytest.mark.parametrize(
    ("host", "text", "cause"),
    [
        ("claude", '{\n"permissions": {"deny": ["x"]},\n}', "not valid JSON .line [23]"),
        ("claude", COMMENTED, "holds a comment"),
        ("codex", "[]", "JSON object"),
        ("codex", '{"hooks": []}', "not an object"),
        ("gemini", '{"hooks": {"BeforeTool": {}}}', "not a list"),
        ("gemini", '{"a": NaN}', "NaN"),
        ("gemini", '{"a": "\udce9"}', "not UTF-8"),
    ],
)
def test_a_file_that_the_host_could_not_use_is_left_untouched(folders, host, text, cause):
    file = write_settings(host, folders, text)
    with pytest.raises(SettingsError, match=cause):
        add_hook(HOSTS[host], folders, None)
    assert file.read_text(errors="surrogateescape") == text
    assert list(file.parent.iterdir()) == [file]


@pytest.mark.parametrize("text", ["", " \n", "\ufeff{}", "// only a comment"])
def test_a_file_without_settings_is_hooked(folders, text):
    file = write_settings("gemini", folders, text)
    add_hook(HOSTS["gemini"], folders, None)
    assert "BeforeTool" in parse(file.read_text(), file, True)["hooks"]
    assert "\ufeff" not in file.read_text()


def test_a_symlinked_file_stays_a_link(folders):
    file = write_settings("claude", folders, LAYOUTS["indented"])
    target = file.rename(folders.home / "dotfile")
    file.symlink_to(target)
    add_hook(HOSTS["claude"], folders, None)
    assert (file.is_symlink(), "handrail" in target.read_text()) == (True, True)
    remove_hook(HOSTS["claude"], folders, None)
    assert (file.is_symlink(), target.read_text()) == (True, LAYOUTS["indented"])


def test_a_file_that_install_created_goes_again(folders):
    file = add_hook(HOSTS["codex"], folders, None).file
    remove_hook(HOSTS["codex"], folders, None)
    assert not file.parent.exists()


def test_altered_and_doubled_entries_are_repaired(folders):
    file = add_hook(HOSTS["claude"], folders, None).file
    installed, altered = json.loads(file.read_text()), json.loads(file.read_text())
    altered["hooks"]["PreToolUse"][0]["hooks"][0]["timeout"] = 1
    altered["hooks"]["PostToolUse"][0]["matcher"] = "Bash"
    altered["hooks"]["SessionStart"] *= 2
    file.write_text(json.dumps(altered))
    add_hook(HOSTS["claude"], folders, None)
    assert json.loads(file.read_text()) == installed


def test_the_users_codex_hooks_keep_their_places_and_with_them_their_trust(folders):
    file = write_settings("codex", folders, LAYOUTS["indented"])
    add_hook(HOSTS["codex"], folders, None)
    hooked = json.loads(file.read_text())
    hooked["hooks"]["PreToolUse"].append(THEIRS)
    file.write_text(json.dumps(hooked))
    remove_hook(HOSTS["codex"], folders, None)
    assert json.loads(file.read_text())["hooks"] == {"PreToolUse": [THEIRS, {"hooks": []}, THEIRS]}
