"""Rewrites PrimFuncs, whose statements changed their meaning in 0.24 and 0.25."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence

from irlint_checks.core.facts import Fact
from irlint_checks.core.finding import Notice
from irlint_checks.python.edits import after, before, between, has_keyword, renamed, with_argument
from irlint_checks.python.faults import RefusedStep
from irlint_checks.tvmscript.edits import as_let
from irlint_checks.tvmscript.migrate.script import Script
from irlint_checks.tvmscript.names import canonical
from irlint_checks.tvmscript.primfunc.expressions import Local, parts
from irlint_checks.tvmscript.primfunc.inferred import leaks
from irlint_checks.tvmscript.primfunc.nodes import PrimFunc
from irlint_checks.tvmscript.refusals import INDEX_COUNT, UNSUPPORTED_SYNTAX
from irlint_grammars.edits import TextEdit
from irlint_grammars.python.tree import span_of

_BLOCKS = ("T.block", "T.sblock", "T.sblock_alloc_buffer")
_Locals = dict[ast.AST, list[Local]]
"""The scalars that evaluation saw each statement bind."""


def rewrite_bodies(script: Script, facts: Sequence[Fact | Notice]) -> None:
    scalars: _Locals = {}
    leaking: set[ast.AST] = set()
    for function in (fact for fact in facts if isinstance(fact, PrimFunc)):
        for local in function.locals:
            scalars.setdefault(local.statement.node, []).append(local)
            if local.mutable and not local.reassigned and leaks(function, local):
                leaking.add(local.statement.node)
    for node in script.nodes:
        if isinstance(node, ast.FunctionDef):
            for decorator in node.decorator_list:
                if script.meaning(decorator) in ("T.prim_func", "T.macro"):
                    _function(script, node, decorator, scalars, leaking)
    for fact in facts:
        if isinstance(fact, RefusedStep) and fact.rule in (
            INDEX_COUNT.rule,
            UNSUPPORTED_SYNTAX.rule,
        ):
            _take_fix(script, fact)


def _take_fix(script: Script, refusal: RefusedStep) -> None:
    """Those of a slice used as a value, and of a string in a variable."""
    first = int((refusal.since or "0.99").partition(".")[2])
    if refusal.fixes and first <= script.release and refusal.site.module.source is script.source:
        for fix in refusal.fixes():
            edits = [e for e in fix.edits if isinstance(e, TextEdit) and e not in script.edits]
            script.add(edits)


def _function(
    script: Script,
    function: ast.FunctionDef,
    decorator: ast.expr,
    scalars: _Locals,
    leaking: set[ast.AST],
) -> None:
    inside = [node for statement in function.body for node in ast.walk(statement)]
    name = decorator.func if isinstance(decorator, ast.Call) else decorator
    t = script.text(name.value) if isinstance(name, ast.Attribute) else _alias(script)
    is_old = script.is_old(decorator)
    has_blocks = any(
        script.meaning(node) in _BLOCKS for node in inside if isinstance(node, ast.Call)
    )
    flagged = has_keyword(decorator, "s_tir") or any(
        getattr(n, "value", None) == "s_tir" for n in inside
    )
    if script.meaning(decorator) == "T.prim_func" and (is_old or has_blocks) and not flagged:
        if isinstance(name, ast.Name) and t:
            script.replace(name, f"{t}.prim_func")
            script.settled.add(name)
        script.add([with_argument(script.source, decorator, "s_tir=True")] if t else [])
    for node in inside:
        if isinstance(node, ast.Expr):
            _return(script, node)
        elif t and isinstance(node, (ast.Assign, ast.AnnAssign)) and (is_old or node in leaking):
            _binding(script, node, scalars.get(node, []), t)
        if isinstance(node, ast.Assign) and (is_old or script.meaning(node.value) == "T.allocate"):
            _allocation(script, node, inside)
        elif is_old and isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Name):
            script.leave(node, "this bound a new variable, and would now change the old one")


def _alias(script: Script) -> str | None:
    return next(
        (name for name, each in script.imports.items() if canonical(each.dotted) == "T"), None
    )


def _return(script: Script, statement: ast.Expr) -> None:
    call = statement.value
    if isinstance(call, ast.Call) and script.meaning(call) == "T.evaluate" and len(call.args) == 1:
        call = call.args[0]
    is_return = isinstance(call, ast.Call) and script.meaning(call) == "T.ret"
    if is_return and isinstance(call, ast.Call) and len(call.args) == 1 and script.release >= 26:
        source = script.source
        outer, inner = span_of(source, statement), span_of(source, call.args[0])
        opening, closing = ("return ", "") if outer.line == outer.end_line else ("return (", ")")
        script.add(
            [
                between(source, outer.start, inner.start, opening),
                between(source, inner.end, outer.end, closing),
            ]
        )
        script.settled.add(call.func)


def _binding(
    script: Script, node: ast.Assign | ast.AnnAssign, seen: Sequence[Local], t: str
) -> None:
    """A plain assignment was an immutable binding, which is now `T.let`."""
    if isinstance(node, ast.AnnAssign):
        script.add(as_let(script.source, node, t) if node.value else ())
    elif isinstance(node.targets[0], ast.Name):
        script.add(as_let(script.source, node, t) if seen or _is_arithmetic(node.value) else ())
    elif seen and isinstance(node.targets[0], ast.Tuple):
        if not any(part.op == "load" for local in seen for part in parts(*local.operands)):
            script.add(_plain_values(script, node.value, t))
        elif not _split(script, node, {local.name for local in seen}, t):
            script.leave(node, f"bind each of these in a statement of its own, with `: {t}.let`")


def _is_arithmetic(node: ast.expr) -> bool:
    displays = (ast.List, ast.ListComp, ast.JoinedStr)
    on_sequences = isinstance(node, ast.BinOp) and any(
        isinstance(side, (*displays, ast.Tuple)) or isinstance(getattr(side, "value", None), str)
        for side in (node.left, node.right)
    )
    return isinstance(node, (ast.BinOp, ast.Compare, ast.UnaryOp)) and not on_sequences


def _plain_values(script: Script, value: ast.expr, t: str) -> Iterator[TextEdit]:
    bare = isinstance(value, ast.Tuple)
    yield before(script.source, value, f"{t}.meta_var({'(' * bare}")
    yield after(script.source, value, ")" * (1 + bare))


def _split(script: Script, node: ast.Assign, scalars: set[str], t: str) -> bool:
    """`a, b = x, y` as two statements, if neither value mentions a target."""
    targets, values = getattr(node.targets[0], "elts", []), getattr(node.value, "elts", [])
    bound = [target.id for target in targets if isinstance(target, ast.Name)]
    mentioned = {each.id for each in ast.walk(node.value) if isinstance(each, ast.Name)}
    indent, span = script.indent(node), span_of(script.source, node)
    if indent is None or span.line != span.end_line or mentioned & set(bound):
        return False
    if not len(bound) == len(targets) == len(values):
        return False
    start = span.start
    for index, (name, value) in enumerate(zip(bound, values, strict=True)):
        own = span_of(script.source, value)
        text = f"\n{indent}" * bool(index) + name + f": {t}.let" * (name in scalars) + " = "
        script.add([between(script.source, start, own.start, text)])
        start = own.end
    script.add([between(script.source, start, span.end, "")])
    return True


def _allocation(script: Script, node: ast.Assign, inside: Sequence[ast.AST]) -> None:
    call, source = node.value, script.source
    if not (isinstance(call, ast.Call) and isinstance(call.func, ast.Attribute)):
        return
    meaning, target = script.meaning(call), node.targets[0]
    if meaning == "T.alloc_buffer":
        script.add([renamed(source, call.func, "sblock_alloc_buffer")])
    elif meaning in ("T.Buffer", "T.buffer_decl"):
        script.add([renamed(source, call.func, "decl_buffer")])
    elif meaning == "T.allocate" and isinstance(target, ast.Name) and _is_plain_allocation(call):
        # It gave a pointer, and now gives a buffer.
        script.add([renamed(source, call.func, "alloc_buffer")])
        script.add([before(source, scope, "scope=") for scope in call.args[2:]])
        script.settled.add(call.func)
        for use in inside:
            if isinstance(use, ast.Name) and use.id == target.id and isinstance(use.ctx, ast.Load):
                edit = after(source, use, ".data")
                script.add([edit] if edit not in script.edits else [])


def _is_plain_allocation(call: ast.Call) -> bool:
    keywords = {keyword.arg for keyword in call.keywords}
    return 1 <= len(call.args) <= 3 and keywords <= {"dtype", "scope", "annotations"}
