"""One task as its driver sees it, and what an exception from the driver means."""

from __future__ import annotations

import os
import sys
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType

from .lacks import causes, lack_behind, text_of
from .messages import ACCEPTED, EMPTY, REJECTED, UNABLE, WRONG, Task, encode

MAX_TEXT = 64 << 10
TO_USE_THE_CPU = 'to run on the CPU, give the runner `device = "cpu"`'
_MISFITS = (AttributeError, ImportError, LookupError, TypeError)
"""Raised by a driver's own line, these mean that it does not fit this release."""


class Verdict(Exception):
    """Ends a task with a message that is fit to show as it is."""

    verdict = REJECTED


class Wrong(Verdict):
    """It compiles, but to the wrong thing."""

    verdict = WRONG


class Unable(Verdict):
    verdict = UNABLE


class Empty(Verdict):
    verdict = EMPTY


class Attempt:
    def __init__(self, task: Task, root: Path, events: int) -> None:
        self.task = task
        self.root = root
        self.files = Path(task.options.get("in_place") or root / "files")
        self.path = self.files / task.file
        self.stage = "start"
        self.scratch = root / "scratch"
        """For the processes of this task to share."""
        self.events = events
        self._notes: list[str] = []
        self._devices: list[str] = []
        self._seconds = 0.0

    def tell(self, **fields: object) -> None:
        """Sets fields of the `Outcome`."""
        data = encode(fields)
        while data:
            data = data[os.write(self.events, data) :]

    def enter(self, stage: str, function: str | None = None) -> None:
        self.stage = stage
        self.tell(stage=stage, function=function)

    def note(self, text: str) -> None:
        """Says that part of the file was not validated."""
        if text not in self._notes and len(self._notes) < 10:
            self._notes.append(text)
            self.tell(notes=self._notes)

    def runs_on(self, device: str) -> None:
        """Says where code is about to run. A device that no driver names gets no credit."""
        if self._devices[-1:] != [device]:
            self._devices = [*(other for other in self._devices if other != device), device]
            self.tell(devices=self._devices)

    @contextmanager
    def timed(self) -> Iterator[None]:
        """Counts towards the time that a run reports."""
        start = time.perf_counter()
        yield
        self._seconds += time.perf_counter() - start
        self.tell(seconds=self._seconds)

    def frames(self, error: BaseException | None = None) -> list[tuple[str, int]]:
        """The user's frames in an exception and its causes, or else on the present stack."""
        entries = [] if error else list(traceback.walk_stack(None))[::-1]
        for each in causes(error):
            entries += traceback.walk_tb(each.__traceback__)
        places = [(frame.f_code.co_filename, line) for frame, line in entries]
        places += [
            (e.filename or "", e.lineno or 1) for e in causes(error) if isinstance(e, SyntaxError)
        ]
        prefix = f"{self.files}/"
        own = [(name[len(prefix) :], line) for name, line in places if name.startswith(prefix)]
        return list(dict.fromkeys(own))[-50:]

    def prepare(self, driver: ModuleType) -> bool:
        try:
            driver.prepare(self)
        except Unable as error:
            self.tell(verdict=UNABLE, text=str(error))
        except (Exception, SystemExit) as error:
            reason = f"{type(error).__name__}: {error}"[:300]
            self.tell(verdict=UNABLE, text=f"the toolchain does not load: {reason}")
        else:
            return True
        return False

    def begin(self) -> None:
        for folder in (self.scratch, self.files / self.task.folder):
            folder.mkdir(parents=True, exist_ok=True)
        os.chdir(self.files / self.task.folder)
        self.enter("load")

    def perform(self, work: Callable[[Attempt], str]) -> None:
        pid = os.getpid()
        try:
            self.begin()
            fields: dict[str, object] = {"verdict": ACCEPTED, "done": work(self)}
        except BaseException as error:
            fields = self._failure(error)
        if os.getpid() == pid:  # the user's code may have forked
            self.tell(**fields)

    def _failure(self, error: BaseException) -> dict[str, object]:
        fields: dict[str, object] = {"frames": frames} if (frames := self.frames(error)) else {}
        text = text_of(error)
        if len(text) > MAX_TEXT:
            text = f"{text[: MAX_TEXT // 2]}\n{text[-MAX_TEXT // 2 :]}"
        if isinstance(error, Verdict):
            return {**fields, "verdict": error.verdict, "text": text}
        fields["missing"] = next(filter(None, map(self._missing, causes(error))), None)
        if lack := lack_behind(error) or self._lack(error):
            return {**fields, "verdict": UNABLE, "text": lack}
        last = traceback.extract_tb(error.__traceback__)[-3:]
        fields["origin"] = " ".join(Path(frame.filename).stem for frame in last)
        return {**fields, "verdict": REJECTED, "error": type(error).__name__, "text": text}

    def _lack(self, error: BaseException) -> str | None:
        """What else keeps the task from a verdict, if that is why it failed."""
        first_line = text_of(error).strip().partition("\n")[0][:300]
        for cause in causes(error):
            if isinstance(cause, ModuleNotFoundError) and cause.name and _is_package(cause.name):
                return f"the toolchain's interpreter has no module `{cause.name}`"
            if isinstance(cause, FileNotFoundError):
                return f"`{cause.filename}` is not there" if cause.filename else first_line
        raised_in = traceback.extract_tb(error.__traceback__)[-1].filename
        if isinstance(error, _MISFITS) and raised_in.startswith(str(Path(__file__).parent)):
            return f"irlint could not drive it: {type(error).__name__}: {first_line}"
        valid = self.task.options.get("valid_syntax") and raised_in.endswith("/ast.py")
        if valid and isinstance(error, SyntaxError) and error.filename == str(self.path):
            return f"its Python is too old for line {error.lineno}: {error.msg}"
        return None

    def _missing(self, error: BaseException) -> str | None:
        """Where the code looked in vain, if that is a place that files are sent to."""
        if isinstance(error, ModuleNotFoundError) and error.name:
            package, _, name = error.name.rpartition(".")
            folders = getattr(sys.modules.get(package), "__path__", [self.path.parent])
            path = Path(next(iter(folders), ""), f"{name}.py")
        elif isinstance(error, FileNotFoundError) and error.filename:
            path = Path(os.fsdecode(error.filename))
        else:
            return None
        if path.is_absolute() and self.root not in path.parents:
            return None
        return os.path.relpath(path, self.files / self.task.folder)


def _is_package(name: str) -> bool:
    """Whether a module is installed by itself, at the top or in a namespace such as `cuda`."""
    return not getattr(sys.modules.get(name.rpartition(".")[0]), "__file__", None)


def stopped_early(error: BaseException) -> Unable:
    """For an instance that the project's own code refuses, or cannot make here."""
    line = text_of(error).strip().partition("\n")[0][:200]
    return Unable(f"the call stops before its kernel: {type(error).__name__}: {line}")
