"""What TPU-MLIR makes of an ONNX model, by release and chip."""
