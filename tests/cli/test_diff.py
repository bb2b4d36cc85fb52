"""`graphstep diff` on a small network and copies of it with one known fault."""

import base64
import io
import json
import random

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper
from onnxruntime.quantization import CalibrationDataReader, QuantFormat, quantize_static
from onnxruntime.transformers.float16 import convert_float_to_float16
from program import DOUBLING_LOOP, feed, graphstep, onnxruntime_tensors, parse, report, save

NETWORK = """g (float[1,3,8,8] x) => (float[1,8] y) <int64[2] rows = {8, 16}, float half = {0.5}> {
    [conv1] c1 = Conv<pads = [1, 1, 1, 1]>(x, w1, b1)
    [relu] r = Relu(c1)
    [conv2] c2 = Conv<pads = [1, 1, 1, 1]>(r, w2, b2)
    [skip] s = Sub(c2, r)
    [pool] p = AveragePool<kernel_shape = [3, 3], pads = [1, 1, 1, 1], strides = [2, 2]>(s)
    [flat] f = Reshape(p, rows)
    [mix] m = MatMul(f, square)
    [scale] h = Mul(m, half)
    [soft] a = Softmax<axis = -1>(h)
    [tanh] t = Tanh(a)
    [head] z = MatMul(t, column)
    [out] y = Transpose(z)
}"""
SHAPES = {"w1": (8, 3, 3, 3), "b1": (8,), "w2": (8, 8, 3, 3), "b2": (8,), "square": (16, 16), "column": (16, 1)}
RNG = np.random.default_rng(0)
WEIGHTS = {name: RNG.normal(0, 0.3, shape).astype(np.float32) for name, shape in SHAPES.items()}
X = RNG.standard_normal((1, 3, 8, 8)).astype(np.float32)


def network(*edits, **weights):
    text = NETWORK
    for old, new in edits:
        assert old in text
        text = text.replace(old, new)
    model = parse(text)
    model.graph.initializer.extend(numpy_helper.from_array(array, name) for name, array in (WEIGHTS | weights).items())
    return model


def scrambled(model):
    """Inner tensors get meaningless names; nodes keep theirs, so that a test can tell them."""
    inner = [name for node in model.graph.node for name in node.output if name != "y"]
    names = dict(zip(inner, map(str, random.Random(0).sample(range(1000), len(inner))), strict=True))
    for node in model.graph.node:
        node.input[:], node.output[:] = ([names.get(name, name) for name in side] for side in (node.input, node.output))
    return model


def diff(folder, b, *options, a=None, code=1, x=X):
    other = save(folder, b, "b.onnx") if isinstance(b, onnx.ModelProto | str) else b
    return report("diff", save(folder, a or network(), "a.onnx"), other, *feed(folder, x=x), *options, code=code)


def without_channel(weight):
    return weight * (np.arange(8) != 5).reshape(8, 1, 1, 1).astype(np.float32)


FAULTS = {
    "attribute": (network(("axis = -1", "axis = 0")), "soft", "axis is 1 in A and 0 in B"),
    "border": (network(("strides = [2, 2]", "strides = [2, 2], count_include_pad = 1")), "pool", "only the border"),
    "transposed": (network(square=WEIGHTS["square"].T.copy()), "mix", "'square' [16,16] is transposed"),
    "swapped": (network(("Sub(c2, r)", "Sub(r, c2)")), "skip", "are swapped"),
    "wrong edge": (network(("Sub(c2, r)", "Sub(c2, c1)")), "skip", "where A reads 'r'"),
    "constant": (network(("half = {0.5}", "half = {0.505}")), "scale", "B is 1.01 times A"),
    "offset": (network(b2=WEIGHTS["b2"] + np.float32(0.25)), "conv2", "B is A plus 0.25"),
    "channel": (network(w2=without_channel(WEIGHTS["w2"])), "conv2", "only channel 5 differs"),
    "operator": (network(("Tanh(a)", "Sigmoid(a)")), "tanh", "computes Sigmoid where A computes Tanh"),
}


@pytest.mark.parametrize("rename", [lambda model: model, scrambled], ids=["named", "scrambled"])
@pytest.mark.parametrize("fault", FAULTS)
def test_one_fault_is_named_with_its_reason(tmp_path, fault, rename):
    model, node, words = FAULTS[fault]
    result = diff(tmp_path, rename(onnx.ModelProto.FromString(model.SerializeToString())))
    assert [culprit["b"] for culprit in result["culprits"]] == [[node]]
    assert words in result["culprit"]["reason"]
    assert result["pairs"][-1]["status"] == "inherited" and result["unchecked"] == {"a": [], "b": []}


def test_several_faults_are_listed_in_order(tmp_path):
    result = diff(tmp_path, scrambled(network(("axis = -1", "axis = 0"), b1=WEIGHTS["b1"] * 2)))
    assert [culprit["b"] for culprit in result["culprits"]] == [["conv1"], ["soft"]]


def test_a_scale_folded_under_an_old_name_is_no_fault(tmp_path):
    folded = network(("Mul(m, half)", "Identity(m)"), square=WEIGHTS["square"] / 2)
    assert diff(tmp_path, folded, code=0)["verdict"] == "match"


def test_one_wrong_element_in_a_large_tensor_is_no_match(tmp_path):
    model = parse("g (float[1000000] x) => (float[1000000] y) { [add] y = Add(x, w) }")
    other = onnx.ModelProto.FromString(model.SerializeToString())
    weight = np.zeros(1_000_000, np.float32)
    model.graph.initializer.append(numpy_helper.from_array(weight, "w"))
    weight[77] = 0.05
    other.graph.initializer.append(numpy_helper.from_array(weight, "w"))
    assert "[77]" in diff(tmp_path, other, a=model, x=np.ones(1_000_000, np.float32))["culprit"]["reason"]


def test_float16_matches_until_it_overflows(tmp_path):
    half = convert_float_to_float16(network(), keep_io_types=True)
    result = diff(tmp_path, half, code=0)
    ranked = [result["pairs"][index] for index in result["precision_ranking"]]
    effects = [pair["effect"] for pair in ranked]
    assert effects == sorted(effects, reverse=True) and 1e-4 < max(pair["local_error"] for pair in ranked) < 2e-3
    assert diff(tmp_path, half, "--rtol", 1e-6, "--atol", 1e-7)["verdict"] == "diverge"
    culprit = diff(tmp_path, half, x=X * 15000)["culprit"]
    assert "float16 overflow" in culprit["reason"] and culprit["b"][0].startswith("conv")


@pytest.mark.parametrize("form", [QuantFormat.QDQ, QuantFormat.QOperator])
def test_int8_matches_until_a_scale_is_wrong(tmp_path, form):
    class Calibration(CalibrationDataReader):
        batches = iter([{"x": X}])

        def get_next(self):
            return next(self.batches, None)

    quantize_static(
        save(tmp_path, network()), tmp_path / "q.onnx", Calibration(), form, op_types_to_quantize=["Conv", "Relu"]
    )
    result = diff(tmp_path, tmp_path / "q.onnx", code=0)
    assert 25 < result["pairs"][result["precision_ranking"][0]]["local_db"] < 50
    model = onnx.load(tmp_path / "q.onnx")
    scale = next(tensor for tensor in model.graph.initializer if tensor.name == "w2_scale")
    scale.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(scale) * np.float32(1.5), scale.name))
    result = diff(tmp_path, model)
    assert [culprit["a"] for culprit in result["culprits"]] == [["conv2"]]


def test_a_fault_in_a_loop_is_found_in_its_iteration(tmp_path):
    late = DOUBLING_LOOP.replace(
        "[add] sum = Add(doubled, x)", "[cap] low = Min(doubled, most)  [add] sum = Add(low, x)"
    )
    result = diff(
        tmp_path, late.replace("two = {2}", "two = {2}, float most = {40}"), a=DOUBLING_LOOP, x=np.float32([1, 2, 3])
    )
    assert len(result["culprits"]) == 1 and "cap" in result["culprit"]["b"]
    assert result["pairs"][result["culprit"]["pair"]]["frames"]["b"][0]["iteration"] == 2


def npy(array):
    stream = io.BytesIO()
    np.save(stream, array)
    return stream.getvalue()


@pytest.mark.parametrize("form", ["npz", "npy folder", "pb folder", "polygraphy"])
def test_dumps(tmp_path, form):
    tensors = onnxruntime_tensors(network(("Relu(c1)", "Abs(c1)")), {"x": X})
    path = tmp_path / "dump.npz" if form == "npz" else tmp_path / "dump"
    if form == "npz":
        np.savez(path, **tensors)
    elif form == "polygraphy":
        outputs = {
            name: {"values": {"array": base64.b64encode(npy(array)).decode()}} for name, array in tensors.items()
        }
        path.write_text(json.dumps({"lst": [["onnxrt-runner", [{"outputs": outputs}]]]}, indent=4))
    else:
        path.mkdir()
        for number, (name, array) in enumerate(tensors.items()):
            if form == "npy folder":
                np.save(path / name, array)
            else:
                onnx.save_tensor(numpy_helper.from_array(array, name), path / f"{number}.pb")
    result = diff(tmp_path, path)
    assert [(culprit["a"], culprit["b"]) for culprit in result["culprits"]] == [(["relu"], ["r"])]
    assert "does not hold the input" in graphstep("diff", tmp_path / "a.onnx", path, code=2).stderr


@pytest.mark.parametrize("options", [[], ["--trace-tensors"]])
def test_traces(tmp_path, options):
    for model, code in ((network(), 0), (network(("Relu(c1)", "Abs(c1)")), 1)):
        graphstep("run", save(tmp_path, model), *feed(tmp_path, x=X), "--trace", tmp_path / "t.json", *options)
        assert [culprit["a"] for culprit in diff(tmp_path, tmp_path / "t.json", code=code)["culprits"]] == [
            ["relu"]
        ] * code


def test_a_mask_that_b_lacks_does_not_pair_with_the_view_that_has_its_name(tmp_path):
    head = (
        "g (float[2,4] x, bool[2] keep) => (float[2,1,4] y) <int64[1] one = {1}, int64[2] two = {1, 2}> { t = Tanh(x)"
    )
    a = (
        head
        + " view = Unsqueeze(keep, two) view_1 = Unsqueeze(t, one) e = Exp(view_1) [mask] y = Where(view, e, view_1) }"
    )
    b = head + " view = Unsqueeze(t, one) y = Exp(view) }"
    given = feed(tmp_path, x=np.linspace(-1, 1, 8, dtype=np.float32).reshape(2, 4), keep=np.array([True, False]))
    result = report("diff", save(tmp_path, a, "a.onnx"), save(tmp_path, b, "b.onnx"), *given, code=1)
    assert len(result["culprits"]) == 1 and "mask" in result["culprit"]["a"]


def test_a_layer_that_took_in_a_normalisation_is_not_blamed_for_a_fault_after_it(tmp_path):
    head = "g (float[8,3] x) => (float[8,3] y) <float[3] zero = {0, 0, 0}, float[3] one = {1, 1, 1}, float[3,3] w = %s"
    a = (
        head % "{1, 2, 3, -4, 5, 6, 7, 8, -9}"
        + """, float[3] scale = {4, 0.25, -2}, float[3] shift = {9, -3, 20}> {
        h = MatMul(x, w) n = BatchNormalization<epsilon = 0.0>(h, scale, shift, zero, one) y = Relu(n) }"""
    )
    b = head % "{4, 0.5, -6, -16, 1.25, -12, 28, 2, 18}" + "> { h = MatMul(x, w) [bias] n = Add(h, zero) y = Relu(n) }"
    result = report("diff", save(tmp_path, a, "a.onnx"), save(tmp_path, b, "b.onnx"), code=1)
    assert len(result["culprits"]) == 1 and "bias" in result["culprit"]["b"]


def test_a_wrong_scale_shows_in_an_integer_layer_that_is_mostly_zero(tmp_path):
    rng = np.random.default_rng(3)
    codes, bias = rng.integers(-127, 128, (16, 16, 1, 1)).astype(np.int8), np.full(16, -8000, np.int32)
    x = rng.integers(-100, 100, (1, 16, 24, 24)).astype(np.float32) / 50
    head = "g (float[1,16,24,24] x) => (float[1,16,24,24] y)"
    a = parse(head + "{ c = Conv(x, w, bias) y = Relu(c) }")
    a.graph.initializer.extend(
        numpy_helper.from_array(array.astype(np.float32), name)
        for name, array in (("w", codes / 200), ("bias", bias / 1e4))
    )

    def quantised(gain):
        b = parse(
            head
            + f"""<float s = {{0.02}}, float sw = {{{gain / 200}}}, float sy = {{0.06}},
                int8 z = {{0}}, int8 low = {{-128}}> {{
                q = QuantizeLinear(x, s, z) [conv] c = QLinearConv(q, s, z, w, sw, z, sy, low, bias)
                y = DequantizeLinear(c, sy, low) }}"""
        )
        b.graph.initializer.extend([numpy_helper.from_array(codes, "w"), numpy_helper.from_array(bias, "bias")])
        return save(tmp_path, b, "b.onnx")

    given = feed(tmp_path, x=x)
    assert report("diff", save(tmp_path, a, "a.onnx"), quantised(1), *given)["verdict"] == "match"
    assert "conv" in report("diff", tmp_path / "a.onnx", quantised(1.06), *given, code=1)["culprit"]["b"]


def test_without_numbers_there_is_no_match(tmp_path):
    result = diff(
        tmp_path, network(("Conv<pads = [1, 1, 1, 1]>(x,", "custom.Conv(x,"), ("axis = -1", "axis = 0")), code=3
    )
    assert result["verdict"] == "inconclusive"
    assert [change["details"] for change in result["changes"]] == [
        ["the operator is Conv-17 in A and custom Conv-1 in B"],
        ["axis is -1 in A and 0 in B"],
    ]
    np.savez(tmp_path / "dump.npz", unrelated=X)
    assert diff(tmp_path, tmp_path / "dump.npz", code=3)["unchecked"]["b"] == ["unrelated"]


def test_a_node_that_fails_in_b_is_the_culprit(tmp_path):
    assert diff(tmp_path, network(("rows = {8, 16}", "rows = {8, 15}")))["culprit"]["b"] == ["flat"]


def test_inputs_that_cannot_be_matched_need_a_map(tmp_path):
    a = save(tmp_path, "g (float[4] x, float[4] u) => (float[4] y) { y = Neg(x) }", "a.onnx")
    b = save(tmp_path, "g (float[4] v) => (float[4] z) { z = Neg(v) }", "b.onnx")
    message = graphstep("diff", a, b, code=2).stderr
    assert all(words in message for words in ("'x' f32[4], 'u' f32[4]", "'v' f32[4]", '{"x": "v"}'))
    (tmp_path / "map.json").write_text('{"x": "v"}', encoding="utf-8-sig")
    graphstep("diff", a, b, "--map", tmp_path / "map.json")


def test_the_html_report_keeps_names_as_text(tmp_path):
    model = network(("Tanh(a)", "Sigmoid(a)"))
    model.graph.node[9].CopyFrom(helper.make_node("Sigmoid", ["a"], ["t"], "<script>x</script>"))
    diff(tmp_path, model, "--html", tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text()
    assert "&lt;script&gt;x" in page and "<script" not in page and "http" not in page


def test_a_fault_that_the_output_hides_is_found_without_names(tmp_path):
    hidden = ("[out] y = Transpose(z)", "u = Transpose(z)  v = Abs(u)  [out] y = Sign(v)")
    faulty = scrambled(network(hidden, ("Sub(c2, r)", "Sub(r, c2)")))
    assert diff(tmp_path, faulty, a=network(hidden))["culprit"]["b"] == ["skip"]


def test_a_loop_that_would_never_end_on_the_other_sides_values(tmp_path):
    counting = """g (float x) => (float y) <float stride = {%d}, float goal = {%d}, bool yes = {1}> {
        [size] s = Mul(x, stride)
        [loop] y = Loop("", yes, s) <body = b (int64 i, bool go, float at) => (bool again, float next) {
            next = Add(at, s)  again = %s(next, goal) }> }"""
    b = counting % (-1, -5, "Greater")
    assert diff(tmp_path, b, a=counting % (1, 5, "Less"), x=np.float32(1))["culprit"]["b"] == ["size"]


def test_numbered_names_that_have_slipped_along_a_nodes_outputs(tmp_path):
    parts = """g (float[6] x) => (float[6] y) <int64[3] sizes = {1, 2, 3}> {
        t1 = Neg(x)  t2 = Tanh(t1)  t3 = Exp(t2)  t4 = Sin(t3)  t5 = Cos(t4)  t6 = Neg(t5)  t7 = Exp(t6)  t8 = Sin(t7)
        %s = Split(t8, sizes)  y = Concat<axis = 0>(%s) }"""
    a, b = (parts % (names, names) for names in ("t10, t11, t12", "t11, t12, t13"))
    assert diff(tmp_path, b, a=a, x=np.arange(6, dtype=np.float32), code=0)["verdict"] == "match"


def test_a_default_that_is_spelt_out_is_no_change(tmp_path):
    gate = "g (float[4] x) => (float[4] y) { y = HardSigmoid%s(x) }"
    sides = save(tmp_path, gate % "", "a.onnx"), save(tmp_path, gate % "<beta = 0.5>", "b.onnx")
    assert report("diff", *sides)["changes"] == []


@pytest.mark.parametrize("shape", [(200, 120), (201, 122)], ids=str)
@pytest.mark.parametrize("place", [None, (0, 1), (70, 119), (133, 18), (199, 52)], ids=str)
def test_one_element_of_a_transposed_weight_that_no_input_reaches(tmp_path, shape, place):
    def product(node, weight):
        model = parse(f"g (float[1,{shape[0]}] x) => (float[1,{shape[1]}] y) {{ [mix] y = {node}(x, w) }}")
        model.graph.initializer.append(numpy_helper.from_array(weight, "w"))
        return model

    weight = np.random.default_rng(1).standard_normal(shape, np.float32)
    other, x = weight.copy(), np.ones((1, shape[0]), np.float32)
    if place:
        other[place] += 1
        x[0, place[0]] = 0
    b = product("Gemm<transB = 1>", other.T.copy())
    result = diff(tmp_path, b, a=product("MatMul", weight), x=x, code=1 if place else 0)
    assert not place or f"at [{place[0]},{place[1]}]" in result["culprit"]["reason"]
