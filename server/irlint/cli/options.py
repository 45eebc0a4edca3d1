"""Flags and messages that several commands share."""

import argparse
import sys
from collections.abc import Iterable

from irlint.output import FORMATS
from irlint.output.text import place, printable
from irlint.project.settings import Overrides
from irlint_checks.core.finding import Level, Notice


def add_setup_arguments(parser: argparse.ArgumentParser) -> None:
    add_repeatable(parser, "--toolchain", "NAME=VERSION", "a release that must accept the files")
    add_repeatable(parser, "--target", "NAME", "hardware that they must work on, such as sm_90")
    add_repeatable(parser, "--input-shape", "NAME=1,3,224,224", "the sizes of a model's input")
    parser.add_argument(
        "--isolated", action="store_true", help="ignore configuration, environments and pins"
    )
    parser.add_argument("--no-cache", action="store_true", help="neither read nor write the cache")


def add_format_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--output-format", choices=FORMATS, default="full")


def add_repeatable(parser: argparse.ArgumentParser, flag: str, metavar: str, what: str) -> None:
    parser.add_argument(
        flag, action="append", default=[], metavar=metavar, help=f"{what} (repeatable)"
    )


def overrides(arguments: argparse.Namespace) -> Overrides:
    return Overrides.parse(
        "the command line",
        toolchains=arguments.toolchain,
        targets=arguments.target,
        select=getattr(arguments, "select", ()),
        ignore=getattr(arguments, "ignore", ()),
        input_shapes=arguments.input_shape,
        isolated=arguments.isolated,
        cache=not arguments.no_cache,
    )


def print_notices(notices: Iterable[Notice], *, verbose: bool = False) -> bool:
    """Prints each once on standard error, and says whether any is a failure."""
    distinct = dict.fromkeys(notices)
    for level, message, location in distinct:
        if verbose or level > Level.DETAIL:
            where = f"{place(location)}: " if location.path else ""
            print(f"irlint: {printable(where + message)}", file=sys.stderr)
    return any(notice.level is Level.FAILURE for notice in distinct)
