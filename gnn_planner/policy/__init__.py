"""The observation and the ONNX model."""
