"""What onnxruntime makes of an ONNX model on its CPU provider."""
