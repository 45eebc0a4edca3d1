"""The one engine behind the command line, the language server and the API."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from irlint.project.cache import Cache
from irlint.project.checking import Checked, check_file
from irlint.project.files import Files
from irlint.project.modules import Modules
from irlint.project.schedule import Schedule, is_python
from irlint.project.settings import Overrides, Settings
from irlint_checks.core.analysis import Context
from irlint_checks.core.seed import Seed
from irlint_grammars.source import Source


class Engine:
    """It keeps the settings that it has read, and looks at the files afresh for each request."""

    def __init__(self, overrides: Overrides, unsaved: Mapping[str, Source] | None = None) -> None:
        """`unsaved` holds text that stands in for files on disk, by absolute path."""
        self.settings = Settings(overrides)
        self.files = Files(unsaved)
        self.cache = Cache(on_disk=overrides.cache)

    def with_unsaved(self, unsaved: Mapping[str, Source]) -> Engine:
        """An engine with other unsaved text, which shares what this one has read."""
        other = Engine(self.settings.overrides)
        other.settings, other.files, other.cache = (
            self.settings,
            self.files.with_unsaved(unsaved),
            self.cache,
        )
        return other

    def modules(self) -> Modules:
        return Modules(self.files, self.settings, self.cache)

    def context(self, path: Path) -> Context:
        return Context(self.modules(), self.settings.input_shapes(path))

    def check(
        self,
        source: Source,
        seeds: Sequence[Seed] | None = None,
        is_cancelled: Callable[[], bool] = lambda: False,
    ) -> Checked:
        """Unless the seeds are given, the file's callers are checked first, to find them."""
        if seeds is None:
            # Its callers must see this very text, which need not be what is on disk.
            engine = self.with_unsaved({**self.files.unsaved, source.path: source})
            seeds = Schedule(engine.modules(), None, is_cancelled).seeds_for([source.path])[
                source.path
            ]
        modules = self.modules()
        checked = check_file(source, seeds, modules, self.settings, is_cancelled)
        if checked.report and is_python(source.path):
            recording = modules.recording(modules.root(Path(source.path).parent))
            checked.about_settings = [*checked.about_settings, *recording.notices()]
        checked.dependencies = modules.seen
        return checked
