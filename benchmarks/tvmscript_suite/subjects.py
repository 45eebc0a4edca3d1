"""The programs that are edited: tutorials, language models, and our own samples of each style."""

import ast
import re
import shutil
from pathlib import Path

from irlint.cli.batch import check_files
from irlint.engine import Engine
from irlint.project.settings import Overrides
from irlint_checks.core.finding import Level

SAMPLES = Path(__file__).parents[2] / "tests/reference/tvmscript/gaps"
OFFLINE = (
    "quick_start", "ir_module", "tir_creation", "tir_transformation", "dlight_gpu_scheduling",
    "relax_creation", "relax_transformation", "customize_opt", "optimize_llm",
)  # fmt: skip
"""The tutorials that download nothing, open no port and do not tune."""
DECODER = (
    "hidden_size=256, intermediate_size=704, num_attention_heads=8, num_key_value_heads=2, "
    "num_hidden_layers=2, rms_norm_eps=1e-5, vocab_size=1000, context_window_size=512"
)
MODELS = {
    "llama": ("LlamaForCausalLM", f"LlamaConfig({DECODER})"),
    "qwen2": ("QWen2LMHeadModel", f"QWen2Config({DECODER}, hidden_act='silu', rope_theta=10000)"),
    "gpt2": (
        "GPT2LMHeadModel",
        "GPT2Config(vocab_size=1000, n_embd=256, n_layer=2, n_head=8, layer_norm_epsilon=1e-5, "
        "context_window_size=512)",
    ),
}
DRIVER = """\
from mlc_llm.model.{name}.{name}_model import {model}, {config}

model = {model}({made})
model.to("float16")
exported = model.export_tvm(spec=model.get_default_spec())
"""


class Subject:
    def __init__(self, edited, text, script=None):
        self.edited, self.text, self.script = edited, text, script or edited
        edited.write_text(text)

    def run(self, oracle):
        return oracle.judge(self.script, self.edited)

    def check(self, release):
        engine = Engine(Overrides.parse("", toolchains=[f"tvm={release}"], isolated=True))
        results = check_files(engine, sorted({str(self.script), str(self.edited)}), 0)
        assert not [n for each in results for n in each.notices if n.level is Level.FAILURE]
        return [finding for each in results for finding in each.findings]


def scripts(tvm_source, folder, oracle):
    """Each without the statements that fail as it stands, as for want of a GPU or of torch."""
    for path in (
        *sorted(tvm_source.glob("docs/**/tutorials/*.py")),
        *sorted(SAMPLES.glob("*_00.py")),
    ):
        if path.stem in OFFLINE or path.parent == SAMPLES:
            subject = Subject(folder / path.name, _with_no_device(path.read_text()))
            while line := subject.run(oracle).get("line"):
                kept = [
                    s for s in ast.parse(subject.text).body if not s.lineno <= line <= s.end_lineno
                ]
                subject = Subject(subject.edited, ast.unparse(ast.Module(kept, [])))
            yield subject


def _with_no_device(text):
    """A target stands in for the GPU. The language model is exported, but not built."""
    text = re.sub(r"Target\.from_device\(\w+\)", 'Target({"kind": "cuda", "arch": "sm_80"})', text)
    kept = [each for each in ast.parse(text).body if "relax_pipeline=" not in ast.unparse(each)]
    return ast.unparse(ast.Module(kept, []))


def models(mlc_llm, folder):
    shutil.copytree(mlc_llm / "python/mlc_llm", folder / "mlc_llm")
    for name, (model, made) in MODELS.items():
        driver, path = folder / f"run_{name}.py", folder / f"mlc_llm/model/{name}/{name}_model.py"
        config = made.partition("(")[0]
        driver.write_text(DRIVER.format(name=name, model=model, config=config, made=made))
        yield Subject(path, path.read_text(), driver)
