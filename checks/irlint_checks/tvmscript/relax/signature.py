"""The types in the signature of a Relax function, where a size may be a name in quotes."""

import ast
import re

from irlint_checks.evaluator.site import Site
from irlint_checks.evaluator.values import UNKNOWN, Const, Value, as_str
from irlint_checks.tensors.dtypes import INT64
from irlint_checks.tvmscript.primfunc.expressions import Var
from irlint_checks.tvmscript.relax.types import Fields, Tensor, combined

_TERM = re.compile(r"\s*(\w+)\s*([+*])\s*(\w+)\s*", re.ASCII)


def declared(kind: Value, site: Site) -> Value:
    """The type, with its sizes bound in the function's scope."""
    if isinstance(kind, Fields):
        return Fields([declared(each, site) for each in kind.values])
    if isinstance(kind, Tensor):
        return Tensor(kind.shape and [_size(each, site) for each in kind.shape], kind.dtype)
    # An annotation with no model, such as `R.Shape(["n"])`, may name sizes too.
    for node in ast.walk(getattr(site.node, "annotation", None) or ast.Pass()):
        if isinstance(node, ast.Constant):
            _size(Const(node.value), site)
    return UNKNOWN


def _size(extent: Value, site: Site) -> Value:
    name = as_str(extent)
    if name is None:
        extent.escape(site)
        return extent
    if not name.isidentifier():
        return _formula(name, site)
    variables = site.evaluator.frame.scope.variables
    if name not in variables:
        outer = site.evaluator.lookup(name, site)
        variables[name] = outer if isinstance(outer, Var) else Var(site, INT64, name)
        variables[name].escape(site)
    return variables[name] if isinstance(variables[name], Var) else UNKNOWN


def _formula(text: str, site: Site) -> Value:
    """A sum or product of numbers and of sizes that are already known, such as `"n + 1"`."""
    if not (term := _TERM.fullmatch(text)):
        return UNKNOWN
    known = site.evaluator.frame.scope.variables
    left, right = (
        Const(int(word[:20])) if word.isdigit() else known.get(word, UNKNOWN)
        for word in (term[1], term[3])
    )
    return combined(term[2], left, right)
