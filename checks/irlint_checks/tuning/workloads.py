"""The lines of a workload file, and which releases can read them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from irlint_checks.core.facts import Note, NoteKind
from irlint_checks.core.finding import Location
from irlint_checks.core.hardware import Target
from irlint_checks.core.toolchains import Release, version
from irlint_checks.tuning import tables
from irlint_checks.tuning.graph import Graph, GraphError, decode, unpack
from irlint_checks.tuning.lines import LineFact, Role, role_of
from irlint_checks.tuning.outline import Outline, outline_of
from irlint_grammars.json_lines import Cause, Line

FIRST_WITH_ROOT_INDEX = "0.22"
FIRST_WITH_RELAX = "0.16"
FIRST_WITH_BOXED_INTEGERS = "0.27"
MAX_KEPT = 4096


class Format(NamedTuple):
    """All that decides which releases can read a graph."""

    legacy: bool
    stamp: str | None
    kinds: tuple[tuple[str, frozenset[str]], ...]
    operators: frozenset[str]
    boxed_integers: bool

    @classmethod
    def of(cls, graph: Graph) -> Format:
        kinds = tuple((kind, frozenset(fields)) for kind, fields in graph.kinds.items())
        operators = (node.fields["name"] for node in graph.nodes if node.kind == "ir.Op")
        return cls(graph.legacy, graph.stamp, kinds, frozenset(operators), graph.boxed_integers)

    def obstacle(self, release: Release) -> str | None:
        """Why a release cannot read it. The text completes "the workload ..."."""
        # A development build lies anywhere between two releases, but reads what it wrote.
        if release.is_dev and self.stamp and self.stamp.startswith(f"{release.known}.dev"):
            return None
        return _obstacle(self, release.known)

    @property
    def oldest_reader(self) -> str | None:
        """The release before which none can have written it."""
        known = tables.TVM.known
        readers = [release for release in known if not _obstacle(self, release)]
        stamped = [release for release in known if (self.stamp or "").startswith(f"{release}.")]
        # A stamp may name a release that cannot read it, as Unity builds did.
        agreeing = [release for release in stamped if release in readers]
        return next(iter(agreeing + readers + stamped), None)


class Content(NamedTuple):
    """What the base64 of a workload line holds."""

    format: Format | None = None
    outline: Outline | None = None
    damage: str | None = None
    """Why no release can read it. The text completes "the workload ..."."""
    identity: object = None
    """The same for two lines that hold the same module."""

    @property
    def stale_attributes(self) -> list[str]:
        """Those with a name from before TVM 0.24."""
        names = self.outline.attributes if self.outline else ()
        return sorted(name for name in names if name.startswith("tir."))


@dataclass(eq=False)
class Workload(LineFact):
    index: int
    content: Content
    twin: Location | None = None
    """An earlier line with the same module."""

    def notes(self, targets: Sequence[Target]) -> Iterable[Note]:
        if self.content.format:
            stamp = self.content.format.stamp
            text = describe(self.index, self.content) + f"\nWritten by TVM {stamp}" * bool(stamp)
            yield Note(NoteKind.HOVER, self.at(), text)


def describe(index: int, content: Content | None) -> str:
    outline = content.outline if content else None
    return f"Workload {index}" + (f": {outline.describe()}" if outline else "")


_kept: dict[tuple[int, int], Content] = {}
"""By a blob's hash and length. Both files of a pair need them, and so does each keystroke."""


def content_of(line: Line) -> Content:
    if line.error:
        return Content(
            damage="is cut off" if line.error.cause is Cause.CUT_OFF else "does not parse"
        )
    role = role_of(line.value)
    if role is Role.RECORDS:
        return Content(damage="is a tuning record; the two files may have changed places")
    if role is not Role.WORKLOADS:
        return Content(damage='is not two strings, `["HASH", "BASE64"]`')
    blob = line.value[1]
    key = hash(blob), len(blob)
    if (content := _kept.get(key)) is None:
        if len(_kept) >= MAX_KEPT:
            _kept.clear()
        try:
            graph = decode(unpack(blob))
            content = Content(Format.of(graph), outline_of(graph), identity=key)
        except GraphError as error:
            content = Content(damage=str(error))
        _kept[key] = content
    return content


def map_obstacle(text: str, release: Release) -> str | None:
    """Why a release cannot read an index map, which a trace holds in the format of a workload."""
    format_ = _map_format(text)
    return format_ if isinstance(format_, str) else format_.obstacle(release)


def oldest_reader_of_map(text: str) -> str | None:
    format_ = _map_format(text)
    return None if isinstance(format_, str) else format_.oldest_reader


@lru_cache(maxsize=256)
def _map_format(text: str) -> Format | str:
    try:
        return Format.of(decode(text))
    except GraphError as error:
        return str(error)


@lru_cache(maxsize=MAX_KEPT)
def _obstacle(format_: Format, release: str) -> str | None:
    return next(_obstacles(format_, release), None)


def _obstacles(format_: Format, release: str) -> Iterator[str]:
    def since(first: str) -> bool:
        return version(release) >= version(first)

    if format_.legacy == since(FIRST_WITH_ROOT_INDEX):
        era = "0.21 and earlier" if format_.legacy else "0.22 and later"
        yield f"is in the format of {era}, which is not read"
    required = {}
    for kind, fields in format_.kinds:
        if (wanted := tables.members("nodes", kind, release)) is not None:
            required[kind] = wanted - fields
        # Unity builds had Relax long before the releases whose numbers they carried.
        elif since(FIRST_WITH_RELAX) or not kind.startswith("relax."):
            yield f"has a node of type `{kind}`, which is unknown"
    for kind, missing in required.items():
        for field in sorted(missing):
            yield f"lacks the field `{field}` of `{kind}`, which is required"
    if "ir.IntImm" in required and format_.boxed_integers != since(FIRST_WITH_BOXED_INTEGERS):
        yield "stores its integers in a way that is not read"
    if tables.members("operators", "tirx", release):
        for name in sorted(format_.operators):
            if not has_operator(name, release) and _was_operator(name):
                yield f"calls the operator `{name}`, which is unknown"


def has_operator(name: str, release: str) -> bool:
    space, _, short = name.rpartition(".")
    return short in (tables.members("operators", space, release) or ())


def _was_operator(name: str) -> bool:
    """Whether it is TVM's own: a user's script may register others."""
    return name.startswith("tir.") or any(has_operator(name, r) for r in tables.TVM.known)
