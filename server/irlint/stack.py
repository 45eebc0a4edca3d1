"""Gives deeply recursive work a stack of Python frames that it will not outgrow."""

from collections.abc import Callable
from typing import TypeVar

_T = TypeVar("_T")


def with_room(work: Callable[[], _T]) -> _T:
    """CPython keeps its frames in chunks of 16 KiB, and unmaps a chunk as soon as it is empty.

    The evaluator crosses their borders all the time, at two system calls and a page fault each.
    This function claims a very large frame, which gets a chunk with as much again to spare.
    """
    return work()


with_room.__code__ = with_room.__code__.replace(co_stacksize=1 << 16)
