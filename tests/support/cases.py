"""Reads the cases under `tests/rules`. `docs/contributing.md` describes their format."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from irlint.project.settings import Overrides

RULES = Path(__file__).parent.parent / "rules"
_FILE_NAMES = {"python": "case.py", "onnx": "case.onnxtxt", "json": "database_tuning_record.json"}
_FENCE = re.compile(r"^```(\w+)([^\n]*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
_MARK = re.compile(r"( *)(\^+) (error|warning|info): (.*)")
_SAYS = re.compile(r"^It says: (.*)", re.MULTILINE)
_FIX = re.compile(r" *= ((?:unsafe )?fix: .*)")


@dataclass
class Mark:
    line: int
    column: int
    end_column: int
    severity: str
    message: str
    fixes: list = field(default_factory=list)


@dataclass
class Case:
    rule: str
    title: str
    name: str = ""
    files: dict = field(default_factory=dict)
    marks: list = field(default_factory=list)
    toolchains: list = field(default_factory=list)
    targets: list = field(default_factory=list)
    flags: set = field(default_factory=set)
    fixed: str | None = None
    says: str = ""
    """Words of the compiler's, if they are not among those that the rule's page quotes."""

    def __str__(self):
        return f"{self.rule}: {self.title}"

    @property
    def overrides(self):
        return Overrides.parse(
            "the case", toolchains=self.toolchains, targets=self.targets, isolated=True
        )

    def write(self, folder):
        """Writes the case's files and gives the path of the one to check."""
        for name, text in self.files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text, encoding="utf-8")
        return folder / self.name


def all_cases():
    return [case for path in sorted(RULES.glob("*/*.md")) for case in read_cases(path)]


def read_cases(path):
    rule = f"{path.parent.name}/{path.stem}"
    preamble, *sections = re.split(r"^## ", path.read_text(encoding="utf-8"), flags=re.MULTILINE)
    for section in sections:
        case = Case(rule, section.partition("\n")[0])
        for fence in _FENCE.findall(preamble):
            _add_file(case, *fence)
        case.name = ""
        for fence in _FENCE.findall(section):
            _add_file(case, *fence)
        case.says = "".join(_SAYS.findall(section))
        yield case


def _add_file(case, language, info, body):
    words = info.split()
    if words == ["fixed"]:
        case.fixed = body
        return
    name = _FILE_NAMES.get(language)
    for word in words:
        key, equals, value = word.partition("=")
        if key == "file":
            name = value
        elif key == "copy":
            body = (RULES.parent / value).read_text(encoding="utf-8") + body
        elif key == "target":
            case.targets.append(value)
        elif equals:
            case.toolchains.append(word)
        else:
            case.flags.add(word)
    lines = []
    for line in body.splitlines():
        if mark := _MARK.fullmatch(line):
            case.marks.append(Mark(len(lines), mark.start(2), mark.end(2), mark[3], mark[4]))
        elif case.marks and (fix := _FIX.fullmatch(line)):
            case.marks[-1].fixes.append(fix[1])
        else:
            lines.append(line + "\n")
    case.files[name] = "".join(lines).removesuffix("\n" * ("unended" in words))
    case.name = case.name or name
