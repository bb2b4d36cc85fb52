"""Plants faults in sound pairs, and keeps those that the real runtime shows to be clear.

A fault must change its layer's result by more than 0.001, relative in the L2 norm. In a quantised model that result is
taken after the layer's own quantiser, and the change must also exceed 0.02 and twice the rounding there: the root sum
of squares of what the layer's weights and the quantisers on both sides of it each add. A fault that later layers cancel
exactly, such as a lost bias of attention's keys, leaves an equivalent model and is dropped.

A fault is stored as a recipe, and applied to the pair's B when it is needed.
"""

import json
import math
import random
import tempfile
import time
from dataclasses import asdict, dataclass
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np

from .dialect import Dialect, code_rounding
from .graph import Graph, Node
from .ir_faults import IrDialect
from .ir_graph import IrGraph
from .kinds import KINDS, Site, Types
from .models import Model, cached
from .onnx_faults import OnnxDialect
from .onnx_graph import OnnxGraph
from .pairs import Pair
from .runtimes import Refused, Tensors, run
from .truth import relative_error

CLEAR_IN_FLOATS, CLEAR_IN_QUANTISED, ROUNDING_MARGIN, CANCELLED = 1e-3, 0.02, 2, 1e-5
LAYER_LENGTH = 4  # A product, its bias, its activation and its quantiser.
SCRAMBLED_SHARE = 0.3
TRIES_PER_KIND = 8
# How many faults of any kind each sound pair of a model gets: a float one, and a quantised one.
COUNTS = {"resnet18": (5, 8), "mobilenetv3": (7, 6), "ultraface": (7, 6), "minilm": (5, 6)}
COUNTS |= {"distilgpt2": (1, 2)}  # Planting one in SmolLM2 takes over 20 GB.


@dataclass(frozen=True)
class Fault:
    name: str
    kind: str
    site: str
    draw: int  # Seeds the fault's choices.
    is_scrambled: bool
    is_quantised: bool
    inputs: str
    blamed: list[str]  # Naming any of these is right.
    layer_error: float
    rounding: float
    output_error: float


@lru_cache(maxsize=1)
def load(path: str) -> tuple[Graph, Dialect]:
    return (OnnxGraph(Path(path)), OnnxDialect()) if path.endswith(".onnx") else (IrGraph(Path(path)), IrDialect())


def apply(pair: Pair, types: Types, kind: str, site: str, draw: int) -> tuple[Graph, list[Node]]:
    sound, dialect = load(pair.b)
    graph = sound.clone()
    node = next(node for node in graph.nodes if node.name == site)
    return graph, KINDS[kind](Site(graph, dialect, types, node, random.Random(draw)))


def types_file(pair: Pair) -> Path:
    return Path(pair.b).with_name("types.json")


def write_fault(pair: Pair, fault: Fault, folder: Path) -> Path:
    graph, blamed = apply(pair, json.loads(types_file(pair).read_text()), fault.kind, fault.site, fault.draw)
    if fault.is_scrambled:
        graph.scramble(random.Random(fault.draw))
    if [node.name for node in blamed] != fault.blamed:
        raise RuntimeError(f"{fault.name} no longer gives the fault that was measured: delete its seed's folder")
    folder.mkdir(parents=True, exist_ok=True)
    graph.save(folder / Path(pair.b).name)
    return folder / Path(pair.b).name


def result_error(sound: np.ndarray, faulty: np.ndarray) -> float:
    centre = sound.mean() if sound.dtype in (np.int8, np.uint8) else 0  # Codes have no natural zero.
    return relative_error(sound - centre, faulty - centre) if sound.shape == faulty.shape else 0


class Planter:
    def __init__(self, pair: Pair, inputs: Path, is_quantised: bool, rng: random.Random) -> None:
        self.pair, self.inputs, self.is_quantised, self.rng = pair, inputs, is_quantised, rng
        self.sound, self.dialect = load(pair.b)
        self.fed: Tensors = dict(np.load(inputs))
        self.values = self.fed | self.sound.run(self.sound.data_tensors(), self.fed)
        self.types = {tensor: f"{value.dtype}{value.shape}" for tensor, value in self.values.items()}
        cached(types_file(pair), lambda path: path.write_text(json.dumps(self.types)))
        self.sites = [node.name for node in self.sound.nodes if node.inputs and self.carries_data(node.outputs[0])]

    def carries_data(self, tensor: str) -> bool:
        return tensor in self.values and self.values[tensor].dtype not in (np.int64, np.bool_)

    @cached_property
    def outputs(self) -> Tensors:
        return run(Path(self.pair.b), self.fed)

    def layer(self, graph: Graph, node: Node) -> list[Node]:
        """The node, and those that lead from it to its quantiser if it has one."""
        nodes = [node]
        while nodes[-1].op != self.dialect.quantiser_end:
            readers = graph.readers(nodes[-1].outputs[0])
            if len(readers) != 1 or len(nodes) > LAYER_LENGTH or self.weight_rounding(graph, readers[0]):
                return [node]
            nodes += readers
        return nodes

    def weight_rounding(self, graph: Graph, node: Node) -> float:
        weight = self.dialect.weight(graph, node)
        return code_rounding(self.dialect.codes(graph, weight)) if weight and weight.scale else 0

    def rounding(self, result: str, length: int) -> float:
        """Walks back from a layer's result in the sound model, as far as the quantisers of its inputs."""
        errors: dict[Node, float] = {}
        tensors = {result}
        for distance in range(length + LAYER_LENGTH):
            nodes = [node for tensor in tensors if self.carries_data(tensor) and (node := self.sound.producer(tensor))]
            tensors = set()
            for node in nodes:
                own = self.dialect.activation_rounding(node, self.values)
                errors[node] = math.hypot(own or 0, self.weight_rounding(self.sound, node))
                if own is None or distance < length:
                    tensors.update(node.inputs)
        return math.hypot(*sorted(errors.values()))

    def attempt(self, name: str, kind: str, site: str) -> Fault | bool:
        """The fault, or else whether the kind applies to the site at all."""
        draw = self.rng.getrandbits(32)
        graph, blamed = apply(self.pair, self.types, kind, site, draw)
        if not blamed:
            return False
        layer = self.layer(graph, blamed[-1])
        result, redone = layer[-1].outputs[0], {tensor for node in (*blamed, *layer) for tensor in node.outputs}
        fed = {tensor: value for tensor, value in self.values.items() if tensor not in redone}
        rounding = self.rounding(result, len(layer)) if self.is_quantised else 0
        clear = max(CLEAR_IN_QUANTISED, ROUNDING_MARGIN * rounding) if self.is_quantised else CLEAR_IN_FLOATS
        sound = self.sound.run([result], fed)[result]
        is_scrambled = self.rng.random() < SCRAMBLED_SHARE
        try:
            error = result_error(sound, graph.run([result], fed)[result])
            if not clear < error < math.inf:
                return True
            if is_scrambled:
                graph.scramble(random.Random(draw))
            with tempfile.TemporaryDirectory(dir=Path(self.pair.b).parent) as folder:
                graph.save(path := Path(folder, Path(self.pair.b).name))
                outputs = run(path, self.fed)
        except Refused:
            return True  # Such a fault is not a silent one.
        output_error = max(result_error(self.outputs[key], outputs[key]) for key in self.outputs)
        if not CANCELLED < output_error < math.inf:
            return True
        measured = (str(self.inputs), [node.name for node in blamed], error, rounding, output_error)
        return Fault(f"{name}-{kind}", kind, site, draw, is_scrambled, self.is_quantised, *measured)

    def plant(self, name: str, kind: str) -> Fault | None:
        tries = 0
        for site in self.rng.sample(self.sites, len(self.sites)):
            outcome = self.attempt(name, kind, site)
            if isinstance(outcome, Fault):
                return outcome
            tries += outcome
            if tries == TRIES_PER_KIND:
                break
        return None


def make_faults(model: Model, pair: Pair, is_quantised: bool, seed: int) -> list[Fault]:
    count = COUNTS.get(model.name, (0, 0))[is_quantised]
    if pair.expected != "match" or count == 0:
        return []

    def write(path: Path) -> None:
        started, rng = time.process_time(), random.Random(f"{seed} {pair.name}")
        planter, faults = Planter(pair, model.inputs(), is_quantised, rng), list[Fault]()

        def add(kinds: list[str], most: int) -> None:
            limit = len(faults) + most
            for kind in kinds:
                if len(faults) < limit and (fault := planter.plant(f"{pair.name}-{len(faults)}", kind)):
                    faults.append(fault)

        add(rng.sample(list(KINDS), len(KINDS)) * 2, count)
        if is_quantised:  # The kinds that hide under rounding are the hardest to find, so they get more.
            add(["slightly_wrong_scale", *rng.sample(["clipping_range", "wrong_zero_point"], 2)], min(count, 2))
        path.write_text(json.dumps([asdict(fault) for fault in faults], indent=1))
        print(f"Planted {len(faults)} in {pair.name} in {time.process_time() - started:.0f} s", flush=True)

    index = cached(model.work / "faults" / f"seed-{seed}" / f"{pair.name}.json", write)
    return [Fault(**fault) for fault in json.loads(index.read_text())]
