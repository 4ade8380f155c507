"""The observation and the ONNX model."""

import os

# ONNX Runtime otherwise reports to its makers over the internet. It reads this as it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
