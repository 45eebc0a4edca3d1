"""Runs the evaluator over a file, with the models of the DSLs that it imports."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from importlib import import_module

from irlint_checks.catalog import DOMAINS, IMPORTS, rule_names, selector_names
from irlint_checks.core.analysis import Analysis, Context, Facts
from irlint_checks.core.directives import MARKER, read_directives
from irlint_checks.core.facts import Fact, Note
from irlint_checks.core.finding import Location
from irlint_checks.core.hardware import Target
from irlint_checks.evaluator.entries import run_file
from irlint_checks.evaluator.interpreter import Evaluator, MakeLibrary
from irlint_checks.evaluator.library import Library
from irlint_checks.evaluator.scope import Frame
from irlint_checks.evaluator.seeds.editing import seeds_after
from irlint_checks.evaluator.values.modules import Module
from irlint_checks.python.invocations import Invocations
from irlint_checks.python.outline import packages_around, replaced_names
from irlint_checks.python.outlining import outlined
from irlint_checks.python.reading import unread_import, unread_parts
from irlint_checks.python.reruns import Reruns
from irlint_checks.python.units import graded
from irlint_grammars.comments import comments
from irlint_grammars.edits import Edit, TextEdit, apply_edits
from irlint_grammars.python.index import index_of_file
from irlint_grammars.source import Source

_PRINTED_IMPORT = re.compile(r"# (from tvm\.script import \w+ as \w+)\s*")


def evaluate(source: Source, context: Context) -> Analysis:
    makers = {
        prefix: _maker(f"{name}.model") for prefix, name in IMPORTS.items() if rule_names(name)
    }
    carriers = {"torch": _maker("tensors.torch.model"), "numpy": _maker("tensors.numpy")}
    carriers |= dict.fromkeys(("transformers", "safetensors"), _maker("tensors.hub.model"))
    replaced = replaced_names(source, context.workspace)
    evaluator = Evaluator(context.workspace, makers | carriers, replaced, context.is_cancelled)
    module = Module(evaluator, source, "__main__")
    marked = list(comments(source, MARKER))
    directives = read_directives(source.path, marked, selector_names() if marked else ())
    evaluator.targets = context.targets(directives.request)
    evaluator.suppressions = directives.suppressions
    evaluator.facts += unread_parts(source)
    _run_printed_imports(module)
    _install_shims(module)
    invocations = Invocations(module) if context.wants_invocations else None
    evaluator.steps_for = invocations.steps_for if invocations else None
    reruns = Reruns(module, context.workspace.recorded(source.path))
    run_file(evaluator, module, context.seeds, reruns)
    for path, other in evaluator.modules.items():
        if (
            other is not module
            and other.tree.flaws
            and not context.workspace.contact(path).uses_dsl
        ):
            evaluator.facts += unread_import(other.source)
    for library in list(evaluator.libraries.values()):
        library.finish()
    used = {
        IMPORTS[prefix]: evaluator.libraries[make]
        for prefix, make in makers.items()
        if make in evaluator.libraries
    }
    return Analysis(
        domains=list(used),
        facts=lambda: evaluator.facts,
        comments=marked,
        allows={DOMAINS[domain].name: library.allows for domain, library in used.items()},
        forks={DOMAINS[name].name: library.fork for name, library in used.items() if library.fork},
        notes=partial(_notes, list(used.values())),
        units=lambda: graded(source, evaluator.grades(evaluator.facts)),
        outlined=lambda: list(outlined(source, evaluator.grades(evaluator.facts))),
        figures=lambda domain, fact, selection: used[domain].figures(fact, selection),
        invocations=lambda: (
            invocations.found(evaluator.grades(evaluator.instances)) if invocations else ()
        ),
        reached=reruns.reached,
        seeds=evaluator.collector.seeds,
        discard=evaluator.discard,
        reread=partial(_reread, source, context),
    )


def _notes(libraries: Sequence[Library], fact: Fact, targets: Sequence[Target]) -> Iterator[Note]:
    yield from fact.notes(targets)
    for library in libraries:
        yield from library.notes(fact, targets)


def _reread(
    source: Source, context: Context, location: Location, edits: Sequence[Edit]
) -> tuple[Facts, Facts] | None:
    """Evaluates only the statements that a fix can reach, so that its cost is the kernel's."""
    from irlint_grammars.python.slicing import slice_around

    spans = [edit.span for edit in edits if isinstance(edit, TextEdit) and edit.path == source.path]
    if location.span is None or len(spans) < len(edits):
        return None
    part = slice_around(source, changed=spans, needed=location.span)
    if part is None or (seeds := seeds_after(context.seeds, edits)) is None:
        return None
    after = evaluate(apply_edits(part, edits), replace(context, seeds=seeds))
    return evaluate(part, context).facts(), after.facts()


@cache
def _maker(module: str) -> MakeLibrary:
    """A model is imported only when a file uses it."""

    def make(evaluator: Evaluator) -> Library:
        library: Library = import_module(f"irlint_checks.{module}").Model(evaluator)
        return library

    return make


def _install_shims(module: Module) -> None:
    """Python imports a module's packages first, and they may give a DSL a name that it uses."""
    evaluator, workspace = module.evaluator, module.evaluator.workspace
    members = {name.rpartition(".")[2] for name in evaluator.replaced}
    if members and members & index_of_file(module.source).attributes:
        evaluator.main = evaluator.modules[module.source.path] = module
        for path in reversed(list(packages_around(module.source, workspace))):
            if path not in evaluator.modules and (source := workspace.read(path)):
                evaluator.import_source(source, "")


def _run_printed_imports(module: Module) -> None:
    """TVM prints IR with its imports as comments, and users paste it as it is."""
    if "# from tvm" not in module.source.text:
        return
    with module.evaluator.running(Frame(module, module.scope), None):
        for number, line in enumerate(module.source.lines):
            if printed := _PRINTED_IMPORT.fullmatch(line):
                statement = ast.parse("\n" * number + f"0;{printed[1]}").body[1:]
                module.evaluator.execute(statement)
