"""Plants faults in OpenVINO IR, of the kinds that converters and quantisers make."""

import random
import xml.etree.ElementTree as ElementTree
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

Element = ElementTree.Element


class Ir:
    def __init__(self, path: Path) -> None:
        self.tree = ElementTree.parse(path)
        self.weights = bytearray(path.with_suffix(".bin").read_bytes())

    def save(self, path: Path) -> None:
        self.tree.write(path)
        path.with_suffix(".bin").write_bytes(self.weights)

    def sites(self) -> Iterator["Site"]:
        for graph in self.tree.iter():
            layers = {layer.attrib["id"]: layer for layer in graph.findall("layers/layer")}
            edges = graph.findall("edges/edge")
            yield from (Site(self, layer, layers, edges, graph is self.tree.getroot()) for layer in layers.values())

    def scramble(self, rng: random.Random) -> None:
        """Gives every inner layer and tensor a meaningless name."""
        sites = list(self.sites())
        ends = {id(site.source(0)) for site in sites if site.is_top and site.type == "Result"}
        for site, number in zip(sites, rng.sample(range(10**6), len(sites)), strict=True):
            if not (site.is_top and site.type in ("Parameter", "Result")):
                site.layer.set("name", f"n{number}")
                for port in site.layer.findall("output/port") if id(site.layer) not in ends else []:
                    port.attrib.pop("names", None)


@dataclass
class Site:
    """A layer, with the graph around it."""

    ir: Ir
    layer: Element
    layers: dict[str, Element]
    edges: list[Element]
    is_top: bool

    @property
    def type(self) -> str:
        return self.layer.attrib["type"]

    @property
    def data(self) -> dict[str, str]:
        data = self.layer.find("data")
        return data.attrib if data is not None else {}

    def edge(self, port: int) -> Element | None:
        target = (self.layer.get("id"), str(port))
        return next((edge for edge in self.edges if (edge.get("to-layer"), edge.get("to-port")) == target), None)

    def source(self, port: int) -> Element | None:
        edge = self.edge(port)
        return None if edge is None else self.layers[edge.attrib["from-layer"]]

    def is_on_data(self) -> bool:
        return any(port.get("precision") == "FP32" for port in self.layer.findall("output/port"))

    def change_constant(self, port: int, change: Callable[[np.ndarray], np.ndarray | None]) -> bool:
        """Only a float constant that no other layer reads, so that the fault has one place."""
        source = self.source(port)
        data = None if source is None or source.get("type") != "Const" else source.find("data")
        if source is None or data is None or data.get("element_type") != "f32":
            return False
        if sum(edge.get("from-layer") == source.get("id") for edge in self.edges) != 1:
            return False
        shape = [int(extent) for extent in data.attrib["shape"].split(",") if extent.strip()]
        offset, size = int(data.attrib["offset"]), int(data.attrib["size"])
        changed = change(
            np.frombuffer(bytes(self.ir.weights[offset : offset + size]), np.float32).reshape(shape).copy()
        )
        if changed is None:
            return False
        data.set("offset", str(len(self.ir.weights)))  # Equal constants share their bytes.
        self.ir.weights += changed.astype(np.float32).tobytes()
        return True


LAYERS = ("Convolution", "GroupConvolution", "ConvolutionBackpropData", "MatMul")
RECURRENT = ("LSTMSequence", "GRUSequence")
ACTIVATIONS = ("ReLU", "Sigmoid", "Tanh", "HSwish", "Gelu", "Erf")


def transposed_weight(site: Site, rng: random.Random) -> bool:
    def swap(weight: np.ndarray) -> np.ndarray | None:
        return np.swapaxes(weight, -1, -2).copy() if weight.ndim > 1 and min(weight.shape[-2:]) > 1 else None

    return site.type in LAYERS and site.change_constant(1, swap)


def scaled_weight(site: Site, rng: random.Random) -> bool:
    port = {"LSTMSequence": 4, "GRUSequence": 3}.get(site.type, 1)
    factor = rng.choice([1.02, 0.9, 2.0])
    return site.type in (*LAYERS, *RECURRENT, "Multiply") and site.change_constant(port, lambda weight: weight * factor)


def dead_channel(site: Site, rng: random.Random) -> bool:
    def zero(weight: np.ndarray) -> np.ndarray:
        weight[rng.randrange(len(weight))] = 0
        return weight

    return site.type in LAYERS and site.change_constant(1, zero)


def dropped_bias(site: Site, rng: random.Random) -> bool:
    port = {"Add": 1, "LSTMSequence": 6, "GRUSequence": 5}.get(site.type)
    return port is not None and site.change_constant(port, np.zeros_like)


def swapped_operands(site: Site, rng: random.Random) -> bool:
    first, second = site.edge(0), site.edge(1)
    if site.type not in ("Subtract", "Divide", "Concat") or first is None or second is None:
        return False
    first.set("to-port", "1")
    second.set("to-port", "0")
    return True


def wrong_activation(site: Site, rng: random.Random) -> bool:
    if site.type not in ACTIVATIONS:
        return False
    site.layer.attrib |= {
        "type": rng.choice([op for op in ("Abs", "Tanh", "Sigmoid") if op != site.type]),
        "version": "opset1",
    }
    return True


def missing_activation(site: Site, rng: random.Random) -> bool:
    if site.type not in ACTIVATIONS:
        return False
    site.layer.attrib |= {"type": "Identity", "version": "opset16"}
    return True


def wrong_arithmetic(site: Site, rng: random.Random) -> bool:
    others = {"Add": "Subtract", "Subtract": "Add", "Multiply": "Add", "ReduceMean": "ReduceSum", "Maximum": "Minimum"}
    if site.type not in others:
        return False
    site.layer.set("type", others[site.type])
    return True


def shifted_pads(site: Site, rng: random.Random) -> bool:
    if site.data.get("auto_pad") != "explicit" or site.type == "ConvolutionBackpropData":
        return False
    begin, end = ([int(pad) for pad in site.data[key].split(",")] for key in ("pads_begin", "pads_end"))
    if begin[-1] < 1:
        return False
    begin[-1], end[-1] = begin[-1] - 1, end[-1] + 1
    site.data.update(pads_begin=",".join(map(str, begin)), pads_end=",".join(map(str, end)))
    return True


def wrong_attribute(site: Site, rng: random.Random) -> bool:
    changes = {
        "SoftMax": {"axis": "1" if site.data.get("axis") != "1" else "0"},
        "MVN": {"eps": "0.01"},
        "Interpolate": {"mode": "linear_onnx" if site.data.get("mode") == "nearest" else "nearest"},
        "Pad": {"pad_mode": "edge"},
        "Clamp": {"max": "1"},
        **{op: {"direction": "reverse"} for op in RECURRENT if site.data.get("direction") == "forward"},
    }
    site.data.update(changes.get(site.type, {}))
    return site.type in changes


def wrong_edge(site: Site, rng: random.Random) -> bool:
    """The layer reads the input of the layer before it, which has the same shape."""
    edge, source = site.edge(0), site.source(0)
    if edge is None or source is None or source.get("type") not in (*ACTIVATIONS, "PReLU") or site.type == "ShapeOf":
        return False
    earlier = Site(site.ir, source, site.layers, site.edges, site.is_top).edge(0)
    if earlier is None or sum(other.get("from-layer") == source.get("id") for other in site.edges) < 2:
        return False
    edge.attrib |= {key: earlier.attrib[key] for key in ("from-layer", "from-port")}
    return True


KINDS: list[Callable[[Site, random.Random], bool]] = [
    transposed_weight,
    scaled_weight,
    dead_channel,
    dropped_bias,
    swapped_operands,
    wrong_activation,
    missing_activation,
    wrong_arithmetic,
    shifted_pads,
    wrong_attribute,
    wrong_edge,
]
