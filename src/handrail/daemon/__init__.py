"""Keeps the engine warm behind a private Unix socket."""
