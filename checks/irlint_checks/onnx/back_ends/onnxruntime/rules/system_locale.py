"""`StringNormalizer` needs a locale that many machines lack.

## What it finds
To change case, or to compare stop words without it, onnxruntime asks the operating system for the
node's `locale`, which is `en_US.UTF-8` unless given. Slim container images have no such locale, so
a text model from sklearn-onnx loads on a laptop and not in production. Since that depends on the
machine, this is a warning.

## What the toolchain says
```text
Failed to construct locale with name:en_US.UTF-8:locale::facet::_S_create_c_locale name not
    valid:Please, install necessary language-pack-XX and configure locales
```

## Example
```onnx
y = StringNormalizer<case_change_action = "LOWER">(x)
```

## Fix
Set `locale = "C.UTF-8"` on the node, or install the locale in the image.
"""

from collections.abc import Iterator

from irlint_checks.core.finding import Severity
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.onnx.graph import Node

_ALWAYS_THERE = ("C", "C.UTF-8", "C.utf8", "POSIX")


@rule("onnxruntime/system-locale", Node, Severity.WARNING)
def check(node: Node, setup: Setup) -> Iterator[Fault]:
    if node.op != "StringNormalizer":
        return
    locale = node.text("locale") or "en_US.UTF-8"
    if locale not in _ALWAYS_THERE and _asks_for_locale(node, setup):
        yield Fault(
            node.location, f"`StringNormalizer` fails where the locale `{locale}` is not installed"
        )


def _asks_for_locale(node: Node, setup: Setup) -> bool:
    ignores_case = not node.integer("is_case_sensitive", 0)
    if setup.before("1.27"):
        return ignores_case or setup.before("1.18")
    changes_case = node.text("case_change_action", "NONE") != "NONE"
    return changes_case or (ignores_case and bool(node.attributes.get("stopwords")))
