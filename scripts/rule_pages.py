"""Writes docs/rules/ from the rules' docstrings. With --check, fails if it is out of date."""

import sys
from pathlib import Path

from irlint_checks.catalog import domain_names, load_rule, rule_names

FOLDER = Path(__file__).parent.parent / "docs" / "rules"
NOTE = "<!-- Generated from the rule's docstring by scripts/rule_pages.py. -->"


def pages() -> dict[Path, str]:
    found = {}
    index = [NOTE, "", "# Rules", "", "`irlint rule NAME` prints the same pages."]
    for domain in filter(rule_names, domain_names()):
        index += ["", f"## {domain}", "", "| Rule | At most | Finds |", "|---|---|---|"]
        for rule in map(load_rule, rule_names(domain)):
            index.append(f"| [{rule.name}]({rule.name}.md) | {rule.severity} | {rule.summary} |")
            found[FOLDER / f"{rule.name}.md"] = f"{NOTE}\n\n# {rule.name}\n\n{rule.page}\n"
    return {FOLDER / "README.md": "\n".join(index) + "\n", **found}


def main() -> int:
    wanted = pages()
    present = {path: path.read_text(encoding="utf-8") for path in FOLDER.rglob("*.md")}
    stale = sorted(path for path in {*wanted, *present} if wanted.get(path) != present.get(path))
    if "--check" in sys.argv:
        for path in stale:
            print(f"out of date: {path}; run scripts/rule_pages.py")
        return bool(stale)
    for path in stale:
        if path in wanted:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(wanted[path], encoding="utf-8")
        else:
            path.unlink()
    return 0


if __name__ == "__main__":
    sys.exit(main())
