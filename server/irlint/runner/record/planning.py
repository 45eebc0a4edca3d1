"""The jobs of a recording: one for each toolchain and target, with all the files to run."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fnmatch import fnmatch
from pathlib import Path

from irlint.engine import Engine
from irlint.project.discovery import python_files
from irlint.project.modules import Modules
from irlint.runner.agent.drivers.script import has_main, has_tests
from irlint.runner.bundle import Bundle, bundle_python, package_of, parse
from irlint.runner.config import Runner
from irlint.runner.jobs import Job, for_each_setup
from irlint.runner.scripts import domain_by_imports, has_program
from irlint_checks.core.wording import UsageError
from irlint_checks.python.outline import imported_paths
from irlint_checks.python.units import written_units
from irlint_grammars.python.imports import imports_in
from irlint_grammars.source import Source

TIME_LIMIT_S = 120
"""For one test or script, unless the runner has a `timeout` of its own or a device."""
_TESTS = ("test_*.py", "*_test.py")
_PYTEST_SETTINGS = ("pyproject.toml", "pytest.ini", "setup.cfg", "tox.ini")


def is_named_as_test(path: Path) -> bool:
    return any(fnmatch(path.name, each) for each in _TESTS)


class Planner:
    def __init__(self, engine: Engine, root: Path, runner: Runner, *, run: bool) -> None:
        self._engine, self._root, self._runner, self._run = engine, root, runner, run
        self._modules: Modules = engine.modules()
        self._holders: dict[str, dict[str, list[str]]] = {}
        """By domain and file."""
        for path in python_files(root, (), engine.settings):
            if path.endswith(".py") and self._modules.contact(path).uses_dsl:
                for unit in written_units(self._source(path)):
                    own = self._holders.setdefault(unit.kind, {}).setdefault(self._name(path), [])
                    own += [] if unit.holder in own else [unit.holder]

    def jobs(
        self,
        named: Sequence[Path],
        found: Sequence[Path],
        pytest: Sequence[str],
        send: Sequence[Path],
    ) -> Iterator[Job]:
        """Of the files that were only `found` in a folder, its tests run, or else its scripts."""
        tests = [path for path in found if is_named_as_test(path)]
        scripts = (path for path in found if has_program(self._tree(path)))
        by_domain: dict[str, list[Path]] = {}
        for path in (*named, *(tests or scripts)):
            if domain := self._domain(path):
                by_domain.setdefault(domain, []).append(path)
        if not by_domain:
            raise UsageError("no script or test there uses TileLang, TVMScript or ttnn")
        for domain, paths in by_domain.items():
            under_pytest = [path for path in paths if path in tests or self._has_tests(path)]
            yield from self._jobs_for(domain, paths, under_pytest, pytest, send)

    def _jobs_for(
        self,
        domain: str,
        paths: Sequence[Path],
        tests: Sequence[Path],
        pytest: Sequence[str],
        send: Sequence[Path],
    ) -> Iterator[Job]:
        settings, root, first = self._engine.settings, self._root, paths[0]
        scripts = [path for path in paths if path not in tests]
        roots = (root, root / "src", *settings.config(first.parent).src)
        is_default = self._runner.timeout == Runner().timeout and not self._run
        options = {
            "holders": self._holders.get(domain, {}),
            "scripts": list(map(self._name, scripts)),
            "packages": {self._name(path): package_of(path) for path in scripts},
            "tests": list(map(self._name, tests)),
            "pytest": list(pytest),
            "import_roots": [self._name(each) for each in roots if each.is_relative_to(root)],
            "time_limit": TIME_LIMIT_S if is_default else self._runner.timeout,
            "in_place": str(root) if self._runner.is_local else None,
        }
        job = Job(self._source(first), domain, self._bundle(paths, send), options)
        own = settings.options(first)
        named = own.flags, settings.config(first.parent).request
        for each in for_each_setup(job, named, (own.flags, *own.project())):
            yield replace(each, options=dict(options))

    def _bundle(self, paths: Sequence[Path], send: Sequence[Path]) -> Bundle:
        """A local runner uses the project where it is."""
        bundle = Bundle(self._source(paths[0]), folder=self._root)
        if not self._runner.is_local:
            settings = [self._root / name for name in _PYTEST_SETTINGS]
            for path in paths:
                own = bundle_python(self._source(path), self._modules, [*send, *settings])
                bundle.files |= {
                    k: v for k, v in own.files.items() if Path(k).is_relative_to(self._root)
                }
        return bundle

    def _has_tests(self, path: Path) -> bool:
        """A script may have a function `test` of its own, but in a test's file it is pytest's."""
        tree = self._tree(path)
        functions = (each.name for each in tree.body if isinstance(each, ast.FunctionDef))
        is_collected = is_named_as_test(path) and any(name.startswith("test") for name in functions)
        return has_tests(tree) or (is_collected and not has_main(tree))

    def _domain(self, path: Path) -> str | None:
        """By what it imports. One that imports by a computed name is for the project's only DSL."""
        paths, roots = [str(path)], set[str]()
        for each in paths:
            imports = imports_in(self._source(each))
            roots.update(one.root for one in imports)
            if domain := domain_by_imports(roots):
                return domain
            paths += (p for p in imported_paths(each, imports, self._modules) if p not in paths)
        return next(iter(self._holders)) if len(self._holders) == 1 else None

    def _source(self, path: str | Path) -> Source:
        if not (source := self._modules.read(str(path))):
            raise UsageError(f"{path}: it cannot be read")
        return source

    def _tree(self, path: Path) -> ast.Module:
        return parse(self._source(path)) or ast.Module([], [])

    def _name(self, path: str | Path) -> str:
        return Path(path).relative_to(self._root).as_posix()
