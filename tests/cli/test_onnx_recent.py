"""What ONNX and ONNX Runtime have added or changed since the versions that the other tests compare with.

Expected values are the examples of the specifications, or their formulas in NumPy.
"""

import hashlib
import zlib

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper
from onnx_nodes import Node, Random, run_graphstep
from program import graphstep, outputs_of, parse, report, save

r = Random()
f, f32, u8, i32 = r.floats, np.float32, np.uint8, np.int32
X = f(2, 3, 4)


def run(folder, op, *inputs, opset=29, outputs=1, **attributes):
    """The node must pass for valid too."""
    got = run_graphstep(Node(op, list(inputs), attributes, outputs, opset), folder)
    assert report("check", folder / "model.onnx")["diagnostics"] == []
    return got if outputs > 1 else got[0]


def close(got, want):
    np.testing.assert_allclose(got, want, 1e-4, 1e-5, equal_nan=False)
    assert got.shape == np.shape(want)


def attend(q, k, v, seen):
    k, v = (np.repeat(x, q.shape[-3] // x.shape[-3], -3) for x in (k, v))
    weights = np.exp(q @ k.swapaxes(-1, -2) / np.sqrt(q.shape[-1])) * seen
    return weights / np.maximum(weights.sum(-1, keepdims=True), 1e-30) @ v


def heads(x, count):
    return x.reshape(*x.shape[:2], count, x.shape[2] // count).swapaxes(1, 2)


def merged(x):
    return x.swapaxes(1, 2).reshape(x.shape[0], x.shape[2], -1)


@pytest.mark.parametrize(
    ("op", "inputs", "attributes", "wanted"),
    [
        ("Expm1", [f32([1e-8, -np.inf])], {}, f32([1e-8, -1])),
        ("Log1p", [f32([1e-8, -1])], {}, f32([1e-8, -np.inf])),
        ("BitShift", [np.int8([-8, -8, 5]), np.int8([1, 8, -1])], {"direction": "RIGHT"}, np.int8([-4, -1, 0])),
        ("BitShift", [np.int8([64, 1]), np.int8([1, 8])], {"direction": "LEFT"}, np.int8([-128, 0])),
        ("Mod", [f32([-7, 7, -1]), f32([3, -3, np.inf])], {}, f32([2, -2, np.inf])),
        ("Pad", [i32([1, 2, 3]), np.int64([-4, 2]), i32(-1)], {}, i32([-1])),
        ("Pad", [i32([1, 2, 3]), np.int64([3, -5]), i32(-1)], {}, i32([-1])),
        ("GatherND", [f32([[1, 2], [3, 4]]), i32([[1, 0]])], {}, f32([3])),
        (
            "ScatterND",
            [f32([[1, 2], [3, 4]]), i32([[0], [0]]), f32([[3, 4], [5, 6]])],
            {"reduction": "mean"},
            f32([[3, 4], [3, 4]]),
        ),
        ("ScatterElements", [i32([-1, 2, 3]), i32([0, 1]), i32([-2, 5])], {"reduction": "mean"}, i32([-2, 3, 3])),
        ("Pack", [u8(range(8))], {"bits": 3}, u8([136, 198, 250])),
        ("Pack", [u8([[1, 31], [2, 0], [3, 16]])], {"bits": 5, "axis": 0}, u8([[65, 31], [12, 64]])),
        ("Pack", [u8([1, 2, 3])], {"bits": 5, "output_type": 12}, np.uint32([3137])),
        ("Pack", [u8([0, 1, 2, 0, 1, 1, 2])], {"radix": 3, "group_size": 5}, u8([102, 7])),
        ("Unpack", [u8([255]), np.int64(2)], {"bits": 3}, u8([7, 7])),
        ("Unpack", [u8([102, 7]), np.int64(7)], {"radix": 3, "group_size": 5}, u8([0, 1, 2, 0, 1, 1, 2])),
        (
            "LogCumSumExp",
            [f32([-np.inf, -np.inf, 1000, 0, np.inf, 1])],
            {},
            f32([-np.inf, -np.inf, 1000, 1000, np.inf, np.inf]),
        ),
        (
            "SpaceToDepth",
            [f32(range(8)).reshape(1, 2, 2, 2)],
            {"blocksize": 2, "mode": "CRD"},
            f32(range(8)).reshape(1, 8, 1, 1),
        ),
        (
            "MaxUnpool",
            [f32([[[[5]]]]), np.int64([[[[4]]]]), np.int64([1, 1, 3, 3])],
            {"kernel_shape": [2, 2], "strides": [2, 2]},
            f32([[[[0, 0, 0], [0, 5, 0], [0, 0, 0]]]]),
        ),
    ],
)
def test_exact(tmp_path, op, inputs, attributes, wanted):
    np.testing.assert_array_equal(run(tmp_path, op, *inputs, **attributes), wanted, strict=True)


@pytest.mark.parametrize(
    ("op", "inputs", "attributes", "wanted"),
    [
        ("SwiGLU", [X, 2 * X], {"alpha": 0.5}, 2 * X * X / (1 + np.exp(-X / 2))),
        ("GeGLU", [X, 2 * X], {"approximate": "tanh"}, X * X * (1 + np.tanh(0.7978846 * (X + 0.044715 * X**3)))),
        ("Gemm", [X, X[0], X[0, 0]], {"transA": 1, "beta": 2.0}, X.swapaxes(1, 2) @ X[0] + 2 * X[0, 0]),
        ("Gemm", [X[0, 0], X[1]], {"transB": 1}, X[1] @ X[0, 0]),
        (
            "GroupedMatMul",
            [X[0], X, np.int64([[1], [0], [1]]), X[:, :, 0]],
            {"transB": 1},
            (np.einsum("mk,mnk->mn", X[0], X[[1, 0, 1]]) + X[[1, 0, 1], :, 0])[:, None],
        ),
        ("HammingWindow", [np.int64(8)], {"periodic": 0}, np.hamming(8)),
        ("HammingWindow", [np.int64(8)], {"alpha": 0.5, "beta": 0.5}, np.hanning(9)[:8]),
        ("LogCumSumExp", [X], {"axis": 1}, np.logaddexp.accumulate(X, 1)),
        (
            "MeanVarianceNormalization",
            [X],
            {"axes": [2], "epsilon": 0.5},
            (X - X.mean(2, keepdims=True)) / (X.std(2, keepdims=True) + 0.5),
        ),
    ],
)
def test_formula(tmp_path, op, inputs, attributes, wanted):
    close(run(tmp_path, op, *inputs, **attributes), wanted)


# The checksums are of what the evaluator of onnx 1.24 gives.
BLOCKS = [
    ("q4_0", 32, 18, 0x408911B4),
    ("q4_1", 32, 20, 0x4FDE7F4D),
    ("q5_0", 32, 22, 0xF9DACFE0),
    ("q5_1", 32, 24, 0x62DD6B5A),
    ("q8_0", 32, 34, 0x1B94E738),
    ("q8_1", 32, 36, 0xC695C6AD),
    ("q2_k", 256, 84, 0x4EAB996D),
    ("q3_k", 256, 110, 0x9B94B3F1),
    ("q4_k", 256, 144, 0x22FFF72F),
    ("q5_k", 256, 176, 0x92243C83),
    ("q6_k", 256, 210, 0x17C07224),
    ("q8_k", 256, 292, 0xE802E2EC),
    ("iq4_nl", 32, 18, 0xC5A35F84),
    ("iq4_xs", 256, 136, 0x0834A28B),
    ("tq1_0", 256, 54, 0x97E0ED2E),
    ("tq2_0", 256, 66, 0xD0C73A31),
    ("mxfp4", 32, 17, 0xC23AF293),
    ("nvfp4", 64, 36, 0x624AF693),
    ("q1_0", 128, 18, 0xA239C2B4),
    ("q2_0", 64, 18, 0x0AF39F0C),
]


@pytest.mark.parametrize(("layout", "elements", "size", "checksum"), BLOCKS)
def test_packed_weights(tmp_path, layout, elements, size, checksum):
    packed = np.frombuffer(hashlib.shake_128(b"weights").digest(2 * size), u8)
    weights = run(tmp_path, "DequantizePacked", packed, format=f"gguf:{layout}", shape=[2, elements])
    assert zlib.crc32(np.nan_to_num(weights).tobytes()) == checksum


def test_a_dilated_causal_convolution(tmp_path):
    weights, past = f(3, 1, 2), f(2, 3, 3)
    got, state = run(tmp_path, "CausalConvWithState", X, weights, None, past, dilation=3, outputs=2)
    samples = np.concatenate([past, X], 2)
    close(got, samples[..., :4] * weights[:, :, 0] + samples[..., 3:] * weights[:, :, 1])
    close(state, samples[..., 4:])


def test_linear_attention_with_more_value_heads(tmp_path):
    q, k, v = f(1, 3, 4), f(1, 3, 4), f(1, 3, 12)
    counts = {"q_num_heads": 2, "kv_num_heads": 2, "v_num_heads": 4}
    got, last, every = run(tmp_path, "LinearAttention", q, k, v, update_rule="linear", outputs=3, **counts)
    q, k = (np.repeat(heads(x, 2), 2, 1) for x in (q, k))
    states = np.einsum("bhtk,bhtv->bthkv", k, heads(v, 4)).cumsum(1)
    close(every, states)
    close(last, states[:, -1])
    close(got, merged(np.einsum("bhtk,bthkv->bhtv", q, states)) / np.sqrt(2))


QUERY, KEY = np.ogrid[:4, :6]
MASK = np.array([[True] * 6, [False] * 6, [True, False] * 3, [False, True] * 3])


@pytest.mark.parametrize(
    ("rest", "attributes", "seen"),
    [
        ([], {"left_window_size": 2, "right_window_size": 1}, (KEY >= QUERY - 2) & (KEY <= QUERY + 1)),
        ([MASK], {}, MASK),
        ([None, None, None, np.int64([5])], {"is_causal": 1}, KEY <= QUERY + 1),
        ([None, None, None, np.int64([2])], {"is_causal": 1}, KEY <= QUERY - 2),
    ],
)
def test_attention(tmp_path, rest, attributes, seen):
    q, k, v = f(1, 4, 4, 8), f(1, 2, 6, 8), f(1, 2, 6, 3)
    close(run(tmp_path, "Attention", q, k, v, *rest, opset=25, **attributes), attend(q, k, v, seen))


class TestGroupQuery:
    """Six tokens, of which a call gets the last few and finds the rest in its cache."""

    q, k, v = f(1, 2, 6, 8), f(1, 1, 6, 8), f(1, 1, 6, 8)
    causal = np.tri(6)

    def call(self, folder, new, cache, *rest, keys=None, total=6, **attributes):
        operands = [merged(self.q[:, :, new]), *(keys or (merged(x[:, :, new]) for x in (self.k, self.v)))]
        caches = [x[:, :, cache] for x in (self.k, self.v)]
        inputs = [*operands, *caches, i32([total - 1]), i32(6), *rest]
        return run(
            folder, "ms.GroupQueryAttention", *inputs, opset=21, outputs=3, num_heads=2, kv_num_heads=1, **attributes
        )

    def test_without_causal(self, tmp_path):
        close(self.call(tmp_path, range(6), [], causal=0)[0], merged(attend(self.q, self.k, self.v, 1)))

    def test_a_shared_cache(self, tmp_path):
        got, key, _ = self.call(tmp_path, range(6), range(6), keys=[f(1, 0, 8)] * 2)
        close(got, merged(attend(self.q, self.k, self.v, self.causal)))
        close(key, self.k)

    def test_normalised_heads(self, tmp_path):
        scales = f(8), f(8)
        got = self.call(tmp_path, range(6), [], *[None] * 7, *scales, qk_norm_epsilon=0.1, k_norm_epsilon=0.5)[0]
        q, k = (
            x / np.sqrt((x * x).mean(-1, keepdims=True) + epsilon) * scale
            for x, epsilon, scale in zip((self.q, self.k), (0.1, 0.5), scales, strict=True)
        )
        close(got, merged(attend(q, k, self.v, self.causal)))

    def test_a_padded_chunk(self, tmp_path):
        got, key, _ = self.call(tmp_path, [2, 3, 0], [0, 1, 5, 5, 5, 5], *[None] * 9, i32([2]), total=4)
        close(got[:, :2], merged(attend(self.q, self.k, self.v, self.causal))[:, 2:4])
        close(key[:, :, :4], self.k[:, :, :4])

    def test_a_sliding_cache(self, tmp_path):
        got, key, _ = self.call(tmp_path, [4, 5], [2, 3, 0], sliding_window_cache=1, local_window_size=2)
        close(got, merged(attend(self.q, self.k, self.v, np.triu(self.causal, -1)))[:, 4:])
        close(key[:, :, :2], self.k[:, :, 4:])

    def test_a_first_prompt_counts_from_its_first_position(self, tmp_path):
        angles = f(16, 4)
        scattered, counted = (
            self.call(tmp_path, range(6), [], np.cos(angles), np.sin(angles), np.int64([ids]), do_rotary=1)[1]
            for ids in ([3, 9, 1, 5, 0, 0], range(3, 9))
        )
        turned = (self.k[..., :4] + 1j * self.k[..., 4:]) * np.exp(1j * angles[3:9])
        for key in (scattered, counted):
            close(key, np.concatenate([turned.real, turned.imag], -1))


def test_a_sparse_initializer_is_valid(tmp_path):
    model = parse("g () => (float[4] y) { y = Neg(w) }")
    parts = numpy_helper.from_array(f32([5]), "w"), numpy_helper.from_array(np.int64([2]))
    model.graph.sparse_initializer.append(helper.make_sparse_tensor(*parts, [4]))
    assert report("check", save(tmp_path, model))["diagnostics"] == []
    assert outputs_of(tmp_path, tmp_path / "model.onnx")["y"].tolist() == [0, 0, -5, 0]


def test_six_bit_floats_are_unsupported_rather_than_invalid(tmp_path):
    model = parse("g () => (float[4] y) { y = Cast<to = 1>(w) }", 28)
    model.graph.initializer.append(onnx.TensorProto(name="w", data_type=27, dims=[4], raw_data=bytes(3)))
    assert "float6e2m3" in report("check", save(tmp_path, model))["diagnostics"][0]["message"]
    assert "float6e2m3" in graphstep("run", tmp_path / "model.onnx", code=2).stderr
