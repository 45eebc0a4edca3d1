"""Reading and writing the user's files."""

from __future__ import annotations

import errno
import os
from collections.abc import Iterable, Mapping
from itertools import count
from pathlib import Path
from typing import Any

from irlint_checks.core.wording import UsageError
from irlint_grammars.source import Source


def absolute(path: str | os.PathLike[str]) -> Path:
    """Without `..`, but with symbolic links kept, so that it is still the path the user knows."""
    return Path(os.path.abspath(path))  # noqa: PTH100


def file_source(path: Path) -> Source:
    return Source(str(path), lambda: path.open("rb"))


def read_toml(path: Path) -> dict[str, Any]:
    import tomllib

    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, UnicodeError, RecursionError, tomllib.TOMLDecodeError) as error:
        raise UsageError(f"cannot read it as TOML: {error}") from None


def replace_file(path: Path, chunks: Iterable[bytes], *, backup: bool = False) -> Path | None:
    """Replaces a file at once or not at all. Gives the path of the backup, if one was asked for."""
    import shutil
    import tempfile

    path = path.resolve()
    require_writable(path)
    handle, name = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with os.fdopen(handle, "wb") as stream:
            stream.writelines(chunks)
            stream.flush()
            os.fsync(handle)
        shutil.copymode(path, name)
        saved = Path(shutil.copy2(path, backup_path(path))) if backup else None
        Path(name).replace(path)
    except BaseException:
        Path(name).unlink(missing_ok=True)
        raise
    return saved


def require_writable(path: Path) -> None:
    """Replacing a file needs only the folder's permission, so the file's own is checked here."""
    if not (os.access(path, os.W_OK) and path.stat().st_mode & 0o222):
        raise PermissionError(errno.EACCES, "the file is read-only", str(path))


def backup_path(path: Path) -> Path:
    """`NAME.bak`, or the first of `NAME.bak2`, `NAME.bak3` and so on that is free."""
    names = (path.with_name(f"{path.name}.bak{n if n > 1 else ''}") for n in count(1))
    return next(name for name in names if not os.path.lexists(name))


def strings_at(table: Mapping[str, Any], key: str) -> tuple[str, ...]:
    """A setting that takes one string or several."""
    value = table.get(key, [])
    values = value if isinstance(value, list) else [value]
    if not all(isinstance(item, str) for item in values):
        raise UsageError(f"`{key}` must be a quoted string or a list of them")
    return tuple(values)
