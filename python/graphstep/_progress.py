"""Shows how far the program has come, in a notebook or on a terminal."""

import html
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

Listener = Callable[[str, float], None]
Progress = bool | Listener


def in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


@contextmanager
def notebook_bar() -> Iterator[Listener]:
    display: Any = sys.modules["IPython"].display
    handles: list[Any] = []

    def show(stage: str, fraction: float) -> None:
        bar = display.HTML(f'<progress value="{fraction}"></progress> {html.escape(stage)}')
        if handles:
            handles[0].update(bar)
        else:
            handles.append(display.display(bar, display_id=True))

    try:
        yield show
    finally:
        for handle in handles:
            handle.update(display.HTML(""))


@contextmanager
def terminal_bar() -> Iterator[Listener]:
    def draw(line: str) -> None:
        print("\r" + line[: shutil.get_terminal_size().columns - 1], end="\x1b[K", file=sys.stderr, flush=True)

    try:
        yield lambda stage, fraction: draw(f"[{'#' * int(24 * fraction):-<24}] {fraction:4.0%} {stage}")
    finally:
        draw("")


@contextmanager
def progress_display(progress: Progress) -> Iterator[Listener]:
    if callable(progress):
        yield progress
    elif progress and (in_notebook() or (sys.stderr and sys.stderr.isatty())):
        with notebook_bar() if in_notebook() else terminal_bar() as show:
            yield show
    else:
        yield lambda stage, fraction: None
