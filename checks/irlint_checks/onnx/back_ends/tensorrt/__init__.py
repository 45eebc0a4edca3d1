"""TensorRT's ONNX parser, as read in its source."""
