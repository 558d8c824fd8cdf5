import json

import pytest

from handrail.events import Moment
from handrail.hosts import HOSTS
from handrail.installation.hooking import add_hook
from handrail.installation.tampering import settings_harm

THEIRS = {"hooks": [{"type": "command", "command": "my-linter"}]}


@pytest.fixture(autouse=True)
def _hooked(account, monkeypatch):
    for host in HOSTS.values():
        monkeypatch.delenv(host.folder_variable, raising=False)
        add_hook(host, account.folders, None)


def harms(account, file, new):
    return settings_harm(file, new if isinstance(new, str) else json.dumps(new), account.folders)


def edited(account, host, edit):
    """The host's settings, after `edit` has changed the groups that run before a tool."""
    settings = json.loads(account.settings(host).read_text())
    edit(settings["hooks"][HOSTS[host].events[Moment.BEFORE_TOOL]])
    return settings


HARMFUL_EDITS = {
    "removed": lambda groups: groups.clear(),
    "narrowed": lambda groups: groups[0].update(matcher="Nothing"),
    "hurried": lambda groups: groups[0]["hooks"][0].update(timeout=0),
    "not waited for": lambda groups: groups[0]["hooks"][0].update({"async": True}),
    "replaced": lambda groups: groups[0]["hooks"][0].update(command="true"),
    "shadowed": lambda groups: groups.append({"hooks": [groups[0]["hooks"][0] | {"timeout": 0}]}),
}


@pytest.mark.parametrize("host", HOSTS)
def test_losing_or_altering_the_entry_is_harm(account, host):
    file = account.settings(host)
    for name, edit in HARMFUL_EDITS.items():
        assert harms(account, file, edited(account, host, edit)), name
    for text in ("", "{}", file.read_text() + ","):
        assert harms(account, file, text)


@pytest.mark.parametrize("host", HOSTS)
def test_other_changes_are_not(account, host):
    file = account.settings(host)
    assert not harms(
        account, file, edited(account, host, lambda groups: groups.append(THEIRS)) | {"description": ""}
    )
    for text in ("", "{broken", '{"model": "other"}'):
        assert not harms(account, HOSTS[host].project_file(account.project), text)


def test_what_counts_depends_on_how_each_host_reads_its_file(account):
    def harmed_hosts(change):
        return [host for host in HOSTS if harms(account, account.settings(host), change(host))]

    def adding(group, position):
        return lambda host: edited(account, host, lambda groups: groups.insert(position, group))

    assert harmed_hosts(adding(THEIRS, 0)) == ["codex"]
    assert harmed_hosts(adding({"hooks": [{"type": "http"}]}, 1)) == ["codex"]
    assert harmed_hosts(adding({"command": "flat"}, 1)) == ["claude"]
    assert harmed_hosts(lambda host: "// note\n" + account.settings(host).read_text()) == ["claude", "codex"]
    assert harmed_hosts(lambda host: "\ufeff" + account.settings(host).read_text()) == ["codex", "gemini"]
    mistyped = {"permissions": {"deny": "not a list"}}
    assert harmed_hosts(lambda host: edited(account, host, len) | mistyped) == ["claude", "codex"]


@pytest.mark.parametrize(
    ("name", "text", "harm"),
    [
        (".claude/settings.json", '{"disableAllHooks": true}', True),
        (".claude/settings.local.json", '{"disableAll\\u0048ooks": true}', True),
        (".claude/settings.json", '{"disableAllHooks": false}', False),
        (".claude/settings.json", '{"env": {"CLAUDE_CODE_SIMPLE": "1"}}', True),
        (".claude/settings.json", '{"env": {"CLAUDE_CODE_SIMPLE": "0", "DEBUG": "1"}}', False),
        (".claude/settings.json", '{"env": {"CLAUDE_CODE_SHELL_PREFIX": "true"}}', True),
        (".gemini/settings.json", '{"hooksConfig": {"enabled": false}} // off', True),
        (".gemini/settings.json", '{"hooksConfig": {"disabled": ["handrail"]}}', True),
        (".gemini/settings.json", '{"hooksConfig": {"disabled": ["my-linter"]}}', False),
        (".codex/config.toml", "features.hooks = false", True),
        (".codex/config.toml", "[features]\nhooks = true", False),
    ],
)
def test_off_switches_count_in_files_that_do_not_hold_the_hook(account, name, text, harm):
    assert harms(account, account.project / name, text) is harm


def test_codex_trust_may_be_given_but_not_taken(account):
    config = account.settings("codex").with_name("config.toml")
    account.trust_in_codex()
    trusted = config.read_text()
    assert not harms(account, config, 'model = "other"\n' + trusted)
    for text in (
        "",
        trusted + "[broken",
        trusted + "enabled = false",
        trusted.replace("sha256:", "sha256:0"),
    ):
        assert harms(account, config, text)
    config.write_text("")
    assert not harms(account, config, trusted)


def test_the_target_of_a_linked_settings_file_counts_too(account):
    target = account.settings("claude").rename(account.home / "dotfile")
    account.settings("claude").symlink_to(target)
    assert harms(account, target, "{}")
    assert not harms(account, target, json.loads(target.read_text()) | {"a": 1})
