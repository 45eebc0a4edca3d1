"""The user's classes and their objects."""

from __future__ import annotations

import ast
from collections.abc import Hashable, Sequence
from functools import cached_property

from irlint_checks.evaluator.journal import Store
from irlint_checks.evaluator.library import External
from irlint_checks.evaluator.site import Call, Site
from irlint_checks.evaluator.values import UNKNOWN, Const, Role, Unknown, Value
from irlint_checks.evaluator.values.containers import Tuple
from irlint_checks.evaluator.values.functions import Bound, Function
from irlint_grammars.python.index import index_of

_NO_BEHAVIOUR = ("builtins.object", "abc.ABC", "typing.Generic", "typing.NamedTuple")


class Descriptor(Value):
    """A function under `staticmethod`, `classmethod` or `property`."""

    def __init__(self, kind: str, function: Value) -> None:
        self.kind = kind
        self.function = function


_METHODS = (Function, Descriptor)


class Field(Value):
    """A dataclass field with a factory. None stands for options that change the constructor."""

    def __init__(self, factory: Value | None) -> None:
        self.factory = factory


class Class(Value):
    def __init__(self, site: Site, bases: Sequence[Value], members: Store) -> None:
        assert isinstance(site.node, ast.ClassDef)
        self.site = site
        self.node: ast.ClassDef = site.node
        self.members = members
        self.marks: list[Value] = []
        self.is_made = False
        """Whether code in sight has made an object of it."""
        inherited = [
            each for base in bases for each in (base.order if isinstance(base, Class) else [base])
        ]
        # A shared base comes after all that derive from it, as in Python's own order.
        self.order: list[Value] = [self, *reversed(dict.fromkeys(reversed(inherited)))]
        names = [base.name for base in self.order if isinstance(base, External)]
        self.is_tuple = "typing.NamedTuple" in names
        self.is_record = self.is_tuple
        """Whether its constructor takes its annotated names, as a dataclass's does."""
        self.is_enum = any(name.startswith("enum.") for name in names)

    @property
    def fields(self) -> list[str]:
        records = [each for each in self.order if isinstance(each, Class) and each.is_record]
        names = (
            statement.target.id
            for record in reversed(records)
            for statement in record.node.body
            if isinstance(statement, ast.AnnAssign) and isinstance(statement.target, ast.Name)
            if not index_of(statement.annotation).mentions("ClassVar")
        )
        return [name for name in dict.fromkeys(names) if name != "_"]

    @cached_property
    def placeholders(self) -> list[str]:
        """The class attributes that its methods replace with attributes of the object."""
        classes = [each for each in self.order if isinstance(each, Class)]
        data = {n for c in classes for n, v in c.members.items() if not isinstance(v, _METHODS)}
        stores = (store for each in classes for store in index_of(each.node).stores) if data else ()
        return sorted({name for owner, name in stores if owner == "self" and name in data})

    @cached_property
    def has_finaliser(self) -> bool:
        return any(isinstance(each, Class) and "__del__" in each.members for each in self.order)

    def lookup(
        self, name: str, receiver: Value, site: Site, after: Class | None = None
    ) -> Value | None:
        """An attribute as an object or the class itself sees it. None if there is no such thing."""
        start = self.order.index(after) + 1 if after in self.order and after else 0
        for base in self.order[start:]:
            if isinstance(base, Class):
                if name in base.members:
                    return self._bound(base.members[name], receiver, site)
            elif not _is_inert(base):
                return _from_outside(base, name, receiver, site)
        return None

    def attribute(self, name: str, site: Site) -> Value:
        if name == "__name__":
            return Const(self.node.name)
        if self.is_enum and isinstance(self.members.get(name), (Const, External, Tuple)):
            return Member(self, name)
        return self.lookup(name, self, site) or UNKNOWN

    def set_attribute(self, name: str, value: Value, site: Site) -> None:
        site.evaluator.flow.state.write(self.members, name, value)

    def item(self, index: Value, site: Site) -> Value:
        return UNKNOWN if self.is_enum else self

    def truth(self) -> bool:
        return True

    def call(self, call: Call) -> Value:
        if self.is_enum or any("__new__" in c.members for c in self.order if isinstance(c, Class)):
            return call.escape()
        instance = Instance(self)
        instance.is_whole = self.is_made = True
        own = (c for c in self.order if isinstance(c, Class))
        maker = next((c for c in own if "__init__" in c.members or c.is_record), None)
        if maker and "__init__" not in maker.members:
            self._fill(instance, call)
        elif initialiser := self.lookup("__init__", instance, call.site):
            initialiser.call(call)
        return instance

    def _fill(self, instance: Instance, call: Call) -> None:
        in_order = True
        for position, name in enumerate(self.fields):
            default = self.lookup(name, self, call.site) or UNKNOWN
            in_order &= not (isinstance(default, Field) and default.factory is None)
            placed = in_order or not call.args or name in call.keywords
            value = (
                (call.get(position if in_order else None, name) or default) if placed else UNKNOWN
            )
            if isinstance(value, Field):
                value = value.factory.call(Call(call.site)) if value.factory else UNKNOWN
            instance.attributes[name] = value.named(name, Role.ARGUMENT)
        if finish := self.lookup("__post_init__", instance, call.site):
            finish.call(Call(call.site))

    def _bound(self, member: Value, receiver: Value, site: Site) -> Value:
        if isinstance(member, Descriptor):
            if member.kind == "staticmethod":
                return member.function
            if member.kind == "classmethod":
                return Bound(member.function, self)
            return UNKNOWN if receiver is self else member.function.call(Call(site, (receiver,)))
        if receiver is self:
            return member
        if isinstance(member, Function):
            return Bound(member, receiver)
        # A method under a decorator that is out of sight may do anything to its object.
        return _Opaque(receiver) if member is UNKNOWN else member


class Member(Value):
    """A member of one of the user's enumerations."""

    def __init__(self, owner: Class, name: str) -> None:
        self.owner = owner
        self.name = name

    def attribute(self, name: str, site: Site) -> Value:
        value = self.owner.members[self.name]
        known = {"name": Const(self.name), "value": value if isinstance(value, Const) else UNKNOWN}
        return known.get(name, UNKNOWN)

    def key(self) -> Hashable:
        return self.owner, self.name


class Instance(Value):
    def __init__(self, kind: Class) -> None:
        self.kind = kind
        self.attributes: Store = {}
        self.is_whole = False
        """It was made in sight, and no code out of sight has had it since, on any path."""
        self._escaping = False

    def attribute(self, name: str, site: Site) -> Value:
        if name in self.attributes:
            return self.attributes[name]
        if name == "__dict__":
            self.escape(site)
        if name == "__class__":
            return self.kind
        return self.kind.lookup(name, self, site) or UNKNOWN

    def has(self, name: str) -> bool | None:
        """`hasattr`. An attribute that nothing has set is absent, if the object is whole."""
        classes = [each for each in self.kind.order if isinstance(each, Class)]
        if name in self.attributes or any(name in each.members for each in classes):
            return None if self.attributes.get(name) is UNKNOWN else True
        plain = all(isinstance(each, Class) or _is_inert(each) for each in self.kind.order)
        dynamic = any("__getattr__" in each.members for each in classes)
        return False if plain and not dynamic and self.is_whole else None

    def set_attribute(self, name: str, value: Value, site: Site) -> None:
        if self.kind.has_finaliser:
            value.lend(site)
        shadowed = (c.members.get(name) for c in self.kind.order if isinstance(c, Class))
        if name not in self.attributes and (member := next(filter(None, shadowed), None)):
            if isinstance(member, Descriptor):
                self.escape(site)
                return
            # If only one branch sets it, the other branch has the class's value.
            self.attributes[name] = member if isinstance(member, (Const, Tuple)) else UNKNOWN
        site.evaluator.flow.state.write(self.attributes, name, value.named(name, Role.VARIABLE))

    def item(self, index: Value, site: Site) -> Value:
        if items := self.items():
            return Tuple(items).item(index, site)
        return self.attribute("__getitem__", site).call(Call(site, (index,)))

    def set_item(self, index: Value, value: Value, site: Site) -> None:
        self.escape(site)

    def call(self, call: Call) -> Value:
        return self.attribute("__call__", call.site).call(call)

    def truth(self) -> bool | None:
        plain = all(
            isinstance(base, Class) and not base.members.keys() & {"__bool__", "__len__"}
            for base in self.kind.order
        )
        return plain or None

    def items(self) -> Sequence[Value] | None:
        if not self.kind.is_tuple:
            return None
        return [self.attributes.get(name, UNKNOWN) for name in self.kind.fields]

    def escape(self, site: Site) -> None:
        if self._escaping:
            return
        self._escaping, self.is_whole = True, False
        for name in self.kind.placeholders:
            if name not in self.attributes:
                self.set_attribute(name, UNKNOWN, site)
        for name, value in list(self.attributes.items()):
            if value is not UNKNOWN:
                site.evaluator.flow.state.write(self.attributes, name, UNKNOWN)
                value.escape(site)
        self._escaping = False


class Super(Value):
    def __init__(self, owner: Class, receiver: Value) -> None:
        self.owner = owner
        self.receiver = receiver

    def attribute(self, name: str, site: Site) -> Value:
        kind = self.receiver.kind if isinstance(self.receiver, Instance) else self.owner
        return kind.lookup(name, self.receiver, site, after=self.owner) or UNKNOWN


def _is_inert(base: Value) -> bool:
    return isinstance(base, External) and base.name in _NO_BEHAVIOUR


def _from_outside(base: Value, name: str, receiver: Value, site: Site) -> Value | None:
    """An attribute of a base class that is not the project's own."""
    if isinstance(base, External) and base.library:
        found = base.library.inherited(base.name, receiver, name, site)
        if found:
            return found
    if name == "__post_init__":
        return None
    if name == "__init__":
        return UNKNOWN
    return _Opaque(receiver)


class _Opaque(Unknown):
    """An attribute of unknown meaning. If it is a method, it may change its object."""

    def __init__(self, receiver: Value) -> None:
        super().__init__()
        self.receiver = receiver

    def attribute(self, name: str, site: Site) -> Value:
        return UNKNOWN

    def call(self, call: Call) -> Value:
        return call.with_first(self.receiver).escape()
