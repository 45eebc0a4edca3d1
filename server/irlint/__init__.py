"""Finds what ML compilers will reject, without running them.

The names in `__all__` are the public API. Every other module of irlint is internal.
"""

from typing import TYPE_CHECKING

from irlint.version import __version__

if TYPE_CHECKING:
    from irlint.api import Finding, Fix, IrlintError, Related, check_path, check_text

__all__ = ["Finding", "Fix", "IrlintError", "Related", "__version__", "check_path", "check_text"]


def __getattr__(name: str) -> object:
    # Loaded on first use, so that a command pays only for the modules that it needs.
    if name not in __all__:
        raise AttributeError(f"module 'irlint' has no attribute {name!r}")
    from irlint import api

    return getattr(api, name)
