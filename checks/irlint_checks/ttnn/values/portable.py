"""How ttnn's values travel in seeds.

A tensor arrives allocated and a device open: that the caller has ended one is its own finding.
"""

from __future__ import annotations

from collections.abc import Sequence

from irlint_checks.core.facts import Reach
from irlint_checks.evaluator.seeds.terms import portable
from irlint_checks.evaluator.site import Call, Site
from irlint_checks.evaluator.values import UNKNOWN, Value
from irlint_checks.tensors.shapes import Shape
from irlint_checks.ttnn.values.constants import Member
from irlint_checks.ttnn.values.devices import Device, Origin
from irlint_checks.ttnn.values.memory import Cores, Memory, Shard, ShardSpec
from irlint_checks.ttnn.values.options import Options
from irlint_checks.ttnn.values.shapes import Extents, call_ttnn
from irlint_checks.ttnn.values.spread import Mapping, Split, Spread
from irlint_checks.ttnn.values.tensor import Tensor, Trait


def _device(
    site: Site,
    origin: str,
    shape: Shape | None,
    l1_small: Value,
    fabric: Value,
    as_mesh: bool,
) -> Device:
    return Device(
        site, Origin[origin], shape, l1_small=l1_small, fabric=fabric, meant_as_mesh=as_mesh
    )


def _options_parts(options: Options) -> Sequence[object]:
    if not (made := options.made):
        return ()
    arguments = [(name, argument.value) for name, argument in made.arguments.items()]
    return made.name, made.site, arguments, made.call.complete


def _options(
    name: str = "",
    site: Site | None = None,
    arguments: Sequence[tuple[str, Value]] = (),
    complete: bool = False,
) -> Value:
    if site is None:
        return UNKNOWN
    with site.evaluator.flow.under(Reach.GUARDED):  # the caller answers for this call
        return call_ttnn(name, Call(site, (), dict(arguments), more_keywords=not complete))


portable("ttnn.Member", Member, lambda member: (member.kind, member.name))
portable("ttnn.Extents", Extents, lambda extents: (extents.kind, extents.values))
portable("ttnn.Cores", Cores, lambda cores: (cores.kind, cores.x, cores.y, cores.total, cores.most))
portable("ttnn.Shard", Shard, tuple)
portable("ttnn.ShardSpec", ShardSpec, lambda spec: (spec.shard,))
portable(
    "ttnn.Memory", Memory, lambda m: (m.buffer, m.strategy, m.now.shard, m.specless, m.guessed)
)
portable("ttnn.Split", Split, tuple)
portable("ttnn.Spread", Spread, lambda spread: (spread.shards, spread.splits, spread.untouched))
portable("ttnn.Options", Options, _options_parts, _options)
portable(
    "ttnn.Trait",
    Trait,
    lambda trait: (trait.name, trait.call and trait.call.site),
    lambda name, site: Trait(name, site and Call(site, more_args=True, more_keywords=True)),
)
portable(
    "ttnn.Device",
    Device,
    lambda d: (d.site, d.origin.name, d.shape, d.l1_small, d.fabric, d.meant_as_mesh),
    _device,
)
portable(
    "ttnn.Mapping",
    Mapping,
    lambda m: (m.kind, m.made.site, m.device, m.grid, m.dims),
    lambda kind, site, *rest: Mapping(kind, Call(site, more_args=True, more_keywords=True), *rest),
)
portable(
    "ttnn.Tensor",
    Tensor,
    lambda t: (t.shape, t.dtype, t.layout, t.place, t.device, t.spread, t.memory, t.guessed),
)
