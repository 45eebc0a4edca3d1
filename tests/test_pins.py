"""Other tools' files, read as those tools define them."""

import pytest

from irlint.project.environments import installed
from irlint.project.pins import pinned

WHEEL = "https://x.example/tilelang-0.1.10%2Bcu121-cp38-abi3-linux_x86_64.whl"
POETRY = "[tool.poetry.dependencies]\ntilelang = "


def lock(*entries, key="package"):
    return "".join(
        f'[[{key}]]\nname = "tilelang"\nversion = "{v}"\n{more}\n' for v, more in entries
    )


def conda(*lines):
    return {"environment.yml": "dependencies:\n" + "".join(f"  - {line}\n" for line in lines)}


def pip(text, **others):
    return {"requirements.txt": text, **{f"{name}.txt": text for name, text in others.items()}}


def labels(folder, files, toolchain="tilelang"):
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    choices = (each.toolchains.get(toolchain) for each in pinned(folder).requests)
    choice = next(filter(None, choices), None)
    return choice and " ".join(release.known for release in choice.releases)


@pytest.mark.parametrize(
    "files",
    [
        pip('tilelang==0.1.16; sys_platform=="sunos5"\ntilelang==0.1.10; sys_platform=="linux"'),
        pip("tilelang>0.1.9\ntilelang<=0.1.10"),
        pip("-r base.txt", base="-r requirements.txt\nTileLang[x] == 0.1.10"),
        pip("--constraint=limits.txt\ntilelang", limits="tilelang==0.1.10"),
        pip("-r missing.txt\n-r https://x.example/r.txt\nbad ==\ntilelang==0.1.10 \\\n --hash=a:b"),
        pip("tilelang==0.1.10\r\n".encode("utf-16")),
        pip("tilelang==0.1.10".encode("utf-8-sig")),
        pip(f"tilelang @ {WHEEL}"),
        pip(f"{WHEEL}#sha256=00"),
        pip("https://x.example/tilelang-0.1.10.tar.gz"),
        pip("-e git+https://x.example/t.git@v0.1.10#egg=tilelang"),
        pip("bitblas\ntilelang==0.1.10"),
        {"requirements/gpu.txt": "tilelang==0.1.10", "requirements/docs.txt": "tilelang"},
        {**pip("tilelang"), "pyproject.toml": f'{POETRY}"0.1.10"'},
        {"pyproject.toml": f'{POETRY}{{ url = "{WHEEL}" }}'},
        {"pyproject.toml": f'{POETRY}{{ path = "tilelang-0.1.10-py3-none-any.whl" }}'},
        {"pyproject.toml": f'{POETRY}{{ git = "https://x.example/t.git", tag = "v0.1.10" }}'},
        {"pyproject.toml": '[tool.poetry.group.gpu.dependencies]\ntilelang = "0.1.10"'},
        {"pyproject.toml": '[project.optional-dependencies]\ndev = ["tilelang==0.1.10"]'},
        {"pylock.dev.toml": lock(("0.1.10", ""), key="packages")},
        {"uv.lock": lock(("0.1.9", "resolution-markers = ['os_name == \"x\"']"), ("0.1.10", ""))},
        {"poetry.lock": lock(("0.1.9", "markers = {main = 'os_name == \"x\"'}"), ("0.1.10", ""))},
        conda("conda-forge::tilelang=0.1.10=py311_0"),
        conda("tilelang >0.1.9,<0.1.11"),
        conda("tilelang 0.1.10"),
        conda("pip", "pip:\n    - --pre\n    - tilelang==0.1.10"),
        {**conda("pip:\n    - -r file:gpu.txt"), "gpu.txt": "tilelang==0.1.10"},
        {"setup.cfg": "[options]\ninstall_requires =\n  numpy\n  tilelang==0.1.10  # why"},
        {"setup.py": 'setup(install_requires=["tilelang==0.1.10"])'},
    ],
)
def test_one_release(tmp_path, files):
    assert labels(tmp_path, files) == "0.1.10"


@pytest.mark.parametrize(
    "files",
    [
        pip('tilelang==0.1.10; python_version<"3.10"\ntilelang==0.1.16; python_version>="3.10"'),
        {"requirements-old.txt": "tilelang==0.1.10", "requirements-new.txt": "tilelang==0.1.16"},
        {"uv.lock": lock(("0.1.10", ""), ("0.1.16", ""))},
        {"pyproject.toml": f'{POETRY}"0.1.10 || ^0.1.16"'},
        {"pyproject.toml": '[dependency-groups]\na=["tilelang==0.1.10"]\nb=["tilelang>0.1.15"]'},
        conda("tilelang=0.1.10|0.1.16"),
    ],
)
def test_either_of_two_releases(tmp_path, files):
    assert labels(tmp_path, files) == "0.1.10 0.1.16"


@pytest.mark.parametrize(
    "files",
    [
        pip("tilelang-lsp==0.1.10\n# tilelang==0.1.10"),
        pip("tilelang<0.1.9\ntilelang>0.1.10"),
        pip(b"\xff\x00tilelang"),
        {"environment.yml": "dependencies: [{"},
        {"pyproject.toml": f"{POETRY}[[]]"},
        {"uv.lock": lock(("x y", ""))},
        {"setup.py": "setup(install_requires=read())"},
    ],
)
def test_no_pin(tmp_path, files):
    assert labels(tmp_path, files) is None


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        (
            pip("<<<<<<< a\ntilelang==0.1.9\n=======\ntilelang==0.1.10\n>>>>>>> b"),
            "no release meets",
        ),
        (pip("-c limits.txt\ntilelang>0.1.10", limits="tilelang==0.1.9"), "no release meets"),
        ({"uv.lock": "<<<<<<< a\n" + lock(("0.1.10", ""))}, "cannot read it as TOML"),
        ({"environment.yml": "dependencies: [{"}, "cannot read it as YAML"),
    ],
)
def test_pins_that_are_passed_over_get_a_notice(tmp_path, files, cause):
    assert labels(tmp_path, files) is None
    [notice] = pinned(tmp_path).notices
    assert cause in notice.message


@pytest.mark.parametrize(
    ("folder", "toolchain", "first", "last"),
    [
        ("tvm-0.25.dev0.dist-info", "tvm", "0.25", "0.25"),
        ("tvm-0.19.0-py3.11.egg-info", "tvm", "0.19", "0.19"),
        ("mlc_ai_nightly_cpu-0.20.dev908.dist-info", "tvm", "0.20", "0.27"),
        ("onnxruntime_migraphx-1.23.2.dist-info", "onnxruntime", "1.23", "1.23"),
    ],
)
def test_the_names_of_real_distributions(tmp_path, folder, toolchain, first, last):
    packages = tmp_path / "lib/python3.11/site-packages"
    for name in (folder, "apache_tvm_ffi-0.1.9.dist-info", "onnxruntime_genai-0.9.dist-info"):
        (packages / name).mkdir(parents=True)
    [(name, choice)] = installed(tmp_path).toolchains.items()
    assert (name, choice.oldest.known, choice.newest.known) == (toolchain, first, last)
