"""What an editor offers of TileLang."""

from __future__ import annotations

from collections.abc import Sequence

from irlint_checks.api.signature import Parameter
from irlint_checks.api.vocabulary import Vocabulary, quoted
from irlint_checks.core.releases import Labels
from irlint_checks.tensors.dtypes import scalar_names
from irlint_checks.tilelang.api import LANGUAGE, TABLE

_SCOPES = ("shared.dyn", "shared", "local.fragment", "local", "local.var", "global")
_POLICY = f"{LANGUAGE}.GemmWarpPolicy"


def _values(parameter: Parameter, releases: Labels) -> Sequence[str]:
    if parameter.name.endswith("dtype"):
        return quoted(scalar_names(VOCABULARY.members(LANGUAGE, releases)))
    if parameter.name == "policy":
        return [
            f"{_POLICY}.{name}"
            for name in VOCABULARY.members(_POLICY, releases)
            if name[0].isupper()
        ]
    return quoted(_SCOPES) if parameter.name == "scope" else ()


VOCABULARY: Vocabulary = Vocabulary(TABLE, str, _values)
