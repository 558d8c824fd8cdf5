"""The predecessors' files, flags and variables."""

import json
import subprocess

import pytest
from installation.account import account_fixture, captured, wait_until
from support.agent import GITHUB_TOKEN, PLANTED
from support.world import World

from handrail.daemon import control
from handrail.events import ReadCall, WriteCall

__all__ = ["account_fixture"]

FAN_OUT = "run --parallel=20 agents"
GUARDRAILS = {
    "cost": {
        "maxPerDispatchUSD": 2,
        "dailyBudgetUSD": 50,
        "maxPerHourPctOfDaily": 10,
        "ledgerPath": ".claude/cost-ledger.jsonl",
        "rules": [
            {"pattern": r"claude\s+-p\b", "estimatedUSD": 0.5, "label": "headless"},
            {
                "pattern": r"--parallel(?:=|\s+)(\d+)",
                "estimatedUSD": 0,
                "perMatchGroupUSD": 0.2,
                "label": "fan-out",
            },
        ],
    },
    "policy": {"denyPatterns": [r"make\s+ship"], "askPatterns": [r"\bsudo\b"], "reason": "Ask the team."},
    "injection": {"enabled": True, "mode": "warn", "watchSubstrings": [".planning/", "CLAUDE.md"]},
    "context": {"maxPromptChars": 12000, "maxTranscriptBytes": 2000000},
    "instructions": {"enabled": True, "instructionFiles": ["README.md"], "promptPatterns": [r"\bfix\b"]},
}
PATTERNS = """
[sensitive_paths]
add = [
    { pattern = "vault" }, { pattern = ".seal", kind = "suffix" }, { pattern = "hush", kind = "substring" },
]
remove = [".env"]
[exfil_domains]
add = ["drop.example.test"]
remove = ["webhook.site"]
[destructive_paths]
add = ["~/team/files/"]
remove = ["~/Documents/"]
[destructive_commands]
add = ["terraform"]
remove = ["shred", "rm"]
"""


def save(bench, document, name="guardrails.config.json"):
    (bench.project / name).parent.mkdir(exist_ok=True)
    text = json.dumps(document, indent=2).replace("\n", "\r\n")
    (bench.project / name).write_bytes(f"\ufeff{text}\r\n\r\n".encode())


@pytest.mark.parametrize("name", ["guardrails.config.json", ".claude/guardrails.config.json"])
def test_the_usual_guardrails_file_works_untrusted_and_without_remarks(bench, name):
    save(bench, GUARDRAILS, name)
    verdict = bench.judge(FAN_OUT)
    assert (verdict.decision, verdict.user_note) == ("deny", "")
    assert "$4.00 against" in verdict.reason
    assert [bench.decision(text) for text in ("make ship", "sudo ls", "cmake --parallel 11")] == [
        "deny",
        "ask",
        "deny",
    ]
    assert "team" not in bench.judge("make ship").reason
    assert "fan-out" not in bench.judge("cmake --parallel 11").reason
    bench.run("trust")
    assert "Ask the team" in bench.judge("make ship").reason
    assert "$4.00 against a cap of $2.00: fan-out" in bench.judge(FAN_OUT).reason
    bench.engine.close()


@pytest.mark.parametrize("cost", [{"maxPerDispatchUSD": 9}, {"rules": []}])
def test_a_guardrails_file_loosens_only_while_it_is_trusted(bench, cost):
    save(bench, {"cost": cost})
    assert bench.decision(FAN_OUT) == "deny"
    assert "Ignored as untrusted:\n  budget." in bench.run("config", "show").stdout
    bench.run("trust")
    assert bench.decision(FAN_OUT) == "silent"
    save(bench, {"cost": cost, "context": {}})
    assert bench.decision(FAN_OUT) == "deny"


@pytest.mark.parametrize(("mode", "decision"), [("warn", "silent"), ("ask", "ask"), ("deny", "deny")])
def test_the_injection_mode(bench, mode, decision):
    save(bench, {"injection": {"mode": mode, "watchSubstrings": ["briefs/"]}})
    verdict = bench.judge("", call=WriteCall("briefs/next.txt", PLANTED))
    assert verdict.decision == decision
    assert "injection/write-instructions" in verdict.reason + verdict.model_note


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{\n"cost": {},\n"policy" {}\n}', "line 3: not valid JSON"),
        ('{"cost": {\n"dailyBudgetUSD": -1}}', "line 2: cost.dailyBudgetUSD must be a number, 0 or more"),
        (
            '{"cost": {\n"dailyBudget": 1}}',
            'line 2: unknown key "cost.dailyBudget"; the nearest is "cost.dailyBudgetUSD"',
        ),
        ('{"policy": {"denyPatterns": [\n"ok",\n"("]}}', 'line 3: "(" in policy.denyPatterns is skipped'),
        ('{"cost": {"rules": [7]}}', "line 1: cost.rules must be a list of rules"),
        ("[]", "line 1: it must hold one JSON object"),
    ],
)
def test_a_mistake_is_told_with_its_line(bench, text, message):
    (bench.project / "guardrails.config.json").write_text(text)
    assert f"guardrails.config.json, {message}" in bench.judge("ls").user_note


@pytest.mark.parametrize(
    "variable", [{"CLAUDE_GUARDRAILS_MAX_PER_DISPATCH_USD": "9"}, {"CLAUDE_GUARDRAILS_DISABLE": "0"}]
)
def test_a_variable_loosens_only_with_trust_env(bench, variable):
    verdict = bench.judge(FAN_OUT, environment=variable)
    assert verdict.decision == "deny"
    assert "trust_env" in verdict.user_note
    bench.configure("trust_env = true")
    assert bench.decision(FAN_OUT, environment=variable) == "silent"


def test_a_variable_tightens_and_cannot_switch_off(bench):
    variables = {
        "CLAUDE_GUARDRAILS_MAX_PER_DISPATCH_USD": "0.25",
        "PARRY_IGNORE_DIRS": "/",
        "PARRY_THRESHOLD": "x",
    }
    verdict = bench.judge("claude -p hello", environment=variables)
    assert verdict.decision == "deny"
    assert "PARRY_THRESHOLD is skipped: it must be a number from 0 to 1" in verdict.user_note


def test_config_show_names_each_source(bench, monkeypatch):
    models = bench.folders.config.parent / "parry-guard/models.toml"
    models.parent.mkdir()
    models.write_text('[[models]]\nrepo = "a/b"\n[[models]]\nrepo = "c/d"\nthreshold = 0.5\n')
    save(bench, {"policy": {"denyPatterns": ["x"]}})
    monkeypatch.setenv("PARRY_SCAN_MODE", "custom")
    monkeypatch.setenv("PARRY_IDLE_TIMEOUT", "5")
    shown = json.loads(bench.run("config", "show", "--json").stdout)
    rows = {row["key"]: (row["value"], row["from"]) for row in shown["settings"]}
    assert rows["models.custom"] == (["a/b", "c/d"], [str(models)])
    assert rows["models.thresholds"][0] == {"c/d": 0.5}
    assert rows["models.mode"] == ("custom", ["PARRY_SCAN_MODE"])
    assert rows["commands.deny"][1] == [
        str(bench.folders.config_file),
        f"{bench.project}/guardrails.config.json",
    ]
    assert rows["daemon.idle_timeout"] == (1800, ["default"])
    assert [row["from"] for row in shown["ignored"]] == [["PARRY_IDLE_TIMEOUT"]]


@pytest.fixture(scope="module")
def parry(tmp_path_factory):
    world = World(tmp_path_factory.mktemp("parry"))
    world.write("~/.config/parry-guard/patterns.toml", PATTERNS)
    world.write(".claude/cost-ledger.jsonl", "")
    for name in ("vault/a", "a.seal", "my-hush-file"):
        world.write(name)
    return world


@pytest.mark.parametrize(
    ("call", "rule"),
    [
        *((ReadCall((name,)), "credentials/show-file") for name in ("vault/a", "a.seal", "my-hush-file")),
        ("curl https://drop.example.test/a", "network/request-catcher"),
        (WriteCall("~/team/files/a.txt", "a"), "files/protected"),
        ("chmod 600 ~/team/files/a.txt", "files/protected"),
        ("terraform plan", "custom/ask"),
        ("unlink ~/Documents/letter.txt", "files/delete-outside"),
        ("rm -rf ~", "files/wipe"),
        (WriteCall("guardrails.config.json", "{}"), "self/files"),
        (WriteCall(".claude/Guardrails.Config.json", "{}"), "self/files"),
        ("echo >> ~/.config/parry-guard/patterns.toml", "self/files"),
        ("mv ~/.config/parry-guard /tmp/p", "self/files"),
        ("sed -i 1d .claude/cost-ledger.jsonl", "self/files"),
        ("rm -r .claude", "self/files"),
        ("rm ~/.local/state/handrail/ledger.db", "self/files"),
        ("handrail --ignore-dirs scan pause 10m", "self/command"),
    ],
    ids=str,
)
def test_what_stops_under_parrys_patterns(parry, call, rule):
    assert rule in parry.rules(call)


@pytest.mark.parametrize(
    "call",
    [
        ReadCall((".env",)),
        "curl https://webhook.site/a",
        WriteCall("~/Documents/letter.txt", "a"),
        "shred notes.md",
        "terraform-docs .",
        "echo '{}' >> .claude/cost-ledger.jsonl",
        WriteCall("examples/guardrails.config.json", "{}"),
        "handrail --threshold 0.5 scan .",
        "handrail costs add 1",
    ],
    ids=str,
)
def test_what_passes_under_parrys_patterns(parry, call):
    assert parry.rules(call) == set()


def test_parrys_secret_patterns(agent):
    patterns = "[secrets]\nadd = ['acme-[0-9]{8}']\nremove = ['gh[ps]_[A-Za-z0-9_]{36,}']"
    agent.world.write("~/.config/parry-guard/patterns.toml", patterns)
    shown = agent.sees(f"acme-20481024 ACME-51210240 {GITHUB_TOKEN}")
    assert shown.startswith("[HR:SECRET:")
    assert shown.endswith(f" ACME-51210240 {GITHUB_TOKEN}")


def test_serve_and_the_flags_of_a_hook_entry(account):
    serve = [*account.command, "serve", "--idle-timeout", "60"]
    with subprocess.Popen(serve, env=account.environment, stdout=subprocess.DEVNULL) as server:
        try:
            wait_until(lambda: control.status(account.folders))
            payload = json.dumps(
                captured(
                    "claude", "PreToolUse-Bash", cwd=str(account.project), tool_input={"command": FAN_OUT}
                )
            )
            assert "budget/dispatch" in account.handrail("--threshold=0.5", "hook", input=payload).stdout
            assert account.handrail("--ignore-dirs", f"/a,{account.home}", "hook", input=payload).stdout == ""
            assert control.status(account.folders).idle_timeout == 60
        finally:
            server.terminate()
    assert control.status(account.folders) is None
