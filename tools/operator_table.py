"""Rewrites the operator table at the end of docs/operators.md from `graphstep ops --json`."""

import json
import subprocess
import textwrap
from collections import defaultdict

from checkout import PROGRAM, ROOT

PAGE = ROOT / "docs/operators.md"
MARKER = "<!-- tools/operator_table.py writes the rest of this page. -->"


def table() -> str:
    formats = json.loads(subprocess.run([PROGRAM, "ops", "--json"], check=True, capture_output=True).stdout)
    lines = []
    for format_name, operators in formats.items():
        domains = defaultdict(list)
        for operator in sorted(operators, key=lambda entry: entry["name"]):
            name = f"*{operator['name']}*" if operator.get("by_definition") else operator["name"]
            since = min(operator["versions"])
            if format_name == "tosa":  # Its versions come in tenths.
                since = f"{since / 10:.{1 if since >= 10 else 2}f}"
            domains[operator["domain"]].append(f"`{name}`" if format_name == "pytorch" else f"{name}&nbsp;({since})")
        for domain, names in sorted(domains.items()):
            title = f"{format_name}, `{domain}`" if domain else format_name
            lines += ["", f"### {title} ({len(names)})", "", *textwrap.wrap(", ".join(names), 120)]
    return "\n".join(lines) + "\n"


def main() -> None:
    text = PAGE.read_text()
    PAGE.write_text(text[: text.index(MARKER)] + MARKER + "\n" + table())


if __name__ == "__main__":
    main()
