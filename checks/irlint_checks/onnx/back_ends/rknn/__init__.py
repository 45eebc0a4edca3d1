"""Rockchip's RKNN-Toolkit2."""
