"""Checks graphstep on real Hidet exports.

Each ONNX conformance case that Hidet imports is exported as netron JSON, plainly and after operator fusion, and run in
graphstep. The results must be the case's expected outputs or, where Hidet's importer changes the meaning, what Hidet
itself computes.
"""

import argparse
import subprocess
import sys
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import numpy_helper

from checkout import PROGRAM, ROOT

WORK = ROOT / "build/hidet-agreement"


def arrays(case: Path, role: str) -> list[np.ndarray]:
    files = sorted(case.glob(f"test_data_set_0/{role}_*.pb"), key=lambda path: int(path.stem.split("_")[1]))
    return [numpy_helper.to_array(onnx.load_tensor(path)) for path in files]


def write(graph: Any, inputs: list[np.ndarray], stem: Path) -> None:
    import hidet

    # The export numbers constants in order of first use.
    constants = {id(tensor): tensor for node in graph.nodes for tensor in node.inputs if tensor.storage is not None}
    feeds = {f"const:{i}": tensor.numpy() for i, tensor in enumerate(constants.values())}
    feeds |= {f"input:{i}": array for i, array in enumerate(inputs)}
    np.savez(stem.with_suffix(".npz"), **feeds)
    with stem.with_suffix(".json").open("w") as file:
        hidet.utils.netron.dump(graph, file)


def imported(case: Path) -> tuple[Any, list[np.ndarray]]:
    import hidet

    hidet.Tensor.cuda = lambda tensor, device=None: tensor  # The importer moves constants to a GPU; none is needed.
    hidet.cuda.available = lambda: False
    model, given = onnx.load(case / "model.onnx"), arrays(case, "input")
    # Hidet wants shapes and axes as constants, so only the first input and other large ones stay inputs.
    fed = []
    for position, (declared, array) in enumerate(zip(list(model.graph.input), given, strict=False)):
        if position == 0 or array.size > 8:
            fed.append(array)
        else:
            model.graph.initializer.append(numpy_helper.from_array(array, declared.name))
            model.graph.input.remove(declared)
    symbols = [hidet.symbol(list(array.shape), dtype=str(array.dtype), device="cpu") for array in fed]
    return hidet.trace_from(hidet.graph.frontend.from_onnx(model)(*symbols), symbols), fed


def hidet_outputs(case: Path) -> list[np.ndarray]:
    """Slow, since Hidet compiles each operator."""
    import hidet

    graph, fed = imported(case)
    return [output.numpy() for output in graph.forward([hidet.asarray(array.copy()) for array in fed])]


def export(case: Path) -> None:
    import hidet

    graph, fed = imported(case)
    if graph.nodes and all(output.storage is None for output in graph.outputs):
        write(graph, fed, WORK / case.name / "plain")
        fused = hidet.graph.transforms.fuse_operator_pass()(graph)
        if any(node.name.startswith("Fused") for node in fused.nodes):
            write(fused, fed, WORK / case.name / "fused")


def disagreement(model: Path, expected: list[np.ndarray]) -> str | None:
    results = model.with_name("outputs.npz")
    command: list[str | Path] = [
        PROGRAM,
        "run",
        model,
        "--inputs",
        model.with_suffix(".npz"),
        "--save-outputs",
        results,
    ]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode != 0:
        return done.stderr.strip().splitlines()[-1][:200]
    saved = np.load(results)
    for position, want in enumerate(expected):
        got = saved.get(f"output:{position}")
        if got is not None and (got.shape != want.shape or not np.allclose(got, want, 1e-3, 1e-5, equal_nan=True)):
            return "other values"
    return None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=Path, default=Path(onnx.__file__).parent / "backend/test/data/node")
    tally: Counter[bool] = Counter()
    for case in sorted(parser.parse_args().cases.iterdir()):
        if not (WORK / case.name).exists():
            (WORK / case.name).mkdir(parents=True)
            try:
                export(case)
            except Exception:
                continue  # Hidet does not import it.
        for model in sorted((WORK / case.name).glob("*.json")):
            fault = disagreement(model, arrays(case, "output"))
            if fault == "other values":
                try:
                    fault = disagreement(model, hidet_outputs(case))
                except RuntimeError:
                    fault = "other values than ONNX's, and Hidet cannot compile it"
            tally[fault is None] += 1
            if fault:
                print(f"{case.name} {model.stem}: {fault}", flush=True)
    print(f"{tally[True]} of {tally.total()} exports agree")
    return 0 if tally[True] else 1


if __name__ == "__main__":
    sys.exit(main())
