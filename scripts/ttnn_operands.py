"""Writes the table of what ttnn's operations ask of their operands, measured on the mock cluster.

    python scripts/ttnn_operands.py PYTHON CLUSTER.yaml FOLDER...

`PYTHON` has torch and ttnn's dependencies. The folders are as for `ttnn_api.py`, from 0.66.0 on.
Each keeps its own results, which are used again until the samples change.

A place, layout or dtype counts as refused only if every sample fails with it, whether that operand
alone has it or all of them do.
"""

import itertools
import json
import os
import runpy
import signal
import subprocess
import sys
import tempfile
from collections import defaultdict
from functools import partial
from pathlib import Path

from ttnn_samples import BINARY, CONDITIONAL, ELEMENTWISE, OTHERS, T

ROOT = Path(__file__).resolve().parent.parent
DATA = ROOT / "checks/irlint_checks/ttnn/data"
MOCK = ROOT / "server/irlint/runner/agent/drivers/ttnn_mock.py"
SAMPLES = {**ELEMENTWISE, **OTHERS}
STATES = {
    "dtype": ("BFLOAT16", "BFLOAT8_B", "FLOAT32", "INT32", "UINT32"),
    "layout": ("TILE", "ROW_MAJOR"),
    "place": ("host",),
}


def tensors(sample):
    """The tensor arguments; for a list, its first."""
    firsts = {key: v[0] if isinstance(v, list) else v for key, v in sample.items()}
    return {key: value for key, value in firsts.items() if isinstance(value, T)}


def changed(sample, keys, field, state):
    def change(value):
        if isinstance(value, list):
            return [change(each) for each in value]
        value = value._replace(**{field: state})
        return value._replace(layout="TILE") if state == "BFLOAT8_B" else value

    return {key: change(value) if key in keys else value for key, value in sample.items()}


def mixed(sample, pair):
    return changed(changed(sample, [0], "dtype", pair[0]), [1], "dtype", pair[1])


def variants(name, sample, key, field, state):
    """That operand alone in a state, and every operand in it."""
    if field == "place" and name in ELEMENTWISE and sample is not SAMPLES[name][0]:
        return []  # these end the process, which is slow, and the shape makes no difference
    groups = ([key],) if field == "place" else ([key], list(tensors(sample)))
    return [changed(sample, keys, field, state) for keys in groups]


def trials():
    for name, samples in SAMPLES.items():
        for sample in samples:
            yield name, sample
            for key, field in itertools.product(tensors(sample), STATES):
                for state in STATES[field]:
                    yield from ((name, each) for each in variants(name, sample, key, field, state))
        if name in BINARY.split():
            for pair in itertools.permutations(STATES["dtype"], 2):
                yield from ((name, mixed(sample, pair)) for sample in samples[:2])


def attempt(name, sample, device):
    """The result's dtype and layout, and whether it has memory of its own. None if it fails."""
    import torch
    import ttnn

    made = []

    def make(value):
        if isinstance(value, list):
            return [make(each) for each in value]
        if not isinstance(value, T):
            return value
        options = {} if value.place == "host" else {"device": device}
        if value.place == "sharded":
            options["memory_config"] = ttnn.create_sharded_memory_config(
                value.shape, ttnn.CoreGrid(y=1, x=8), ttnn.ShardStrategy.HEIGHT
            )
        dtype, layout = getattr(ttnn.DataType, value.dtype), getattr(ttnn.Layout, value.layout)
        made.append(ttnn.from_torch(torch.zeros(value.shape), dtype, layout=layout, **options))
        return made[-1]

    try:
        function = ttnn
        for part in name.split("."):
            function = getattr(function, part)
        args = [make(value) for key, value in sample.items() if isinstance(key, int)]
        result = function(*args, **{k: make(v) for k, v in sample.items() if isinstance(k, str)})
    except Exception:
        return None
    result = result[0] if isinstance(result, (list, tuple)) else result
    on_device = [each for each in (result, *made) if ttnn.is_tensor_storage_on_device(each)]
    addresses = [each.buffer_address() for each in on_device if each.is_allocated()]
    fresh = not addresses or addresses[0] not in addresses[1:]
    return {"dtype": result.dtype.name, "layout": result.layout.name, "fresh": fresh}


def use_mock(cluster):
    """In the toolchain's Python."""
    runpy.run_path(str(MOCK))["use_mock_cluster"](Path.cwd(), Path(cluster).read_text())
    os.environ["TT_METAL_DISABLE_BACKTRACE"] = "1"
    import torch  # noqa: F401
    import ttnn  # noqa: F401


def results_of(pending, l1_small_size=32768):
    """Of functions of a device. Many end the process, which gives None, and the next goes on."""
    import ttnn

    results, log = {}, Path("results.jsonl")
    while pending:
        if not os.fork():
            device = ttnn.open_device(device_id=0, l1_small_size=l1_small_size)
            with log.open("w", buffering=1) as lines:
                for key, function in pending.items():
                    print(json.dumps({key: None}), file=lines)
                    signal.alarm(120)
                    print(json.dumps({key: function(device)}), file=lines)
            os._exit(0)
        os.wait()
        for line in log.read_text().splitlines():
            results.update(json.loads(line))
        log.unlink()
        pending = {key: function for key, function in pending.items() if key not in results}
    return results


def run_trials(cluster, output):
    use_mock(cluster)
    results = results_of({repr(trial): partial(attempt, *trial) for trial in trials()})
    Path(output).write_text(json.dumps(results))


def run_script(script, python, cluster, folder, output):
    with tempfile.TemporaryDirectory() as scratch:
        command = [python, Path(script).resolve(), "--run", cluster, output]
        environment = {**os.environ, "PYTHONPATH": str(folder)}
        subprocess.run(command, cwd=scratch, env=environment, check=True, capture_output=True)


def measure(python, cluster, folder):
    kept = folder / "operands.json"
    if (
        not kept.exists()
        or {repr(trial) for trial in trials()} - json.loads(kept.read_text()).keys()
    ):
        run_script(__file__, python, cluster, folder, kept)
    return json.loads(kept.read_text())


def runs(labels, flags):
    from irlint_checks.core.releases import Measured

    return Measured(labels).write(list(itertools.compress(labels, flags)))


def refusals(name, releases, labels, parameters):
    """For each parameter, the states that it may not have, keyed by the releases that say so."""
    table = {}
    for key in dict.fromkeys(key for sample in SAMPLES[name] for key in tensors(sample)):
        found = defaultdict(list)
        for field, state in ((kind, each) for kind in STATES for each in STATES[kind]):
            failing = []
            for results in releases:
                valid = [s for s in SAMPLES[name] if key in tensors(s) and results[repr((name, s))]]
                tried = [each for s in valid for each in variants(name, s, key, field, state)]
                failing.append(tried and not any(results[repr((name, t))] for t in tried))
            if any(failing) and (name, key, state) not in CONDITIONAL:
                found[runs(labels, failing)].append(state)
        if found:
            table[parameters.get(key, key)] = {m: " ".join(states) for m, states in found.items()}
    return table


def mixtures(name, releases, labels):
    """The pairs of dtypes that fail together, although each works."""
    found = defaultdict(list)
    for left, right in itertools.permutations(STATES["dtype"], 2):
        failing = []
        for results in releases:
            works = [
                any(results[repr((name, mixed(sample, pair)))] for sample in SAMPLES[name][:2])
                for pair in ((left, left), (right, right), (left, right))
            ]
            failing.append(works == [True, True, False])
        if any(failing):
            found[runs(labels, failing)].append(f"{left}+{right}")
    return {key: " ".join(pairs) for key, pairs in found.items()}


def outcomes(name, releases):
    """The result's dtype and layout by the first operand's, where every run agrees."""
    seen, fresh = defaultdict(set), True
    for _, sample in (trial for trial in trials() if trial[0] == name):
        first = next(iter(tensors(sample).values()))
        for result in filter(None, (results[repr((name, sample))] for results in releases)):
            fresh &= result["fresh"]
            seen[first.layout].add(result["layout"])
            if name not in ELEMENTWISE or len({t.dtype for t in tensors(sample).values()}) == 1:
                seen[first.dtype].add(result["dtype"])
    return {"gives": {k: v.pop() for k, v in sorted(seen.items()) if len(v) == 1}, "fresh": fresh}


def main(python, cluster, *folders):
    folders = [Path(folder).resolve() for folder in folders]
    releases = [measure(python, Path(cluster).resolve(), folder) for folder in folders]
    labels = [next(f.glob("ttnn-*.dist-info")).stem.removeprefix("ttnn-") for f in folders]
    from irlint_checks.ttnn.api import overloads

    rows = []
    for name in sorted(SAMPLES):
        parameters = dict(enumerate(overloads(name)[0].positional))
        row = {"elementwise": name in ELEMENTWISE, **outcomes(name, releases)}
        row["refuses"] = refusals(name, releases, labels, parameters)
        row["unmixable"] = mixtures(name, releases, labels) if name in BINARY.split() else {}
        rows.append(f"{json.dumps(name)}: {json.dumps(row)}")
    head = f'{{"source": "scripts/ttnn_operands.py",\n"releases": {json.dumps(labels)},\n'
    body = ",\n".join(rows)
    (DATA / "operands.json").write_text(f'{head}"operations": {{\n{body}\n}}}}\n')


if __name__ == "__main__":
    if sys.argv[1] == "--run":
        run_trials(*sys.argv[2:])
    else:
        main(*sys.argv[1:])
