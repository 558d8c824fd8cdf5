"""One self-contained web page about the record, or about a replay."""
