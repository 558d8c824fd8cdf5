"""Handrail: a local guard for AI coding agents."""

import os

__version__ = "0.1.0"

# onnxruntime reports to its maker unless this is set before it is first imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
