"""The activity record: a line for each start and tool call, which never holds content."""
