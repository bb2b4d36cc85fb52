"""Runs a one-node ONNX model in graphstep and in ONNX Runtime, and compares the two."""

import os
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import helper, numpy_helper

PROGRAM = os.environ.get("GRAPHSTEP", str(Path(__file__).parents[2] / "build/release/bin/graphstep"))
DOMAINS = {"ms": "com.microsoft", "ml": "ai.onnx.ml"}


class Random:
    """Seeded arrays. Each test file has its own, so its values do not depend on which files are collected."""

    def __init__(self):
        self.rng = np.random.default_rng(0)

    def floats(self, *shape, dtype=np.float32):
        return self.rng.standard_normal(shape).astype(dtype)

    def positive(self, *shape, scale=1.0):
        return np.asarray(self.rng.uniform(0.5, 1.5, shape) * scale, np.float32)

    def integers(self, low, high, *shape, dtype=np.int64):
        return self.rng.integers(low, high, shape).astype(dtype)

    def u8(self, *shape):
        return self.integers(0, 256, *shape, dtype=np.uint8)

    def i8(self, *shape):
        # Without VNNI, ONNX Runtime saturates sums of two products at 16 bits; weights this small stay clear of that.
        return self.integers(-60, 60, *shape, dtype=np.int8)


@dataclass
class Node:
    op: str
    inputs: list
    attributes: dict = field(default_factory=dict)
    outputs: int = 1
    opset: int = 21
    atol: float = 2e-5

    def model(self):
        prefix, _, name = self.op.rpartition(".")
        names = ["" if value is None else f"in{i}" for i, value in enumerate(self.inputs)]
        weights = [numpy_helper.from_array(np.asarray(v), n) for n, v in zip(names, self.inputs, strict=True) if n]
        results = [f"out{i}" for i in range(self.outputs)]
        made = helper.make_node(name, names, results, domain=DOMAINS.get(prefix, ""), **self.attributes)
        graph = helper.make_graph([made], "g", [], [onnx.ValueInfoProto(name=n) for n in results], weights)
        opsets = {"": self.opset, "com.microsoft": 1, "ai.onnx.ml": 3}
        return helper.make_model(graph, opset_imports=[helper.make_opsetid(*o) for o in opsets.items()], ir_version=10)


def node(op, *inputs, outputs=1, opset=21, atol=2e-5, **attributes):
    """A test parameter. `op` may begin with "ms." or "ml."; None skips an input; `opset_` is an attribute."""
    attributes = {name.rstrip("_"): value for name, value in attributes.items()}
    return pytest.param(Node(op, list(inputs), attributes, outputs, opset, atol), id=op)


def run_graphstep(case, folder, *options):
    onnx.save(case.model(), folder / "model.onnx")
    command = [PROGRAM, "run", folder / "model.onnx", "--save-outputs", folder / "out.npz", *options]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert done.returncode == 0, done.stderr
    with np.load(folder / "out.npz") as saved:
        return [saved[f"out{i}"] for i in range(case.outputs)]


def check_against_onnxruntime(case, folder):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    expected = onnxruntime.InferenceSession(case.model().SerializeToString(), options).run(None, {})
    for got, want in zip(run_graphstep(case, folder), expected, strict=True):
        assert got.shape == want.shape
        if want.dtype.kind == "O":
            assert got.tolist() == want.tolist()
        else:
            assert got.dtype == want.dtype
            rtol = 1e-4 if want.dtype.kind == "f" else 0
            np.testing.assert_allclose(got.astype(np.float64), want.astype(np.float64), rtol, case.atol)
