"""Repairs four pretrained models that real tools have ruined, and has ONNX Runtime judge each result on samples that
graphstep never saw. The list that graphstep prints is then given to the tool, and that result is judged too. GRAPHSTEP
names the program. Exits with 1 if a repair misses its goal.
"""

import argparse
import json
import logging
import re
import resource
import subprocess
import sys
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnx

from .conversions import dynamic_int8, float16, static_int8
from .models import Model, cached, models
from .runtimes import Tensors, onnx_session
from .scoring import PROGRAM
from .truth import cosines, measure

NARROW = (onnx.TensorProto.FLOAT16, onnx.TensorProto.INT8, onnx.TensorProto.UINT8)


class T5Encoder(Model):
    @property
    def output(self) -> str:
        return "hidden"

    def write(self, path: Path, dynamo: bool = False) -> None:
        from . import networks

        networks.export(networks.t5_encoder(self.origin), self.samples("diff", 2), self.output, path, dynamo)


@dataclass(frozen=True)
class Case:
    model: str
    convert: Callable[..., None]  # Takes the model, a path, and the tool's list as a keyword.
    keyword: str
    given: int  # Samples for graphstep, and then those for the judge.
    unseen: int
    options: tuple[str, ...]
    figure: str
    goal: float
    least_narrow: float


BY_CHANNEL = partial(static_int8, per_channel=True)
EXCLUDE = "nodes_to_exclude"
CASES = [
    Case("t5", float16, "node_block_list", 24, 24, ("--target", "db=50"), "worst_cosine", 0.999, 0.6),
    Case("mobilenetv3", BY_CHANNEL, EXCLUDE, 64, 256, ("--target", "top1=0.85"), "top1_agreement", 0.85, 0.5),
    Case("ultrafacepixels", BY_CHANNEL, EXCLUDE, 12, 24, (), "detection_agreement", 0.9, 0.5),
    Case("distilgpt2", dynamic_int8, EXCLUDE, 24, 24, ("--target", "top1=0.9"), "top1_agreement", 0.9, 1 / 3),
]


def given_samples(model: Model, count: int) -> Tensors:
    if not model.is_transformer:
        return model.samples("diff", count)
    first, rest = model.samples("diff", count), model.samples("calibration", count)  # These two need no calibration.
    return {name: np.concatenate([first[name], rest[name]])[:count] for name in first}


def rows(stacked: Tensors) -> list[Tensors]:
    return [{name: value[[row]] for name, value in stacked.items()} for row in range(len(next(iter(stacked.values()))))]


def outputs(path: Path, inputs: list[Tensors]) -> list[np.ndarray]:
    session = onnx_session(path)
    return [session.run(None, one)[0] for one in inputs]


def non_finite(path: Path, inputs: list[Tensors]) -> set[str]:
    """The tensors that hold a NaN or an infinity. On a CPU, ONNX Runtime hides most unless they are outputs."""
    model = onnx.load(path)
    del model.graph.value_info[:]  # The converter leaves stale ones.
    model = onnx.shape_inference.infer_shapes(model)
    model.graph.output.extend(model.graph.value_info)
    session, found = onnx_session(model.SerializeToString(), "ORT_DISABLE_ALL"), set()
    for one in inputs:
        tensors = zip(session.get_outputs(), session.run(None, one), strict=True)
        found |= {port.name for port, value in tensors if not np.isfinite(value).all()}
    return {re.sub("_cast_to_fp(16|32)$", "", name) for name in found}  # Back to their names in A.


def narrow_elements(path: Path) -> int:
    weights = onnx.load(path, load_external_data=False).graph.initializer
    return sum(int(np.prod(weight.dims)) for weight in weights if weight.data_type in NARROW)


def judge(case: Case, model: Model, path: Path, inputs: list[Tensors], wanted: list[np.ndarray]) -> float:
    pairs = list(zip(inputs, wanted, outputs(path, inputs), strict=True))
    if case.figure == "worst_cosine":
        overflows = non_finite(path, inputs) - non_finite(model.onnx(), inputs)
        print(f"  {path.stem:6}  {len(overflows)} tensors overflow")
        return 0.0 if overflows else float(min(cosines(a, b).min() for _, a, b in pairs))
    return float(np.mean([measure(model.task, one, {"y": a}, {"y": b})[case.figure] for one, a, b in pairs]))


def repair(case: Case, a: Path, b: Path, given: Path, fixed: Path) -> Any:
    started, before = time.monotonic(), resource.getrusage(resource.RUSAGE_CHILDREN)
    command = [PROGRAM, "repair", a, b, "--samples", given, "-o", fixed, "--json", *case.options]
    result = subprocess.run([str(word) for word in command], stdout=subprocess.PIPE, text=True, check=False)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    busy = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    print(f"{case.model}: exit {result.returncode} after {time.monotonic() - started:.0f} s, {busy:.0f} s of CPU")
    fixed.with_suffix(".json").write_text(result.stdout)
    return json.loads(result.stdout) if result.returncode == 0 else None


def run_case(case: Case, model: Model, makes_only: bool) -> bool:
    folder = model.work / "repairs" / case.model
    a, b = model.onnx(), cached(folder / "b.onnx", partial(case.convert, model))

    def stack(path: Path) -> None:
        tensors: dict[str, Any] = {name: value[:, None] for name, value in given_samples(model, case.given).items()}
        np.savez(path, **tensors)

    given = cached(folder / "samples.npz", stack)
    if makes_only:
        return True
    if not (report := repair(case, a, b, given, folder / "fixed.onnx")):
        return False
    onnx.checker.check_model(folder / "fixed.onnx")
    case.convert(model, folder / "listed.onnx", **{case.keyword: report["lists"][case.keyword]})
    unseen = rows(model.samples("unseen", case.unseen))
    wanted, results = outputs(a, unseen), {}
    for name in ("b", "fixed", "listed"):
        path = folder / f"{name}.onnx"
        results[name] = judge(case, model, path, unseen, wanted), narrow_elements(path) / narrow_elements(b)
        print(f"  {name:6}  {case.figure} {results[name][0]:.4f}, {results[name][1]:.1%} of the weights narrow")
    return results["fixed"][0] >= case.goal and results["fixed"][1] >= case.least_narrow


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev measure repairs", description=__doc__)
    parser.add_argument("work", type=Path, help="a folder outside the project for what is made, some 2 GB")
    parser.add_argument("--ultraface", type=Path, metavar="FILE", help="version-RFB-320.onnx; needed on the first run")
    parser.add_argument("--only", choices=[case.model for case in CASES], action="append", help="may repeat")
    parser.add_argument("--make", action="store_true", help="only make the models and the samples")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    work = arguments.work.resolve()
    known = [*models(work, arguments.ultraface), T5Encoder("t5", "generate", "google/flan-t5-small", work)]
    by_name = {model.name: model for model in known}
    chosen = [case for case in CASES if not arguments.only or case.model in arguments.only]
    missed = [case.model for case in chosen if not run_case(case, by_name[case.model], arguments.make)]
    print(f"Missed: {', '.join(missed)}" if missed else "None missed")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
