"""ONNX models as one graph, and the rules that hold on every back end."""
