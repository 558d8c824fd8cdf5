"""Puts Handrail's hook into the agents' settings, takes it out, and checks that it works."""
