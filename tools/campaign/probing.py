"""Scores the diff when it is given no inputs, and must find its own."""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from .faults import Fault
from .models import Model
from .pairs import Pair
from .scoring import Report, diff, say

FOUND_GOAL, COST_GOAL = 0.95, 5


def default_exports(model: Model) -> Pair:
    """A language model as optimum exports it: its cache in inputs and outputs for ONNX, and in state for OpenVINO."""
    folder = model.work / "pairs" / f"{model.name}-optimum"
    a, b = folder / "onnx" / "model.onnx", folder / "openvino" / "openvino_model.xml"
    for path in (a, b):
        if not path.exists():
            command = [str(Path(sys.executable).with_name("optimum-cli")), "export", path.parent.name]
            options = ["--model", model.origin, "--task", "text-generation-with-past", str(path.parent)]
            subprocess.run(command + options, check=True, capture_output=True)
    return Pair(folder.name, str(a), str(b), "", {}, "match")


class ProbeScore:
    def __init__(self) -> None:
        self.sound = self.false_alarms = self.inconclusive = self.faults = self.found = 0
        self.costs: list[float] = []

    def judge_pair(self, pair: Pair) -> Report:
        """Times the diff with its probes, and again on the first of its inputs alone."""
        with tempfile.TemporaryDirectory() as folder:
            started = time.perf_counter()
            report = diff(pair.a, pair.b, "--save-inputs", first := f"{folder}/first.npz")
            probed = time.perf_counter()
            diff(pair.a, pair.b, "--inputs", first)
            self.costs.append((probed - started) / (time.perf_counter() - probed))
        self.sound += 1
        if report["verdict"] != "match":
            is_open = report["verdict"] == "inconclusive"
            self.inconclusive += is_open
            self.false_alarms += not is_open
            say("NO VERDICT" if is_open else "FALSE ALARM", pair.name, "sound", report)
        if self.costs[-1] > COST_GOAL:
            say("SLOW", pair.name, f"{self.costs[-1]:.1f} times one diff", report)
        return report

    def judge_fault(self, pair: Pair, fault: Fault, b: Path) -> Report:
        report = diff(pair.a, b)
        self.faults += 1
        self.found += report["verdict"] == "diverge"
        if report["verdict"] != "diverge":
            say("MISSED", fault.name, f"{fault.layer_error:.2g} off at {fault.blamed[-1]}", report)
        return report

    def meets_goal(self) -> bool:
        is_cheap = max(self.costs, default=0) <= COST_GOAL
        return self.false_alarms == 0 and self.found >= FOUND_GOAL * self.faults and is_cheap

    def summary(self) -> str:
        costs = self.costs or [0]
        return (
            f"Faults found with no inputs: {self.found} of {self.faults} ({self.found / max(self.faults, 1):.1%})\n"
            f"False alarms: {self.false_alarms} of {self.sound} sound pairs; {self.inconclusive} are inconclusive\n"
            f"Time with probes over one diff: median {statistics.median(costs):.1f}, most {max(costs):.1f}"
        )
