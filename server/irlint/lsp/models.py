"""Binary ONNX models, which an editor shows as text while the file on disk is what is checked."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from irlint.engine import Engine
from irlint.lsp.positions import Places
from irlint.output.text import printable
from irlint.project.checking import Checked
from irlint.project.files import file_source

if TYPE_CHECKING:
    from irlint_checks.onnx.view import View


def view_of(path: Path) -> View:
    """For a file that holds no model, a comment that says why."""
    from irlint_checks.onnx.view import View, render

    try:
        return render(file_source(path))
    except (OSError, ValueError) as error:
        return View(f"# {printable(f'{path.name} cannot be shown: {error}')}\n", {})


def check_model(engine: Engine, places: Places) -> tuple[Checked, Places, str | None]:
    """If the editor's text is out of date, gives the right one and no findings."""
    path = Path(places.shown.path)
    model, view = file_source(path), view_of(path)
    current = view.text.rstrip() == places.shown.text.rstrip()
    checked = engine.check(model) if current else Checked(model)
    checked.dependencies.add(model.path)
    return checked, replace(places, locate=view.span), None if current else view.text
