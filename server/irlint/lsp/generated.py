"""The command `irlint.showSource`: opens the code that the last validation generated."""

from __future__ import annotations

import shutil
import tempfile
from functools import cache
from pathlib import Path

from lsprotocol import types

from irlint.lsp.session import Session

SHOW_SOURCE = "irlint.showSource"


async def show_source(session: Session, uri: str, line: str = "1") -> None:
    """For the kernel that is nearest to a line, with each of its instances."""
    result = await session.open_result(uri)
    sources, name = result.verdict.sources, Path(result.checked.source.path).stem
    if not sources or not line.isdecimal():
        session.connection.say("no kernel of this text has been compiled; validate it first")
        return
    number, _ = result.places.point(uri, types.Position(max(int(line) - 1, 0), 0))
    nearest = max((each for each in sources if each <= number), default=min(sources))
    path = _folder() / f"{name}.{nearest}.cu"
    path.write_text("\n\n".join(sources[nearest]), encoding="utf-8")
    await session.connection.show_file(path.as_uri())


@cache
def _folder() -> Path:
    return Path(tempfile.mkdtemp(prefix="irlint-source-"))


def clean_up() -> None:
    if _folder.cache_info().currsize:
        shutil.rmtree(_folder(), ignore_errors=True)
