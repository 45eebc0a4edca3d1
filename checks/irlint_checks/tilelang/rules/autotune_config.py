"""Configurations in an autotuner's list cannot compile or launch.

## What it finds
The kernel is traced with each entry of `configs`, for `@tilelang.autotune` and for `AutoTuner`, and
judged by the rules that depend on sizes: warps, K, dtypes, layouts, reductions, shared memory and
threads. The autotuner skips an entry that fails, so some failures are a warning, and all of them an
error. The related places name the entries and the reason for each. Up to 512 entries are tried,
with the other arguments of the first call.

## What the toolchain says
It logs each failure and goes on. If none is left:
```text
RuntimeError: Auto-tuning failed: No configuration successfully compiled and passed
benchmarking/validation.
```

## Example
```python
@tilelang.autotune(configs=[{"threads": 96}, {"threads": 128}])
@tilelang.jit
def matmul(threads=128): ...
```

## Fix
Take those entries out of the list, which saves their compile time.
"""

from collections.abc import Iterator, Sequence

from irlint_checks.core.finding import Related, Severity
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.core.wording import counted
from irlint_checks.evaluator.values import Const
from irlint_checks.tilelang.ir.kernel import Trial, Tuning
from irlint_checks.tilelang.rule_kinds import size_rules

_MAX_RELATED = 8


@rule("tilelang/autotune-config", Tuning)
def check(tuning: Tuning, setup: Setup) -> Iterator[Fault]:
    rules = size_rules()
    failed = []
    for trial in tuning.trials:
        faults = (
            f for kernel in trial.kernels for each in rules for f in each.check(kernel, setup)
        )
        if first := next((f for f in faults if f.severity in (None, Severity.ERROR)), None):
            failed.append((trial, first))
    if not failed:
        return
    tried = len(tuning.trials)
    share = f"{len(failed)} of {'the first ' * tuning.cut_short}"
    varying = _varying(tuning)
    yield Fault(
        tuning.site.location,
        (
            f"{share}{counted(tried, 'configuration')} cannot compile or launch, such as "
            f"{_shown(failed[0][0], varying)}"
        ),
        severity=None if len(failed) == tuning.total else Severity.WARNING,
        related=[
            Related(each.location, f"with {_shown(trial, varying)}: {each.message}")
            for trial, each in failed[:_MAX_RELATED]
        ],
        guessed=any(each.guessed for _, each in failed),
    )


def _varying(tuning: Tuning) -> list[str]:
    """The names that tell the configurations apart."""
    first = tuning.trials[0].values
    keys = {
        name: {trial.values.get(name, value).key() for trial in tuning.trials}
        for name, value in first.items()
    }
    return [name for name, found in keys.items() if len(found) > 1] or list(first)


def _shown(trial: Trial, names: Sequence[str]) -> str:
    values = ((name, trial.values.get(name)) for name in names)
    return (
        "`"
        + ", ".join(f"{n}={ascii(v.value)[:24]}" for n, v in values if isinstance(v, Const))
        + "`"
    )
