"""Holds what an operation needs against a memory of the target.

Cards of one kind differ in their number of cores, and releases in what their firmware reserves. An
overflow is certain only if it happens with the most of both. With the usual, it is a warning.
"""

from __future__ import annotations

import ast
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from irlint_checks.core.finding import Fix, Related, Severity
from irlint_checks.core.rule import Fault, Setup
from irlint_checks.core.wording import listing, size
from irlint_checks.evaluator.values import as_int
from irlint_checks.python.edits import line_before
from irlint_checks.ttnn.budget.census import device_of
from irlint_checks.ttnn.budget.sizes import buffer_of, bytes_per_bank
from irlint_checks.ttnn.chips import CHIPS, Chip
from irlint_checks.ttnn.edits import spelling
from irlint_checks.ttnn.facts import Held, Operation

_MAX_NAMED = 3


@dataclass(frozen=True)
class Budget:
    """In bytes of each core's L1, or of a chip's DRAM."""

    op: Operation
    kind: str
    banks: int
    room: int
    severity: Severity

    @property
    def holders(self) -> list[Held]:
        """The largest first."""
        found = [each for each in self.op.held or () if buffer_of(each.tensor) == self.kind]
        return sorted(found, key=lambda each: -bytes_per_bank(each.tensor, self.banks))

    @property
    def held(self) -> int:
        return sum(bytes_per_bank(each.tensor, self.banks) for each in self.holders)

    @property
    def new(self) -> int:
        results = (each for each in self.op.allocated if buffer_of(each) == self.kind)
        return sum(bytes_per_bank(each, self.banks) for each in results)

    def holding(self) -> str:
        """`` `x` 512 KiB, `cache` 32 x 4 KiB ``"""
        groups: dict[tuple[str, int], int] = defaultdict(int)
        for each in self.holders:
            groups[each.name, bytes_per_bank(each.tensor, self.banks)] += 1
        ordered = sorted(groups.items(), key=lambda group: -group[0][1] * group[1])
        words = [
            f"{name if ' ' in name else f'`{name}`'} {f'{count} x ' * (count > 1)}{size(each)}"
            for (name, each), count in ordered[:_MAX_NAMED]
        ]
        return listing([*words, *["more"] * (len(ordered) > _MAX_NAMED)])

    def fault(self, found: Fault) -> Fault:
        places = dict.fromkeys(each.site.location for each in self.holders)
        related = [Related(place, "this is still in memory") for place in places][:_MAX_NAMED]
        return replace(
            found,
            related=[*found.related, *related],
            severity=self.severity,
            guessed=found.guessed or any(each.tensor.guessed for each in self.holders),
        )


def budgets(op: Operation, kind: str, setup: Setup) -> Sequence[Budget]:
    """The one that makes an overflow certain, and then the usual one."""
    chip = CHIPS[setup.target.name]
    if kind == "DRAM":
        return [Budget(op, kind, 1, chip.dram_bytes, Severity.ERROR)]
    usual = usual_l1(op, chip)
    room = usual.room + chip.reserved_bytes * setup.before("0.81.0")
    return [Budget(op, kind, math.prod(chip.largest_grid), room, Severity.ERROR), usual]


def usual_l1(op: Operation, chip: Chip) -> Budget:
    device = device_of(op)
    room = chip.l1_bytes - chip.reserved_bytes - ((device and as_int(device.l1_small)) or 0)
    return Budget(op, "L1", math.prod(chip.grids[0]), room, Severity.WARNING)


def deallocations(budget: Budget) -> Iterator[Fix]:
    """For the largest variable of the running function that nothing uses from here on."""
    site = budget.op.site
    for block in ast.walk(ast.Module(list(site.module.tree.body), [])):
        if not isinstance(block, (ast.Module, ast.FunctionDef)):
            continue
        for index, statement in enumerate(block.body):
            plain = isinstance(statement, (ast.Assign, ast.AnnAssign, ast.Expr, ast.Return))
            if not (plain and any(node is site.node for node in ast.walk(statement))):
                continue
            definitions = (ast.FunctionDef, ast.ClassDef)
            later = [
                s for i, s in enumerate(block.body) if i >= index or isinstance(s, definitions)
            ]
            used = {n.id for each in later for n in ast.walk(each) if isinstance(n, ast.Name)}
            for held in budget.holders:
                if held.is_local and held.name not in used:
                    name, imports = spelling(site, "deallocate")
                    edit = line_before(site.at(statement), f"{name}({held.name})")
                    yield Fix(f"Deallocate `{held.name}` first", False, (*imports, edit))
                    return
