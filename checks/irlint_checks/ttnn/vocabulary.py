"""What an editor offers of ttnn."""

from __future__ import annotations

from collections.abc import Sequence

from irlint_checks.api.signature import Parameter
from irlint_checks.api.vocabulary import Vocabulary
from irlint_checks.core.releases import Labels
from irlint_checks.ttnn.api import TABLE

_ENDINGS = {"Layout": "_LAYOUT", "MemoryConfig": "_MEMORY_CONFIG"}
"""Of the constants that stand for the usual values of a class."""


def _values(parameter: Parameter, releases: Labels) -> Sequence[str]:
    own, found = VOCABULARY.members("", releases), list[str]()
    for kind in parameter.kinds:
        members = VOCABULARY.members(kind, releases)
        if kind in _ENDINGS:
            found += (name for name in own if name.endswith(_ENDINGS[kind]))
        elif kind == "DataType":
            found += (name for name in own if name.islower() and name.upper() in members)
        else:
            found += (f"{kind}.{name}" for name in members if name[0].isupper())
    return [f"ttnn.{name}" for name in found]


VOCABULARY: Vocabulary = Vocabulary(TABLE, lambda name: name.partition(".")[2], _values)
