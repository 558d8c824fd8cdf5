"""The agents' own logs: where they are, and their lines. `usage` reads token counts from those lines."""
