"""Tells the files of a database from other JSON, and finds the other file of the pair."""

from __future__ import annotations

import re
from pathlib import PurePath

from irlint_checks.core.analysis import Workspace
from irlint_checks.tuning.lines import Role, role_of
from irlint_grammars.json_lines import Line
from irlint_grammars.source import Source

RECORD_FILE = "database_tuning_record.json"
WORKLOAD_FILE = "database_workload.json"

_PAIRED_WORDS = (("tuning_record", "workload"), ("record", "workload"))
_STARTS = {
    Role.RECORDS: re.compile(
        rb'(?m)^\W{0,8}\[\s*-?\d+\s*,\s*\[\s*\[\s*\[\s*(?:\[\s*"[A-Z]\w+"\s*,\s*\[|\]\s*,\s*\[\s*\]\s*\])'
    ),
    # The high bytes of the graph's length are zero, and a brace follows them.
    Role.WORKLOADS: re.compile(rb'(?m)^\W{0,8}\[\s*"\w+"\s*,\s*"[A-Za-z0-9+/]{6}AAAAB7'),
}
_LOG_START = re.compile(rb'(?m)^\{\s*"(?:input|i)"\s*:\s*\[')


def role_of_file(source: Source) -> Role | None:
    """What TVM will take a file for: by its usual name, else by its content."""
    stem = PurePath(source.path).stem
    if stem.endswith("database_tuning_record"):
        return Role.RECORDS
    if stem.endswith("database_workload"):
        return Role.WORKLOADS
    for role, start in _STARTS.items():
        if start.search(source.head):
            return role
    if found := _LOG_START.search(source.head):
        with source.open() as stream:
            stream.seek(found.start())
            return role_of(Line(source.path, 1, stream.readline()).value)
    return Role.RECORDS if stem.endswith("tuning_record") else None


def partner(source: Source, role: Role, workspace: Workspace) -> Source | None:
    """The workload file of a record file, or the other way round: it is named alike."""
    path = PurePath(source.path)
    for words in _PAIRED_WORDS:
        own, other = words if role is Role.RECORDS else reversed(words)
        before, found, after = path.name.rpartition(own)
        candidate = found and workspace.read(str(path.with_name(before + other + after)))
        # An empty file has no content to go by.
        if candidate and (role_of_file(candidate) not in (None, role) or not candidate.size):
            return candidate
    return None


def file_flaw(source: Source) -> str | None:
    """Why TVM stops at a file's first byte. The text completes "the file ..."."""
    if source.is_lfs_pointer:
        return "is a Git LFS pointer, not the data; run `git lfs pull`"
    if source.head.startswith((b"\xff\xfe", b"\xfe\xff", b"[\0")):
        return "is UTF-16 text; save it as UTF-8"
    if source.head.startswith((b"\x1f\x8b", b"PK\x03\x04")):
        return "is compressed; unpack it"
    return None
