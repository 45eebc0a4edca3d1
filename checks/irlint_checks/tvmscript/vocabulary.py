"""What an editor offers of TVM."""

from __future__ import annotations

from collections.abc import Sequence

from irlint_checks.api.signature import Parameter
from irlint_checks.api.vocabulary import Vocabulary, quoted
from irlint_checks.core.releases import Labels
from irlint_checks.tensors.dtypes import scalar_names
from irlint_checks.tvmscript.names import TABLE, canonical

_SCOPES = (
    *("global", "shared", "shared.dyn", "local", "warp"),
    *("wmma.matrix_a", "wmma.matrix_b", "wmma.accumulator"),
)
_THREADS = tuple(
    f"{kind}.{axis}" for kind in ("blockIdx", "threadIdx", "vthread") for axis in "xyz"
)


def _values(parameter: Parameter, releases: Labels) -> Sequence[str]:
    if parameter.name.endswith("dtype"):
        return quoted(scalar_names(VOCABULARY.members("T", releases)))
    if parameter.name in ("thread", "thread_axis", "thread_tag"):
        return quoted(_THREADS)
    return quoted(_SCOPES) if parameter.name.endswith("scope") else ()


VOCABULARY: Vocabulary = Vocabulary(
    TABLE,
    canonical,
    _values,
    block_makers=("T.block", "T.sblock", "tvm.te.compute"),
    block_readers=("get_block", "get_sblock"),
)
