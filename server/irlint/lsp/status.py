"""The request `irlint/status`: the releases and targets in force for a document, and why."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from pygls.exceptions import JsonRpcInvalidParams

from irlint.lsp.checking import Result
from irlint.lsp.session import Session
from irlint.project.environments import installed
from irlint_checks.core.hardware import TARGETS, is_common, parse_target, products
from irlint_checks.core.selection import Selection
from irlint_checks.core.wording import UsageError, listing

STATUS = "irlint/status"


async def status(session: Session, params: Any) -> dict[str, Any]:
    uri = getattr(getattr(params, "textDocument", None), "uri", None)
    if not isinstance(uri, str):
        raise JsonRpcInvalidParams(f"`{STATUS}` needs `textDocument.uri`")
    result = await session.result(uri)
    report, failure = (result.checked.report, result.checked.failure) if result else (None, None)
    selections = in_force(list(report.selections.values()) if report else [])
    return {
        "toolchains": [describe(selection) for selection in selections],
        "otherTargets": [
            target.arch
            for target in session.settings.overrides.request.targets
            if not any(selection.toolchain.supports(target) for selection in selections)
        ],
        "canValidate": bool(result and _can_validate(session, result, selections)),
        "problem": failure.message if failure else None,
    }


def in_force(selections: Sequence[Selection]) -> Sequence[Selection]:
    """Once one back end is named, the others do not count."""
    if any(selection.requested and selection.toolchain.back_end for selection in selections):
        return [each for each in selections if each.requested or not each.toolchain.back_end]
    return selections


def _can_validate(session: Session, result: Result, selections: Sequence[Selection]) -> bool:
    """Whether the runner is known to have one of these toolchains. Nothing is run to find out."""
    from irlint.runner.config import choose_runner

    with suppress(UsageError, OSError):
        runner = choose_runner(session.settings.runner)
        prefix = result.engine.settings.environment(Path(result.checked.source.path).parent)
        own = installed(prefix).toolchains if prefix and runner.is_local else ()
        return any(each.toolchain.name in {*runner.toolchains, *own} for each in selections)
    return False


def describe(selection: Selection) -> dict[str, Any]:
    choice = selection.choice
    labels = [release.label for release in choice.releases]
    as_range = not choice.named and len(labels) > 1
    supported = filter(selection.toolchain.supports, TARGETS.values())
    known = sorted(supported, key=lambda target: not is_common(target))
    return {
        "name": selection.toolchain.name,
        "title": selection.toolchain.title,
        "releases": f"{labels[0]} to {labels[-1]}" if as_range else listing(labels),
        "origin": choice.origin,
        "targets": [target.name for target in selection.targets],
        "targetOrigin": selection.target_origin,
        "knownTargets": [target.name for target in known],
        "products": {
            target.name: names
            for arch, names in products().items()
            if selection.toolchain.supports(target := parse_target(arch))
        },
    }
