"""Asks a real TVM about each error that `benchmarks/tvmscript_corpus.py` has printed.

    .toolchains/tvm-0.26/bin/python scripts/tvmscript_settle.py ERRORS

It runs the code around each error until TVM has parsed the function there. An out-of-bounds access
is confirmed on TVM's own IR, by an iteration for which TVM's simplifier computes an index outside
the buffer. Any other error is confirmed if the function fails to parse or to build.
"""

import ast
import contextlib
import importlib
import inspect
import os
import random
import re
import sys
from pathlib import Path

import tvm
from tvm import tirx

ERROR = re.compile(r"(.+?):(\d+): tvmscript/([\w-]+): (.*)")
CHILDREN = ("a", "b", "value", "condition", "true_value", "false_value", "args", "indices")


class Parsed(BaseException):
    """Carries the function out of the test that defines it."""


def main(path):
    errors = [
        found.groups() for found in map(ERROR.match, Path(path).read_text().splitlines()) if found
    ]
    for name in ("pytest", "tvm.testing", "tvm.script.tirx", "tvm.s_tir.meta_schedule.testing"):
        importlib.import_module(name)  # once, for all the children
    for file, line, rule, message in errors:
        if os.fork() == 0:
            try:
                verdict = settle(file, int(line), rule, message)
            except Exception as error:
                verdict = f"unsettled: {type(error).__name__}: {str(error)[:100]!r}"
            print(f"{file}:{line}: {rule}: {verdict}", flush=True)
            os._exit(0)
        os.wait()


def settle(file, line, rule, message):
    try:
        run_up_to(file, line)
    except Parsed as parsed:
        result = parsed.args[0]
    else:
        return "unsettled: TVM never parses it"
    if isinstance(result, Exception):
        return "confirmed: it does not parse"
    module = result if isinstance(result, tvm.IRModule) else tvm.IRModule({"main": result})
    if rule == "out-of-bounds":
        name = re.search(r"`(\w+)`", message)[1]
        bodies = [f.body for f in module.functions.values() if isinstance(f, tirx.PrimFunc)]
        found = (each for body in bodies for each in accesses(body, ()))
        kind = "BufferStore" if "writes" in message else "BufferLoad"
        own = [
            (a, around) for a, around in found if (type(a).__name__, a.buffer.name) == (kind, name)
        ]
        rng, analyzer = random.Random(0), tvm.arith.Analyzer()
        outside = any(leaves(*each, rng, analyzer) for _ in range(300) for each in own)
        return "confirmed: an index is outside" if outside else "unsettled: no iteration found"
    try:
        tvm.compile(module, target="llvm")
    except Exception:
        return "confirmed: it does not build"
    return "refuted: it builds"


def run_up_to(file, line):
    for name in ("tvm.tirx.script.parser.entry", "tvm.script.parser.ir.entry"):
        entry = importlib.import_module(name)
        entry.parse = watching(entry.parse, line)
    module = sys.modules["checked"] = type(sys)("checked")
    module.__file__ = file
    for node in ast.parse(Path(file).read_text()).body:
        decorators = " ".join(map(ast.unparse, getattr(node, "decorator_list", ())))
        holds = node.lineno <= line <= node.end_lineno
        text = ast.unparse(node) if isinstance(node, (ast.Import, ast.ImportFrom)) else decorators
        is_slow = re.search("prim_func|ir_module|tensor_intrin", text)
        if holds or not (is_slow or isinstance(node, ast.If)):
            with contextlib.suppress(Exception):
                exec(compile(ast.Module([node], []), file, "exec"), module.__dict__)
        if holds:
            enclosing = module.__dict__[node.name]
    # A function that TVM's tests expect not to parse has no decorator of its own.
    enclosing()


def watching(parse, line):
    def watched(program, *args, **keywords):
        lines, first = inspect.getsourcelines(program)
        if program.__module__ != "checked" or not first <= line < first + len(lines):
            return parse(program, *args, **keywords)
        try:
            result = parse(program, *args, **keywords)
        except Exception as error:
            result = error
        raise Parsed(result)

    return watched


def accesses(node, around):
    """Each load and store, with the loops, bindings and conditions around it."""
    kind = type(node).__name__
    if kind in ("BufferLoad", "BufferStore"):
        yield node, around
    if kind == "SeqStmt":
        for child in node.seq:
            yield from accesses(child, around)
            around += (("let", child.var, child.value),) if type(child).__name__ == "Bind" else ()
    elif kind == "For":
        yield from accesses(node.body, (*around, ("loop", node.loop_var, node.min, node.extent)))
    elif kind == "AttrStmt" and isinstance(node.node, tirx.IterVar):
        yield from accesses(
            node.body, (*around, ("loop", node.node.var, tirx.const(0), node.value))
        )
    elif kind == "SBlockRealize":
        pairs = zip(node.block.iter_vars, node.iter_values, strict=True)
        around += (("if", node.predicate, True), *(("let", v.var, value) for v, value in pairs))
        for child in (node.block.init, node.block.body):
            yield from accesses(child, around)
    elif kind == "IfThenElse" or str(getattr(getattr(node, "op", None), "name", "")).endswith(
        "if_then_else"
    ):
        test, *arms = (
            node.args if kind == "Call" else (node.condition, node.then_case, node.else_case)
        )
        yield from accesses(test, around)
        for arm, holds in zip(arms, (True, False), strict=True):
            yield from accesses(arm, (*around, ("if", test, holds)))
    else:
        for child in (getattr(node, name, None) for name in (*CHILDREN, "body")):
            for each in child if isinstance(child, (tvm.ir.Array, list)) else (child,):
                yield from accesses(each, around) if isinstance(each, tvm.Object) else ()


def leaves(access, around, rng, analyzer):
    """Tries one iteration. A symbolic size is 64."""
    point = {}

    def at(expression):
        if not isinstance(expression, tirx.IntImm):
            used = tirx.analysis.undefined_vars(expression)
            if not all(isinstance(var.ty, tvm.ir.PrimType) for var in used):
                return None  # it reads memory
            values = {
                var: tirx.Cast(var.ty, tirx.const(point.get(var, 64), "int64")) for var in used
            }
            expression = analyzer.simplify(tirx.stmt_functor.substitute(expression, values))
        return expression.value if isinstance(expression, tirx.IntImm) else None

    if not all(enter(step, at, point, rng) for step in around):
        return False
    pairs = zip(map(at, access.indices), map(at, access.buffer.shape), strict=True)
    return any(None not in pair and not 0 <= pair[0] < pair[1] for pair in pairs)


def enter(step, at, point, rng):
    """Takes one step inwards. False if this iteration does not run."""
    if step[0] == "if":
        return at(step[1]) == step[2]
    value = at(step[2])
    if step[0] == "loop":
        count = at(step[3])
        if value is None or not count or count < 0:
            return False
        value += rng.choice((0, count - 1, count - 1, rng.randrange(count)))
    if value is not None:
        point[step[1]] = value
    return True


if __name__ == "__main__":
    main(sys.argv[1])
