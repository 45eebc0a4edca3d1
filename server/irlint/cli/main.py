"""The `irlint` program."""

import argparse
import io
import os
import pkgutil
import sys
from collections.abc import Sequence
from importlib import import_module

from irlint.cli import commands
from irlint.output.text import printable
from irlint.version import __version__
from irlint_checks.core.wording import UsageError, internal_error, unknown_name


def main(argv: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        status = _run(list(sys.argv[1:] if argv is None else argv))
        sys.stdout.flush()
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        # The reader has gone, as `head` does. Python would complain again on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 2
    except (UsageError, OSError) as error:
        print(f"irlint: {printable(str(error))}", file=sys.stderr)
        return 2
    except Exception as error:
        print(f"irlint: {printable(internal_error(error))}", file=sys.stderr)
        return 2
    return status


def _run(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="irlint", description="Finds what ML compilers will reject, without running them."
    )
    parser.add_argument("--version", action="version", version=f"irlint {__version__}")
    subparsers = parser.add_subparsers(metavar="COMMAND", required=True)
    names = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    if argv and not argv[0].startswith("-"):
        if argv[0] not in names:
            raise UsageError(unknown_name("command", argv[0], names))
        names = argv[:1]  # the others need not be imported
    for name in names:
        command = import_module(f"{commands.__name__}.{name}")
        summary = (command.__doc__ or "").partition("\n")[0]
        subparser = subparsers.add_parser(
            name, help=summary, description=summary, allow_abbrev=False
        )
        command.add_arguments(subparser)
        if argv[:1] == [name]:
            if subparser.get_default("passed_on") is not None and "--" in argv:
                end = argv.index("--")
                subparser.set_defaults(passed_on=argv[end + 1 :])
                argv = argv[:end]
            # Paths may stand on both sides of a flag.
            parse = subparser.parse_args if "--" in argv else subparser.parse_intermixed_args
            return int(command.run(parse(argv[1:])))
    parser.parse_args(argv or ["--help"])
    return 2
