"""The plain data that passes between the client and the agent, as lines of JSON."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from typing import Any

MARK = b"irlint-agent "
"""Starts each line from the agent: a login script may print to the same stream."""

ACCEPTED, REJECTED, WRONG = "accepted", "rejected", "wrong"
EMPTY = "empty"
"""The file gave the toolchain nothing to compile."""
UNABLE = "unable"
"""There is no verdict, through no fault of the file."""
CRASHES = ("SIGSEGV", "SIGABRT", "SIGBUS", "SIGFPE", "SIGILL", "SIGTRAP")
KEPT_OUTPUT = 64 << 10


@dataclass
class Task:
    """One file for one toolchain and target."""

    driver: str
    program: str
    """The toolchain's interpreter, or its executable if it is no Python package."""
    file: str
    folder: str = "."
    """The working folder. Like `file`, it is relative to the files that were sent."""
    target: str | None = None
    run: bool = False
    device: str = "cpu"
    timeout: float = 600
    environment: dict[str, str] = field(default_factory=dict)
    options: dict[str, Any] = field(default_factory=dict)
    build: str = ""
    """Changes whenever the toolchain or its surroundings do."""


@dataclass
class Outcome:
    """What came of a task. A driver fills it in as it goes, so a crash leaves the last state."""

    verdict: str | None = None
    stage: str = "start"
    target: str | None = None
    """What it was compiled for, which the file's own code may decide."""
    error: str = ""
    """The type of the exception."""
    text: str = ""
    log: str = ""
    """The end of the output."""
    signal: str | None = None
    frames: list[tuple[str, int]] = field(default_factory=list)
    """The files and lines of the user's own code on the stack, outermost first."""
    function: str | None = None
    """The kernel or function that the toolchain was working on."""
    inside: tuple[str, int] | None = None
    """A file and line within that function, if the toolchain knows one."""
    origin: str = ""
    """The toolchain's own source files that the exception came through last."""
    done: str = ""
    """How far an accepted file was taken."""
    notes: list[str] = field(default_factory=list)
    """What was left unvalidated."""
    missing: str | None = None
    """A file or module that the code did not find, as a path from the working folder."""
    devices: list[str] = field(default_factory=list)
    """What the code really ran on, by target or by name. The one that it used last is last."""
    seconds: float | None = None
    found: list[dict[str, Any]] = field(default_factory=list)
    """The events of a recording; or else each instance's outcome, and each kernel's figures."""
    put_off: bool = False
    """The task left out a CUDA compiler that is there."""
    volatile: bool = False
    """It may depend on more than the task and its files, so it must not be kept."""

    @classmethod
    def of(cls, fields: dict[str, Any]) -> Outcome:
        """From its form in JSON."""
        return cls(**{**fields, "frames": [tuple(each) for each in fields.get("frames", ())]})


def encode(message: object) -> bytes:
    return json.dumps(message).encode() + b"\n"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
