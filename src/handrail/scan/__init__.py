"""Finds things in text. It knows nothing of verdicts."""
