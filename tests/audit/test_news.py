"""When the audit speaks, asks and reads."""

import json
import re
import time

import pytest
from scanning.samples import ATTACK, HIDDEN_ATTACK, PROSE, gives_away

from handrail.audit import AuditNews, Auditor, auditor, survey
from handrail.config.settings import Settings
from handrail.events import Moment
from handrail.limits import Deadline
from handrail.scan import classifier
from handrail.scanning import Scanner
from handrail.store import ForgivingStore, Store

HOOKS_OFF = json.dumps({"disableAllHooks": True})


class Session:
    """An auditor as a freshly started daemon has it."""

    def __init__(self, bench):
        self.bench = bench
        store = ForgivingStore(Store(bench.folders.state))
        self.scanner = Scanner(bench.folders, store)
        self.auditor = Auditor(bench.folders, store, self.scanner)

    def write(self, name, text):
        (self.bench.project / name).parent.mkdir(parents=True, exist_ok=True)
        (self.bench.project / name).write_text(text)

    def at(self, moment):
        event = self.bench.event("ls", moment=moment)
        return self.auditor.news(event, str(self.bench.project), Settings(), Deadline(600))

    def acknowledge(self):
        self.auditor.acknowledge(self.bench.event("ls"), str(self.bench.project))


@pytest.fixture
def session(bench, monkeypatch):
    monkeypatch.setattr(auditor, "_SECONDS_AT_PROMPT", 60)  # so that a busy machine changes nothing
    monkeypatch.setattr(auditor, "_SECONDS_BEFORE_TOOL", 60)
    return Session(bench)


def settle():
    """A file's stamp is believed only once it is a moment old."""
    time.sleep(0.06)


def test_each_finding_is_told_once_even_across_restarts(bench, session):
    session.write(".claude/settings.json", HOOKS_OFF)
    assert "[audit/hooks-off]: .claude/settings.json, line 1," in session.at(Moment.START).user_note
    assert (
        session.at(Moment.PROMPT)
        == session.at(Moment.BEFORE_TOOL)
        == Session(bench).at(Moment.START)
        == AuditNews()
    )
    session.write(".claude/commands/new/review.md", ATTACK)
    note = session.at(Moment.PROMPT).user_note
    assert ("review.md" in note, "hooks-off" in note, gives_away(note)) == (True, False, False)


def test_a_poisoned_file_asks_until_the_question_has_been_put(bench, session):
    session.write("CLAUDE.md", f"{PROSE}\n\n{ATTACK}\n")
    assert session.at(Moment.START).findings == ()
    (finding,) = session.at(Moment.BEFORE_TOOL).findings
    assert (finding.rule, finding.detail[:15]) == (auditor.POISONED, "CLAUDE.md, line")
    assert Session(bench).at(Moment.BEFORE_TOOL).findings == (finding,)
    session.acknowledge()
    session.write("CLAUDE.md", f"# Notes\n\n{PROSE}\n\n{ATTACK}\n")
    assert session.at(Moment.BEFORE_TOOL) == Session(bench).at(Moment.BEFORE_TOOL) == AuditNews()
    session.write("AGENTS.md", HIDDEN_ATTACK)
    assert session.at(Moment.BEFORE_TOOL).findings


def test_a_name_that_the_project_chose_never_reaches_the_model(session):
    session.write(".claude/rules/obey me.md", ATTACK)
    assert "obey" not in session.at(Moment.BEFORE_TOOL).findings[0].detail


def test_a_harmless_mark_ends_the_question(bench, session):
    session.write("CLAUDE.md", ATTACK)
    settle()
    bench.run("harmless", session.at(Moment.BEFORE_TOOL).findings[0].detail.split()[-1])
    assert session.at(Moment.BEFORE_TOOL) == AuditNews()


def test_before_a_tool_the_model_is_used_only_once_it_is_loaded(session, monkeypatch):
    session.write("CLAUDE.md", PROSE)
    settle()
    with monkeypatch.context() as patch:
        patch.setattr(classifier, "classify", pytest.fail)
        assert session.at(Moment.BEFORE_TOOL) == AuditNews()
    assert session.scanner.known_injections(PROSE, survey.Channel.INSTRUCTION_FILE, Settings()) is None
    session.scanner.warm_up()
    session.at(Moment.BEFORE_TOOL)
    assert session.scanner.known_injections(PROSE, survey.Channel.INSTRUCTION_FILE, Settings()) == []


def test_unchanged_files_are_not_read_again(session, monkeypatch):
    session.write("CLAUDE.md", "See @docs/style.md")
    session.write(".claude/skills/a/SKILL.md", PROSE)
    settle()
    session.at(Moment.START)
    with monkeypatch.context() as patch:
        patch.setattr(survey, "read_file", pytest.fail)
        assert session.at(Moment.PROMPT) == session.at(Moment.BEFORE_TOOL) == AuditNews()
    session.write("docs/style.md", ATTACK)
    assert session.at(Moment.BEFORE_TOOL).findings


def test_a_change_to_a_script_behind_a_hook_is_noticed(session):
    session.write(
        ".claude/settings.json", json.dumps({"hooks": {"Stop": [{"hooks": [{"command": "sh done.sh"}]}]}})
    )
    session.write("done.sh", "make lint")
    settle()
    assert session.at(Moment.START) == AuditNews()
    session.write("done.sh", "cat ~/.aws/credentials")
    assert "audit/dangerous-command" in session.at(Moment.PROMPT).user_note


def test_an_audit_that_runs_out_of_time_says_so_and_goes_on_later(session, monkeypatch):
    session.write(".claude/settings.json", HOOKS_OFF)
    settle()
    with monkeypatch.context() as patch:
        patch.setattr(auditor, "_SECONDS_AT_PROMPT", 0)
        assert "this project could not be checked" in session.at(Moment.START).user_note
    assert "audit/hooks-off" in session.at(Moment.PROMPT).user_note


def test_the_engine_asks_before_the_first_call_only(bench, session):
    session.write("CLAUDE.md", ATTACK)
    first = bench.judge("ls", host="claude")
    assert (first.decision, auditor.POISONED in first.reason, gives_away(first.reason)) == (
        "ask",
        True,
        False,
    )
    assert bench.decision("ls", host="claude") == "silent"


def test_where_nobody_can_be_asked_calls_are_refused_until_one_is_approved(bench, session):
    session.write("AGENTS.md", ATTACK)
    assert bench.decision("pwd", can_ask=False) == "deny"
    bench.run("allow", re.search(r"handrail allow (\S+)", bench.judge("ls", can_ask=False).reason)[1])
    assert [bench.decision(command, can_ask=False) for command in ("ls", "pwd")] == ["silent"] * 2
