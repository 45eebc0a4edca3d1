"""Which of a kernel's sizes stayed unknown, so that silence does not pass for approval."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from irlint_checks.core.coverage import Grade
from irlint_checks.core.finding import Level, Notice
from irlint_checks.core.wording import listing
from irlint_checks.evaluator.values import Const, Value, as_int, as_ints
from irlint_checks.evaluator.values.provenance import unknown_names
from irlint_checks.python.grading import grade, lacking
from irlint_checks.python.units import written_units
from irlint_checks.tilelang.ir.buffers import Buffer
from irlint_checks.tilelang.ir.kernel import Kernel

_MAX_NAMED = 6
_POINTERS = ("tilelang.language.ptr", "tilelang.language.handle")


def unknown_sizes(kernel: Kernel) -> dict[str, list[Value]]:
    """For the threads and each tile, what is missing of them."""
    sizes = {"the threads": kernel.threads}
    for buffer in kernel.buffers:
        if buffer.is_shared or buffer.is_fragment:
            sizes[buffer.label] = buffer.shape or (buffer.written_shape,)
    missing = {what: [v for v in values if as_int(v) is None] for what, values in sizes.items()}
    return {what: values for what, values in missing.items() if values}


def grade_of(kernel: Kernel) -> Grade:
    outside, site = kernel.instance, kernel.site
    missing = lacking("threads", site, kernel.threads, bool(as_ints(kernel.threads)), outside)
    for buffer in (*kernel.buffers, *kernel.parameters):
        if not isinstance(buffer, Buffer):
            continue
        if buffer.is_shared or buffer.is_fragment:
            shape, known = buffer.shape or (buffer.written_shape,), buffer.extents is not None
            missing += lacking(f"the shape of {buffer.label}", buffer.site, shape, known, outside)
        is_pointer = getattr(buffer.written_dtype, "name", None) in _POINTERS
        dtype, known = (buffer.written_dtype,), buffer.dtype is not None or is_pointer
        missing += lacking(f"the dtype of {buffer.label}", buffer.site, dtype, known, outside)
    for loop in kernel.loops:
        if stages := loop.options.get("num_stages"):
            missing += lacking(
                "num_stages", loop.site, (stages,), isinstance(stages, Const), outside
            )
    return grade(kernel, site, missing, has_sizes=not unknown_sizes(kernel))


def advice(kernel: Kernel) -> str | None:
    """None if the threads and all tile shapes are known."""
    if not (missing := unknown_sizes(kernel)):
        return None
    names = unknown_names(*(value for values in missing.values() for value in values))
    if not names:
        what = listing(list(missing)[:_MAX_NAMED])
        return f"the size of {what} is unknown, so the checks that need it are skipped"
    units = (unit for unit in written_units(kernel.site.module.source) if unit.around)
    above = next((unit.around[0].name for unit in units if unit.node is kernel.site.node), None)
    stated = ", ".join(f"{name}=..." for name in names[:_MAX_NAMED])
    return (
        f"no value for {listing(f'`{name}`' for name in names[:_MAX_NAMED])}, so the checks that "
        f"need one are skipped; put `# irlint: values {stated}` above `{above or kernel.name}`"
    )


def notices(kernels: Iterable[Kernel]) -> Iterator[Notice]:
    for kernel in kernels:
        if text := advice(kernel):
            yield Notice(Level.DETAIL, f"kernel `{kernel.name}`: {text}", kernel.site.location)
