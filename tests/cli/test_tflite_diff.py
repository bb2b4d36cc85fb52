"""TFLite against ONNX, across layouts, and against its quantised copy and a dump."""

import numpy as np
import pytest
from numpy import float32, int8, int32
from onnx import numpy_helper
from program import feed, graphstep, parse, report, save
from tflite_files import SAME, VALID, File, affine

RNG = np.random.default_rng(0)
KERNEL = RNG.standard_normal((4, 3, 3, 3), float32) / 5
MATRIX = RNG.standard_normal((5, 96), float32) / 10


def onnx_side(folder, nodes, height=8, width=12, opset=17):
    """A convolution of stride 2 to 'c', and then `nodes`, which give 'y'."""
    model = parse(
        f"""g (float[1,3,{height},{width}] x) => (float[] y) {{
            [conv] c = Conv<strides = [2, 2], pads = [1, 1, 1, 1]>(x, kernel)
            {nodes}
        }}""",
        opset,
    )
    model.graph.initializer.extend(
        [numpy_helper.from_array(KERNEL, "kernel"), numpy_helper.from_array(MATRIX, "matrix")]
    )
    return save(folder, model)


def tflite_side(height=8, width=12, pads=((1, 1), (1, 1)), kernel=KERNEL):
    """The same convolution with the channels last. Without `pads` it pads as SAME."""
    file = File()
    main = file.main
    x = main.input("x", [1, height, width, 3])
    if pads:
        padding = main.constant("pads", int32([(0, 0), *pads, (0, 0)]))
        x = main.node("PAD", [x, padding], None, "padded", [1, height + 2, width + 2, 3])
    options = {0: VALID if pads else SAME, 1: int32(2), 2: int32(2)}
    weights = main.constant("kernel", kernel.transpose(0, 2, 3, 1))
    return file, main.node("CONV_2D", [x, weights], options, "features", [1, height // 2, width // 2, 4])


def fault(a, b):
    culprit = report("diff", a, b, code=1)["culprit"]
    return culprit["b"], culprit["reason"]


@pytest.mark.parametrize("width", [12, 8], ids=["oblong", "as many channels as rows and columns"])
def test_a_sound_conversion_matches(tmp_path, width):
    file, c = tflite_side(width=width)
    file.main.node("TANH", [c], None, "y", [1, 4, width // 2, 4])
    compared = report("diff", onnx_side(tmp_path, "y = Tanh(c)", width=width), file.save(tmp_path))
    assert compared["verdict"] == "match" and len(compared["pairs"]) == 3


def test_same_against_explicit_padding(tmp_path):
    a = onnx_side(tmp_path, "y = Identity(c)")
    nodes, reason = fault(a, tflite_side(pads=None)[0].save(tmp_path))
    assert nodes == ["CONV_2D#0"]
    assert "in A is explicitly [1, 1, 1, 1], and in B it is SAME, which here is [0, 0, 1, 1]" in reason
    assert (
        "pads is [1, 1, 1, 1] in A and [0, 1, 2, 1] in B"
        in fault(a, tflite_side(pads=((0, 2), (1, 1)))[0].save(tmp_path))[1]
    )


def test_padding_that_is_only_spelt_otherwise_is_no_reason(tmp_path):
    reason = fault(onnx_side(tmp_path, "y = Identity(c)"), tflite_side(kernel=KERNEL * float32(1.5))[0].save(tmp_path))[
        1
    ]
    assert "weight" in reason and "pad" not in reason


@pytest.mark.parametrize(
    ("axis", "words"),
    [
        (1, "an axis was not remapped: axes is 1 on both sides, and B's layout needs 3"),
        (2, "which is 3 in B's layout, and B has 2"),
    ],
)
def test_an_axis_in_the_other_layout(tmp_path, axis, words):
    file, c = tflite_side(width=8)
    file.main.node("MEAN", [c, file.main.constant("axes", int32([axis]))], {}, "y", [1, 4, 4])
    a = onnx_side(tmp_path, "y = ReduceMean<axes = [1], keepdims = 0>(c)", width=8)
    nodes, reason = fault(a, file.save(tmp_path))
    assert nodes == ["MEAN#2"] and words in reason


def test_a_softmax_over_several_axes(tmp_path):
    file, c = tflite_side()
    file.main.node("SOFTMAX", [c], {0: float32(1)}, "y", [1, 4, 6, 4])
    sound = graphstep("diff", onnx_side(tmp_path, "y = Softmax<axis = 1>(c)"), file.save(tmp_path), "--verbose").stdout
    assert "PAD#0" in sound and "axis is" not in sound and "pads is" not in sound
    reason = fault(onnx_side(tmp_path, "y = Softmax<axis = 1>(c)", opset=11), file.save(tmp_path))[1]
    assert reason.startswith("the span is axes 1 to 3 together in A and one axis in B")


def flattening(folder, permutation):
    file, c = tflite_side()
    main = file.main
    if permutation:
        c = main.node("TRANSPOSE", [c, main.constant("perm", int32(permutation))], None, "turned", [1, 4, 4, 6])
    flat = main.node("RESHAPE", [c, main.constant("shape", int32([1, -1]))], None, "flat", [1, 96])
    main.node("FULLY_CONNECTED", [flat, main.constant("matrix", MATRIX)], {}, "y", [1, 5])
    return onnx_side(folder, "f = Flatten(c)\n y = Gemm<transB = 1>(f, matrix)"), file.save(folder)


def test_the_permutation_before_a_flatten(tmp_path):
    assert report("diff", *flattening(tmp_path, [0, 3, 1, 2]))["verdict"] == "match"
    nodes, reason = fault(*flattening(tmp_path, [0, 3, 2, 1]))
    assert "TRANSPOSE#2" in nodes and "is [0, 3, 2, 1], and [0, 3, 1, 2] gives A's result" in reason
    nodes, reason = fault(*flattening(tmp_path, None))
    assert nodes == ["RESHAPE#2"] and "the permutation [0, 3, 1, 2] before that gives A's result" in reason


def test_half_pixel_centres(tmp_path):
    a = onnx_side(tmp_path, 's = Constant<value_ints = [1, 4, 8, 12]>()\n y = Resize<mode = "linear">(c, , , s)')

    def resizing(has_centres):
        file, c = tflite_side()
        size = file.main.constant("size", int32([8, 12]))
        file.main.node("RESIZE_BILINEAR", [c, size], {3: int8(has_centres)}, "y", [1, 8, 12, 4])
        return file.save(tmp_path)

    assert report("diff", a, resizing(True))["verdict"] == "match"
    assert "is half_pixel in A and asymmetric in B" in fault(a, resizing(False))[1]


def perceptron(folder, is_quantised, gain=1.0, step=1 / 20, name="int8.tflite"):
    """The quantised one takes and gives int8, under other names."""
    file = File()
    main = file.main
    if not is_quantised:
        hidden = main.node(
            "FULLY_CONNECTED", [main.input("x", [8, 96]), main.constant("w", MATRIX)], {}, "hidden", [8, 5]
        )
        main.node("TANH", [hidden], None, "y", [8, 5])
        return file.save(folder, "float.tflite")
    scales = np.abs(MATRIX).max(1) / 127
    weights = main.constant("w", np.round(MATRIX / scales[:, None]).astype(int8), affine(scales * gain, [0] * 5))
    x = main.input("x_int8", [8, 96], "int8", affine(1 / 30, 3))
    hidden = main.node("FULLY_CONNECTED", [x, weights], {}, "hidden", [8, 5], "int8", affine(step, -5))
    main.node("TANH", [hidden], None, "y_int8", [8, 5], "int8", affine(1 / 128))
    return file.save(folder, name)


def test_a_copy_with_integer_inputs_gets_the_same_real_numbers(tmp_path):
    floats, integers = perceptron(tmp_path, False), perceptron(tmp_path, True)
    for a, b, how in ((floats, integers, "is quantised for B"), (integers, floats, "is dequantised for B")):
        compared = report("diff", a, b)
        assert compared["verdict"] == "match" and how in compared["summary"] and "clips" not in compared["summary"]
    x = np.zeros((8, 96), float32)
    x[:, :48] = 5
    assert "clips 50" in report("diff", floats, integers, *feed(tmp_path, x=x))["summary"]
    assert fault(floats, perceptron(tmp_path, True, gain=1.1))[0] == ["FULLY_CONNECTED#0"]


def test_a_range_that_is_far_too_narrow_shows_between_two_integer_models(tmp_path):
    a = perceptron(tmp_path, True, name="a.tflite")
    assert report("diff", a, perceptron(tmp_path, True, step=1 / 16))["verdict"] == "match"
    nodes, reason = fault(a, perceptron(tmp_path, True, step=1 / 70))
    assert nodes == ["FULLY_CONNECTED#0"] and "the quantiser of 'hidden' clips" in reason


@pytest.mark.parametrize(("gain", "lowest"), [(1.08, -100), (1.05, 60)])
def test_a_wrong_scale_in_a_head_of_integers_is_no_corrected_bias(tmp_path, gain, lowest):
    def head(gain):
        file, rng = File(), np.random.default_rng(1)
        x = file.main.input("x", [1, 64], "int8", affine(1 / 50))
        weights = file.main.constant("w", rng.integers(-127, 128, (10, 64)).astype(int8), affine(gain / 200))
        bias = file.main.constant("b", rng.integers(-999, 999, 10).astype(int32), affine(gain / 10000))
        file.main.node("FULLY_CONNECTED", [x, weights, bias], {}, "y", [1, 10], "int8", affine(1 / 8))
        return file.save(tmp_path, f"{gain}.tflite")

    given = feed(tmp_path, x=np.random.default_rng(2).integers(lowest, 100, (1, 64)).astype(int8))
    assert report("diff", head(1), head(gain), *given, code=1)["culprit"]["b"] == ["FULLY_CONNECTED#0"]


def test_a_wrong_scale_shows_in_weights_too_coarse_for_the_result_to_tell(tmp_path):
    def layer(gain):
        file = File()
        x = file.main.input("x", [16, 64], "int8", affine(1 / 50))
        codes = np.random.default_rng(1).integers(-2, 3, (8, 64)).astype(int8)
        weights = file.main.constant("w", codes, affine(gain / 10))
        file.main.node("FULLY_CONNECTED", [x, weights, -1], {}, "y", [16, 8], "int8", affine(1 / 16))
        return file.save(tmp_path, f"{gain}.tflite")

    given = feed(tmp_path, x=np.random.default_rng(2).integers(-100, 100, (16, 64)).astype(int8))
    assert report("diff", layer(1), layer(1.06), *given, code=1)["culprit"]["b"] == ["FULLY_CONNECTED#0"]


def test_a_little_clipping_before_codes_are_joined_is_rounding(tmp_path):
    file, narrow = File(), affine(1 / 40)
    recoded = file.main.node(
        "QUANTIZE", [file.main.input("x", [64, 32], "int8", affine(1 / 20))], None, "r", [64, 32], "int8", narrow
    )
    file.main.node("CONCATENATION", [recoded, recoded], {0: int32(1)}, "y", [64, 64], "int8", narrow)
    x = RNG.standard_normal((64, 32), float32).clip(-3, 3)
    x[5, 7] = 3.6
    a = save(tmp_path, "g (float[64,32] x) => (float[64,64] y) { y = Concat<axis = 1>(x, x) }")
    assert report("diff", a, file.save(tmp_path), *feed(tmp_path, x=x))["verdict"] == "match"


def test_the_tables_of_a_16_bit_softmax_are_rounding(tmp_path):
    def softmax(beta):
        file = File()
        x = file.main.input("x", [64, 10], "int16", affine(1 / 2000))
        file.main.node("SOFTMAX", [x], {0: float32(beta)}, "y", [64, 10], "int16", affine(2**-15))
        return file.save(tmp_path)

    a = save(tmp_path, "g (float[64,10] x) => (float[64,10] y) { y = Softmax(x) }")
    assert report("diff", a, softmax(1))["verdict"] == "match"
    assert fault(a, softmax(0.9))[0] == ["SOFTMAX#0"]


def test_an_input_with_as_many_channels_as_rows_and_columns(tmp_path):
    model = parse("g (float[1,3,3,3] x) => (float[1,4,1,1] y) { y = Conv(x, kernel) }")
    model.graph.initializer.append(numpy_helper.from_array(KERNEL, "kernel"))
    file = File()
    inputs = [file.main.input("x", [1, 3, 3, 3]), file.main.constant("kernel", KERNEL.transpose(0, 2, 3, 1))]
    file.main.node("CONV_2D", inputs, {0: VALID, 1: int32(1), 2: int32(1)}, "y", [1, 1, 1, 4])
    assert "the input 'x' is transposed for B" in report("diff", save(tmp_path, model), file.save(tmp_path))["summary"]


def test_a_dump_pairs_by_tensor_name(tmp_path):
    x = RNG.standard_normal((8, 96), float32)
    path = perceptron(tmp_path, False)
    np.savez(tmp_path / "dump.npz", x=x, w=MATRIX, hidden=x @ MATRIX.T, y=np.tanh(x @ MATRIX.T))
    assert report("diff", path, tmp_path / "dump.npz")["verdict"] == "match"
    np.savez(tmp_path / "dump.npz", x=x, hidden=x @ MATRIX.T + 0.1, y=np.tanh(x @ MATRIX.T + 0.1))
    assert report("diff", path, tmp_path / "dump.npz", code=1)["culprit"]["a"] == ["FULLY_CONNECTED#0"]
