"""Validation: the real toolchain's verdict, from this machine or another."""
