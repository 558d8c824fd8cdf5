import json
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from engine.bench import ASKS, DENIED, TOUCHES_HANDRAIL

from handrail import effects, guards
from handrail.events import Moment
from handrail.hook import Hook
from handrail.hosts.payload import Caller
from handrail.store import Store
from handrail.store.database import Database
from handrail.verdicts import Finding, Verdict


def explode(*_):
    raise RuntimeError("text from the call")


def test_an_ordinary_call_gets_no_message(bench):
    assert bench.judge("ls -la") == Verdict()


def test_a_question_names_handrail_the_rule_and_a_safer_way(bench):
    assert bench.judge(ASKS).reason == (
        "Handrail [custom/ask]: this call matches an ask pattern in Handrail's config (pattern 1). "
        "Reach the goal another way, or leave this step to the user."
    )


def test_the_strictest_finding_decides_and_all_are_kept(bench):
    verdict = bench.judge(f"{ASKS}; {DENIED}", can_ask=False)
    assert verdict.decision == "deny"
    assert [finding.rule for finding in verdict.findings] == ["custom/deny", "custom/ask"]
    assert "handrail allow" not in verdict.reason


def test_an_override_by_id_beats_one_by_category(bench):
    bench.configure('[rules]\n"custom/deny" = "ask"\n"custom/*" = "silent"')
    assert bench.judge(ASKS) == Verdict()
    assert bench.decision(DENIED) == "ask"


def test_observe_stops_nothing_and_records_no_content(bench):
    bench.configure('preset = "observe"')
    hook, caller = Hook(bench.folders), Caller(environment={}, cwd=str(bench.project))
    for command in (f"{ASKS} zebra", DENIED, "ls"):
        payload = json.dumps({"tool_name": "Bash", "tool_input": {"command": command}})
        assert hook.decide(payload.encode(), caller).reply == {}
    observed = json.loads(bench.run("status", "--json").stdout)["observed"]
    assert (observed["would_ask"], observed["would_deny"]) == (1, 1)
    assert observed["rules"] == {"custom/ask": 1, "custom/deny": 1}
    assert b"zebra" not in bench.saved_bytes()


@pytest.mark.parametrize("arguments", [("pause", "10m"), ("ignore",)])
def test_off_duty_only_handrail_itself_is_guarded(bench, arguments):
    bench.run(*arguments)
    assert bench.decision(DENIED) == "silent"
    assert bench.decision("echo 'unclosed") == "silent"
    assert bench.decision(TOUCHES_HANDRAIL) == "deny"
    assert bench.decision(f"{TOUCHES_HANDRAIL}\necho 'unclosed") != "silent"


def test_a_pause_runs_out(bench):
    bench.run("pause", "10m")
    bench.skip_ahead(601)
    assert bench.decision(DENIED) == "deny"


def test_moving_into_or_out_of_an_ignored_project_is_no_way_around_the_checks(bench):
    ignored, project = str(bench.new_project("ignored")), str(bench.project)
    bench.run("ignore", ignored)
    assert bench.decision(DENIED, start_folder=ignored, cwd=ignored) == "silent"
    assert bench.decision(DENIED, start_folder=project, cwd=ignored) == "deny"
    assert bench.decision(DENIED, start_folder=ignored, cwd=project) == "deny"


def test_an_ignored_parent_covers_projects_seen_earlier_but_not_chosen_ones(bench):
    inside, beside = str(bench.new_project("home/play/a")), str(bench.new_project("home/playground"))
    bench.judge("ls", cwd=inside)
    bench.configure("[projects]\nignore_under = ['~/play/']")
    assert bench.decision(DENIED, cwd=inside) == "silent"
    assert bench.decision(DENIED, cwd=beside) == "deny"
    bench.run("monitor", inside)
    assert bench.decision(DENIED, cwd=inside) == "deny"


def test_ask_first_asks_once_a_session_and_guards_meanwhile(bench):
    bench.configure("[projects]\nask_first = true")

    def note(session):
        return bench.judge("", moment=Moment.PROMPT, session=session).model_note

    assert "`handrail monitor` or `handrail ignore`" in note("first")
    assert not note("first")
    assert bench.decision(DENIED) == "deny"
    assert note("second")
    bench.run("monitor")
    assert not note("third")


def test_a_crash_asks_and_quotes_nothing(bench, monkeypatch):
    monkeypatch.setattr(effects, "analyse", explode)
    verdict = bench.judge("ls")
    assert verdict.decision == "ask"
    assert (
        "[check/unfinished]: this call could not be checked (an internal error, RuntimeError)"
        in verdict.reason
    )
    assert bench.decision(DENIED) == "deny"


def test_a_crash_in_the_policy_stops_tools_but_not_prompts(bench, monkeypatch):
    monkeypatch.setattr("handrail.engine.pause_end", explode)
    assert bench.decision("ls") == "ask"
    assert bench.decision("ls", can_ask=False) == "deny"
    assert bench.decision("", moment=Moment.PROMPT) == "silent"


def test_a_finding_without_a_rule_is_not_a_pass(bench, monkeypatch):
    monkeypatch.setattr(guards, "judge_effects", lambda *_: [Finding("no/such-rule")])
    assert [finding.rule for finding in bench.judge("ls").findings] == ["check/unfinished"]


@pytest.mark.parametrize(
    ("moment", "decision"),
    [(Moment.BEFORE_TOOL, "ask"), (Moment.AFTER_TOOL, "deny"), (Moment.PROMPT, "silent")],
)
def test_an_unchecked_event(bench, moment, decision):
    verdict, _ = bench.engine.unchecked(bench.event("", moment=moment), "the payload is broken", b"{")
    assert verdict.decision == decision
    assert ("the payload is broken" in verdict.reason) == (decision != "silent")


@pytest.mark.parametrize("cwd", ["", "relative", "/no/such/folder", "/a\0b", "/caf\udce9", "/" + "x" * 5000])
def test_odd_working_folders(bench, cwd):
    assert "[custom/deny]" in bench.judge(DENIED, cwd=cwd).reason
    assert "handrail allow" in bench.judge(ASKS, cwd=cwd, can_ask=False).reason


def test_preview_saves_nothing(bench):
    assert bench.engine.preview(bench.event(ASKS, can_ask=False)).decision == "deny"
    assert not bench.folders.state.exists()


def test_firing_is_recorded_without_a_write_on_each_call(bench, monkeypatch):
    bench.judge("ls")
    assert list(Store(bench.folders.state).last_fired()) == ["codex"]
    monkeypatch.setattr(Database, "write", explode)
    assert bench.judge("ls") == Verdict()


def test_threads_share_an_engine(bench):
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(bench.decision, ["ls", ASKS, DENIED] * 20)) == ["silent", "ask", "deny"] * 20


def test_a_home_that_cannot_be_written(bench):
    (bench.folders.home / ".local").write_text("a file where a folder should be")
    assert "Cannot save the state" in bench.judge("ls").user_note
    assert bench.judge("ls") == Verdict()
    refused = bench.judge(ASKS, can_ask=False)
    assert refused.decision == "deny"
    assert "cannot save approvals" in refused.reason
    assert "not writable" in bench.run("status").stdout


def test_a_corrupt_database_is_replaced_and_the_user_told_once(bench):
    bench.judge("ls")
    (bench.folders.state / "state.db").write_bytes(b"garbage" * 1000)
    verdict = bench.judge(ASKS, can_ask=False)
    assert "handrail allow" in verdict.reason
    assert "damaged" in verdict.user_note
    bench.restart()
    assert bench.judge("ls") == Verdict()


def test_a_newer_database_is_left_alone(bench):
    bench.judge("ls")
    with closing(sqlite3.connect(bench.folders.state / "state.db")) as connection:
        connection.execute("PRAGMA user_version = 99")
    before = bench.saved_bytes()
    verdict = bench.judge(DENIED)
    assert verdict.decision == "deny"
    assert "newer Handrail" in verdict.user_note
    result = bench.run("pause", "5m")
    assert (result.exit_code, "newer Handrail" in result.stderr) == (1, True)
    assert bench.saved_bytes() == before


class TestStagedFiles:
    @pytest.fixture
    def stage(self, bench, monkeypatch):
        """Judges a command that makes these changes, and returns what the analysis was told beforehand."""

        def judge(command, changes, **fields):
            seen = {}
            monkeypatch.setattr(
                effects, "analyse", lambda _event, _deadline, staged: seen.update(staged) or []
            )
            monkeypatch.setattr(guards, "staged_files", lambda *_: changes)
            bench.judge(command, **fields)
            return seen

        return judge

    def test_they_belong_to_the_session_survive_a_restart_and_expire(self, bench, stage):
        stage("ls", {"/tmp/caf\udce9": "secret"})
        bench.restart()
        assert stage("ls", {}) == {"/tmp/caf\udce9": "secret"}
        assert stage("ls", {}, session="second") == {}
        bench.skip_ahead(8 * 86_400)
        assert stage("ls", {}) == {}

    def test_a_question_may_add_but_not_forget(self, stage):
        stage("ls", {"/a": "secret"})
        stage(ASKS, {"/a": "", "/b": "download"})
        stage(DENIED, {"/c": "secret"})
        assert stage("ls", {"/a": ""}) == {"/a": "secret", "/b": "download"}
        assert stage("ls", {}) == {"/b": "download"}

    def test_they_are_bounded(self, stage):
        stage("ls", {f"/{number}": "secret" for number in range(600)})
        assert list(stage("ls", {})) == [f"/{number}" for number in range(100, 600)]
