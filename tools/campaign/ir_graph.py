"""Reads, writes and runs OpenVINO IR for planting faults. Layers with bodies are not looked into."""

import copy
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, parse, tostring

import numpy as np

from .graph import Graph, Node
from .runtimes import Tensors, run_openvino

TYPES = {"f32": "float32", "f16": "float16", "i64": "int64", "i32": "int32", "i8": "int8", "u8": "uint8"}
TYPES |= {"boolean": "bool"}


def pack_nibbles(codes: np.ndarray) -> bytes:
    even: np.ndarray = np.append(codes.ravel(), np.zeros(codes.size % 2, np.uint8))
    return bytes(even[::2] & 15 | even[1::2] << 4)


class IrGraph(Graph):
    """A tensor is called `layer:port`, and an input by its name."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self.net = parse(path).getroot()
        self.weights = path.with_suffix(".bin").read_bytes()
        self.ports: dict[str, Element] = {}
        layers: dict[str, Node] = {}
        tensors: dict[tuple[str, str], str] = {}
        for layer in self.net.findall("layers/layer"):
            data, key = layer.find("data"), layer.attrib["id"]
            node = Node(layer.attrib["name"], layer.attrib["type"], [], [], {} if data is None else data.attrib, layer)
            for port in layer.findall("output/port"):
                tensor = node.name if node.op == "Parameter" else f"{key}:{port.get('id')}"
                tensors[key, port.attrib["id"]], self.ports[tensor] = tensor, port
                node.outputs.append(tensor)
            layers[key] = node
        for edge in sorted((edge.attrib for edge in self.net.findall("edges/edge")), key=lambda e: int(e["to-port"])):
            layers[edge["to-layer"]].inputs.append(tensors[edge["from-layer"], edge["from-port"]])
        self.nodes = [node for node in layers.values() if node.op != "Result"]
        self.results = [node for node in layers.values() if node.op == "Result"]
        self.inputs = [node.outputs[0] for node in self.nodes if node.op == "Parameter"]
        self.outputs = [node.inputs[0] for node in self.results]
        self.constants = {node.outputs[0]: node.attributes for node in self.nodes if node.op == "Const"}

    def stored(self, tensor: str) -> np.ndarray | None:
        data = self.constants.get(self.origins.get(tensor, tensor))
        if data is None:
            return None
        shape = [int(extent) for extent in data["shape"].split(",") if extent.strip()]
        raw = np.frombuffer(self.weights, np.uint8, int(data["size"]), int(data["offset"]))
        if data["element_type"] == "u4":
            return np.stack([raw & 15, raw >> 4], -1).ravel()[: np.prod(shape, dtype=int)].reshape(shape)
        return raw.view(TYPES[data["element_type"]]).reshape(shape)

    def port(self, tensor: str, number: int, names: str | None) -> Element:
        port = copy.copy(self.ports[self.origins.get(tensor, tensor)])
        port.attrib = {"id": str(number), "precision": port.attrib["precision"]} | ({"names": names} if names else {})
        return port

    def constant_bytes(self, node: Node) -> bytes:
        value, data = self.changed.get(node.outputs[0]), node.attributes
        if value is None:
            return self.weights[int(data["offset"]) : int(data["offset"]) + int(data["size"])]
        return pack_nibbles(value) if data["element_type"] == "u4" else value.tobytes()

    def build(self, nodes: list[Node], names: dict[str, str]) -> tuple[bytes, bytearray]:
        net, weights = Element("net", self.net.attrib), bytearray()
        layers, edges = SubElement(net, "layers"), SubElement(net, "edges")
        sources: dict[str, dict[str, str]] = {}
        for key, node in enumerate(nodes):
            is_original = node.source is not None and node.source.get("type") == node.op
            layer = SubElement(layers, "layer", node.source.attrib if is_original else {"version": "opset1"})
            layer.attrib |= {"id": str(key), "name": node.name, "type": node.op}
            data = SubElement(layer, "data", node.attributes)
            if node.op == "Const":
                data.set("offset", str(len(weights)))
                weights += self.constant_bytes(node)
            layer.extend(node.source.findall("rt_info") if is_original else [])
            inputs, outputs = Element("input"), Element("output")
            for number, tensor in enumerate(node.inputs):
                inputs.append(self.port(tensor, number, None))
                SubElement(edges, "edge", sources[tensor] | {"to-layer": str(key), "to-port": str(number)})
            for number, tensor in enumerate(node.outputs, len(node.inputs)):
                outputs.append(self.port(tensor, number, names.get(tensor)))
                sources[tensor] = {"from-layer": str(key), "from-port": str(number)}
            layer.extend(ports for ports in (inputs, outputs) if len(ports))
        net.extend(self.net.findall("rt_info"))
        return tostring(net, xml_declaration=True), weights

    def save(self, path: Path) -> None:
        named = [*self.inputs, *self.outputs] if self.scrambler else self.ports
        names = {tensor: self.ports[tensor].get("names", "") for tensor in named}
        text, weights = self.build(self.needed([*self.inputs, *self.outputs]) + self.results, names)
        path.write_bytes(text)
        path.with_suffix(".bin").write_bytes(weights)

    def run(self, tensors: list[str], fed: Tensors) -> Tensors:
        nodes, types = self.needed(tensors, fed), {numpy_name: name for name, numpy_name in TYPES.items()}
        read = {tensor for node in nodes for tensor in node.inputs}
        read -= {tensor for node in nodes for tensor in node.outputs}
        for tensor in sorted(read):
            data = {"shape": ",".join(map(str, fed[tensor].shape)), "element_type": types[fed[tensor].dtype.name]}
            nodes.insert(0, Node(f"fed {tensor}", "Parameter", [], [tensor], data))
        nodes += [Node(f"result {tensor}", "Result", [tensor], []) for tensor in tensors]
        text, weights = self.build(nodes, {tensor: tensor for tensor in read})
        return dict(zip(tensors, run_openvino((text, bytes(weights)), fed).values(), strict=True))
