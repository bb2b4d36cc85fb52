"""Random single-operator cases for tflite.py: elementwise operators, reductions and movements."""

from collections.abc import Callable
from typing import Any

import numpy as np

from agreement.tflite_writer import Coding, Net, Operand, Shape, schema, table

Maker = Callable[[Net, str], object]
# Each operator and type that graphstep claims.
MAKERS: dict[tuple[str, str], Maker] = {}
CODED = "qi8 qu8 qi16"
MOVED = f"f32 i32 i64 {CODED}"


def cases(operators: str, kinds: str) -> Callable[[Maker], Maker]:
    def register(maker: Maker) -> Maker:
        MAKERS.update({(op, kind): maker for op in operators.split() for kind in kinds.split()})
        return maker

    return register


def fused(net: Net) -> dict[str, int]:
    return {"fusedActivationFunction": net.pick(0, 0, 1, 2, 3)}


def camel(op: str) -> str:
    return op.title().replace("_", "")


def narrower(net: Net, shape: Shape) -> list[int]:
    """A shape that broadcasts to this one."""
    return [net.pick(1, extent, extent) for extent in shape[net.pick(0, 0, 1) :]]


def fixed_coding(net: Net, lowest: float, highest: float) -> Coding | None:
    """The one that LiteRT demands of a function with this range."""
    if net.kind == "qi16":
        return 2.0**-15, 0
    scale = (highest - lowest) / 256
    return (scale, min(round(-lowest / scale), 255) - (128 if net.kind == "qi8" else 0)) if net.is_coded else None


@cases("CEIL FLOOR ROUND COS SIN SQUARE", "f32")
@cases("NEG", "f32 i32 i64")
@cases("SIGN", "f32 i32")
@cases("LOGICAL_NOT", "bool")
@cases("ZEROS_LIKE", "f32 i32 i64")
@cases("ABS", "f32 i32 qi8 qi16")
@cases("EXP", "f32 qi8 qi16")
@cases("ELU", "f32 qi8")
@cases("HARD_SWISH RELU_N1_TO_1 RELU_0_TO_1", "f32 qi8 qu8")
@cases("RELU RELU6", f"f32 {CODED}")
def unary(net: Net, op: str) -> None:
    net.last(op, [net.input(net.rows(), span=(-7, 7))], [net.result(7)])


@cases("LOG SQRT RSQRT", "f32 qi8 qi16")
def of_positive(net: Net, op: str) -> None:
    net.last(op, [net.input(net.rows(), span=(0.01, 6))], [net.result()])


@cases("GELU", f"f32 {CODED}")
def gelu(net: Net, op: str) -> None:
    net.last(op, [net.input(net.rows())], [net.result()], "Gelu", approximate=net.flag())


@cases("LEAKY_RELU", f"f32 {CODED}")
def leaky_relu(net: Net, op: str) -> None:
    net.last(op, [net.input(net.rows())], [net.result()], "LeakyRelu", alpha=net.pick(0.01, 0.2, 1.5))


@cases("PRELU", "f32 qi8 qu8")
def prelu(net: Net, op: str) -> None:
    x = net.input(net.rows())
    net.last(op, [x, net.input(narrower(net, x.shape), span=(-1, 1))], [net.result()])


@cases("LOGISTIC TANH", f"f32 {CODED}")
def squashing(net: Net, op: str) -> None:
    coding = net.pick(None, (2.0**-12, 0), (2.0**-11, 0)) if net.kind == "qi16" else None
    x = net.input(net.rows(), coding=coding, span=(-12, 12))
    net.last(op, [x], [net.tensor(coding=fixed_coding(net, -1 if op == "TANH" else 0, 1))])


@cases("SOFTMAX", f"f32 {CODED}")
def softmax(net: Net, op: str) -> None:
    x = net.input([*net.shape(1, 3), net.number(2, 20)])
    net.last(op, [x], [net.tensor(coding=fixed_coding(net, 0, 1))], "Softmax", beta=net.pick(1.0, 1.0, 0.7))


@cases("LOG_SOFTMAX", "f32 qi8 qu8")
def log_softmax(net: Net, op: str) -> None:
    net.last(op, [net.input([*net.shape(1, 3), net.number(2, 20)])], [net.tensor(coding=fixed_coding(net, -16, 0))])


def two_inputs(net: Net, second: tuple[float, float] = (-4, 4)) -> list[Operand]:
    shape = net.rows()
    shapes = net.pick([shape, shape], [shape, narrower(net, shape)], [narrower(net, shape), shape])
    return [net.input(shapes[0]), net.input(shapes[1], span=second)]


def divisors(net: Net) -> tuple[float, float]:
    return net.pick((0.5, 4), (-4, -0.5))


@cases("ADD SUB MUL", MOVED)
@cases("DIV", "f32 i32 qi8 qu8")
def arithmetic(net: Net, op: str) -> None:
    inputs = two_inputs(net, divisors(net) if op == "DIV" else (-4, 4))
    net.last(op, inputs, [net.result(8)], camel(op), **fused(net))


@cases("FLOOR_DIV", "f32 i8 i16 i32")
@cases("FLOOR_MOD", "f32 i8 i16 i32 i64")
def flooring(net: Net, op: str) -> None:
    net.last(op, two_inputs(net, divisors(net)), [net.result()])


@cases("POW", "f32 i32")
def power(net: Net, op: str) -> None:
    x = net.input(net.shape(), span=(0.1, 2))
    net.last(op, [x, net.input(narrower(net, x.shape), span=(0.1, 2))], [net.result()])


@cases("SQUARED_DIFFERENCE", "f32 i32 qi8")
@cases("LOGICAL_AND LOGICAL_OR", "bool")
@cases("BITWISE_XOR", "i8 u8 i16 i32 u32")
def binary(net: Net, op: str) -> None:
    net.last(op, two_inputs(net), [net.result(30)])


@cases("RIGHT_SHIFT", "i8 u8 i16 i32 u32")
def shift(net: Net, op: str) -> None:
    net.last(op, two_inputs(net, (0, 1)), [net.result()])


@cases("MAXIMUM MINIMUM", MOVED)
def extreme(net: Net, op: str) -> None:
    x = net.input(net.shape())
    net.last(op, [x, net.input(narrower(net, x.shape), coding=x.coding)], [net.like(x)])


@cases("EQUAL NOT_EQUAL", "bool")
@cases("EQUAL NOT_EQUAL LESS LESS_EQUAL GREATER GREATER_EQUAL", "f32 i32 i64 qi8 qu8")
def comparison(net: Net, op: str) -> None:
    net.last(op, two_inputs(net), [net.tensor(kind="bool")])


@cases("ADD_N", "f32 i32")
def add_n(net: Net, op: str) -> None:
    shape = net.shape()
    net.last(op, [net.input(shape) for _ in range(net.number(2, 4))], [net.result()])


@cases("SELECT SELECT_V2", MOVED)
def select(net: Net, op: str) -> None:
    x = net.input([*net.shape(0, 3), 3])
    condition = net.input(net.pick(x.shape, x.shape[:1]) if op == "SELECT" else narrower(net, x.shape), "bool")
    net.last(op, [condition, x, net.input(x.shape, coding=x.coding)], [net.like(x)])


@cases("CAST", "f32 i8 u8 i16 i32 i64 bool")
def cast(net: Net, op: str) -> None:
    target = net.pick("f32", "i32", "i64", "i16", "bool", "c64")
    net.last(op, [net.input(net.shape(), span=(-30, 30))], [net.tensor(kind=target)])


@cases("BITCAST", "f32 i32 i16 u8")
def bitcast(net: Net, op: str) -> None:
    last = {"i16": [2], "u8": [4]}.get(net.kind, [])
    net.last(op, [net.input(net.shape() + last)], [net.tensor(kind="u32" if last else net.pick("u32", "i16", "u8"))])


@cases("QUANTIZE", f"f32 {CODED}")
def quantize(net: Net, op: str) -> None:
    x, target = net.input([*net.rows(), 9]), net.pick("qi8", "qi16" if net.kind != "qu8" else "qu8")
    if net.kind == "f32" and net.flag():
        coding = net.rng.uniform(0.01, 0.05, 9), net.numbers(9, -9, 9)
        net.last(op, [x], [net.tensor(x.shape, "qi8", coding, axis=len(x.shape) - 1)])
    else:
        net.last(op, [x], [net.tensor((), target, net.coding(4, target))])


@cases("DEQUANTIZE", f"f16 {CODED}")
def dequantize(net: Net, op: str) -> None:
    net.last(op, [net.input(net.shape())], [net.tensor(kind="f32")])


@cases("DENSIFY", "f32 i8")
def densify(net: Net, op: str) -> None:
    rows, blocks, width = net.number(2, 5), net.number(2, 4), net.pick(1, 4)
    is_stored = net.rng.random((rows, blocks)) < 0.6
    is_stored[0, 0] = True
    vector = net.pick("Int32Vector", "Uint16Vector", "Uint8Vector")
    compressed = table(
        "DimensionMetadata",
        format=1,
        arraySegmentsType=getattr(schema.SparseIndexVector, vector),
        arraySegments=table(vector, values=[0, *is_stored.sum(1).cumsum().tolist()]),
        arrayIndicesType=getattr(schema.SparseIndexVector, vector),
        arrayIndices=table(vector, values=is_stored.nonzero()[1].tolist()),
    )
    levels = [table("DimensionMetadata", denseSize=rows), compressed, table("DimensionMetadata", denseSize=width)]
    sparsity = table("SparsityParameters", traversalOrder=[0, 1, 2], blockMap=[1], dimMetadata=levels)
    values = net.values([is_stored.sum() * width], net.kind, None, -4, 4)
    net.last(op, [net.constant(values, net.kind, dense=[rows, blocks * width], sparsity=sparsity)], [net.result()])


@cases("FAKE_QUANT", "f32")
def fake_quant(net: Net, op: str) -> None:
    lowest, highest = net.rng.uniform(-3, 0), net.rng.uniform(0.1, 3)
    net.last(op, [net.input(net.shape())], [net.result()], "FakeQuant", min=lowest, max=highest, numBits=net.pick(4, 8))


@cases("REAL IMAG COMPLEX_ABS", "c64")
def of_complex(net: Net, op: str) -> None:
    net.last(op, [net.input(net.shape())], [net.tensor(kind="f32")])


@cases("RFFT2D", "f32")
def fourier(net: Net, op: str) -> None:
    lengths = net.constant([net.pick(1, 2, 4, 8), net.pick(2, 4, 8)])
    net.last(op, [net.input(net.shape(2)), lengths], [net.tensor(kind="c64")])


def axis_of(net: Net, shape: Shape) -> int:
    return net.number(-len(shape), len(shape) - 1)


@cases("SUM MEAN REDUCE_MAX REDUCE_MIN", MOVED)
@cases("REDUCE_PROD", "f32 i64")
@cases("REDUCE_ANY REDUCE_ALL", "bool")
def reduction(net: Net, op: str) -> None:
    x = net.input(net.shape(), span=(-1, 1) if op == "REDUCE_PROD" else (-4, 4))
    axes = net.constant([axis_of(net, x.shape) for _ in range(net.number(1, 2))])
    result = net.result(12 if op == "SUM" else 3) if op in ("SUM", "MEAN") and net.flag() else net.like(x)
    net.last(op, [x, axes], [result], "Reducer", keepDims=net.flag())


@cases("ARG_MAX ARG_MIN", "f32 i32 qi8 qu8 bool")
def arg_extreme(net: Net, op: str) -> None:
    x, (kind, code) = net.input(net.shape()), net.pick(("i32", 2), ("i64", 4))
    net.last(op, [x, net.constant([axis_of(net, x.shape)])], [net.tensor(kind=kind)], camel(op), outputType=code)


@cases("CUMSUM", "f32 i32 i64")
def cumsum(net: Net, op: str) -> None:
    x = net.input(net.shape())
    net.last(
        op, [x, net.constant(axis_of(net, x.shape))], [net.like(x)], "Cumsum", exclusive=net.flag(), reverse=net.flag()
    )


@cases("TOPK_V2", MOVED)
def top_k(net: Net, op: str) -> None:
    x = net.input([*net.shape(0, 2), 8])
    net.last(op, [x, net.constant(net.number(1, 8))], [net.like(x), net.tensor(kind="i32")])


@cases("UNIQUE", "f32 i32 i64")
def unique(net: Net, op: str) -> None:
    net.last(op, [net.input([12], span=(-1, 1))], [net.result(), net.tensor(kind="i32")], "Unique")


@cases("BUCKETIZE", "f32 i32 i64")
def bucketize(net: Net, op: str) -> None:
    net.last(op, [net.input(net.shape())], [net.tensor(kind="i32")], "Bucketize", boundaries=[-3.0, 0.0, 0.5, 3.0])


@cases("SEGMENT_SUM", "f32 i32")
def sorted_segments(net: Net, op: str) -> None:
    x = net.input(net.shape())
    net.last(op, [x, net.constant(np.cumsum([0, *net.numbers(x.shape[0] - 1, 0, 1)]))], [net.result()])


@cases("UNSORTED_SEGMENT_SUM UNSORTED_SEGMENT_PROD UNSORTED_SEGMENT_MAX UNSORTED_SEGMENT_MIN", "f32 i32")
def unsorted_segments(net: Net, op: str) -> None:
    x = net.input(net.shape(), span=(-1, 1))
    net.last(
        op, [x, net.constant(net.rng.integers(-1, 3, x.shape[: net.number(1, 2)])), net.constant(3)], [net.result()]
    )


@cases("WHERE", "bool f32 i32")
def where(net: Net, op: str) -> None:
    net.last(op, [net.input(net.shape())], [net.tensor(kind="i64")])


@cases("SHAPE RANK", "f32 qi8")
def sizes(net: Net, op: str) -> None:
    net.last(
        op, [net.input(net.shape(0))], [net.tensor(kind="i32")], camel(op), **({"outType": 2} if op == "SHAPE" else {})
    )


@cases("BROADCAST_ARGS", "i32 i64")
def broadcast_args(net: Net, op: str) -> None:
    shape = net.shape(2)
    net.last(op, [net.constant(narrower(net, shape), net.kind) for _ in range(2)], [net.result()])


@cases("FILL", "f32 i32 i64 bool qi8 qi16")
def fill(net: Net, op: str) -> None:
    value = net.input([])
    net.last(op, [net.constant(net.shape()), value], [net.like(value)])


@cases("RANGE", "f32 i32 i64")
def counting(net: Net, op: str) -> None:
    sign = net.pick(1, -1)
    bounds = net.number(-3, 3), net.number(4, 12) * sign, net.pick(1, 2, 1.3) * sign
    net.last(op, [net.constant(bound, net.kind) for bound in bounds], [net.result()])


@cases("RESHAPE SQUEEZE EXPAND_DIMS TRANSPOSE BROADCAST_TO TILE REVERSE_V2 SLICE", f"{MOVED} bool")
def moved(net: Net, op: str) -> None:
    x = net.input([*net.shape(), 1] if op == "SQUEEZE" else net.shape())
    rank, begins = len(x.shape), [net.number(0, extent - 1) for extent in x.shape]
    choices: dict[str, list[Any]] = {
        "RESHAPE": [[x.shape[-1], -1]],
        "SQUEEZE": [],
        "EXPAND_DIMS": [net.number(-rank - 1, rank)],
        "TRANSPOSE": [net.rng.permutation(rank)],
        "BROADCAST_TO": [[2] + [3 if extent == 1 else extent for extent in x.shape]],
        "TILE": [net.numbers(rank, 1, 2)],
        "REVERSE_V2": [[axis_of(net, x.shape)]],
        "SLICE": [begins, [net.pick(-1, 1, extent - at) for extent, at in zip(x.shape, begins, strict=True)]],
    }
    operands = choices[op]
    if op == "SQUEEZE":
        net.last(op, [x], [net.like(x)], "Squeeze", squeezeDims=net.pick(None, [-1]))
    elif op == "RESHAPE" and net.flag():
        net.last(op, [x], [net.like(x)], "Reshape", newShape=operands[0])
    else:
        net.last(op, [x, *map(net.constant, operands)], [net.like(x)])


@cases("STRIDED_SLICE", f"{MOVED} bool")
def strided_slice(net: Net, op: str) -> None:
    x = net.input(net.numbers(net.number(2, 4), 4, 6))
    count = net.number(1, len(x.shape))
    steps = [net.pick(1, 1, 2, -1, -2) for _ in range(count)]
    low, high = [net.pick(0, 1, -4) for _ in steps], [net.pick(3, -1, 9) for _ in steps]
    bounds = [(a, b) if step > 0 else (b, a) for a, b, step in zip(low, high, steps, strict=True)]
    masks = {"beginMask": net.number(0, 2**count - 1), "endMask": net.number(0, 2**count - 1)}
    if special := net.pick("", "shrinkAxisMask", "newAxisMask", "ellipsisMask", "offset"):
        at = net.number(0, count - 1)
        steps[at], bounds[at], masks[special] = 1, (1, 2), 1 << at
    if special == "offset":
        steps, bounds, masks = [1] * len(x.shape), [(1, 2)] * len(x.shape), {special: True}
    operands = [*zip(*bounds, strict=True), steps]
    net.last(op, [x, *map(net.constant, operands)], [net.like(x)], "StridedSlice", **masks)


@cases("SPLIT SPLIT_V UNPACK", f"f32 i32 {CODED}")
def parted(net: Net, op: str) -> None:
    shape, count = net.shape(), net.number(2, 3)
    axis = axis_of(net, shape)
    shape[axis] = count * (1 if op == "UNPACK" else 2)
    x = net.input(shape)
    parts = [net.like(x) for _ in range(count)]
    if op == "UNPACK":
        net.last(op, [x], parts, "Unpack", num=count, axis=axis)
    elif op == "SPLIT":
        net.last(op, [net.constant(axis), x], parts, "Split", numSplits=count)
    else:
        net.last(op, [x, net.constant([1, -1, 2][:count]), net.constant(axis)], parts, "SplitV", numSplits=count)


@cases("PACK CONCATENATION", MOVED)
def joined(net: Net, op: str) -> None:
    x = net.input(net.shape())
    rescales = op == "CONCATENATION" and net.kind == "qu8"
    parts = [x, *(net.input(x.shape, coding=None if rescales else x.coding) for _ in range(net.number(1, 2)))]
    count = {"valuesCount": len(parts)} if op == "PACK" else {}
    net.last(op, parts, [net.like(x)], camel(op), axis=axis_of(net, x.shape), **count)


@cases("REVERSE_SEQUENCE", "f32 i32 i64")
def reverse_sequence(net: Net, op: str) -> None:
    x = net.input(net.shape(2))
    batch, time = net.rng.permutation(len(x.shape))[:2].tolist()
    lengths = net.constant(net.numbers(x.shape[batch], 1, x.shape[time]))
    net.last(op, [x, lengths], [net.like(x)], "ReverseSequence", seqDim=time, batchDim=batch)


@cases("PAD PADV2 MIRROR_PAD", MOVED)
def pad(net: Net, op: str) -> None:
    x = net.input(net.numbers(net.number(1, 4), 3, 4))
    inputs = [x, net.constant(net.rng.integers(0, 3, (len(x.shape), 2)))]
    if op == "MIRROR_PAD":
        net.last(op, inputs, [net.like(x)], "MirrorPad", mode=net.number(0, 1))
    else:
        net.last(op, inputs + ([net.input([1], coding=x.coding)] if op == "PADV2" else []), [net.like(x)])


@cases("DEPTH_TO_SPACE SPACE_TO_DEPTH", "f32 i32 i64 qi8 qu8")
def depth_blocks(net: Net, op: str) -> None:
    block = net.number(2, 3)
    x = net.input([2, 2, 3, 2 * block**2] if op == "DEPTH_TO_SPACE" else [2, block, 2 * block, 3])
    net.last(op, [x], [net.like(x)], camel(op), blockSize=block)


@cases("SPACE_TO_BATCH_ND BATCH_TO_SPACE_ND", MOVED)
def batch_blocks(net: Net, op: str) -> None:
    blocks = net.numbers(net.number(1, 2), 1, 3)
    edges = net.rng.integers(0, 2, (len(blocks), 2))
    extents = (3 * np.array(blocks) - edges.sum(1)).tolist()
    x = net.input([2, *extents, 2] if op == "SPACE_TO_BATCH_ND" else [2 * int(np.prod(blocks)), *[3] * len(blocks), 2])
    net.last(op, [x, net.constant(blocks), net.constant(edges)], [net.like(x)])


@cases("GATHER", f"{MOVED} bool")
def gather(net: Net, op: str) -> None:
    x = net.input(net.shape())
    axis = axis_of(net, x.shape)
    shared = net.number(0, axis % len(x.shape))
    indices = net.constant(
        net.rng.integers(0, x.shape[axis], [*x.shape[:shared], *net.shape(1, 2)]), net.pick("i32", "i64")
    )
    net.last(op, [x, indices], [net.like(x)], "Gather", axis=axis, batchDims=shared)


def points(net: Net, shape: Shape, count: int) -> Operand:
    return net.constant(np.stack([net.rng.integers(0, extent, count) for extent in shape], -1))


@cases("GATHER_ND", MOVED)
def gather_nd(net: Net, op: str) -> None:
    x = net.input(net.shape())
    net.last(op, [x, points(net, x.shape[: net.number(1, 3)], 4)], [net.like(x)])


@cases("SCATTER_ND", "f32 i32 i64 bool")
def scatter_nd(net: Net, op: str) -> None:
    shape, depth = net.shape(2), net.number(1, 2)
    net.last(op, [points(net, shape[:depth], 4), net.input([4, *shape[depth:]]), net.constant(shape)], [net.result()])


@cases("SPARSE_TO_DENSE", "f32 i32 i64")
def sparse_to_dense(net: Net, op: str) -> None:
    shape = net.shape()
    inputs = [points(net, shape, 3), net.constant(shape), net.input(net.pick([], [3])), net.input([])]
    net.last(op, inputs, [net.result()], "SparseToDense")


@cases("DYNAMIC_UPDATE_SLICE", "f32 i32 i64 bool qi8")
def update_slice(net: Net, op: str) -> None:
    x = net.input(net.shape())
    update = net.input([net.number(1, extent) for extent in x.shape], coding=x.coding)
    net.last(op, [x, update, net.constant(net.numbers(len(x.shape), -1, 4))], [net.like(x)])


@cases("ONE_HOT", "f32 i32 i64 bool")
def one_hot(net: Net, op: str) -> None:
    indices = net.input(net.shape(1, 3), "i32", span=(-1, 2))
    inputs = [indices, net.constant(5), net.input([]), net.input([])]
    net.last(op, inputs, [net.result()], "OneHot", axis=net.number(-1, len(indices.shape)))


@cases("MATRIX_DIAG MATRIX_SET_DIAG", "f32 i32")
def diagonal(net: Net, op: str) -> None:
    x = net.input(net.shape(2))
    net.last(op, [x] if op == "MATRIX_DIAG" else [x, net.input([*x.shape[:-2], min(x.shape[-2:])])], [net.result()])
