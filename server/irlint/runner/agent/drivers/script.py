"""Runs the user's Python file, as a script or under pytest."""

from __future__ import annotations

import ast
import os
import sys
import traceback
from collections.abc import Callable, Sequence
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import TYPE_CHECKING, Any

from ..attempt import Attempt, Unable, Verdict
from ..messages import counted

if TYPE_CHECKING:
    Excuse = Callable[[BaseException], bool]
    """Whether an exception only means that the program cannot go on without a device."""


def run_file(attempt: Attempt, excuse: Excuse, plugins: Sequence[object] = ()) -> dict[str, Any]:
    """Gives the file's global names."""
    roots = [attempt.files / root for root in attempt.task.options.get("import_roots", ())]
    sys.path[:0] = map(str, (attempt.path.parent, *roots))
    sys.argv = [str(attempt.path)]
    tree = ast.parse(attempt.path.read_bytes(), str(attempt.path))

    def excused(error: BaseException) -> bool:
        if attempt.task.run or isinstance(error, Verdict) or not excuse(error):
            return False
        lines = [line for name, line in attempt.frames(error) if name == attempt.task.file]
        where = f"line {lines[-1]}" if lines else "the program"
        attempt.note(f"{where} needs a device, so what follows was not validated; `--run` does")
        return True

    if has_tests(tree) and (find_spec("pytest") or not has_main(tree)):
        return _run_tests(attempt, excused, plugins)
    module = ModuleType("__main__")
    module.__file__ = str(attempt.path)
    module.__package__ = attempt.task.options.get("package")
    sys.modules["__main__"] = module
    try:
        exec(compile(tree, str(attempt.path), "exec", dont_inherit=True), vars(module))
    except SystemExit as stop:
        if stop.code and attempt.task.run and not _wants_arguments(stop):
            raise
        if stop.code:
            raise Unable(f"the script, run with no arguments, exited with {stop.code!r}") from stop
    except Exception as error:
        if not excused(error):
            raise
    return vars(module)


def _wants_arguments(stop: SystemExit) -> bool:
    *_, (frame, _) = traceback.walk_tb(stop.__traceback__)
    return frame.f_globals.get("__name__") in ("argparse", "click.core")


def has_tests(tree: ast.Module) -> bool:
    return any(
        (isinstance(node, ast.FunctionDef) and node.name.startswith("test_"))
        or (isinstance(node, ast.ClassDef) and node.name.startswith("Test"))
        for node in tree.body
    ) and not (has_main(tree) and not _mentions_pytest(tree))


def has_main(tree: ast.Module) -> bool:
    return any(isinstance(node, ast.If) and "__main__" in ast.dump(node.test) for node in tree.body)


def _mentions_pytest(tree: ast.Module) -> bool:
    """Whether it uses pytest, or a toolchain's `testing.main()`, which starts pytest."""
    return any(
        (isinstance(node, ast.Name) and node.id == "pytest")
        or (
            isinstance(node, ast.Attribute)
            and node.attr == "main"
            and "testing" in ast.dump(node.value)
        )
        for node in ast.walk(tree)
    )


def _run_tests(attempt: Attempt, excused: Excuse, plugins: Sequence[object]) -> dict[str, Any]:
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    pytest = import_module("pytest")
    errors: list[BaseException] = []
    names: dict[str, Any] = {}
    ran, skipped = [], []

    class Recorder:
        def pytest_itemcollected(self, item: Any) -> None:
            names.update(vars(item.module))

        def pytest_runtest_logreport(self, report: Any) -> None:
            if report.skipped and not hasattr(report, "wasxfail"):
                skipped.append(report.nodeid)
            elif report.when == "call" and not report.skipped:
                ran.append(report.nodeid)

        def pytest_exception_interact(self, node: Any, call: Any) -> None:
            error = call.excinfo.value
            if type(error).__name__ == "CollectError":
                error = error.__cause__ or error
            if type(error).__name__ == "FixtureLookupError":
                error = Unable(f"pytest has no fixture `{error.argname}`")
            if not excused(error):
                errors.append(error)
                node.session.shouldstop = "failed"

    flags = ["-qs", "--tb=no", "--assert=plain", "-p", "no:cacheprovider", "-p", "no:faulthandler"]
    flags += ["-c", os.devnull, f"--rootdir={attempt.files}", f"--confcutdir={attempt.files}"]
    status = pytest.main([*flags, str(attempt.path)], plugins=[Recorder(), *plugins])
    if errors:
        raise errors[0]
    if status not in (0, 1, 5):
        raise Unable(f"pytest ended with status {int(status)}")
    if not ran:
        raise Unable("pytest skipped every test")
    if skipped:
        attempt.note(f"pytest skipped {counted(len(skipped), 'test')}")
    return names
