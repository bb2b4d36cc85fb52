"""`graphstep diff` with dumps and traces as a side, and with sides that cannot be read or run."""

import json

import numpy as np
import onnx
import pytest
from onnx import numpy_helper
from onnxruntime.quantization import CalibrationDataReader, QuantFormat, quantize_dynamic, quantize_static
from program import feed, graphstep, onnxruntime_tensors, parse, report, save
from test_diff import X, diff, network


def quantised(folder, form=QuantFormat.QDQ):
    class Calibration(CalibrationDataReader):
        batches = iter([{"x": X}])

        def get_next(self):
            return next(self.batches, None)

    source = save(folder, network(), "float.onnx")
    quantize_static(source, folder / "q.onnx", Calibration(), form, op_types_to_quantize=["Conv", "Relu"])
    return folder / "q.onnx"


def dump(folder, model, names=None):
    tensors = onnxruntime_tensors(model, {"x": X})
    np.savez(folder / "dump.npz", **({new: tensors[old] for old, new in names.items()} if names else tensors))
    return folder / "dump.npz"


def test_a_dump_may_be_a(tmp_path):
    faulty = save(tmp_path, network(("Tanh(a)", "Sigmoid(a)")))
    result = report("diff", dump(tmp_path, network()), faulty, *feed(tmp_path, x=X), code=1)
    assert (result["culprit"]["a"], result["culprit"]["b"]) == (["t"], ["tanh"])
    assert "A computes Tanh where B computes Sigmoid" in result["summary"]
    assert result["files"]["a"]["format"] == "dump"


@pytest.mark.parametrize("form", [QuantFormat.QDQ, QuantFormat.QOperator])
def test_a_sound_int8_model_matches_a_float_dump(tmp_path, form):
    sides = dump(tmp_path, network()), quantised(tmp_path, form)
    for a, b in (sides, sides[::-1]):
        assert "lossy" in report("diff", a, b, *feed(tmp_path, x=X))["summary"]


def test_a_dynamically_quantised_model_matches_a_float_dump(tmp_path):
    """Its input is rounded, so its second quantiser has other steps than it would have on the dump's values."""
    model = parse("""g (float[16,64] x) => (float[16,64] y) {
        h = MatMul(x, w)
        bent = Elu(h)
        e = Mul(bent, bent)
        y = MatMul(e, w)
    }""")
    random = np.random.default_rng(0)
    model.graph.initializer.append(onnx.numpy_helper.from_array(random.standard_normal((64, 64), np.float32) / 8, "w"))
    x = random.standard_normal((16, 64), np.float32)
    x[0, 0] = 30
    np.savez(tmp_path / "dump.npz", x=x, **onnxruntime_tensors(model, {"x": x}))
    quantize_dynamic(save(tmp_path, model), tmp_path / "int8.onnx")
    result = report("diff", tmp_path / "dump.npz", tmp_path / "int8.onnx")
    assert {pair["a"]: pair["b"] for pair in result["pairs"]}["e"] == "e"


def test_a_numbered_output_of_a_dump_as_a_must_be_an_output_of_b(tmp_path):
    path = dump(tmp_path, network(), {"y": "output_0", "r": "output_1"})
    sides = path, save(tmp_path, network()), *feed(tmp_path, x=X)
    result = report("diff", *sides, code=1)
    assert (result["cause"], result["culprit"]["a"]) == ("interface", ["output_1"])
    assert report("diff", *sides, "--outputs", "y")["verdict"] == "match"


def test_an_output_that_a_dump_lacks_is_named(tmp_path):
    model = save(tmp_path, "g (float[3] x) => (float[3] y, float[3] z) { y = Relu(x) z = Neg(x) }")
    x = np.float32([1, -2, 3])
    np.savez(tmp_path / "named.npz", x=x, y=np.maximum(x, 0))
    assert "does not hold these outputs: z" in report("diff", model, tmp_path / "named.npz")["summary"]
    np.savez(tmp_path / "numbered.npz", input_0=x, output_0=np.maximum(x, 0))
    assert "B lacks the output 'z'" in report("diff", model, tmp_path / "numbered.npz", code=1)["summary"]


def test_a_dump_pairs_by_value_and_by_module_path(tmp_path):
    scoped = network(("[conv2]", '["/block/block.0/conv/Conv"]'))
    faulty = network(w2=np.ones((8, 8, 3, 3), np.float32))
    result = diff(tmp_path, dump(tmp_path, faulty, {"r": "first", "c2": "block.0.conv", "y": "y"}), a=scoped)
    assert [(pair["a"], pair["matched_by"]) for pair in result["pairs"][:2]] == [("r", "values"), ("c2", "structure")]
    assert [culprit["a"] for culprit in result["culprits"]] == [["/block/block.0/conv/Conv"]]


def test_a_layer_with_its_norm_folded_in_pairs_with_the_norm_of_a_dump(tmp_path):
    model = parse("""g (float[4096] x) => (float[4096] y) <float w = {3}> {
        ["/block/layer/Mul"] folded = Mul(x, w)
        ["/block/last/Tanh"] y = Tanh(folded)
    }""")
    x, noise = np.random.default_rng(0).standard_normal((2, 4096), np.float32)
    normed = 3 * x + noise  # Too far off to be paired by its values alone.
    np.savez(tmp_path / "dump.npz", x=x, y=np.tanh(normed), **{"block.layer": -x, "block.norm": normed})
    result = report("diff", tmp_path / "dump.npz", save(tmp_path, model), code=1)
    assert (result["pairs"][1]["a"], result["pairs"][1]["matched_by"]) == ("block.norm", "structure")
    assert [culprit["b"] for culprit in result["culprits"]] == [["/block/layer/Mul"]]


def test_a_dump_that_was_computed_in_bfloat16_and_widened(tmp_path):
    model = parse("g (float[64] x) => (float[64] y) <float k = {1000}> { t = Exp(x) y = Mul(t, k) }")
    x = np.linspace(0, 2, 64, dtype=np.float32)
    narrow = onnx.helper.tensor_dtype_to_np_dtype(onnx.TensorProto.BFLOAT16)
    np.savez(tmp_path / "dump.npz", y=(np.exp(x) * 1000).astype(narrow).astype(np.float32))
    assert diff(tmp_path, tmp_path / "dump.npz", a=model, x=x, code=0)["pairs"][-1]["precision"] == "bf16"


def test_a_hash_that_differs_in_a_trace_is_never_dropped(tmp_path):
    turned = "g (float[3,3] x) => (float y) { [turn] t = %s(x) y = ReduceMax<keepdims = 0>(t) }"
    x = np.arange(9, dtype=np.float32).reshape(3, 3)
    graphstep("run", save(tmp_path, turned % "Transpose"), *feed(tmp_path, x=x), "--trace", tmp_path / "t.json")
    assert (
        "the hash of 't' differs" in diff(tmp_path, tmp_path / "t.json", a=turned % "Identity", x=x, code=3)["summary"]
    )


@pytest.mark.parametrize("side", ["A", "B"])
def test_weights_that_cannot_be_read_are_no_divergence(tmp_path, side):
    onnx.save(network(), tmp_path / "lost.onnx", save_as_external_data=True, location="lost.data", size_threshold=0)
    (tmp_path / "lost.data").unlink()
    models = [tmp_path / "lost.onnx", save(tmp_path, network())][:: 1 if side == "A" else -1]
    message = graphstep("diff", *models, *feed(tmp_path, x=X), code=2).stderr
    assert f"{side}: " in message and "lost.data" in message


def test_an_error_in_a_names_its_node_and_the_report_is_written(tmp_path):
    broken = network(("rows = {8, 16}", "rows = {8, 15}"))
    result = diff(tmp_path, network(), "--html", tmp_path / "r.html", a=broken, code=3)
    assert result["summary"].startswith("A stops at flat") and "A stops at flat" in (tmp_path / "r.html").read_text()


def test_the_outputs_are_measured_as_numpy_does(tmp_path):
    result = diff(tmp_path, quantised(tmp_path), code=0)
    a, b = (onnxruntime_tensors(onnx.load(tmp_path / name), {"x": X})["y"] for name in ("float.onnx", "q.onnx"))
    (output,) = result["outputs"]
    assert output["relative_error"] == pytest.approx(np.linalg.norm(a - b) / np.linalg.norm(a), rel=0.05)
    assert output["max_abs_error"] == pytest.approx(np.abs(a - b).max(), rel=0.05)
    assert output["top1_agreement"] == float(a.argmax() == b.argmax()) and result["cause"] is None
    assert not any("QuantizeLinear" in json.dumps(change) for change in result["changes"])


@pytest.mark.parametrize("matters", [False, True])
@pytest.mark.parametrize("other", ["float model as B", "dump as A"])
def test_a_saturated_bias_is_weighed_whichever_side_has_it(tmp_path, other, matters):
    random = np.random.default_rng(0)
    first, second = random.standard_normal((2, 8, 8, 1, 1), np.float32) / 3
    second[:, 3] *= 1 if matters else 0
    model = parse("g (float[1,8,16,16] x) => (float[1,8,16,16] y) { h = Conv(x, w, bias) y = Conv(h, v) }")
    weights = {"w": first, "v": second, "bias": np.zeros(8, np.float32)}
    model.graph.initializer.extend(numpy_helper.from_array(value, name) for name, value in weights.items())
    x = random.standard_normal((1, 8, 16, 16), np.float32)

    class Calibration(CalibrationDataReader):
        batches = iter([{"x": x}])

        def get_next(self):
            return next(self.batches, None)

    source, narrow = save(tmp_path, model), tmp_path / "q.onnx"
    quantize_static(source, narrow, Calibration(), QuantFormat.QOperator)
    spoilt = onnx.load(narrow)
    bias = next(tensor for tensor in spoilt.graph.initializer if tensor.name == "bias_quantized")
    bias.CopyFrom(numpy_helper.from_array(np.int32([0, 0, 0, 2**31 - 2**20, 0, 0, 0, 0]), bias.name))
    onnx.save(spoilt, narrow)
    np.savez(tmp_path / "dump.npz", **onnxruntime_tensors(model, {"x": x}))
    sides = (tmp_path / "dump.npz", narrow) if other == "dump as A" else (narrow, source)
    result = report("diff", *sides, *feed(tmp_path, x=x), code=int(matters))
    assert "saturates its 32 bits in 1 channel" in (result["summary"] if matters else " ".join(result["notes"]))


def test_a_bias_that_saturates_is_a_fault_where_it_matters(tmp_path):
    model = onnx.load(quantised(tmp_path))
    bias = next(tensor for tensor in model.graph.initializer if tensor.name == "b2_quantized")
    saturated = numpy_helper.to_array(bias).copy()
    saturated[3] = 2**31 - 1
    bias.CopyFrom(numpy_helper.from_array(saturated, bias.name))
    culprit = diff(tmp_path, model)["culprit"]
    assert "conv2" in culprit["b"] and "saturates its 32 bits in 1 channel" in culprit["reason"]
