"""Hidet's netron JSON. Expected values are NumPy's."""

import json

import numpy as np
import pytest
from program import graphstep, outputs_of, report

X = np.random.default_rng(0).standard_normal((2, 6)).astype(np.float32)


def port(name, shape, value=None, dtype="float32"):
    argument = {"name": name, "type": {"dataType": dtype, "shape": {"dimensions": [str(extent) for extent in shape]}}}
    return {"name": "0", "arguments": [argument | ({"initializer": {"value": value}} if value else {})]}


def export(folder, op, shape, computations, attributes=None, constant=None, dtype="float32", rows=2):
    """One node that reads the input as x, and a constant of the given shape and value as w."""
    inputs = [port("input:0", [rows, 6]), *([port("const:0", *constant)] if constant else [])]
    task = [
        "Task(",
        "name: t",
        "parameters:",
        f"x: tensor(float32, [{rows}, 6])",
        f"inputs: [x{', w' * bool(constant)}]",
    ]
    node = {
        "name": f"0_{op}",
        "type": {"name": op, "category": None},
        "inputs": inputs,
        "outputs": [port("0:0", shape, dtype=dtype)],
        "attributes": [{"name": name, "value": value} for name, value in (attributes or {}).items()],
        "description": [*task, "outputs: [y]", "computations:", *computations, "attributes: {}", ")"],
    }
    graph = {"inputs": inputs[:1], "outputs": node["outputs"], "nodes": [node]}
    (folder / "m.json").write_text(json.dumps({"graphs": [graph], "source": "Hidet", "format": "netron"}))
    np.savez(folder / "x.npz", **{"input:0": X})
    return [folder / "m.json", "--inputs", folder / "x.npz"]


@pytest.mark.parametrize(
    ("expression", "wanted"),
    [
        ("(((1 <= v_1) && (v_1 < 7)) ? x[v, (v_1 - 1)] : -inff)", np.pad(X, ((0, 0), (1, 1)), constant_values=-np.inf)),
        ("x[((v_1 / 4) % 2), (((-7) / 2) + 3)]", np.tile(X[[0, 0, 0, 0, 1, 1], 0], (2, 1))),
        ("reduce([2, 6], (i, j) => (x[i, j] * 1e-02f), average)", np.full((2, 1), X.mean() / 100)),
        ("cast(float32, arg_reduce([6], k => x[v, k], max))", X.argmax(1, keepdims=True)),
        ("let(t=generic_exp(x[v, v_1]): (t / (t + half(1.0))))", 1 / (1 + np.exp(-X))),
        ("(!generic_isnan(x[v, v_1]) ? generic_max(x[v, v_1], 0.0f) : 1.0f)", np.maximum(X, 0)),
    ],
)
def test_expressions(tmp_path, expression, wanted):
    arguments = export(
        tmp_path, "Custom", wanted.shape, [f"y: float32{list(wanted.shape)} where y[v, v_1] = {expression}"]
    )
    np.testing.assert_allclose(outputs_of(tmp_path, *arguments)["0:0"], wanted, rtol=1e-6)


def test_a_fused_node_with_a_symbolic_dimension(tmp_path):
    lines = [
        "s: float32[n] where s[v] = reduce([6], (k) => x[v, k], sum)",
        "y: float32[(n * 2)] where y[v] = (s[(v % n)] * w[])",
    ]
    arguments = export(tmp_path, "FusedReduceSum", ["(n * 2)"], lines, constant=([], "0.5"), rows="n")
    np.testing.assert_allclose(outputs_of(tmp_path, *arguments)["0:0"], np.tile(X.sum(1), 2) / 2, rtol=1e-6)


def test_elided_weights_are_given_or_marked_synthetic(tmp_path):
    arguments = export(tmp_path, "Matmul", [2, 2], [], {"transpose_b": "True"}, constant=([2, 6], "<>"))
    assert report("run", *arguments)["synthetic"] == ["const:0"]
    np.savez(tmp_path / "w.npz", **{"const:0": X})
    np.testing.assert_allclose(
        outputs_of(tmp_path, *arguments, "--weights", tmp_path / "w.npz")["0:0"], X @ X.T, rtol=1e-5
    )


@pytest.mark.parametrize(
    ("op", "value", "attributes", "code", "words"),
    [
        ("Attn", "y: float32[2] where y[v] = x[v, 0]", {"is_causal": "True"}, 2, "unsupported operator: Attn"),
        ("AllReduce", "y: float32[2] where y[v] = x[v, 0]", {"comm_id": "0"}, 2, "unsupported operator"),
        ("Scatter", "", {}, 2, "unsupported operator"),
        ("Relu", "y: grid([2], (v) => x[v, 0])", {}, 2, "before September 2022"),
        ("Custom", "y: float32[2] where y[v] = x[v, 6]", {}, 1, "index 6 is outside [0, 5]"),
        ("Custom", "y: float32[2] where y[v] = (x[v, 0] @ 1)", {}, 1, "line 8 of its task, column 37"),
    ],
)
def test_refusals(tmp_path, op, value, attributes, code, words):
    arguments = export(tmp_path, op, [2], [value], attributes)
    assert report("info", arguments[0])["node_count"] == 1
    assert words in graphstep("run", *arguments, code=code).stderr
