"""The formats that CI services read, baselines and statistics."""

import json
import os
import re
from pathlib import Path
from xml.etree import ElementTree

import jsonschema
import pytest

from irlint.output import FORMATS
from support.kernels import LOOP, OLD, THREADS_RULE
from support.paths import EXAMPLES

CHECK = ("check", OLD, "--select", THREADS_RULE)
ODD_NAME = 'a,b:c%0A <&"\x1b[2J\n::error::.py'


@pytest.fixture
def report(irlint, tmp_path):
    (tmp_path / ODD_NAME).write_text(LOOP.replace("(96)", "(96)  # \x1b]0;title\x07 \u202e"))
    return lambda name: irlint(*CHECK, "--output-format", name).out


@pytest.mark.parametrize("name", FORMATS)
def test_control_characters_never_reach_the_terminal(report, name):
    text = report(name)
    assert THREADS_RULE in text
    assert not re.search("[\x00-\x09\x0b-\x1f\u202e]|\n::", text)


def test_github(report):
    [line] = report("github").splitlines()
    head, _, body = line.removeprefix("::error ").partition("::")
    assert dict(pair.split("=") for pair in head.split(",")) == {
        "title": THREADS_RULE,
        "file": 'a%2Cb%3Ac%250A <&"\\x1b[2J%0A%3A%3Aerror%3A%3A.py',
        "line": "9",
        "endLine": "9",
        "col": "25",
        "endColumn": "44",
    }
    assert "`threads` is 96 here" in body


def test_gitlab_fingerprints_survive_moved_lines(report, tmp_path):
    [before] = json.loads(report("gitlab"))
    assert before["location"] == {"path": ODD_NAME, "lines": {"begin": 9, "end": 9}}
    (tmp_path / ODD_NAME).write_text("\n" + LOOP)
    [after] = json.loads(report("gitlab"))
    assert (after["fingerprint"], after["location"]["lines"]["begin"]) == (
        before["fingerprint"],
        10,
    )


def test_junit(report, irlint):
    root = ElementTree.fromstring(report("junit"))
    assert (root.get("tests"), root.get("failures")) == ("1", "1")
    assert "96 threads" in root.find("testsuite/testcase/failure").get("message")
    clean = irlint("check", "--select=onnx", "--output-format=junit").out
    assert ElementTree.fromstring(clean).get("failures") == "0"


def test_sarif(report):
    [run] = json.loads(report("sarif"))["runs"]
    [result], [rule] = run["results"], run["tool"]["driver"]["rules"]
    assert (result["ruleId"], result["level"], rule["id"]) == (THREADS_RULE, "error", THREADS_RULE)
    place = result["locations"][0]["physicalLocation"]
    assert place["region"]["startColumn"] == 25
    assert place["artifactLocation"]["uri"].startswith("a%2Cb%3Ac%250A%20")
    assert list(result["partialFingerprints"]) == ["irlint/v1"]


@pytest.mark.parametrize("name", ["github", "gitlab", "sarif"])
@pytest.mark.parametrize(
    ("repositories", "checkout", "path"),
    [
        (["."], None, "vendor/ops/k.py"),
        ([".", "vendor"], ".", "vendor/ops/k.py"),
        (["vendor"], ".", "ops/k.py"),
        ([], ".", "vendor/ops/k.py"),
        ([], None, "k.py"),
    ],
)
def test_paths_start_at_the_repository(
    irlint, tmp_path, monkeypatch, name, repositories, checkout, path
):
    (tmp_path / "vendor/ops").mkdir(parents=True)
    (tmp_path / "vendor/ops/k.py").write_text(LOOP)
    for folder in repositories:
        (tmp_path / folder / ".git").mkdir()
    if checkout:
        monkeypatch.setenv("CI_PROJECT_DIR", str(tmp_path / checkout))
    out = irlint(*CHECK, "--output-format", name, cwd="vendor/ops").out
    assert re.search(r'(?:file=|"path": "|"uri": ")([^,"]+)', out)[1] == path


@pytest.mark.skipif("IRLINT_SARIF_SCHEMA" not in os.environ, reason="IRLINT_SARIF_SCHEMA is unset")
def test_sarif_is_valid_against_its_schema(irlint, report, tmp_path):
    import onnx.parser

    text = (EXAMPLES / "tpu_cosine.onnxtxt").read_text()
    onnx.save(onnx.parser.parse_model(text), tmp_path / "binary.onnx")
    log = irlint("check", ".", EXAMPLES, "--target=cv181x", "--output-format=sarif").json
    assert any("logicalLocations" in r["locations"][0] for r in log["runs"][0]["results"])
    jsonschema.validate(log, json.loads(Path(os.environ["IRLINT_SARIF_SCHEMA"]).read_bytes()))


def test_statistics(irlint, tmp_path):
    (tmp_path / "k.py").write_text(LOOP + "stage(160)\n")
    assert irlint(*CHECK, "--statistics").out.split()[:3] == ["2", "error", THREADS_RULE]
    rows = irlint(*CHECK, "--statistics", "--output-format=json").json
    assert rows == [{"rule": THREADS_RULE, "severity": "error", "count": 2}]


def test_a_baseline_lets_only_new_findings_fail(irlint, tmp_path):
    baseline = (*CHECK, "--baseline", "known.json")
    for name in ("a.py", "b.py"):
        (tmp_path / name).write_text(LOOP)
    assert "`--update-baseline` makes it" in irlint(*baseline).err
    assert irlint(*baseline, "--update-baseline").status == 0
    (tmp_path / "a.py").write_text("# moved down\n" + LOOP)
    assert irlint(*baseline, "--update-baseline", "a.py").status == 0
    assert "Checked 2 files: no findings. The baseline holds 2 more." in irlint(*baseline).out
    (tmp_path / "b.py").write_text(LOOP + "stage(160)\n")
    assert [f["file"] for f in irlint(*baseline, "--output-format=json").json] == ["b.py"]


@pytest.mark.parametrize("narrowing", ["--select=onnx", f"--ignore={THREADS_RULE}"])
def test_an_update_keeps_the_entries_of_rules_that_did_not_run(irlint, tmp_path, narrowing):
    update = ("check", OLD, "--baseline=known.json", "--update-baseline")
    (tmp_path / "k.py").write_text(LOOP)
    irlint(*update)
    irlint(*update, narrowing)
    assert THREADS_RULE in (tmp_path / "known.json").read_text()
    (tmp_path / "k.py").write_text(LOOP.replace("(96)", "(128)"))
    irlint(*update)
    assert THREADS_RULE not in (tmp_path / "known.json").read_text()


def test_a_baseline_of_format_1_still_opens(irlint, tmp_path):
    (tmp_path / "k.py").write_text(LOOP)
    entry = {"file": "k.py", "rule": THREADS_RULE, "severity": "error", "count": 1}
    stored = {"format": 1, "findings": [{**entry, "fingerprint": "cd8c086306d22e73"}]}
    (tmp_path / "known.json").write_text(json.dumps(stored))
    assert irlint(*CHECK, "--baseline=known.json").status == 0


@pytest.mark.parametrize(
    ("text", "message"),
    [("<<<<<<< HEAD", "not JSON"), ("[]", "not an irlint baseline"), ('{"format": 2}', "newer")],
)
def test_a_damaged_baseline_is_never_overwritten(irlint, tmp_path, text, message):
    (tmp_path / "known.json").write_text(text)
    result = irlint(*CHECK, "--baseline=known.json", "--update-baseline")
    assert (result.status, (tmp_path / "known.json").read_text()) == (2, text)
    assert message in result.err
