"""What runs on a runner. It is sent there as source, so nothing need be installed.

It uses only the standard library of Python 3.8, and imports the rest of itself by relative names.
Three kinds of process take part. `main` talks to the client and supervises. It starts a `host` in
the toolchain's own interpreter, which imports the toolchain once and forks a child for each task.
The child runs one of the `drivers`.
"""
