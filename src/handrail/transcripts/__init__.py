"""The agents' own logs: where they are, and their lines. `usage` and `steps` read what those lines say."""
