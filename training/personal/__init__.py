"""Builds the model that finds names, addresses and places."""
