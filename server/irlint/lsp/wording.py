"""Rewords the advice that names a command line, since an editor has actions for it."""

from __future__ import annotations

import re
from typing import NamedTuple

RELEASE, TARGET, BACK_END = "release", "target", "back end"


class _Advice(NamedTuple):
    pattern: str
    in_editor: str
    selects: str | None = None


_ADVICE = (
    _Advice(r"name your release with `--toolchain \S+`", "select your release to be sure", RELEASE),
    _Advice(r"name your target with `--target`", "select your target to be sure", TARGET),
    _Advice(r"name it, as in `--target \S+`", "select it as the target", TARGET),
    _Advice(
        r"shown with `--toolchain \S+=([^ `]+)[^`]*`",
        r"shown if you select its release \1",
        BACK_END,
    ),
    _Advice(r"`irlint migrate(?: --to \S+)?`", "the Migrate action"),
    _Advice(r"run `irlint record` again", "use Record again"),
    _Advice(r"`irlint record` mends it", "Record mends it"),
)


def for_editor(message: str) -> str:
    for advice in _ADVICE if "`" in message else ():
        message = re.sub(advice.pattern, advice.in_editor, message)
    return message


def to_select(message: str) -> list[str]:
    """What a message advises the user to name."""
    return [each.selects for each in _ADVICE if each.selects and re.search(each.pattern, message)]
