"""Keeps plain data between runs, in the user's cache folder. A failure costs only time."""

from __future__ import annotations

import hashlib
import json
import os
import sqlite3
import sys
import time
import zlib
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import platformdirs

import irlint_checks
import irlint_grammars

MAX_BYTES = 256 << 20
MAX_UNSAVED = 512
_LOCK_TIMEOUT_S = 2
_SCHEMA = "CREATE TABLE IF NOT EXISTS entries (key BLOB PRIMARY KEY, day INTEGER, data BLOB)"
_SIZE = (
    "SELECT (page_count - freelist_count) * page_size"
    " FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
)
_DROP_OLDEST = (
    "DELETE FROM entries WHERE rowid IN"
    " (SELECT rowid FROM entries ORDER BY day, rowid LIMIT (SELECT count(*) / 4 + 1 FROM entries))"
)


def cache_folder() -> Path:
    return Path(os.environ.get("IRLINT_CACHE_DIR") or platformdirs.user_cache_dir("irlint", False))


class Cache:
    """SQLite makes it safe for runs side by side. Without a file, it is kept in memory."""

    def __init__(self, *, on_disk: bool) -> None:
        self._path = cache_folder() / "results.sqlite" if on_disk else None
        self._unsaved: dict[bytes, bytes] = {}
        self._today = int(time.time() // 86400)

    def get(self, *key: object) -> Any:
        """None if there is no such entry."""
        digest = _digest(key)
        try:
            query = "SELECT day, data FROM entries WHERE key = ?", (digest,)
            if digest in self._unsaved:
                day, data = self._today, self._unsaved[digest]
            elif row := self._database.execute(*query).fetchone():
                day, data = row
            else:
                return None
            # The checksum covers the key, so that damage cannot pass one entry off as another.
            content = zlib.decompress(data)
        except (sqlite3.Error, zlib.error, TypeError) as error:
            self._drop_if_damaged(error)
            return None
        if not content.startswith(digest):
            return None
        if day != self._today:
            self._unsaved[digest] = data
        return json.loads(content[len(digest) :])

    def put(self, value: object, *key: object) -> None:
        digest = _digest(key)
        self._unsaved[digest] = zlib.compress(digest + json.dumps(value).encode(), 1)
        if len(self._unsaved) >= MAX_UNSAVED:
            self.save()

    def save(self) -> None:
        rows = [(key, self._today, data) for key, data in self._unsaved.items()]
        self._unsaved.clear()
        if not rows:
            return
        try:
            with self._database as database:
                database.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?, ?)", rows)
                while database.execute(_SIZE).fetchone()[0] > MAX_BYTES:
                    if not database.execute(_DROP_OLDEST).rowcount:
                        break
        except sqlite3.Error as error:
            self._drop_if_damaged(error)
            self._database = _connect(":memory:")

    @cached_property
    def _database(self) -> sqlite3.Connection:
        if self._path:
            try:
                self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                if not self._path.exists():
                    self._path.touch(mode=0o600)
                return _connect(str(self._path))
            except (OSError, sqlite3.Error) as error:
                self._drop_if_damaged(error)
        return _connect(":memory:")

    def _drop_if_damaged(self, error: Exception) -> None:
        """A full, locked or read-only database gives an `OperationalError` instead."""
        if type(error) is sqlite3.DatabaseError and self._path:
            with suppress(OSError):
                self._path.unlink()


def _connect(name: str) -> sqlite3.Connection:
    database = sqlite3.connect(name, timeout=_LOCK_TIMEOUT_S, check_same_thread=False)
    database.execute("PRAGMA synchronous = OFF")
    database.execute(_SCHEMA)
    return database


def _digest(key: tuple[object, ...]) -> bytes:
    return hashlib.sha256(_fingerprint() + json.dumps(key).encode()).digest()[:20]


@cache
def _fingerprint() -> bytes:
    """Of all that a result depends on besides its key: irlint's code and tables, and the parser."""
    total = hashlib.sha256(repr(sys.version_info[:2]).encode())
    others = (Path(str(package.__file__)).parent for package in (irlint_checks, irlint_grammars))
    for package in (Path(__file__).parents[1], *others):
        for folder, subfolders, names in os.walk(package):
            subfolders[:] = sorted(set(subfolders) - {"__pycache__"})
            for name in sorted(names):
                with open(f"{folder}/{name}", "rb", buffering=0) as file:  # noqa: PTH123
                    total.update(name.encode() + file.read())
    return total.digest()
