"""A model as far as planting a fault needs it, whatever its format."""

import copy
import random
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from .runtimes import Tensors


@dataclass(eq=False)
class Node:
    name: str
    op: str
    inputs: list[str]
    outputs: list[str]
    attributes: dict[str, Any] = field(default_factory=dict)
    source: Any = None  # What the file holds, for the parts that no fault touches.

    def clone(self) -> "Node":
        return replace(self, inputs=[*self.inputs], outputs=[*self.outputs], attributes={**self.attributes})


@dataclass
class Slot:
    """The input of a node at which a stored constant enters."""

    node: Node
    port: int


@dataclass
class Weight:
    """A constant operand. Quantised, its values are codes, and it has a scale and perhaps a zero point."""

    values: Slot
    nodes: list[Node]  # Those that decode it, then the one whose result it shapes.
    scale: Slot | None = None
    zero: Slot | None = None


class Graph(ABC):
    nodes: list[Node]
    inputs: list[str]
    outputs: list[str]

    def __init__(self) -> None:
        self.changed: Tensors = {}
        self.origins: dict[str, str] = {}  # The tensor of the file that a new one is modelled on.
        self.scrambler: random.Random | None = None

    @abstractmethod
    def stored(self, tensor: str) -> np.ndarray | None:
        """The value that the file holds, if the tensor is a constant."""

    @abstractmethod
    def save(self, path: Path) -> None: ...

    @abstractmethod
    def run(self, tensors: list[str], fed: Tensors) -> Tensors:
        """Has the real runtime compute `tensors` from `fed`, which may hold inner tensors."""

    def clone(self) -> Self:
        other = copy.copy(self)
        other.nodes = [node.clone() for node in self.nodes]
        other.changed, other.origins = {**self.changed}, {**self.origins}
        return other

    def scramble(self, rng: random.Random) -> None:
        """Gives every node a meaningless name. `save` then does the same for the inner tensors."""
        self.scrambler = rng
        for node, number in zip(self.nodes, rng.sample(range(10**6), len(self.nodes)), strict=True):
            if not set(node.outputs) & set(self.inputs):
                node.name = f"n{number}"

    def producer(self, tensor: str) -> Node | None:
        return next((node for node in self.nodes if tensor in node.outputs), None)

    def readers(self, tensor: str) -> list[Node]:
        return [node for node in self.nodes if tensor in node.inputs]

    def data_tensors(self) -> list[str]:
        """What is computed from the inputs, in order."""
        reached = dict.fromkeys(self.inputs)
        for node in self.nodes:
            if any(tensor in reached for tensor in node.inputs):
                reached |= dict.fromkeys(filter(None, node.outputs))
        return list(reached)[len(self.inputs) :]

    def needed(self, tensors: Collection[str], fed: Collection[str] = ()) -> list[Node]:
        wanted, nodes = set(tensors), []
        for node in reversed(self.nodes):
            if any(tensor in wanted and tensor not in fed for tensor in node.outputs):
                nodes.append(node)
                wanted.update(filter(None, node.inputs))
        return nodes[::-1]

    def trace_constant(self, node: Node, port: int) -> Iterator[Slot]:
        """The slots from an operand back to the stored constant, or to the graph's input if it is none."""
        slot: Slot | None = Slot(node, port)
        while slot and slot.port < len(slot.node.inputs) and slot.node.inputs[slot.port]:
            yield slot
            earlier = self.producer(slot.node.inputs[slot.port])
            slot = Slot(earlier, 0) if earlier else None

    def operand(self, node: Node, port: int) -> Weight | None:
        """The constant behind an input, unless other layers read its decoded form: a fault has one place."""
        slots = list(self.trace_constant(node, port))
        if not slots or self.stored(slots[-1].node.inputs[slots[-1].port]) is None:
            return None
        if any(len(self.readers(slot.node.outputs[0])) > 1 for slot in slots[1:]):
            return None
        return Weight(slots[-1], [slot.node for slot in reversed(slots)])

    def read(self, slot: Slot) -> np.ndarray:
        tensor = slot.node.inputs[slot.port]
        return np.array(self.changed[tensor] if tensor in self.changed else self.stored(tensor))

    def write(self, slot: Slot, value: np.ndarray) -> None:
        value, tensor = np.asarray(value, self.read(slot).dtype), slot.node.inputs[slot.port]
        if sum(node.inputs.count(tensor) for node in self.nodes) > 1:
            shared, tensor = self.producer(tensor), self.new_tensor(tensor)
            slot.node.inputs[slot.port] = tensor
            if shared:
                twin = replace(shared.clone(), name=f"{shared.name}_{len(self.origins)}", outputs=[tensor])
                self.nodes.insert(self.nodes.index(shared), twin)
        self.changed[tensor] = value

    def new_tensor(self, like: str) -> str:
        tensor = f"{like}_copy{len(self.origins)}"
        self.origins[tensor] = self.origins.get(like, like)
        return tensor
