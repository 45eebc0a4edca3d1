"""The imports of a Python file, at any depth.

Every file of a project is asked for these, and most are of no further interest, so the file is not
parsed: one pattern steps over strings and comments, and picks out the statements between them.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple
from weakref import WeakKeyDictionary

from irlint_grammars.comments import STRING
from irlint_grammars.source import Source

_GAP = r"(?:[ \t\f]|\\\r?\n)"
_NAMES = rf"(?:[\w.,*]|{_GAP})*+"
_IMPORTS = re.compile(
    # TVM prints IR with its imports as comments, and users paste it as it is.
    rf"\#(?!\ from\ tvm\.script\ import)[^\r\n]*|{STRING}"
    rf"|from(?<!\wfrom)(?P<module>(?:[\w.]|{_GAP})+?)\bimport\b{_GAP}*+"
    rf"(?:\((?P<listed>(?:[\w\s,]|\#[^\r\n]*)*+)|(?P<members>{_NAMES}))"
    rf"|import(?<![\w.]import){_GAP}(?P<modules>{_NAMES})"
    r"|import(?:orskip|_module|__)\(\s*['\"](?P<named>[\w.]+)['\"]"
)
_ALIAS = re.compile(r"\#.*|([\w.*]+)(?:[\s\\]+as[\s\\]+(\w+))?")


class Import(NamedTuple):
    module: str
    level: int = 0
    """How many dots a relative import starts with."""
    member: str = ""
    """For `from module import member`, which may be `*`."""
    alias: str = ""

    @property
    def bound(self) -> str:
        """The variable that it sets."""
        return self.alias or self.member or self.module.partition(".")[0]

    @property
    def meaning(self) -> str:
        """The dotted name that this variable stands for, without the dots of a relative import."""
        if self.member:
            return f"{self.module}.{self.member}".lstrip(".")
        return self.module if self.alias else self.bound

    @property
    def root(self) -> str:
        """The top-level package; nothing for a relative import."""
        return "" if self.level else self.module.partition(".")[0]


_known: WeakKeyDictionary[Source, tuple[Import, ...]] = WeakKeyDictionary()


def imports_in(source: Source) -> tuple[Import, ...]:
    if source not in _known:
        _known[source] = tuple(dict.fromkeys(_scan(source.text)))
    return _known[source]


def meanings_in(source: Source) -> dict[str, str]:
    """For each variable that an absolute import sets, the dotted name that it stands for."""
    return {each.bound: each.meaning for each in imports_in(source) if not each.level}


def meaning_of(written: str, meanings: Mapping[str, str]) -> str:
    """Nothing for a dotted name that starts with none of these variables."""
    first, dot, rest = written.partition(".")
    return meanings[first] + dot + rest if first in meanings else ""


def _scan(text: str) -> Iterator[Import]:
    for match in _IMPORTS.finditer(text):
        if match.lastgroup == "named":
            name = match["named"].lstrip(".")
            yield Import(name, len(match["named"]) - len(name))
        elif match.lastgroup == "modules":
            yield from (Import(name, alias=alias) for name, alias in _aliases(match["modules"]))
        elif match.lastgroup:
            dotted = re.sub(r"[\s\\]", "", match["module"])
            name = dotted.lstrip(".")
            for member, alias in _aliases(match[match.lastgroup]):
                yield Import(name, len(dotted) - len(name), member, alias)


def _aliases(text: str) -> list[tuple[str, str]]:
    return [pair for pair in _ALIAS.findall(text) if pair[0]]
