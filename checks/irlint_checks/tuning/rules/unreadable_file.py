"""A database file is not text that TVM can start to parse.

## What it finds
A record or workload file that is a Git LFS pointer, is compressed, is UTF-16, or starts with a byte
order mark. Every TVM release stops at its first byte.

## What the toolchain says
```text
ValueError: Cannot tokenize: version https://git-lfs.github.com/spec/v1
```

## Example
```text
version https://git-lfs.github.com/spec/v1
oid sha256:4d7a214614ab2935c943f9e0ff69d22eadbb8f32b1258daaa5e2ca24d17e2393
size 1052063
```

## Fix
Run `git lfs pull`, unpack the file, or save it as UTF-8 without a byte order mark.
"""

from collections.abc import Iterator

from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.tuning.lines import (
    OddFile,
)


@rule("tuning/unreadable-file", OddFile)
def check(file: OddFile, setup: Setup) -> Iterator[Fault]:
    yield Fault(file.location, f"the file {file.cause}")
