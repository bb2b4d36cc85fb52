"""Finds and runs the bundled program."""

import importlib.metadata
import importlib.util
import json
import os
import signal
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from graphstep._progress import Progress, progress_display

COULD_NOT, INTERRUPTED = 2, 130
SECONDS_TO_STOP = 3
# The folder of each engine's package that holds its library, and that library.
ENGINE_LIBRARIES = {"onnxruntime": "capi/libonnxruntime.so*", "openvino": "libs/libopenvino_c.so*"}


class GraphstepError(RuntimeError):
    """graphstep could not do the job. The message is the program's own."""


def program() -> Path:
    if named := os.environ.get("GRAPHSTEP"):
        path = Path(named)
    else:
        try:
            path = Path(
                str(importlib.metadata.distribution("graphstep").locate_file("graphstep/_programs/bin/graphstep"))
            )
        except importlib.metadata.PackageNotFoundError:
            raise GraphstepError(
                "graphstep is not installed; install its wheel, or set GRAPHSTEP to the program"
            ) from None
    if not path.is_file():
        raise GraphstepError(f"there is no program at {path}")
    return path


def environment() -> dict[str, str]:
    """Ours, and where this Python's engines are. They are not imported."""
    found = {}
    for engine, pattern in ENGINE_LIBRARIES.items():
        spec = importlib.util.find_spec(engine)
        for folder in (spec and spec.submodule_search_locations) or ():
            for library in Path(folder).glob(pattern):
                found[f"GRAPHSTEP_{engine.upper()}"] = str(library.parent)
    # GRAPHSTEP may name the wheel's own command, which would otherwise start itself for ever.
    return {name: value for name, value in (found | os.environ).items() if name != "GRAPHSTEP"}


@contextmanager
def scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="graphstep-") as folder:
        yield Path(folder)


def without(folder: Path, text: str) -> str:
    """A temporary file is gone by the time its path is read, so only its name is of use."""
    return text.replace(f"{folder}{os.sep}", "")


@dataclass(frozen=True)
class Answer:
    output: str
    notes: list[str]

    def json(self) -> dict[str, Any]:
        parsed: dict[str, Any] = json.loads(self.output)
        return parsed


def start(folder: Path, arguments: Sequence[object], output: Any) -> "subprocess.Popen[str]":
    return subprocess.Popen(
        [program(), *map(str, arguments)],
        stdin=subprocess.DEVNULL,
        stdout=output,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        errors="replace",
        env=environment() | {"TMPDIR": str(folder)},  # So that even a program that is killed leaves nothing.
    )


def stop(process: "subprocess.Popen[str]") -> None:
    """Asked first, the program removes its unfinished files and ends its workers."""
    try:
        process.send_signal(signal.SIGINT)
        with suppress(subprocess.TimeoutExpired):
            process.wait(SECONDS_TO_STOP)
    finally:
        process.kill()
        process.wait()


def failure(code: int, lines: Sequence[str]) -> GraphstepError:
    message = "\n".join(line.removeprefix("graphstep: ") for line in lines)
    return GraphstepError(message or (f"the program ended by signal {-code}" if code < 0 else f"exit code {code}"))


def call(folder: Path, arguments: Sequence[object], progress: Progress = False) -> Answer:
    """Runs a command to its end. A finding is an answer; anything that it could not do is raised."""
    notes: list[str] = []
    errors: list[str] = []
    asked = ["--progress-lines"] if progress else []
    with (
        tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace", dir=folder) as output,
        progress_display(progress) as show,
        start(folder, [*arguments, *asked], output) as process,
    ):
        try:
            for line in process.stderr or ():
                kind, _, rest = without(folder, line.rstrip("\n")).partition(": ")
                if kind == "progress":
                    fraction, _, stage = rest.partition(" ")
                    show(stage, float(fraction))
                elif kind == "note":
                    notes.append(rest)
                else:
                    errors.append(without(folder, line.rstrip("\n")))
            code = process.wait()
        except BaseException:
            stop(process)
            raise
        output.seek(0)
        printed = without(folder, output.read())
    if code in (INTERRUPTED, -signal.SIGINT):
        raise KeyboardInterrupt
    if code < 0 or code == COULD_NOT or (code != 0 and not printed):
        raise failure(code, errors)
    return Answer(printed, notes)
