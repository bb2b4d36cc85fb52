"""Measures graphstep and its peers in one run, and prints each ratio beside its bar."""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
from dataclasses import dataclass
from pathlib import Path

import networks
import numpy as np
import onnx
import onnxruntime
from onnxruntime.quantization import CalibrationDataReader, QuantFormat, quantize_static
from onnxruntime.transformers.float16 import convert_float_to_float16

HERE = Path(__file__).parent
PROGRAM = HERE.parents[1] / "build/release/bin/graphstep"
CORPUS = HERE.parents[2] / "shared/corpus/onnx"
THREADS = 2


@dataclass
class Cost:
    seconds: float
    megabytes: float
    output: str


def once(*command, stdin=""):
    start = time.perf_counter()
    done = subprocess.run(["time", "-f", "%M", *map(str, command)], input=stdin, capture_output=True, text=True)
    assert done.returncode in (0, 1) and "Traceback" not in done.stderr, done.stderr
    return Cost(time.perf_counter() - start, int(done.stderr.split()[-1]) / 1024, done.stdout)


def median(*command, stdin=""):
    return sorted((once(*command, stdin=stdin) for _ in range(3)), key=lambda cost: cost.seconds)[1]


def show(label, ours, peer, unit, bar=None):
    verdict = "" if bar is None else f"bar {bar:<4} {'met' if ours / peer <= bar else 'MISSED'}"
    print(f"{label:<60}{ours:9.4g} /{peer:9.4g} {unit:<3}= {ours / peer:6.3f}  {verdict}", flush=True)


def saved(folder, name, model, inputs):
    (folder / f"{name}.onnx").write_bytes(model.SerializeToString())
    np.savez(folder / f"{name}.npz", **inputs)
    return [folder / f"{name}.onnx", "--inputs", folder / f"{name}.npz"]


def traced_steps(folder, files, threads):
    once(PROGRAM, "run", *files, "--threads", threads, "--trace", folder / "trace.json")
    return json.loads((folder / "trace.json").read_text())["steps"]


def operator_time(folder, name, files, bar=None):
    runs = [traced_steps(folder, files, threads) for threads in (1, THREADS, THREADS, THREADS)]
    hashes = [[output["hash"] for step in steps for output in step["outputs"]] for steps in runs]
    assert hashes[0] == hashes[1], f"{name} depends on the number of threads"
    ours = statistics.median(sum(step["duration_us"] for step in steps) for steps in runs[1:]) / 1e3
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads, options.log_severity_level = THREADS, 3
    session, inputs = onnxruntime.InferenceSession(files[0], options), dict(np.load(files[2]))
    peer = statistics.median(timeit.repeat(lambda: session.run(None, inputs), number=1, repeat=7)) * 1e3
    show(f"{name}: operators / ONNX Runtime unoptimised", ours, peer, "ms", bar)


def tracing(folder):
    for name, make, bar in (("encoder", networks.encoder, 1.5), ("ResNet-50", networks.resnet50, 2)):
        files = saved(folder, name, *make())
        operator_time(folder, name, files, bar)
        ours = median(PROGRAM, "run", *files, "--threads", THREADS, "--trace", folder / "trace.json")
        peer = median(sys.executable, HERE / "summarise_tensors.py", files[0], files[2], THREADS)
        show(f"{name}: traced run / script, time", ours.seconds, peer.seconds, "s", 0.4)
        show(f"{name}: traced run / script, memory", ours.megabytes, peer.megabytes, "MB", 0.5)


class Calibration(CalibrationDataReader):
    def __init__(self, inputs):
        self.left = [inputs]

    def get_next(self):
        return self.left.pop() if self.left else None


def types(folder):
    model, inputs = networks.resnet50()
    files = saved(folder, "float", model, inputs)
    half = convert_float_to_float16(model, keep_io_types=True)
    operator_time(folder, "ResNet-50 float16", saved(folder, "half", half, inputs))
    for form in (QuantFormat.QOperator, QuantFormat.QDQ):
        quantize_static(files[0], folder / "int8.onnx", Calibration(inputs), quant_format=form)
        operator_time(folder, f"ResNet-50 int8 {form}", [folder / "int8.onnx", *files[1:]])
    for case in sorted([*CORPUS.glob("*int8"), *CORPUS.glob("*fp16")]):
        operator_time(folder, case.name, [case / "model.onnx", "--inputs", case / "inputs.npz"])


def diff(folder):
    model, inputs = networks.resnet50()
    files = saved(folder, "float", model, inputs)
    half = folder / "half.onnx"
    onnx.save(convert_float_to_float16(model, keep_io_types=True), half)
    ours = median(PROGRAM, "diff", files[0], half, *files[1:], "--threads", THREADS)
    assert ours.output.startswith("match"), ours.output
    every_tensor = ["--onnxrt", "--onnx-outputs", "mark", "all"]
    fed, results = folder / "inputs.json", folder / "outputs.json"
    first = median("polygraphy", "run", files[0], *every_tensor, "--save-inputs", fed, "--save-outputs", results)
    second = median("polygraphy", "run", half, *every_tensor, "--load-inputs", fed, "--load-outputs", results)
    assert "Comparing Output" in second.output, second.output
    label = "ResNet-50 against float16: diff / Polygraphy"
    show(f"{label}, time", ours.seconds, first.seconds + second.seconds, "s", 0.2)
    show(f"{label}, memory", ours.megabytes, max(first.megabytes, second.megabytes), "MB", 0.5)


def large(folder):
    files = saved(folder, "oversized", *networks.oversized(folder))
    size, largest_operator = (folder / "oversized.data").stat().st_size / 2**20, 65
    show("2.4 GB model: memory of info / its size", once(PROGRAM, "info", files[0]).megabytes, size, "MB", 0.05)
    for command, stdin in ((["run", "--trace", folder / "trace.json"], ""), (["debug"], "continue\nback 60\n")):
        cost = once(PROGRAM, command[0], *files, *command[1:], "--memory", "1G", stdin=stdin)
        label = f"2.4 GB model: memory of {command[0]} / 1G and an operator"
        show(label, cost.megabytes, 1024 + largest_operator, "MB", 1)


def scaling(folder):
    for name, make in (
        ("nodes", lambda scale: networks.encoder(100 * scale, 8, 2, 4)),
        ("loop iterations", lambda scale: networks.loop(5000 * scale)),
    ):
        sizes = [saved(folder, str(scale), *make(scale)) for scale in (10, 1)]
        for command, arguments, stdin in (
            ("run", lambda files: [*files, "--trace", folder / "trace.json"], ""),
            ("debug", lambda files: files, "continue\n"),
            ("diff", lambda files: [files[0], *files], ""),
        ):
            costs = [median(PROGRAM, command, *arguments(files), stdin=stdin).seconds for files in sizes]
            show(f"{command}: 10 times the {name}", *costs, "s", 12)


def main():
    known = {measure.__name__: measure for measure in (tracing, types, diff, large, scaling)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(known)}; all by default")
    for name in parser.parse_args().names or known:
        with tempfile.TemporaryDirectory() as folder:
            known[name](Path(folder))


if __name__ == "__main__":
    main()
