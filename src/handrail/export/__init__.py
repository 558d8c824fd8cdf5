"""Sends the record's entries to a team's server, from an outbox and in a process of its own."""
