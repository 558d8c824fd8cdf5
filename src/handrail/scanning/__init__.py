"""Scans texts as the user's settings say, and remembers the results."""

from handrail.scanning.channels import channel_of
from handrail.scanning.harmless import fingerprint
from handrail.scanning.scanner import Scanner

__all__ = ["Scanner", "channel_of", "fingerprint"]
