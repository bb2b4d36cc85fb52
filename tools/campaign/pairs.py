"""A pair is a model, its conversion, their inputs, and what the real runtimes make of them."""

import json
import time
from contextlib import chdir, redirect_stderr, redirect_stdout
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path

import numpy as np

from .conversions import Conversion
from .models import Model, cached
from .runtimes import Tensors, run
from .truth import Truth, expected_verdict, measure


@dataclass(frozen=True)
class Pair:
    name: str
    a: str
    b: str
    inputs: str
    truth: Truth
    expected: str


@cache
def outputs_of_a(path: Path, inputs: Path) -> Tensors:
    return run(path, dict(np.load(inputs)))


def make_pair(model: Model, conversion: Conversion) -> Pair:
    folder = model.work / "pairs" / f"{model.name}-{conversion.name}"

    def write(path: Path) -> None:
        b, started = folder / conversion.file, time.process_time()
        # Converters talk a lot, and leave scratch files where they run.
        with (folder / "convert.log").open("w") as log, redirect_stdout(log), redirect_stderr(log), chdir(folder):
            a, inputs = model.onnx(), model.inputs(many=conversion.is_quantised)
            conversion.write(model, b)
        fed = dict(np.load(inputs))
        truth = measure(model.task, fed, outputs_of_a(a, inputs), run(b, fed))
        pair = Pair(folder.name, str(a), str(b), str(inputs), truth, expected_verdict(model.task, truth))
        path.write_text(json.dumps(asdict(pair), indent=1))
        print(f"Made {pair.name} in {time.process_time() - started:.0f} s: {describe(pair)}", flush=True)

    return Pair(**json.loads(cached(folder / "pair.json", write).read_text()))


def describe(pair: Pair) -> str:
    return f"expected {pair.expected} ({', '.join(f'{key} {value:.3g}' for key, value in pair.truth.items())})"
