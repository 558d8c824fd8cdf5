"""Calls through the installed hook. Cases take turns, so load on the machine hits them alike."""

import json
import shlex
import sys
import time
from statistics import median, quantiles

import inputs
from bench import Bench, heading, hooked, number, row, shell_of

HOSTS = ("claude", "codex", "gemini")
SHELL_CALL, SEEN_OUTPUT = "Shell call", "10 KB of output, seen before"
_PEER_ARGUMENTS = {"parry-guard": ["hook"], "cc-safety-net": ["hook", "--claude-code"]}


def _shell_call(bench, host, command):
    name = "BeforeTool-run_shell_command" if host == "gemini" else "PreToolUse-Bash"
    return bench.payload(host, name, tool_input={"command": command})


def _output(bench, host, text):
    name = "AfterTool-run_shell_command" if host == "gemini" else "PostToolUse-Bash"
    response = {"claude": {"stdout": text, "stderr": ""}, "codex": text, "gemini": {"llmContent": text}}[host]
    return bench.payload(host, name, tool_input={"command": "make"}, tool_response=response)


def _prompt(bench, host, text):
    return bench.payload(host, "BeforeAgent" if host == "gemini" else "UserPromptSubmit", prompt=text)


def _each_event(bench, host, seen):
    payloads = {
        SHELL_CALL: _shell_call(bench, host, inputs.FIVE_COMMANDS),
        SEEN_OUTPUT: _output(bench, host, seen),
        "Prompt": _prompt(bench, host, "Why is this slow?"),
        "Session start": bench.payload(host, "SessionStart"),
    }
    if host == "claude":
        edit = {"file_path": str(bench.project / "src/app.py"), "old_string": "a", "new_string": "b"}
        payloads |= {
            "File edit": bench.payload(host, "PreToolUse-Edit", tool_input=edit),
            "Shell call for which git is asked": _shell_call(bench, host, "git restore src/app.py"),
            "Failed tool": bench.payload(host, "PostToolUseFailure-Bash"),
            "Config change": bench.payload(
                host, "ConfigChange", file_path=f"{bench.home}/.claude/settings.json"
            ),
        }
    return payloads


def _peer_cases(folder, programs, seen):
    cases = {}
    for peer in programs.keys() & _PEER_ARGUMENTS:
        bench, entry = Bench(folder / peer), shlex.join([str(programs[peer]), *_PEER_ARGUMENTS[peer]])
        for event in (SHELL_CALL, SEEN_OUTPUT)[: 1 + (peer == "parry-guard")]:  # the other reads no output
            payload = json.dumps(_each_event(bench, "claude", seen)[event]).encode()
            cases[event, peer] = bench, [shell_of("claude"), "-c", entry], payload
    return cases


def events(folder, programs, runs):
    seen = inputs.prose(10_000)
    with hooked(folder / "handrail") as bench:
        ours = {
            (event, host): (bench, *bench.hook_call(host, payload))
            for host in HOSTS
            for event, payload in _each_event(bench, host, seen).items()
        }
        bare = {("`python -I -S -c pass`", ""): (bench, [sys.executable, "-I", "-S", "-c", "pass"], b"")}
        cases = ours | _peer_cases(folder, programs, seen) | bare
        times = {case: [] for case in cases}
        for _ in range(5 + runs):
            for case, (where, *call) in cases.items():
                times[case].append(where.milliseconds(*call))
        cold = {case: median(_without_daemon(*ours[case]) for _ in range(3)) for case in ours}
    warm = {case: samples[5:] for case, samples in times.items()}
    heading("Event", "Host or peer", "Median ms", "p99", "Of parry-guard's median", "No daemon, ms")
    order = list(dict.fromkeys(event for event, _ in cases))
    for case in sorted(cases, key=lambda case: order.index(case[0])):
        middle, theirs = median(warm[case]), warm.get((case[0], "parry-guard"))
        ratio, first = f"{middle / median(theirs):.2f}" if theirs else "", cold.get(case)
        row(
            *case,
            number(middle),
            number(quantiles(warm[case], n=100)[98]),
            ratio,
            number(first) if first else "",
        )


def _without_daemon(bench, *call):
    bench.handrail("daemon", "stop")
    return bench.milliseconds(*call)


def _growing_calls(bench):
    """Each takes a size in bytes."""

    def tool(name, **arguments):
        return bench.payload("claude", f"PreToolUse-{name}", tool_input=arguments)

    def deletion(size):
        folder = f"drafts-{time.monotonic_ns()}"
        inputs.fill(bench, folder, size // 100)
        return _shell_call(bench, "claude", f"rm -r {folder}")

    return {
        "New output, prose": lambda size: _output(bench, "claude", inputs.prose(size)),
        "New output, source code": lambda size: _output(bench, "claude", inputs.source(size)),
        "Prompt": lambda size: _prompt(bench, "claude", inputs.prose(size)),
        "Writing a new file": lambda size: tool("Write", file_path="new.py", content=inputs.source(size)),
        "A heredoc saved to a file": lambda size: tool(
            "Bash", command=f"cat > new.py <<'THE_END'\n{inputs.source(size)}\nTHE_END"
        ),
        "MCP call, prose": lambda size: tool("mcp__rig__echo", text=inputs.prose(size)),
        "Snapshot of 100, 1,000 and 10,000 files": deletion,
    }


def sizes(folder, _programs, _runs):
    with hooked(folder) as bench:

        def timed(payload):
            return bench.milliseconds(*bench.hook_call("claude", payload))

        heading("Claude Code, warm, ms", "10 KB", "100 KB", "1 MB", "Last step")
        for name, make in _growing_calls(bench).items():
            timed(make(1000))
            repeats = {10_000: 15, 100_000: 5, 1_000_000: 3}
            times = [median(timed(make(size)) for _ in range(count)) for size, count in repeats.items()]
            row(name, *map(number, times), f"x {times[2] / times[1]:.1f}")
        inputs.fill(bench, "node_modules", 50_000, size=10)
        removal, plain = (_shell_call(bench, "claude", text) for text in ("rm -r node_modules", "ls"))
        added = median(timed(removal) - timed(plain) for _ in range(15))
        print(f"\nDeleting a node_modules of 50,000 files adds {added:.1f} ms.")
        print(f"The daemon and its scanner then held {bench.daemon_megabytes():.0f} MB.")
