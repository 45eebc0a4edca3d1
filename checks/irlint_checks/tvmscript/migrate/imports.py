"""Rewrites imports, and the dotted names that rest on them."""

from __future__ import annotations

import ast
import re

from irlint_checks.python.edits import before, renamed
from irlint_checks.tvmscript import names, renames
from irlint_checks.tvmscript.migrate.script import Script, as_script, imported
from irlint_grammars.edits import TextEdit


def rewrite_names(script: Script) -> None:
    inner = {node.value for node in script.nodes if isinstance(node, ast.Attribute)}
    needed: set[str] = set()  # the imported names that are still in use
    wants_tvm: set[ast.stmt | None] = set()
    for node in script.nodes:
        if node not in inner and node not in script.settled and (old := script.dotted(node)):
            root = _root(node)
            if _rewrite_use(script, node, old):
                wants_tvm.add(script.imports[root].statement)
            else:
                needed.add(root)
    for node in script.nodes:
        if isinstance(node, (ast.Import, ast.ImportFrom)) and node not in script.guarded:
            remains = _rewrite_import(script, node, needed)
            if remains and node in wants_tvm and not _imports_tvm(script):
                indent = script.indent(node)
                joint = "; " if indent is None else f"\n{indent}"
                script.edits.append(before(script.source, node, f"import tvm{joint}"))
    for span, dotted in script.printed:
        if (new := _successor(dotted, script.release)) and new != dotted:
            script.add([TextEdit(script.source.path, span, new.rpartition(".")[2])])


def _imports_tvm(script: Script) -> bool:
    own = script.imports.get("tvm")
    return bool(own and own.statement and own.statement.col_offset == 0)


def _root(node: ast.AST) -> str:
    return _root(node.value) if isinstance(node, ast.Attribute) else getattr(node, "id", "")


def _successor(dotted: str, release: int) -> str | None:
    if not any(release in names.lacking(member) for member in names.members(dotted)):
        builder = dotted.rpartition(".")[0]
        spelling = as_script(dotted) != dotted and _respelt(dotted, release)
        return f"{builder}.{spelling}" if spelling else dotted
    new = renames.successor(dotted, release)
    return new and _successor(new, release)


def _respelt(dotted: str, release: int) -> str | None:
    member = names.members(as_script(dotted))[-1]
    return renames.respelling(member, release) if release in names.lacking(member) else None


def _rewrite_use(script: Script, node: ast.AST, old: str) -> bool:
    """True if the name is now spelt from `tvm`, and no longer from the import that it used."""
    root = _root(node)
    stem, new = script.imports[root].dotted, _successor(old, script.release)
    if old == stem:
        return False  # the import itself changes
    if new is None:
        script.leave(node, _missing(old, script.release))
        return False
    new_stem = _successor(stem, script.release)
    keeps_root = new_stem is not None and new.startswith(f"{new_stem}.")
    text = root + new.removeprefix(new_stem or "") if keeps_root else new
    written = root + old.removeprefix(stem)
    if isinstance(node, ast.Attribute) and text != written:
        if text.rpartition(".")[0] == written.rpartition(".")[0]:
            script.add([renamed(script.source, node, text.rpartition(".")[2])])
        else:
            script.replace(node, text)
    return not keeps_root


def _missing(dotted: str, release: int) -> str:
    lacking = [member for member in names.members(dotted) if release in names.lacking(member)]
    member = lacking[-1] if lacking[-1].space in ("T", "R") else lacking[0]
    advice = renames.ADVICE.get(str(member))
    shown = member if member.space in ("T", "R") else dotted
    return f"`{shown}` does not exist in TVM 0.{release}" + (f": {advice}" if advice else "")


def _rewrite_import(script: Script, node: ast.Import | ast.ImportFrom, needed: set[str]) -> bool:
    """Each name keeps its binding, so `from tvm import tir` becomes `tirx as tir`.

    False if no name is left, and the statement has become `import tvm`.
    """
    module = getattr(node, "module", None)
    homes: dict[str | None, list[str]] = {}
    changed: dict[ast.alias, str] = {}
    own = dict(imported(node))
    for alias in node.names:
        old = own.get(alias, "")
        new = _successor(old.removesuffix(".*"), script.release) if old else None
        bound = alias.asname or (alias.name if module else None)
        if old and new is None and module and bound not in needed:
            continue
        if old and new is None:
            script.leave(alias, _missing(old, script.release))
        home, name = module, alias.name
        if new and alias.name == "*":
            home = new
        elif new:
            home, name = (new.rpartition(".")[0], new.rpartition(".")[2]) if module else (None, new)
        text = name if bound in (name, None) and not alias.asname else f"{name} as {bound}"
        homes.setdefault(home, []).append(text)
        if name != alias.name:
            changed[alias] = text
    if list(homes) == [module] and len(homes[module]) == len(node.names):
        for alias, text in changed.items():
            script.replace(alias, text)
    else:
        _regroup(script, node, homes)
    return bool(homes)


def _regroup(script: Script, node: ast.stmt, homes: dict[str | None, list[str]]) -> None:
    """Writes one statement for each module, under the comments that the old one held."""
    indent, old = script.indent(node), script.text(node)
    comments = re.findall(r"#.*", old)
    statements = [f"from {home} import {', '.join(texts)}" for home, texts in homes.items()]
    lines = [*(comments if indent is not None else ()), *(statements or ["import tvm"])]
    script.replace(node, ("; " if indent is None else f"\n{indent}").join(lines))
