"""What ONNX's conformance cases leave out: sizes that span several tiles, old versions and mixed attributes."""

import numpy as np
import pytest
from onnx_nodes import Random, check_against_onnxruntime, node, run_graphstep

r = Random()
f, f32 = r.floats, np.float32

TILED = [
    node("MatMul", f(2, 300, 70), f(70, 410)),
    node("MatMul", f(3, 1, 20, 9), f(4, 9, 200)),
    node("Gemm", f(70, 300), f(410, 70), f(410), transA=1, transB=1, alpha=0.5, beta=2.0),
    node("Conv", f(2, 6, 61, 59), f(8, 3, 3, 4), f(8), group=2, pads=[1, 2, 0, 3], dilations=[2, 1]),
    node("Conv", f(1, 20, 7, 7), f(150, 20, 3, 3), strides=[2, 2], auto_pad="SAME_LOWER", atol=1e-4),
    node("Conv", f(1, 30, 9, 9), f(150, 30, 1, 1), f(150)),
    node("Conv", f(2, 12, 40, 41), f(24, 1, 3, 3), f(24), group=12, strides=[1, 2], pads=[1, 1, 1, 1]),
    node("ConvTranspose", f(2, 6, 9, 8), f(6, 20, 3, 3), f(40), group=2, strides=[2, 3], pads=[1, 0, 0, 2]),
    node("Add", f(7, 1, 90, 1), f(3, 1, 70)),
    node("Transpose", f(11, 50, 7, 30), perm=[2, 0, 3, 1]),
    node("ReduceSum", f(9, 40, 7, 50), [0, 2], keepdims=0),
    node("ReduceMean", f(500, 333), [1]),
    node("Softmax", f(30, 77, 40) * 20, axis=1),
    node("LayerNormalization", f(300, 257) + 3, f(257), f(257), outputs=3),
    node("MaxPool", f(2, 9, 64, 61), kernel_shape=[3, 2], strides=[2, 3], pads=[1, 0, 1, 1], ceil_mode=1, outputs=2),
    node("Gelu", f(70001) * 4),
]

VARIANTS = [
    node("MatMul", f(5), f(2, 5, 3)),
    node("MatMul", r.integers(-(2**30), 2**30, 3, 4), r.integers(-(2**28), 2**28, 4, 2)),
    node("Conv", f(1, 2, 5, 6, 7), f(3, 2, 2, 3, 2), strides=[2, 1, 2], pads=[1, 0, 1, 0, 1, 1]),
    node("ConvTranspose", f(1, 2, 5), f(2, 3, 4), strides=[2], auto_pad="SAME_UPPER"),
    node("ConvTranspose", f(1, 2, 5), f(2, 3, 3), strides=[2], auto_pad="SAME_LOWER"),
    node("ConvTranspose", f(1, 2, 5), f(2, 3, 3), strides=[2], output_shape=[10]),
    node("AveragePool", f(1, 2, 9, 8), kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4, count_include_pad=1),
    node("GlobalLpPool", f(2, 3, 4, 5), p=3),
    node("LRN", f(2, 7, 3, 3), size=5, alpha=0.3),
    node("MaxRoiPool", f(2, 3, 9, 9), f32([[1, 0, 1, 7, 8], [0, 2, 2, 4, 12]]), pooled_shape=[2, 3]),
    node("RoiAlign", f(2, 3, 9, 9), f32([[-2, 1, 7, 8], [2, 2, 4, 12]]), [1, 0], output_height=2, output_width=3),
    node("Resize", f(1, 2, 10, 5), None, f32([1, 1, 0.7, 0.6]), nearest_mode="floor"),
    node("Resize", f(1, 2, 7, 9), None, None, [1, 2, 16, 4], mode="linear"),
    node("Resize", f(1, 2, 7, 9), f32([1, 1, 1.5, 0.6]), opset=10),
    node("Upsample", f(1, 2, 3, 4), scales=[1.0, 1.0, 2.0, 3.0], mode="linear", opset=7),
    node("Slice", f(5, 6), [-100, 4], [-200, -(2**63)], [0, 1], [-1, -2]),
    node("Pad", f(4, 5), [2, -1, 1, 2], mode="reflect"),
    node("LogSoftmax", f(2, 3, 4), opset=11),
    node("Einsum", f(2, 3, 4), f(4, 5), f(2, 5, 5), equation="bij,jk,bkk->ib"),
    node("Einsum", f(2, 1, 3, 4), f(1, 5, 4, 2), equation="...ij,...jk"),
    node("TopK", r.integers(-3, 3, 4, 9, 2), [5], axis=1, outputs=2),
    node("GatherND", f(2, 3, 4, 5), r.integers(-3, 3, 2, 6, 2), batch_dims=1),
    node("STFT", f(2, 50, 1), np.int64(7), f(12)),
    node("RNN", f(4, 2, 3), f(1, 5, 3), f(1, 5, 5), hidden_size=5, activations=["LeakyRelu"], activation_alpha=[0.3]),
    *(
        node(
            "GRU",
            *(f(5, 3, 4), f(2, 18, 4), f(2, 18, 6), f(2, 36), np.int32([5, 2, 3]), f(2, 3, 6)),
            hidden_size=6,
            direction="bidirectional",
            linear_before_reset=linear,
            outputs=2,
        )
        for linear in (0, 1)
    ),
    *(
        node(
            "LSTM",
            *(f(5, 3, 4), f(1, 24, 4), f(1, 24, 6), f(1, 48), np.int32([5, 1, 3]), f(1, 3, 6), f(1, 3, 6), f(1, 18)),
            hidden_size=6,
            outputs=3,
            **attributes,
        )
        for attributes in ({"direction": "reverse"}, {"clip": 0.8}, {"input_forget": 1})
    ),
    node("ConvInteger", r.u8(1, 600, 5, 5), r.u8(4, 600, 3, 3), np.uint8(3), np.uint8(1), pads=[1] * 4),
    node("MatMulInteger", r.u8(5, 3000), r.u8(3000, 4), np.uint8(7), r.u8(4)),
    node(
        "QLinearConv",
        *(
            r.u8(1, 4, 9, 9),
            f32(0.02),
            np.uint8(120),
            r.i8(6, 2, 3, 3),
            r.positive(6, scale=0.01),
            np.zeros(6, np.int8),
        ),
        *(f32(0.05), np.uint8(128), r.integers(-999, 999, 6, dtype=np.int32)),
        group=2,
        pads=[1] * 4,
    ),
    node("DynamicQuantizeLinear", np.zeros(3, f32), outputs=3),
    node(
        "QuantizeLinear",
        np.arange(-4500, 4500, dtype=f32).reshape(1, 3, -1) / 8,
        f32([1, 0.25, 9]),
        np.int8([0, -9, 5]),
    ),
    node("QuantizeLinear", np.arange(-40000, 40000, dtype=f32) / 64, f32(0.5), np.uint8(7)),
    node(
        "DequantizeLinear", np.arange(9000).astype(np.uint8).reshape(2, 3, -1), f32([1, 0.25, 9]), np.uint8([0, 9, 200])
    ),
    node("RegexFullMatch", ["naïve", "naiive"], pattern="na.ve"),
    node("RegexFullMatch", ["abc", "Aabcz"], pattern=r"\Aabc\z"),
    node("RegexFullMatch", ["ΑΒγ", "abc"], pattern=r"\p{Greek}+"),
    node("RegexFullMatch", ["A\nB", "ab"], pattern="(?is)a.b"),
]


@pytest.mark.parametrize("case", TILED + VARIANTS)
def test_agrees_with_onnxruntime(case, tmp_path):
    check_against_onnxruntime(case, tmp_path)


@pytest.mark.parametrize("case", TILED)
def test_bits_do_not_depend_on_threads(case, tmp_path):
    one, three = (run_graphstep(case, tmp_path, "--threads", count)[0] for count in ("1", "3"))
    assert one.tobytes() == three.tobytes()


@pytest.mark.parametrize("case", TILED)
def test_baseline_instruction_set(case, tmp_path, monkeypatch):
    monkeypatch.setenv("GLIBC_TUNABLES", "glibc.cpu.hwcaps=-AVX2")
    check_against_onnxruntime(case, tmp_path)
