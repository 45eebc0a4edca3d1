"""The releases that a project's lock files and lists of requirements allow.

Each file offers one or more *installs*: lists of pins that hold together, such as a requirements
file with all that it includes, or a project's dependencies with one extra. A release must meet
every pin of an install. Which install the user has, and on which Python, is unknown, so their
releases add up. The most exact kind of file that narrows a toolchain's releases decides.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from irlint.project.distributions import fork_in, is_bundled, normal_name, provided_by, releases_of
from irlint.project.pins.files import READERS, Install, Pin
from irlint_checks.core.finding import Level, Location, Notice
from irlint_checks.core.selection import Choice, Request
from irlint_checks.core.toolchains import TOOLCHAINS, Release, Toolchain
from irlint_checks.core.wording import UsageError

_PYTHONS = [
    {"python_version": f"3.{minor}", "python_full_version": f"3.{minor}.99"}
    for minor in range(8, 16)
]
_LINUX = {
    "os_name": "posix",
    "sys_platform": "linux",
    "platform_system": "Linux",
    "platform_machine": "x86_64",
}
"""For a package that is not installed on this kind of machine, as its code must run elsewhere."""


class Pinned(NamedTuple):
    requests: list[Request]
    """One for each kind of file, the most exact first."""
    files: set[Path]
    """Those that they came from, or would if they existed."""
    notices: list[Notice]
    """About pins that had to be passed over."""


def pinned(folder: Path) -> Pinned:
    """What the files in this very folder allow."""
    files: set[Path] = set()
    requests: list[Request] = []
    problems: dict[Path, str] = {}
    unlimited: dict[str, Choice] = {}
    for patterns, read in READERS:
        files.update(folder / pattern for pattern in patterns if "*" not in pattern)
        paths = [path for pattern in patterns for path in sorted(folder.glob(pattern))]
        installs: list[Install] = []
        for path in filter(Path.is_file, paths):
            try:
                installs += read(path, files)
            except UsageError as error:
                problems[path] = f"its pins are not used: {error}"
        files.update(paths)
        limited: dict[str, Choice] = {}
        for name, toolchain in TOOLCHAINS.items() if installs else ():
            applying = _pins_of(toolchain, installs)
            if choice := _choice(toolchain, applying):
                (unlimited if choice.releases == toolchain.releases else limited)[name] = choice
            elif applying:
                problems[applying[0][0].path] = f"no release meets {_listed(applying)}"
        requests.append(Request(str(folder), limited))
    requests.append(Request(str(folder), unlimited))
    notices = [Notice(Level.NOTICE, text, Location(str(path))) for path, text in problems.items()]
    return Pinned([request for request in requests if request.toolchains], files, notices)


def _pins_of(toolchain: Toolchain, installs: Sequence[Install]) -> list[tuple[Pin, ...]]:
    lists = [[pin for pin in each if provided_by(pin.name) is toolchain] for each in installs]
    if not all(is_bundled(pin.name) for pins in lists for pin in pins):
        lists = [[pin for pin in pins if not is_bundled(pin.name)] for pins in lists]
    applying = _applying(lists, {}) or _applying(lists, _LINUX)
    # A list that only names the package, as for the docs, takes nothing from another's pin.
    return [pins for pins in applying if any(pin.specifier for pin in pins)] or applying


def _listed(applying: Sequence[Sequence[Pin]]) -> str:
    texts = (f"`{pin.name}{pin.specifier}` in {pin.path}" for pins in applying for pin in pins)
    return ", ".join(dict.fromkeys(texts))


def _choice(toolchain: Toolchain, applying: Sequence[Sequence[Pin]]) -> Choice | None:
    releases = {each.version: each for pins in applying for each in _allowed(toolchain, pins)}
    if not releases:
        return None
    forks = {fork_in(pin.name, toolchain, pin.specifier) for pins in applying for pin in pins}
    ordered = tuple(releases[version] for version in sorted(releases))
    fork = forks.pop() if len(forks) == 1 else None
    packages = tuple(sorted({normal_name(pins[0].name) for pins in applying}))
    return Choice(ordered, _listed(applying), named=False, fork=fork, packages=packages)


def _applying(lists: Iterable[Install], machine: Mapping[str, str]) -> list[tuple[Pin, ...]]:
    """The pins that are left of each list on each Python, for one distribution at a time."""
    found = (
        tuple(pin for pin in pins if pin.name == name and _applies(pin, {**machine, **python}))
        for pins in lists
        for name in dict.fromkeys(pin.name for pin in pins)
        for python in _PYTHONS
    )
    return list(filter(None, dict.fromkeys(found)))


def _applies(pin: Pin, machine: dict[str, str]) -> bool:
    """A marker that cannot be decided here, as one about extras, may well hold."""
    if not pin.marker or "extra" in pin.marker:
        return True
    from packaging.markers import Marker

    try:
        return Marker(pin.marker).evaluate(machine)
    except (ValueError, LookupError):
        return True


def _allowed(toolchain: Toolchain, pins: Sequence[Pin]) -> Iterator[Release]:
    from packaging.specifiers import InvalidSpecifier, SpecifierSet

    with suppress(InvalidSpecifier, UsageError):
        ranges = [[SpecifierSet(text) for text in pin.specifier.split("||")] for pin in pins]
        parts = (part for either in ranges for each in either for part in each)
        # The bounds are candidates too: they may lie between or beyond the known releases.
        bounds = sorted(part.version.removesuffix(".*") for part in parts if part.operator != "!=")
        fitting = [
            text
            for text in (*toolchain.known, *bounds)
            if all(any(s.contains(text, prereleases=True) for s in either) for either in ranges)
        ]
        # Nothing known fits `>9`, and then the nearest release stands in.
        for text in fitting or (bounds if len(bounds) == 1 else ()):
            yield from releases_of(pins[0].name, toolchain, text)
