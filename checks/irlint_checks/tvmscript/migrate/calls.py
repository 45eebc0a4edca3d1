"""Rewrites keywords, strings and calls, wherever they stand."""

from __future__ import annotations

import ast
import re

from irlint_checks.core.hardware import TARGETS
from irlint_checks.python.edits import renamed, without_keyword
from irlint_checks.tensors.dtypes import parse_dtype
from irlint_checks.tvmscript import renames
from irlint_checks.tvmscript.edits import called_buffer
from irlint_checks.tvmscript.migrate.script import Script
from irlint_checks.tvmscript.targets import dict_source, has_options

_KINDS = {target.family for target in TARGETS.values()} | {"llvm", "c", "hexagon", "nvptx"}
_TAKE_TARGETS = {"T.target": 0, "tvm.target.Target": 0, "tvm.build": 1, "tvm.compile": 1}
_OLD_KEY = re.compile(r"tir\.\w+")


def rewrite_calls(script: Script) -> None:
    targets: dict[ast.AST, bool] = {}  # with whether a dict will do
    formats = {part for n in script.nodes if isinstance(n, ast.JoinedStr) for part in n.values}
    for node in script.nodes:
        if isinstance(node, ast.Call):
            _call(script, node)
            targets |= dict.fromkeys(_targets(script, node), _takes_dict(script, node))
        elif isinstance(node, ast.Subscript) and script.meaning(node.value) == "T.Buffer":
            script.add(called_buffer(script.source, node))
        elif isinstance(node, ast.Attribute) and node.attr in renames.FIELDS:
            if script.release >= 26 and isinstance(node.ctx, ast.Load) and not script.dotted(node):
                script.add([renamed(script.source, node, renames.FIELDS[node.attr])])
        elif isinstance(node, ast.Dict):
            _plain_flags(script, node)
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            _string(script, node, node.value, targets.get(node), node not in formats)


def _call(script: Script, call: ast.Call) -> None:
    callee, meaning, source = call.func, script.meaning(call), script.source
    if isinstance(callee, ast.Attribute):
        _callee(script, call, callee, meaning)
    for keyword in call.keywords if meaning and script.release >= 26 else ():
        if keyword.arg in renames.KEYWORDS:
            script.add([renamed(source, keyword, renames.KEYWORDS[keyword.arg])])
        elif keyword.arg in renames.DROPPED_KEYWORDS or _is_default(keyword, meaning):
            script.add([without_keyword(source, call, keyword)])


def _is_default(keyword: ast.keyword, meaning: str) -> bool:
    """Whether a keyword says what its absence said, in a way that no longer works."""
    if keyword.arg == "out_dtype" and meaning.startswith(("R.", "tvm.relax.")):
        return getattr(keyword.value, "value", None) in ("", "void")
    if keyword.arg == "dtype":
        return meaning == "T.tvm_storage_sync"
    return keyword.arg == "axis_separators" and ast.unparse(keyword.value) in ("[]", "None")


def _callee(script: Script, call: ast.Call, callee: ast.Attribute, meaning: str) -> None:
    owner, source = script.text(callee.value), script.source
    match meaning, call.args:
        case "", _ if callee.attr == "get_block":
            script.add([renamed(source, callee, "get_sblock")])
        case "", [] if callee.attr == "asnumpy" and "mxnet" not in source.text:
            script.add([renamed(source, callee, "numpy")])
        case "T.var", [ast.Constant(value=str(dtype))] if parse_dtype(dtype) and not call.keywords:
            script.replace(call, f"{owner}.{dtype}()")
        case "tvm.target.cuda", [] if not call.keywords:
            script.replace(call, f'{owner}.Target("cuda")')
            script.settled.add(callee)
        case "T.buffer_decl", _:
            script.add([renamed(source, callee, "Buffer")])


def _targets(script: Script, call: ast.Call) -> list[ast.expr]:
    """The arguments of a call that are targets."""
    meaning = script.meaning(call)
    position = 1 if meaning.endswith(".build") else _TAKE_TARGETS.get(meaning)
    named = [each.value for each in call.keywords if each.arg in ("target", "host")]
    return [] if position is None else [*call.args[position : position + 1], *named]


def _takes_dict(script: Script, call: ast.Call) -> bool:
    """The build of a Relax module does not."""
    meaning = script.meaning(call)
    has_relax = any("relax" in each.dotted for each in script.imports.values())
    return not (meaning == "tvm.relax.build" or (meaning == "tvm.compile" and has_relax))


def _plain_flags(script: Script, attributes: ast.Dict) -> None:
    """`T.bool(True)` no longer equals the `True` in a tuning record's workload."""
    for key, value in zip(attributes.keys, attributes.values, strict=True):
        match key, value:
            case ast.Constant(value=str(name)), ast.Call(args=[ast.Constant(value=bool(flag))]):
                if _is_old_attribute(name) and script.meaning(value) == "T.bool":
                    script.replace(value, str(flag))


def _is_old_attribute(text: str) -> bool:
    return text.startswith("tir.") and text.removeprefix("tir.") in renames.ATTRIBUTES


def _string(
    script: Script, node: ast.Constant, text: str, takes_dict: bool | None, is_whole: bool
) -> None:
    """`takes_dict` is None unless the string is given as a target."""
    new = f"tirx{text.removeprefix('tir')}" if _is_old_attribute(text) else renames.new_dtype(text)
    if new and is_whole:
        script.replace(node, script.text(node).replace(text, new))
    elif has_options(text) and text.split()[0] in _KINDS:
        can_write = takes_dict or (takes_dict is False and "tvm" in script.imports)
        if can_write and (source := dict_source(text, as_target=not takes_dict)):
            script.replace(node, source)
        else:
            script.leave(node, "a target with options must now be a dict")
    elif is_whole and _OLD_KEY.fullmatch(text):
        script.leave(node, f"`{text}` is now under `tirx.` or `s_tir.`, if it still exists")
