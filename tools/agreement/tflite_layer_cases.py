"""Random cases for tflite.py: layers, recurrent layers, detection and control flow."""

import struct
from typing import Any

import numpy as np
from flatbuffers import flexbuffers

from agreement.tflite_cases import CODED, cases, fixed_coding, fused, narrower
from agreement.tflite_writer import Net, Operand, Shape


def weights(net: Net, shape: Shape, axis: int | None = None, stored: str = "INT8") -> Operand:
    """With a scale for each channel along `axis`, if there is one and the type allows it."""
    if net.kind == "f32":
        return net.floats(*shape)
    if net.kind == "qu8":
        return net.constant(net.rng.integers(0, 256, shape), "qu8", net.coding(1))
    highest = 7 if stored == "INT4" else 127
    scales = net.rng.uniform(0.5, 1.5, 1 if axis is None else shape[axis]).astype(np.float32) / highest
    return net.constant(
        net.rng.integers(-highest, highest + 1, shape), "qi8", (scales, 0), axis=axis or 0, stored=stored
    )


def bias(net: Net, x: Operand, kernel: Operand, count: int, kind: str = "") -> Operand:
    if not x.coding or not kernel.coding:
        return net.floats(count)
    scales = x.coding[0] * kernel.coding[0]
    kind = kind or (net.pick("i64", "i64", "i32") if net.kind == "qi16" else "i32")
    return net.constant(net.rng.uniform(-1, 1, count) / scales, kind, (scales, 0))


def window(net: Net, axes: str = "HW", dilates: bool = True) -> dict[str, int]:
    options = {"padding": net.number(0, 1)} | {f"stride{axis}": net.number(1, 3) for axis in axes}
    return options | {f"dilation{axis}Factor": net.pick(1, 1, 2) for axis in axes if dilates}


def image(net: Net, channels: int, axes: int = 2) -> Operand:
    return net.input([net.number(1, 2), *net.numbers(axes, 5, 8), channels])


@cases("CONV_2D", f"f32 dynamic {CODED}")
def conv(net: Net, op: str) -> None:
    groups, depth = net.pick(1, 1, 2), net.number(1, 4)
    x, count = image(net, groups * depth), groups * net.number(1, 3)
    per_channel = net.flag() or groups > 1
    stored = net.pick("INT8", "INT8", "INT4") if net.kind == "qi8" else "INT8"
    kernel = weights(net, [count, *net.numbers(2, 1, 3), depth], 0 if per_channel else None, stored)
    net.last(op, [x, kernel, bias(net, x, kernel, count)], [net.result(12)], "Conv2D", **window(net), **fused(net))


@cases("DEPTHWISE_CONV_2D", f"f32 dynamic {CODED}")
def depthwise(net: Net, op: str) -> None:
    x, times = image(net, net.number(2, 4)), net.number(1, 2)
    count = x.shape[3] * times
    kernel = weights(net, [1, *net.numbers(2, 1, 3), count], 3)
    inputs = [x, kernel, bias(net, x, kernel, count, "i64" if net.kind == "qi16" else "")]
    net.last(op, inputs, [net.result(8)], "DepthwiseConv2D", depthMultiplier=times, **window(net), **fused(net))


@cases("CONV_3D", "f32")
def conv3d(net: Net, op: str) -> None:
    inputs = [image(net, 2, 3), net.floats(*net.numbers(3, 1, 3), 2, 3), net.floats(3)]
    net.last(op, inputs, [net.result()], "Conv3D", **window(net, "DHW"), **fused(net))


def extents_before(result: Shape, kernel: Shape, options: dict[str, int], axes: str) -> list[int]:
    """Of the input that a transposed convolution turns into this result."""
    return [
        -(
            -(extent - options["padding"] * (taps - 1) * options.get(f"dilation{axis}Factor", 1))
            // options[f"stride{axis}"]
        )
        for extent, taps, axis in zip(result, kernel, axes, strict=True)
    ]


@cases("TRANSPOSE_CONV", f"f32 dynamic {CODED}")
def transposed(net: Net, op: str) -> None:
    options, result, taps = window(net, dilates=False), net.numbers(2, 5, 9), net.numbers(2, 1, 4)
    x, kernel = net.input([2, *extents_before(result, taps, options, "HW"), 3]), weights(net, [4, *taps, 3], 0)
    inputs = [net.constant([2, *result, 4]), kernel, x, *([bias(net, x, kernel, 4)] if net.flag() else [])]
    net.last(op, inputs, [net.result(8)], "TransposeConv", **options, **fused(net))


@cases("CONV_3D_TRANSPOSE", "f32")
def transposed3d(net: Net, op: str) -> None:
    options, result, taps = window(net, "DHW"), net.numbers(3, 5, 7), net.numbers(3, 1, 3)
    x = net.input([1, *extents_before(result, taps, options, "DHW"), 2])
    inputs = [net.constant([1, *result, 3]), net.floats(*taps, 3, 2), x, net.floats(3)]
    net.last(op, inputs, [net.result()], "Conv3D", **options, **fused(net))


@cases("Convolution2DTransposeBias", "f32")
def transposed_with_bias(net: Net, op: str) -> None:
    net.file.kernels = "AUTO"  # Only XNNPACK has it.
    x, taps, is_valid = image(net, 3), net.number(2, 4), net.flag()
    shape = [x.shape[0], *(2 * extent + is_valid * (taps - 2) for extent in x.shape[1:3]), 2]
    node = net.last(op, [x, net.floats(2, taps, taps, 3), net.floats(2)], [net.tensor(shape)])
    node.customOptions = list(struct.pack("<3i", 1 + is_valid, 2, 2))


@cases("FULLY_CONNECTED", f"f32 dynamic {CODED}")
def fully_connected(net: Net, op: str) -> None:
    x, count = net.input([*net.shape(1, 2), 2 * net.number(1, 12)]), net.number(2, 9)
    stored = net.pick("INT8", "INT8", "INT4") if net.kind == "qi8" else "INT8"
    kernel = weights(net, [count, x.shape[-1]], net.pick(None, 0), stored)
    inputs = [x, kernel, bias(net, x, kernel, count) if net.number(0, 3) else None]
    options = {"keepNumDims": net.flag(), "asymmetricQuantizeInputs": net.flag()} | fused(net)
    net.last(op, inputs, [net.result(12)], "FullyConnected", **options)


@cases("BATCH_MATMUL", "f32 dynamic qi8 qi16")
def batch_matmul(net: Net, op: str) -> None:
    batch, (rows, depth, columns), turns_x, turns_y = net.shape(0, 2), net.numbers(3, 2, 7), net.flag(), net.flag()
    x = net.input(batch + ([depth, rows] if turns_x else [rows, depth]))
    shape = narrower(net, batch) + ([columns, depth] if turns_y else [depth, columns])
    y = weights(net, shape) if net.kind == "dynamic" else net.input(shape)
    net.last(
        op, [x, y], [net.result(30)], "BatchMatMul", adjX=turns_x, adjY=turns_y, asymmetricQuantizeInputs=net.flag()
    )


@cases("EMBEDDING_LOOKUP", "f32 dynamic")
def embedding(net: Net, op: str) -> None:
    rows = weights(net, [6, 4], net.pick(None, 0), net.pick("INT8", "INT4"))
    net.last(op, [net.constant(net.numbers(5, 0, 5)), rows], [net.result()])


@cases("AVERAGE_POOL_2D MAX_POOL_2D", f"f32 {CODED}")
@cases("L2_POOL_2D", "f32")
def pool(net: Net, op: str) -> None:
    x, options = image(net, 3), window(net, dilates=False) | fused(net)
    net.last(op, [x], [net.like(x)], "Pool2D", filterWidth=net.number(1, 4), filterHeight=net.number(1, 4), **options)


@cases("RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR", f"f32 {CODED}")
def resize(net: Net, op: str) -> None:
    x, options = image(net, 2), net.pick({}, {"alignCorners": True}, {"halfPixelCenters": True})
    net.last(op, [x, net.constant(net.numbers(2, 1, 14))], [net.like(x)], op.title().replace("_", ""), **options)


@cases("L2_NORMALIZATION", "f32 qi8 qu8")
def l2_normalization(net: Net, op: str) -> None:
    net.last(op, [net.input([*net.shape(0, 3), 9])], [net.tensor(coding=fixed_coding(net, -1, 1))], "L2Norm")


@cases("LOCAL_RESPONSE_NORMALIZATION", "f32")
def local_response(net: Net, op: str) -> None:
    net.file.kernels = "BUILTIN_WITHOUT_DEFAULT_DELEGATES"  # The reference kernel leaves out a channel.
    options = {"radius": net.number(0, 3), "bias": 1.5, "alpha": 0.3, "beta": net.pick(0.5, 0.75, 1.0)}
    net.last(op, [image(net, 7)], [net.result()], "LocalResponseNormalization", **options)


def state(net: Net, shape: Shape, kind: str = "", coding: Any = None) -> Operand:
    return net.tensor(shape, kind, coding, isVariable=True)


def sequence(net: Net, op: str, batch: int, depth: int) -> tuple[Operand, dict[str, Any]]:
    options = {"asymmetricQuantizeInputs": net.kind == "dynamic" and net.flag()}
    if "SEQUENCE" not in op:
        return net.input([batch, depth], span=(-1, 1)), options
    options["timeMajor"] = net.flag()
    return net.input([5, batch, depth] if options["timeMajor"] else [batch, 5, depth], span=(-1, 1)), options


@cases("RNN UNIDIRECTIONAL_SEQUENCE_RNN", "f32 dynamic")
def rnn(net: Net, op: str) -> None:
    batch, depth, units = net.numbers(3, 2, 5)
    x, options = sequence(net, op, batch, depth)
    inputs = [
        x,
        weights(net, [units, depth]),
        weights(net, [units, units]),
        net.floats(units),
        state(net, [batch, units]),
    ]
    net.last(
        op,
        inputs,
        [net.result()],
        "RNN" if op == "RNN" else "SequenceRNN",
        fusedActivationFunction=net.pick(1, 4),
        **options,
    )


@cases("LSTM UNIDIRECTIONAL_SEQUENCE_LSTM", "f32 dynamic qi8")
def lstm(net: Net, op: str) -> None:
    batch, depth, cells = net.numbers(3, 2, 6)
    is_coupled, peeps, projects, normalizes = (net.flag() for _ in range(4))
    # LiteRT's integer kernel takes the number of outputs for the length of a peephole.
    outputs = net.number(2, 5) if projects and not (peeps and net.is_coded) else cells
    x, options = sequence(net, op, batch, depth)

    def vector(count: int, kind: str, reach: int) -> Operand:
        return (
            net.constant(net.rng.integers(-reach, reach, count), kind, (1 / reach, 0))
            if net.is_coded
            else net.floats(count)
        )

    def peephole() -> Operand:
        return weights(net, [cells]) if net.kind == "dynamic" else vector(cells, "qi16", 30000)

    def gates(make: Any, count: int = 4, are_there: bool = True) -> list[Operand | None]:
        return [make() if are_there and (gate or not is_coupled) else None for gate in range(count)]

    result = net.result(2)
    inputs = [x, *gates(lambda: weights(net, [cells, depth])), *gates(lambda: weights(net, [cells, outputs]))]
    inputs += gates(peephole, 3, peeps) + gates(lambda: vector(cells, "i32", 5000))
    inputs += [weights(net, [outputs, cells]), vector(outputs, "i32", 5000)] if projects else [None, None]
    inputs += [state(net, [batch, outputs], coding=result.coding)]
    inputs += [
        state(net, [batch, cells], "qi16", (2.0 ** -net.number(10, 14), 0))
        if net.is_coded
        else state(net, [batch, cells])
    ]
    inputs += gates(lambda: vector(cells, "qi16", 30000), 4, normalizes)
    options |= {"fusedActivationFunction": 4, "cellClip": net.pick(0.0, 0.8), "projClip": net.pick(0.0, 0.9)}
    node = net.last(op, inputs, [result], "LSTM" if op == "LSTM" else "UnidirectionalSequenceLSTM", **options)
    if net.is_coded:
        inner = [net.tensor([0], "qi16", net.coding(8, "qi16")) for _ in range(4)]
        inner.append(net.tensor([0], coding=net.coding(1) if projects else result.coding))
        node.intermediates = [each.index for each in inner]


@cases("SVDF", "f32 dynamic qi8")
def svdf(net: Net, op: str) -> None:
    batch, depth, units, memory = net.numbers(4, 2, 5)
    rank = net.number(1, 2)
    x, options = sequence(net, op, batch, depth)
    shape, kind = [units * rank, memory], "qi16" if net.is_coded else ""
    times = net.constant(net.rng.integers(-9000, 9000, shape), kind, (1e-4, 0)) if kind else weights(net, shape)
    kept = state(net, [batch, units * rank * memory], kind, net.coding(8, kind))
    inputs = [x, weights(net, [units * rank, depth]), times, bias(net, kept, times, units), kept]
    net.last(op, inputs, [net.result(2)], "SVDF", rank=rank, fusedActivationFunction=1, **options)


@cases("NON_MAX_SUPPRESSION_V4 NON_MAX_SUPPRESSION_V5", "f32")
def suppression(net: Net, op: str) -> None:
    sigma = [net.pick(0, 0.3)] if op.endswith("5") else []
    limits = [net.constant(limit, "f32") for limit in (1 if any(sigma) else 0.2, 0.3, *sigma)]
    inputs = [net.input([20, 4], span=(0, 1)), net.input([20], span=(0, 1)), net.constant(net.number(3, 15)), *limits]
    net.last(op, inputs, [net.tensor(kind=kind) for kind in ["i32", *["f32"] * len(sigma), "i32"]])


@cases("TFLite_Detection_PostProcess", "f32 qu8")
def post_process(net: Net, op: str) -> None:
    anchors = net.values([20, 4], net.kind, coding := net.coding(1), 0.2, 0.8)
    inputs = [
        net.input([1, 20, 4]),
        net.input([1, 20, net.number(3, 4)], span=(0, 1)),
        net.constant(anchors, net.kind, coding),
    ]
    options = {"max_detections": 4, "max_classes_per_detection": 1, "num_classes": 3, "use_regular_nms": net.flag()}
    reals = {
        "nms_score_threshold": 0.1,
        "nms_iou_threshold": 0.4,
        "y_scale": 10.0,
        "x_scale": 8.0,
        "h_scale": 5.0,
        "w_scale": 4.0,
    }
    node = net.last(op, inputs, [net.tensor(kind="f32") for _ in range(4)])
    node.customOptions = list(flexbuffers.Dumps(options | reals))


def applying(net: Net, op: str, shape: Shape) -> int:
    """A subgraph that gives one operator's result for its two inputs."""
    body = net.body()
    body.last(op, [body.input(shape), body.input(shape)], [body.tensor(shape)])
    return body.index


@cases("IF", "f32 i32")
def branch(net: Net, op: str) -> None:
    shape = net.shape()
    branches = {
        "thenSubgraphIndex": applying(net, "MAXIMUM", shape),
        "elseSubgraphIndex": applying(net, "MINIMUM", shape),
    }
    net.last(op, [net.input([1], "bool"), net.input(shape), net.input(shape)], [net.tensor(shape)], "If", **branches)


@cases("STABLEHLO_COMPOSITE", "f32")
def composite(net: Net, op: str) -> None:
    shape = net.shape()
    options = {"name": "test.larger", "decompositionSubgraphIndex": applying(net, "MAXIMUM", shape)}
    options["compositeAttributes"] = list(flexbuffers.Dumps({"level": 3}))
    net.last(op, [net.input(shape), net.input(shape)], [net.tensor(shape)], "StableHLOComposite", **options)


@cases("WHILE", "f32 i32")
def loop(net: Net, op: str) -> None:
    shape, test, body = net.shape(), net.body(), net.body()
    count, _ = test.input([1], "i32"), test.input(shape)
    test.last("LESS", [count, test.constant([net.number(0, 4)])], [test.tensor([1], "bool")])
    count, x = body.input([1], "i32"), body.input(shape)
    body.last("ADD", [count, body.constant([1])], [body.tensor([1], "i32")], "Add")
    body.last("ADD", [x, x], [body.tensor(shape)], "Add")
    results = [net.tensor([1], "i32"), net.tensor(shape)]
    net.last(
        op,
        [net.input([1], "i32", span=(-0.3, 0)), net.input(shape)],
        results,
        "While",
        condSubgraphIndex=test.index,
        bodySubgraphIndex=body.index,
    )


@cases("CALL_ONCE VAR_HANDLE READ_VARIABLE ASSIGN_VARIABLE", "f32 qi8")
def variable(net: Net, op: str) -> None:
    x, start = net.input(net.shape()), net.body()

    def handle(graph: Net) -> Operand:
        made = graph.tensor(stored="RESOURCE")
        graph.node("VAR_HANDLE", [], [made], "VarHandle", container="", sharedName="kept")
        return made

    first = start.constant(net.values(x.shape, net.kind, x.coding, -4, 4), net.kind, x.coding)
    start.node("ASSIGN_VARIABLE", [handle(start), first], [])
    net.node("CALL_ONCE", [], [], "CallOnce", initSubgraphIndex=start.index)
    kept = handle(net)
    net.last("READ_VARIABLE", [kept], [net.tensor(x.shape, coding=x.coding)])
    net.node("ASSIGN_VARIABLE", [kept, x], [])
    net.last("READ_VARIABLE", [kept], [net.tensor(x.shape, coding=x.coding)])
