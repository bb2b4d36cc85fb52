"""Where faults go in ONNX, with ONNX Runtime's own operators and its four forms of quantisation."""

import random
from typing import Any

import numpy as np

from .dialect import Dialect, code_rounding
from .graph import Graph, Node, Slot, Weight
from .runtimes import Tensors

FLOAT_LAYERS = ("Conv", "FusedConv", "Gemm", "FusedGemm", "MatMul", "FusedMatMul")
NORMALISERS = ("BatchNormalization", "LayerNormalization")
INTEGER_LAYERS = ("MatMulInteger", "ConvInteger")
# The port of the codes, which the scale and the zero point follow.
QUANTISED_LAYERS = {"QLinearConv": 3, "QLinearMatMul": 3, "QGemm": 3, "MatMulNBits": 1}
BIAS_PORTS = {"QLinearConv": 8, "QGemm": 6, "BiasGelu": 1, "SkipLayerNormalization": 3}
BIAS_PORTS |= dict.fromkeys(("Conv", "FusedConv", "Gemm", "FusedGemm", *NORMALISERS), 2)
ACTIVATIONS = ("Relu", "Sigmoid", "Tanh", "Erf", "HardSwish", "HardSigmoid", "Gelu")


def decoded_by(weight: Weight, node: Node, scale_port: int) -> Weight:
    weight.scale = Slot(node, scale_port)
    weight.zero = Slot(node, scale_port + 1) if any(node.inputs[scale_port + 1 : scale_port + 2]) else None
    return weight


def dynamic_weight(graph: Graph, node: Node) -> Weight | None:
    """The integer product is cast, then multiplied by the product of the two scales."""
    (cast,) = graph.readers(node.outputs[0])
    (rescale,) = graph.readers(cast.outputs[0])
    scales = graph.producer(rescale.inputs[1])
    if scales is None or graph.stored(node.inputs[1]) is None:
        return None
    return Weight(Slot(node, 1), [node, cast, scales, rescale], Slot(scales, 1), Slot(node, 3))


class OnnxDialect(Dialect):
    others = {op: tuple(other for other in ("Relu", "Sigmoid", "Tanh") if other != op) for op in ACTIVATIONS}
    others |= {"Add": ("Sub", "Mul"), "Sub": ("Add",), "Mul": ("Add",), "Div": ("Mul",), "Softmax": ("Sigmoid",)}
    others |= {"GlobalAveragePool": ("GlobalMaxPool",), "QLinearAdd": ("QLinearMul",)}
    ordered = ("Sub", "Div", "Concat", "MatMul")
    removable = (*ACTIVATIONS, *NORMALISERS, "Softmax", "Add", "Mul", "Div")
    addable = ("Relu", "Tanh", "Abs")
    quantiser_end = "DequantizeLinear"

    def weight(self, graph: Graph, node: Node) -> Weight | None:
        if node.op in INTEGER_LAYERS:
            return dynamic_weight(graph, node)
        if node.op in QUANTISED_LAYERS:
            weight = graph.operand(node, QUANTISED_LAYERS[node.op])
            return weight and decoded_by(weight, node, QUANTISED_LAYERS[node.op] + 1)
        weight = graph.operand(node, 1) if node.op in (*FLOAT_LAYERS, *NORMALISERS) else None
        if weight and weight.values.node.op == "DequantizeLinear":
            return decoded_by(weight, weight.values.node, 1)
        return weight

    def bias(self, graph: Graph, node: Node) -> Weight | None:
        if node.op == "Add":
            return graph.operand(node, 0) or graph.operand(node, 1)
        return graph.operand(node, BIAS_PORTS[node.op]) if node.op in BIAS_PORTS else None

    def channel_axis(self, node: Node) -> int:
        is_by_column = "MatMul" in node.op or ("Gemm" in node.op and not node.attributes.get("transB"))
        return -1 if is_by_column and node.op != "MatMulNBits" else 0

    def codes(self, graph: Graph, weight: Weight) -> np.ndarray:
        stored = graph.read(weight.values)
        return stored & 15 if weight.values.node.op == "MatMulNBits" else stored

    def wrong_zero(self, node: Node, zero: np.ndarray, rng: random.Random) -> np.ndarray:
        # Two to a byte. Eight is what a reader assumes that overlooks them.
        return np.full_like(zero, 0x88) if node.op == "MatMulNBits" else super().wrong_zero(node, zero, rng)

    def wrong_attributes(self, node: Node) -> list[dict[str, Any]]:
        pads = node.attributes.get("pads", [0])
        if len(pads) == 4 and pads[1] > 0:
            return [{"pads": [pads[0], pads[1] - 1, pads[2], pads[3] + 1]}]
        changes: dict[str, list[dict[str, Any]]] = {
            "Softmax": [{"axis": 1}, {"axis": -2}],
            "HardSigmoid": [{"alpha": 0.2}],
            "Gemm": [{"alpha": 0.5}, {"beta": 0.0}],
            "FusedMatMul": [{"alpha": 1.0}],
            "FusedConv": [{"activation": "Tanh"}],
            **{op: [{"epsilon": 0.01}] for op in (*NORMALISERS, "SkipLayerNormalization")},
        }
        return changes.get(node.op, [])

    def narrow(self, graph: Graph, node: Node, factor: float) -> list[Node]:
        nodes = [node, *graph.readers(node.outputs[0])] if node.op == "QuantizeLinear" else []
        if any(reader.op != "DequantizeLinear" for reader in nodes[1:]):
            return []
        for scale in (Slot(each, 1) for each in nodes):
            graph.write(scale, graph.read(scale) * factor)
        return nodes

    def misread(self, graph: Graph, node: Node, factor: float, steps: int) -> bool:
        if node.op not in ("DequantizeLinear", "QLinearConv", "QLinearAdd"):
            return False
        scale, zero = Slot(node, 1), Slot(node, 2)
        if steps:
            graph.write(zero, graph.read(zero) + (steps if graph.read(zero).max() < 64 else -np.int16(steps)))
        else:
            graph.write(scale, graph.read(scale) * factor)
        return True

    def activation_rounding(self, node: Node, values: Tensors) -> float | None:
        result = values[node.outputs[0]]
        return code_rounding(result) if result.dtype in (np.int8, np.uint8) else None
