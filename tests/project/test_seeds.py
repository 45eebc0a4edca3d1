"""Calls from other files give a file its values."""

import re

import pytest

from irlint_checks.core.finding import Severity
from support.kernels import FACTORY, THREADS_RULE

CLASS = f"""{FACTORY}

class Stage:
    def __init__(self, warps):
        self.warps = warps

    def build(self):
        return stage(32 * self.warps)
"""


def threads_blamed(result):
    errors = (each for each in result.findings if each.severity is Severity.ERROR)
    return sorted(int(re.search(r"(\d+) threads", each.message)[1]) for each in errors)


@pytest.mark.parametrize(
    "caller",
    [
        "from k import stage\nstage(96)",
        "import k\ndef main(): k.stage(threads=3 * 32)",
        "from k import stage as make\nTABLE = {'a': make}\ndef main(): TABLE['a'](96)",
        "import functools, k\nfunctools.partial(k.stage, 96)()",
        "from k import Stage\nStage(3).build()",
        "from k import Stage\ns = Stage(4)\ns.warps = 3\ns.build()",
        "from k import Stage\nclass Wide(Stage): pass\nWide(3).build()",
        "import pytest, k\n@pytest.mark.parametrize('n', [128, 96])\ndef test(n): k.stage(n)",
        "from between import make\nmake(3)",
    ],
)
def test_a_fault_shows_in_the_kernel_and_at_the_call(project, caller):
    project.write(k=CLASS, run=caller, between="import k\ndef make(n): return k.stage(32 * n)")
    results = project.check()
    assert threads_blamed(results["k.py"]) == threads_blamed(results["run.py"]) == [96]
    related = results["k.py"].findings[0].related
    assert str(project.root / "run.py") in {each.location.path for each in related}
    assert project.check("k", cache=False)["k.py"].findings == results["k.py"].findings


def test_every_caller_counts(project):
    counts = [96, 160, 192, 224, 288, 320, 352, 384]
    project.write(k=FACTORY, **{f"run{n}": f"import k\nk.stage({n})" for n in counts})
    assert threads_blamed(project.check("k")["k.py"]) == counts


@pytest.mark.parametrize(
    ("caller", "severities"),
    [
        ("import pytest, k\nwith pytest.raises(Exception): k.stage(96)", []),
        ("import os, k\nif os.getpid() > 9: k.stage(96)", [Severity.WARNING]),
        ("import os, k\nk.stage(os.getpid())", []),
    ],
)
def test_a_seed_is_as_certain_as_its_call(project, caller, severities):
    project.write(k=FACTORY, run=caller)
    assert [each.severity for each in project.check()["k.py"].findings] == severities


def test_stated_and_passed_values_give_the_same_faults(project):
    def faults():
        return [
            (f.rule, f.severity, f.message, f.location) for f in project.check()["k.py"].findings
        ]

    project.write(k=FACTORY.replace("\n\n\ndef", "\n\n# irlint: values threads=96\ndef"))
    stated = faults()
    project.write(k=FACTORY, run="import k\nk.stage(96)")
    assert faults() == stated != []


def test_a_fix_edits_the_caller(project):
    project.write(k=FACTORY, run="import k\nk.stage(96)")
    [edit] = project.check()["k.py"].findings[0].fixes[0].edits
    assert (edit.path, edit.text) == (str(project.root / "run.py"), "128")


def test_files_that_import_each_other(project):
    project.write(k=f"import run\n{FACTORY}", run="import k\ndef main(): k.stage(96)")
    assert threads_blamed(project.check()["k.py"]) == [96]
    assert max(map(project.evaluated.count, project.evaluated)) <= 2


@pytest.mark.parametrize(
    ("name", "text", "loader"),
    [
        ("sizes.json", '{"threads": 96}', "json.load(open(HERE / 'sizes.json'))"),
        ("sizes.toml", "threads = 96", "tomllib.loads((HERE / 'sizes.toml').read_text())"),
        ("sizes.yaml", "threads: 96", "yaml.safe_load(open('sizes.yaml'))"),
    ],
)
def test_values_from_a_data_file_follow_its_edits(project, name, text, loader):
    imports = "import json, pathlib, tomllib, yaml, k\nHERE = pathlib.Path(__file__).parent\n"
    project.write(k=FACTORY, run=f"{imports}k.stage({loader}['threads'])")
    for content, blamed in ((text, [96]), (text.replace("96", "128"), []), ("{[", [])):
        (project.root / name).write_text(content)
        assert threads_blamed(project.check()["k.py"]) == blamed


def test_a_module_that_is_imported_by_name_gets_its_values(project):
    project.write(k=FACTORY, run="import importlib\nimportlib.import_module('k').stage(96)")
    assert threads_blamed(project.check()["k.py"]) == [96]


def test_an_ignore_at_the_call_also_silences_the_kernel(project):
    project.write(k=FACTORY, run="import k\nk.stage(96)  # irlint: ignore\nk.stage(160)")
    results = project.check()
    assert threads_blamed(results["k.py"]) == threads_blamed(results["run.py"]) == [160]


def test_a_callers_target_travels_with_the_call(project):
    large = FACTORY.replace("16, 128", "512, 128").replace("X[i, j]", "X[i, j] + tile[0, 0]")
    for target, errors in (("sm_86", ["tilelang/shared-memory"]), ("sm_90", [])):
        project.write(k=large, run=f"# irlint: toolchain target={target}\nimport k\nk.stage(128)")
        findings = project.check()["k.py"].findings
        assert [each.rule for each in findings if each.rule.endswith("memory")] == errors


def test_a_shim_that_the_package_installs_is_followed(project):
    shim = "import tilelang.language as T\ndef each(*sizes): return T.Parallel(*sizes)\n"
    (project.root / "own").mkdir()
    kernel = FACTORY.replace("T.Parallel", "T.Each") + "stage(96)"
    project.write(**{"own/__init__": f"{shim}T.Each = each", "own/k": kernel})
    [finding] = project.check()["own/k.py"].findings
    assert (finding.rule, finding.location.span.line) == (THREADS_RULE, 9)
    project.write(**{"own/__init__": f"{shim}if T.something: T.Each = each"})
    assert project.check()["own/k.py"].findings == []
