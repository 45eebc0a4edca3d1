"""Writes a domain's `data/api.json`, for the scripts that ask each release for its API.

The file has three keys. `releases` lists those that were asked, oldest first; a set of them is
written as runs, such as `0.1.4-0.1.7 0.1.9-0.1.9`. `names` gives, for each module or class, its
members by the runs that have them. `signatures` gives each function's overloads, the newest first:
the runs, and then the words that `Signature.read` reads. Releases whose overloads differ only in
the values of defaults share a row, which has the newest values.

`words_of` runs in the toolchains' own interpreters, so irlint is imported only to read and write.
"""

import json
from collections import defaultdict
from pathlib import Path

MAX_DEFAULT = 40


def table_of(domain):
    return Path(__file__).parents[1] / "checks/irlint_checks" / domain / "data/api.json"


def words_of(signature):
    """For an `inspect.Signature`."""
    words = []
    for each in signature.parameters.values():
        if each.kind is each.KEYWORD_ONLY and not any(word[0] == "*" for word in words):
            words.append("*")
        stars = {each.VAR_POSITIONAL: "*args", each.VAR_KEYWORD: "**kwargs"}.get(each.kind)
        default = "" if each.default is each.empty else f"={default_text(repr(each.default))}"
        words.append(stars or each.name + default)
    return words


def default_text(text):
    """Nothing for one that would not help a reader, such as an object's address."""
    return text if len(text) <= MAX_DEFAULT and not set(text) & set("<\n") else ""


def update(domain, described):
    """`described` maps releases to names to lists of overloads. Other releases keep their rows."""
    write(domain, read(domain) | described)


def read(domain):
    from irlint_checks.core.releases import Measured

    table = json.loads(table_of(domain).read_text())
    releases, described = Measured(table["releases"]), defaultdict(dict)
    for owner, rows in table["names"].items():
        for runs, members in rows.items():
            for release in releases.read(runs):
                described[release] |= {f"{owner}.{m}".lstrip("."): [] for m in members.split()}
    for name, rows in table["signatures"].items():
        for runs, *words in rows:
            for release in releases.read(runs):
                described[release][name].append(words)
    return described


def write(domain, described):
    from irlint_checks.core.releases import Measured
    from irlint_checks.core.toolchains import version

    releases = Measured(sorted(described, key=version))
    names, signatures = defaultdict(lambda: defaultdict(list)), {}
    for name in sorted({name for each in described.values() for name in each}):
        having = [label for label in releases.labels if name in described[label]]
        owner, _, member = name.rpartition(".")
        names[owner][releases.write(having)].append(member)
        rows = {}
        for label in reversed(having):
            for words in described[label][name]:
                shape = tuple(word.partition("=")[:2] for word in words)
                rows.setdefault(shape, (words, []))[1].append(label)
        if rows:
            signatures[name] = [[releases.write(labels), *words] for words, labels in rows.values()]
    members = {o: {runs: " ".join(m) for runs, m in rows.items()} for o, rows in names.items()}
    table_of(domain).write_text(
        f'{{"releases": {json.dumps(releases.labels)},\n'
        f'"names": {lines(members)},\n"signatures": {lines(signatures)}}}\n'
    )


def lines(table):
    rows = (f"{json.dumps(k)}: {json.dumps(v, separators=(',', ':'))}" for k, v in table.items())
    return "{\n" + ",\n".join(rows) + "\n}"
