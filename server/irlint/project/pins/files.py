"""Reads other tools' files. A reader raises `UsageError` for one that it cannot read at all."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple, TypeVar
from urllib.parse import unquote, urlsplit

from irlint.project.distributions import provided_by
from irlint.project.files import read_toml
from irlint_checks.core.wording import UsageError

_T = TypeVar("_T")
_BOUND = r"[<>=!~]*\s*[\w.*+]+"
_MATCH_SPEC = re.compile(rf"(?:.*::)?([\w.-]+)\s*({_BOUND}(?:[,|]{_BOUND})*|)")
"""conda's `channel::name version`, which has no reader outside conda itself."""


class Pin(NamedTuple):
    path: Path
    name: str
    specifier: str
    """As `packaging` reads it, but for `||` between alternatives."""
    marker: str = ""


Install = list[Pin]


def _lock_file(path: Path, seen: set[Path]) -> Iterator[Install]:
    """A lock may list a package once for each kind of machine."""
    lock = read_toml(path)
    for package in _items(lock.get("package") or lock.get("packages"), dict):
        name = str(package.get("name"))
        if "version" in package and provided_by(name):
            keys = ("resolution-markers", "markers", "marker")
            markers = next(filter(None, map(package.get, keys)), "")
            either = markers.values() if isinstance(markers, dict) else markers
            for marker in [either] if isinstance(either, str) else _items(list(either), str):
                yield [Pin(path, name, f"=={package['version']}", marker)]


def _requirements_file(path: Path, seen: set[Path]) -> Iterator[Install]:
    yield _with_includes(path, seen)


def _with_includes(first: Path, seen: set[Path]) -> Install:
    """Follows `-r` and `-c`, to files and never to addresses."""
    from pip_requirements_parser import RequirementsFile

    pins: Install = []
    paths = [first]
    for path in paths:
        seen.add(path)
        with suppress(OSError, ValueError, LookupError):
            file = RequirementsFile.from_file(str(path)) if path.is_file() else None
            for line in file.requirements if file else ():
                url = line.link.url if line.link else None
                pins += _pin(path, line.name, line.specifier, url, line.marker)
            for line in file.options if file else ():
                for key in ("requirements", "constraints"):
                    included = (
                        (path.parent / name).resolve() for name in line.options.get(key, ())
                    )
                    paths += (other for other in included if other not in paths)
    return pins


def _conda_file(path: Path, seen: set[Path]) -> Iterator[Install]:
    import yaml

    try:
        # This loader keeps every scalar as text.
        document = yaml.load(path.read_bytes(), yaml.BaseLoader)
    except (OSError, RecursionError, yaml.YAMLError):
        raise UsageError("cannot read it as YAML") from None
    dependencies = _at(document, "dependencies")
    pins = [pin for text in _items(dependencies, str) for pin in _conda_pin(path, text)]
    for line in (each for table in _items(dependencies, dict) for each in _strings(table, "pip")):
        flag, _, name = line.partition(" ")
        if flag in ("-r", "-c", "--requirement", "--constraint"):
            pins += _with_includes(path.parent / name.strip().removeprefix("file:"), seen)
        else:
            pins += _requirements(path, [line])
    yield pins


def _conda_pin(path: Path, text: str) -> Iterator[Pin]:
    """To conda, `=1.2` and a bare `1.2` mean `1.2.*`, and a build may follow."""
    if (match := _MATCH_SPEC.match(text.strip())) and provided_by(match[1]):
        loose = re.sub(r"(?:^|(?<=[,|]))=?\s*(\d[\w.]*?)(?:\.?\*)?(?=$|[,|])", r"==\1.*", match[2])
        yield Pin(path, match[1], "" if loose.strip("=") == "*" else loose.replace("|", "||"))


def _pyproject(path: Path, seen: set[Path]) -> Iterator[Install]:
    """The dependencies alone, and with each extra or group."""
    table = read_toml(path)
    poetry = _at(table, "tool", "poetry")
    always = [
        *_requirements(path, _strings(table, "project", "dependencies")),
        *_requirements(path, _strings(table, "tool", "uv", "constraint-dependencies")),
        *_poetry(path, _at(poetry, "dependencies")),
    ]
    yield always
    groups = _table(_at(table, "dependency-groups"))
    lists = [
        *(_group(groups, name) for name in groups),
        *_table(_at(table, "project", "optional-dependencies")).values(),
        *_table(_at(table, "tool", "pdm", "dev-dependencies")).values(),
        _at(table, "tool", "uv", "dev-dependencies"),
    ]
    yield from ([*always, *_requirements(path, _items(lines, str))] for lines in lists)
    for group in _table(_at(poetry, "group")).values():
        yield [*always, *_poetry(path, _at(group, "dependencies"))]
    yield [*always, *_poetry(path, _at(poetry, "dev-dependencies"))]


def _group(groups: Mapping[str, Any], first: str) -> list[str]:
    names = [first]
    for name in names:
        included = (item.get("include-group") for item in _items(groups.get(name), dict))
        names += (other for other in included if isinstance(other, str) and other not in names)
    return [line for name in names for line in _strings(groups, name)]


def _poetry(path: Path, dependencies: object) -> Iterator[Pin]:
    for name, entries in _table(dependencies).items():
        if not provided_by(name):
            continue
        from poetry.core.factory import Factory

        for entry in entries if isinstance(entries, list) else [entries]:
            if file := _at(entry, "path") or _at(entry, "file"):
                yield from _pin(path, name, None, str(file), _at(entry, "markers"))
                continue
            with suppress(ValueError, LookupError, TypeError, AttributeError, AssertionError):
                dependency = Factory.create_dependency(name, entry)
                if dependency.is_direct_origin():
                    yield from _requirements(path, [dependency.to_pep_508()])
                else:
                    text = str(dependency.constraint).removeprefix("*").replace(" ", "")
                    specifier = re.sub(r"(?:^|(?<=\|))(?=\d)", "==", text)
                    yield Pin(path, name, specifier, str(dependency.marker))


def _setup_cfg(path: Path, seen: set[Path]) -> Iterator[Install]:
    import configparser

    parser = configparser.ConfigParser(interpolation=None, inline_comment_prefixes="#")
    with suppress(UnicodeError, configparser.Error):
        parser.read(path, encoding="utf-8-sig")
        yield _requirements(path, parser.get("options", "install_requires").splitlines())


def _setup_py(path: Path, seen: set[Path]) -> Iterator[Install]:
    """Only a list that is written out in the call."""
    with suppress(OSError, SyntaxError, ValueError, TypeError, RecursionError):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.keyword) and node.arg == "install_requires":
                yield _requirements(path, _items(ast.literal_eval(node.value), str))


READERS: list[tuple[tuple[str, ...], Callable[[Path, set[Path]], Iterable[Install]]]] = [
    (("uv.lock", "poetry.lock", "pdm.lock", "pylock.toml", "pylock.*.toml"), _lock_file),
    (("requirements.txt",), _requirements_file),
    (("requirements?*.txt", "?*requirements.txt", "requirements/*.txt"), _requirements_file),
    (("environment.yml", "environment.yaml"), _conda_file),
    (("pyproject.toml",), _pyproject),
    (("setup.cfg",), _setup_cfg),
    (("setup.py",), _setup_py),
]
"""The most exact first. A reader adds the further files that it looks at to the set."""


def _requirements(path: Path, lines: Iterable[str]) -> Install:
    pins: Install = []
    for line in lines:
        from packaging.requirements import InvalidRequirement, Requirement

        try:
            found = Requirement(line)
            pins += _pin(path, found.name, found.specifier, found.url, found.marker)
        except InvalidRequirement:
            pins += _pin(path, None, None, line, None)
    return pins


def _pin(
    path: Path, name: str | None, specifier: object, url: str | None, marker: object
) -> Iterator[Pin]:
    if url and (exact := _release_at(url)):
        name, specifier = name or exact[0], f"=={exact[1]}"
    if name and provided_by(name):
        yield Pin(path, name.lower(), str(specifier or ""), str(marker or ""))


def _release_at(url: str) -> tuple[str, object] | None:
    """The name and version of a wheel or a source archive, or the version in a git tag."""
    from packaging.utils import parse_sdist_filename, parse_wheel_filename
    from packaging.version import Version

    with suppress(ValueError):
        name = PurePosixPath(unquote(urlsplit(url).path)).name
        if name.endswith(".whl"):
            return parse_wheel_filename(name)[:2]
        # A commit's digits would be a version too.
        if "." in (tag := name.partition("@")[2]):
            return "", Version(tag)
        return parse_sdist_filename(name)
    return None


def _at(table: object, *keys: str) -> Any:
    for key in keys:
        table = _table(table).get(key)
    return table


def _table(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _strings(table: object, *keys: str) -> list[str]:
    return _items(_at(table, *keys), str)


def _items(values: object, kind: type[_T]) -> list[_T]:
    return [value for value in values if isinstance(value, kind)] if type(values) is list else []
