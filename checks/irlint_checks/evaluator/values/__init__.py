"""The protocol of abstract values, and the unknown and known ones."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from enum import IntEnum
from typing import TYPE_CHECKING, Any

from irlint_checks.evaluator.limits import MAX_ITEMS

if TYPE_CHECKING:
    from irlint_checks.evaluator.site import Call, Site

Body = Callable[["Value"], None]
"""Binds a `for` or `with` target to a value and runs the block."""


class Role(IntEnum):
    """How a literal got its name. A fix prefers to edit the later kinds."""

    INLINE = 0
    VARIABLE = 1
    ARGUMENT = 2


class Value:
    """Something that Python code can hold. By default nothing is known about what it does.

    State that can change lives in a plain dict and is written through `evaluator.state.write`,
    so that branches can undo and join it.
    """

    __slots__ = ()
    is_data = False
    """It is a constant, a dtype or a table of those, of which a `Choice` is worth keeping."""

    def attribute(self, name: str, site: Site) -> Value:
        return UNKNOWN

    def set_attribute(self, name: str, value: Value, site: Site) -> None:
        value.escape(site)

    def item(self, index: Value, site: Site) -> Value:
        return UNKNOWN

    def set_item(self, index: Value, value: Value, site: Site) -> None:
        value.escape(site)

    def call(self, call: Call) -> Value:
        return call.escape()

    def operate(self, op: str, operands: Sequence[Value], site: Site) -> Value | None:
        """`op` is spelt as in Python, and `self` is any one of the operands. None passes."""
        return None

    def truth(self) -> bool | None:
        return None

    def is_none(self) -> bool | None:
        return False

    def is_a(self, name: str) -> bool | None:
        """`isinstance`, for a library's class by its dotted name."""
        return None

    def knowing(self, name: str, value: Value) -> Value | None:
        """The same object, with an attribute that was unknown and that an assertion has fixed."""
        return None

    def is_vague(self) -> bool:
        """Whether a stated or recorded value would tell more, as of a tensor with unknown sizes."""
        return False

    def text(self) -> Value | None:
        """What `str` gives for a library's value, if that is known."""
        return None

    def key(self) -> Hashable | None:
        """What it is equal by, as in a dict. None if that is unknown."""
        return None

    def items(self) -> Sequence[Value] | None:
        """What iterating over it gives, if that is known."""
        return None

    def unpack(self, count: int, site: Site) -> Sequence[Value] | None:
        """The values for `count` assignment targets."""
        items = self.items()
        return items if items is not None and len(items) == count else None

    def loop(self, site: Site, body: Body) -> bool:
        """Lets a DSL's iterator run a `for` its own way. False means an ordinary loop."""
        return False

    def within(self, site: Site, body: Body) -> None:
        """Runs a `with` block."""
        body(UNKNOWN)

    def named(self, name: str, role: Role) -> Value:
        """The value as it is bound to a variable, parameter or attribute."""
        return self

    def described(self, describe: Callable[[Value], object]) -> object:
        """For a library's value, the form that a recording has for it. None if it has none."""
        return None

    def escape(self, site: Site) -> None:
        """Code out of sight got hold of it: forget whatever that code may change."""

    def lend(self, site: Site) -> None:
        """Code that is not followed will clean up after it, as that behind a fixture's `yield`."""

    def join(self, other: Value) -> Value:
        """What is known if it is either this or another value."""
        return Either((self, other))


class Unknown(Value):
    __slots__ = ("name",)

    def __init__(self, name: str | None = None) -> None:
        self.name = name
        """The parameter that it comes from, so that the user can be told what to state."""

    def attribute(self, name: str, site: Site) -> Value:
        return self

    def item(self, index: Value, site: Site) -> Value:
        return self

    def element(self) -> Value:
        """What a loop over it, or unpacking it, gives."""
        return self

    def is_vague(self) -> bool:
        return True

    def is_none(self) -> bool | None:
        return None

    def __repr__(self) -> str:
        return f"Unknown({self.name or ''})"


class Probe(Unknown):
    """The answer to a question by which code adapts, such as `hasattr`.

    Nothing is reported in the branches that depend on it.
    """

    __slots__ = ()


class Tuned(Unknown):
    """An argument that an autotuner supplied in a recorded run."""

    __slots__ = ()


class Either(Unknown):
    """One of several values. A change made through it may have reached any of them."""

    __slots__ = ("options",)

    def __init__(self, options: Iterable[Value]) -> None:
        super().__init__()
        kept: list[Value] = []
        for option in options:
            if isinstance(option, Either):
                kept += option.options
            elif not isinstance(option, (Const, Unknown)):
                kept.append(option)
        self.options: tuple[Value, ...] = tuple(dict.fromkeys(kept))[:8]

    def set_attribute(self, name: str, value: Value, site: Site) -> None:
        self.escape(site)

    def set_item(self, index: Value, value: Value, site: Site) -> None:
        self.escape(site)

    def call(self, call: Call) -> Value:
        self.escape(call.site)
        return call.escape()

    def escape(self, site: Site) -> None:
        for option in self.options:
            option.escape(site)


UNKNOWN = Unknown()
PROBE = Probe()
ABOUT_THE_DEVICE = Unknown("the device")
"""What the hardware answers, if no single target is named."""


class Const(Value):
    """A known number, string, bool, range or None, and where it comes from.

    A literal has a `site`. A computed value has the `operands` that it was computed from, and
    `op` if that was an operator.
    """

    __slots__ = ("guessed", "name", "op", "operands", "role", "site", "value")
    is_data = True

    def __init__(self, value: Any, site: Site | None = None) -> None:
        self.value = value
        self.site = site
        self.op = ""
        self.operands: tuple[Const, ...] = ()
        self.name: str | None = None
        self.role = Role.INLINE
        self.guessed = False

    @classmethod
    def computed(cls, value: Any, operands: Iterable[Value], op: str = "") -> Const:
        result = cls(value)
        result.op = op
        known = []
        for operand in operands:
            if isinstance(operand, Const):
                known.append(operand)
                result.guessed |= operand.guessed
        result.operands = tuple(known)
        return result

    def named(self, name: str, role: Role) -> Const:
        """A literal keeps the first name that it is bound to."""
        if self.name or not self.site:
            return self
        result = self.copy()
        result.name, result.role = name, role
        return result

    def copy(self) -> Const:
        result = Const(self.value, self.site)
        result.op, result.operands, result.guessed = self.op, self.operands, self.guessed
        result.name, result.role = self.name, self.role
        return result

    def attribute(self, name: str, site: Site) -> Value:
        from irlint_checks.evaluator.pure import constant_method

        return constant_method(self, name)

    def item(self, index: Value, site: Site) -> Value:
        from irlint_checks.evaluator.pure import apply

        return apply(lambda value, key: value[key], (self, index))

    def truth(self) -> bool:
        return bool(self.value)

    def is_none(self) -> bool:
        return self.value is None

    def key(self) -> Hashable:
        return Const, self.value

    def items(self) -> Sequence[Value] | None:
        if isinstance(self.value, (range, str)) and not self.value[MAX_ITEMS:]:
            return [Const.computed(item, (self,)) for item in self.value]
        return None

    def join(self, other: Value) -> Value:
        if isinstance(other, Const) and repr(other.value) == repr(self.value):
            return other if other.guessed else self
        return super().join(other)

    def text(self) -> Value | None:
        """A guessed None stands for a value that is not in sight."""
        return UNKNOWN if self.guessed and self.value is None else None

    def __repr__(self) -> str:
        return f"Const({self.value!r})"


NONE = Const(None)


def as_int(value: Value | None) -> int | None:
    return value.value if isinstance(value, Const) and type(value.value) is int else None


def as_str(value: Value | None) -> str | None:
    return value.value if isinstance(value, Const) and type(value.value) is str else None


def as_ints(values: Iterable[Value] | None) -> tuple[int, ...] | None:
    """None unless every one is a known integer."""
    if values is None:
        return None
    numbers = []
    for value in values:
        if not isinstance(value, Const) or type(value.value) is not int:
            return None
        numbers.append(value.value)
    return tuple(numbers)


def unknown_from(values: Iterable[Value]) -> Unknown:
    """An unknown result that keeps the most telling of its unknown causes."""
    causes = [value for value in values if isinstance(value, Unknown)]
    probe = next((cause for cause in causes if isinstance(cause, Probe)), None)
    device = ABOUT_THE_DEVICE if ABOUT_THE_DEVICE in causes else None
    return probe or device or next((cause for cause in causes if cause.name), UNKNOWN)


def join(values: Iterable[Value]) -> Value:
    result, *others = values
    for other in others:
        if other is not result:
            result = result.join(other)
    return result
