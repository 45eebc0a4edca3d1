"""The edits that someone who writes for TVM makes by mistake, one at a time."""

import ast
import re
from collections import defaultdict

DTYPES = ("float32", "float16", "int32")
HABITS = {"axis": "dim", "keepdims": "keepdim", "permute_dims": "transpose", "reshape": "view"}
ELSEWHERE = re.compile(r"^(print|logger|assert|raise|import|from|'|\")|\bnp\.|\.show\(|\btp\.")
"""Statements that have nothing to do with TVM."""


def slips(text, random):
    """By kind, each as the node to replace and its new text."""
    found, tree = defaultdict(list), ast.parse(text)
    strings = [each.value for each in ast.walk(tree) if _is_word(each)]
    for scope in ast.walk(tree):
        if isinstance(scope, (ast.Module, ast.FunctionDef)):
            for kind, node, new in _in_scope(scope, strings, random):
                found[kind].append((node, new))
    return found


def _is_word(node):
    return (
        isinstance(node, ast.Constant)
        and re.fullmatch(r"[a-zA-Z][\w.]*", str(node.value))
        and isinstance(node.value, str)
    )


def _statements(block):
    for statement in block:
        if not isinstance(statement, (ast.FunctionDef, ast.ClassDef)):
            yield statement
            yield from _statements(getattr(statement, "body", ()))


def _in_scope(scope, strings, random):
    names = [
        each.arg
        for each in ast.walk(getattr(scope, "args", ast.Pass()))
        if isinstance(each, ast.arg)
    ]
    for statement in _statements(scope.body):
        parts = [getattr(statement, field, None) for field in ("value", "iter")]
        parts += [each.context_expr for each in getattr(statement, "items", ())]
        if not ELSEWHERE.search(ast.unparse(statement).partition("\n")[0]):
            if isinstance(statement, ast.Expr) or _rebinds(statement, names):
                yield "drop a statement", statement, "pass"
            recent = [name for name in names[-4:] if name != "self"]
            for node in (each for part in filter(None, parts) for each in ast.walk(part)):
                yield from _in_expression(node, recent, strings, random)
        targets = [*getattr(statement, "targets", ()), getattr(statement, "target", ast.Pass())]
        stored = (node for target in targets for node in ast.walk(target))
        names += [n.id for n in stored if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)]


def _rebinds(statement, names):
    return isinstance(statement, ast.Assign) and ast.unparse(statement.targets[0]) in names


def _in_expression(node, recent, strings, random):
    match node:
        case ast.Constant(value=int(number)) if not isinstance(number, bool):
            yield (
                "another number",
                node,
                str(random.choice((number - 1, number + 1, number * 2 or 2))),
            )
        case ast.Constant(value=str(text)) if text in DTYPES:
            yield "another dtype", node, repr(random.choice([x for x in DTYPES if x != text]))
        case ast.Constant(value=str(text)) if _is_word(node):
            yield (
                "another name",
                node,
                repr(random.choice([x for x in strings if x != text] or ["main"])),
            )
        case ast.Name(id=name) if name in recent and len(set(recent)) > 1:
            yield "another variable", node, random.choice([x for x in recent if x != name])
        case ast.Tuple(elts=[first, second, *rest]) | ast.List(elts=[first, second, *rest]):
            if isinstance(node.ctx, ast.Load):
                for kind, items in (("swap", [second, first, *rest]), ("drop", [first, *rest])):
                    yield f"{kind} items", node, ast.unparse(type(node)(items, node.ctx))
        case ast.Attribute(attr=name) if name in HABITS:
            yield "a habit from torch", node, f"{ast.unparse(node.value)}.{HABITS[name]}"
        case ast.Call():
            yield from _in_call(node, random)


def _in_call(call, random):
    def written(args=call.args, keywords=call.keywords):
        return ast.unparse(ast.Call(call.func, args, keywords))

    if call.keywords:
        dropped = random.choice(call.keywords)
        yield (
            "drop an argument",
            call,
            written(keywords=[k for k in call.keywords if k is not dropped]),
        )
    if any(each.arg in HABITS for each in call.keywords):
        renamed = [ast.keyword(HABITS.get(k.arg, k.arg), k.value) for k in call.keywords]
        yield "a habit from torch", call, written(keywords=renamed)
    if len(call.args) > 1:
        yield "swap arguments", call, written(args=[call.args[1], call.args[0], *call.args[2:]])
