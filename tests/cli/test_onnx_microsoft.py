"""The com.microsoft operators, whose definition is what ONNX Runtime does."""

import numpy as np
import pytest
from onnx_nodes import Random, check_against_onnxruntime, node

r = Random()
f, f32, i32, u8 = r.floats, np.float32, np.int32, np.uint8
PADDING = i32([[1, 1, 1, 0], [1, 1, 0, 0]])
ANGLES = f(16, 8)
CACHES = (np.cos(ANGLES), np.sin(ANGLES))
OUT = (f32(0.043), u8(121))


def quantized(*shape):
    return r.u8(*shape), r.positive(scale=0.03), u8(117)


def attention(*rest, **attributes):
    return node("ms.Attention", f(2, 4, 8), f(8, 24) / 3, f(24), *rest, num_heads=2, **attributes)


def grouped_query(tokens, past, last_positions, total, *rest, packed=False, **attributes):
    batch = len(last_positions)
    widths = (128, None, None) if packed else (64, 32, 32)
    operands = [width and f(batch, tokens, width) for width in widths]
    cache = [f(batch, 2, past, 16) if past else None for _ in range(2)]
    lengths = (i32(last_positions), i32(total))
    return node(
        "ms.GroupQueryAttention",
        *operands,
        *cache,
        *lengths,
        *rest,
        num_heads=4,
        kv_num_heads=2,
        outputs=3,
        **attributes,
    )


def n_bits(bits, *rest, depth=40):
    packed = r.u8(6, 3, 2 * bits)
    return node(
        "ms.MatMulNBits", f(2, 3, depth), packed, f(18) / 30, *rest, K=depth, N=6, bits=bits, block_size=16, atol=2e-4
    )


FUSED = [
    node("ms.Gelu", f(3, 8)),
    node("ms.BiasGelu", f(3, 8), f(8)),
    node("ms.FastGelu", f(3, 8), f(8)),
    node("ms.QuickGelu", f(3, 8), alpha=1.2),
    node("SimplifiedLayerNormalization", f(2, 3, 8), f(8), epsilon=1e-3),
    node("ms.SkipLayerNormalization", f(2, 3, 8), f(1, 3, 8), f(8), f(8), f(8)),
    node("ms.SkipSimplifiedLayerNormalization", f(2, 3, 8), f(2, 3, 8), f(8), f(8), epsilon=0.1),
    node(
        "ms.EmbedLayerNormalization",
        *(r.integers(0, 9, 2, 4, dtype=i32), PADDING, f(9, 8), f(6, 8), f(2, 8), f(8), f(8), PADDING),
        outputs=3,
    ),
    node("ms.FusedConv", f(1, 2, 5, 5), f(3, 2, 3, 3), f(3), f(1, 3, 3, 3), activation="Relu"),
    node("ms.FusedConv", f(1, 2, 5, 5), f(3, 2, 3, 3), activation="Clip", activation_params=[-1.0, 2.0]),
    node("ms.FusedConv", f(1, 2, 5, 5), f(3, 2, 3, 3), activation="HardSigmoid", activation_params=[0.3, 0.4]),
    node("ms.FusedGemm", f(3, 4), f(5, 4), f(5), transB=1, activation="LeakyRelu", activation_alpha=0.2),
    node("ms.FusedMatMul", f(2, 4, 3), f(2, 5, 4), transA=1, transB=1, alpha=0.3),
    node("ms.FusedMatMul", f(3, 2, 4), f(4, 2, 5), transBatchA=1, transBatchB=1),
]

ATTENTION = [
    attention(i32([3, 2])),
    attention(i32([4, 3, 1, 0]), scale=0.3),
    attention(PADDING, None, f(1, 2, 4, 4)),
    attention(r.integers(0, 2, 2, 4, 4, dtype=i32) | np.eye(4, dtype=i32)),
    attention(None, f(2, 2, 2, 3, 4), unidirectional=1, outputs=2),
    attention(qkv_hidden_sizes=[6, 6, 12]),
    node("ms.QAttention", r.u8(2, 4, 8), r.i8(8, 24), f(24), f32(0.01), f32(0.01), PADDING, u8(128), num_heads=2),
    node("ms.MultiHeadAttention", f(2, 3, 8), f(2, 4, 8), f(2, 4, 6), f(22), PADDING, f(2, 1, 3, 4), num_heads=2),
    node("ms.MultiHeadAttention", f(2, 3, 8), f(2, 2, 5, 4), f(2, 2, 5, 4), f(24), num_heads=2),
    node(
        "ms.MultiHeadAttention",
        *(f(2, 3, 8), f(2, 3, 8), f(2, 3, 8), None, None, None, f(2, 2, 5, 4), f(2, 2, 5, 4)),
        num_heads=2,
        unidirectional=1,
        outputs=3,
    ),
    node("ms.RotaryEmbedding", f(2, 3, 32), r.integers(0, 16, 2, 3), *CACHES),
    node("ms.RotaryEmbedding", f(2, 2, 3, 16), [5], *CACHES, interleaved=1),
    node("ms.RotaryEmbedding", f(2, 3, 48), [2], *CACHES, num_heads=2, rotary_embedding_dim=16),
    grouped_query(5, 0, [4, 4], 5),
    grouped_query(5, 0, [4], 5, local_window_size=2, softcap=1.5),
    grouped_query(5, 0, [4], 5, *CACHES, do_rotary=1, rotary_interleaved=1, packed=True),
    grouped_query(1, 6, [6, 3], 7, *CACHES, do_rotary=1),
    grouped_query(1, 9, [4], 5, smooth_softmax=1),
    grouped_query(3, 4, [6], 7, None, None, None, f(1, 4, 3, 7), f(4)),
]

# Where ONNX Runtime folds scales together first, a value near a half may round the other way: atol=1.
QUANTIZED = [
    n_bits(4),
    n_bits(4, r.u8(12), None, f(6)),
    n_bits(4, f(18) + 8),
    n_bits(4, None, r.integers(0, 3, 48, dtype=i32), depth=48),
    n_bits(8, r.u8(18)),
    n_bits(2),
    node("ms.GatherBlockQuantized", r.u8(7, 16), [[1, 6], [0, 1]], f(7, 2), block_size=16),
    node("ms.GatherBlockQuantized", r.u8(7, 16), [2, 5], f(7, 2), r.u8(7, 1), block_size=16),
    node("ms.DynamicQuantizeMatMul", f(2, 3, 16), r.i8(16, 5), r.positive(5, scale=0.01), r.i8(5), f(5)),
    node("ms.MatMulIntegerToFloat", r.u8(3, 16), r.i8(16, 5), f32(0.02), r.positive(5, scale=0.01), u8(99), None, f(5)),
    node(
        "ms.DynamicQuantizeLSTM",
        *(f(4, 2, 5), r.i8(2, 5, 12), r.i8(2, 3, 12), f(2, 24), None, None, None, None),
        *(r.positive(2, scale=0.01), np.zeros(2, np.int8), r.positive(2, 12, scale=0.01), np.zeros((2, 12), np.int8)),
        hidden_size=3,
        direction="bidirectional",
        outputs=3,
    ),
    node("ms.QGemm", *quantized(3, 8), r.i8(5, 8), f32(0.01), np.int8(0), i32([9, -400, 7, 0, 80]), *OUT, transB=1),
    node("ms.QGemm", *quantized(3, 8), r.i8(8, 5), r.positive(5), np.zeros(5, np.int8), alpha=0.5),
    node("ms.QLinearAdd", *quantized(4, 9), *quantized(9), *OUT, atol=1),
    node("ms.QLinearMul", *quantized(4, 9), *quantized(4, 1), *OUT, atol=1),
    node("ms.QLinearLeakyRelu", *quantized(4, 9), *OUT, alpha=0.2),
    node("ms.QLinearSigmoid", *quantized(4, 9), f32(1 / 256), u8(0)),
    node("ms.QLinearSoftmax", *quantized(4, 9), f32(1 / 256), u8(0), opset_=13, atol=1),
    node("ms.QLinearAveragePool", *quantized(1, 6, 6, 3), *OUT, kernel_shape=[3, 2], channels_last=1, atol=1),
    node("ms.QLinearGlobalAveragePool", *quantized(2, 3, 4, 5), *OUT, atol=1),
    node("ms.QLinearConv", *quantized(1, 5, 5, 3), r.i8(4, 3, 2, 2), f32(0.01), np.int8(0), *OUT, channels_last=1),
    node("ms.QLinearConcat", *OUT, *quantized(2, 3), *quantized(2, 4), axis=1),
    node("ms.QLinearWhere", f(2, 3) > 0, *quantized(2, 3), *quantized(2, 3), *OUT),
]


@pytest.mark.parametrize("case", FUSED + ATTENTION + QUANTIZED)
def test_agrees_with_onnxruntime(case, tmp_path):
    check_against_onnxruntime(case, tmp_path)
