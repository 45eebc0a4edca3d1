"""Writes the table of the forms that ttnn's operations refuse, measured on the mock cluster.

    python scripts/ttnn_forms.py PYTHON CLUSTER.yaml FOLDER...

The arguments are those of `ttnn_operands.py`. A form is a set of calls, and a release refuses it if
they all fail. Ranks are tried on that script's samples, for one operand alone and for all of them.
"""

import itertools
import json
import sys
from functools import partial
from pathlib import Path

from ttnn_operands import DATA, SAMPLES, attempt, results_of, run_script, runs, tensors, use_mock
from ttnn_samples import ELEMENTWISE, T

RANKS = range(1, 6)
TIED_TO_THE_RANK = (
    "argmax chunk concat cumsum expand gather linear max mean min pad permute repeat "
    "repeat_interleave reshape roll scatter slice softmax split std sum transpose var view"
)
"""A sample of another rank fails for their other arguments, such as a dim or a bias."""
JUDGED_APART = ("attention", "head", "mask")
"""Words in the names of operations whose own rules know their ranks."""
WINDOWS = {
    "a sliding kernel": (3, 1),
    "a kernel as large as its stride": (2, 2),
    "no kernel": (1, 1),
}
SMALL_L1 = (0, 128)
"""The second is less than any window needs, if the table says so."""


def with_rank(sample, keys, rank):
    def change(key, value):
        fits = key in keys and isinstance(value, T)
        return value._replace(shape=((1,) * rank + value.shape)[-rank:]) if fits else value

    return {key: change(key, value) for key, value in sample.items()}


def rank_forms():
    for name in sorted(SAMPLES.keys() - ELEMENTWISE.keys() - set(TIED_TO_THE_RANK.split())):
        if any(word in name for word in JUDGED_APART):
            continue
        # Positions and page tables take other ranks when they are sharded.
        first = tensors(SAMPLES[name][0]).items()
        for key in (key for key, tensor in first if key == 0 or len(tensor.shape) == 4):
            having = [sample for sample in SAMPLES[name] if key in tensors(sample)]
            for rank in RANKS:
                tried = (with_rank(s, keys, rank) for s in having for keys in ([key], tensors(s)))
                calls = [partial(_attempt, name, sample) for sample in tried]
                yield f"{name} {key} {rank}", 32768, calls


def _attempt(name, sample, device):
    if attempt(name, sample, device) is None:
        raise RuntimeError(name)


def named_forms():
    import torch
    import ttnn

    def put(device, *shape, layout=ttnn.TILE_LAYOUT, memory=ttnn.DRAM_MEMORY_CONFIG):
        zeros = torch.zeros(shape)
        return ttnn.from_torch(
            zeros, ttnn.bfloat16, layout=layout, device=device, memory_config=memory
        )

    def linear(left, right, bias, options, device):
        bias = bias and put(device, *bias)
        ttnn.linear(put(device, *left), put(device, *right), bias=bias, **options)

    def biased(*biases):
        lefts = ((128, 256), (1, 1, 128, 256), (2, 1, 128, 256))
        options = ({}, {"core_grid": ttnn.CoreGrid(y=4, x=4)})
        product = itertools.product(lefts, [(256, 96)], biases, options)
        return [partial(linear, *arguments) for arguments in product]

    def blocks(**options):
        return ttnn.MatmulMultiCoreReuseMultiCastProgramConfig(
            compute_with_storage_grid_size=(8, 8),
            **dict.fromkeys(("in0_block_w", "out_subblock_h", "out_subblock_w", "per_core_N"), 1),
            transpose_mcast=False,
            fused_activation=None,
            **options,
        )

    def in_banks(device, rows=32, left="WIDTH", right="WIDTH", order="ROW_MAJOR", result="WIDTH"):
        banks = ttnn.CoreRangeSet({ttnn.CoreRange(ttnn.CoreCoord(0, 0), ttnn.CoreCoord(11, 0))})
        spec = ttnn.ShardSpec(banks, (256, 32), ttnn.ShardOrientation.ROW_MAJOR)
        layout = ttnn.TensorMemoryLayout.WIDTH_SHARDED
        weights = right and ttnn.MemoryConfig(layout, ttnn.BufferType.DRAM, spec)
        inputs = left and ttnn.create_sharded_memory_config(
            (rows, 256),
            ttnn.CoreGrid(y=1, x=4 if left == "WIDTH" else 1),
            getattr(ttnn.ShardStrategy, left),
            getattr(ttnn.ShardOrientation, order),
        )
        ttnn.linear(
            put(device, 1, 1, rows, 256, memory=inputs or ttnn.DRAM_MEMORY_CONFIG),
            put(device, 1, 1, 256, 384, memory=weights or ttnn.DRAM_MEMORY_CONFIG),
            program_config=ttnn.MatmulMultiCoreReuseMultiCastDRAMShardedProgramConfig(
                in0_block_w=2, per_core_M=rows // 32, per_core_N=3, fused_activation=None
            ),
            memory_config=result and getattr(ttnn, f"L1_{result}_SHARDED_MEMORY_CONFIG"),
        )

    def convolve(name, kernel, stride, device):
        getattr(ttnn, name)(
            input_tensor=put(device, 1, 8, 8, 32, layout=ttnn.ROW_MAJOR_LAYOUT),
            weight_tensor=put(
                None, 32, 32, kernel, kernel, layout=ttnn.ROW_MAJOR_LAYOUT, memory=None
            ),
            device=device,
            **dict.fromkeys(("in_channels", "out_channels"), 32),
            **dict.fromkeys(("input_height", "input_width"), 8),
            batch_size=1,
            kernel_size=(kernel, kernel),
            stride=(stride, stride),
            padding=(0, 0),
        )

    def pool(device):
        image = put(device, 1, 1, 4, 32, layout=ttnn.ROW_MAJOR_LAYOUT)
        ttnn.max_pool2d(image, 1, 2, 2, 32, [2, 2], [2, 2], [0, 0], [1, 1])

    def upsample(shape, device):
        ttnn.upsample(put(device, *shape), (2, 2))

    def copy(source, device):
        ttnn.copy(put(device, *source), put(device, 1, 1, 32, 256))

    tall = [{"program_config": blocks(per_core_M=8, fuse_batch=each)} for each in (True, False)]
    forms = {
        "a bias of one row": biased((1, 96)),
        "a bias of all rows": biased((128, 96)),
        "a bias of other rows": biased((2, 96), (32, 96), (1, 1, 32, 96), (64, 96)),
        "a bias that is narrower within a tile": biased((1, 80), (1, 1, 1, 80)),
        "more rows for a core than there are": [
            partial(linear, (128, 64), (64, 256), None, options) for options in tall
        ],
        "weights in banks": [in_banks],
        "weights in banks, with several rows of tiles": [partial(in_banks, rows=64)],
        "weights in banks, with another input": [
            partial(in_banks, left=left) for left in (None, "HEIGHT")
        ],
        "weights in banks, with an input by columns": [partial(in_banks, order="COL_MAJOR")],
        "weights in banks, with an interleaved result": [partial(in_banks, result=None)],
        "weights that are not in banks": [partial(in_banks, right=None)],
        "upsampling padded tiles": [
            partial(upsample, shape) for shape in ((1, 2, 40, 32), (1, 2, 32, 40))
        ],
        "copying padded tiles": [partial(copy, shape) for shape in ((1, 1, 20, 256), (32, 256))],
    }
    yield from ((form, 32768, calls) for form, calls in forms.items())
    for size in SMALL_L1:
        yield f"pooling with {size} bytes of small L1", size, [pool]
        for name, form in itertools.product(("conv2d", "conv_transpose2d"), WINDOWS):
            calls = [partial(convolve, name, *WINDOWS[form])]
            yield f"{name} with {form} and {size} bytes of small L1", size, calls


def works(call, device):
    try:
        call(device)
    except Exception:
        return False
    return True


def run_forms(cluster, output):
    use_mock(cluster)
    forms, results = (*named_forms(), *rank_forms()), {}
    for size in {small for _, small, _ in forms}:
        chosen = {form: calls for form, small, calls in forms if small == size}
        trials = {f"{f} {n}": partial(works, c) for f in chosen for n, c in enumerate(chosen[f])}
        worked = {key.rpartition(" ")[0] for key, ok in results_of(trials, size).items() if ok}
        results |= {form: form in worked for form in chosen}
    Path(output).write_text(json.dumps(results))


def measure(python, cluster, folder):
    kept = folder / "forms.json"
    if not kept.exists():
        run_script(__file__, python, cluster, folder, kept)
    return json.loads(kept.read_text())


def ranks(releases, labels):
    """A release on which no rank works cannot run the sample, and says nothing."""
    from irlint_checks.ttnn.api import overloads

    table = {}
    for form, _, _ in rank_forms():
        name, key, rank = form.split()
        parameter = overloads(name)[0].positional[int(key)] if key.isdigit() else key
        failing = [
            not passes[form] and any(passes[f"{name} {key} {other}"] for other in RANKS)
            for passes in releases
        ]
        if any(failing):
            table.setdefault(name, {}).setdefault(parameter, {})[rank] = runs(labels, failing)
    return table


def main(python, cluster, *folders):
    folders = [Path(folder).resolve() for folder in folders]
    releases = [measure(python, Path(cluster).resolve(), folder) for folder in folders]
    labels = [next(f.glob("ttnn-*.dist-info")).stem.removeprefix("ttnn-") for f in folders]
    named = sorted(form for form in releases[0] if not form[-1].isdigit() or form.endswith("L1"))
    parts = {
        "refused": {
            form: runs(labels, [not passes[form] for passes in releases]) for form in named
        },
        "ranks": ranks(releases, labels),
    }
    text = f'{{"source": "scripts/ttnn_forms.py",\n"releases": {json.dumps(labels)}'
    for title, rows in parts.items():
        body = ",\n".join(f"{json.dumps(key)}: {json.dumps(row)}" for key, row in rows.items())
        text += f',\n"{title}": {{\n{body}\n}}'
    (DATA / "forms.json").write_text(f"{text}}}\n")


if __name__ == "__main__":
    if sys.argv[1] == "--run":
        run_forms(*sys.argv[2:])
    else:
        main(*sys.argv[1:])
