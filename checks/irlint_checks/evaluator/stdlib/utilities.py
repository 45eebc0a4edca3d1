"""`math`, `functools`, `itertools`, `dataclasses` and other small parts of the standard library."""

from __future__ import annotations

import ast
import itertools
import math
from collections.abc import Callable
from functools import partial, reduce

from irlint_checks.evaluator.flow import PathEnded
from irlint_checks.evaluator.library import Library, Native, first_argument
from irlint_checks.evaluator.limits import MAX_ITEMS
from irlint_checks.evaluator.pure import pure
from irlint_checks.evaluator.seeds.terms import portable
from irlint_checks.evaluator.site import Call, Site
from irlint_checks.evaluator.stdlib.namespace import Namespace
from irlint_checks.evaluator.stdlib.patching import patch
from irlint_checks.evaluator.syntax.guards import Expecting
from irlint_checks.evaluator.syntax.operators import operate
from irlint_checks.evaluator.values import UNKNOWN, Body, Const, Role, Value, as_int, as_str
from irlint_checks.evaluator.values.classes import Class, Descriptor, Field, Instance
from irlint_checks.evaluator.values.containers import List, Tuple
from irlint_checks.evaluator.values.dicts import Dict, Entries, merged
from irlint_checks.evaluator.values.functions import Bound, Function

ROOTS = (
    "abc", "collections", "contextlib", "copy", "dataclasses", "functools", "importlib",
    "itertools", "logging", "math", "operator", "sys", "time", "types", "typing", "unittest",
    "warnings", "weakref",
)  # fmt: skip
_HARMLESS = ("logging.", "math.", "time.", "typing.", "warnings.")
_MATH = (
    "ceil", "floor", "trunc", "sqrt", "isqrt", "log", "log2", "log10", "exp", "pow", "gcd", "fabs",
)  # fmt: skip
_OPERATORS = {"add": "+", "sub": "-", "mul": "*", "floordiv": "//"}
_CONSTANTS = {
    "math.pi": math.pi,
    "math.e": math.e,
    "math.inf": math.inf,
    "typing.TYPE_CHECKING": False,
}


class Utilities(Library):
    gives_facts = False

    def resolve(self, name: str, site: Site) -> Value | None:
        return Const(_CONSTANTS[name]) if name in _CONSTANTS else None

    def call(self, name: str, call: Call) -> Value:
        if name in _CALLS and (call.complete or name == "sys.exit"):
            return _CALLS[name](call)
        return UNKNOWN if name.startswith(_HARMLESS) else call.escape()

    def inherited(self, base: str, instance: Value, name: str, site: Site) -> Value | None:
        if base != "unittest.TestCase" or not name.startswith("assert"):
            return None
        return Native(lambda call: Expecting() if name.startswith("assertRaises") else UNKNOWN)


class _Managed(Value):
    """A call of a `contextmanager` function. Its code after the `yield` is not followed."""

    def __init__(self, function: Function, call: Call) -> None:
        self._function = function
        self._call = call

    def within(self, site: Site, body: Body) -> None:
        value = self._function.call(self._call)
        if ast.ExceptHandler in self._function.index.constructs:
            Expecting().within(site, lambda _: body(value))
        else:
            body(value)


def _context_manager(call: Call) -> Value:
    function = call.require(0)
    if not isinstance(function, Function) or isinstance(function.node, ast.Lambda):
        return UNKNOWN
    function.yields_once = True
    return Native(partial(_Managed, function))


def _cache(call: Call) -> Value:
    """`@cache`, `@lru_cache` and `@lru_cache(maxsize=...)`."""
    first = call.get(0)
    return first if first and not isinstance(first, Const) else Native(first_argument)


def _partial(call: Call) -> Value:
    return Bound(call.require(0), *call.args[1:], keywords=call.keywords)


def _reduce(call: Call) -> Value:
    items = call.require(1).items()
    if items is None or not (values := [*call.args[2:], *items]):
        return call.escape()
    return reduce(lambda a, b: call.require(0).call(Call(call.site, (a, b))), values)


def _product_of_numbers(call: Call) -> Value:
    items = call.require(0).items()
    if items is None or call.keywords:
        return UNKNOWN
    return reduce(lambda a, b: operate("*", (a, b), call.site), items or [Const(1)])


def _product(call: Call) -> Value:
    columns = [items for value in call.args if (items := value.items()) is not None]
    repeat = as_int(call.get(None, "repeat") or Const(1))
    if len(columns) < len(call.args) or repeat is None or not 0 <= repeat <= 16:
        return List(None)
    count = math.prod(map(len, columns)) ** repeat
    if count > MAX_ITEMS:
        return List(None)
    call.site.evaluator.spend(count)
    return List(map(Tuple, itertools.product(*columns, repeat=repeat)))


def _chain(call: Call) -> Value:
    result = List(())
    for value in call.args:
        result.extend(value.items(), call.site)
    return result


def _dataclass(call: Call) -> Value:
    if not call.args:
        plain = call.keywords.keys() <= {"frozen", "slots", "eq", "order", "repr", "kw_only"}
        return Native(_dataclass) if plain else UNKNOWN
    if isinstance(kind := call.args[0], Class):
        kind.is_record = True
    return kind


def _field(call: Call) -> Value:
    if "init" in call.keywords or "kw_only" in call.keywords:
        return Field(None)
    factory = call.get(None, "default_factory")
    return Field(factory) if factory else call.require(None, "default")


def _fields(value: Value) -> dict[str, Value] | None:
    if not (isinstance(value, Instance) and value.kind.fields):
        return None
    return {name: value.attributes.get(name, UNKNOWN) for name in value.kind.fields}


def _as_dict(call: Call) -> Value:
    fields = _fields(call.require(0))
    return UNKNOWN if fields is None else Dict.of(fields)


def _replace(call: Call) -> Value:
    original = call.require(0)
    fields = _fields(original)
    if fields is None or not isinstance(original, Instance):
        return UNKNOWN
    return original.kind.call(Call(call.site, (), {**fields, **call.keywords}))


def _copy(call: Call) -> Value:
    """Only for what holds no further mutable objects, where shallow and deep copies agree."""
    value = call.require(0)
    if isinstance(value, Const):
        return value
    if isinstance(value, Dict):
        flat = all(isinstance(each, Const) for _, each in value.entries.pairs.values())
        return Dict(value.entries) if flat else UNKNOWN
    items = value.items() if isinstance(value, List) else None
    return List(items) if items and all(isinstance(each, Const) for each in items) else UNKNOWN


def _pairwise(call: Call) -> Value:
    items = call.require(0).items()
    return List(None if items is None else map(Tuple, itertools.pairwise(items)))


class _NamedTuple(Tuple):
    def __init__(self, fields: dict[str, Value]) -> None:
        super().__init__(fields.values())
        self.fields = fields

    def attribute(self, name: str, site: Site) -> Value:
        return self.fields.get(name) or super().attribute(name, site)


portable(
    "namedtuple",
    _NamedTuple,
    lambda record: (list(record.fields.items()),),
    lambda pairs: _NamedTuple(dict(pairs)),
)


def _named_tuple(call: Call) -> Value:
    given = call.require(1, "field_names")
    text = as_str(given)
    names = text.replace(",", " ").split() if text else [as_str(n) for n in given.items() or ()]
    fields = [name for name in names if name]

    def make(made: Call) -> Value:
        pairs = ((name, made.require(index, name)) for index, name in enumerate(fields))
        return _NamedTuple({name: value.named(name, Role.ARGUMENT) for name, value in pairs})

    return Native(make) if fields and fields == names else UNKNOWN


def _exit(call: Call) -> Value:
    raise PathEnded


def _import_module(call: Call) -> Value:
    name = as_str(call.get(0, "name"))
    if not name or name.startswith("."):
        return UNKNOWN
    return call.site.evaluator.import_project_module(call.site.module, name, 0) or UNKNOWN


def _operator(op: str, call: Call) -> Value:
    return operate(op, call.args, call.site) if len(call.args) == 2 else UNKNOWN


_CALLS: dict[str, Callable[[Call], Value]] = {
    **{f"math.{name}": pure(getattr(math, name)).call for name in _MATH},
    **{f"operator.{name}": partial(_operator, op) for name, op in _OPERATORS.items()},
    "math.prod": _product_of_numbers,
    "functools.cache": _cache,
    "functools.lru_cache": _cache,
    "functools.wraps": lambda call: Native(first_argument),
    "functools.partial": _partial,
    "functools.reduce": _reduce,
    "functools.cached_property": lambda call: Descriptor("property", call.require(0)),
    "itertools.product": _product,
    "itertools.chain": _chain,
    "itertools.pairwise": _pairwise,
    "collections.namedtuple": _named_tuple,
    "dataclasses.dataclass": _dataclass,
    "dataclasses.field": _field,
    "dataclasses.asdict": _as_dict,
    "dataclasses.replace": _replace,
    "collections.OrderedDict": lambda call: Dict(merged(Entries({}), call)),
    "types.SimpleNamespace": lambda call: Namespace(
        call.keywords, is_whole=call.complete and not call.args
    ),
    "contextlib.contextmanager": _context_manager,
    "contextlib.suppress": lambda call: Expecting(),
    "copy.copy": _copy,
    "copy.deepcopy": _copy,
    "typing.cast": lambda call: call.require(1),
    **dict.fromkeys(("abc.abstractmethod", "typing.final", "typing.no_type_check"), first_argument),
    "sys.exit": _exit,
    **{f"unittest.mock.patch{form}": patch for form in ("", ".object", ".dict", ".multiple")},
    "weakref.WeakValueDictionary": lambda call: Dict(merged(Entries({}), call)),
    "types.MappingProxyType": first_argument,
    "importlib.import_module": _import_module,
}
