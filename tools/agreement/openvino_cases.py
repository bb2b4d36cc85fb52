"""Cases for openvino.py: operators and attributes that no converted ONNX case produces."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import openvino as ov
from openvino import opset13 as ops
from openvino.utils.node_factory import NodeFactory

Case = tuple[Any, list[np.ndarray], list[np.ndarray]]
Row = tuple[str, list[Any], dict[str, Any]]


def normal(*shape: int) -> np.ndarray:
    return np.random.default_rng(shape).standard_normal(shape, np.float32)


def unit(*shape: int) -> np.ndarray:
    return np.random.default_rng(shape).random(shape, np.float32)


def i32(values: Any) -> np.ndarray:
    return np.array(values, np.int32)


def rows(operator: str, *operands: Any, **attributes: Any) -> Iterator[Row]:
    """An array is an input, anything else a constant. A tuple gives an attribute's alternatives; all are combined."""
    for values in product(*(value if isinstance(value, tuple) else (value,) for value in attributes.values())):
        yield operator, list(operands), dict(zip(attributes, values, strict=True))


def single_node(operator: str, operands: list[Any], attributes: dict[str, Any]) -> Case:
    def source(operand: Any) -> Any:
        if isinstance(operand, np.ndarray):
            return ops.parameter(operand.shape, operand.dtype)
        array = np.array(operand)
        return ops.constant(array.astype(np.float32) if array.dtype == np.float64 else array)

    name, version = operator.split("-")
    sources = [source(operand) for operand in operands]
    node = NodeFactory(f"opset{version}").create(name, sources, attributes)
    parameters = [source for source in sources if source.get_type_name() == "Parameter"]
    return ov.Model(node.outputs(), parameters), [x for x in operands if isinstance(x, np.ndarray)], []


BOTH = (False, True)
IMAGE = normal(2, 4, 7, 6)


def detectors() -> Iterator[Row]:
    sizes = [3, 4], [30, 50]
    box = dict(offset=0.3, flip=BOTH, aspect_ratio=[2.0, 3.0], variance=[0.1, 0.1, 0.2, 0.2])
    pixels = dict(min_size=[8.0, 12.0], max_size=[16.0, 20.0], step=(0.0, 9.0), **box)
    yield from rows("PriorBox-1", *sizes, clip=BOTH, **pixels)
    yield from rows("PriorBox-8", *sizes, min_max_aspect_ratios_order=BOTH, **pixels)
    yield from rows("PriorBox-1", *sizes, min_size=[0.2, 0.4], scale_all_sizes=False, step=(-1.0, 0.3), **box)
    yield from rows("PriorBox-8", *sizes, fixed_size=[9.0, 16.0], density=[2.0, 3.0], step=8.0, **box)
    yield from rows("PriorBox-8", *sizes, fixed_size=[16.0], density=[2.0], fixed_ratio=[2.0], step=8.0, offset=0.5)
    clusters = dict(width=[9.0, 20.0], height=[14.0, 5.0], offset=0.5, variance=([], [0.3], [0.1, 0.1, 0.2, 0.2]))
    for steps in ({}, dict(step=7.0), dict(step_w=5.0, step_h=11.0)):
        yield from rows("PriorBoxClustered-1", *sizes, clip=BOTH, **clusters, **steps)

    corners = np.concatenate([unit(20, 2) * 0.6, unit(20, 2) * 0.6 + 0.2 + unit(2, 20).T * 0.3], 1)
    priors = np.stack([corners.ravel(), unit(80) * 0.2])[None]
    codes = ("caffe.PriorBoxParameter.CORNER", "caffe.PriorBoxParameter.CENTER_SIZE")
    ssd: dict[str, Any] = dict(nms_threshold=0.4, confidence_threshold=0.3, normalized=True, code_type=codes)
    moves, scores = normal(2, 80), unit(2, 60)
    yield from rows(
        "DetectionOutput-1", moves, scores, priors, num_classes=3, keep_top_k=([5], [-1]), top_k=(-1, 6), **ssd
    )
    ssd["keep_top_k"] = [12]
    yield from rows("DetectionOutput-8", moves, scores, priors, clip_before_nms=BOTH, clip_after_nms=BOTH, **ssd)
    yield from rows("DetectionOutput-8", moves, scores, priors, decrease_label_id=True, top_k=(-1, 6), **ssd)
    yield from rows(
        "DetectionOutput-8", normal(2, 240), scores, priors, share_location=False, background_label_id=(-1, 1), **ssd
    )
    yield from rows("DetectionOutput-8", moves / 9, scores, priors[:, :1], variance_encoded_in_target=True, **ssd)
    yield from rows(
        "DetectionOutput-8", moves[:1], scores[:1], priors, unit(1, 40), normal(1, 80), objectness_score=0.4, **ssd
    )
    ssd |= dict(normalized=False, input_height=40, input_width=50, variance_encoded_in_target=True)
    yield from rows(
        "DetectionOutput-8", moves / 9, scores, np.pad(corners * 40, [(0, 0), (1, 0)]).reshape(1, 1, -1), **ssd
    )

    boxes = np.stack([corners, corners[::-1]]), unit(2, 3, 20)
    for version in (1, 3, 4, 5, 9):
        yield from rows(
            f"NonMaxSuppression-{version}",
            *boxes,
            9,
            0.2,
            0.5,
            box_encoding=("corner", "center"),
            sort_result_descending=BOTH,
        )
    for version in (5, 9):
        yield from rows(f"NonMaxSuppression-{version}", *boxes, 9, 0.3, 0.3, 0.5, output_type="i32")
    regions = np.array([[0.4, 1, 9, 11.5], [-3, 2, 5, 17], [4, 4, 4.5, 4.2]], np.float32)
    bins = dict(pooled_h=2, pooled_w=3, spatial_scale=0.5, sampling_ratio=(0, 2), mode=("avg", "max"))
    yield from rows("ROIAlign-3", IMAGE, regions, [1, 0, 1], **bins)
    yield from rows(
        "ROIAlign-9", IMAGE, regions, [1, 0, 1], aligned_mode=("asymmetric", "half_pixel", "half_pixel_for_nn"), **bins
    )
    for method, divisor in (("max", 1), ("bilinear", 12)):
        numbered = np.insert(regions / divisor, 0, [1, 0, 1], 1)
        yield from rows("ROIPooling-2", IMAGE, numbered, output_size=([2, 3], [1, 1]), spatial_scale=0.5, method=method)
    yolo = dict(coords=4, classes=3, axis=1, end_axis=3, anchors=[1.0, 2.0])
    yield from rows("RegionYolo-1", normal(2, 16, 3, 3), num=2, do_softmax=True, mask=[], **yolo)
    yield from rows("RegionYolo-1", normal(2, 16, 3, 3), num=6, do_softmax=False, mask=[0, 1], **yolo)
    yield from rows("ReorgYolo-2", normal(2, 8, 4, 6), stride=[2])


def windows() -> Iterator[Row]:
    modes = ("explicit", "valid", "same_upper", "same_lower")
    window: dict[str, Any] = dict(strides=[2, 3], pads_begin=[1, 0], pads_end=[0, 1], auto_pad=modes)
    for operator in ("MaxPool-1", "AvgPool-1", "AvgPool-14"):
        excluded = {"exclude-pad": BOTH} if operator.startswith("Avg") else {}
        pool = window | excluded | dict(kernel=[3, 3], strides=[2, 2])
        yield from rows(operator, IMAGE, rounding_type=("floor", "ceil"), **pool)
    yield from rows("MaxPool-1", IMAGE, kernel=[3, 2], rounding_type="ceil", **window)
    window["dilations"] = [1, 2]
    yield from rows("MaxPool-14", IMAGE, kernel=[3, 2], rounding_type=("floor", "ceil_torch"), axis=(0, 2), **window)
    yield from rows("Convolution-1", IMAGE, normal(3, 4, 2, 3), **window)
    for operator, weights in (("", normal(4, 3, 3, 3)), ("Group", normal(2, 2, 3, 3, 3))):
        for shape in ([], [[14, 17]], [[17, 23]]):
            yield from rows(
                f"{operator}ConvolutionBackpropData-1",
                IMAGE,
                weights,
                *shape,
                output_padding=([0, 0], [1, 1]),
                **window,
            )
    window |= dict(auto_pad="explicit", group=2, deformable_group=2)
    deformed = IMAGE, normal(2, 16, 4, 2), normal(6, 2, 2, 2)
    yield from rows("DeformableConvolution-1", *deformed, **window)
    yield from rows("DeformableConvolution-8", *deformed, unit(2, 8, 4, 2), bilinear_interpolation_pad=BOTH, **window)
    yield from rows("AdaptiveMaxPool-8", IMAGE, [3, 4], index_element_type="i32")
    yield from rows("AdaptiveAvgPool-8", IMAGE, [3, 4])
    yield from rows("ExtractImagePatches-3", IMAGE, sizes=[2, 3], strides=[2, 1], rates=[1, 2], auto_pad=modes[1:])
    for columns in (normal(8, 9), normal(2, 8, 9)):
        yield from rows(
            "Col2Im-15", columns, [4, 4], [2, 2], strides=[1, 1], dilations=[1, 1], pads_begin=[0, 0], pads_end=[0, 0]
        )
    for axes in ([1], [2, 3]):
        yield from rows("LRN-1", IMAGE, axes, alpha=0.5, beta=0.75, bias=1.0, size=(3, 5, 4))


def interpolations() -> Iterator[Row]:
    image = normal(1, 2, 7, 6)
    for size in ([10, 15], [3, 4]):
        yield from rows(
            "Interpolate-1", image, size, axes=[2, 3], mode=("nearest", "linear", "cubic"), align_corners=BOTH
        )
    mappings = ("half_pixel", "pytorch_half_pixel", "asymmetric", "tf_half_pixel_for_nn", "align_corners")
    kinds: list[dict[str, Any]] = [
        dict(mode="nearest", nearest_mode=("round_prefer_floor", "round_prefer_ceil", "floor", "ceil", "simple")),
        dict(mode=("linear", "linear_onnx", "cubic"), antialias=BOTH),
    ]
    for kind in kinds:
        yield from rows(
            "Interpolate-4",
            image,
            [11, 4],
            [1.6, 0.7],
            [2, 3],
            shape_calculation_mode=("sizes", "scales"),
            coordinate_transformation_mode=mappings,
            **kind,
        )
    yield from rows(
        "Interpolate-11",
        image,
        [11, 4],
        [2, 3],
        shape_calculation_mode="sizes",
        mode=("bilinear_pillow", "bicubic_pillow", "linear_onnx"),
        pads_begin=([0] * 4, [0, 0, 1, 2]),
        cube_coeff=-0.5,
    )
    yield from rows(
        "Interpolate-11",
        image,
        [3, 4],
        [2, 3],
        shape_calculation_mode="sizes",
        mode="linear",
        antialias=True,
        coordinate_transformation_mode=mappings,
    )


def movements() -> Iterator[Row]:
    masks: tuple[list[int], ...] = ([], [0, 1, 0], [1, 0, 1])
    yield from rows(
        "StridedSlice-1",
        IMAGE,
        [1, -1, 2],
        [2, 0, 99],
        [1, -2, 2],
        begin_mask=masks,
        end_mask=masks,
        shrink_axis_mask=([], [0, 1, 0]),
    )
    yield from rows(
        "StridedSlice-1",
        IMAGE,
        [0, 1, 2],
        [1, 3, 5],
        [1, 1, 1],
        begin_mask=[],
        end_mask=[],
        new_axis_mask=([], [0, 0, 1]),
        ellipsis_mask=([], [1, 0, 0], [0, 1, 0]),
    )
    yield from rows("SliceScatter-15", IMAGE, normal(2, 2, 7, 3), [1, -1], [3, -99], [1, -2], [1, -1])
    yield from rows("SpaceToBatch-2", IMAGE, [1, 2, 4, 3], [0, 0, 1, 2], [0, 0, 0, 1])
    yield from rows("BatchToSpace-2", normal(24, 2, 2, 3), [1, 2, 2, 3], [0, 0, 1, 2], [0, 1, 0, 1])
    yield from rows(
        "Pad-12", IMAGE, [0, 0, 2, -1], [0, 1, -2, 3], pad_mode=("constant", "edge", "reflect", "symmetric")
    )
    yield from rows("Broadcast-1", normal(3), [2, 3, 4], [1], mode="explicit")
    yield from rows("Roll-7", IMAGE, [2, -9], [1, -1])
    yield from rows("Reverse-1", IMAGE, [1, 3], mode="index")
    yield from rows("ShuffleChannels-3", IMAGE, axis=(1, -1), group=2)
    yield from rows("VariadicSplit-1", IMAGE, 2, [2, -1, 1])
    yield from rows("ShapeOf-1", IMAGE)
    yield from rows("Eye-9", 3, 4, -1, [2], output_type="f32")
    yield from rows("Gather-1", IMAGE, i32([[3, 0]]), 1)
    yield from rows("Gather-7", IMAGE, i32([[3, 0], [1, 1]]), 2, batch_dims=(0, 1, -1))
    yield from rows("Gather-8", IMAGE, i32([-1, 9]), 1)
    for version in (5, 8):
        yield from rows(f"GatherND-{version}", IMAGE, i32(unit(2, 4, 1) * 7), batch_dims=2)
    for data, updates in ((normal(3, 4), normal(3, 3)), (i32(normal(3, 4) * 9), i32(normal(3, 3) * 9))):
        yield from rows(
            "ScatterElementsUpdate-12",
            data,
            i32([[0, 0, 2], [1, -1, 3], [2, 2, 2]]),
            updates,
            1,
            reduction=("sum", "prod", "min", "max", "mean"),
            use_init_val=BOTH,
        )
    yield from rows(
        "ScatterNDUpdate-15",
        normal(3, 4),
        i32([[0], [2], [0]]),
        unit(3, 4),
        reduction=("sum", "sub", "prod", "min", "max"),
    )
    for version in (1, 3, 11):
        yield from rows(f"TopK-{version}", IMAGE, 3, axis=2, mode=("min", "max"), sort=("value", "index"))


def lookups() -> Iterator[Row]:
    table, indices, offsets = normal(5, 2, 3), i32([0, 2, 3, 4, 2]), i32([0, 2, 2])
    for rest in ([], [i32(1)], [i32(1), unit(5)]):
        yield from rows("EmbeddingBagOffsetsSum-3", table, indices, offsets, *rest)
        yield from rows("EmbeddingSegmentsSum-3", table, indices, i32([0, 0, 2, 2, 2]), np.int32(4), *rest)
    yield from rows("EmbeddingBagOffsets-15", table, indices, offsets, i32(-1), reduction=("sum", "mean"))
    yield from rows("EmbeddingBagPackedSum-3", table, indices[:4].reshape(2, 2), unit(2, 2))
    yield from rows("EmbeddingBagPacked-15", table, indices[:4].reshape(2, 2), reduction=("sum", "mean"))
    for count in ([], [2], [6]):
        yield from rows("SegmentMax-16", table, i32([0, 0, 1, 3, 3]), *count, fill_mode=("zero", "lowest"))
    steps = np.sort(np.round(normal(2, 6) * 2))
    for sequence in (steps, steps[0]):
        yield from rows("SearchSorted-15", sequence, np.round(normal(2, 5) * 2), right_mode=BOTH)
    yield from rows("Bucketize-3", np.round(IMAGE), [-1.0, 0.0, 2.0], with_right_bound=BOTH, output_type="i32")
    yield from rows(
        "CTCGreedyDecoder-1",
        normal(8, 2, 3),
        (np.arange(8)[:, None] < [8, 5]).astype(np.float32),
        ctc_merge_repeated=BOTH,
    )
    for blank in ([], [i32(0)]):
        yield from rows("CTCGreedyDecoderSeqLen-6", normal(2, 8, 3), i32([8, 5]), *blank, merge_repeated=BOTH)
    yield from rows("GatherTree-1", i32(unit(5, 2, 3) * 9), i32(unit(3, 2, 5).T * 3), i32([5, 3]), i32(4))


def arithmetic() -> Iterator[Row]:
    for operator, signal in (
        ("DFT-7", normal(3, 4, 5, 2)),
        ("IDFT-7", normal(3, 4, 5, 2)),
        ("RDFT-9", normal(3, 4, 5)),
        ("IRDFT-9", normal(3, 4, 5, 2)),
    ):
        for operands in ([[-1]], [[2, 0]], [[0, 1], [5, 4]], [[1, 2], [3, 7]]):
            yield from rows(operator, signal, *operands)
    for signal in (normal(40), normal(2, 40)):
        yield from rows("STFT-15", signal, unit(7), 10, 4, transpose_frames=BOTH)
    for length in ([], [15], [40]):
        yield from rows("ISTFT-16", normal(2, 6, 5, 2), unit(7) + 1, 10, 4, *length, center=BOTH, normalized=BOTH)
    yield from rows("Inverse-14", normal(2, 4, 4), adjoint=BOTH)
    for shift in ([], [0.5]):
        yield from rows("FakeConvert-13", IMAGE, 300.0, *shift, destination_type=("f8e4m3", "f8e5m2"))
    yield from rows("FakeQuantize-1", IMAGE, -unit(1, 4, 1, 1), unit(1, 4, 1, 1), -2.0, 3.0, levels=(2, 16, 256))
    for name, kind in (("f32", np.float32), ("i32", np.int32), ("i64", np.int64)):
        yield from rows(
            "RandomUniform-8",
            [3, 5],
            kind(-2),
            kind(50),
            output_type=name,
            global_seed=150,
            op_seed=10,
            alignment=("tensorflow", "pytorch"),
        )
    certain: np.ndarray = np.eye(4, dtype=np.float32)[[2, 1]]
    yield from rows("Multinomial-13", certain, 3, convert_type="i32", with_replacement=True, log_probs=False)
    yield from rows(
        "Multinomial-13",
        np.array([[-90, 0, -90, -12]], np.float32),
        2,
        convert_type="i64",
        with_replacement=False,
        log_probs=True,
    )
    whole = i32([-7, 7, -8, 9]), i32([2, -2, 4, 5])
    yield from rows("Divide-1", *whole, m_pythondiv=BOTH)
    for operator in ("Mod-1", "FloorMod-1", "SquaredDifference-1"):
        yield from rows(operator, *whole)
    for operator in ("HSigmoid-5", "HSwish-4", "Mish-4", "Gelu-2", "Swish-4", "SoftSign-9", "SoftPlus-4"):
        yield from rows(operator, IMAGE * 3)
    yield from rows("Round-5", np.round(IMAGE * 4) / 2, mode=("half_to_even", "half_away_from_zero"))
    yield from rows("Softmax-1", IMAGE, axis=(1, 2))
    yield from rows("MVN-2", IMAGE, eps=0.1, across_channels=BOTH, normalize_variance=BOTH)
    yield from rows("MVN-6", IMAGE, [2, 3], eps=0.1, eps_mode=("inside_sqrt", "outside_sqrt"), normalize_variance=True)
    yield from rows("NormalizeL2-1", IMAGE, [1], eps=2.0, eps_mode=("add", "max"))
    yield from rows("GRN-1", IMAGE, bias=0.5)
    yield from rows("GroupNormalization-12", IMAGE, unit(4), normal(4), num_groups=2, epsilon=0.1)
    yield from rows("BatchNormInference-5", IMAGE, unit(4), normal(4), -unit(4), unit(4), epsilon=0.1)
    heads = normal(2, 2, 3, 4), normal(2, 2, 5, 4), unit(2, 2, 5, 4)
    for rest in ([], [normal(3, 5)], [unit(3, 5) < 0.8, 0.3]):
        yield from rows("ScaledDotProductAttention-13", *heads, *rest, causal=BOTH)


def recurrences() -> Iterator[Row]:
    for name, gates, version, states in (("RNN", 1, 1, 1), ("GRU", 3, 3, 1), ("LSTM", 4, 4, 2)):
        for linear in BOTH if name == "GRU" else [False]:
            options: dict[str, Any] = dict(hidden_size=2, clip=(0.0, 0.7), linear_before_reset=linear)
            options["activations"] = ["sigmoid", "tanh", "tanh"][: states + 1] if gates > 1 else ["tanh"]
            shapes = (2 * gates, 3), (2 * gates, 2), (2 * (gates + linear),)
            yield from rows(
                f"{name}Cell-{version}",
                normal(2, 3),
                *[unit(2, 2)] * states,
                *(normal(*shape).tolist() for shape in shapes),
                **options,
            )
            for direction, count in (("forward", 1), ("reverse", 1), ("bidirectional", 2)):
                weights = (normal(count, *shape).tolist() for shape in shapes)
                yield from rows(
                    f"{name}Sequence-5",
                    normal(2, 4, 3),
                    *[unit(2, count, 2)] * states,
                    i32([4, 2]),
                    *weights,
                    direction=direction,
                    **options,
                )
    weights = (normal(*shape).tolist() for shape in ((8, 3), (8, 2), (8,)))
    operands = [normal(2, 3), unit(2, 2), normal(2, 2), *weights]
    yield from rows(
        "LSTMCell-1",
        *operands,
        [0.0] * 6,
        hidden_size=2,
        weights_format="fico",
        activations=["sigmoid", "tanh", "tanh"],
    )


def packed_constant(name: str) -> Case:
    tensor = ov.Tensor(getattr(ov.Type, name), [3, 8])
    tensor.data.view(np.uint8)[:] = (unit(tensor.byte_size) * 120).astype(np.uint8).reshape(tensor.data.shape)
    x = ops.parameter([3, 8], np.float32)
    return ov.Model([ops.add(x, ops.convert(ov.op.Constant(tensor), "f32"))], [x]), [normal(3, 8)], []


def running_sum(is_loop: bool, backwards: bool, part: int) -> Case:
    piece, total = (ops.parameter([2, part], np.float32) for _ in range(2))
    whole, start = ops.parameter([2, 6], np.float32), ops.parameter([2, part], np.float32)
    body = ov.Model([ops.add(piece, total), ops.constant(True)][: 1 + is_loop], [piece, total])
    node = ops.loop(ops.constant(6 // part), ops.constant(True)) if is_loop else ops.tensor_iterator()
    node.set_function(body)
    if is_loop:
        node.set_special_body_ports([-1, 1])
    slicing = (-1, -part, part, 0, 1) if backwards else (0, part, part, -1, 1)
    result = body.results[0].output(0)
    node.set_sliced_input(piece, whole.output(0), *slicing)
    node.set_merged_input(total, start.output(0), result)
    outputs = [node.get_iter_value(result, -1), node.get_concatenated_slices(result, *slicing)]
    return ov.Model(outputs, [whole, start]), [normal(2, 6), unit(2, part)], []


def cases() -> dict[str, Callable[[], Case]]:
    found: dict[str, Callable[[], Case]] = {}
    counts: dict[str, int] = {}
    for family in (detectors, windows, interpolations, movements, lookups, arithmetic, recurrences):
        for row in family():
            counts[row[0]] = counts.get(row[0], 0) + 1
            found[f"{row[0]}.{counts[row[0]]}"] = partial(single_node, *row)
    for name in ("u1", "u2", "u3", "u4", "u6", "i4", "nf4", "f4e2m1", "f8e4m3", "f8e5m2", "f8e8m0"):
        found[f"Const.{name}"] = partial(packed_constant, name)
    for i, (is_loop, backwards, part) in enumerate(product(BOTH, BOTH, (1, 2))):
        found[f"{'Loop' if is_loop else 'TensorIterator'}.{i}"] = partial(running_sum, is_loop, backwards, part)
    return found
