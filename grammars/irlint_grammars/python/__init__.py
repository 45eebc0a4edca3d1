"""Python: the standard syntax tree, even of half-typed code."""
