"""Runs OpenVINO IR in OpenVINO (CPU, f32) and in graphstep, and compares the outputs. See docs/openvino.md."""

import argparse
import json
import multiprocessing
import shutil
import signal
import subprocess
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import numpy_helper

from checkout import PROGRAM, ROOT

CAUSES = ROOT / "tests/openvino-known-differences.txt"
DATA = Path(onnx.__file__).parent / "backend/test/data"
SUITES = ("node", "pytorch-converted", "pytorch-operator", "simple")
TARGET = 0.95
SECONDS_PER_CASE = 120

Arrays = list[np.ndarray]
# A model, its inputs in order, and the outputs that its source expects, if it says.
Case = tuple[Any, Arrays, Arrays]
Cases = dict[str, Callable[[], Case]]


def openvino() -> Any:
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]  # OpenVINO then reports nothing.
    import openvino

    return openvino


def widened(array: np.ndarray) -> np.ndarray:
    """Types that .npz lacks, as graphstep saves them."""
    if array.dtype.kind == "O":
        return array.astype(str)
    if array.dtype.isbuiltin == 1 or array.dtype.kind == "U":
        return array
    return array.astype({"i": np.int8, "u": np.uint8}.get(array.dtype.name[0], np.float32))


def converted(path: Path, inputs: dict[str, np.ndarray], expected: Arrays) -> Case:
    model = openvino().convert_model(path)
    names = [min(port.names & inputs.keys(), default="") for port in model.inputs]
    unclaimed = (name for name in inputs if name not in names)  # An input that only passes through is renamed.
    return model, [inputs[name or next(unclaimed)] for name in names], expected


def conformance_case(folder: Path) -> Case:
    def tensors(role: str) -> Arrays:
        paths = sorted(folder.glob(f"test_data_set_0/{role}_*.pb"), key=lambda path: (len(path.name), path.name))
        return [widened(numpy_helper.to_array(onnx.load_tensor(path))) for path in paths]

    graph = onnx.load(folder / "model.onnx").graph
    if not all(value.type.HasField("tensor_type") for value in [*graph.input, *graph.output]):
        raise ValueError("IR has no sequences or optionals")
    stored = {tensor.name for tensor in graph.initializer}
    names = [value.name for value in graph.input if value.name not in stored]
    return converted(folder / "model.onnx", dict(zip(names, tensors("input"), strict=False)), tensors("output"))


def folder_case(folder: Path) -> Case:
    expected = np.load(folder / "expected.npz") if (folder / "expected.npz").exists() else {}
    model, inputs, _ = converted(folder / "model.onnx", dict(np.load(folder / "inputs.npz")), [])
    return model, inputs, [expected[name] for port in model.outputs for name in port.names if name in expected]


def all_cases(folders: list[Path]) -> Cases:
    openvino()
    from agreement import openvino_cases

    cases: Cases = {}
    for suite in SUITES:
        cases |= {f"conformance/{case.name}": partial(conformance_case, case) for case in (DATA / suite).iterdir()}
    for folder in folders:
        cases |= {
            f"models/{path.parent.name}": partial(folder_case, path.parent) for path in folder.rglob("model.onnx")
        }
    cases |= {f"built/{name}": build for name, build in openvino_cases.cases().items()}
    return dict(sorted(cases.items()))


def sample(cases: Cases) -> Cases:
    """The first and the last case of each built layer, and a conformance case for each of ONNX's operators."""
    groups = defaultdict(list)
    for name in cases:
        kind, _, case = name.partition("/")
        if kind == "built":
            groups[name if case.startswith("Const.") else case.split(".")[0]].append(name)
        elif (path := DATA / "node" / case / "model.onnx").exists() and len(nodes := onnx.load(path).graph.node) == 1:
            groups[f"onnx {nodes[0].op_type}"].append(name)
    chosen = {names[at] for key, names in groups.items() for at in ((-1,) if key.startswith("onnx ") else (0, -1))}
    return {name: cases[name] for name in sorted(chosen)}


def record(core: Any, case: Case, place: Path) -> None:
    """Saves the IR, and what OpenVINO computes from the saved file."""
    ov = openvino()
    model, inputs, expected = case
    for i, port in enumerate([*model.inputs, *model.outputs]):
        if not port.names:
            port.tensor.set_names({f"tensor{i}"})
    ov.save_model(model, place / "model.xml", compress_to_fp16=False)
    model = core.read_model(place / "model.xml")
    input_names, output_names = ([port.any_name for port in ports] for ports in (model.inputs, model.outputs))
    wide = dict.fromkeys(["bf16", "f8e4m3", "f8e5m2", "f8e8m0", "f4e2m1"], ov.Type.f32)
    wide |= {"i4": ov.Type.i8, "u4": ov.Type.u8, "u2": ov.Type.u8}
    steps = ov.preprocess.PrePostProcessor(model)
    for i, port in enumerate(model.inputs):
        if port.element_type.get_type_name() in wide:
            steps.input(i).tensor().set_element_type(wide[port.element_type.get_type_name()])
    settings = {"INFERENCE_PRECISION_HINT": "f32", "INFERENCE_NUM_THREADS": 1, "DYNAMIC_QUANTIZATION_GROUP_SIZE": 0}
    request = core.compile_model(steps.build(), "CPU", settings).create_infer_request()
    outputs = list(request.infer([array.copy() for array in inputs]).to_tuple())
    for i, tensor in enumerate(request.output_tensors):
        # Widened afterwards, since the runtime would drop a narrowing Convert that a widening one follows.
        if wider := wide.get(tensor.element_type.get_type_name()):
            values = np.array(ov.op.Constant(tensor).get_value_strings(), float)
            outputs[i] = values.astype(wider.to_dtype()).reshape(tensor.shape)
    for stem, names, arrays in (
        ("inputs", input_names, inputs),
        ("source", output_names, expected),
        ("openvino", output_names, outputs),
    ):
        np.savez(place / f"{stem}.npz", **dict(zip(names, arrays, strict=False)))


def unrecorded(cases: Cases, cache: Path) -> Iterator[str]:
    return (name for name in cases if not any((cache / name / file).exists() for file in ("openvino.npz", "refused")))


def record_until_crash(cases: Cases, cache: Path) -> None:
    core = openvino().Core()
    for name in unrecorded(cases, cache):
        refusal = cache / name / "refused"
        refusal.parent.mkdir(parents=True, exist_ok=True)
        refusal.write_text("OpenVINO crashed or hung")
        signal.alarm(SECONDS_PER_CASE)
        try:
            record(core, cases[name](), refusal.parent)
            refusal.unlink()
        except Exception as error:
            refusal.write_text(str(error))


def difference(got: np.ndarray, want: np.ndarray) -> str:
    """Empty if they agree."""
    if (got.dtype.kind, got.shape) != (want.dtype.kind, want.shape) or (
        got.dtype != want.dtype and got.dtype.kind != "U"
    ):
        return f"{got.dtype}{list(got.shape)} against {want.dtype}{list(want.shape)}"
    if want.dtype.kind == "f":
        rtol, atol = (4e-3, 1e-3) if want.dtype == np.float16 else (1e-3, 1e-5)
        scale = float(np.abs(want[np.isfinite(want)]).max(initial=0))
        wrong = ~np.isclose(got.astype(float), want.astype(float), rtol, atol * min(scale, 10) + 1e-7, equal_nan=True)
    else:
        wrong = got != want
    if not wrong.any():
        return ""
    return f"{wrong.sum()} of {wrong.size} differ, first {got[wrong][0]!s} against {want[wrong][0]!s}"


def first_difference(got: Path, want: Path) -> str:
    with np.load(got) as ours, np.load(want) as theirs:
        found = (difference(ours[name], theirs[name]) if name in ours else f"no output {name}" for name in theirs)
        return next(filter(None, found), "")


def compare(place: Path) -> str:
    """Empty if graphstep agrees with OpenVINO; otherwise how it differs, and whom the source's outputs side with."""
    ours, theirs, source = (place / f"{stem}.npz" for stem in ("graphstep", "openvino", "source"))
    feeds = ["--inputs", str(place / "inputs.npz")] if np.load(place / "inputs.npz").files else []
    command = [PROGRAM, "run", str(place / "model.xml"), *feeds, "--threads", "1", "--save-outputs", str(ours)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=SECONDS_PER_CASE)
    if done.returncode != 0:
        return f"exit {done.returncode}: {done.stderr.strip()[-200:]}"
    found = first_difference(ours, theirs)
    if found and np.load(source).files:
        right = [side.stem for side in (ours, theirs) if not first_difference(side, source)]
        return f"{found}; ONNX sides with {' and '.join(right) or 'neither'}"
    return found


def known_causes() -> dict[str, str]:
    """In the file, a line that starts with # gives the cause of the cases below it."""
    causes, cause = {}, ""
    for line in CAUSES.read_text().splitlines():
        if line.startswith("#"):
            cause = line.lstrip("# ")
        elif line:
            causes[line] = cause
    return causes


def report(cases: Cases, results: dict[str, str]) -> bool:
    causes = known_causes()
    by_cause = defaultdict(list)
    for name, found in results.items():
        if found:
            by_cause[causes.get(name, "Unexplained")].append(f"  {name}: {found}")
    for cause, lines in by_cause.items():
        print(f"{cause} ({len(lines)})", *lines, sep="\n")
    agreed = [name for name, found in results.items() if not found]
    total, ran, agree = (Counter(name.split("/")[0] for name in names) for names in (cases, results, agreed))
    for group in total:
        print(f"{group}: {agree[group]} of {ran[group]} agree; OpenVINO refuses {total[group] - ran[group]}")
    print(
        f"OpenVINO {openvino().__version__}: {len(agreed)} of {len(results)}, {len(agreed) / max(len(results), 1):.1%}"
    )
    return "Unexplained" not in by_cause and len(agreed) >= max(TARGET * len(results), 1)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path, help="searched for model.onnx with an inputs.npz beside it")
    parser.add_argument("--only", default="", help="the cases whose name holds this text")
    parser.add_argument("--quick", action="store_true", help="a few cases for each operator")
    parser.add_argument("--failed", action="store_true", help="keep the verdict of cases that agreed last time")
    parser.add_argument("--fresh", action="store_true", help="convert and run in OpenVINO again")
    arguments = parser.parse_args()
    cases = {name: build for name, build in all_cases(arguments.folders).items() if arguments.only in name}
    cases = sample(cases) if arguments.quick else cases
    cache = ROOT / "build/openvino-agreement" / openvino().__version__.split("-")[0]
    for name in cases if arguments.fresh else []:
        shutil.rmtree(cache / name, ignore_errors=True)
    while any(unrecorded(cases, cache)):  # Some cases crash OpenVINO, so it runs in a child, one at a time.
        child = multiprocessing.get_context("fork").Process(target=record_until_crash, args=(cases, cache))
        child.start()
        child.join()
        if child.exitcode == 1:
            return 2
    results = {}
    for name in cases:
        verdict = cache / name / "verdict.json"
        if (cache / name / "openvino.npz").exists():
            if not (arguments.failed and verdict.exists() and not json.loads(verdict.read_text())):
                verdict.write_text(json.dumps(compare(cache / name)))
            results[name] = json.loads(verdict.read_text())
    return 0 if report(cases, results) else 1


if __name__ == "__main__":
    sys.exit(main())
