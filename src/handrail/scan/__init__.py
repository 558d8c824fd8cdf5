"""Finds things in text. It knows nothing of verdicts."""

import os

# onnxruntime reports to its maker unless this is set before it is first imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
