"""Which releases and targets a file is checked against."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from irlint_checks.core.hardware import Target, parse_targets
from irlint_checks.core.toolchains import Release, Toolchain, parse_toolchain
from irlint_checks.core.wording import UsageError


class Choice(NamedTuple):
    """The releases of one toolchain, oldest first, and where they came from."""

    releases: tuple[Release, ...]
    origin: str
    named: bool = True
    """Named releases must all work. Otherwise this is a range, of which the user has one."""
    fork: str | None = None
    """Set if the package is not the toolchain's own."""
    packages: tuple[str, ...] = ()
    """The distributions that it was found in, if any."""

    @property
    def oldest(self) -> Release:
        return self.releases[0]

    @property
    def newest(self) -> Release:
        return self.releases[-1]


@dataclass(frozen=True)
class Request:
    """What one source of settings (flags, a comment, configuration) asks for."""

    origin: str = ""
    toolchains: Mapping[str, Choice] = field(default_factory=dict)
    targets: tuple[Target, ...] = ()

    @classmethod
    def parse(cls, origin: str, toolchains: Iterable[str], targets: Iterable[str]) -> Request:
        """From `NAME=VERSION` pairs and target names."""
        releases: dict[str, set[Release]] = {}
        for pair in toolchains:
            name, equals, text = pair.partition("=")
            toolchain = parse_toolchain(name.strip())
            if not equals:
                example = f"{name}={toolchain.known[-1]}"
                raise UsageError(f"`{pair}` names no version; write it as in `{example}`")
            releases.setdefault(toolchain.name, set()).add(toolchain.release(text.lstrip("= ")))
        choices = {
            name: Choice(tuple(sorted(found, key=lambda r: (r.version, r.label))), origin)
            for name, found in releases.items()
        }
        found = dict.fromkeys(target for text in targets for target in parse_targets(text))
        # What works on `sm_90` works on `sm_90a`.
        distinct = (t for t in found if not (t.suffix and t._replace(suffix="") in found))
        return cls(origin, choices, tuple(distinct))


@dataclass(frozen=True)
class Selection:
    """The releases and targets in force for one toolchain."""

    toolchain: Toolchain
    choice: Choice
    targets: tuple[Target, ...]
    """Those that the user named; none means any."""
    target_origin: str
    requested: bool
    """Whether anything says that the user has this toolchain."""
    back_ends: Mapping[str, Choice] = field(default_factory=dict)
    """The back ends that the user has for the same file."""
    among: tuple[Target, ...] = ()
    """What "any target" is narrowed to by a name such as `cuda`."""

    @classmethod
    def resolve(
        cls,
        toolchain: Toolchain,
        requests: Sequence[Request],
        allows: Callable[[Release], bool] | None = None,
    ) -> Selection:
        """Takes the first request that answers. `allows` is what the file itself rules in."""
        name = toolchain.name
        asked = next((r.toolchains[name] for r in requests if name in r.toolchains), None)
        choice = asked or Choice(toolchain.releases, "every known release", named=False)
        if allows and not choice.named:
            releases = tuple(filter(allows, choice.releases)) or choice.releases
            if releases != choice.releases:
                choice = choice._replace(
                    releases=releases, origin=f"{choice.origin} that the file allows"
                )
        for request in requests:
            targets = tuple(filter(toolchain.supports, request.targets))
            if toolchain.usual_targets and any(target.is_family for target in targets):
                among = _members(targets, toolchain)
                return cls(toolchain, choice, (), request.origin, bool(asked), among=among)
            if targets:
                requested = bool(asked) or toolchain.needs_target
                return cls(toolchain, choice, targets, request.origin, requested)
        return cls(toolchain, choice, (), "", bool(asked))

    def for_target(self, target: Target | None) -> Selection:
        if target is None or self.targets == (target,) or not self.toolchain.supports(target):
            return self
        return replace(self, targets=(target,), target_origin="the code")

    @property
    def possible_targets(self) -> Sequence[Target | None]:
        known = self.toolchain.usual_targets or self.toolchain.targets
        return self.targets or self.among or known or (None,)


def _members(targets: Sequence[Target], toolchain: Toolchain) -> tuple[Target, ...]:
    """With each family's usual targets in its place, for rules that need an architecture."""
    families = {target.family for target in targets if target.is_family}
    usual = (target for target in toolchain.usual_targets if target.family in families)
    return tuple(dict.fromkeys((*usual, *(target for target in targets if not target.is_family))))
