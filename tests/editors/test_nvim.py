"""The plugin in the real Neovim. Each scenario is a script under `nvim/`."""

import re
from pathlib import Path

import pytest

from support.compilers import needs
from support.paths import ROOT

SCENARIOS = Path(__file__).with_name("nvim")


@pytest.mark.parametrize(
    ("scenario", "file"),
    [
        ("quick_fix", "kernel.py"),
        ("onnx_text", "text.onnxtxt"),
        ("binary_model", "model.onnx"),
        ("fix_all", "database_tuning_record.json"),
        pytest.param("on_save", "kernel.py", marks=needs("tilelang")),
        ("typing", "gemm.py"),
        ("assistance", "gemm.py"),
        ("workspace", "gemm.py"),
        ("model_fix", "unsorted.onnx"),
        ("no_program", "irlint.toml"),
    ],
)
def test_scenario(machine, scenario, file):
    nvim = machine.program("nvim")
    version = re.search(r"v(\d+)\.(\d+)", machine.run(nvim, "--version"))
    if (int(version[1]), int(version[2])) < (0, 11):
        pytest.skip("this Neovim is older than 0.11")
    machine.give_runner()
    if scenario == "no_program":
        machine.take_irlint_away()
    machine.env |= {"PLUGIN": str(ROOT / "editors/nvim"), "SCENARIOS": str(SCENARIOS)}
    output = machine.run(
        *(nvim, "--clean", "--headless", "-n", file),
        *("--cmd", "lua vim.opt.rtp:prepend(vim.env.PLUGIN)"),
        *("-c", f"lua dofile(vim.env.SCENARIOS .. '/harness.lua')('{scenario}')"),
    )
    assert "scenario passed" in output
    assert "stack traceback" not in output
