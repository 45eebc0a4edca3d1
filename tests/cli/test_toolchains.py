"""Which releases a file is checked against, and what that makes of a fault."""

import pytest

from support.kernels import LOOP, THREADS_RULE


@pytest.fixture
def verdict(irlint, tmp_path):
    (tmp_path / ".git").mkdir()

    def run(files, *flags, text=LOOP):
        for name, content in {"src/k.py": text, **files}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(content)
        result = irlint("check", "src", "--output-format=json", "--select", THREADS_RULE, *flags)
        assert result.err == ""
        return [(finding["severity"], finding["message"]) for finding in result.json]

    return run


def installed(version, name="tilelang", prefix=".venv"):
    return {f"{prefix}/lib/python3.12/site-packages/{name}-{version}.dist-info/METADATA": ""}


def config(version):
    return {"irlint.toml": f'toolchain = {{ tilelang = "{version}" }}'}


def severities(findings):
    return [severity for severity, _ in findings]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (config("0.1.10"), ["error"]),
        (config("0.1.11rc1"), []),
        (config("9.0"), []),
        ({"pyproject.toml": '[tool.irlint.toolchain]\ntilelang = "0.1.9"'}, ["error"]),
        ({**config("0.1.10"), "src/irlint.toml": ""}, ["warning"]),
        (installed("0.1.10+cu121"), ["error"]),
        (installed("0.1.0", "bitblas"), ["error"]),
        ({**installed("0.1.10"), **config("0.1.16")}, []),
        ({**installed("0.1.16"), "requirements.txt": "tilelang==0.1.10"}, []),
        ({**installed("0.1.10", prefix="env"), "irlint.toml": 'python = "env"'}, ["error"]),
        ({"requirements-gpu.txt": "TileLang[x] == 0.1.10 ; os_name == 'posix'"}, ["error"]),
        ({"requirements.txt": "tilelang>=0.1.8,<0.1.11  # old"}, ["error"]),
        ({"requirements.txt": "tilelang>=0.1.8"}, ["warning"]),
        ({"requirements.txt": "tilelang>=0.5"}, []),
        ({"pyproject.toml": '[project]\ndependencies = ["tilelang~=0.1.11"]'}, []),
        ({"uv.lock": '[[package]]\nname = "tilelang"\nversion = "0.1.9"'}, ["error"]),
        ({"uv.lock": "package = 3", "pyproject.toml": "project = 3"}, ["warning"]),
    ],
)
def test_sources_of_the_version(verdict, files, expected):
    assert severities(verdict(files)) == expected


def test_an_active_environment_outranks_the_projects(verdict, tmp_path, monkeypatch):
    monkeypatch.setenv("VIRTUAL_ENV", str(tmp_path / "other"))
    assert verdict({**installed("0.1.10"), **installed("0.1.16", prefix="other")}) == []


@pytest.mark.parametrize(
    ("variable", "sign"),
    [("VIRTUAL_ENV", "PRE_COMMIT=1"), ("CONDA_PREFIX", "CONDA_DEFAULT_ENV=base")],
)
@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (installed("0.1.10"), ["error"]),
        ({"requirements.txt": "tilelang==0.1.10"}, ["error"]),
        ({}, []),
    ],
)
def test_a_tools_environment_comes_last(
    verdict, tmp_path, monkeypatch, variable, sign, files, expected
):
    monkeypatch.setenv(variable, str(tmp_path / "other"))
    monkeypatch.setenv(*sign.split("="))
    assert severities(verdict({**files, **installed("0.1.16", prefix="other")})) == expected


def test_a_flag_outranks_a_comment_which_outranks_configuration(verdict):
    text = LOOP + "# irlint: toolchain tilelang=0.1.10 target=sm_80\n"
    assert severities(verdict(config("0.1.16"), text=text)) == ["error"]
    assert verdict(config("0.1.10"), "--toolchain=tilelang=0.1.16", text=text) == []


def test_named_releases_must_all_work(verdict):
    flags = [f"--toolchain=tilelang={version}" for version in ("0.1.16", "0.1.10", "0.1.8")]
    [(severity, message)] = verdict({}, *flags)
    assert severity == "error"
    assert "on TileLang 0.1.8 and 0.1.10" in message


def test_a_fault_on_part_of_a_range_says_how_to_settle_it(verdict):
    [(severity, message)] = verdict({**config("0.1.16"), **installed("0.1.16")}, "--isolated")
    assert severity == "warning"
    assert "to 0.1.10" in message
    assert "`--toolchain tilelang=VERSION`" in message


def test_show_settings_says_where_each_version_came_from(verdict, irlint):
    verdict({**installed("0.1.10"), "requirements.txt": "apache-tvm>=0.25"})
    lines = irlint("check", "--show-settings", "--target=sm_90a", "src/k.py").out.splitlines()
    assert any("tilelang: 0.1.10 (from `tilelang` in the environment" in line for line in lines)
    assert any("tvm: 0.25 to 0.27 (from `apache-tvm>=0.25` in" in line for line in lines)
    assert "    target: sm_90 (from the command line)" in lines


@pytest.mark.parametrize(
    ("name", "text", "status", "message"),
    [
        ("pyproject.toml", "[tool.IRLint]", 2, "write `[tool.irlint]`"),
        ("pyproject.toml", "[tool.ir-lint]", 2, "write `[tool.irlint]`"),
        ("pyproject.toml", "[irlint]", 2, "write `[tool.irlint]`"),
        (".irlint.toml", "", 2, "rename it to `irlint.toml`"),
        ("irlint.toml", 'src = "nowhere"', 0, "nowhere, which is not a folder"),
        ("k.py", f"{LOOP}# Irlint: ignore[tilelang]", 0, "write `# irlint: ignore`"),
        ("k.py", f"{LOOP}# irlint toolchain tvm=0.27", 0, "write `# irlint: toolchain`"),
        ("k.py", f"{LOOP}# irlint values nothing more than this", 0, ""),
        ("pyproject.toml", '[dependency-groups]\nirlint = ["irlint"]', 0, ""),
    ],
)
def test_a_near_miss_gets_a_message(irlint, tmp_path, name, text, status, message):
    (tmp_path / "k.py").write_text(LOOP)
    (tmp_path / name).write_text(text)
    result = irlint("check")
    assert (result.status, bool(result.err)) == (status, bool(message))
    assert message in result.err


def test_a_nightly_build_may_mix_the_names_of_two_releases(irlint, tmp_path):
    (tmp_path / ".venv/lib/python3.11/site-packages/mlc_ai_nightly-0.20.dev9.dist-info").mkdir(
        parents=True
    )
    (tmp_path / "k.py").write_text("from tvm.script import tir as T\nT.sblock\nT.no_such_name\n")
    found = irlint("check", "--output-format=json").json
    assert {finding["severity"] for finding in found} == {"warning"}
    assert found[-1]["line"] == 3


@pytest.mark.parametrize(
    "files",
    [
        installed("0.1.4+ubuntu.22.4.cann8"),
        installed("0.1.9", "tilelang_musa"),
        {"requirements.txt": "tilelang-metax"},
    ],
)
def test_a_forks_package_gets_one_note(verdict, files):
    [(severity, message)] = verdict(files)
    assert (severity, message.endswith("so it is not checked")) == ("info", True)
    assert severities(verdict({}, "--toolchain=tilelang=0.1.10")) == ["error"]
