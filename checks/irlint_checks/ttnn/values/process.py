"""What ttnn keeps for the whole process."""

from __future__ import annotations

from irlint_checks.evaluator.interpreter import Evaluator
from irlint_checks.evaluator.library import Library
from irlint_checks.evaluator.site import Site
from irlint_checks.evaluator.values import NONE, Value
from irlint_checks.evaluator.values.containers import Tuple
from irlint_checks.ttnn.facts import Readback
from irlint_checks.ttnn.values.devices import Device


class Process(Library):
    def __init__(self, evaluator: Evaluator) -> None:
        super().__init__(evaluator)
        self.state |= {
            "fabric": NONE,
            "devices": Tuple(()),
            # What `ttnn.distribute` hands to `from_torch` and `to_torch`.
            "mesh_mapper": NONE,
            "mesh_composer": NONE,
        }
        self.stated: dict[object, Device] = {}
        """The devices that comments state, by their shapes."""
        self.read_back: dict[Value, Readback] = {}
        """The sizes of the tensors that were read from several chips."""

    def set(self, key: str, value: Value, site: Site) -> None:
        site.evaluator.flow.state.write(self.state, key, value)

    def opened(self, device: Device) -> Device:
        others = [each for each in self.open_devices() if each is not device]
        self.set("devices", Tuple((*others[-8:], device)), device.site)
        return device

    def open_devices(self) -> list[Device]:
        devices = self.state["devices"].items() or ()
        return [each for each in devices if isinstance(each, Device) and each.is_open]


def process_of(site: Site) -> Process:
    process = site.evaluator.library_for("ttnn")
    assert isinstance(process, Process)
    return process
