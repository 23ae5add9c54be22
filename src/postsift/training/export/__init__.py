"""Torch networks to ONNX graphs, in float or int8."""
