"""Handrail: a local guard for AI coding agents."""

__version__ = "0.1.0"
