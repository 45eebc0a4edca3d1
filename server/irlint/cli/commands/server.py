"""Run the language server on standard input and output."""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    # Some editors pass this flag to every server.
    parser.add_argument("--stdio", action="store_true", help=argparse.SUPPRESS)


def run(arguments: argparse.Namespace) -> int:
    from irlint.lsp.server import serve

    serve()
