"""The Model Context Protocol: a proxy that guards another server, and Handrail's own server."""
