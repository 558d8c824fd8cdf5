"""From findings to a verdict: config in force, pauses, project states, approvals and messages."""
