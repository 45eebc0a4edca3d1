"""A bag of attributes: `SimpleNamespace`, or what `argparse` parses."""

from __future__ import annotations

from collections.abc import Mapping

from irlint_checks.evaluator.seeds.terms import portable
from irlint_checks.evaluator.site import Site
from irlint_checks.evaluator.values import UNKNOWN, Role, Value


class Namespace(Value):
    def __init__(self, attributes: Mapping[str, Value], *, is_whole: bool = False) -> None:
        self.is_whole = is_whole
        """It is known to have no other attributes."""
        self.attributes = {
            name: value.named(name, Role.ARGUMENT) for name, value in attributes.items()
        }

    def attribute(self, name: str, site: Site) -> Value:
        if name == "__dict__":
            self.escape(site)
        return self.attributes.get(name, UNKNOWN)

    def has(self, name: str) -> bool | None:
        if name in self.attributes:
            return None if self.attributes[name] is UNKNOWN else True
        return False if self.is_whole and not name.startswith("__") else None

    def set_attribute(self, name: str, value: Value, site: Site) -> None:
        site.evaluator.flow.state.write(self.attributes, name, value)

    def truth(self) -> bool:
        return True

    def escape(self, site: Site) -> None:
        self.is_whole = False
        for name, value in list(self.attributes.items()):
            if value is not UNKNOWN:
                self.set_attribute(name, UNKNOWN, site)
                value.escape(site)


portable(
    "namespace",
    Namespace,
    lambda namespace: (list(namespace.attributes.items()),),
    lambda pairs: Namespace(dict(pairs)),
)
