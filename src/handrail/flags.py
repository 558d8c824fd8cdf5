"""parry-guard's global flags, which stand before the command. Each is short for a variable.

`handrail hook` imports this on every call, so it imports nothing.
"""

VARIABLES = {
    "--threshold": "PARRY_THRESHOLD",
    "--claude-md-threshold": "PARRY_CLAUDE_MD_THRESHOLD",
    "--scan-mode": "PARRY_SCAN_MODE",
    "--hf-token": "HF_TOKEN",
    "--hf-token-command": "HF_TOKEN_COMMAND",
    "--hf-token-path": "HF_TOKEN_PATH",
    "--ask-on-new-project": "PARRY_ASK_ON_NEW_PROJECT",
    "--ignore-dirs": "PARRY_IGNORE_DIRS",
}
_SWITCH = "--ask-on-new-project"

# Marks what the hook's own command line says. No variable's name can hold "=", so it cannot be forged.
FROM_FLAG = "flag="


def split(arguments: list[str]) -> tuple[dict[str, str], list[str]]:
    """The variables that the leading flags set, and the arguments that follow them."""
    variables: dict[str, str] = {}
    rest = list(arguments)
    while rest:
        flag, has_value, value = rest[0].partition("=")
        takes_next = not has_value and flag != _SWITCH
        if flag not in VARIABLES or (takes_next and len(rest) == 1):
            break
        value = rest[1] if takes_next else value if has_value else "true"
        name = VARIABLES[flag]
        variables[name] = (
            f"{variables[name]},{value}" if flag == "--ignore-dirs" and name in variables else value
        )
        del rest[: 1 + takes_next]
    return variables, rest
