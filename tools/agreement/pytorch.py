"""Measures how often graphstep agrees with eager PyTorch, on cases from PyTorch's OpInfo database.

`./dev measure pytorch` runs it. Cases are exported once, many to a program, and kept under build/. A case counts if all
its nodes are operators that `graphstep ops` lists.
"""

import argparse
import contextlib
import io
import json
import logging
import re
import subprocess
import warnings
import zipfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch

from agreement import pytorch_cases
from agreement.pytorch_cases import Case
from checkout import PROGRAM, ROOT

WORK = ROOT / "build/pytorch-agreement"
SAMPLE = ROOT / "tests/fixtures/pytorch/operators"
# How many samples of each entry are taken in each type.
COUNTS = {torch.float32: 16, torch.int64: 4, torch.bfloat16: 4, torch.uint8: 1, torch.bool: 1}
# Relative to each element, plus the same share of the largest one where terms cancel. Integers must be equal.
TOLERANCES = {"float64": 1e-6, "float32": 1e-5, "float16": 2e-3, "bfloat16": 1.6e-2}
BAR = 0.98
# Today's export rewrites these as others, so tests/cli/test_pytorch.py has their cases.
OLDER = {"sym_constrain_range", "sym_constrain_range_for_size", "sym_numel", "torch sym_int", "torch sym_not"}


class Batch(torch.nn.Module):
    def __init__(self, cases: list[Case]) -> None:
        super().__init__()
        self.cases = cases

    def forward(self, *tensors: Any) -> list[Any]:
        left = iter(tensors)
        return [result for case in self.cases for result in case(left)]


def as_array(tensor: Any) -> np.ndarray:
    return (tensor.float() if tensor.dtype == torch.bfloat16 else tensor).detach().numpy()


def write_programs(stem: Path, cases: list[Case], decomposes: bool = False) -> None:
    """STEM.pt2, the expected results in STEM.npz and the cases in STEM.json. One that fails to export is left out."""
    try:
        inputs = tuple(tensor for case in cases for tensor in case.copies())
        with contextlib.redirect_stderr(io.StringIO()):
            program = torch.export.export(Batch(cases), inputs)
        torch.export.save(program.run_decompositions() if decomposes else program, f"{stem}.pt2")
    except Exception:
        Path(f"{stem}.pt2").unlink(missing_ok=True)
        for half, part in enumerate((cases[: len(cases) // 2], cases[len(cases) // 2 :]) if len(cases) > 1 else ()):
            write_programs(Path(f"{stem}-{half}"), part, decomposes)
        return
    listed = []
    arrays: list[np.ndarray] = []
    for case in cases:
        results = case(iter(case.copies()))
        types = [str(result.dtype).removeprefix("torch.") for result in results]
        size = sum(tensor.numel() for tensor in [*case.tensors(), *results])
        listed.append({"label": case.label, "types": types, "is_defined": case.is_defined, "size": size})
        arrays += map(as_array, results)
    np.savez(f"{stem}.npz", *arrays)
    Path(f"{stem}.json").write_text(json.dumps(listed))


def groups(claimed: set[str]) -> Iterator[tuple[str, Callable[[], list[Case]]]]:
    yield "written.here", pytorch_cases.written_here
    overloads = {name for name in claimed if " " not in name}
    for dtype, count in COUNTS.items():
        for name, make in pytorch_cases.from_database(overloads, dtype, count):
            yield f"{name}.{str(dtype).removeprefix('torch.')}", make


def generate(claimed: set[str], pattern: str) -> None:
    for name, make in groups(claimed):
        if re.search(pattern, name) and not (WORK / name / "done").exists():
            (WORK / name).mkdir(parents=True, exist_ok=True)
            if cases := make():
                write_programs(WORK / name / "exported", cases)
            if cases and name.endswith("float32"):
                write_programs(WORK / name / "decomposed", pytorch_cases.spread(cases, 4), decomposes=True)
            (WORK / name / "done").touch()


def names_in(argument: Any) -> Iterator[str]:
    """The values that a part of the JSON refers to."""
    for key, part in argument.items() if isinstance(argument, dict) else enumerate(argument):
        if key in ("name", "as_name") and isinstance(part, str) and "arg" not in argument:
            yield part
        elif key != "as_graph" and isinstance(part, dict | list):
            yield from names_in(part)


def operator_of(node: Any) -> str:
    """As `graphstep ops` has it, with the domain before a space."""
    domain, _, name = node["target"].removeprefix("torch.ops.").removesuffix(".default").partition(".")
    return name if domain == "aten" else f"{domain} {name}"


@dataclass
class Outcome:
    program: Path
    label: str
    types: list[str]
    is_defined: bool
    size: int
    outputs: range
    nodes: set[int] = field(default_factory=set)
    operators: set[str] = field(default_factory=set)
    problem: str = ""


class Program:
    """A saved batch, which can be run with only some of its cases."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with zipfile.ZipFile(path) as archive:
            self.members = {name: archive.read(name) for name in archive.namelist()}
        self.graph_member = next(name for name in self.members if name.endswith("models/model.json"))
        self.graph = json.loads(self.members[self.graph_member])["graph_module"]["graph"]
        self.cases: list[Outcome] = []
        for listed in json.loads(path.with_suffix(".json").read_text()):
            first = self.cases[-1].outputs.stop if self.cases else 0
            self.cases.append(Outcome(path, **listed, outputs=range(first, first + len(listed["types"]))))
        # Inputs that the program writes to come first among its outputs.
        self.skipped = len(self.graph["outputs"]) - self.cases[-1].outputs.stop
        self.trace_nodes()

    def output_name(self, position: int) -> str:
        return next(names_in(self.graph["outputs"][self.skipped + position]))

    def trace_nodes(self) -> None:
        """A case has the nodes that share a value with its results, however indirectly."""
        touched = [set(names_in([node["inputs"], node["outputs"]])) for node in self.graph["nodes"]]
        users = defaultdict(list)
        for index, names in enumerate(touched):
            for name in names:
                users[name].append(index)
        for case in self.cases:
            waiting = [self.output_name(position) for position in case.outputs]
            while waiting:
                for index in set(users[waiting.pop()]) - case.nodes:
                    case.nodes.add(index)
                    waiting += touched[index]
            case.operators = {operator_of(self.graph["nodes"][index]) for index in case.nodes}

    def save_with(self, cases: list[Outcome], path: Path) -> None:
        whole = json.loads(self.members[self.graph_member])
        graph, signature = whole["graph_module"]["graph"], whole["graph_module"]["signature"]
        graph["nodes"] = [graph["nodes"][index] for index in sorted(set().union(*(case.nodes for case in cases)))]
        kept = [self.skipped + position for case in cases for position in case.outputs]
        graph["outputs"] = [graph["outputs"][position] for position in kept]
        signature["output_specs"] = [signature["output_specs"][position] for position in kept]
        with zipfile.ZipFile(path, "w") as archive:
            for name, content in {**self.members, self.graph_member: json.dumps(whole).encode()}.items():
                archive.writestr(name, content)

    def judge(self, cases: list[Outcome]) -> None:
        """One failing node stops a run, so the cases are then halved."""
        self.save_with(cases, WORK / "now.pt2")
        command = [PROGRAM, "run", WORK / "now.pt2", "--threads", "1", "--save-outputs", WORK / "now.npz"]
        done = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=120)
        if done.returncode != 0 and len(cases) > 1:
            self.judge(cases[: len(cases) // 2])
            self.judge(cases[len(cases) // 2 :])
        elif done.returncode != 0:
            cases[0].problem = f"exit {done.returncode}: " + (done.stdout + done.stderr).strip().rpartition("\n")[2]
        else:
            got, wanted = np.load(WORK / "now.npz"), np.load(self.path.with_suffix(".npz"))
            for case in cases:
                for position, dtype in zip(case.outputs, case.types, strict=True):
                    found = difference(got[self.output_name(position)], wanted[f"arr_{position}"], dtype, case)
                    case.problem = case.problem or (found and f"result {position - case.outputs.start}: {found}")


def difference(got: np.ndarray, wanted: np.ndarray, dtype: str, case: Outcome) -> str:
    if got.shape != wanted.shape or got.dtype != wanted.dtype:
        return f"{got.dtype}{list(got.shape)} in place of {wanted.dtype}{list(wanted.shape)}"
    tolerance = TOLERANCES.get(dtype, 0)
    largest = float(np.abs(wanted[np.isfinite(wanted)]).max(initial=0)) if tolerance else 0
    close = np.isclose(got, wanted, tolerance, tolerance * min(largest, 1e3) + tolerance / 10, True)
    wrong = ~close if tolerance else got != wanted
    if not case.is_defined or not wrong.any():
        return ""
    return f"{wrong.sum()} of {wrong.size} differ, such as {got[wrong][0]} in place of {wanted[wrong][0]}"


def write_sample(claimed: set[str], outcomes: list[Outcome]) -> None:
    """For the tests: one program with a small case of each operator on which graphstep agrees today."""
    chosen: dict[str, Outcome] = {}
    for outcome in sorted(outcomes, key=lambda one: ("float32" not in one.program.parent.name, abs(one.size - 40))):
        if outcome.is_defined and outcome.size < 2000 and outcome.program.name.startswith("exported"):
            chosen = {**dict.fromkeys(outcome.operators, outcome), **chosen}
    labels = defaultdict(set)
    for outcome in [*chosen.values(), *(one for one in outcomes if one.program.parent.name == "written.here")]:
        labels[outcome.program.parent.name].add(outcome.label)
    cases = [case for name, make in groups(claimed) if name in labels for case in make() if case.label in labels[name]]
    write_programs(WORK / "sample", cases)
    program = Program(WORK / "sample.pt2")
    wanted = np.load(WORK / "sample.npz")
    np.savez_compressed(f"{SAMPLE}.npz", **{program.output_name(i): wanted[f"arr_{i}"] for i in range(len(wanted))})
    # The stack traces hold paths of this machine.
    whole = json.loads(
        program.members[program.graph_member],
        object_hook=lambda one: one | {"metadata": {}} if "target" in one else one,
    )
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in {**program.members, program.graph_member: json.dumps(whole).encode()}.items():
            archive.writestr(name, content)
    Path(f"{SAMPLE}.pt2").write_bytes(packed.getvalue())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="only the entries whose name, with its type, holds this")
    parser.add_argument("--write-sample", action="store_true", help=f"rewrite {SAMPLE.relative_to(ROOT)}.*")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    logging.disable(logging.CRITICAL)
    listed = json.loads(subprocess.run([PROGRAM, "ops", "--json"], check=True, capture_output=True).stdout)["pytorch"]
    claimed = {f"{one['domain']} {one['name']}".strip() for one in listed if one["domain"] != "graphstep"}
    generate(claimed, arguments.pattern)

    outcomes: list[Outcome] = []
    unclaimed: Counter[str] = Counter()
    for path in sorted(WORK.glob("*/*.pt2")):
        if re.search(arguments.pattern, path.parent.name):
            program = Program(path)
            unclaimed.update(name for case in program.cases for name in case.operators - claimed)
            if counted := [case for case in program.cases if case.operators <= claimed]:
                program.judge(counted)
                outcomes += counted
    if arguments.write_sample:
        write_sample(claimed, [outcome for outcome in outcomes if not outcome.problem])

    for outcome in outcomes:
        if outcome.problem:
            print(f"{outcome.program.parent.name} {outcome.program.stem} {outcome.label}: {outcome.problem}")
    untried = set() if arguments.pattern else claimed.difference(*(outcome.operators for outcome in outcomes))
    agreeing = sum(not outcome.problem for outcome in outcomes)
    print(f"Not claimed, and so left out: {', '.join(sorted(unclaimed)) or 'none'}")
    print(f"Claimed and without a case: {', '.join(sorted(untried)) or 'none'}")
    print(f"PyTorch {torch.__version__}, {len(claimed)} overloads: ", end="")
    print(f"{agreeing} of {len(outcomes)} cases agree ({agreeing / len(outcomes):.2%})")
    return 0 if agreeing >= BAR * len(outcomes) and untried <= OLDER else 1


if __name__ == "__main__":
    raise SystemExit(main())
