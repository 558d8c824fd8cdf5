"""Every command with its summary, so that `handrail --help` need not load them."""

SECTIONS = {
    "Set up": {
        "install": "Hook every agent that is found, and test the hook",
        "uninstall": "Take the hook out again",
        "doctor": "Check that each agent really runs the hook",
        "replay": "See what Handrail would have said to your past sessions",
        "completion": "Print a Tab-completion script for your shell",
    },
    "When Handrail steps in": {
        "allow": "Let one refused call pass, once",
        "undo": "Bring back what a call deleted, overwrote or discarded",
        "pause": "Stop checking for a while",
        "taint": "Show or clear the sessions that read a prompt injection",
        "harmless": "Mark flagged text as harmless",
        "reveal": "Show the personal data behind a token",
    },
    "Try things out": {
        "check": "Show the verdict on a shell command, without running it",
        "scan": "Look for prompt injections and secrets in files",
        "diff": "Scan the files that changed since a commit",
        "audit": "Check a project's instruction files, hooks and settings",
        "simulate": "Show the hook's reply to a payload",
    },
    "See what happened": {
        "status": "Show what is in force in a project",
        "log": "List calls and verdicts",
        "costs": "Show what agents have spent",
        "report": "Write an HTML page of activity and spending",
        "export": "Send waiting entries to your team's server",
    },
    "Configure": {
        "config": "Show each setting and its source",
        "rules": "List the rules and their decisions",
        "trust": "Let a project's config loosen the rules",
        "ignore": "Stop checking calls in a project",
        "monitor": "Check calls in a project again",
        "reset": "Forget a project's state and trust",
        "repos": "List known projects",
        "models": "List or download further injection models",
    },
    "Run by other programs": {
        "hook": "Answer one hook payload from standard input",
        "proxy": "Guard a stdio MCP server",
        "mcp": "Serve read-only tools over MCP",
        "daemon": "Start, stop or ask after the background process",
        "serve": "Start the daemon and wait until it stops",
    },
}

SUMMARIES = {name: summary for commands in SECTIONS.values() for name, summary in commands.items()}
