"""Plays out a script in a language other than the shell's.

text ─ reading ─▶ tree ─ flow, calls ─▶ a table's recipes ─ steps ─▶ outside ─▶ the machine's effects
"""

from handrail.effects.machine import Runner
from handrail.effects.values import Value


def run_script(language: str, code: Value, runner: Runner, arguments: list[Value], stdin: Value) -> Value:
    """What the script prints. `arguments` starts with its name.

    For awk and sed, the result is only what the script adds to the data that passes through.
    """
    # Most commands hold no script, and should not pay for loading the analysis.
    if language == "sed":
        from handrail.effects.scripts.sed import run_sed

        return run_sed(code, runner, stdin)
    from handrail.effects.scripts.playing import play_script

    return play_script(language, code, runner, arguments, stdin)
