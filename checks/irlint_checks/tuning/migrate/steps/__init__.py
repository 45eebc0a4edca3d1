"""One step for each change to the format of TVM's IR, oldest first.

A step rewrites nodes in place. It goes by what the graph holds and leaves alone what is already in
the newer form, because development builds mix the changes of two releases. Lists and dicts may be
shared between nodes, so a step puts new ones in their place.
"""

from collections.abc import Callable

from irlint_checks.tuning.graph import Graph
from irlint_checks.tuning.migrate.steps import early, prim, tirx, typed

STEPS: tuple[tuple[str, Callable[[Graph], None]], ...] = (
    ("0.10", early.lower_default_alignment),
    ("0.16", early.make_lanes_expressions),
    ("0.20", early.rename_small_floats),
    ("0.21", early.drop_fields),
    ("0.21", early.unbox_attributes),
    ("0.21", early.move_into_ir),
    ("0.22", early.drop_llvm_argument_counts),
    ("0.23", early.add_fields),
    ("0.23", early.rename_booleans),
    ("0.24", tirx.merge_allocations),
    ("0.24", tirx.flatten_scopes),
    ("0.24", tirx.move_into_tirx),
    ("0.25", tirx.add_layouts),
    ("0.25", tirx.mark_schedulable),
    ("0.26", typed.make_returns_statements),
    ("0.26", typed.type_expressions),
    ("0.26", typed.make_buffers_variables),
    ("0.27", prim.make_predicates_calls),
    ("0.27", prim.move_operators),
    ("0.27", prim.move_nodes),
)
"""Each with the first release that needs it."""
