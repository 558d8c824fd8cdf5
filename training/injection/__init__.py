"""Builds the weights of the bundled classifier: `python -m training.injection --help`."""
