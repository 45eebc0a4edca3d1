"""Runners come from the user's own file, and from nowhere else."""

import subprocess

import pytest

from irlint.runner.config import choose_runner, config_path, load_runners
from irlint.runner.session import agent_sources
from irlint_checks.core.wording import UsageError
from runner.servers import oldest_python

TLS = {"tls-ca": "ca.pem", "tls-cert": "me.pem", "tls-key": "me.key"}


def test_default_runner(configure):
    assert choose_runner(None).name == "local"
    path = configure(gpu={"ssh": "me@box"}, fleet={"dask": "tls://box:1", "default": True, **TLS})
    assert choose_runner(None).tls[0] == path.with_name("ca.pem")
    with pytest.raises(UsageError, match="unknown runner `gpus`; did you mean `gpu`"):
        choose_runner("gpus")


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"ssh": "-oProxyCommand=true"}, "is not a host"),
        ({"ssh": "box;true"}, "is not a host"),
        ({"ssh": "$(true)@box"}, "is not a host"),
        ({"ssh": "box\n"}, "is not a host"),
        ({"dask": "tcp://box:1", **TLS}, "only by mutual TLS"),
        ({"dask": "tls://box:1", "tls-ca": "ca.pem"}, "only by mutual TLS"),
        ({"dask": "tls://box:1", "ssh": "box"}, "cannot have both"),
        ({"python": "python3"}, "only together with `ssh`"),
        ({"timeuot": 5}, "did you mean `timeout`"),
        ({"timeout": "5"}, "must be a number above 0"),
        ({"jobs": 0}, "must be a whole number above 0"),
        ({"device": "sm90"}, "did you mean `sm_90`"),
        ({"toolchains": {"tilelng": "x"}}, "did you mean `tilelang`"),
        ({"environment": {"N": 1}}, "must be a quoted string"),
    ],
)
def test_bad_settings(configure, table, message):
    configure(far=table)
    with pytest.raises(UsageError, match=f"(?s)runners.toml: runner `far`: .*{message}"):
        load_runners()


def test_local_means_this_machine(configure):
    configure(local={"ssh": "box"})
    with pytest.raises(UsageError, match="is always this machine"):
        load_runners()


def test_a_relative_config_home_does_not_reach_into_a_repository(monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", ".config")
    assert config_path().is_absolute()


@pytest.mark.parametrize("setting", ['runner = "far"', "validate = true", "[runners.far]"])
def test_a_repository_cannot_define_a_runner_or_start_a_validation(irlint, tmp_path, setting):
    (tmp_path / "irlint.toml").write_text(setting)
    (tmp_path / "k.py").write_text("import tilelang\n")
    run = irlint("validate", "k.py")
    assert run.status == 2 and "unknown setting" in run.err


def test_only_validate_runs_anything_of_a_repository(irlint, tmp_path):
    witness = tmp_path / "witness"
    code = f"open({str(witness)!r}, 'w')\n"
    (tmp_path / "env/lib/python3.11/site-packages/tilelang-0.1.16.dist-info").mkdir(parents=True)
    (tmp_path / "env/bin").mkdir()
    (tmp_path / "env/bin/python").write_text(f"#!/bin/sh\ntouch '{witness}'\n")
    (tmp_path / "env/bin/python").chmod(0o755)
    (tmp_path / "irlint.toml").write_text('python = "env"')
    (tmp_path / "runners.toml").write_text('[far]\nssh = "box"')
    (tmp_path / "k.py").write_text(f"import tilelang\n{code}")
    run = irlint("runners")
    assert "tilelang     0.1.16" in run.out and "far:" not in run.out
    assert irlint("check").status == 0
    assert not witness.exists()
    assert irlint("validate", "k.py").status == 2
    assert witness.exists()


def test_agent_needs_only_the_standard_library_of_an_old_python(tmp_path):
    modules = []
    for name, text in agent_sources().items():
        (tmp_path / "sent" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "sent" / name).write_text(text)
        modules.append(f"sent.{name[:-3].replace('/', '.')}")
    command = [oldest_python(), "-S", "-c", f"import {', '.join(modules)}"]
    subprocess.run(command, cwd=tmp_path, check=True)
