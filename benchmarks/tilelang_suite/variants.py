"""Retunes an example's kernel at random, as a user would by hand."""

import ast
import re

HEADER = "import torch\nimport tilelang.language as T"
THREADS = re.compile(r"threads|thread_num|num_threads|n_thr")
STAGES = re.compile(r"(num_)?stages")
TILE = re.compile(r"(block|blk)_?([MNKHSI]|D[KV]|[mnk]|Dstate)|B[KV]|BLOCK_[MNK]", re.IGNORECASE)
DTYPE = re.compile(r"(in_|input_|accum_)?dtype")
CHOICES = {
    THREADS: (32, 64, 64, 96, 128, 128, 160, 192, 256, 256, 384, 512, 1024),
    STAGES: (0, 1, 2, 3, 4, 5, 6),
    TILE: (8, 16, 16, 24, 32, 32, 48, 64, 64, 80, 96, 128, 128, 192, 256, 256),
    DTYPE: ("T.float16", "T.bfloat16", "T.float32", "T.int8", "T.float8_e4m3fn"),
}


def standalone(text, function, calls, imports=()):
    """The kernel's function, what it needs from its file, and the calls that compile it.

    Each of `calls` is the arguments of one call, which is made on the result of the one before.
    """
    body = ast.parse(text).body
    needed, kept = {function}, set()
    while more := [node for node in body if node not in kept and _binds(node) & needed]:
        for node in more:
            for each in ast.walk(node):
                if isinstance(each, ast.FunctionDef):
                    kept_on = (d for d in each.decorator_list if "autotune" not in ast.unparse(d))
                    each.decorator_list = list(kept_on)
            inner = {each.name for each in ast.walk(node) if isinstance(each, ast.FunctionDef)}
            needed |= {name.id for name in ast.walk(node) if isinstance(name, ast.Name)} - inner
        kept.update(more)
    call = function + "".join(f"({each})" for each in calls[:-1]) + f".compile({calls[-1]})"
    lines = [ast.unparse(node) for node in body if node in kept or _is_future(node)]
    first = sum(map(_is_future, body))
    return "\n".join([*lines[:first], HEADER, *lines[first:], *imports, call, ""])


def vary(text, random):
    """The text with one to three of its settings changed, and what they became."""
    tree = ast.parse(text)
    knobs = {}
    for node in ast.walk(tree):
        name = _setting(node)
        choices = next((c for pattern, c in CHOICES.items() if pattern.fullmatch(name)), None)
        if choices and re.fullmatch(r"\d+|(T\.|')\w*\d\w*'?", ast.unparse(node.value)):
            knobs.setdefault(name, (choices, []))[1].append(node)
    changes = {}
    for name in random.sample(sorted(knobs), min(len(knobs), random.choice((1, 1, 2, 2, 3)))):
        choices, nodes = knobs[name]
        changes[name] = random.choice([c for c in choices if str(c) != ast.unparse(nodes[0].value)])
        for node in nodes:
            node.value = ast.parse(str(changes[name]), mode="eval").body
    return ast.unparse(tree) + "\n", changes


def _setting(node):
    match node:
        case ast.keyword(arg=str(name)) | ast.Assign(targets=[ast.Name(id=name)]):
            return name
    return ""


def _is_future(node):
    return getattr(node, "module", None) == "__future__"


def _binds(node):
    match node:
        case ast.FunctionDef() | ast.ClassDef():
            return {node.name}
        case ast.Import() | ast.ImportFrom():
            return {alias.asname or alias.name.partition(".")[0] for alias in node.names}
        case ast.Assign() | ast.AnnAssign():
            names = (name for name in ast.walk(node) if isinstance(name, ast.Name))
            return {name.id for name in names if isinstance(name.ctx, ast.Store)}
    return set()
