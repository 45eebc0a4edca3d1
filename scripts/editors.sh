#!/bin/sh
# Installs the real editors, or lints, packages and tests irlint's plugins in them.
#   install  Neovim and code-server (micromamba), Chromium (apt-get) and the extension's tools (npm)
#   check    tsc and ESLint, then the end-to-end tests, with no editor allowed to be missing
set -eu
cd "$(dirname "$0")/.."
editors=$PWD/.toolchains/editors

case "${1:-}" in
install)
    if [ ! -x "$editors/bin/code-server" ]; then
        micromamba create --quiet --yes --prefix "$editors" --override-channels \
            --channel conda-forge 'nvim=0.12' 'code-server=4.114' 'tree-sitter-cli=0.26.7'
    fi
    if ! command -v chromium >/dev/null; then
        as_root=$([ "$(id -u)" = 0 ] || echo sudo)
        $as_root apt-get update -qq
        $as_root apt-get install -qq --yes --no-install-recommends chromium fonts-dejavu-core
    fi
    npm --prefix editors/vscode ci --ignore-scripts
    ;;
check)
    npm --prefix editors/vscode run lint
    IRLINT_REQUIRE_EDITORS=1 "${PYTHON:-.venv/bin/python}" -m pytest tests/editors
    ;;
*)
    echo "usage: $0 install|check" >&2
    exit 2
    ;;
esac
