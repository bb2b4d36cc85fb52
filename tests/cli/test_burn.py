"""Burn weight tables, alone and against their ONNX model."""

import numpy as np
import pytest
from onnx import numpy_helper
from program import graphstep, parse, report, save

TABLE = """// Generated.
use crate::onnx::{Source::*, Transform::*, Weight};
pub(crate) const WEIGHTS: &[Weight] = &[
    Weight { path: "submodule10.linear2.weight", shape: Some(&[4, 4]), source: Param("/b/MatMul#1", Copy) },
    Weight { path: "submodule2.linear1.weight", shape: Some(&[3, 4]), source: Param("/a/MatMul#1", Copy) },
    Weight {
        path: "submodule2.linear1.bias", // Wrapped by rustfmt.
        shape: None,
        source: Source::Param("a.bias", Transform::Copy),
    },
    Weight { path: "submodule11.linear3.weight", shape: Some(&[4, 4]), source: Param("/c/MatMul#1", Copy) },
    Weight { path: "constant1", shape: Some(&[3]), source: ConstF32(&[f32::NEG_INFINITY, f32::NAN, -1_0.5e-1f32]) },
    Weight { path: "constant2", shape: Some(&[2]), source: ConstBool(&[true, false]) },
    Weight { path: "constant3", shape: Some(&[2, 2]), source: Zeros },
    Weight { path: "pos", shape: Some(&[1, 3, 2]), source: Param("table", CenterRows) },
    Weight { path: "lstm1.gate.weight", shape: Some(&[5, 2]), source: Param("W", RowsT(2, 4)) },
    Weight { path: "lstm1.gate.bias", shape: Some(&[2]), source: Param("B", BiasSum(0, 2, 8, 10)) },
];
"""
SHAPES = {
    "onnx::A": (3, 4),
    "a.bias": (4,),
    "onnx::B": (4, 4),
    "c.weight": (4, 4),
    "table": (1, 7, 2),
    "W": (1, 8, 5),
    "B": (1, 16),
}


@pytest.fixture
def model(tmp_path):
    graph = parse("""g (float[2,3] x) => (float[2,4] y) {
        ["/a/MatMul"] p = MatMul(x, "onnx::A")  ["/a/Add"] q = Add(p, "a.bias")
        ["/b/MatMul"] r = MatMul(q, "onnx::B")  ["/c/MatMul"] y = MatMul(r, "c.weight") }""")
    rng = np.random.default_rng(0)
    graph.graph.initializer.extend(
        numpy_helper.from_array(rng.standard_normal(s, np.float32), n) for n, s in SHAPES.items()
    )
    return save(tmp_path, graph)


def table(folder, old="", new=""):
    assert old in TABLE
    (folder / "weights.rs").write_text(TABLE.replace(old, new))
    return folder / "weights.rs"


def test_every_row_form_is_read_and_resolved(tmp_path, model):
    alone = report("check", table(tmp_path))
    assert (alone["format"], alone["node_count"], alone["diagnostics"]) == ("burn", 10, [])
    (fallback,) = report("check", table(tmp_path), "--against", model)["diagnostics"]
    assert (fallback["severity"], fallback["node"]) == ("note", "submodule11.linear3.weight")
    assert report("diff", model, table(tmp_path))["verdict"] == "match"
    assert "no graph to run" in graphstep("run", table(tmp_path), code=2).stderr


@pytest.mark.parametrize(
    ("old", "new", "row", "words", "node"),
    [
        ("/a/MatMul#1", "/aa/MatMul#1", "submodule2.linear1.weight", "did you mean '/a/MatMul#1'", "/a/MatMul"),
        ("&[3, 4]", "&[4, 3]", "submodule2.linear1.weight", "transposed shape", "/a/MatMul"),
        ("&[3, 4]", "&[3, 5]", "submodule2.linear1.weight", "wrong shape", "/a/MatMul"),
        ("/b/MatMul#1", "c.weight", "submodule10.linear2.weight", "bound twice", "/b/MatMul"),
        ("RowsT(2, 4)", "RowsT(7, 9)", "lstm1.gate.weight", "cannot give", None),
        ("&[1, 3, 2]", "&[1, 4, 2]", "pos", "cannot give", None),
    ],
)
def test_faults_name_their_row_and_their_node(tmp_path, model, old, new, row, words, node):
    path = table(tmp_path, old, new)
    errors = [d for d in report("check", path, "--against", model, code=1)["diagnostics"] if d["severity"] == "error"]
    assert {d["node"] for d in errors} - {None} == {row} and words in errors[0]["message"]
    if node:
        culprit = report("diff", model, path, code=1)["culprit"]
        assert culprit["b"] == [node] and row in culprit["reason"]


@pytest.mark.parametrize(
    ("old", "new", "code", "words"),
    [
        ("CenterRows", "Transpose", 0, "pos: line 15: its transform Transpose"),
        ("&[true, false]", "&[true]", 1, "constant2: line 13: it has 1 value"),
        ('"constant3"', '"constant2"', 1, "given again"),
        ('"pos", shape', '"pos" shape', 1, "line 15: ',' is expected"),
    ],
)
def test_a_bad_row_leaves_the_rest_open(tmp_path, old, new, code, words):
    assert words in graphstep("check", table(tmp_path, old, new), code=code).stdout
    assert report("info", table(tmp_path, old, new))["node_count"] == 10


def test_the_module_tree_is_in_numeric_order(tmp_path):
    graphstep("render", table(tmp_path), "-o", tmp_path / "tree.svg")
    for shown in (graphstep("info", table(tmp_path)).stdout, (tmp_path / "tree.svg").read_text()):
        assert shown.index("submodule2") < shown.index("submodule10") < shown.index("submodule11")
        assert "/b/MatMul#1" in shown
