"""graphstep, a debugger for neural-network graphs: compare, run, repair and show models from Python."""

from graphstep._commands import assert_match, diff, graph, repair, run, show
from graphstep._program import GraphstepError
from graphstep._recording import record
from graphstep._reports import (
    Change,
    Culprit,
    CurvePoint,
    DiffReport,
    Graph,
    Output,
    Pair,
    Probe,
    Region,
    RepairReport,
    RunResult,
    SampleScore,
    Skipped,
    Stop,
)

__all__ = [
    "Change",
    "Culprit",
    "CurvePoint",
    "DiffReport",
    "Graph",
    "GraphstepError",
    "Output",
    "Pair",
    "Probe",
    "Region",
    "RepairReport",
    "RunResult",
    "SampleScore",
    "Skipped",
    "Stop",
    "assert_match",
    "diff",
    "graph",
    "record",
    "repair",
    "run",
    "show",
]
