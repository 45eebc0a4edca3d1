"""The packaged extension in the real VS Code: code-server on loopback, driven through Chromium."""

import json
import os
import re
import shlex
import zipfile
from pathlib import Path

from support.paths import ROOT

EXTENSION = ROOT / "editors/vscode"
QUIET = {
    "workbench.startupEditor": "none",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "workbench.enableExperiments": False,
    "security.workspace.trust.startupPrompt": "never",
    "telemetry.telemetryLevel": "off",
    "update.mode": "none",
    "chat.disableAIFeatures": True,
    "extensions.autoUpdate": False,
    "extensions.autoCheckUpdates": False,
    "extensions.ignoreRecommendations": True,
    "remote.autoForwardPorts": False,
    "git.enabled": False,
    "json.schemaDownload.enable": False,
    "files.autoSave": "off",
    "workbench.hover.delay": 600_000,
    "editor.minimap.enabled": False,
}


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def marking_program(machine, where, mark):
    """irlint, behind a script that leaves a mark when it runs."""
    touch = shlex.join(["touch", str(machine.folder / mark)])
    script = f'#!/bin/sh\n{touch}\nexec {shlex.quote(machine.program("irlint"))} "$@"\n'
    write(machine.project / where, script).chmod(0o755)
    return machine.project / where


def python_extension(folder, python):
    """A stand-in for Microsoft's, which no package registry has. It selects one interpreter."""
    manifest = {
        "publisher": "ms-python",
        "name": "python",
        "version": "1.0.0",
        "engines": {"vscode": "^1.91.0"},
        "main": "main.js",
        "activationEvents": [],
        "capabilities": {"untrustedWorkspaces": {"supported": True}},
    }
    main = f"""exports.activate = () => ({{ environments: {{
        getActiveEnvironmentPath: () => ({{ path: {json.dumps(str(python))} }}),
        onDidChangeActiveEnvironmentPath() {{}},
    }} }});"""
    with zipfile.ZipFile(folder / "python.vsix", "w") as package:
        package.writestr("extension/package.json", json.dumps(manifest))
        package.writestr("extension/main.js", main)
    return folder / "python.vsix"


def test_the_extension(machine):
    chromium, code_server = machine.program("chromium"), machine.program("code-server")
    machine.program("vsce", EXTENSION / "node_modules/.bin")
    machine.run(machine.program("npm"), "--prefix", EXTENSION, "run", "package")

    # The workspace names two programs of its own: by a setting, and by its Python environment.
    named = marking_program(machine, ".vscode/irlint", "named")
    write(named.with_name("settings.json"), json.dumps({"irlint.path": str(named)}))
    python = write(marking_program(machine, ".env/bin/irlint", "selected").with_name("python"), "")

    # The last step removes this, the only irlint on PATH.
    (on_path := machine.folder / "bin").mkdir()
    (on_path / "irlint").symlink_to(machine.program("irlint"))
    machine.take_irlint_away()
    machine.env["PATH"] += f"{os.pathsep}{on_path}"
    write(machine.folder / "user/User/settings.json", json.dumps(QUIET))
    # Unless it is started from a terminal, VS Code takes PATH from a login shell.
    machine.env |= {"EXTENSIONS_GALLERY": "{}", "VSCODE_CLI": "1"}
    machine.env |= {"HAS_TILELANG": "yes"} if machine.give_runner() else {}
    command = [
        *(code_server, "--disable-telemetry", "--disable-update-check"),
        *("--user-data-dir", machine.folder / "user"),
        *("--extensions-dir", machine.folder / "extensions"),
    ]
    packages = (EXTENSION / "irlint.vsix", python_extension(machine.folder, python))
    machine.run(*command, *(f"--install-extension={package}" for package in packages))
    local = ("--bind-addr", "127.0.0.1:0", "--auth", "none", "--disable-proxy")
    with machine.start(*command, *local) as server:
        lines = (
            re.search(r"listening on (http://127\.0\.0\.1:\d+)", line) for line in server.stdout
        )
        address = next(filter(None, lines))[1]
        script = Path(__file__).with_name("vscode.mjs")
        output = machine.run(machine.program("node"), script, chromium, address, machine.project)
    assert "all steps passed" in output
