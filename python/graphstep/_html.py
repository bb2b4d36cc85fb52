"""The pieces of a report in a notebook. They bring their own colours, and hold a model's names only as text."""

import itertools
import re
from collections.abc import Iterable, Sequence
from html import escape

MOST_ROWS = 12
PAPER = "background:#fff;color:#1d2330;font:13px/1.45 system-ui,sans-serif;padding:10px 14px;border-radius:4px"
CELL = "text-align:left;padding:3px 14px 3px 0;border-bottom:1px solid #dde1e8;background:#fff;color:#1d2330"
GOOD, BAD, NEITHER = ("#009e73", "#e7f6f1"), ("#d55e00", "#fcede1"), ("#8a93a3", "#f1f3f6")
COLOURS = {"match": GOOD, "repaired": GOOD, "unneeded": GOOD, "diverge": BAD, "missed": BAD}
# Notebooks typeset what stands between dollar signs, unless it is inside one of these classes.
NO_MATH = "tex2jax_ignore mathjax_ignore"


def percent(share: float | None) -> str | None:
    return None if share is None else f"{share:.0%}"


def cosine(value: float) -> str:
    return f"{value:.6f}"


def cell(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(map(cell, value))
    return "" if value is None else escape(f"{value:.2g}" if isinstance(value, float) else str(value))


def table(columns: Sequence[str], items: Iterable[Sequence[object]]) -> str:
    """Leaves out empty columns, and rows past the first few."""
    body = [list(map(cell, row)) for row in items]
    kept = [any(column) for column in zip(*body, strict=True)]
    lines = [
        "".join(f'<{tag} style="{CELL}">{text}</{tag}>' for text in itertools.compress(row, kept))
        for tag, row in [("th", list(columns)), *(("td", row) for row in body[:MOST_ROWS])]
    ]
    more = f"<div>and {len(body) - MOST_ROWS} more</div>" if len(body) > MOST_ROWS else ""
    style = "margin:10px 0;border-collapse:collapse;table-layout:auto;font-size:inherit"
    return f'<table style="{style}"><tr>{"</tr><tr>".join(lines)}</tr></table>{more}' if body else ""


def plot_in(page: str) -> str:
    found = re.search(r"<svg .*</svg>", page, re.DOTALL)
    return f'<div style="margin-top:12px">{found[0]}</div>' if found else ""


def card(verdict: str, summary: str, notes: Sequence[str], *parts: str) -> str:
    line, tint = COLOURS.get(verdict, NEITHER)
    style = f"padding:8px 12px;border-left:6px solid {line};background:{tint};font-size:14px;overflow-wrap:anywhere"
    banner = f'<div style="{style}"><b>{escape(verdict)}:</b> {escape(summary)}</div>'
    remarks = "".join(f'<div style="color:#5b6472">Note: {escape(note)}</div>' for note in notes[:MOST_ROWS])
    return f'<div class="{NO_MATH}" style="{PAPER};max-width:72em">{banner}{"".join(parts)}{remarks}</div>'


def scrolling(caption: str, svg: str) -> str:
    picture = f'<div style="max-height:680px;overflow:auto">{svg[svg.index("<svg") :]}</div>'
    return f'<div class="{NO_MATH}" style="{PAPER}"><div>{escape(caption)}</div>{picture}</div>'
