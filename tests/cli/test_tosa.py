"""TOSA graphs as JSON. Expected integers are worked out here from the operators' definitions."""

import json
import re

import numpy as np
import pytest
from onnx import numpy_helper
from program import feed, graphstep, outputs_of, parse, report

TYPES = {"int8": "INT8", "int16": "INT16", "int32": "INT32", "float32": "FP32", "bool": "BOOL"}
I8 = np.arange(-128, 128, dtype=np.int8)


def block(name, inputs, outputs, operators, tensors):
    """Each tensor is given as an array. Those that are neither inputs nor made by an operator are constants."""
    made = {*inputs, *(output for operator in operators for output in operator["outputs"])}
    constants = [key for key in tensors if key not in made]
    declared = [
        {"name": key, "shape": array.shape, "type": TYPES[array.dtype.name]}
        | ({"data": list(array.tobytes())} if key in constants else {})
        for key, array in tensors.items()
    ]
    operators = [*(operator("CONST", [], [key]) for key in constants), *operators]
    content = {"name": name, "operators": operators, "tensors": declared, "inputs": inputs, "outputs": outputs}
    return {"name": name, "blocks": [content]}


def operator(op, inputs, outputs, **attributes):
    table = op.title().replace("_", "") + "Attribute"
    return {"op": op, "attribute_type": table, "attribute": attributes, "inputs": inputs, "outputs": outputs}


def save(folder, *regions, minor=0, draft=False):
    version = {"_major": 1, "_minor": minor, "_patch": 0, "_draft": draft}
    (folder / "model.json").write_text(json.dumps({"version": version, "regions": regions}, indent=1))
    return folder / "model.json"


def single(folder, op, x, y, constants=(), **attributes):
    named = {f"c{i}": array for i, array in enumerate(constants)}
    node = operator(op, ["x", *named], ["y"], **attributes)
    return save(folder, block("main", ["x"], ["y"], [node], {"x": x, "y": y} | named))


def check(folder, op, x, wanted, constants=(), **attributes):
    got = outputs_of(folder, single(folder, op, x, wanted, constants, **attributes), *feed(folder, x=x))["y"]
    np.testing.assert_array_equal(got, wanted, strict=True)


@pytest.mark.parametrize("mode", ["SINGLE_ROUND", "DOUBLE_ROUND"])
def test_rescale(tmp_path, mode):
    x, multiplier, shift, zero = np.arange(-3000, 3000, dtype=np.int32), 1518500250, 35, -7
    half = 2 ** (shift - 1) + (np.where(x >= 0, 2**30, -(2**30)) if mode == "DOUBLE_ROUND" else 0)
    wanted = np.clip(((x.astype(np.int64) * multiplier + half) >> shift) + zero, -128, 127).astype(np.int8)
    constants = np.int32([multiplier]), np.int8([shift]), np.int32([0]), np.int8([zero])
    check(tmp_path, "RESCALE", x, wanted, constants, scale32=True, rounding_mode=mode)


def test_tables(tmp_path):
    rng = np.random.default_rng(0)
    small, large = rng.permutation(I8), rng.integers(-9999, 9999, 513).astype(np.int16)
    check(tmp_path, "TABLE", I8, small, [small])
    x = np.int16([-32768, -129, -1, 0, 127, 128, 32767])
    at, wide = (x.astype(np.int32) + 32768) >> 7, large.astype(np.int32)
    check(tmp_path, "TABLE", x, wide[at] * 128 + (wide[at + 1] - wide[at]) * (x & 127), [large])


def test_an_average_leaves_padding_out_and_rounds(tmp_path):
    x, wanted = np.int8([10, 20, -35]).reshape(1, 1, 3, 1), np.int8([15, -2, -8]).reshape(1, 1, 3, 1)
    window = {"kernel": [1, 3], "stride": [1, 1], "pad": [0, 0, 1, 1], "acc_type": "INT32"}
    check(tmp_path, "AVG_POOL2D", x, wanted, [np.int8([0])] * 2, **window)


def test_a_cast_rounds_to_even_and_saturates(tmp_path):
    check(tmp_path, "CAST", np.float32([0.5, 1.5, -2.5, 300, -300]), np.int8([0, 2, -2, 127, -128]))


def test_a_loop_is_stepped_through(tmp_path):
    number, flag = np.int32([0]), np.array([False])
    loop = operator("WHILE_LOOP", ["x"], ["y"], cond_graph="test", body_graph="twice")
    below = operator("GREATER", ["most", "a"], ["go"])
    path = save(
        tmp_path,
        block("main", ["x"], ["y"], [loop], {"x": number, "y": number}),
        block("test", ["a"], ["go"], [below], {"a": number, "most": np.int32([40]), "go": flag}),
        block("twice", ["b"], ["c"], [operator("ADD", ["b", "b"], ["c"])], {"b": number, "c": number}),
    )
    got = outputs_of(tmp_path, path, *feed(tmp_path, x=np.int32([3])), "--trace", tmp_path / "t.json")
    steps = json.loads((tmp_path / "t.json").read_text())["steps"]
    assert got["y"].tolist() == [48]
    assert [step["outputs"][0]["stats"]["max"] for step in steps if step["op"] == "ADD"] == [6, 12, 24, 48]


def test_unquoted_keys_and_a_test_folder(tmp_path):
    x = np.float32([-1, 2])
    path = single(tmp_path, "ABS", x, x)
    path.write_text(re.sub(r'"(\w+)":', r"\1:", path.read_text()))
    np.save(tmp_path / "x.npy", x)
    case = {"tosa_file": "model.json", "ifm_name": ["x"], "ifm_file": ["x.npy"]}
    (tmp_path / "desc.json").write_text(json.dumps(case))
    assert outputs_of(tmp_path, tmp_path / "desc.json")["y"].tolist() == [1, 2]
    (tmp_path / "inner").mkdir()
    (tmp_path / "inner/desc.json").write_text(json.dumps(case | {"tosa_file": "../model.json"}))
    assert "does not stay inside" in graphstep("info", tmp_path / "inner/desc.json", code=2).stderr


@pytest.mark.parametrize(
    ("op", "constants", "result", "words"),
    [
        ("ADD", [np.int32([[1]])], np.int32([1]), "rank"),
        ("ADD", [np.float32([1])], np.int32([1]), "is f32"),
        ("ADD", [np.int32([1])] * 2, np.int32([1]), "takes 2 inputs"),
        ("ABS", [], np.int32([1, 1]), "declared as i32[2]"),
        ("NEGATE", [np.int32([3]), np.int32([0])], np.int32([1]), "must be 0"),
    ],
)
def test_an_invalid_graph_opens_and_is_not_run(tmp_path, op, constants, result, words):
    path = single(tmp_path, op, np.int32([1]), result, constants)
    (fault,) = (entry for entry in report("check", path, code=1)["diagnostics"] if entry["severity"] == "error")
    assert fault["node"].startswith(op) and words in fault["message"]
    assert report("info", path)["format"] == "tosa"
    graphstep("run", path, code=2 if "takes" in words else 1)


def test_only_a_draft_may_have_a_shift_of_rank_0(tmp_path):
    x = np.int32([6])
    region = block(
        "main", ["x"], ["y"], [operator("MUL", ["x", "x", "s"], ["y"])], {"x": x, "y": x, "s": np.array(2, np.int8)}
    )
    assert outputs_of(tmp_path, save(tmp_path, region, draft=True), *feed(tmp_path, x=x))["y"].tolist() == [9]
    assert "rank 1" in graphstep("check", save(tmp_path, region), code=1).stdout


def test_an_unknown_operator_leaves_the_rest_open(tmp_path):
    path = single(tmp_path, "FROBNICATE", I8, I8)
    assert not report("info", path)["runnable"]
    assert "FROBNICATE" in graphstep("run", path, code=2).stderr


def test_an_eight_bit_infinity_survives_a_pool(tmp_path):
    x, y = (
        np.float32([np.inf, 1, -np.inf, -np.inf]).reshape(1, 1, 4, 1),
        np.float32([np.inf, -np.inf]).reshape(1, 1, 2, 1),
    )
    pool = operator("MAX_POOL2D", ["a"], ["b"], kernel=[1, 2], stride=[1, 2], pad=[0] * 4, nan_mode="PROPAGATE")
    nodes = [operator("CAST", ["x"], ["a"]), pool, operator("CAST", ["b"], ["y"])]
    region = block("main", ["x"], ["y"], nodes, {"x": x, "y": y, "a": x, "b": y})
    for tensor in region["blocks"][0]["tensors"][2:]:
        tensor["type"] = "FP8E5M2"
    np.testing.assert_array_equal(outputs_of(tmp_path, save(tmp_path, region), *feed(tmp_path, x=x))["y"], y)


@pytest.mark.parametrize("activation", ["TANH", "SIGMOID"])
def test_a_diff_against_onnx_sees_through_the_layout(tmp_path, activation):
    weight = np.random.default_rng(0).standard_normal((4, 3, 3, 3), np.float32)
    model = parse("g (float[1,3,8,6] x) => (float[1,4,8,6] y) { c = Conv<pads = [1, 1, 1, 1]>(x, w)  y = Tanh(c) }")
    model.graph.initializer.append(numpy_helper.from_array(weight, "w"))
    (tmp_path / "model.onnx").write_bytes(model.SerializeToString())
    window = {"pad": [1] * 4, "stride": [1, 1], "dilation": [1, 1], "acc_type": "FP32"}
    nodes = [operator("CONV2D", ["i", "k", "b", "z", "z"], ["h"], **window), operator(activation, ["h"], ["o"])]
    shapes = {"i": (1, 8, 6, 3), "b": 4, "z": 1, "h": (1, 8, 6, 4), "o": (1, 8, 6, 4)}
    tensors = {name: np.zeros(shape, np.float32) for name, shape in shapes.items()} | {
        "k": weight.transpose(0, 2, 3, 1)
    }
    path = save(tmp_path, block("main", ["i"], ["o"], nodes, tensors))
    result = report("diff", tmp_path / "model.onnx", path, code=int(activation != "TANH"))
    assert [culprit["b"] for culprit in result["culprits"]] == ([] if activation == "TANH" else [["SIGMOID#4"]])
