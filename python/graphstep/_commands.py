"""The package's commands. Each stages its sides in a temporary folder, and has the program do the work."""

from __future__ import annotations

import dataclasses
import subprocess
import threading
import warnings
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from graphstep import _program
from graphstep._arrays import read_arrays
from graphstep._inputs import Inputs, is_one_sample
from graphstep._options import DiffOptions, FilePath, ReadOptions, RepairOptions, RunOptions, flags_of, operand
from graphstep._program import GraphstepError, call, scratch
from graphstep._progress import in_notebook
from graphstep._recording import is_module
from graphstep._reports import DiffReport, Graph, RepairReport, RunResult, SampleScore, Stop, from_json
from graphstep._sides import Side, Staging

if TYPE_CHECKING:
    from typing_extensions import Unpack

# A window that cannot open says so sooner than this.
SECONDS_TO_OPEN = 1


def warn_of_generated(inputs: Inputs, synthetic: Sequence[str]) -> None:
    """A misspelt key would otherwise pass unseen."""
    if inputs is not None and synthetic:
        names = ", ".join(synthetic[:6]) + (" and more" if len(synthetic) > 6 else "")
        warnings.warn(f"no value is given for {names}, so values are generated", stacklevel=3)


def worst_error(report: DiffReport) -> float:
    return max((output.relative_error for output in report.outputs), default=0)


def score_of(name: str, report: DiffReport) -> SampleScore:
    cosine = min((output.cosine for output in report.outputs), default=float("nan"))
    agreements = [output.top1_agreement for output in report.outputs if output.top1_agreement is not None]
    return SampleScore(name, worst_error(report), cosine, min(agreements, default=None))


def worst_of(reports: list[DiffReport]) -> DiffReport:
    """For samples that were compared one by one."""
    if len(reports) == 1:
        return reports[0]
    gravity = ["diverge", "inconclusive", "match"]
    order = sorted(range(len(reports)), key=lambda i: (gravity.index(reports[i].verdict), -worst_error(reports[i])))
    worst = reports[order[0]]
    summary = f"{worst.summary}; this is #{order[0]}, the worst of {len(reports)} samples"
    return dataclasses.replace(worst, summary=summary, samples=[score_of(f"#{i}", reports[i]) for i in order])


def diff(a: Side, b: Side, inputs: Inputs = None, **options: Unpack[DiffOptions]) -> DiffReport:
    """Names the node at which `b` departs from `a`, and says why.

    `inputs` is a dict, a tuple or an iterable of samples; what it leaves out is generated and probed. The options are
    those of `graphstep diff`, with underscores.
    """
    with scratch() as folder:
        page = Path(options.get("html") or folder / "report.html")
        flags = flags_of({**options, "html": page}, DiffOptions, folder)
        staging = Staging(folder, [a, b], inputs)
        notes = [f"{note}; it is recorded with hooks" for note in staging.notes]
        reports: list[DiffReport] = []
        for arguments in staging.arguments_by_sample():
            answer = call(folder, ["diff", *arguments, *flags, "--json"], options.get("progress", True))
            html = _program.without(folder, page.read_text(encoding="utf-8"))
            reports.append(DiffReport.of(answer.json(), notes + answer.notes, html))
            if reports[-1].verdict == "diverge":
                break
    report = worst_of(reports)
    warn_of_generated(inputs, report.json["synthetic"]["a"] or report.json["synthetic"]["b"])
    for side in (a, b):
        if report.verdict != "match" and is_module(side) and getattr(side, "training", False):
            report.notes.insert(0, f"{type(side).__name__} is in training mode; call eval() on it to compare inference")
    return report


def assert_match(a: Side, b: Side, inputs: Inputs = None, **options: Unpack[DiffOptions]) -> DiffReport:
    """Like `diff`, but raises AssertionError unless `b` matches `a` on every sample. Inconclusive is no match."""
    __tracebackhide__ = True  # pytest then shows the caller's line.
    report = diff(a, b, inputs, **options)
    if not report:
        raise AssertionError(f"not every sample was compared\n{report}" if report.verdict == "match" else str(report))
    return report


def run(
    model: Side, inputs: Inputs = None, *, tensors: str | Sequence[str] = (), **options: Unpack[RunOptions]
) -> RunResult:
    """Runs a model on one sample. It keeps the `tensors` whose name, or whose node's, matches a pattern such as "*"."""
    if not (inputs is None or is_one_sample(inputs) or isinstance(inputs, str | Path)):
        raise TypeError(f"run takes one sample: a dict, a tuple or an array, and not a {type(inputs).__name__}")
    with scratch() as folder:
        outputs, kept = folder / "outputs.npz", folder / "tensors.npz"
        flags = [*flags_of(options, RunOptions, folder), f"--save-outputs={outputs}"]
        if patterns := [tensors] if isinstance(tensors, str) else tensors:
            flags += [f"--save-tensors={kept}", *(f"--only={pattern}" for pattern in patterns)]
        arguments = Staging(folder, [model], inputs).arguments()
        answer = call(folder, ["run", *arguments, *flags, "--json"], options.get("progress", True))
        json = answer.json()
        if json["stop"]["reason"] == "error":
            raise GraphstepError("\n".join([json["stop"]["message"], *answer.notes]))
        warn_of_generated(inputs, json["synthetic"])
        return from_json(
            RunResult,
            json,
            stop=from_json(Stop, {"message": None, **json["stop"]}),
            outputs=read_arrays(outputs) if outputs.exists() else {},
            tensors=read_arrays(kept) if patterns else {},
            notes=answer.notes,
        )


def repair(
    a: Side, b: Side, inputs: Inputs = None, output: FilePath | None = None, **options: Unpack[RepairOptions]
) -> RepairReport:
    """Finds what `b` must take from `a` to meet the target. If both are ONNX, it writes that model to `output`."""
    with scratch() as folder:
        flags = flags_of(options, RepairOptions, folder) + ([f"--output={operand(output)}"] if output else [])
        arguments = Staging(folder, [a, b], inputs).arguments()
        answer = call(folder, ["repair", *arguments, *flags, "--json"], options.get("progress", True))
    return RepairReport.of(answer.json(), answer.notes)


def graph(model: Side, inputs: Inputs = None, *, expand_all: bool = False, **options: Unpack[ReadOptions]) -> Graph:
    """Describes and draws a model; a notebook shows the picture. Only a module needs `inputs`."""
    with scratch() as folder:
        arguments = [Staging(folder, [model], inputs).arguments()[0], *flags_of(options, ReadOptions, folder)]
        json = call(folder, ["info", *arguments, "--json"]).json()
        svg = call(folder, ["render", *arguments, "--output=-", *["--expand-all"] * expand_all]).output
    ports = {key: {port["name"]: port["type"] for port in json[key]} for key in ("inputs", "outputs")}
    return from_json(Graph, json, **ports, svg=svg)


def show(a: Side, b: Side | None = None, inputs: Inputs = None, *, wait: bool | None = None) -> None:
    """Opens a model in the window, or the comparison of two. It waits for it to close, except in a notebook."""
    if isinstance(b, tuple) and inputs is None:
        b, inputs = None, b
    with ExitStack() as cleanup:
        folder = cleanup.enter_context(scratch())
        staging = Staging(folder, [a] if b is None else [a, b], inputs)
        arguments = staging.arguments() if b is None else next(staging.arguments_by_sample())
        window = cleanup.enter_context(_program.start(folder, arguments, subprocess.DEVNULL))
        cleanup.callback(window.kill)
        with suppress(subprocess.TimeoutExpired):
            is_waiting = not in_notebook() if wait is None else wait
            errors = window.communicate(timeout=None if is_waiting else SECONDS_TO_OPEN)[1]
            if window.returncode != 0:
                raise _program.failure(window.returncode, errors.splitlines())
            return
        # The window reads its files for as long as it is open.
        threading.Thread(target=close_after, args=(window, cleanup.pop_all())).start()


def close_after(window: subprocess.Popen[str], cleanup: ExitStack) -> None:
    with cleanup:
        window.communicate()
