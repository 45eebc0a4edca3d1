"""Compares irlint with ttnn's mock mesh on published decoders, as they stand and after an edit.

PROJECT is a copy of yieldthought/ttnn_models. Its Llama, Qwen3 and Mistral for one, two and eight
chips each get a driver that loads a checkpoint, fills the cache from a prompt and decodes a token.

The first table has their real sizes and checkpoints of headers alone. The edits are made to models
of one layer and smaller widths, and a model that fails to decode as it stands only takes a prompt.
A rejection counts as predicted by an error that the model did not have before.
"""

import argparse
import random
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from splicing import applied
from ttnn_suite.mock import Mock
from ttnn_suite.slips import slips

from irlint.cli.batch import check_files
from irlint.engine import Engine
from irlint.project.settings import Overrides
from irlint_checks.core.coverage import CHECKED
from irlint_checks.core.finding import Level, Severity

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from support.checkpoints import DECODERS, write_decoder

DEVICES = {
    "n150": "device = ttnn.open_device(device_id=0)",
    "n300": (
        "ttnn.set_fabric_config(ttnn.FabricConfig.FABRIC_1D)\n"
        "whole = ttnn.open_mesh_device(ttnn.MeshShape(1, 8))\n"
        "device = whole.create_submesh(ttnn.MeshShape(1, 2))"
    ),
    "t3000": (
        "ttnn.set_fabric_config(ttnn.FabricConfig.FABRIC_2D)\n"
        "device = ttnn.open_mesh_device(ttnn.MeshShape(2, 4))"
    ),
}
PROMPT = """\
import torch
import ttnn
from model import build_model
from transformers import AutoModelForCausalLM

reference = AutoModelForCausalLM.from_pretrained("checkpoint", torch_dtype=torch.bfloat16)
{device}
model = build_model(reference, device, max_seq_len={length})
output = model(torch.randint(0, 1000, (1, 40)))
"""
DECODE = "model(torch.randint(0, 1000, (1, 1)), past_key_values=output.past_key_values)\n"
SMALL = {"hidden_size": 768, "intermediate_size": 1280, "num_hidden_layers": 1, "vocab_size": 1536}


class Subject:
    def __init__(self, path, folder, *, zeros, length=2048, **sizes):
        self.family = next(name for name in DECODERS if path.parts[-4].startswith(name))
        self.name, self.text = f"{self.family} {path.parts[-3]}", path.read_text()
        self.folder = folder / self.name.replace(" ", "_")
        write_decoder(self.folder / "checkpoint", self.family, zeros=zeros, **sizes)
        self.prompt = PROMPT.format(device=DEVICES[path.parts[-3]], length=length)
        self.model, self.driver = self.folder / "model.py", self.folder / "run.py"
        (self.folder / "pyproject.toml").touch()
        self.model.write_text(self.text)
        self.driver.write_text(self.prompt + DECODE)

    def run(self, mock):
        return mock.judge(self.driver, self.model, self.folder / "checkpoint/config.json")

    def check(self, release):
        """The findings in both files, and the model's calls."""
        engine = Engine(Overrides.parse("", toolchains=[f"ttnn={release}"], isolated=True))
        results = check_files(engine, [str(self.driver), str(self.model)], 0)
        assert not [n for each in results for n in each.notices if n.level is Level.FAILURE]
        return [finding for each in results for finding in each.findings], results[1].units


def as_they_stand(paths, folder, mock):
    for path in paths:
        subject = Subject(path, folder / "whole", zeros=False)
        start = time.perf_counter()
        findings, units = subject.check(mock.version)
        seconds, checked = time.perf_counter() - start, sum(u.status == CHECKED for u in units)
        print(f"{subject.name}: {checked} of {len(units)} calls checked in {seconds:.1f} s")
        said = (f"{f.severity} on {f.location.span.line}: {f.message}" for f in findings)
        for text in dict.fromkeys(said):
            print(f"  {text}")


def speed(path, folder, mock):
    subject = Subject(path, folder / "timed", zeros=True)
    answer, start = subject.run(mock), time.perf_counter()
    subject.check(mock.version)
    seconds = time.perf_counter() - start
    print(f"{subject.name}: {answer} on the mock, {answer['seconds'] / seconds:.1f} times a check")


def outcome(answer, findings):
    worst = max((finding.severity for finding in findings), default=Severity.INFO)
    if answer.get("timeout") or answer.get("own_assertion"):
        return "no verdict" if answer.get("timeout") else "stopped by the model itself"
    if "error" in answer:
        return ("missed", "warned", "predicted")[worst]
    return ("accepted", "accepted with a warning", "false error")[worst]


def edited(paths, folder, mock, options):
    subjects = [Subject(path, folder / "small", zeros=True, length=768, **SMALL) for path in paths]
    for subject in subjects:
        if "error" in subject.run(mock):
            print(f"{subject.name} fails as it stands: {subject.run(mock)}")
            subject.driver.write_text(subject.prompt)
    working = [each for each in subjects if "error" not in each.run(mock)]
    before = {each: {f.message for f in each.check(mock.version)[0]} for each in working}
    counts, chance, seen = Counter(), random.Random(options.seed), set()
    while counts.total() < options.count:
        subject = chance.choice(working)
        kind, choices = chance.choice(sorted(slips(subject.text, chance).items()))
        node, new = chance.choice(choices)
        if (text := applied(subject.text, node, new)) in seen:
            continue
        seen.add(text)
        subject.model.write_text(text)
        answer = subject.run(mock)
        findings = [f for f in subject.check(mock.version)[0] if f.message not in before[subject]]
        counts[result := outcome(answer, findings)] += 1
        if result not in ("accepted", "predicted", "stopped by the model itself"):
            said = [f"{f.location.span.line}: {f.message}" for f in findings[:2]]
            edit = f"{subject.name}:{node.lineno} {kind} `{new[:100]}`"
            print(f"{result}: {edit} | {answer} | {said}", flush=True)
    share = counts["predicted"] / max(sum(counts[k] for k in ("predicted", "warned", "missed")), 1)
    print(", ".join(f"{count} {name}" for name, count in sorted(counts.items())))
    print(f"{share:.1%} of the rejections are errors; {counts['false error']} false errors")
    return int(bool(counts["false error"]) or share < 0.8)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("project", type=Path)
    parser.add_argument("--python", required=True, help="with ttnn, torch and transformers 4")
    parser.add_argument("--cluster", required=True, help="the descriptor of a T3000")
    parser.add_argument("--count", type=int, default=0, help="of edits; else show the models")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--speed", action="store_true", help="time the first model on the mock")
    parser.add_argument("--cache", type=Path, help="a folder for the mock's answers")
    options = parser.parse_args()
    found = options.project.glob("models/*/*/*/functional/model.py")
    paths = sorted(path for path in found if path.parts[-4].startswith(tuple(DECODERS)))
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        mock = Mock(options.python, options.cluster, options.cache or folder / "answers")
        if options.speed:
            return speed(paths[0], folder, mock)
        if options.count:
            return edited(paths, folder, mock, options)
        return as_they_stand(paths, folder, mock)


if __name__ == "__main__":
    sys.exit(main())
