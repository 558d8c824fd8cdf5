"""Classifiers from a model hub or a folder, as a second opinion. Only `pulling` uses the network."""
