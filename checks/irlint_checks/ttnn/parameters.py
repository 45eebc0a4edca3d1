"""Values for parameters that no call sets: tt-metal's pytest fixtures, and annotations."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from pathlib import PurePath

from irlint_checks.evaluator.library import External
from irlint_checks.evaluator.site import Site
from irlint_checks.evaluator.values import NONE, UNKNOWN, Const, Value, as_int
from irlint_checks.evaluator.values.dicts import Dict
from irlint_checks.tensors.shapes import ONE, Shape
from irlint_checks.ttnn.values.devices import Device, Origin
from irlint_checks.ttnn.values.shapes import shape_of
from irlint_checks.ttnn.values.tensor import Tensor
from irlint_grammars.python.index import Index, index_of_file


def parameter_value(
    name: str, annotation: Value, indirect: Mapping[str, Value] | None, site: Site
) -> Value | None:
    if indirect is not None and name in ("device", "mesh_device"):
        return _fixture(name, indirect, site)
    kind = annotation.name if isinstance(annotation, External) else None
    if kind in ("ttnn.MeshDevice", "ttnn.Device"):
        return Device(site, Origin.DECLARED, None, meant_as_mesh=kind == "ttnn.MeshDevice")
    return Tensor() if kind == "ttnn.Tensor" else None


def _fixture(name: str, indirect: Mapping[str, Value], site: Site) -> Device:
    shape = (ONE, ONE) if name == "device" else _mesh_shape(indirect.get(name))
    given = indirect.get("device_params") or Dict.of({})
    options = given.keywords() if isinstance(given, Dict) else {}
    in_sight = isinstance(given, Dict) and given.entries.complete and not _set_elsewhere(site)
    return Device(
        site,
        Origin.FIXTURE,
        shape,
        l1_small=options.get("l1_small_size", Const(0) if in_sight else UNKNOWN),
        fabric=options.get("fabric_config", NONE if in_sight else UNKNOWN),
        meant_as_mesh=name == "mesh_device" and name not in indirect,
    )


def _mesh_shape(given: Value | None) -> Shape | None:
    """With no parameter, the fixture opens whatever the machine has."""
    return (ONE, given) if given and as_int(given) is not None else shape_of(given)


def _set_elsewhere(site: Site) -> bool:
    """Whether the project's own fixtures may open devices with other options."""
    own = index_of_file(site.module.source)
    if own.mentions("use_module_device") or "device_params" in site.module.scope.variables:
        return True
    return any("l1_small_size" in each.keywords | each.words for each in _conftests(site))


def _conftests(site: Site) -> Iterator[Index]:
    for folder in PurePath(site.module.source.path).parents:
        if source := site.evaluator.workspace.read(str(folder / "conftest.py")):
            yield index_of_file(source)
