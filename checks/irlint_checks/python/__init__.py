"""The front end for Python files and notebooks."""
