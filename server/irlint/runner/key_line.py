"""Picks the one line that matters out of what a failing toolchain says."""

import re

from irlint.runner.agent.messages import Outcome

MAX_LENGTH = 300
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_NOISE = re.compile(
    r'Traceback \(|File "|\d+: |at /|Stack trace|\[bt\]|-{5}|note:|An error occurred|For more info'
    r"|ScheduleError: An error|\^+$|Fatal Python error|Extension modules|(Current t|T)hread 0x"
)
_IN_EXCEPTIONS = [
    re.compile(pattern, re.MULTILINE)
    for pattern in (
        r"^info:\n(.+)",  # ttnn
        r"(?:Error message|The error (?:message )?is):\s*(?!.*The error)(?!Traceback)(.+)",
        r"^Traceback: (?:\w+Error: )?(.+)",  # the reason why a program is not well-formed
        r"(Program is not well-formed)",
        r"(ptxas error.*)",
        r"\berror *(?:#\S+ *)?: (?!Traceback)(.+)",
        r"(Variable `.*)",
        r"^ *((?:Used|Extent of) .*)",
        r"(Check failed.*)",
        r"^(?:\w+\.)*\w*(?:Error|Exception): (?!Traceback|An error occurred|\(not rendered)(.+)",
    )
]
_IN_OUTPUT = [
    re.compile(pattern, re.MULTILINE)
    for pattern in (
        r"(Assertion [`'].*failed)",
        r"what\(\): +(?!Traceback)(.+)",
        r"(Op not support:\{'.*)",
        r"\berror: (.+)",
        r"(ASSERT.*)",
        r"^(.*\S.*)\n+UNREACHABLE executed",
        r"(UNREACHABLE executed.*)",
        r"LLVM ERROR: (.+)",
        r"(Check failed.*)",
        r"(Segmentation fault|free\(\): .*|double free.*|terminate called.*)",
        r"^(\w*(?:Error|Exception): .+)",
    )
]
_CLEANING = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"\[\d\d:\d\d:\d\d\] *(\S+:\d+: *)?", ""),
        (r'ir\.Op\(.*?name="([\w.]+)".*?support_level=\d+\)', r"\1"),
        (r"^\[ONNXRuntimeError\] : \d+ : \w+ : ", ""),
        (r"Non-zero status code returned while running (\w+) node\..*? Status Message:", r"\1:"),
        (r"^\[ShapeInferenceError\] (Inference error\(s\): )?", ""),
        (r"Load model from .*? failed: ?", ""),
        (
            r"/onnxruntime_src/\S+ .*?\) (?:const )?(?:\[with .*?\] )?(?!was false|\[with|const )",
            "",
        ),
        (r"ONNX Runtime only \*guarantees\*.*?(?=Opset \d+ is under)", ""),
        (r" ?(?:, node name: |with name )'?irlint_node_\d+'?| \(irlint_node_\d+\)", ""),
        (r"irlint_node_\d+", ""),
        (r"(?<![\w)\]'\"`(])/(?:[\w.+-]+/){2,}(?=[\w+-]+\.\w)", ""),
        (r"^.*?parallel_for_dynamic error with (?:\w+Error: )?", ""),
        (r"^Check failed: \((.*)\) is false: (?=.*( [a-z]+){3})", ""),
        (r'(?<=target[ =])\{"kind":"(\w+)".*\}| \(/\S+\)$', r"\1"),
        (r" at 0x[0-9a-f]+|\[ +\] 0%", ""),
    )
]
_PLAIN_TYPES = re.compile(r"(Name|Attribute|Key|Index|Type|ZeroDivision|Assertion|Syntax)Error")
"""Python's own errors, whose messages say little without their type."""


def key_line(outcome: Outcome) -> str:
    text, log = _COLOUR.sub("", outcome.text), _COLOUR.sub("", outcome.log)
    if outcome.signal:
        return _tidy(_first_match(_IN_OUTPUT, log) or "")
    if not outcome.error:
        line = _tidy(text or _first_match(_IN_OUTPUT, log) or last_line(log))
        left = re.search(r'"(top\.\w+)"', log) if "unimplemented tpu" in line else None
        return f"{line} ({left[1]})" if left else line
    if outcome.error == "DiagnosticError" or "well-formed" in text:
        text = f"{log}\n{text}" if "error: " in log else text  # the old parser prints its reason
    line = _tidy(_first_match(_IN_EXCEPTIONS, text) or _first_paragraph(text))
    if not line or _PLAIN_TYPES.fullmatch(outcome.error):
        return f"{outcome.error}: {line}".removesuffix(": ")
    return line


def last_line(log: str) -> str:
    return _tidy(next(reversed(_telling_lines(_COLOUR.sub("", log))), ""))


def _first_match(patterns: list[re.Pattern[str]], text: str) -> str | None:
    return next((match[1] for pattern in patterns if (match := pattern.search(text))), None)


def _first_paragraph(text: str) -> str:
    """The first line, and the next too if that only leads up to it."""
    lines = _telling_lines(text)
    if text.startswith("Traceback"):
        return lines[-1] if lines else ""
    return " ".join(lines[:2] if lines and lines[0].endswith((":", "!", "]")) else lines[:1])


def _telling_lines(text: str) -> list[str]:
    lines = (line.strip() for line in text.splitlines())
    return [line for line in lines if line and not _NOISE.match(line)]


def _tidy(line: str) -> str:
    line = line[: 10 * MAX_LENGTH]
    for pattern, replacement in _CLEANING:
        line = pattern.sub(replacement, line)
    line = " ".join(line.split())
    line = line.removesuffix(":")
    return line if len(line) <= MAX_LENGTH else line[: MAX_LENGTH - 3] + "..."
