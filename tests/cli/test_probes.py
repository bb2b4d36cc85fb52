"""`graphstep diff` looking for inputs of its own: probes, witnesses, and models with state."""

import numpy as np
import onnx
import pytest
from onnx import numpy_helper
from program import feed, graphstep, onnxruntime_tensors, parse, report, save, save_ir

CENTRED = (
    "g (float[batch,length,4] x) => (float[batch,length,4] y) { [mean] m = ReduceMean<axes = %s>(x) y = Sub(x, m) }"
)
MASKED = """g (float[batch,length] x, int64[batch,length] attention_mask) => (float[batch,length] y) {
    m = Cast<to = 1>(attention_mask) t = Tanh(x) [mask] p = Mul(t, m) [soft] y = Softmax(p) }"""
UNMASKED = "g (float[batch,length] x) => (float[batch,length] y) { t = Tanh(x) [soft] y = Softmax(t) }"


def sides(folder, a, b):
    return save(folder, a, "a.onnx"), save(folder, b, "b.onnx")


def test_the_witness_is_the_smallest_and_shows_on_a_real_runtime(tmp_path):
    a, b = CENTRED % "[2]", CENTRED % "[0, 2]"
    result = report("diff", *sides(tmp_path, a, b), "--save-inputs", tmp_path / "w.npz", code=1)
    assert result["summary"].endswith("it diverges at batch 2, and matches at batch 1")
    witness = dict(np.load(tmp_path / "w.npz"))
    assert witness["x"].shape == (2, 1, 4)
    assert not np.allclose(*(onnxruntime_tensors(parse(side), witness)["y"] for side in (a, b)), atol=1e-2)


def test_given_inputs_are_varied_only_on_request(tmp_path):
    arguments = "diff", *sides(tmp_path, CENTRED % "[2]", CENTRED % "[0, 2]")
    given = feed(tmp_path, x=np.arange(12, dtype=np.float32).reshape(1, 3, 4))
    assert report(*arguments, *given)["probes"]["tried"] == []
    assert report(*arguments, *given, "--probe", code=1)["culprit"]["b"] == ["mean"]


@pytest.mark.parametrize("pin", [["--dim", "batch=1"], ["--shape", "x=1,5,4"]])
def test_a_size_that_the_user_sets_is_kept(tmp_path, pin):
    result = report("diff", *sides(tmp_path, CENTRED % "[2]", CENTRED % "[0, 2]"), *pin)
    assert not any("batch" in probe["inputs"] for probe in result["probes"]["tried"])


def test_probes_stay_inside_what_b_declares(tmp_path):
    fixed = (CENTRED % "[2]").replace("length", "6")
    result = report("diff", *sides(tmp_path, CENTRED % "[2]", fixed), "--save-inputs", tmp_path / "w.npz")
    assert np.load(tmp_path / "w.npz")["x"].shape == (1, 6, 4)
    assert result["probes"]["tried"][0] == {"inputs": "batch 2", "outcome": "match", "error": 0}


def test_sizes_with_two_names_may_have_to_be_equal(tmp_path):
    summed = (
        "g (float[1,p,4] x, float[1,q,4] z) => (float[1,1,4] y) <float n = {8}, int64[1] k = {1}> { s = Add(x, z) %s }"
    )
    a, b = summed % "y = ReduceMean<axes = [1]>(s)", summed % "t = ReduceSum(s, k) [div] y = Div(t, n)"
    assert "div" in report("diff", *sides(tmp_path, a, b), code=1)["culprit"]["b"]


def test_an_input_that_b_never_reads_is_a_finding_on_given_inputs(tmp_path):
    given = feed(tmp_path, x=np.linspace(-1, 1, 6, dtype=np.float32)[None], attention_mask=np.ones((1, 6), np.int64))
    result = report("diff", *sides(tmp_path, MASKED, UNMASKED), *given, code=1)
    assert result["culprit"]["reason"].startswith("B never reads the input 'attention_mask'")


@pytest.mark.parametrize(
    ("name", "declared", "first", "use"),
    [
        ("keep", "int64", np.ones(6, np.int64), "k = Cast<to = 9>(keep) p = Where(k, x, low)"),
        ("keep", "int64", np.arange(1, 7), "k = Cast<to = 9>(keep) p = Where(k, x, low)"),
        ("padded", "bool", np.zeros(6, bool), "p = Where(padded, low, x)"),
        ("key_padding_mask", "bool", np.zeros(6, bool), "p = Where(key_padding_mask, low, x)"),
        ("bias_mask", "float", np.zeros(6, np.float32), "p = Add(x, bias_mask)"),
    ],
)
def test_a_dropped_mask_is_found_whatever_its_name_and_sense(tmp_path, name, declared, first, use):
    model = f"g (float[6] x, {declared}[6] {name}) => (float[6] y) <float low = {{-99}}> {{ %s y = Softmax(p) }}"
    given = feed(tmp_path, x=np.linspace(-1, 1, 6, dtype=np.float32), **{name: first})
    summary = report("diff", *sides(tmp_path, model % use, model % "p = Identity(x)"), *given, code=1)["summary"]
    assert f"B never reads the input '{name}'" in summary


@pytest.mark.parametrize(("low", "blamed"), [(-1e9, None), (-100, None), (0, ["mask"])])
def test_a_mask_may_have_any_depth_but_must_mask(tmp_path, low, blamed):
    model = """g (float[6] x) => (float[6] y) <float[6] m = {0, 0, 0, 0, -1e4, %r}> {
        [mask] p = Add(x, m) y = Softmax(p) }"""
    given = feed(tmp_path, x=np.linspace(-1, 1, 6, dtype=np.float32))
    result = report("diff", *sides(tmp_path, model % -1e4, model % float(low)), *given, code=int(bool(blamed)))
    assert (result["culprit"] or {}).get("b") == blamed


def test_a_branch_that_never_ran_is_listed(tmp_path):
    model = """g (float[4] x) => (float[4] y) <float far = {1e9}> {
        m = ReduceMax<keepdims = 0>(x) c = Greater(m, far)
        [choice] y = If(c) <then_branch = t () => (float[4] p) { p = Neg(x) },
                            else_branch = e () => (float[4] q) { q = Abs(x) }> }"""
    result = report("diff", *sides(tmp_path, model, model))
    assert result["probes"]["untaken_branches"] == ["then_branch of choice in A", "then_branch of choice in B"]
    assert "never run: then_branch of choice in A" in result["summary"]


def test_a_branch_is_reached_by_large_inputs_of_one_sign(tmp_path):
    model = """g (float[64] x) => (float[64] y) <float far = {10}> {
        m = ReduceMean<keepdims = 0>(x) c = Greater(m, far)
        y = If(c) <then_branch = t () => (float[64] p) { [wave] p = %s(x) },
                   else_branch = e () => (float[64] q) { q = Abs(x) }> }"""
    assert report("diff", *sides(tmp_path, model % "Sin", model % "Cos"), code=1)["culprit"]["b"] == ["wave"]


def test_inputs_with_no_negative_value_are_tried_with_some(tmp_path):
    model = "g (float[8] x) => (float[8] y) { [cut] y = %s(x) }"
    given = feed(tmp_path, x=np.linspace(0, 1, 8, dtype=np.float32))
    result = report("diff", *sides(tmp_path, model % "Floor", model % "Floor"), *given, "--probe")
    assert "negative inputs" in [probe["inputs"] for probe in result["probes"]["tried"]]
    result = report("diff", *sides(tmp_path, model % "Abs", model % "Relu"), *given, "--probe", code=1)
    assert "it diverges at negative inputs" in result["summary"]


def test_a_match_names_a_bound_that_no_input_reached(tmp_path):
    model = "g (float[8] x) => (float[8] y) <float low = {0}, float high = {%d}> { [cut] y = Clip(x, low, high) }"
    summary = report("diff", *sides(tmp_path, model % 600, model % 500))["summary"]
    assert "these inputs do not show a change at cut: max is 600 in A and 500 in B" in summary
    assert "change" not in report("diff", *sides(tmp_path, model % 600, model % 600))["summary"]


def test_an_integer_switch_takes_the_values_that_it_is_compared_with(tmp_path):
    model = """g (float[4] x, int64 mode) => (float[4] y) <int64 seven = {7}> { c = Equal(mode, seven)
        y = If(c) <then_branch = t () => (float[4] p) { [rare] p = %s(x) },
                   else_branch = e () => (float[4] q) { q = Abs(x) }> }"""
    result = report("diff", *sides(tmp_path, model % "Sin", model % "Cos"), code=1)
    assert (result["culprit"]["b"], result["probes"]["witness"]) == (["rare"], "'mode' = 7")


def test_an_overflow_on_made_up_magnitudes_is_no_divergence(tmp_path):
    a = "g (float[64] x) => (float[64] y) { y = Exp(x) }"
    b = "g (float[64] x) => (float[64] y) { h = Cast<to = 10>(x) e = Exp(h) y = Cast<to = 1>(e) }"
    result = report("diff", *sides(tmp_path, a, b))
    assert [probe["outcome"] for probe in result["probes"]["tried"]] == ["rounding"]


def test_the_witness_reaches_the_rows_of_a_table_that_differ(tmp_path):
    def table(last):
        model = parse("g (int64[1,length] ids) => (float[1,length,2] y) { [embed] y = Gather(w, ids) }")
        rows = np.random.default_rng(0).standard_normal((5000, 2), np.float32)
        rows[4321] *= last
        model.graph.initializer.append(numpy_helper.from_array(rows, "w"))
        return model

    report("diff", *sides(tmp_path, table(1), table(-3)), "--save-inputs", tmp_path / "w.npz", code=1)
    assert 4321 in np.load(tmp_path / "w.npz")["ids"]


def test_an_engine_is_probed_too(tmp_path):
    model = save(tmp_path, MASKED)
    tried = report("diff", model, model, "--engine-b", "onnxruntime")["probes"]["tried"]
    assert "padding in 'attention_mask'" in tried[0]["inputs"]
    assert {probe["outcome"] for probe in tried} == {"match"}


def test_saved_inputs_never_replace_a_model(tmp_path):
    a, b = sides(tmp_path, MASKED, MASKED)
    graphstep("diff", a, b, "--save-inputs", b, code=2)
    onnx.load(b)


RECURRENT = """g (float[1,2] x, float[1,2] %(h)s, float[1,2] %(c)s)
    => (float[1,2] y, float[1,2] %(H)s, float[1,2] %(C)s) {
    %(C)s = Add(%(c)s, x) t = Tanh(%(C)s) %(H)s = Sub(t, %(h)s) y = Mul(%(H)s, %(C)s) }"""
NAMED = {"h": "h_in", "c": "c_in", "H": "h_out", "C": "c_out"}
UNNAMED = {"h": "first", "c": "second", "H": "one", "C": "two"}


def stateful_ir(folder, h, c, stores=("sub", "add"), reads=("read_h", "read_c")):
    """RECURRENT with its state in the variables `h` and `c`."""
    layers = [
        ("x", "Parameter", 1, 'shape="1,2" element_type="f32"', []),
        ("read_c", "ReadValue", 6, f'variable_id="{c}"', []),
        ("read_h", "ReadValue", 6, f'variable_id="{h}"', []),
        ("add", "Add", 1, "", [reads[1], "x"]),
        ("tanh", "Tanh", 1, "", ["add"]),
        ("sub", "Subtract", 1, "", ["tanh", reads[0]]),
        ("y", "Multiply", 1, "", ["sub", "add"]),
        ("store_h", "Assign", 6, f'variable_id="{h}"', [stores[0]]),
        ("store_c", "Assign", 6, f'variable_id="{c}"', [stores[1]]),
        ("result", "Result", 1, "", ["y"]),
    ]
    return save_ir(folder, layers, (1, 2))


@pytest.mark.parametrize(
    ("names", "variables"), [(NAMED, ("h_inh_out", "c_inc_out")), (NAMED, ("v1", "v2")), (UNNAMED, ("v1", "v2"))]
)
def test_state_in_inputs_pairs_with_state_in_variables_in_either_order(tmp_path, names, variables):
    pair = save(tmp_path, RECURRENT % names), stateful_ir(tmp_path, *variables)
    for a, b in (pair, pair[::-1]):
        tried = report("diff", a, b)["probes"]["tried"]
        assert [probe["inputs"] for probe in tried[:2]] == ["call 2", "call 3"]


def test_state_that_is_stored_crosswise_is_blamed_where_it_is_stored(tmp_path):
    b = stateful_ir(tmp_path, "h_inh_out", "c_inc_out", stores=("add", "sub"))
    result = report("diff", save(tmp_path, RECURRENT % NAMED), b, code=1)
    assert (sorted(result["culprit"]["b"]), result["probes"]["call"]) == (["store_c", "store_h"], 1)


def test_state_that_is_misread_departs_in_the_second_call_on_given_inputs(tmp_path):
    b = stateful_ir(tmp_path, "h_inh_out", "c_inc_out", reads=("read_c", "read_h"))
    given = feed(tmp_path, x=np.array([[1, 2]], np.float32))
    result = report("diff", save(tmp_path, RECURRENT % NAMED), b, *given, code=1)
    assert (result["culprit"]["b"], result["probes"]["call"]) == (["add"], 2)
    assert result["summary"].endswith("it diverges at call 2, and matches at call 1")


def test_state_that_b_has_lost_is_named(tmp_path):
    zeros = "<float[1,2] h = {0, 0}, float[1,2] c = {0, 0}>"
    body = "{ sum = Add(c, x) t = Tanh(sum) rest = Sub(t, h) y = Mul(rest, sum) }"
    stateless = save(tmp_path, f"g (float[1,2] x) => (float[1,2] y) {zeros} {body}")
    summary = report("diff", stateful_ir(tmp_path, "v1", "v2"), stateless, code=1)["summary"]
    assert "from one call to the next, and B does not" in summary and "diverges at call 2" in summary
