"""Readers for the four forms of an ONNX model. All but `forms` and `document` import `onnx`."""
