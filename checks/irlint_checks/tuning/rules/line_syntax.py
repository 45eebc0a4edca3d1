r"""TVM's parser rejects a line, and with it the whole database.

## What it finds
TVM reads both files of a database with a parser of its own, one line at a time. It rejects a line
that is cut off, as by a tuning run that was killed; a record that a formatter spread over several
lines; comments and merge markers; `NaN`, `Infinity` and numbers out of range; and `\u` escapes,
which Python's `json.dumps` writes by default. A blank line in the record file ends the process with
a segmentation fault.

It takes some things that are not JSON, and so does this rule: a trailing comma, `+.5e-4`, and any
text after the value.

## What the toolchain says
```text
ValueError: Unexpected EOF
ValueError: Unexpected end of string
ValueError: Cannot tokenize: Infinity]
ValueError: Unsupported escape sequence: \u
Segmentation fault
```

## Example
```json
[0,[[[["GetSBlock",[],["C","main"],["b0"]],["GetLoops",["b0"],[],["l1",
```

## Fix
Removing a blank line, writing an escaped character out, and marking a time that is not a number as
a failed run are safe. Removing any other line of the record file is unsafe, as it loses what the
line held.
"""

import json
import re
from collections.abc import Iterator

from irlint_checks.core.finding import Fix
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.core.wording import counted
from irlint_checks.tuning.lines import (
    OddLine,
    Role,
    code,
    is_opening,
    offering,
)
from irlint_checks.tuning.records import FAILED
from irlint_grammars.edits import TextEdit
from irlint_grammars.json_lines import Cause, JsonError, dumps

_CONFLICT = ("<<<<<<<", "=======", ">>>>>>>", "|||||||")
_NOT_A_TIME = ("Infinity", "NaN", "inf", "nan")
_IN_RUN_SECS = re.compile(r"\]\s*\]\s*,\s*\[[^\[\]{]*$")
_ESCAPES = re.compile(r"\\[^u]|((?:\\u[0-9a-fA-F]{4})+)")


@rule("tuning/line-syntax", OddLine)
def check(odd: OddLine, setup: Setup) -> Iterator[Fault]:
    if error := odd.line.error:
        location = odd.between(error.start, error.end)
        yield Fault(location, _cause(odd, error), fixes=offering(*_fixes(odd, error)))


def _cause(odd: OddLine, error: JsonError) -> str:
    text, thing = odd.line.text, odd.role.value
    token = code(text[error.start : error.end])
    if is_opening(odd.line):
        return f"this {thing} is spread over several lines; TVM reads one {thing} from each line"
    match error.cause:
        case Cause.BLANK if odd.role is Role.RECORDS:
            return "a blank line crashes TVM with a segmentation fault"
        case Cause.BLANK:
            return "TVM does not take a blank line"
        case Cause.CUT_OFF:
            return f"this {thing} is cut off after {counted(len(text), 'character')}"
        case Cause.ESCAPE:
            return f"TVM's parser does not take the escape {token}"
        case Cause.NUMBER:
            return f"{token} is out of the range of a 64-bit number"
        case Cause.DEPTH:
            return f"this line is nested far too deeply to be a {thing}"
    if text.startswith(_CONFLICT):
        return "a merge conflict marker was left in the file"
    if text.lstrip().startswith(("#", "//")):
        return "TVM's parser does not take a line that is a comment"
    if text[error.start] == "\ufeff":
        return "a byte order mark was left where two files were joined"
    return f"TVM's parser does not take {token} here"


def _fixes(odd: OddLine, error: JsonError) -> Iterator[Fix]:
    text = odd.line.text
    token = text[error.start : error.end]
    if error.cause is Cause.BLANK:
        yield Fix("Remove the blank line", True, (odd.removal(),))
    elif error.cause is Cause.ESCAPE:
        if edits := tuple(_written_out(odd)):
            yield Fix("Write the characters out", True, edits)
    elif token == "\ufeff":
        yield Fix("Remove the mark", True, (odd.edit(error.start, error.end, ""),))
    elif token in _NOT_A_TIME and _IN_RUN_SECS.search(text, 0, error.start):
        edit = odd.edit(error.start, error.end, dumps(int(FAILED)))
        yield Fix("Mark the run as failed", True, (edit,))
    # Records find their workloads by line.
    elif odd.role is Role.RECORDS and not is_opening(odd.line):
        yield Fix("Remove the line", False, (odd.removal(),))


def _written_out(odd: OddLine) -> Iterator[TextEdit]:
    for escape in _ESCAPES.finditer(odd.line.text):
        if escape[1] and (characters := json.loads(f'"{escape[1]}"')).isprintable():
            yield odd.edit(*escape.span(), dumps(characters)[1:-1])
