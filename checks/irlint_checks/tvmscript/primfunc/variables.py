"""What a name holds in a PrimFunc once it is bound."""

from __future__ import annotations

import ast
import copy
from collections.abc import Iterable

from irlint_checks.evaluator.library import External
from irlint_checks.evaluator.site import Call, Site
from irlint_checks.evaluator.values import UNKNOWN, Const, Unknown, Value, as_str
from irlint_checks.python.edits import wrapped
from irlint_checks.tensors.dtypes import parse_dtype
from irlint_checks.tvmscript.edits import alias_of, offer
from irlint_checks.tvmscript.names import canonical
from irlint_checks.tvmscript.parser import Meta
from irlint_checks.tvmscript.primfunc.buffers import Load, Region, TirBuffer
from irlint_checks.tvmscript.primfunc.builder import Builder
from irlint_checks.tvmscript.primfunc.declarations import bind_sizes
from irlint_checks.tvmscript.primfunc.expressions import Axis, Expr, Local, Var, dtype_of, record
from irlint_checks.tvmscript.primfunc.frames import Opening
from irlint_checks.tvmscript.primfunc.intrinsics import typed
from irlint_checks.tvmscript.refusals import REDEFINED_NAME, UNSUPPORTED_SYNTAX


class Let(Value):
    """The annotation `T.let`, with or without a type."""

    def __init__(self, kind: Value | None = None) -> None:
        self.kind = kind

    def item(self, index: Value, site: Site) -> Value:
        return Let(index)


class Variables:
    def __init__(self, builder: Builder) -> None:
        self._builder = builder
        self._evaluator = builder.function.root.site.evaluator
        self._quoted: dict[str, Var] = {}
        """The sizes that the signature names in strings."""
        self.statement = builder.function.root.site

    def parameter(self, name: str, annotation: Value, site: Site) -> None:
        value = UNKNOWN if isinstance(annotation, Const) else _instance(annotation, site)
        _refuse_python_type(annotation, site)
        if isinstance(value, TirBuffer):
            value = copy.copy(value)  # one annotation may serve several parameters
            value.origin, value.name, value.target, value.mentions = "parameter", name, None, [site]
            value.shape = value.shape and [self._size(extent, site) for extent in value.shape]
            bind_sizes(self._builder.declare(value))
        elif isinstance(value, Var):
            value = self._quoted.get(name, value)
            value.name, value.bound = name, True
        else:
            value = UNKNOWN
        function = self._builder.function
        function.hidden |= value is UNKNOWN or getattr(value, "shape", ()) is None
        function.parameters.append(value)
        self._evaluator.store(name, value)

    def _size(self, extent: Value, site: Site) -> Value:
        name = as_str(extent)
        if name is None or not name.isidentifier():
            return extent if name is None else UNKNOWN
        if (known := self._evaluator.lookup(name, site)) is None:
            known = self._quoted[name] = Var(site, None, name)
            self._evaluator.store(name, known)
        return known if isinstance(known, Var) else UNKNOWN

    def may_change(self, names: Iterable[str]) -> None:
        """Code that may not run, or is out of sight, binds these."""
        for name in names:
            if isinstance(old := self._evaluator.lookup(name, self.statement), Local):
                old.reassigned = True
            self._evaluator.store(name, UNKNOWN)

    def annotated(self, annotation: Value, value: Value | None, site: Site) -> Value | None:
        node = site.node
        if not (isinstance(node, ast.AnnAssign) and isinstance(node.target, ast.Name)):
            return value
        kind = annotation.kind if isinstance(annotation, Let) else annotation
        _refuse_python_type(annotation, site.at(node.annotation))
        declared = _instance(kind, site) if kind else value
        dtype = dtype_of(declared or UNKNOWN)
        if dtype is None and not isinstance(value, Expr):
            return Call(site, [value or UNKNOWN]).escape()
        local = self._local(node.target.id, value or UNKNOWN, site.at(node.target))
        local.dtype, local.mutable = dtype, not isinstance(annotation, (Let, Unknown))
        local.reassigned = value is None or (dtype != dtype_of(value) and isinstance(value, Expr))
        if isinstance(value, Const):
            record("store", (value,), site.at(node.value or node), dtype)
        return local

    def bind(self, name: str, value: Value, site: Site) -> Value:
        old = self._evaluator.lookup(name, site)
        node = self.statement.node
        plain = isinstance(node, ast.AugAssign) or site.node in getattr(node, "targets", ())
        if plain and old and (kept := self._store_into(old, value, site)):
            return kept
        if name in self._quoted and isinstance(value, Var):
            return self._quoted[name]
        if old and old is not value:
            self._check_rebinding(name, old, value, site)
        return self._new(name, value, site)

    def _store_into(self, old: Value, value: Value, site: Site) -> Value | None:
        """From 0.25, assigning to a scalar or to a buffer of one element changes it in place."""
        if isinstance(old, Local) and old.mutable:
            self._check_rebinding(old.name, old, value, site, before="0.25")
            old.reassigned = True
            self._builder.evaluate((value,), site)
            return old
        buffer = old.buffer if isinstance(old, Load) else old
        if isinstance(buffer, TirBuffer) and buffer.extents in ((1,), None):
            self._builder.function.blurred = True
            return old if isinstance(value, (Expr, Const)) else UNKNOWN
        return UNKNOWN if isinstance(old, Unknown) and self._is_own(site) else None

    def _is_own(self, site: Site) -> bool:
        """Whether the function itself has bound a name, as opposed to the code around it."""
        frame = self._evaluator.frame
        scope = frame.scope.find(getattr(site.node, "id", ""))
        return bool(scope and frame.function and frame.function.scope.find(site.text) is not scope)

    def _check_rebinding(
        self, name: str, old: Value, value: Value, site: Site, before: str | None = None
    ) -> None:
        here = name in self._evaluator.frame.scope.variables
        if (
            here
            and isinstance(old, (Expr, TirBuffer))
            and isinstance(value, (Expr, TirBuffer, Const))
        ):
            REDEFINED_NAME.note(site, f"`{name}` is already bound in this scope", before=before)

    def _new(self, name: str, value: Value, site: Site) -> Value:
        if isinstance(value, Meta):
            return value.value
        if isinstance(value, Opening):
            value = value.enter()
        if isinstance(value, (Var, Axis)) and value.name is None:
            value.name, value.site = name, site
        elif isinstance(value, Local) and value.site == site:
            pass  # `annotated` has made it
        elif isinstance(value, TirBuffer):
            if value.function is None:
                self._builder.declare(value)
            value.target = value.target or site
            value.mentions.append(site)
        elif isinstance(value, Expr) or dtype_of(value):
            return self._local(name, value, site)
        elif as_str(value) is not None:
            self._refuse_string(name, site)
        elif isinstance(value, (Unknown, Region)):
            self._builder.function.hidden = True
        return value

    def _local(self, name: str, value: Value, site: Site) -> Local:
        local = Local(site, name, value, self._builder.node, self.statement)
        self._builder.function.locals.append(local)
        self._builder.evaluate((value,), site)
        return local

    def _refuse_string(self, name: str, site: Site) -> None:
        node, t = self.statement.node, alias_of(site, "T")
        value = site.at(node.value) if isinstance(node, ast.Assign) else None
        wrap = offer(
            "Wrap it in `T.meta_var`",
            lambda: wrapped(value, f"{t}.meta_var(") if value and t else (),
        )
        message = f"`{name}` would be a run-time variable, which cannot hold a string"
        UNSUPPORTED_SYNTAX.note(site, message, since="0.25", fixes=wrap)


def _refuse_python_type(annotation: Value, site: Site) -> None:
    if isinstance(annotation, External) and annotation.name in ("builtins.int", "builtins.float"):
        kind = annotation.name.removeprefix("builtins.")
        UNSUPPORTED_SYNTAX.note(site, f"`{kind}` is not a TIR type: use `T.{kind}32`")


def _instance(annotation: Value, site: Site) -> Value:
    """`T.int32` as an annotation means `T.int32()`."""
    if isinstance(annotation, External):
        space, _, name = canonical(annotation.name).partition(".")
        dtype = parse_dtype(name) if space == "T" else None
        return typed(dtype, Call(site)) if dtype else UNKNOWN
    return annotation
