"""One module for each command, found by its name.

The first line of its docstring is its help. It has `add_arguments(parser)`, and
`run(arguments) -> int`, which gives the exit status.
"""
