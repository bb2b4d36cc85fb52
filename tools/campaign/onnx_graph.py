"""Reads, writes and runs ONNX models for planting faults."""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from .graph import Graph, Node
from .runtimes import Tensors, run_onnx


class OnnxGraph(Graph):
    def __init__(self, path: Path) -> None:
        super().__init__()
        self.model = onnx.load(path)
        graph = self.model.graph
        self.initializers = {tensor.name: tensor for tensor in graph.initializer}
        self.inputs = [value.name for value in graph.input if value.name not in self.initializers]
        self.outputs = [value.name for value in graph.output]
        self.nodes = []
        names: set[str] = {""}
        for index, node in enumerate(graph.node):
            name = f"{node.op_type}_at_{index}" if node.name in names else node.name
            names.add(name)
            attributes = {attribute.name: helper.get_attribute_value(attribute) for attribute in node.attribute}
            self.nodes.append(Node(name, node.op_type, list(node.input), list(node.output), attributes, node))
        self.constants = self.initializers | {
            node.outputs[0]: node.attributes["value"]
            for node in self.nodes
            if node.op == "Constant" and "value" in node.attributes
        }

    def stored(self, tensor: str) -> np.ndarray | None:
        proto = self.constants.get(self.origins.get(tensor, tensor))
        return None if proto is None else numpy_helper.to_array(proto)

    def node_proto(self, node: Node) -> Any:
        attributes = node.attributes
        if node.outputs[0] in self.changed:
            attributes = {"value": numpy_helper.from_array(self.changed[node.outputs[0]])}
        proto = helper.make_node(node.op, node.inputs, node.outputs, node.name, **attributes)
        if node.source is not None:
            proto.domain = node.source.domain
            proto.metadata_props.extend([] if self.scrambler else node.source.metadata_props)
        return proto

    def build(self, nodes: list[Node], inputs: list[Any], outputs: list[Any]) -> Any:
        model = onnx.ModelProto(ir_version=self.model.ir_version, opset_import=self.model.opset_import)
        graph, computed = model.graph, {tensor for node in nodes for tensor in node.outputs}
        graph.name = self.model.graph.name
        graph.node.extend(map(self.node_proto, nodes))
        graph.input.extend(inputs)
        graph.output.extend(outputs)
        for tensor in dict.fromkeys(tensor for node in nodes for tensor in node.inputs if tensor not in computed):
            if tensor in self.changed:
                graph.initializer.append(numpy_helper.from_array(self.changed[tensor], tensor))
            elif tensor in self.initializers:
                graph.initializer.append(self.initializers[tensor])
        return model

    def save(self, path: Path) -> None:
        original, nodes = self.model.graph, self.needed(self.outputs)
        inputs = [value for value in original.input if value.name in self.inputs]
        model = self.build(nodes, inputs, original.output)
        graph, computed = model.graph, {tensor for node in nodes for tensor in node.outputs}
        graph.value_info.extend(value for value in original.value_info if value.name in computed)
        if self.scrambler:
            inner = sorted((computed | {tensor.name for tensor in graph.initializer}) - {"", *self.outputs})
            numbers = self.scrambler.sample(range(10**6), len(inner))
            names = {tensor: f"t{number}" for tensor, number in zip(inner, numbers, strict=True)}
            for value in (*graph.initializer, *graph.value_info):
                value.name = names.get(value.name, value.name)
            for tensors in (tensors for node in graph.node for tensors in (node.input, node.output)):
                tensors[:] = [names.get(tensor, tensor) for tensor in tensors]
        onnx.save(model, path)

    def run(self, tensors: list[str], fed: Tensors) -> Tensors:
        nodes = self.needed(tensors, fed)
        read = {tensor for node in nodes for tensor in node.inputs}
        read -= {tensor for node in nodes for tensor in node.outputs}
        inputs = [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(value.dtype), value.shape)
            for name, value in fed.items()
            if name in read
        ]
        model = self.build(nodes, inputs, [onnx.ValueInfoProto(name=tensor) for tensor in tensors])
        return run_onnx(model.SerializeToString(), fed, "ORT_DISABLE_ALL")
