"""`irlint compat`, through the real program."""

import pytest

from support.models import model, save

WAVE = model("net (float[4] x) => (float[4] y) { [wave] y = Cos(x) }", ir_version=10)


def test_the_table(irlint, tmp_path):
    run = irlint("compat", save(WAVE, tmp_path / "net.onnx"))
    rows = [" ".join(line.split()) for line in run.out.splitlines()]
    assert run.status == 0
    assert rows[0] == "Back end Releases Evidence Result Chips"
    assert {
        "onnxruntime 1.15 to 1.17 run fails",
        "[1] the model has IR version 10, but 9 is the highest (ir_version)",
        "[1] as above",
        "onnxruntime 1.18 to 1.32 run works",
        "MIGraphX 2.9 to 2.16 read works",
        "TPU-MLIR 1.6 to 1.30.2 run fails cv180x to cv183x",
        "TPU-MLIR 1.6 to 1.30.2 run works bm1684x",
        "TensorRT 8.4 to 10.1 read works",
        "TVM 0.25 to 0.27 run works",
    } <= set(rows)
    assert any(row.endswith("] `Cos` has no lowering (node wave)") for row in rows)


def test_repeats_are_grouped_within_100_columns(irlint, tmp_path):
    nodes = " ".join(f"[{'long_' * 12}{i}] v{i + 1} = Cos(v{i})" for i in range(30))
    path = save(model(f"net (float[4] v0) => (float[4] v30) {{ {nodes} }}"), tmp_path / "net.onnx")
    out = irlint("compat", path).out
    assert max(map(len, out.splitlines())) <= 100
    assert (out.count("`Cos` has no lowering"), "and 29 more" in " ".join(out.split())) == (1, True)


def test_several_models(irlint, tmp_path):
    save(WAVE, tmp_path / "wave.onnx")
    save(model("net (float[4] x) => (float[4] y) { y = Relu(x) }"), tmp_path / "plain.onnx")
    flags = "--toolchain=tpu-mlir=1.30.2", "--target=cv181x", "--output-format=json"
    run = irlint("compat", "wave.onnx", "absent.onnx", "plain.onnx", *flags)
    assert (run.status, "absent.onnx" in run.err) == (1, True)
    assert [(row["file"], row["result"], row["evidence"]) for row in run.json] == [
        ("wave.onnx", "fails", "run"),
        ("plain.onnx", "works", "run"),
    ]


def test_what_is_named_must_work(irlint, tmp_path):
    flags = "--toolchain=tpu-mlir=1.30.2", "--target=cv181x,cv186x", "--output-format=json"
    run = irlint("compat", save(WAVE, tmp_path / "net.onnx"), *flags)
    assert run.status == 1
    assert [(row["targets"], row["result"]) for row in run.json] == [
        (["cv181x"], "fails"),
        (["cv186x"], "works"),
    ]
    assert run.json[0]["findings"][0]["rule"] == "tpu-mlir/missing-lowering"


def test_a_broken_model_works_nowhere(irlint, tmp_path):
    (tmp_path / "net.onnx").touch()
    run = irlint("compat", "net.onnx", "--output-format=json")
    assert run.status == 1
    assert {row["findings"][0]["message"] for row in run.json} == {"the file is empty"}


def test_what_is_no_model(irlint, tmp_path):
    (tmp_path / "notes.txt").write_text("hello")
    other, missing = irlint("compat", "notes.txt"), irlint("compat", "absent.onnx")
    assert (other.status, missing.status) == (2, 2)
    assert "not an ONNX model" in other.err
    assert "No such file" in missing.err


@pytest.mark.parametrize(
    ("settings", "comment"),
    [('select = ["tilelang"]', ""), ('ignore = ["tpu-mlir"]', ""), ("", "# irlint: file-ignore\n")],
)
def test_lint_settings_hide_nothing(irlint, tmp_path, settings, comment):
    (tmp_path / "irlint.toml").write_text(settings)
    path = save(WAVE, tmp_path / "net.onnxtxt")
    path.write_text(comment + path.read_text())
    run = irlint("compat", path, "--target=cv181x", "--output-format=json")
    assert (run.status, {row["result"] for row in run.json}) == (1, {"fails"})


@pytest.mark.parametrize(
    ("flags", "status", "result"),
    [
        ("--target=bm1684x", 2, "needs input shapes"),
        ("--target=bm1684x --input-shape=x=2,4", 0, "works"),
        ("--target=sg2380 --input-shape=x=2,4", 2, "not checked"),
        ("--target=bm1688 --toolchain=tpu-mlir=1.11 --input-shape=x=2,4", 2, "not checked"),
        ("--toolchain=onnxruntime=1.20", 0, "works"),
        ("--toolchain=onnxruntime=2.5", 2, "not checked"),
    ],
)
def test_silence_is_not_called_working(irlint, tmp_path, flags, status, result):
    path = save(model("net (float[N,4] x) => (float[N,4] y) { y = Relu(x) }"), tmp_path / "m.onnx")
    run = irlint("compat", path, "--output-format=json", *flags.split())
    assert (run.status, {row["result"] for row in run.json}) == (status, {result})


@pytest.mark.parametrize(
    ("flag", "cause"), [("--target=n150", "knows of no back end"), ("--input-shape=z=4", "`z`")]
)
def test_what_cannot_apply_is_refused(irlint, tmp_path, flag, cause):
    run = irlint("compat", save(WAVE, tmp_path / "net.onnx"), flag)
    assert (run.status, run.out, cause in run.err) == (2, "", True)


def test_a_gpu_names_the_back_end_that_takes_it(irlint, tmp_path):
    path = save(WAVE, tmp_path / "net.onnx")
    run = irlint("compat", path, "--target=MI300X", "--output-format=json")
    assert (run.status, [row["toolchain"] for row in run.json]) == (0, ["migraphx"])


def test_an_operator_with_no_schema_is_not_checked(irlint, tmp_path):
    (tmp_path / "net.onnxtxt").write_text(
        '<ir_version: 8, opset_import: ["" : 17, "com.example" : 1]>\n'
        "net (float[2,3] x) => (float[2,2] y) { y = com.example.FusedMatMul(x, x) }"
    )
    run = irlint("compat", "net.onnxtxt", "--toolchain=rknn=2.5.0", "--output-format=json")
    assert (run.status, [row["result"] for row in run.json]) == (2, ["not checked"])


def test_a_folder_stands_for_its_models(irlint, tmp_path):
    (tmp_path / "models").mkdir()
    assert "no ONNX model" in irlint("compat", "models").err
    save(WAVE, tmp_path / "models/wave.onnx")
    (tmp_path / "models/config.json").write_text("{}")
    run = irlint("compat", "models", "--output-format=json")
    assert (run.status, {row["file"] for row in run.json}) == (0, {"models/wave.onnx"})
