"""SARIF 2.1.0, as GitHub's code scanning reads it."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TextIO
from urllib.parse import quote

from irlint.output import Read
from irlint.output.fingerprints import unique_fingerprints
from irlint.output.text import repository_path, with_node
from irlint.runner.rules import result_rule
from irlint.version import __version__
from irlint_checks.catalog import load_rule
from irlint_checks.core.finding import Finding, Location, Severity

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
_LEVELS = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.INFO: "note"}


def write(findings: Iterable[Finding], out: TextIO, read: Read) -> None:
    results = [_result(*pair) for pair in unique_fingerprints(findings, read)]
    rules = [_rule(name) for name in sorted({result["ruleId"] for result in results})]
    run = {
        "tool": {"driver": {"name": "irlint", "version": __version__, "rules": rules}},
        "columnKind": "unicodeCodePoints",
        "results": results,
    }
    print(json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=1), file=out)


def _rule(name: str) -> dict[str, Any]:
    rule = result_rule(name) or load_rule(name)
    return {
        "id": name,
        "shortDescription": {"text": rule.summary},
        "fullDescription": {"text": rule.summary},
        "help": {"text": rule.page, "markdown": rule.page},
        "defaultConfiguration": {"level": _LEVELS[rule.severity]},
    }


def _result(finding: Finding, fingerprint: str) -> dict[str, Any]:
    return {
        "ruleId": finding.rule,
        "level": _LEVELS[finding.severity],
        "message": _message(with_node(finding)),
        "locations": [_location(finding.location)],
        "relatedLocations": [
            {"id": index, **_location(location), "message": _message(message)}
            for index, (location, message) in enumerate(finding.related)
        ],
        # `primaryLocationLineHash` is GitHub's own, and its upload step fills it in.
        "partialFingerprints": {"irlint/v1": fingerprint},
    }


def _message(text: str) -> dict[str, str]:
    """`[text](target)` would be a link."""
    return {"text": text.replace("](", "\\](")}


def _location(location: Location) -> dict[str, Any]:
    path = repository_path(location.path)
    uri = Path(path).as_uri() if Path(path).is_absolute() else quote(path, errors="surrogateescape")
    # Code scanning drops a result that has no region, so a binary file gets its first line.
    region = {"startLine": 1}
    if span := location.span:
        region = {
            "startLine": span.line,
            "startColumn": span.column + 1,
            "endLine": span.end_line,
            "endColumn": span.end_column + 1,
        }
    found: dict[str, Any] = {
        "physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}
    }
    if location.node_path:
        name = location.node or location.node_path
        found["logicalLocations"] = [{"name": name, "fullyQualifiedName": location.node_path}]
    return found
