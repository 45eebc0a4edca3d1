"""Runs a kernel's Python as TileLang does, and records the kernel that it builds."""
