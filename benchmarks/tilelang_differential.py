"""Retunes TileLang's own example kernels at random and compares irlint with the real compiler.

EXAMPLES is the `examples` folder of TileLang's source distribution. A variant counts as rejected
if it fails to lower, or if the lowered kernel exceeds the target's threads or shared memory. If it
lowers although irlint gives an error, nvcc has the last word. A variant that trips an `assert` of
the example itself never reaches the compiler, and is counted apart.
The first run takes about an hour; the compiler's verdicts are kept in the cache folder.
"""

import argparse
import random
import sys
from collections import Counter
from pathlib import Path

from tilelang_suite.checking import check
from tilelang_suite.compiler import Compiler
from tilelang_suite.variants import standalone, vary

from irlint_checks.core.finding import Severity

TARGETS = ("sm_80", "sm_90")
KERNELS = """
attention_sink/example_gqa_sink_bwd_bhsd attention_sink/example_mha_sink_fwd_bhsd
block_causal_attention/block_causal_attention
blocksparse_attention/example_tilelang_block_sparse_attn
blocksparse_gemm/example_blocksparse_gemm cast/example_per_token_cast_to_fp8
convolution/example_convolution deepseek_deepgemm/example_deepgemm_fp8_2xAcc
deepseek_mhc/example_mhc_post deepseek_v4/sparse_attn_fwd_sm90
dequantize_gemm/example_dequant_gemm_fine_grained dequantize_gemm/example_dequant_gemm_w4a8
dsa_hisa/fp8_block_mean_pooling dynamic_shape/example_dynamic elementwise/example_elementwise_add
flash_attention/example_gqa_fwd_bshd flash_attention/example_mha_bwd_bshd
flash_attention/example_mha_fwd_bhsd flash_decoding/example_mha_inference gemm/example_gemm
gemm/example_gemm_persistent gemm_fp8/example_tilelang_gemm_fp8
gemm_fp8/example_tilelang_gemm_fp8_2xAcc gemm_splitk/example_tilelang_gemm_splitk
gemm_streamk/example_tilelang_gemm_streamk gemv/example_gemv
linear_attention/example_retention_fwd norm/layernorm norm/rms_norm
seer_attention/block_sparse_attn_tilelang topk/example_topk
deepseek_v4/act_quant
""".split()  # noqa: SIM905


def variants(examples, compiler, folder, seed, count):
    """Takes the kernels in turn, and gives each variant's path and what was changed."""
    originals = {}
    for name in KERNELS:
        path = examples / f"{name}.py"
        call = compiler.first_call(path)
        originals[path.stem] = standalone(path.read_text(), call["function"], call["arguments"])
    chance, seen = random.Random(seed), set()
    while len(seen) < count:
        for name, original in originals.items():
            text, changes = vary(original, chance)
            if changes and text not in seen and len(seen) < count:
                seen.add(text)
                path = folder / f"{name}_{seed}_{len(seen)}.py"
                path.write_text(text)
                yield path, changes


def outcome(verdict, findings):
    severities = {str(finding.severity) for finding in findings}
    if "timeout" in verdict:
        return "timed out"
    if "own_assertion" in verdict:
        return "refused by the example"
    if "error" in verdict:
        return "predicted" if "error" in severities else "warned" if severities else "missed"
    return "false error" if "error" in severities else "noise" if severities else "clean"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("examples", type=Path)
    parser.add_argument("--python", required=True, help="an interpreter that has TileLang")
    parser.add_argument("--cache", type=Path, default=Path("build/tilelang"))
    parser.add_argument("--seed", type=int, default=2)
    parser.add_argument("--count", type=int, default=500)
    parser.add_argument("--verbose", action="store_true", help="list each disagreement")
    options = parser.parse_args()
    cache = options.cache.resolve()
    compiler = Compiler(options.python, cache / "verdicts")
    folders = [options.examples.resolve() / "dequantize_gemm"]
    counts = {target: Counter() for target in TARGETS}
    made = variants(options.examples.resolve(), compiler, cache, options.seed, options.count)
    for path, changes in made:
        for target in TARGETS:
            verdict = compiler.judge(path, target, folders=folders)
            found = check(path, compiler.version, target).findings
            findings = [finding for finding in found if finding.severity > Severity.INFO]
            result = outcome(verdict, findings)
            if result == "false error":
                verdict = compiler.judge(path, target, nvcc=True, folders=folders)
                result = outcome(verdict, findings)
            counts[target][result] += 1
            if options.verbose and result not in ("predicted", "clean"):
                said = verdict.get("error") or "; ".join(finding.message for finding in findings)
                print(f"{result}: {path.name} {target} {changes} {said[:160]!r}", flush=True)
    print(f"{options.count} variants of {len(KERNELS)} kernels on TileLang {compiler.version}")
    for target, count in counts.items():
        print(f"{target}: " + ", ".join(f"{n} {result}" for result, n in sorted(count.items())))
    total = sum(counts.values(), Counter())
    share = total["predicted"] / (total["predicted"] + total["warned"] + total["missed"])
    print(f"{share:.1%} of the rejections are errors; {total['false error']} false errors")
    return int(share < 0.85 or total["false error"] > 0)


if __name__ == "__main__":
    sys.exit(main())
