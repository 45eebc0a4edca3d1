"""The edits that someone who ports a model makes by mistake, one at a time."""

import ast
import re
from collections import defaultdict

ALIKE = (
    ("ttnn.bfloat16", "ttnn.bfloat8_b", "ttnn.float32", "ttnn.int32", "ttnn.uint32"),
    ("ttnn.TILE_LAYOUT", "ttnn.ROW_MAJOR_LAYOUT"),
    ("ttnn.DRAM_MEMORY_CONFIG", "ttnn.L1_MEMORY_CONFIG"),
    ("True", "False"),
)
WEIGHTS = ("q_proj", "k_proj", "o_proj", "out_proj", "up_proj", "down_proj", "input_layernorm")


def slips(text, random):
    """By kind, each as the node to replace and its new text."""
    found = defaultdict(list)
    tree = ast.parse(text)
    for function in (node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)):
        if not re.search(r"ttnn\.\w+.*\(|state_dict", ast.unparse(function.body)):
            continue
        for statement in ast.walk(function):
            if isinstance(statement, (ast.Assign, ast.Expr, ast.Return)):
                for kind, node, new in _in_statement(statement, function, random):
                    found[kind].append((node, new))
    return found


def _in_statement(statement, function, random):
    whole = ast.unparse(statement)
    if whole.startswith(("print", "'", '"')):
        return
    if isinstance(statement, ast.Assign) and "ttnn." in whole:
        target = ast.unparse(statement.targets[0])
        read = [each.id for each in ast.walk(statement.value) if isinstance(each, ast.Name)]
        if target in read:
            yield "drop a statement", statement, "pass"
        if isinstance(statement.targets[0], ast.Name):
            yield "deallocate", statement, f"{whole}; ttnn.deallocate({target})"
    for node in ast.walk(statement.value) if statement.value else ():
        yield from _in_expression(node, function, random)


def _in_expression(node, function, random):
    written = ast.unparse(node)
    for group in ALIKE:
        if written in group:
            yield "another constant", node, random.choice([x for x in group if x != written])
    match node:
        case ast.Constant(value=int(number)) if not isinstance(number, bool):
            yield "another number", node, str(number + random.choice((-1, 1)))
        case ast.JoinedStr() if used := [name for name in WEIGHTS if name in written]:
            other = random.choice([name for name in WEIGHTS if name != used[0]])
            yield "another weight", node, written.replace(used[0], other)
        case ast.Attribute(attr="T") | ast.Call(func=ast.Attribute(attr="unsqueeze")):
            inner = node.value if isinstance(node, ast.Attribute) else node.func.value
            yield "drop a reshaping", node, ast.unparse(inner)
        case ast.Attribute(value=ast.Name(id="self" | "config" | "parallel")):
            if others := _similar(node, function):
                yield "another attribute", node, random.choice(others)
        case ast.Call() if written.startswith("ttnn."):
            yield from _in_call(node, random)


def _in_call(call, random):
    if call.keywords:
        dropped = random.choice(call.keywords)
        kept = [each for each in call.keywords if each is not dropped]
        yield "drop an argument", call, ast.unparse(ast.Call(call.func, call.args, kept))
    if len(call.args) > 1:
        swapped = [call.args[1], call.args[0], *call.args[2:]]
        yield "swap arguments", call, ast.unparse(ast.Call(call.func, swapped, call.keywords))


def _similar(attribute, function):
    """The others of its owner in the function whose names end in the same word."""
    owner, ending = ast.unparse(attribute.value), attribute.attr.rpartition("_")[2]
    nodes = (each for each in ast.walk(function) if isinstance(each, ast.Attribute))
    names = {
        each.attr
        for each in nodes
        if ast.unparse(each.value) == owner and isinstance(each.ctx, ast.Load)
    }
    return [f"{owner}.{n}" for n in sorted(names - {attribute.attr}) if n.endswith(f"_{ending}")]
