"""What the kinds of fault must know of a format's operators."""

import random
from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from .graph import Graph, Node, Weight
from .runtimes import Tensors


def code_rounding(codes: np.ndarray) -> float:
    """The relative error of rounding to these integers: a uniform half step against their spread."""
    return float(12**-0.5 / max(codes.std(), 12**-0.5))


class Dialect(ABC):
    others: dict[str, tuple[str, ...]]  # Operators that take the same inputs as the key.
    ordered: tuple[str, ...]  # Their first two operands do not commute.
    removable: tuple[str, ...]
    addable: tuple[str, ...]
    quantiser_end: str  # Its result is an activation that has just been rounded.

    @abstractmethod
    def weight(self, graph: Graph, node: Node) -> Weight | None: ...

    @abstractmethod
    def bias(self, graph: Graph, node: Node) -> Weight | None: ...

    @abstractmethod
    def wrong_attributes(self, node: Node) -> list[dict[str, Any]]:
        """Changes that keep the shape of the result."""

    @abstractmethod
    def narrow(self, graph: Graph, node: Node, factor: float) -> list[Node]:
        """Shrinks the range of an activation's quantiser. Gives the nodes changed, if `node` starts one."""

    @abstractmethod
    def misread(self, graph: Graph, node: Node, factor: float, steps: int) -> bool:
        """Has an activation decoded with another scale or zero point than it was encoded with."""

    @abstractmethod
    def activation_rounding(self, node: Node, values: Tensors) -> float | None:
        """The relative error that the node adds, if it rounds an activation."""

    def channel_axis(self, node: Node) -> int:
        return 0

    def codes(self, graph: Graph, weight: Weight) -> np.ndarray:
        return graph.read(weight.values)

    def wrong_zero(self, node: Node, zero: np.ndarray, rng: random.Random) -> np.ndarray:
        steps = rng.choice([1, 2, 4])
        return np.where(zero >= steps, zero - steps, zero + steps)
