"""Typed settings: reading them, and combining files that are trusted to different degrees."""
