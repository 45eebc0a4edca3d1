"""Completion, signatures and the documentation of names, from the tables alone."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator, Sequence
from enum import IntEnum, auto
from functools import cached_property, lru_cache
from importlib import import_module
from typing import NamedTuple

from irlint_checks.api.signature import Parameter, Signature
from irlint_checks.api.vocabulary import Vocabulary, quoted
from irlint_checks.catalog import DOMAINS, IMPORTS
from irlint_checks.core.releases import Labels
from irlint_checks.core.selection import Choice
from irlint_grammars.python.cursor import Cursor, OpenCall
from irlint_grammars.python.imports import meaning_of, meanings_in
from irlint_grammars.python.index import dotted_name
from irlint_grammars.python.tree import parse
from irlint_grammars.source import Source

_SHAPE_AND_DTYPE = Signature.read(("shape", "dtype=", "**kwargs"))
"""Of `T.Tensor` and the like, which are objects and so have no signature in a table."""


class Kind(IntEnum):
    FUNCTION = auto()
    NAME = auto()
    KEYWORD = auto()
    VALUE = auto()


class Offer(NamedTuple):
    text: str
    kind: Kind


class Name(NamedTuple):
    """One of a library's, as the releases in force have it."""

    domain: str
    vocabulary: Vocabulary
    releases: Labels
    key: str

    @property
    def signatures(self) -> Sequence[Signature]:
        found = self.vocabulary.signatures(self.key, self.releases)
        is_type = self.key.endswith((".Tensor", ".Buffer")) and self.domain != "ttnn"
        return found or [_SHAPE_AND_DTYPE] * is_type

    @property
    def availability(self) -> str:
        releases = self.vocabulary.releases_with(self.key)
        is_there = self.releases <= (self.vocabulary.table.having(self.key) or frozenset())
        lacking = "" if is_there else ", but not in the release in force"
        return releases and f"In {DOMAINS[self.domain].title} {releases}{lacking}"


class Assistant:
    def __init__(self, code: Source, choice: Callable[[str], Choice]) -> None:
        """`code` need only have the file's imports and blocks. `choice` is asked for a domain."""
        self._code, self._choice = code, choice
        self._imports = meanings_in(code)

    def name(self, written: str, *, is_owner: bool = False) -> Name | None:
        dotted = meaning_of(written, self._imports)
        if not dotted and (is_owner or "." in written):
            dotted = meaning_of(written, self._objects)
        prefixes = (each for each in IMPORTS if f"{dotted}.".startswith(f"{each}."))
        if not (prefix := max(prefixes, default=None)):
            return None
        domain = IMPORTS[prefix]
        vocabulary: Vocabulary = import_module(f"irlint_checks.{domain}.vocabulary").VOCABULARY
        releases = vocabulary.in_force(self._choice(domain))
        return Name(domain, vocabulary, releases, vocabulary.key(dotted))

    def offers(self, cursor: Cursor) -> Sequence[Offer]:
        owner, dot, _ = cursor.word.rpartition(".")
        if dot and not cursor.in_string:
            name = self.name(owner, is_owner=True)
            return _members(name) if name else ()
        if not (call := cursor.argument):
            return []
        values = dict.fromkeys(self._values(call))
        if cursor.in_string:
            return [Offer(each.strip('"'), Kind.VALUE) for each in values if each[0] == '"']
        keywords = () if call.keyword else dict.fromkeys(self._keywords(call))
        return [
            *(Offer(each, Kind.VALUE) for each in values),
            *(Offer(f"{each}=", Kind.KEYWORD) for each in keywords),
        ]

    def _keywords(self, call: OpenCall) -> Iterator[str]:
        name = self.name(call.callee)
        for signature in name.signatures if name else ():
            given = signature.positional[: call.position - len(call.earlier)]
            taken = (*given, *call.earlier, *signature.positional_only)
            yield from (each for each in signature.parameters if each not in taken)

    def _values(self, call: OpenCall) -> Iterator[str]:
        if not (name := self.name(call.callee)):
            if call.position == 0 and (library := self.name(self._spelling("tvm") or "")):
                yield from self._blocks(call, library.vocabulary)
            return
        if call.position == 0:
            yield from self._blocks(call, name.vocabulary)
        for signature in name.signatures:
            if parameter := parameter_at(call, signature):
                for value in name.vocabulary.values(parameter, name.releases):
                    if spelt := value if value[0] == '"' else self._spelling(value):
                        yield spelt

    def _blocks(self, call: OpenCall, vocabulary: Vocabulary) -> Iterator[str]:
        if call.callee.rpartition(".")[2] not in vocabulary.block_readers:
            return
        for node in ast.walk(ast.Module(parse(self._code).body, [])):
            if isinstance(node, ast.Call) and (maker := self.name(dotted_name(node.func))):
                given = (*node.args, *(each.value for each in node.keywords if each.arg == "name"))
                constants = (each.value for each in given if isinstance(each, ast.Constant))
                if maker.key in vocabulary.block_makers:
                    yield from quoted(each for each in constants if isinstance(each, str) and each)

    def _spelling(self, dotted: str) -> str | None:
        """How the file's imports let it write a name, or else any name of that package."""
        ways = [
            bound + dotted.removeprefix(meaning)
            for bound, meaning in self._imports.items()
            if f"{dotted}.".startswith(f"{meaning}.")
        ]
        inside = (bound for bound, each in self._imports.items() if each.startswith(f"{dotted}."))
        return min(ways, key=len, default=None) or next(inside, None)

    @cached_property
    def _objects(self) -> dict[str, str]:
        """Variables that a library's class makes or annotates, such as a schedule."""
        found = {}
        for node in ast.walk(ast.Module(parse(self._code).body, [])):
            match node:
                case ast.Assign([ast.Name(variable)], ast.Call(kind)) | ast.arg(
                    variable, ast.expr() as kind
                ):
                    written = dotted_name(kind)
                    meaning = meaning_of(written, self._imports)
                    if meaning and written.rpartition(".")[2].istitle():
                        found[variable] = meaning
        return found


@lru_cache(maxsize=32)
def _members(owner: Name) -> Sequence[Offer]:
    is_function = owner.vocabulary.table.is_function
    members = owner.vocabulary.members(owner.key, owner.releases)
    # An enumeration has the methods of `int`, and a module has what it imports.
    noise = {"TYPE_CHECKING", "annotations", *(dir(int) if "bit_length" in members else ())}
    return [
        Offer(each, Kind.FUNCTION if is_function(f"{owner.key}.{each}".lstrip(".")) else Kind.NAME)
        for each in members
        if each[0] != "_" and each not in noise
    ]


def parameter_at(call: OpenCall, signature: Signature) -> Parameter | None:
    """The one that the argument under the cursor is for."""
    if call.keyword:
        return signature.parameters.get(call.keyword)
    if call.earlier or call.position >= len(signature.positional):
        return None
    return signature.parameters[signature.positional[call.position]]
