"""Phrases that messages share."""

from collections.abc import Iterable


class UsageError(ValueError):
    """A bad flag, setting or comment. Its text is fit to show to the user."""


def internal_error(error: Exception, where: str = "") -> str:
    return f"internal error{where and f' in {where}'}: {type(error).__name__}: {error}"


def unknown_name(kind: str, name: str, known: Iterable[str]) -> str:
    nearest = nearest_name(name, known, cutoff=0.4)
    return f"unknown {kind} `{name}`" + (f"; did you mean `{nearest}`?" if nearest else "")


def nearest_name(name: str, known: Iterable[str], cutoff: float = 0.7) -> str | None:
    from difflib import get_close_matches

    names = list(known)
    # `Conv2d` is nearer to `conv2d`, but one who writes a capital means `Conv2D`.
    recased = [each for each in names if each.lower() == name.lower() and each[:1] == name[:1]]
    return next(iter(recased or get_close_matches(name, names, n=1, cutoff=cutoff)), None)


def listing(items: Iterable[object], last: str = "and") -> str:
    """`a, b and c`"""
    words = [str(item) for item in items]
    return f"{', '.join(words[:-1])} {last} {words[-1]}" if len(words) > 1 else "".join(words)


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """`1 record`, `1,129 records`"""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def by(extents: Iterable[object]) -> str:
    """`16 x 128`"""
    return " x ".join(map(str, extents))


def size(count: int) -> str:
    """A number of bytes: `512 B`, `99 KiB`, `1.5 MiB`."""
    for unit, step in (("GiB", 1 << 30), ("MiB", 1 << 20), ("KiB", 1 << 10)):
        if count >= step:
            return f"{count / step:.2f}".rstrip("0").rstrip(".") + f" {unit}"
    return f"{count} B"
