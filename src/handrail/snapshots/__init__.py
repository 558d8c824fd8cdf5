"""Saves what a call would destroy, and puts it back."""
