"""Turns a file into jobs: one for each toolchain, release and target that must accept it."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from irlint.engine import Engine
from irlint.project.modules import Modules
from irlint.runner.bundle import Bundle, bundle_python
from irlint.runner.conversion import to_binary_apart
from irlint.runner.instances import Instance, instances_of
from irlint.runner.scripts import domain_of, script_options
from irlint_checks.catalog import DOMAINS, MODEL_DOMAINS, selector_names
from irlint_checks.core.analysis import Workspace
from irlint_checks.core.directives import MARKER, read_directives
from irlint_checks.core.finding import Level
from irlint_checks.core.hardware import find_target
from irlint_checks.core.seed import Seed
from irlint_checks.core.selection import Request, Selection
from irlint_checks.core.toolchains import Release, Toolchain
from irlint_checks.core.wording import UsageError
from irlint_checks.formats import analyze
from irlint_grammars.comments import comments
from irlint_grammars.source import Source

if TYPE_CHECKING:
    from irlint.runner.models import Convert, Model


_UNASKED = ("onnxruntime", "migraphx", "tensorrt")
"""The back ends that get a model if none is named. TVM is as likely to be there for scripts."""


@dataclass(frozen=True, eq=False)
class Job:
    source: Source
    """The file that the user named."""
    domain: str
    bundle: Bundle
    options: dict[str, Any] = field(default_factory=dict)
    release: Release | None = None
    """The release that it must be, if one was named."""
    preferred: Sequence[Release] = ()
    """Those that the project's environment or pins allow."""
    target: str | None = None
    optional: bool = False
    """Nothing names this back end, so it is left out if the runner lacks it."""
    model: Model | None = None
    instances: Sequence[Instance] = ()
    left_out: int = 0
    """How many further instances there are."""
    seeds: Sequence[Seed] | None = None
    """The calls into its file, if they have been looked for."""

    @property
    def toolchain(self) -> Toolchain:
        return DOMAINS[self.domain]


def plan(
    engine: Engine,
    source: Source,
    send: Collection[Path] = (),
    seeds: Sequence[Seed] | None = None,
    modules: Modules | None = None,
) -> list[Job]:
    """None at all for a file that is not for any toolchain. A script gets the files in `send`.

    Unless `seeds` is None, each instance of a DSL's function gets a verdict too.
    """
    path = Path(source.path)
    context = engine.context(path)
    is_python = path.suffix == ".py"
    analysis = None if is_python else analyze(source, context)
    if not is_python and analysis is None:
        return []
    marked = analysis.comments if analysis else list(comments(source, MARKER))
    directives = read_directives(source.path, marked, selector_names() if marked else ())
    for problem in directives.problems:
        if problem.level is Level.FAILURE:
            raise UsageError(f"{source.path}: {problem.message}")
    options = engine.settings.options(path)
    named = (options.flags, directives.request, engine.settings.config(path.parent).request)
    requests = (*named, *options.project())
    if analysis and "onnx" in analysis.domains:
        return list(_for_back_ends(prepare(engine, source, "onnx"), named, requests))
    domain = "tuning" if analysis and "tuning" in analysis.domains else None
    job = prepare(engine, source, domain, send=send, seeds=seeds, modules=modules)
    jobs = for_each_setup(job, named, requests) if job.domain else ()
    return [part for each in jobs for part in _for_own_targets(each)]


def _for_own_targets(job: Job) -> Iterator[Job]:
    """With no target named, a recorded instance is compiled for the one it was recorded on."""
    recorded = sorted({each.recorded_on for each in job.instances if each.recorded_on})
    for name in [job.target] if job.target or not recorded else recorded:
        target = find_target(name) if name else None
        own = (each for each in job.instances if job.target or each.recorded_on in (None, name))
        fitting = [each.on(name) for each in own if not target or each.is_for(target)]
        yield replace(job, target=name, instances=fitting)


def prepare(
    engine: Engine,
    source: Source,
    domain: str | None,
    convert: Convert = to_binary_apart,
    send: Collection[Path] = (),
    seeds: Sequence[Seed] | None = None,
    modules: Modules | None = None,
) -> Job:
    """A job for any release and target. Without a domain, the file's imports decide it."""
    context = engine.context(Path(source.path))
    if domain == "tuning":
        return _database(source, context.workspace)
    if domain and domain in MODEL_DOMAINS:
        from irlint.runner.models import Model

        model = Model(source)
        options = {**model.options(), "input_shapes": dict(context.input_shapes)}
        return Job(source, domain, model.bundle(context.workspace, convert), options, model=model)
    modules = modules or engine.modules()
    instances = [] if seeds is None else instances_of(engine, modules, source, seeds)
    named = sorted({Path(path) for each in instances for path in each.files.values()})
    bundle = bundle_python(source, modules, [*send, *named])
    domain = domain or domain_of(bundle) or ""
    return Job(source, domain, bundle, script_options(bundle), instances=instances, seeds=seeds)


def _for_back_ends(job: Job, named: Sequence[Request], every: Sequence[Request]) -> Iterator[Job]:
    asked = [
        domain for domain in MODEL_DOMAINS if Selection.resolve(DOMAINS[domain], named).requested
    ]
    for domain in asked or _UNASKED:
        yield from for_each_setup(replace(job, domain=domain, optional=not asked), named, every)


def for_each_setup(job: Job, named: Sequence[Request], every: Sequence[Request]) -> Iterator[Job]:
    toolchain = job.toolchain
    selection = Selection.resolve(toolchain, every)
    is_named = any(toolchain.name in request.toolchains for request in named)
    # TileLang adds the `a` of `sm_90a` by itself.
    targets = [t.arch if job.domain == "tvmscript" else t.name for t in selection.targets]
    targets = (
        [] if job.domain == "tuning" else targets or sorted({t.family for t in selection.among})
    )
    if toolchain.needs_target and not targets:
        flag = f"--target {toolchain.targets[-1].name}"
        raise UsageError(f"{toolchain.title} compiles for one chip; name it, as in `{flag}`")
    preferred = selection.choice.releases if selection.requested else ()
    for release in preferred if is_named else (None,):
        for target in targets or (None,):
            yield replace(job, release=release, preferred=preferred, target=target)


def _database(source: Source, workspace: Workspace) -> Job:
    """Either file of a database stands for both."""
    from irlint_checks.tuning.files import partner, role_of_file
    from irlint_checks.tuning.lines import Role

    role = role_of_file(source) or Role.RECORDS
    other = partner(source, role, workspace)
    records, workloads = (other, source) if role is Role.WORKLOADS else (source, other)
    if workloads is None:
        raise UsageError(f"{source.path}: TVM cannot load it without its workload file beside it")
    bundle = Bundle(records or Source.from_bytes(f"{source.path}.no-records", b""))
    bundle.files[workloads.path] = workloads
    return Job(records or source, "tuning", bundle, {"workloads": bundle.name(workloads.path)})
