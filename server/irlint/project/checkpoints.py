"""Finds a saved model on this machine, and reads its `config.json` and safetensors headers.

Nothing is downloaded, no weight is read, and no pickle is opened.
"""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from irlint_checks.core.checkpoint import Checkpoint

_MAX_JSON_BYTES = 16 << 20
_REPOSITORY = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*")
_Tensors = dict[str, tuple[str, Sequence[int]]]


class _DamagedError(Exception):
    pass


def find_checkpoint(starts: Sequence[Path], name: str, revision: str) -> Checkpoint:
    """A relative path is tried from each of `starts`, before the Hugging Face cache."""
    config = None
    try:
        for place in _places(starts, name, revision):
            if place.suffix == ".safetensors" and place.is_file():
                return Checkpoint(tensors=_header(place))
            if (place / "config.json").is_file():
                config = _object(place / "config.json")
                return Checkpoint(config, _weights(place))
    except _DamagedError as error:
        return Checkpoint(config, problem=str(error))
    except (OSError, ValueError) as error:
        return Checkpoint(config, problem=f"it cannot be read ({type(error).__name__})")
    return Checkpoint(problem="it is not on this machine")


def _places(starts: Sequence[Path], name: str, revision: str) -> Iterator[Path]:
    yield from (start / name for start in starts)
    if _REPOSITORY.fullmatch(name) and _REPOSITORY.fullmatch(revision):
        repository = _hub_cache() / f"models--{name.replace('/', '--')}"
        branch = repository / "refs" / revision
        commit = branch.read_text().strip() if branch.is_file() else revision
        yield repository / "snapshots" / commit


def _hub_cache() -> Path:
    caches = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache")
    home = Path(os.environ.get("HF_HOME") or caches / "huggingface")
    return Path(os.environ.get("HF_HUB_CACHE") or home / "hub").expanduser()


def _weights(folder: Path) -> _Tensors:
    whole, index = folder / "model.safetensors", folder / "model.safetensors.index.json"
    if whole.is_file():
        return _header(whole)
    if not index.is_file():
        raise _DamagedError("it has no `model.safetensors`")
    shards = _object(index).get("weight_map")
    if not (shards and isinstance(shards, dict)):
        raise _DamagedError(f"`{index.name}` has no `weight_map`")
    paths = (folder / Path(name).name for name in sorted(set(map(str, shards.values()))))
    return {key: tensor for path in paths for key, tensor in _header(path).items()}


def _header(path: Path) -> _Tensors:
    """The file starts with the length of a JSON object, and that object."""
    if not path.is_file():
        raise _DamagedError(f"`{path.name}` is missing")
    with path.open("rb") as file:
        length = int.from_bytes(file.read(8), "little")
        entries = _parsed(file.read(length) if length <= _MAX_JSON_BYTES else b"", path)
    tensors: _Tensors = {}
    for key, entry in entries.items():
        match entry:
            case {"dtype": str(dtype), "shape": [*shape]} if all(type(n) is int for n in shape):
                tensors[key] = dtype, shape
            case _ if key != "__metadata__":
                raise _DamagedError(f"`{path.name}` is damaged")
    return tensors


def _object(path: Path) -> dict[str, Any]:
    with path.open("rb") as file:
        return _parsed(file.read(_MAX_JSON_BYTES), path)


def _parsed(data: bytes, path: Path) -> dict[str, Any]:
    try:
        found = json.loads(data)
    except (ValueError, RecursionError):
        found = None
    if not isinstance(found, dict):
        raise _DamagedError(f"`{path.name}` is damaged")
    return found
