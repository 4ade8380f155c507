"""One step's decision: belief, view, network, shield and escape."""

import os

# ONNX Runtime otherwise reports to its makers over the internet. It reads this as it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
