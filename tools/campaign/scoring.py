"""Runs the diff on a case and holds its answer against the truth."""

import json
import subprocess
from collections import Counter
from pathlib import Path
from typing import Any

from checkout import PROGRAM

from .faults import Fault
from .pairs import Pair, describe

Report = dict[str, Any]

PATIENCE_SECONDS = 900
MOST_BLAMED = 6
RIGHT_NODE_GOAL = 0.98


def command(a: str, b: Path | str, *options: str) -> list[str]:
    return [PROGRAM, "diff", a, str(b), *options]


def diff(a: str, b: Path | str, *options: str) -> Report:
    try:
        done = subprocess.run([*command(a, b, *options), "--json"], capture_output=True, timeout=PATIENCE_SECONDS)
    except subprocess.TimeoutExpired:
        return {"verdict": "error", "summary": f"no answer in {PATIENCE_SECONDS} s"}
    if done.returncode < 0 or not done.stdout:
        return {"verdict": "error", "summary": f"exit {done.returncode}: {done.stderr.decode(errors='replace')}"}
    return json.loads(done.stdout)


def say(label: str, name: str, truth: str, report: Report) -> None:
    print(f"{label} {name}: {truth}; got {report['verdict']}: {' '.join(report['summary'].split())[:240]}", flush=True)


class Score:
    def __init__(self) -> None:
        self.cases: Counter[str] = Counter()
        self.right: Counter[str] = Counter()
        self.false_matches = self.unscored = 0

    def count(self, is_right: bool, *groups: str) -> None:
        self.cases.update(groups)
        self.right.update(groups if is_right else ())

    def judge_pair(self, pair: Pair) -> Report:
        self.add_pair(pair, report := diff(pair.a, pair.b, "--inputs", pair.inputs))
        return report

    def judge_fault(self, pair: Pair, fault: Fault, b: Path) -> Report:
        self.add_fault(pair, fault, report := diff(pair.a, b, "--inputs", fault.inputs))
        return report

    def add_pair(self, pair: Pair, report: Report) -> None:
        if pair.expected == "any":
            self.unscored += 1
            say("UNSCORED", pair.name, describe(pair), report)
            return
        self.count(report["verdict"] == pair.expected, "sound" if pair.expected == "match" else "ruined")
        if report["verdict"] != pair.expected:
            is_false_match = report["verdict"] == "match"
            self.false_matches += is_false_match
            label = "FALSE MATCH" if is_false_match else "FALSE ALARM" if pair.expected == "match" else "NO VERDICT"
            say(label, pair.name, describe(pair), report)

    def add_fault(self, pair: Pair, fault: Fault, report: Report) -> None:
        blamed = report["culprit"]["b"] if report["verdict"] == "diverge" and report["culprit"] else []
        is_right = len(blamed) <= MOST_BLAMED and bool(set(blamed) & set(fault.blamed))
        groups = [
            "in quantised models" if fault.is_quantised else "in float models",
            "in ONNX" if pair.b.endswith(".onnx") else "in OpenVINO IR",
            "names scrambled" if fault.is_scrambled else "names kept",
            f"of kind {fault.kind}",
        ]
        self.count(is_right, "faults", *groups)
        if not is_right:
            self.false_matches += report["verdict"] == "match"
            truth = f"{fault.layer_error:.2g} off at {fault.blamed[-1]}, {len(blamed)} blamed"
            say("FALSE MATCH" if report["verdict"] == "match" else "WRONG NODE", fault.name, truth, report)

    def meets_goal(self) -> bool:
        are_pairs_right = all(self.right[group] == self.cases[group] for group in ("sound", "ruined"))
        are_blames_right = self.right["faults"] >= RIGHT_NODE_GOAL * self.cases["faults"]
        return self.false_matches == 0 and are_pairs_right and are_blames_right

    def summary(self) -> str:
        cases, right = self.cases, self.right
        lines = [
            f"False matches: {self.false_matches} of {cases['ruined']} ruined pairs and {cases['faults']} faults",
            f"False alarms: {cases['sound'] - right['sound']} of {cases['sound']} sound pairs",
            f"Ruined pairs that diverge: {right['ruined']} of {cases['ruined']}",
            f"Pairs neither sound nor ruined, not scored: {self.unscored}",
            f"Right node: {right['faults']} of {cases['faults']} ({right['faults'] / max(cases['faults'], 1):.1%})",
        ]
        groups = sorted(set(cases) - {"sound", "ruined", "faults"})
        return "\n".join(lines + [f"  {group}: {right[group]} of {cases[group]}" for group in groups])
