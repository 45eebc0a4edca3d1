"""List the rules, or explain one."""

import argparse

from irlint.runner.rules import page_of
from irlint_checks.catalog import domain_names, load_rule, rule_names


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", metavar="NAME", help="a rule, or a domain to list")


def run(arguments: argparse.Namespace) -> int:
    name = arguments.name
    if name and name not in domain_names():
        print(page_of(name))
        return 0
    rules = [load_rule(rule) for rule in rule_names(name)]
    width = max((len(rule.name) for rule in rules), default=0)
    for rule in rules:
        print(f"{rule.name:{width}}  {rule.severity!s:7}  {rule.summary}")
    return 0
