import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from handrail.config.decisions import decision_for, whole_category
from handrail.config.layers import overlay, tighten, to_settings
from handrail.config.reading import parse, setting_types
from handrail.rules.catalog import Rule, catalog
from handrail.verdicts import Decision

TIGHTENS = [
    "preset = 'strict'",
    "commands.deny = ['x']",
    "commands.ask = ['x']",
    "paths.protected = ['x']",
    "paths.credentials = ['x']",
    "network.blocked_hosts = ['x']",
    "git.protected_branches = ['x']",
    "injection.lockdown = true",
    "injection.watch = ['x']",
    "personal_data.mode = 'ask'",
    "personal_data.ask_servers = ['x']",
    "projects.ask_first = true",
    "models.mode = 'full'",
    "models.threshold = 0.5",
    "secrets.patterns = ['x']",
    "budget.daily_usd = 50",
    "budget.project_daily_usd = 900",
    "budget.session_usd = 900",
    "budget.hourly_percent = 5",
    "budget.velocity = 'always'",
    "budget.dispatch_usd = 0",
    "budget.dispatch_rules = [{ pattern = 'x', usd = 1, group = 'untrusted' }]",
    "budget.ledgers = ['costs/x.jsonl']",
    "context.max_prompt_chars = 10",
    "context.max_transcript_bytes = 10",
    "context.warn_percent = 50",
]
LOOSENS = [
    "preset = 'observe'",
    "trust_env = true",
    "rules.'custom/deny' = 'ask'",
    "rules.'custom/*' = 'silent'",
    "paths.not_credentials = ['x']",
    "paths.scratch = ['/']",
    "paths.project = ['/']",
    "network.trusted_hosts = ['x']",
    "git.disposable_worktrees = true",
    "injection.warn_on_input = false",
    "personal_data.mode = 'pass'",
    "personal_data.pass_servers = ['x']",
    "personal_data.tokenize_servers = ['x']",
    "projects.ignore_under = ['/']",
    "daemon.idle_timeout = 1",
    "models.custom = ['a/b']",
    "models.threshold = 1",
    "models.thresholds = { 'a/b' = 1 }",
    "models.instruction_file_threshold = 1",
    "models.token_command = 'x'",
    "models.token_file = 'x'",
    "commands.reason = 'x'",
    "commands.harmless = ['x']",
    "paths.unprotected = ['x']",
    "network.unblocked_hosts = ['x']",
    "secrets.not_secrets = ['x']",
    "budget.daily_usd = 51",
    "budget.hourly_percent = 0",
    "budget.velocity = 'never'",
    "budget.dispatch_usd = 3",
    "budget.built_in_rules = false",
    "budget.ledgers = ['a/../../x.jsonl']",
    "budget.timezone = 'UTC'",
    "budget.prices = { x = { input = 0, output = 0 } }",
    "budget.fallback_price = { input = 0, output = 0 }",
    "context.max_prompt_chars = 0",
    "context.window = 5",
    "snapshots = { max_mb = 0, total_mb = 1, keep_days = 1 }",
    "activity = { max_mb = 0, keep_days = 1 }",
    "export = { otlp_endpoint = 'https://x.test', otlp_headers = { a = 'b' }, otlp_encoding = 'protobuf' }",
    "export = { otlp_attributes = { a = 'b' }, veriswarm_file = '/x', flush_seconds = 1, outbox_mb = 1 }",
    "export = { proxy = 'http://x.test', ca_file = '/x' }",
]
ADDS_TO_A_DEFAULT = ["instructions.files = ['x']", "instructions.prompt_patterns = ['x']"]


def values(text):
    return parse(text)[0]


def test_every_setting_is_tried_here():
    assert {key for line in TIGHTENS + LOOSENS + ADDS_TO_A_DEFAULT for key in values(line)} >= set(
        setting_types()
    )


@pytest.mark.parametrize("line", TIGHTENS)
def test_accepted_without_trust(line):
    assert tighten({}, values(line)) == (values(line), [])


@pytest.mark.parametrize("line", LOOSENS)
def test_refused_without_trust(line):
    assert tighten({}, values(line)) == ({}, list(values(line)))


@pytest.mark.parametrize("line", ADDS_TO_A_DEFAULT)
def test_without_trust_a_default_list_stays(line):
    ((key, added),) = values(line).items()
    default = getattr(to_settings({}).instructions, key[1])
    assert tighten({}, values(line)) == ({key: (*default, *added)}, [])


def test_a_project_can_turn_a_loosening_off_but_cannot_empty_a_list():
    base = values("git.disposable_worktrees = true\ncommands.deny = ['x']")
    result = to_settings(tighten(base, values("git.disposable_worktrees = false\ncommands.deny = []"))[0])
    assert (result.git.disposable_worktrees, result.commands.deny) == (False, ("x",))


def test_a_trusted_layer_adds_to_lists_and_its_category_beats_an_id():
    base = values("commands.ask = ['a']\nrules.'custom/ask' = 'deny'")
    result = to_settings(overlay(base, values("commands.ask = ['b']\nrules.'custom/*' = 'silent'")))
    assert (result.commands.ask, result.rules) == (("a", "b"), {"custom/*": "silent"})


@pytest.mark.parametrize(
    ("text", "decision"),
    [("", "silent"), ("preset = 'strict'", "ask"), ("preset = 'strict'\nrules.'custom/*' = 'deny'", "deny")],
)
def test_presets_then_overrides(text, decision):
    rule = Rule("custom/x", Decision.SILENT, "reason", "Safer.", strict=Decision.ASK)
    assert decision_for(rule, to_settings(values(text))) == decision


layers = st.builds(
    lambda preset, rules: {("preset",): preset} | {("rules", name): rules[name] for name in rules},
    st.sampled_from(["observe", "default", "strict"]),
    st.dictionaries(
        st.sampled_from(sorted({*catalog(), *map(whole_category, catalog())})), st.sampled_from(Decision)
    ),
)


@settings(max_examples=100, derandomize=True, deadline=None)
@given(base=layers, layer=layers)
def test_tightening_never_lowers_a_decision(base, layer):
    before, after = to_settings(base), to_settings(tighten(base, layer)[0])
    for rule in catalog().values():
        assert decision_for(rule, after).strictness >= decision_for(rule, before).strictness
