"""`graphstep repair`. ONNX Runtime's own tools ruin the models, and it judges the repairs on inputs of its own."""

import ast
from functools import partial
from types import SimpleNamespace

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import TensorProto, numpy_helper
from onnxruntime import quantization
from program import feed, graphstep, onnxruntime_tensors, parse, report, save, save_ir

WIDTH = 32
NARROW = (TensorProto.FLOAT16, TensorProto.INT8, TensorProto.UINT8)
LAYERS = """g (float[n,32] x) => (float[n,32] y) {
    [first] a = MatMul(x, w1) [act1] b = Tanh(a)
    [stretch] c = MatMul(b, w2) [shrink] d = MatMul(c, w3) [act2] e = Tanh(d)
    [fourth] f = MatMul(e, w4) [act3] h = Relu(f) [last] y = MatMul(h, w5) }"""
NORMALISED = """g (%(t)s[n,32] x) => (%(t)s[n,32] y) {
    [first] a = MatMul(x, w1) [square] s = Mul(a, a) [mean] m = ReduceMean<axes = [-1]>(s) [root] r = Sqrt(m)
    [divide] b = Div(a, r) [last] y = MatMul(b, w2) }"""


def normal(seed, *shape):
    return np.random.default_rng(seed).standard_normal(shape).astype(np.float32)


def with_weights(graph, opset=17, **weights):
    model = parse(graph, opset)
    del model.opset_import[1:]
    model.graph.initializer.extend(numpy_helper.from_array(value, name) for name, value in weights.items())
    return model


def layers():
    """One channel between `stretch` and `shrink` is 300 times the rest, which no quantiser for a whole tensor bears."""
    weights = {f"w{i}": normal(i, WIDTH, WIDTH) / np.float32(WIDTH**0.5) for i in range(1, 6)}
    weights["w2"][:, 0] *= 300
    weights["w3"][0] /= 300
    return with_weights(LAYERS, **weights)


def normalised(dtype=np.float32, gain=100):
    weights = {"w1": normal(1, WIDTH, WIDTH) * gain, "w2": normal(2, WIDTH, WIDTH)}
    graph = NORMALISED % {"t": "float" if dtype == np.float32 else "float16"}
    return with_weights(graph, **{name: value.astype(dtype) for name, value in weights.items()})


def quantise(a, b, form, **options):
    if form == "dynamic":
        return quantization.quantize_dynamic(a, b, weight_type=quantization.QuantType.QUInt8, **options)
    reader = SimpleNamespace(get_next=partial(next, ({"x": x} for x in normal(7, 16, 16, WIDTH)), None))
    kinds = {"activation_type": quantization.QuantType.QUInt8, "weight_type": quantization.QuantType.QUInt8}
    return quantization.quantize_static(a, b, reader, quantization.QuantFormat[form], **kinds, **options)


def stack(folder, x=None):
    np.savez(folder / "samples.npz", x=normal(8, 12, 16, WIDTH) if x is None else x)
    return ["--samples", folder / "samples.npz"]


def quantised_pair(folder, form="QDQ"):
    a = save(folder, layers(), "a.onnx")
    quantise(a, folder / "b.onnx", form)
    return [a, folder / "b.onnx", *stack(folder)]


def pair(folder, a, b):
    return [save(folder, a, "a.onnx"), save(folder, b, "b.onnx")]


def run(path, **inputs):
    session = onnxruntime.InferenceSession(path)
    halves = {port.name for port in session.get_inputs() if port.type == "tensor(float16)"}
    outputs = session.run(None, {name: x.astype(np.float16) if name in halves else x for name, x in inputs.items()})
    return np.concatenate([np.ravel(output) for output in outputs]).astype(np.float64)


def error(folder, name="fixed.onnx", **inputs):
    inputs = inputs or {"x": normal(99, 50, WIDTH)}
    want, got = run(folder / "a.onnx", **inputs), run(folder / name, **inputs)
    return np.linalg.norm(got - want) / np.linalg.norm(want)


def narrow_elements(path):
    return sum(np.prod(w.dims) for w in onnx.load(path).graph.initializer if w.data_type in NARROW)


def names_read(graph):
    read = {output.name for output in graph.output}
    for node in graph.node:
        read |= {*node.input}.union(*(names_read(attribute.g) for attribute in node.attribute))
    return read


def repair(folder, *arguments):
    """Also checks what holds of every repaired file."""
    before = {path: path.read_bytes() for path in arguments[:2]}
    result = report("repair", *arguments, "-o", folder / "fixed.onnx")
    assert all(path.read_bytes() == content for path, content in before.items())
    onnx.checker.check_model(folder / "fixed.onnx", full_check=True)
    fixed, b = onnx.load(folder / "fixed.onnx").graph, onnx.load(arguments[1]).graph
    assert (list(fixed.input), list(fixed.output)) == (list(b.input), list(b.output))
    read = names_read(fixed)
    assert all(weight.name in read for weight in fixed.initializer)
    assert all(read.intersection(node.output) for node in fixed.node)
    return result


def missed(folder, *arguments):
    result = report("repair", *arguments, "-o", folder / "fixed.onnx", code=1)
    assert (result["outcome"], result["written"]) == ("missed", [])
    assert not (folder / "fixed.onnx").exists()
    return result


@pytest.mark.parametrize("form", ["QDQ", "QOperator", "dynamic"])
def test_a_quantised_model_is_widened_where_it_loses_most(tmp_path, form):
    result = repair(tmp_path, *quantised_pair(tmp_path, form))
    assert error(tmp_path, "b.onnx") > 0.4
    assert error(tmp_path) < 0.1
    assert (result["outcome"], result["widened"]) == ("repaired", ["stretch", "shrink"])
    kept = narrow_elements(tmp_path / "fixed.onnx") / narrow_elements(tmp_path / "b.onnx")
    assert kept > 0.55
    assert result["widened_share"] == pytest.approx(1 - kept, abs=0.01)
    assert result["verification"]["verdict"] == "match"
    assert "runs it" in result["verification"]["onnxruntime"]


@pytest.mark.parametrize("form", ["QDQ", "QOperator", "dynamic"])
def test_the_printed_list_makes_the_quantiser_do_the_same(tmp_path, form):
    lines = graphstep("repair", *quantised_pair(tmp_path, form)).stdout.splitlines()
    names = next(ast.literal_eval(line.partition("=")[2]) for line in lines if "nodes_to_exclude=" in line)
    quantise(tmp_path / "a.onnx", tmp_path / "listed.onnx", form, nodes_to_exclude=names)
    assert error(tmp_path, "listed.onnx") < 0.1
    assert narrow_elements(tmp_path / "listed.onnx") > 2 * WIDTH**2


def test_the_list_covers_nodes_that_have_no_name(tmp_path):
    model = with_weights(LAYERS.replace("[shrink] d = MatMul(c,", "twice = Add(c, c) [shrink] d = MatMul(twice,"))
    model.graph.initializer.extend(layers().graph.initializer)
    a = save(tmp_path, model, "a.onnx")
    quantise(a, tmp_path / "b.onnx", "QDQ")
    names = report("repair", a, tmp_path / "b.onnx", *stack(tmp_path))["lists"]["nodes_to_exclude"]
    quantise(a, tmp_path / "listed.onnx", "QDQ", nodes_to_exclude=names)
    assert error(tmp_path, "listed.onnx") < 0.1 < error(tmp_path, "b.onnx")
    assert narrow_elements(tmp_path / "listed.onnx") > WIDTH**2


def test_weights_alone_may_be_quantised(tmp_path):
    a, b = layers(), layers()
    for weight in a.graph.initializer:
        values = numpy_helper.to_array(weight)
        scale = np.abs(values).max() / np.float32(127)
        b.graph.initializer.remove(weight)
        stored = {f"{weight.name}_q": np.round(values / scale).astype(np.int8), f"{weight.name}_s": np.array(scale)}
        b.graph.initializer.extend(numpy_helper.from_array(value, name) for name, value in stored.items())
        b.graph.node.insert(0, onnx.helper.make_node("DequantizeLinear", list(stored), [weight.name]))
    assert repair(tmp_path, *pair(tmp_path, a, b), *stack(tmp_path))["widened"] == ["stretch", "shrink"]
    assert error(tmp_path) < 0.05 and error(tmp_path, "b.onnx") > 0.4


def test_the_figures_are_a_real_runtimes_on_the_held_out_samples(tmp_path):
    result = repair(tmp_path, *quantised_pair(tmp_path))
    samples = result["samples"]
    assert len(samples["held_out"]) == 4 and len(samples["searched"]) == 8
    assert not set(samples["held_out"]) & set(samples["searched"])
    x = np.load(tmp_path / "samples.npz")["x"][[int(name[1:]) for name in samples["held_out"]]].reshape(-1, WIDTH)
    for when, name in (("before", "b.onnx"), ("after", "fixed.onnx")):
        assert result[when][0]["relative_error"] == pytest.approx(error(tmp_path, name, x=x), rel=0.02)
    assert result["curve"][0]["widened_share"] == 0 and not result["curve"][0]["meets_target"]
    assert [point["widened_share"] for point in result["curve"] if point["chosen"]] == [result["widened_share"]]


@pytest.mark.parametrize(("target", "most"), [("db=34", 0.02), ("cosine=0.9998", 0.02), ("top1=85%", 0.1)])
def test_a_target_is_met_on_other_inputs_too(tmp_path, target, most):
    repair(tmp_path, *quantised_pair(tmp_path, "dynamic"), "--target", target)
    assert error(tmp_path) < most
    assert narrow_elements(tmp_path / "fixed.onnx") > 0


def test_an_overflow_stays_wide_until_it_is_small_again(tmp_path):
    result = repair(tmp_path, *pair(tmp_path, normalised(), normalised(np.float16)), *stack(tmp_path))
    assert result["lists"] == {"node_block_list": ["square", "mean", "root"]}
    assert {region["why"] for region in result["regions"]} == {"overflow"}
    tensors = onnxruntime_tensors(onnx.load(tmp_path / "fixed.onnx"), {"x": normal(99, 50, WIDTH).astype(np.float16)})
    assert all(np.isfinite(tensor).all() for tensor in tensors.values())
    assert error(tmp_path) < 0.01
    assert narrow_elements(tmp_path / "fixed.onnx") == 2 * WIDTH**2


def test_an_overflow_that_only_a_held_out_sample_has_is_repaired_and_owned_up_to(tmp_path):
    x = normal(8, 12, 16, WIDTH)
    x[4] *= 100
    result = repair(tmp_path, *pair(tmp_path, normalised(gain=1), normalised(np.float16, 1)), *stack(tmp_path, x))
    assert "#4" in result["samples"]["held_out"]
    assert result["samples"]["held_out_misses"] == 1
    assert "did not see" not in result["summary"]
    assert "square" in result["widened"]


def test_bfloat16_is_widened_where_it_cancels(tmp_path):
    a = """g (float[n,32] x) => (float[n,32] y) <float big = {1000}> {
        [first] a = Tanh(x) [up] b = Add(a, big) [down] c = Sub(b, big) [last] y = Tanh(c) }"""
    b = """g (float[n,32] x) => (float[n,32] y) <float wide = {1000}> { h = Cast<to = 16>(x) big = Cast<to = 16>(wide)
        [first] a = Tanh(h) [up] b = Add(a, big) [down] c = Sub(b, big) [last] z = Tanh(c) y = Cast<to = 1>(z) }"""
    result = repair(tmp_path, *pair(tmp_path, a, b), *stack(tmp_path))
    assert result["widened"] == ["up", "down"]
    assert result["after"][0]["relative_error"] < 2**-7
    assert "B fares no better" in result["verification"]["onnxruntime"]


HEAD = "g (float[n,32] x) => (float[n,32] y) "
CLIPPED = HEAD + "<float low = {0}, float high = {6}> { [pre] a = Abs(x) [act] b = Clip(a, low, high) y = Neg(b) }"
BRANCH = (
    HEAD
    + """<float zero = {0}> { [pre] a = Tanh(x) total = ReduceSum<keepdims = 0>(a) go = Greater(total, zero)
    [choose] b = If(go) <then_branch = t () => (float[n,32] p) { %(inner)s = %(op)s(a) p = Add(%(inner)s, a) },
                         else_branch = e () => (float[n,32] q) { %(inner)s = %(op)s(a) q = Sub(%(inner)s, a) }>
    [post] %(outer)s = Abs(b) y = Neg(%(outer)s) }"""
)
FUNCTION = (
    HEAD
    + """{ [pre] a = Abs(x) [call] b = custom.F(a) [post] y = custom.G(b) }
    <domain: "custom", opset_import: ["" : 17]> F (i) => (o) { t = %s(i) o = Add(t, i) }
    <domain: "custom", opset_import: ["" : 17]> G (i) => (o) { t = Exp(i) o = Neg(t) }"""
)
FAULTS = {
    "an attribute": (
        HEAD + "{ [pre] a = Abs(x) [soft] b = Softmax<axis = 1>(a) [post] y = Sqrt(b) }",
        HEAD + "{ [pre] a = Abs(x) [soft] b = Softmax<axis = 0>(a) [post] y = Sqrt(b) }",
        ["soft"],
    ),
    "two faults": (
        HEAD + "{ [one] a = Sin(x) [two] b = Exp(a) [three] c = Tanh(b) [four] y = Neg(c) }",
        HEAD + "{ [one] a = Cos(x) [two] b = Exp(a) [three] c = Sigmoid(b) [four] y = Neg(c) }",
        ["one", "three"],
    ),
    "a weight of one name, and shared": (
        HEAD + "<float k = {2}> { [one] a = Mul(x, k) [two] b = Tanh(a) [three] y = Div(b, k) }",
        HEAD + "<float k = {3}, float j = {2}> { [one] a = Mul(x, j) [two] b = Tanh(a) [three] y = Div(b, k) }",
        ["three"],
    ),
    "a weight whose name B uses for another": (
        HEAD + "<float k = {2}, float j = {5}> { [one] a = Mul(x, j) [two] b = Tanh(a) [three] y = Div(b, k) }",
        HEAD + "<float k = {5}> { [one] a = Mul(x, k) [two] b = Tanh(a) [three] y = Div(b, k) }",
        ["three"],
    ),
    "a baked size, on which B fails": (
        HEAD + "{ [pre] a = Tanh(x) s = Shape(a) f = Flatten<axis = 0>(a) [back] b = Reshape(f, s) y = Exp(b) }",
        HEAD
        + "<int64[2] s = {1, 32}> { [pre] a = Tanh(x) f = Flatten<axis = 0>(a) [back] b = Reshape(f, s) y = Exp(b) }",
        ["back"],
    ),
    "in a branch whose names B uses outside": (
        BRANCH % {"inner": "u", "outer": "v", "op": "Sin"},
        BRANCH % {"inner": "v2", "outer": "u", "op": "Cos"},
        ["choose"],
    ),
    "in a function": (FUNCTION % "Sin", FUNCTION % "Cos", ["call"]),
}


@pytest.mark.parametrize(("a", "b", "nodes"), FAULTS.values(), ids=FAULTS)
def test_a_fault_is_replaced_by_the_nodes_of_a(tmp_path, a, b, nodes):
    result = repair(tmp_path, *pair(tmp_path, a, b), *stack(tmp_path))
    assert (result["widened"], result["lists"]) == (nodes, {})
    assert {region["why"] for region in result["regions"]} == {"fault"}
    assert max(error(tmp_path, x=sign * normal(99, 50, WIDTH)) for sign in (1, -1)) < 1e-6


@pytest.mark.parametrize("sample", [3, 4], ids=["searched", "held out"])
def test_a_fault_that_one_sample_shows(tmp_path, sample):
    x = normal(8, 12, 16, WIDTH)
    x[sample] *= 20
    b = HEAD + "{ [pre] a = Abs(x) [act] b = Relu(a) y = Neg(b) }"
    assert repair(tmp_path, *pair(tmp_path, CLIPPED, b), *stack(tmp_path, x))["widened"] == ["act"]
    assert error(tmp_path, x=x[sample]) == 0


def test_with_no_inputs_a_fault_is_found_by_the_probes(tmp_path):
    b = HEAD + "{ [pre] a = Abs(x) [act] b = Relu(a) y = Neg(b) }"
    assert repair(tmp_path, *pair(tmp_path, CLIPPED, b))["widened"] == ["act"]
    assert error(tmp_path, x=normal(99, 5, WIDTH) * 50) == 0


def test_a_position_that_is_baked_in_is_taken_where_it_is_computed(tmp_path):
    graph = """g (float[n] x, float[past] cache) => (float[n] y, float[?] present) <int64 zero = {0}, int64 one = {1}> {
        xs = Shape(x) n = Gather(xs, zero) %s end = Add(%s, n) [positions] p = Range(%s, end, one) f = Cast<to = 1>(p)
        s = Sin(f) y = Add(x, s) present = Concat<axis = 0>(cache, y) }"""
    a, b = graph % ("cs = Shape(cache) start = Gather(cs, zero)", "start", "start"), graph % ("", "zero", "zero")
    assert "positions" in repair(tmp_path, *pair(tmp_path, a, b))["widened"]
    assert error(tmp_path, x=normal(0, 5), cache=normal(1, 7)) == 0


IMAGE = "g (float[n,2,4,4] x) => (float[n,2,?,?] y) "
SCALES = "<float[4] s = {1, 1, 1.5, 2}> "
OPSETS = {
    "Softmax flattened before 13": (
        11,
        "{ a = Abs(x) y = Softmax<axis = 1>(a) }",
        13,
        "{ a = Abs(x) y = Softmax<axis = 1>(a) }",
    ),
    "Clip had attributes": (9, "{ a = Abs(x) y = Clip<min = 0.2, max = 0.7>(a) }", 17, "{ a = Abs(x) y = Relu(a) }"),
    "Upsample is gone": (
        9,
        SCALES + '{ a = Abs(x) y = Upsample<mode = "linear">(a, s) }',
        13,
        SCALES + '{ a = Abs(x) y = Resize<mode = "linear">(a, , s) }',
    ),
    "A is newer": (
        20,
        "<int64[1] k = {3}> { m = ReduceMean(x, k) a = Sub(x, m) y = Gelu(a) }",
        13,
        "{ m = ReduceMean<axes = [3]>(x) a = Sub(x, m) y = Relu(a) }",
    ),
}


@pytest.mark.parametrize(("opset_a", "a", "opset_b", "b"), OPSETS.values(), ids=OPSETS)
def test_nodes_of_two_operator_sets_keep_their_meanings(tmp_path, opset_a, a, opset_b, b):
    models = pair(tmp_path, with_weights(IMAGE + a, opset_a), with_weights(IMAGE + b, opset_b))
    repair(tmp_path, *models, *feed(tmp_path, x=normal(0, 2, 2, 4, 4)))
    assert error(tmp_path, x=normal(1, 3, 2, 4, 4)) < 1e-6
    assert onnx.load(tmp_path / "fixed.onnx").opset_import[0].version == max(opset_a, opset_b)


def test_a_region_is_fed_across_layouts_at_any_batch(tmp_path):
    head = "g (float[n,2,3,5] x) => (float[n,2,3,5] y) "
    a = head + "{ [pre] a = Sin(x) [soft] b = Softmax<axis = 1>(a) [post] y = Log(b) }"
    b = (
        head
        + """{ t = Transpose<perm = [0, 2, 3, 1]>(x) [pre] a = Sin(t) [soft] b = Softmax<axis = 1>(a)
        [post] c = Log(b) y = Transpose<perm = [0, 3, 1, 2]>(c) }"""
    )
    assert repair(tmp_path, *pair(tmp_path, a, b), *feed(tmp_path, x=normal(0, 1, 2, 3, 5)))["widened"] == ["soft"]
    assert error(tmp_path, x=normal(1, 4, 2, 3, 5)) < 1e-6


def test_names_that_onnx_runtime_has_inlined_do_not_clash_with_those_that_it_will(tmp_path):
    a = HEAD + "{ [one] a = HardSwish(x) [mid] b = Sin(a) [two] y = HardSwish(b) }"
    b = HEAD + "{ _inlfunc_HardSwish_HS_X = HardSigmoid<alpha = 0.16666667>(x) a = Mul(x, _inlfunc_HardSwish_HS_X)"
    assert repair(tmp_path, *pair(tmp_path, a, b + " b = Sin(a) y = Relu(b) }"), *stack(tmp_path))["widened"] == ["two"]
    assert error(tmp_path) < 1e-6


def test_every_sample_is_judged_on_onnx_runtime(tmp_path):
    result = repair(tmp_path, *quantised_pair(tmp_path, "dynamic"))
    x = np.load(tmp_path / "samples.npz")["x"][[int(name[1:]) for name in result["samples"]["held_out"]]]
    want, got = (np.concatenate([run(tmp_path / name, x=one) for one in x]) for name in ("a.onnx", "fixed.onnx"))
    measured = result["verification"]["onnxruntime_outputs"][0]["relative_error"]
    assert measured == pytest.approx(np.linalg.norm(got - want) / np.linalg.norm(want), rel=1e-3)


def test_what_onnx_runtime_computes_otherwise_is_no_repair(tmp_path):
    """On a CPU it keeps float32 between two float16 nodes, so it gives the fractions that A's `up` rounds away."""
    a = (
        HEAD
        + """<float wide = {2000}> { h = Cast<to = 10>(x) big = Cast<to = 10>(wide)
        [up] a = Add(h, big) [down] b = Sub(a, big) c = Cast<to = 1>(b) y = %s(c) }"""
    )
    arguments = [*pair(tmp_path, a % "Abs", a % "Neg"), *stack(tmp_path), "--target", "db=40"]
    assert (run(tmp_path / "a.onnx", x=normal(0, 4, WIDTH)) % 1).any()
    assert "but ONNX Runtime" in missed(tmp_path, *arguments)["summary"]


def test_a_file_that_onnx_runtime_finds_invalid_is_no_repair_although_b_is_too(tmp_path):
    a = HEAD + "{ [pre] a = Abs(x) [act] y = Sin(a) }"
    b = "g (float[n,32] x) => (int32[n,32] y) { [pre] a = Abs(x) [act] y = Cos(a) }"
    missed(tmp_path, *pair(tmp_path, a, b), *stack(tmp_path))


def test_what_only_onnx_runtime_loses_is_widened_too(tmp_path):
    """In float16, 3 * 0.33325 rounds to 1. ONNX Runtime keeps 0.99976, whose floor is 0."""
    graph = """g (%(t)s[n,32] x) => (%(t)s[n,32] y) { [first] a = MatMul(x, w1) [size] b = Abs(a) [sign] c = Sign(b)
        [triple] d = Mul(c, three) [divide] e = Mul(d, third) [floor] f = Floor(e) [shift] h = Add(a, f)
        [last] y = MatMul(h, w2) }"""
    weights = {"w1": normal(1, WIDTH, WIDTH), "w2": normal(2, WIDTH, WIDTH), "three": 3, "third": 1 / 3}
    a, b = (
        with_weights(graph % {"t": word}, **{name: np.array(value, dtype) for name, value in weights.items()})
        for word, dtype in (("float", np.float32), ("float16", np.float16))
    )
    arguments = [*pair(tmp_path, a, b), *stack(tmp_path)]
    assert report("diff", *arguments)["outputs"][0]["relative_error"] < 0.001
    assert error(tmp_path, "b.onnx") > 0.1
    assert "divide" in repair(tmp_path, *arguments)["widened"]
    assert error(tmp_path) < 0.001
    assert narrow_elements(tmp_path / "fixed.onnx") >= 2 * WIDTH**2


def test_a_sound_model_is_left_as_it_is_with_its_metadata(tmp_path):
    b = normalised(np.float16, 1)
    onnx.helper.set_model_props(b, {"names": "{0: 'cat'}"})
    result = repair(tmp_path, *pair(tmp_path, normalised(gain=1), b), *stack(tmp_path))
    assert (result["outcome"], result["widened"]) == ("unneeded", [])
    fixed = onnx.load(tmp_path / "fixed.onnx")
    assert (list(fixed.graph.node), list(fixed.metadata_props)) == (list(b.graph.node), list(b.metadata_props))


def test_odd_names_stay_text_in_the_printed_list(tmp_path):
    name, models = 'a"b\\c\n\x1b[31m], os.system("é") #', [normalised(), normalised(np.float16)]
    for model in models:
        model.graph.node[1].name = name
    printed = graphstep("repair", *pair(tmp_path, *models), *stack(tmp_path)).stdout
    line = next(line for line in printed.splitlines() if "node_block_list=" in line)
    assert ast.literal_eval(line.partition("=")[2]) == [name, "mean", "root"]
    assert "\x1b" not in printed


def external_pair(folder):
    arguments = quantised_pair(folder)
    for path in arguments[:2]:
        onnx.save(onnx.load(path), path, save_as_external_data=True, location=f"{path.stem}.data", size_threshold=0)
    return arguments


def test_external_data_stays_external_and_stands_alone(tmp_path):
    arguments = external_pair(tmp_path)
    for _ in range(2):
        result = repair(tmp_path, *arguments)
    assert result["written"] == [str(tmp_path / "fixed.onnx"), str(tmp_path / "fixed.onnx.data")]
    graphstep("repair", *arguments, "-o", tmp_path / "other.onnx")
    (tmp_path / "b.data").unlink()
    assert error(tmp_path) < 0.1


@pytest.mark.parametrize("name", ["a.onnx", "b.onnx", "a.data", "b.data", "samples.npz", "link.onnx", "mine.onnx"])
def test_no_file_of_the_user_is_overwritten(tmp_path, name):
    arguments = external_pair(tmp_path)
    (tmp_path / "link.onnx").symlink_to("b.onnx")
    (tmp_path / "mine.onnx.data").write_text("someone's weights")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert "not be overwritten" in graphstep("repair", *arguments, "-o", tmp_path / name, code=2).stderr
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_no_sample_of_a_folder_is_overwritten(tmp_path):
    (tmp_path / "set").mkdir()
    for index, x in enumerate(normal(8, 4, 16, WIDTH)):
        np.savez(tmp_path / "set" / f"s{index}.npz", x=x)
    arguments = [*quantised_pair(tmp_path)[:2], "--samples", tmp_path / "set", "-o", tmp_path / "set" / "s3.npz"]
    assert "not be overwritten" in graphstep("repair", *arguments, code=2).stderr
    assert np.load(tmp_path / "set" / "s3.npz")["x"].shape == (16, WIDTH)


def test_a_target_that_needs_too_much_gives_the_best_within_the_limit(tmp_path):
    arguments = [*quantised_pair(tmp_path), "--target", "db=100"]
    result = missed(tmp_path, *arguments, "--max-widened", "50%")
    assert "--max-widened" in result["summary"]
    assert 0 < result["widened_share"] <= 0.5
    assert result["after"][0]["relative_error"] < 0.1
    missed(tmp_path, *arguments)
    assert repair(tmp_path, *arguments, "--max-widened", "1")["widened_share"] == 1


def test_an_output_whose_type_is_too_narrow_cannot_be_repaired(tmp_path):
    graph = "g ({0}[n,32] x) => ({0}[n,32] y) {{ a = Abs(x) y = Exp(a) }}"
    arguments = [
        *pair(tmp_path, graph.format("float"), graph.format("float16")),
        *stack(tmp_path, normal(8, 6, 4, WIDTH) * 9),
    ]
    assert "'y' overflows f16" in missed(tmp_path, *arguments)["summary"]


@pytest.mark.parametrize(
    ("a", "words"),
    [
        ("g (float[n,32] x) => (float[n,32] y, float[n,32] z) { y = Abs(x) z = Exp(x) }", "inputs and outputs"),
        ("g (float[n,32] x, float[n,32] m) => (float[n,32] y) { a = Abs(x) y = Mul(a, m) }", "its input 'm'"),
    ],
)
def test_an_interface_is_not_changed(tmp_path, a, words):
    models = pair(tmp_path, a, HEAD + "{ y = Abs(x) }")
    inputs = {port.name: normal(len(port.name + a) + i, 4, WIDTH) for i, port in enumerate(parse(a).graph.input)}
    assert words in missed(tmp_path, *models, *feed(tmp_path, **inputs))["summary"]


def test_made_up_inputs_cannot_judge_precision(tmp_path):
    done = graphstep("repair", *quantised_pair(tmp_path)[:2], "-o", tmp_path / "fixed.onnx", code=2)
    assert "real ones for x" in done.stderr
    assert not (tmp_path / "fixed.onnx").exists()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--target", "close"], "none of match"),
        (["--target", "top1=90"], "from 0 to 1"),
        (["--target", "cosine=nan"], "from 0 to 1"),
        (["--target", "db=0,5"], "0 or more"),
        (["--max-widened", "-1"], "from 0 to 1"),
        (["-o", "-"], "plain file"),
        (["-o", "/no/such/folder/fixed.onnx"], "cannot write"),
    ],
)
def test_bad_options(tmp_path, options, words):
    assert words in graphstep("repair", *pair(tmp_path, CLIPPED, CLIPPED), *options, code=2).stderr


def test_a_sample_that_is_of_no_use_is_named_and_the_rest_go_on(tmp_path):
    x = normal(8, 12, 16, WIDTH)
    x[0, 0, 0] = np.nan
    result = repair(tmp_path, *quantised_pair(tmp_path)[:2], *stack(tmp_path, x))
    assert [sample["name"] for sample in result["samples"]["skipped"]] == ["#0"]
    assert result["widened"] == ["stretch", "shrink"]


def test_for_another_format_the_list_is_the_result(tmp_path):
    model, x = layers(), normal(7, 256, WIDTH)
    tensors = {"x": x} | onnxruntime_tensors(layers(), {"x": x})
    constants = {weight.name: numpy_helper.to_array(weight) for weight in model.graph.initializer}
    ir = [("x", "Parameter", 1, 'shape="16,32" element_type="f32"', [])]
    for node in model.graph.node:
        name, inputs = node.output[0], list(node.input)
        node.name = name
        if node.op_type == "MatMul":
            low, high, largest = f"{name}/low", f"{name}/high", np.abs(tensors[inputs[0]]).max()
            constants |= {low: -largest, high: largest}
            ir.append((f"{name}/fq", "FakeQuantize", 1, 'levels="256"', [inputs[0], low, high, low, high]))
            inputs[0] = f"{name}/fq"
        ir.append((name, node.op_type.replace("Relu", "ReLU"), 1, "", inputs))
    a = save(tmp_path, model, "a.onnx")
    save_ir(tmp_path, [*ir, ("result", "Result", 1, "", ["y"])], (16, WIDTH), **constants)
    arguments = ["repair", a, tmp_path / "b.xml", *stack(tmp_path)]
    result = report(*arguments)
    assert (result["widened"], result["lists"]) == (["d"], {"ignored_scope": ["d"]})
    assert result["after"][0]["relative_error"] < 0.1 < result["before"][0]["relative_error"]
    assert "Leave out -o" in graphstep(*arguments, "-o", tmp_path / "fixed.onnx", code=2).stderr
