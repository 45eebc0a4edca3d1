"""Takes a snapshot of a call: its arguments by name, and the state of its tensors and devices."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

from irlint_checks.evaluator.site import Call, Site
from irlint_checks.evaluator.values import Const, Value
from irlint_checks.evaluator.values.containers import List, Tuple, tuple_of
from irlint_checks.tensors.torch.tensor import Tensor as TorchTensor
from irlint_checks.ttnn.api import overloads
from irlint_checks.ttnn.facts import Argument, Operand, Operation
from irlint_checks.ttnn.values.devices import Device
from irlint_checks.ttnn.values.memory import Cores, Memory
from irlint_checks.ttnn.values.options import Options
from irlint_checks.ttnn.values.shapes import Extents
from irlint_checks.ttnn.values.spread import Mapping
from irlint_checks.ttnn.values.tensor import Tensor

_O = TypeVar("_O", bound=Operation)


def snapshot(kind: type[_O], name: str, call: Call) -> _O:
    keywords = {keyword: _frozen(value) for keyword, value in call.keywords.items()}
    call = replace(call, args=tuple(map(_frozen, call.args)), keywords=keywords)
    arguments = {
        parameter: Argument(value, positional_site(call, position))
        for position, (parameter, value) in enumerate(
            zip(_names(name, call), call.args, strict=False)
        )
    }
    arguments.update({k: Argument(value, call.site_of(None, k)) for k, value in keywords.items()})
    return kind(
        name=name,
        call=call,
        arguments=arguments,
        operands=list(_operands(arguments)),
        devices=[(v, site, v.closed) for v, site in arguments.values() if isinstance(v, Device)],
        guessed=any(_is_guess(argument.value) for argument in arguments.values()),
        trail=call.site.evaluator.trail,
    )


def positional_site(call: Call, position: int) -> Site:
    """Where an argument is written, also if it is a method's receiver or an operator's operand."""
    site = call.site
    match site.node:
        case ast.BinOp(left=left, right=right) | ast.Compare(left=left, comparators=[right]):
            swapped = isinstance(left, ast.Constant)  # `2 * x` calls `multiply(x, 2)`
            return site.at(right if position != swapped else left)
        case ast.AugAssign(target=left, value=right) | ast.Subscript(value=left, slice=right):
            return site.at(right if position else left)
        case ast.Call(func=ast.Attribute(value=receiver), args=written):
            if not position and len(call.args) == len(written) + 1:
                plain = not any(isinstance(each, ast.Starred) for each in written)
                return site.at(receiver) if plain else site
    return call.site_of(position)


def _names(name: str, call: Call) -> Sequence[str]:
    """For the positional arguments: as in the newest overload that fits, else their positions."""
    count = len(call.args)
    roomy = [each for each in overloads(name) if len(each.positional) >= count]
    fitting = (
        each
        for each in roomy
        if all(each.parameters[p].optional or p in call.keywords for p in each.positional[count:])
    )
    chosen = next(fitting, None) or next(iter(roomy or overloads(name)), None)
    names = chosen.positional if chosen else ()
    return [*names, *map(str, range(len(names), count))]


def _frozen(value: Value, depth: int = 0) -> Value:
    """A list or a configuration may change after the call."""
    if isinstance(value, Options):
        return Options(value.made)
    if isinstance(value, Memory):
        return value.now
    if not isinstance(value, (List, Tuple)) or depth > 2:
        return value
    items = value.items()
    return tuple_of(None if items is None else (_frozen(item, depth + 1) for item in items))


def _operands(arguments: dict[str, Argument]) -> Iterator[Operand]:
    for parameter, (value, site) in arguments.items():
        values = value.values if isinstance(value, Tuple) else (value,)
        written = site.node.elts if isinstance(site.node, (ast.List, ast.Tuple)) else []
        for index, tensor in enumerate(values):
            if isinstance(tensor, Tensor):
                at = site.at(written[index]) if len(written) == len(values) else site
                closed = tensor.device.closed if tensor.device else None
                yield Operand(parameter, tensor, at, tensor.buffer.freed(tensor), closed)


def _is_guess(value: Value) -> bool:
    if isinstance(value, (Const, Tensor, Memory)):
        return value.guessed
    if isinstance(value, Options):
        return bool(value.made and value.made.guessed)
    parts: Sequence[Value] | None = None
    if isinstance(value, (Tuple, Extents)):
        parts = value.values
    elif isinstance(value, TorchTensor):
        parts = value.shape
    elif isinstance(value, Cores):
        parts = (value.x, value.y, value.count)
    elif isinstance(value, Device):
        parts = (value.chips,)
    elif isinstance(value, Mapping):
        parts = (*(value.grid or ()), *(value.dims or ()))
    return any(map(_is_guess, parts or ()))
