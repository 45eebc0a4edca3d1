"""Which thread holds each element of a fragment, or runs each iteration of a parallel loop.

The elements are numbered row by row, and a thread's number is read as digits, the lowest first. A
digit either counts the elements in some stride, or counts copies of them. So the 16 x 8 result of
one tensor core instruction has the digits (4 in steps of 2, 8 in steps of 8): four neighbouring
threads share a row in pairs of columns, and the next four hold the next row. Every layout that
TileLang makes by itself has this form, and moving between a fragment and a loop only renames
strides. Where digits would have to be cut unevenly, the answer is `Ragged`.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

COPIES = 0
"""The stride of a digit that does not depend on the element."""


class Digit(NamedTuple):
    extent: int
    stride: int


ThreadMap = tuple[Digit, ...]


class Piece(NamedTuple):
    """A run of one numbering's strides, and where it starts in another."""

    stride: int
    extent: int
    other: int

    def reversed(self) -> Piece:
        return Piece(self.other, self.extent, self.stride)


class Ragged(Exception):
    """Two ways of cutting a number into digits do not line up."""


def joined(digits: Iterable[Digit]) -> ThreadMap:
    """The one form of a map, in which neighbours that continue each other are one digit."""
    result: list[Digit] = []
    for digit in (each for each in digits if each.extent > 1):
        if result and digit.stride == result[-1].stride * result[-1].extent:
            result[-1] = Digit(result[-1].extent * digit.extent, result[-1].stride)
        else:
            result.append(digit)
    return tuple(result)


def size(digits: Iterable[Digit]) -> int:
    return math.prod(digit.extent for digit in digits)


def copies(digits: Iterable[Digit]) -> int:
    return size(digit for digit in digits if digit.stride == COPIES)


def dealt(total: int, threads: int, width: int) -> ThreadMap:
    """Runs of `width` elements go to the threads in turn. Spare threads get copies."""
    used = min(threads, total // width)
    return joined((Digit(used, width), Digit(threads // used, COPIES)))


def renamed(digits: Iterable[Digit], pieces: Sequence[Piece]) -> ThreadMap:
    """In another numbering. What no piece covers does not show there, and so counts copies."""
    pieces = _merged(pieces)
    return joined(part for digit in digits for part in _cut(digit, pieces))


def _merged(pieces: Sequence[Piece]) -> list[Piece]:
    result: list[Piece] = []
    for piece in sorted(each for each in pieces if each.extent > 1):
        last = result[-1] if result else Piece(0, 0, 0)
        if (piece.stride, piece.other) == (last.stride * last.extent, last.other * last.extent):
            result[-1] = last._replace(extent=last.extent * piece.extent)
        else:
            result.append(piece)
    return result


def _cut(digit: Digit, pieces: Sequence[Piece]) -> Iterator[Digit]:
    extent, stride = digit
    if stride == COPIES:
        yield digit
        return
    while extent > 1:
        home = next((each for each in pieces if stride < each.stride * each.extent), None)
        inside = home is not None and home.stride <= stride
        end = stride * extent if not home else home.stride * (home.extent if inside else 1)
        taken = min(extent, end // stride)
        if (
            end % stride
            or extent % taken
            or (end // stride) % taken
            or (home and inside and stride % home.stride)
        ):
            raise Ragged
        yield Digit(taken, home.other * (stride // home.stride) if home and inside else COPIES)
        extent, stride = extent // taken, stride * taken


def serves(fragment: ThreadMap, loop: ThreadMap) -> bool:
    """Whether each thread that runs an iteration holds its element. Both count iterations."""
    held, running = list(fragment), list(loop)
    while held and running:
        one, other = held.pop(0), running.pop(0)
        common = min(one.extent, other.extent)
        if one.stride not in (COPIES, other.stride):
            return False
        if one.extent % common or other.extent % common:
            raise Ragged
        for digits, digit in ((held, one), (running, other)):
            if digit.extent > common:
                digits.insert(0, Digit(digit.extent // common, digit.stride * common))
    if running:
        raise Ragged  # the loop has threads of which the fragment knows nothing
    return size(held) == copies(held)


def repeats(pieces: Iterable[Piece]) -> bool:
    """Whether two of them are one run of the other numbering, as in `x[i, i]`."""
    runs = sorted(each.reversed() for each in pieces if each.other > 0)
    return any(low.stride * low.extent > high.stride for low, high in pairwise(runs))
