"""Partial evaluation of Python. It knows no DSL, and never imports or runs the user's code.

A DSL is a `Library` (what its names mean), its own kinds of `Value`, and a `Dialect` (what
statements mean inside its functions). These emit facts as evaluation reaches them.
"""
