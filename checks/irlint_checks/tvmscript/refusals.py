"""The rules under which the model reports a step that TVM would not take either."""

from irlint_checks.python.faults import Refuser

UNSUPPORTED_SYNTAX = Refuser("tvmscript/unsupported-syntax")
"""Python that the parser of TVMScript has no meaning for."""
PYTHON_ON_DEVICE_VALUE = Refuser("tvmscript/python-on-device-value")
"""One of Python's own operations, on a value that is not there until the program runs."""
UNDEFINED_NAME = Refuser("tvmscript/undefined-name")
"""A name that is read where it is not bound."""
REDEFINED_NAME = Refuser("tvmscript/redefined-name")
"""A name that is bound twice in one scope of a PrimFunc."""
UNBOUND_SIZE = Refuser("tvmscript/unbound-size")
"""A symbolic size that is used, though nothing gives it a value."""
UNPACK_COUNT = Refuser("tvmscript/unpack-count")
"""More or fewer targets than values."""
BLOCK_AXIS = Refuser("tvmscript/block-axis")
"""A declaration of axes that does not fit its loops, or its place."""
BLOCK_CLAUSE = Refuser("tvmscript/block-clause")
"""A clause that is repeated, misplaced or given the wrong thing."""
INDEX_COUNT = Refuser("tvmscript/index-count")
"""A subscript that is not one element, where one is needed."""
TENSOR_SHAPE = Refuser("tvmscript/tensor-shape")
"""Shapes or axes that a Relax operator or a built function cannot take."""
TENSOR_DTYPE = Refuser("tvmscript/tensor-dtype")
"""Dtypes that a Relax operator or a built function cannot take."""
NOT_A_TENSOR = Refuser("tvmscript/not-a-tensor")
"""A number or a tuple where Relax needs a tensor."""
INVALID_ANNOTATION = Refuser("tvmscript/invalid-annotation")
"""A Relax annotation that is malformed, or contradicts its value."""
DATAFLOW_OUTPUT = Refuser("tvmscript/dataflow-output")
"""An `R.output` that is repeated, misplaced or given the wrong thing."""
IMPURE_CALL = Refuser("tvmscript/impure-call")
"""A call with side effects where Relax allows none."""
SPLIT_FACTORS = Refuser("tvmscript/split-factors")
"""Factors that a loop cannot be split by."""
STALE_LOOP = Refuser("tvmscript/stale-loop")
"""A loop or block that an earlier primitive replaced."""
MISSING_BLOCK = Refuser("tvmscript/missing-block")
"""A block, function or buffer that the schedule does not have."""
REDUCTION_LOOP = Refuser("tvmscript/reduction-loop")
"""A primitive that needs a spatial loop and gets a reduction loop, or the reverse."""
LOOP_STRUCTURE = Refuser("tvmscript/loop-structure")
"""Loops that do not stand as a primitive needs them to."""
BLOCK_MOVE = Refuser("tvmscript/block-move")
"""A block that cannot be inlined, or moved to a loop."""
INVALID_SPEC = Refuser("tvmscript/invalid-spec")
"""A spec that does not fit the module that it exports."""
BUILDER_STEP = Refuser("tvmscript/builder-step")
"""A step of a BlockBuilder that is missing or misplaced."""
UNUSABLE_PASS = Refuser("tvmscript/unusable-pass")
"""A pass or pipeline that does not exist, or cannot run as it is given."""
UNLOWERED_OPERATOR = Refuser("tvmscript/unlowered-operator")
"""A form of an operator that parses, but that no build can lower."""
DEVICE_SCOPE = Refuser("tvmscript/device-scope")
"""Ids of a low-level kernel that do not fit together."""
REGION_MISMATCH = Refuser("tvmscript/region-mismatch")
"""Two regions that must have one shape and dtype."""
TARGET_STRING = Refuser("tvmscript/target-string")
"""A target that cannot be made."""
