"""Evaluates a snippet in which `see(value)` records what the evaluator knows there."""

import textwrap
from dataclasses import dataclass
from pathlib import Path

from irlint.engine import Engine
from irlint.project.settings import Overrides
from irlint_checks.core.facts import Fact
from irlint_checks.evaluator.entries import run_file
from irlint_checks.evaluator.interpreter import Evaluator
from irlint_checks.evaluator.library import Library, Native
from irlint_checks.evaluator.values import NONE, Const
from irlint_checks.evaluator.values.containers import List, Tuple
from irlint_checks.evaluator.values.dicts import Dict
from irlint_checks.evaluator.values.modules import Module
from irlint_checks.tensors.torch.model import Model
from irlint_grammars.source import Source

UNKNOWN = "?"


@dataclass(kw_only=True, eq=False)
class Seen(Fact):
    value: object
    plain: object


def plain(value):
    """The Python value, with `"?"` for what is unknown."""
    if isinstance(value, Const):
        return value.value
    if isinstance(value, Tuple | List) and value.items() is not None:
        items = [plain(item) for item in value.items()]
        return items if isinstance(value, List) else tuple(items)
    if isinstance(value, Dict) and value.pairs() is not None:
        return {plain(key): plain(item) for key, item in value.pairs()}
    return UNKNOWN


def evaluate(text, folder=Path("/nowhere")):
    path = folder / "snippet.py"
    workspace = Engine(Overrides(isolated=True)).context(path).workspace
    evaluator = Evaluator(workspace, {"torch": Model, "dsl": Library})

    def see(call):
        value = call.require(0)
        evaluator.emit(Seen(value=value, plain=plain(value), trail=evaluator.trail))
        return NONE

    module = Module(evaluator, Source.from_text(str(path), textwrap.dedent(text)), "__main__")
    module.scope.variables["see"] = Native(see)
    run_file(evaluator, module)
    return evaluator.facts


def seen(text, folder=Path("/nowhere")):
    return [fact.plain for fact in evaluate(text, folder) if isinstance(fact, Seen)]
