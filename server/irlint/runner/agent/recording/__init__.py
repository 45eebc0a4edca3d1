"""Runs scripts and tests, and notes the calls that lead to each kernel.

The project's functions are compiled with a note at their entry and exit (`instrumenting`), which
keeps a stack of the calls in progress (`calls`). When a function that holds a kernel is entered,
the calls on that stack are written down as plain data (`steps`, `describing`), each with the
functions that ran before it and so may have computed its arguments. The tests run in a child
process (`running`), which is started again after one that hangs or crashes. The client decides
which calls to keep.
"""
