"""The command `irlint.select`: has the user pick a release, a target or an ONNX back end."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from pygls.exceptions import JsonRpcInvalidParams

from irlint.lsp.session import Session
from irlint.lsp.settings import ORIGIN
from irlint.lsp.status import describe, in_force
from irlint.lsp.wording import BACK_END, RELEASE, TARGET
from irlint_checks.core.finding import Finding
from irlint_checks.core.selection import Request, Selection
from irlint_checks.core.toolchains import BACK_ENDS
from irlint_checks.core.wording import unknown_name

SELECT = "irlint.select"
DID_SELECT = "irlint/didSelect"
_DEFAULT = "Default — from comments and irlint.toml, as in CI"


async def select(session: Session, uri: str, what: str | None = None) -> None:
    if what not in (None, RELEASE, TARGET, BACK_END):
        raise JsonRpcInvalidParams(unknown_name("choice", str(what), (RELEASE, TARGET, BACK_END)))
    checked = (await session.open_result(uri)).checked
    report = checked.report
    topics = _topics(list(report.selections.values()) if report else [])
    topics = {title: topic for title, topic in topics.items() if what in (None, topic[0])}
    if not topics:
        session.connection.say(f"this file has no {what or 'toolchain'} to select")
        return
    only = next(iter(topics.values())) if len(topics) == 1 else None
    if topic := only or await session.connection.choose("select", topics):
        picker = _Picker(session, checked.findings)
        ways = {RELEASE: picker.release, TARGET: picker.target, BACK_END: picker.back_end}
        if await ways[topic[0]](topic[1]):
            picker.apply()


def _topics(everything: Sequence[Selection]) -> dict[str, tuple[str, Sequence[Selection]]]:
    topics: dict[str, tuple[str, Sequence[Selection]]] = {}
    selections = in_force(everything)
    if back_ends := [each for each in everything if each.toolchain.back_end]:
        named = ", ".join(each.toolchain.title for each in back_ends if each.requested)
        topics[f"Back end — {named or 'none'}"] = BACK_END, back_ends
    for each in selections:
        topics[f"{each.toolchain.title} release — {describe(each)['releases']}"] = RELEASE, [each]
    if any(each.toolchain.targets for each in selections):
        named = ", ".join(target.name for each in selections for target in each.targets)
        topics[f"Target — {named or 'any'}"] = TARGET, selections
    return topics


class _Picker:
    """Each question says whether the user answered it. What is not asked about stays."""

    def __init__(self, session: Session, findings: Sequence[Finding]) -> None:
        self._session, self._choose = session, session.connection.choose
        self._failing = {f.rule.partition("/")[0]: f.example[0] for f in findings if f.example}
        """For each domain, a release on which the file has a finding."""
        request = session.settings.overrides.request
        self._releases = {
            name: [release.label for release in choice.releases]
            for name, choice in request.toolchains.items()
        }
        self._targets = {target.arch: target for target in request.targets}
        self._added: list[str] = []

    async def release(self, selections: Sequence[Selection]) -> bool:
        toolchain, choice = selections[0].toolchain, selections[0].choice
        named = {release.known for release in choice.releases} if choice.named else set()
        choices = _choices(dict.fromkeys(reversed(toolchain.known), ""), named.__contains__)
        if (picked := await self._choose(f"{toolchain.title} release", choices)) is not None:
            self._releases[toolchain.name] = [picked] if picked else []
        return picked is not None

    async def target(self, selections: Sequence[Selection]) -> bool:
        described = [describe(each) for each in selections]
        known = {
            name: ", ".join(each["products"].get(name, ()))
            for each in described
            for name in each["knownTargets"]
        }
        choices = _choices(known, lambda name: any(name in each["targets"] for each in described))
        if (picked := await self._choose("target", choices)) is not None:
            self._drop_targets(selections)
            self._added += [picked] if picked else []
        return picked is not None

    async def back_end(self, selections: Sequence[Selection]) -> bool:
        by_title = {each.toolchain.title: each for each in selections}
        choices = _choices(dict.fromkeys(by_title, ""), lambda title: by_title[title].requested)
        if (picked := await self._choose("back end", choices)) is None:
            return False
        self._releases |= {name: [] for name in BACK_ENDS}
        self._drop_targets([each for each in selections if each.toolchain.needs_target])
        if not (selection := by_title.get(picked)):
            return True
        name = selection.toolchain.name
        self._releases[name] = [self._failing.get(name, selection.choice.newest.label)]
        return not selection.toolchain.needs_target or await self.target([selection])

    def apply(self) -> None:
        """The editor is told, so that it can keep the choice."""
        pairs = [f"{name}={label}" for name, labels in self._releases.items() for label in labels]
        targets, settings = [*self._targets, *self._added], self._session.settings
        overrides = replace(settings.overrides, request=Request.parse(ORIGIN, pairs, targets))
        self._session.use(replace(settings, overrides=overrides))
        self._session.connection.protocol.notify(
            DID_SELECT, {"toolchain": pairs, "target": targets}
        )

    def _drop_targets(self, selections: Sequence[Selection]) -> None:
        for arch, target in list(self._targets.items()):
            if any(each.toolchain.supports(target) for each in selections):
                del self._targets[arch]


def _choices(details: Mapping[str, str], is_in_force: Callable[[str], bool]) -> dict[str, str]:
    choices = {_DEFAULT: ""}
    for name, detail in details.items():
        described = "; ".join(filter(None, ("in force" * is_in_force(name), detail)))
        choices[f"{name} — {described}" if described else name] = name
    return choices
