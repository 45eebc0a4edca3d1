"""Finds the machines that can take a job, and the task that each would be given."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from packaging.version import InvalidVersion, Version

from irlint.runner.agent.messages import Task
from irlint.runner.config import Runner, config_path
from irlint.runner.jobs import Job
from irlint.runner.link import RunnerError
from irlint.runner.transport import Installation, Machine
from irlint_checks.core.hardware import TARGETS, device_properties, parse_target
from irlint_checks.core.toolchains import Release, version
from irlint_checks.core.wording import listing

_ANY_GPU = ("vulkan", "webgpu", "opencl")
_USUAL = {"cuda": "sm_80", "rocm": "gfx942"}
"""For a maker's name, if the runner has no GPU of that maker."""
_SETS_TARGET = ("tilelang", "ttnn")
"""Without a target, these are compiled for the runner's own device."""


class Route(NamedTuple):
    machine: Machine
    version: str
    task: Task


class Missing(RunnerError):
    """The runner does not have the toolchain."""


def routes(job: Job, runner: Runner, machines: Sequence[Machine], *, run: bool) -> list[Route]:
    offers = [
        (machine, installation)
        for machine in machines
        for installation in machine.installations
        if installation.toolchain == job.toolchain.name
    ]
    fitting = [o for o in offers if not job.release or _is(o[1].version, job.release)]
    if not fitting:
        raise Missing(_lack(job, machines, [installation for _, installation in offers]))
    usable = [offer for offer in fitting if not run or _device(job, offer[0])]
    if not usable:
        wanted = job.target or f"device for {job.toolchain.title}"
        raise (Missing if job.optional else RunnerError)(f"it has no {wanted} to run on")
    if run and not job.target:
        usable = [offer for offer in usable if _device(job, offer[0]) != "cpu"] or usable
    best = max((installation.version for _, installation in usable), key=lambda v: _rank(v, job))
    return [
        Route(machine, best, _task(job, runner, machine, installation, run))
        for machine, installation in usable
        if installation.version == best
    ]


def _parsed(text: str) -> Version:
    try:
        return version(text)
    except InvalidVersion:
        return Version("0")


def _is(installed: str, release: Release) -> bool:
    """`0.27` asks for 0.27.0.post1 too, but `0.1.6.post2` not for 0.1.6."""
    have, want = _parsed(installed), version(release.label)
    starts_so = (*have.release, 0, 0)[: len(want.release)] == want.release
    return starts_so and want.post in (None, have.post)


def _rank(installed: str, job: Job) -> tuple[bool, bool, Version]:
    exact = any(_parsed(installed) == version(r.label) for r in filter(None, [job.release]))
    return exact, any(_is(installed, release) for release in job.preferred), _parsed(installed)


def _lack(job: Job, machines: Sequence[Machine], others: Sequence[Installation]) -> str:
    toolchain = job.toolchain
    wanted = f"it has no {toolchain.title}" + (f" {job.release.label}" if job.release else "")
    whys = [why for m in machines for name, why in m.problems if name == toolchain.name]
    if others:
        return f"{wanted}, only {listing(dict.fromkeys(other.version for other in others))}"
    if whys:
        return f"{wanted}: {whys[0]}"
    return f"{wanted}; install it, or give its interpreter under `toolchains` in {config_path()}"


def _device(job: Job, machine: Machine) -> str | None:
    """The device that a run would use."""
    accelerators = [name for name in machine.devices if name != "cpu"]
    if job.target:
        target = parse_target(job.target)
        if target.is_family:
            return next((name for name in accelerators if _family(name) == target.family), None)
        if target.family in ("cpu", "tpu", "rknpu"):  # these chips are simulated
            return "cpu"
        if job.target in _ANY_GPU:
            return next(iter(accelerators), "cpu")
        return target.name if target.name in accelerators else None
    families = {"onnxruntime": ("cuda", "rocm")}.get(job.domain, job.toolchain.families)
    own = (name for name in accelerators if _family(name) in families)
    return next(own, None if job.domain in ("ttnn", "migraphx", "tensorrt") else "cpu")


def _family(device: str) -> str:
    """A GPU that is too old or too new for irlint's tables is still a GPU."""
    if device in TARGETS:
        return TARGETS[device].family
    return "cuda" if device.startswith("sm_") else "rocm" if device.startswith("gfx") else ""


def _task(job: Job, runner: Runner, machine: Machine, found: Installation, run: bool) -> Task:
    bundle = job.bundle
    device = _device(job, machine) or "cpu"
    if maker := {"migraphx": "gfx", "tensorrt": "sm_"}.get(job.domain):
        device = next((name for name in machine.devices if name.startswith(maker)), "cpu")
    target = job.target or (device if device != "cpu" and job.domain in _SETS_TARGET else None)
    if target in _USUAL:
        target = _USUAL[target] if device == "cpu" else device
    options = dict(job.options)
    if job.instances:
        options["instances"] = [
            {
                "steps": each.steps,
                "files": {name: bundle.name(path) for name, path in each.files.items()},
                "settings": each.settings,
            }
            for each in job.instances
        ]
    if job.domain == "tilelang":
        options["device"] = device_properties(TARGETS.get(target or "", TARGETS[_USUAL["cuda"]]))
    if job.domain == "ttnn" and not run:
        target, options["cluster"] = _mock_cluster(runner, job.target)
    return Task(
        driver="tvm_onnx" if job.domain == "tvm" else job.domain.replace("-", "_"),
        program=found.program,
        build=found.build,
        file=bundle.name(bundle.main.path),
        folder=bundle.name(bundle.folder or Path(bundle.main.path).parent),
        target=target,
        run=run,
        device=device,
        timeout=runner.timeout,
        environment=dict(runner.environment),
        options=options,
    )


def _mock_cluster(runner: Runner, target: str | None) -> tuple[str, str]:
    target = target or next(iter(runner.ttnn_clusters), "wormhole_b0")
    if target not in runner.ttnn_clusters:
        raise RunnerError(
            f"ttnn's mock cluster needs a cluster descriptor: set `ttnn-cluster.{target}` "
            f"in {config_path()}, or use a real device with `--run`"
        )
    try:
        return target, runner.ttnn_clusters[target].read_text(encoding="utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise RunnerError(f"its cluster descriptor cannot be read: {error}") from None
