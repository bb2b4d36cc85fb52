"""Where faults go in OpenVINO IR, with NNCF's quantisers and compressed weights."""

from typing import Any

from .dialect import Dialect
from .graph import Graph, Node, Slot, Weight
from .runtimes import Tensors
from .truth import relative_error

LAYERS = ("Convolution", "GroupConvolution", "MatMul")
ACTIVATIONS = ("ReLU", "Sigmoid", "Tanh", "HSwish", "HSigmoid", "Gelu", "Swish")
INPUT_LOW, INPUT_HIGH, OUTPUT_LOW, OUTPUT_HIGH = 1, 2, 3, 4


class IrDialect(Dialect):
    others = {op: tuple(other for other in ("ReLU", "Sigmoid", "Tanh") if other != op) for op in ACTIVATIONS}
    others |= {"Add": ("Subtract", "Multiply"), "Subtract": ("Add",), "Multiply": ("Add",), "Divide": ("Multiply",)}
    others |= {"SoftMax": ("Sigmoid",), "ReduceMean": ("ReduceMax", "ReduceSum")}
    ordered = ("Subtract", "Divide", "Concat", "MatMul", "ScaledDotProductAttention")
    removable = (*ACTIVATIONS, "MVN", "SoftMax", "Add", "Multiply", "Divide")
    addable = ("ReLU", "Tanh", "Abs")
    quantiser_end = "FakeQuantize"

    def weight(self, graph: Graph, node: Node) -> Weight | None:
        weight = graph.operand(node, 1) if node.op in (*LAYERS, "Multiply") else None
        if weight is None:
            return None
        for decoder in weight.nodes[:-1]:
            operand = graph.operand(decoder, 1) if decoder.op in ("Multiply", "Subtract") else None
            if operand:
                weight.nodes[:0] = operand.nodes[:-1]
                if decoder.op == "Multiply":
                    weight.scale = operand.values
                else:
                    weight.zero = operand.values
        return weight

    def bias(self, graph: Graph, node: Node) -> Weight | None:
        return graph.operand(node, 0) or graph.operand(node, 1) if node.op == "Add" else None

    def channel_axis(self, node: Node) -> int:
        return -1 if node.attributes.get("transpose_b") == "false" else 0

    def wrong_attributes(self, node: Node) -> list[dict[str, Any]]:
        if node.attributes.get("auto_pad") == "explicit":
            (top, left), (bottom, right) = (
                map(int, node.attributes[key].split(",")) for key in ("pads_begin", "pads_end")
            )
            return [{"pads_begin": f"{top}, {left - 1}", "pads_end": f"{bottom}, {right + 1}"}] if left else []
        changes: dict[str, list[dict[str, Any]]] = {
            "SoftMax": [{"axis": "1"}],
            "MVN": [{"eps": "0.01"}, {"normalize_variance": "false"}],
            "ScaledDotProductAttention": [{"causal": "true"}],
            "MatMul": [{"transpose_b": "true" if node.attributes.get("transpose_b") == "false" else "false"}],
        }
        return changes.get(node.op, [])

    def narrow(self, graph: Graph, node: Node, factor: float) -> list[Node]:
        if node.op != "FakeQuantize":
            return []
        for limit in (Slot(node, port) for port in (INPUT_LOW, INPUT_HIGH, OUTPUT_LOW, OUTPUT_HIGH)):
            graph.write(limit, graph.read(limit) * factor)
        return [node]

    def misread(self, graph: Graph, node: Node, factor: float, steps: int) -> bool:
        if node.op != "FakeQuantize":
            return False
        low, high = Slot(node, OUTPUT_LOW), Slot(node, OUTPUT_HIGH)
        step = (graph.read(high) - graph.read(low)) / (int(node.attributes["levels"]) - 1)
        for limit in (low, high):
            graph.write(limit, graph.read(limit) * factor - steps * step)
        return True

    def activation_rounding(self, node: Node, values: Tensors) -> float | None:
        return relative_error(values[node.inputs[0]], values[node.outputs[0]]) if node.op == "FakeQuantize" else None
