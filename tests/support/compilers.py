"""Real compilers' verdicts on many files, with each compiler imported once.

    from support.compilers import ask, installed

    replies = ask([Question(path, "tilelang", "0.1.16", "sm_80"), ...])
    replies[0].verdict, replies[0].message, replies[0].line

`scripts/toolchains.py` makes the environments. Verdicts are kept in `.verdict_cache`.
"""

import hashlib
import json
import os
import shutil
from dataclasses import asdict, replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

import pytest

from irlint.engine import Engine
from irlint.project.files import file_source
from irlint.project.settings import Overrides
from irlint.runner import results
from irlint.runner.agent.messages import REJECTED, UNABLE, Outcome
from irlint.runner.config import Runner
from irlint.runner.conversion import ParseError, to_binary
from irlint.runner.dispatch import Reply, dispatch
from irlint.runner.jobs import prepare
from irlint.runner.session import agent_sources
from irlint_checks.catalog import DOMAINS
from irlint_checks.core.toolchains import version
from irlint_checks.core.wording import UsageError
from support.paths import PUBLISHED, ROOT

FOLDER = Path(os.environ.get("IRLINT_TOOLCHAINS") or ROOT / ".toolchains").absolute()
CACHE = ROOT / ".verdict_cache"
CLUSTERS = {
    target: path
    for target, name in (
        ("wormhole_b0", "t3k_cluster_desc.yaml"),
        ("blackhole", "blackhole_8xP150.yaml"),
    )
    if (
        path := Path(os.environ.get("IRLINT_TTNN_CLUSTERS") or PUBLISHED / "ttnn/data", name)
    ).exists()
}
_JOBS_PER_PROCESS = 40


class Question(NamedTuple):
    path: Path
    domain: str
    release: str | None = None
    """The newest that is installed, if none is given."""
    target: str | None = None
    nvcc: bool = False
    """Also compile CUDA source, which takes seconds for each kernel."""
    run: bool = False


class Answer(NamedTuple):
    verdict: str
    """`accepted`, `rejected`, `wrong`, `empty` (nothing was compiled) or `unable`."""
    message: str
    line: int | None = None
    node: str | None = None
    stage: str | None = None
    words: str = ""
    """All that the toolchain said."""


@cache
def installed(toolchain, release=None):
    """The environment of a release, or of the newest, or None."""
    name = "onnxruntime" if toolchain == "onnx" else toolchain
    found = {}
    for prefix in FOLDER.glob(f"{name}-[0-9]*"):
        if (prefix / "bin/python").exists() and not (prefix / "unfinished").exists():
            labels = [prefix.name.rpartition("-")[2]]
            if toolchain == "onnx":  # it shares onnxruntime's environments
                infos = prefix.glob("lib/python*/site-packages/onnx-*.dist-info")
                labels = [info.stem.partition("-")[2] for info in infos]
            found.update({version(label): prefix for label in labels})
    if release is not None:
        depth = 3 if toolchain in ("tilelang", "ttnn", "tpu-mlir") else 2
        wanted = (*version(release).release, 0)[:depth]
        found = {have: at for have, at in found.items() if (*have.release, 0)[:depth] == wanted}
    exact = release and found.get(version(release))
    return exact or (found[max(found)] if found else None)


def needs(toolchain, release=None):
    """Skips a test where a toolchain is absent."""
    reason = f"{toolchain} is not installed; see scripts/toolchains.py"
    return pytest.mark.skipif(not installed(toolchain, release), reason=reason)


def lacking(question):
    """Why a question cannot be asked here, if it cannot."""
    toolchain = DOMAINS[question.domain]
    if not installed(toolchain.name, question.release):
        return f"{toolchain.title} {question.release or ''}".strip() + " is not installed"
    if question.domain == "ttnn" and (question.target or "wormhole_b0") not in CLUSTERS:
        return "there is no cluster descriptor for ttnn's mock"
    if question.domain == "tuning" and not any(question.path.parent.glob("*workload*")):
        return "TVM loads no records without a workload file"
    return None


def ask(questions):
    """The answers in the same order."""
    engine = Engine(Overrides(isolated=True))
    answers, unasked = {}, {}
    for question in dict.fromkeys(questions):
        assert not lacking(question), lacking(question)
        prefix = installed(DOMAINS[question.domain].name, question.release)
        stated = not question.run and b"irlint: values" in question.path.read_bytes()
        seeds = () if stated else None
        try:
            job = prepare(
                engine, file_source(question.path), question.domain, to_binary, seeds=seeds
            )
        except ParseError as error:
            answers[question] = Answer(REJECTED, str(error), stage="parse", words=str(error))
            continue
        except UsageError as error:
            answers[question] = Answer(UNABLE, str(error))
            continue
        job = replace(job, target=question.target, options={**job.options, "nvcc": question.nvcc})
        kept = CACHE / _key(job, prefix, question.run)
        if kept.exists():
            outcome = Outcome(**json.loads(kept.read_text()))
            answers[question] = _answer(Reply(job, prefix.name, outcome))
        else:
            unasked.setdefault((prefix, question.run), {})[job] = question, kept
    for (prefix, run), jobs in unasked.items():
        for reply in _dispatch(jobs, prefix, run):
            answers[jobs[reply.job][0]] = _answer(reply)
    return [answers[question] for question in questions]


def _dispatch(jobs, prefix, run):
    def keep(reply):
        if reply.outcome.verdict != UNABLE:
            CACHE.mkdir(exist_ok=True)
            partial = CACHE / f"{os.getpid()}.partial"
            partial.write_text(json.dumps(asdict(reply.outcome)))
            partial.replace(jobs[reply.job][1])

    runner = Runner(
        name=prefix.name,
        toolchains={job.toolchain.name: (str(prefix),) for job in jobs},
        environment={"TVM_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"},
        device="cpu",
        jobs=min(os.cpu_count() or 1, 1 + len(jobs) // _JOBS_PER_PROCESS),
        ttnn_clusters=CLUSTERS,
        patience=600,
    )
    return dispatch(list(jobs), runner, run=run, on_reply=keep)


def _answer(whole):
    reply = next((part for part in whole.parts if results.failure(part)), whole.parts[0])
    outcome = reply.outcome
    if failed := results.failure(reply):
        finding = failed[0]
        span, node = finding.location.span, finding.location.node
        place, words = (span and span.line, node), f"{finding.message} {outcome.text[:2000]}"
        return Answer(outcome.verdict, finding.message, *place, outcome.stage, words)
    message = "; ".join([outcome.text or outcome.done, *outcome.notes])
    return Answer(outcome.verdict, message, stage=outcome.stage, words=message)


def _key(job, prefix, run):
    """All that a verdict depends on. A driver's change leaves the other drivers' verdicts alone."""
    others = {f"drivers/{name.replace('-', '_')}.py" for name in DOMAINS if name != job.domain}
    code = [text for name, text in agent_sources().items() if name not in others]
    nvcc = job.options["nvcc"] and shutil.which("nvcc")
    parts = [code, str(prefix), job.domain, job.target, job.options, run, nvcc]
    digest = hashlib.sha256(json.dumps(parts).encode())
    for name, source in sorted(job.bundle.named_files().items()):
        digest.update(ascii((name, source.size)).encode() + source.data)
    return f"{digest.hexdigest()}.json"
