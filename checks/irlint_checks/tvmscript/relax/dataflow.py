"""A `with R.dataflow()` block, and which of its names outlive it."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from irlint_checks.core.finding import Proposals, Related
from irlint_checks.evaluator.scope import Scope
from irlint_checks.evaluator.site import Call, Site
from irlint_checks.evaluator.values import Value
from irlint_checks.python.edits import after, between
from irlint_checks.tvmscript.edits import alias_of, offer
from irlint_checks.tvmscript.refusals import DATAFLOW_OUTPUT
from irlint_grammars.edits import TextEdit


class Dataflow(Value):
    def __init__(self) -> None:
        self.scope = Scope(None)
        self.output: Call | None = None
        self.exported: set[str] | None = set()
        """None if the names cannot be told."""

    def note_output(self, call: Call) -> None:
        if self.output:
            related = [Related(self.output.site.location, "the first one")]
            message = "a dataflow block can have only one `R.output`: list all its names there"
            DATAFLOW_OUTPUT.note(call.site, message, related=related)
        self.output = self.output or call
        for node in getattr(call.site.node, "args", ()):
            site = call.site.at(node)
            if isinstance(node, (ast.Call, ast.BinOp, ast.Tuple, ast.List)):
                DATAFLOW_OUTPUT.note(site, "`R.output` takes only names, each as its own argument")
            if not isinstance(node, ast.Name) or site.evaluator.frame.scope is not self.scope:
                self.exported = None
            elif node.id not in self.scope.variables and self.scope.find(node.id):
                DATAFLOW_OUTPUT.note(site, f"`{node.id}` is not bound in this dataflow block")
            elif self.exported is not None:
                self.exported.add(node.id)

    def exporting(self, name: str, site: Site) -> Proposals:
        """Adds a name to `R.output`. `site` is the `with` statement."""

        def edits() -> Iterator[TextEdit]:
            source, r = site.module.source, alias_of(site, "R")
            listed = getattr(self.output.site.node, "args", None) if self.output else None
            if listed:
                yield after(source, listed[-1], f", {name}")
            elif self.output is None and r and isinstance(site.node, ast.With):
                last = site.at(site.node.body[-1]).span
                indent = source.lines[last.line - 1][: last.column]
                end = (last.end_line, len(source.lines[last.end_line - 1]))
                if indent.isspace():
                    yield between(source, end, end, f"\n{indent}{r}.output({name})")

        return offer(f"Add `{name}` to `R.output`", edits)
