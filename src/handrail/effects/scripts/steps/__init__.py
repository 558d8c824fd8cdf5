"""The steps that recipes are made of. Importing a module registers its steps."""

from handrail.effects.scripts.steps import collections, files, network, processes, text

__all__ = ["collections", "files", "network", "processes", "text"]
