"""The kinds of fault that converters and quantisers make.

Each changes the graph at a site and gives the nodes that may be blamed, the faulty layer last. It gives none, and
changes nothing, where it does not apply.
"""

import random
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .dialect import Dialect
from .graph import Graph, Node, Weight

NEARBY_NODES = 40
Types = dict[str, str]  # The type and shape of every tensor that is computed from the inputs.


@dataclass
class Site:
    graph: Graph
    dialect: Dialect
    types: Types
    node: Node
    rng: random.Random

    @property
    def weight(self) -> Weight | None:
        return self.dialect.weight(self.graph, self.node)

    @property
    def result(self) -> str:
        return self.node.outputs[0]


def scaled(site: Site, factor: float) -> list[Node]:
    weight = site.weight
    if weight is None:
        return [site.node] if site.dialect.misread(site.graph, site.node, factor, 0) else []
    slot = weight.scale or weight.values
    site.graph.write(slot, site.graph.read(slot) * factor)
    return weight.nodes


def wrong_scale(site: Site) -> list[Node]:
    return scaled(site, site.rng.choice([0.5, 0.8, 1.25, 2.0]))


def slightly_wrong_scale(site: Site) -> list[Node]:
    return scaled(site, 1 + site.rng.choice([-1, 1]) * site.rng.uniform(0.05, 0.1))


def wrong_channel(site: Site) -> list[Node]:
    weight = site.weight
    if weight is None:
        return []
    slot = weight.scale if weight.scale and site.graph.read(weight.scale).size > 1 else weight.values
    values = site.graph.read(slot)
    if values.size == 1:
        return []
    channels = np.moveaxis(values, site.dialect.channel_axis(site.node), 0)
    if len(channels) == 1:
        channels = values.reshape(-1)
    is_codes = values.dtype.kind != "f"
    channel = site.rng.randrange(len(channels))
    channels[channel] = channels[channel - 1] if is_codes else channels[channel] * site.rng.choice([0.01, 2, 4])
    site.graph.write(slot, values)
    return weight.nodes


def lost_bias(site: Site) -> list[Node]:
    bias = site.dialect.bias(site.graph, site.node)
    if bias is None:
        return []
    site.graph.write(bias.values, np.zeros_like(site.graph.read(bias.values)))
    return bias.nodes


def transposed_weight(site: Site) -> list[Node]:
    weight = site.weight
    if weight is None:
        return []
    values = site.graph.read(weight.values)
    axes = [axis for axis, extent in enumerate(values.shape) if extent > 1]
    if len(axes) < 2:
        return []
    site.graph.write(weight.values, np.swapaxes(values, *axes[-2:]).reshape(values.shape))
    return weight.nodes


def changed_attribute(site: Site) -> list[Node]:
    changes = site.dialect.wrong_attributes(site.node)
    if not changes:
        return []
    site.node.attributes |= site.rng.choice(changes)
    return [site.node]


def swapped_operands(site: Site) -> list[Node]:
    inputs = site.node.inputs
    if site.node.op not in site.dialect.ordered or len(inputs) < 2 or site.weight:
        return []
    inputs[0], inputs[1] = inputs[1], inputs[0]
    return [site.node]


def wrong_edge(site: Site) -> list[Node]:
    """The node reads another tensor of the same shape. The right one keeps a reader, so that no node drops out."""
    graph, node = site.graph, site.node
    ports = [port for port, read in enumerate(node.inputs) if read in site.types and len(graph.readers(read)) > 1]
    if not ports:
        return []
    port = site.rng.choice(ports)
    earlier = [other.outputs[0] for other in graph.nodes[: graph.nodes.index(node)] if other.outputs[0] in site.types]
    alike = [
        tensor
        for tensor in earlier[-NEARBY_NODES:]
        if tensor not in node.inputs and site.types[tensor] == site.types[node.inputs[port]]
    ]
    if not alike:
        return []
    node.inputs[port] = site.rng.choice(alike)
    return [node]


def other_operator(site: Site) -> list[Node]:
    node = site.node
    if node.op not in site.dialect.others:
        return []
    node.op = site.rng.choice(site.dialect.others[node.op])
    node.attributes = {key: value for key, value in node.attributes.items() if key in ("auto_broadcast", "keep_dims")}
    return [node]


def missing_node(site: Site) -> list[Node]:
    """No node is left to blame, so the neighbours on both sides of the gap stand for it."""
    graph, node = site.graph, site.node
    if node.op not in site.dialect.removable or site.result in graph.outputs:
        return []
    data = [tensor for tensor in node.inputs if tensor in site.types]
    if len(data) != 1 or site.types[data[0]] != site.types[site.result]:
        return []
    readers, producer = graph.readers(site.result), graph.producer(data[0])
    for reader in readers:
        reader.inputs = [data[0] if tensor == site.result else tensor for tensor in reader.inputs]
    graph.nodes.remove(node)
    return [*([producer] if producer else []), *reversed(readers)]


def added_node(site: Site) -> list[Node]:
    graph, node, result = site.graph, site.node, site.result
    if not site.types[result].startswith("float") or result in graph.outputs:
        return []
    op, node.outputs[0] = site.rng.choice(site.dialect.addable), graph.new_tensor(result)
    added = Node(f"{op}_{len(graph.nodes)}_0", op, [node.outputs[0]], [result])
    graph.nodes.insert(graph.nodes.index(node) + 1, added)
    return [added]


def wrong_zero_point(site: Site) -> list[Node]:
    weight = site.weight
    if weight is None or weight.zero is None:
        is_misread = site.dialect.misread(site.graph, site.node, 1, site.rng.choice([2, 5, 16]))
        return [site.node] if is_misread else []
    site.graph.write(weight.zero, site.dialect.wrong_zero(site.node, site.graph.read(weight.zero), site.rng))
    return weight.nodes


def clipping_range(site: Site) -> list[Node]:
    return site.dialect.narrow(site.graph, site.node, site.rng.choice([0.1, 0.2, 0.35]))


KINDS: dict[str, Callable[[Site], list[Node]]] = {
    kind.__name__: kind
    for kind in (
        wrong_scale,
        slightly_wrong_scale,
        wrong_channel,
        lost_bias,
        transposed_weight,
        changed_attribute,
        swapped_operands,
        wrong_edge,
        other_operator,
        missing_node,
        added_node,
        wrong_zero_point,
        clipping_range,
    )
}
