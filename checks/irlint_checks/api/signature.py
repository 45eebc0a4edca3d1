"""A function's parameters, and the one way in which arguments are bound to them."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Generic, NamedTuple, TypeVar

from irlint_checks.core.wording import counted, listing

_T = TypeVar("_T")


class Parameter(NamedTuple):
    name: str
    default: str | None = None
    """As it is written; empty if that is not known, and None if an argument is required."""
    kinds: tuple[str, ...] = ()
    """What it takes, if the table says: `Tensor`, `int`, `[int]`, `None`, or `any`."""

    @property
    def optional(self) -> bool:
        return self.default is not None


class Problem(Enum):
    UNKNOWN_KEYWORD = "unknown keyword"
    TWICE = "twice"
    TOO_MANY = "too many"
    MISSING = "missing"


class Objection(NamedTuple):
    """What Python has against the arguments of a call."""

    problem: Problem | None
    text: str
    """Follows the function's name."""
    keyword: str | None = None


@dataclass(slots=True)
class Binding(Generic[_T]):
    values: dict[str, _T]
    """Of the named parameters that were given one."""
    other_args: Sequence[_T]
    other_keywords: dict[str, _T]
    objections: list[Objection]


@dataclass(frozen=True)
class Signature:
    positional: tuple[str, ...]
    parameters: Mapping[str, Parameter]
    """All but `*args` and `**kwargs`, in order."""
    positional_only: tuple[str, ...] = ()
    more_args: bool = False
    more_keywords: bool = False
    gives: str = ""

    @classmethod
    def read(cls, words: Iterable[str]) -> Signature:
        """From a table's words: `a:int|None=1`, `/`, `*`, `*args`, `**kwargs` and `-> Tensor`."""
        parameters: dict[str, Parameter] = {}
        marks: dict[str, tuple[str, ...]] = {}
        gives = ""
        for word in words:
            if word.startswith("-> "):
                gives = word.removeprefix("-> ")
            elif word[0] in "*/":
                marks["**" if word[:2] == "**" else word[:2]] = tuple(parameters)
            else:
                declaration, equals, default = word.partition("=")
                name, _, kinds = declaration.partition(":")
                options = tuple(filter(None, kinds.split("|")))
                parameters[name] = Parameter(name, default if equals else None, options)
        star = next((mark for mark in marks if mark not in ("/", "**")), "")
        positional = marks.get(star, tuple(parameters))
        return cls(positional, parameters, marks.get("/", ()), len(star) > 1, "**" in marks, gives)

    @classmethod
    def of(cls, node: ast.arguments) -> Signature:
        positional = tuple(each.arg for each in (*node.posonlyargs, *node.args))
        optional = positional[len(positional) - len(node.defaults) :]
        parameters = {
            name: Parameter(name, "" if name in optional else None) for name in positional
        }
        for each, default in zip(node.kwonlyargs, node.kw_defaults, strict=True):
            parameters[each.arg] = Parameter(each.arg, "" if default else None)
        only = positional[: len(node.posonlyargs)]
        return cls(positional, parameters, only, bool(node.vararg), bool(node.kwarg))

    def words(self) -> list[str]:
        """Its parameters as Python writes them, with the marks between them."""
        written = {
            name: name if each.default is None else f"{name}={each.default or '…'}"
            for name, each in self.parameters.items()
        }
        words = [written.pop(name) for name in self.positional]
        if self.positional_only:
            words.insert(len(self.positional_only), "/")
        star = ["*args"] if self.more_args else ["*"] * bool(written)
        return [*words, *star, *written.values(), *["**kwargs"] * self.more_keywords]

    def bind(
        self,
        args: Sequence[_T],
        keywords: Mapping[str, _T],
        *,
        more_args: bool = False,
        more_keywords: bool = False,
    ) -> Binding[_T]:
        """The two flags stand for an unknown `*args` or `**kwargs` in the call."""
        values = dict(zip(self.positional, args, strict=False))
        binding = Binding(values, args[len(self.positional) :], {}, [])
        for name, value in keywords.items():
            if name not in self.parameters or name in self.positional_only:
                binding.other_keywords[name] = value
            elif name in values:
                binding.objections.append(Objection(Problem.TWICE, f"gets `{name}` twice", name))
            else:
                values[name] = value
        if binding.other_keywords or binding.other_args or len(values) < len(self.parameters):
            binding.objections += self._objections(binding, more_args, more_keywords)
        return binding

    def objections(self, count: int, keywords: Iterable[str]) -> list[Objection]:
        """To a call with that many positional arguments, and these keywords."""
        return self.bind([None] * count, dict.fromkeys(keywords)).objections

    def _objections(
        self, binding: Binding[_T], more_args: bool, more_keywords: bool
    ) -> Iterator[Objection]:
        unknown = () if self.more_keywords else binding.other_keywords
        for name in unknown:
            yield Objection(Problem.UNKNOWN_KEYWORD, f"has no parameter `{name}`", name)
        if binding.other_args and not self.more_args:
            receiver = self.positional[:1] == ("self",)
            taken = len(self.positional) - receiver
            given = taken + len(binding.other_args)
            text = f"takes {counted(taken, 'positional argument')}, not {given}"
            yield Objection(Problem.TOO_MANY, text)
        # A keyword that is not known is most likely the missing one, misspelt.
        missing = [
            f"`{name}`"
            for name, parameter in self.parameters.items()
            if parameter.default is None and name not in binding.values
            if not (unknown or more_keywords or (more_args and name in self.positional))
        ]
        if missing:
            yield Objection(Problem.MISSING, f"needs an argument for {listing(missing)}")
