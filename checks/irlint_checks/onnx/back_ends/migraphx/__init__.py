"""What MIGraphX makes of an ONNX model. All of it was read in its source, not run."""
