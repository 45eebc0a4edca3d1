"""Looks for the nearest threads, stages, policy or tile size with which a kernel compiles."""

from __future__ import annotations

import ast
import math
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import combinations, islice, product
from typing import NamedTuple

from irlint_checks.core.finding import Fix, Location, Proposals, Severity
from irlint_checks.core.rule import Rule, Setup
from irlint_checks.core.selection import Selection
from irlint_checks.core.verdict import judge
from irlint_checks.core.wording import counted
from irlint_checks.evaluator.site import Site
from irlint_checks.evaluator.values import Const, Value, as_int
from irlint_checks.evaluator.values.provenance import literals, rewrites
from irlint_checks.python.edits import set_argument
from irlint_checks.python.sharing.names import Argument
from irlint_checks.python.sharing.origins import is_settled
from irlint_checks.python.sharing.uses import feeds_only
from irlint_checks.tilelang.fixes.edits import module_name
from irlint_checks.tilelang.fixes.substitution import Retuning, Uneven, slot
from irlint_checks.tilelang.ir.buffers import Buffer
from irlint_checks.tilelang.ir.kernel import Kernel
from irlint_checks.tilelang.ir.program import Gemm
from irlint_checks.tilelang.rule_kinds import size_rules
from irlint_grammars.edits import TextEdit

_THREADS = range(32, 1025, 32)
_MAX_PER_KNOB = 10
_MAX_PAIRS = 60


class Change(NamedTuple):
    title: str
    """What follows "Use"."""
    values: Mapping[Hashable, object]
    edits: tuple[TextEdit, ...]
    is_safe: Callable[[Sequence[Site]], bool] = lambda edited: False
    """Given the literals that it edits."""
    of_threads: bool = False
    """It sets a block's threads, for which both the nearest count above and below are offered."""

    def plus(self, other: Change) -> Change:
        return Change(
            f"{self.title} and {other.title}",
            {**self.values, **other.values},
            self.edits + other.edits,
        )


def retunings(kernel: Kernel, setup: Setup, site: Site, values: Iterable[Value]) -> Proposals:
    """Fixes for the fault at `site`, each a change to what `values` were made from."""
    causes, selection = tuple(values), setup.selection
    return lambda: _search(kernel, selection, site.location, causes)


def _search(
    kernel: Kernel, selection: Selection, location: Location, causes: Sequence[Value]
) -> Iterator[Fix]:
    """First what leaves the kernel with no fault, then what leaves it with its other faults."""
    before = set(_faults(size_rules(), kernel, selection))
    tolerated = {found for found in before if found[1] != location}
    # Most changes leave the fault as it is, so its own rule is asked first.
    rules = sorted(size_rules(), key=lambda rule: (rule.name, location) not in before)
    knobs = [options for options in _knobs(kernel, causes) if options]
    partial: list[Fix] = []

    def working(changes: Iterable[Change]) -> Iterator[Fix]:
        for change in changes:
            retuning = Retuning(change.values)
            try:
                left = _faults(rules, retuning.apply(kernel), selection)
                twins = dict(_for_twins(kernel, retuning))
            except Uneven:
                continue
            first = next(left, None)
            if first is None or (first in tolerated and tolerated.issuperset(left)):
                edited = [each for each in (*change.values, *twins) if isinstance(each, Site)]
                edits = tuple(dict.fromkeys((*change.edits, *twins.values())))
                fix = Fix(f"Use {change.title}", change.is_safe(edited), edits)
                if first:
                    partial.append(fix)
                else:
                    yield fix

    found = False
    for options in knobs:
        for fix in islice(working(options), 2 if options[0].of_threads else 1):
            found = True
            yield fix
    if not found:
        yield from islice(working(_pairs(knobs)), 2)
    yield from partial


def _faults(
    rules: Iterable[Rule], kernel: Kernel, selection: Selection
) -> Iterator[tuple[str, Location]]:
    findings = (finding for rule in rules for finding in judge(rule, kernel, selection))
    return ((f.rule, f.location) for f in findings if f.severity > Severity.INFO)


def _pairs(knobs: Sequence[Sequence[Change]]) -> Iterator[Change]:
    ranked = [
        (i + j, first.plus(second))
        for one, other in combinations(knobs, 2)
        for (i, first), (j, second) in product(enumerate(one), enumerate(other))
        if not first.values.keys() & second.values.keys()
    ]
    return (change for _, change in sorted(ranked, key=lambda pair: pair[0])[:_MAX_PAIRS])


def _for_twins(kernel: Kernel, retuning: Retuning) -> Iterator[tuple[Hashable, TextEdit]]:
    """Another call with the same values has the same fault."""
    for traced, twin in kernel.twins:
        if (new := retuning.apply(traced).value) != traced.value:
            yield from ((slot(literal), edit) for literal, edit in islice(rewrites(twin, new), 1))


def _knobs(kernel: Kernel, causes: Sequence[Value]) -> Iterator[list[Change]]:
    """For each thing that can be tuned, its other values, nearest first."""
    involved = {slot(literal) for literal in literals(*causes)}
    if any(isinstance(each, Const) and isinstance(each.value, str) for each in causes):
        yield _policies(kernel)
    stages = [loop.options["num_stages"] for loop in kernel.loops if loop.stages]
    for count in {id(each): each for each in stages if each in causes}.values():
        fewer = range((as_int(count) or 0) - 1, 0, -1)
        changes = (change for n in fewer for change in _set(count, n, counted(n, "stage")))
        yield [change._replace(is_safe=_only_count_stages) for change in changes]
    for axis, threads in enumerate(kernel.threads):
        if threads in causes or involved & {slot(each) for each in literals(threads)}:
            yield _thread_counts(kernel, axis)
    taken = {slot(each) for each in literals(*kernel.threads, *stages)}
    # The sizes of a kernel's inputs are the user's problem, not a matter of tuning.
    shapes = (e for p in kernel.parameters if isinstance(p, Buffer) for e in p.shape or ())
    given = {slot(each) for each in literals(*shapes)}
    tiles = [
        e for e in literals(*causes) if e.name and (as_int(e) or 0) > 1 and slot(e) not in taken
    ]
    for tile in sorted(tiles, key=lambda each: slot(each) in given):
        sizes = _nearest(tile.value, {*range(16, 257, 16), *(1 << n for n in range(14))})
        # Such a size can be padded, but cutting it would drop data.
        sizes = [size for size in sizes if size > tile.value or slot(tile) not in given]
        yield [change for size in sizes for change in _set(tile, size, f"`{tile.name}` = {size}")]


def _thread_counts(kernel: Kernel, axis: int) -> list[Change]:
    threads, count = kernel.threads[axis], as_int(kernel.threads[axis])
    if not (count and isinstance(threads, Const)):
        return []
    flat = len(kernel.threads) == 1
    changes: list[Change] = []
    for wanted in _nearest(count, _THREADS if flat else [1 << n for n in range(11)], limit=32):
        title = f"{wanted} threads" if flat else f"{wanted} threads along {'xyz'[axis]}"
        if literals(threads):
            changes += (each._replace(of_threads=flat) for each in _set(threads, wanted, title))
        elif edit := set_argument(kernel.site, None, "threads", str(wanted)):
            changes.append(Change(title, {slot(threads): wanted}, (edit,), of_threads=flat))
    return changes


def _only_count_stages(edited: Sequence[Site]) -> bool:
    def is_count(argument: Argument) -> bool:
        return argument.callee.endswith(".Pipelined") and argument.keyword == "num_stages"

    return all(feeds_only(site, is_count) for site in edited)


def _policies(kernel: Kernel) -> list[Change]:
    def is_safe(edited: Sequence[Site]) -> bool:
        """A policy that suits these tiles and threads may fail with another caller's."""
        return all(map(is_settled, (kernel.site, *(gemm.site for gemm in kernel.all(Gemm)))))

    changes = []
    for policy in ("FullRow", "Square", "FullCol"):
        values, edits = {}, {}
        for gemm in kernel.all(Gemm):
            name = f"{module_name(gemm.site)}.GemmWarpPolicy.{policy}"
            if isinstance(gemm.policy, Const) and gemm.policy.value != policy:
                values[slot(gemm.policy)] = policy
                edits[gemm.site] = module_name(gemm.site) and set_argument(
                    gemm.site, 5, "policy", name
                )
        if edits and all(edits.values()):
            made = tuple(edit for edit in edits.values() if isinstance(edit, TextEdit))
            changes.append(Change(f"the `{policy}` policy", values, made, is_safe))
    return changes


def _set(value: Value, wanted: int, title: str) -> list[Change]:
    """The likeliest edit that gives a value, if there is one. A warp stays 32 threads."""
    for literal, edit in rewrites(value, wanted, keep=lambda each: each.value in (32, 64)):
        if literal is value or literal.value not in (32, 64):
            return [Change(title, {slot(literal): ast.literal_eval(edit.text)}, (edit,))]
    return []


def _nearest(current: int, options: Iterable[int], limit: int = _MAX_PER_KNOB) -> list[int]:
    others = (option for option in options if option != current)
    return sorted(others, key=lambda o: (abs(math.log(o / max(current, 1))), -o))[:limit]
