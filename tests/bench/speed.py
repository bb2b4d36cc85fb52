"""Measures graphstep and its peers in one run, and prints each ratio beside its bar."""

import argparse
import json
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import networks
import numpy as np
import onnx
import onnxruntime
import pretrained
from ai_edge_litert.interpreter import Interpreter, OpResolverType

HERE = Path(__file__).parent
PROGRAM = HERE.parents[1] / "build/release/bin/graphstep"
TFLITE = HERE.parents[2] / "shared/corpus/tflite"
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
    print(f"{label:<66}{ours:9.4g} /{peer:9.4g} {unit:<3}= {ours / peer:6.3f}  {verdict}", flush=True)


def saved(folder, name, model, inputs):
    (folder / f"{name}.onnx").write_bytes(model.SerializeToString())
    np.savez(folder / f"{name}.npz", **inputs)
    return [folder / f"{name}.onnx", "--inputs", folder / f"{name}.npz"]


def traced_steps(folder, files, threads=THREADS):
    once(PROGRAM, "run", *files, "--threads", threads, "--trace", folder / "trace.json")
    return json.loads((folder / "trace.json").read_text())["steps"]


def operator_time(folder, files):
    return sum(step["duration_us"] for step in traced_steps(folder, files)) / 1e3


def require_same_bits(folder, files):
    runs = [traced_steps(folder, files, threads) for threads in (1, THREADS)]
    hashes = [[output["hash"] for step in steps for output in step["outputs"]] for steps in runs]
    assert hashes[0] == hashes[1], f"{files[0]} depends on the number of threads"


def in_turn(*measures, rounds=7):
    """The median of each. They take turns, so that a slow spell of the machine meets them all."""
    return [
        statistics.median(times) for times in zip(*([one() for one in measures] for _ in range(rounds)), strict=True)
    ]


def milliseconds(run):
    return statistics.median(timeit.repeat(run, number=1, repeat=5)) * 1e3


def onnxruntime_time(files):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads, options.log_severity_level = THREADS, 3
    session, inputs = onnxruntime.InferenceSession(files[0], options), dict(np.load(files[2]))
    return milliseconds(lambda: session.run(None, inputs))


def litert_time(files, kernels):
    interpreter = Interpreter(str(files[0]), num_threads=THREADS, experimental_op_resolver_type=kernels)
    interpreter.allocate_tensors()
    inputs = np.load(files[2])
    for detail in interpreter.get_input_details():
        interpreter.set_tensor(detail["index"], inputs[detail["name"]])
    return milliseconds(interpreter.invoke)


def operators(folder):
    def against_onnxruntime(name, bar=None):
        files = pretrained.files(name)
        require_same_bits(folder, files)
        ours, peer = in_turn(partial(operator_time, folder, files), partial(onnxruntime_time, files))
        show(f"{name}: operators / ONNX Runtime unoptimised", ours, peer, "ms", bar)
        return ours / peer

    for name in ("smollm2-ort-int4", "resnet18-ort-qoperator", "minilm-ort-dynamic", "minilm-ort-int4"):
        against_onnxruntime(name, 1.5)
    against_onnxruntime("resnet18-ort-qdq-channel", 1)
    against_onnxruntime("whisper", 1.1)
    ratios = [against_onnxruntime(name) for name in ("resnet18", "mobilenetv3", "efficientnet", "minilm", "smollm2")]
    show("The last five: geometric mean", statistics.geometric_mean(ratios), 1, "", 1)
    for case in (TFLITE / name for name in ("deeplab-uint8", "resnet8-int8") if TFLITE.exists()):
        files = [case / "model.tflite", "--inputs", case / "inputs.npz"]
        kernels = (OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES, OpResolverType.AUTO)
        peers = [partial(litert_time, files, one) for one in kernels]
        ours, optimised, xnnpack = in_turn(partial(operator_time, folder, files), *peers)
        show(f"{case.name}: operators / LiteRT optimised", ours, optimised, "ms", 2)
        show(f"{case.name}: operators / XNNPACK", ours, xnnpack, "ms")


def tracing(folder):
    for name in ("resnet18", "minilm"):
        files = pretrained.files(name)
        ours = median(PROGRAM, "run", *files, "--threads", THREADS, "--trace", folder / "trace.json")
        peer = median(sys.executable, HERE / "summarise_tensors.py", files[0], files[2], THREADS)
        show(f"{name}: traced run / script, time", ours.seconds, peer.seconds, "s", 0.4)
        show(f"{name}: traced run / script, memory", ours.megabytes, peer.megabytes, "MB", 0.5)


def samples(folder):
    few, more = 8, 100
    for name in ("resnet18-ort-qdq-channel", "minilm-ort-dynamic"):
        a, b = pretrained.files(name.partition("-")[0]), pretrained.files(name)
        seconds = []
        for count in (few, few + more):
            np.savez(folder / "stack.npz", **{key: np.stack([one] * count) for key, one in np.load(a[2]).items()})
            stack = ["--samples", folder / "stack.npz", "--threads", THREADS]
            seconds.append(median(PROGRAM, "diff", a[0], b[0], *stack).seconds)
        both = sum(in_turn(partial(operator_time, folder, a), partial(operator_time, folder, b)))
        show(f"{name}: a further sample / operators", (seconds[1] - seconds[0]) / more * 1e3, both, "ms", 1.3)


def diff(folder):
    a, b = pretrained.files("resnet18"), pretrained.files("resnet18-ort-float16")
    ours = median(PROGRAM, "diff", a[0], *b, "--threads", THREADS)
    assert ours.output.startswith("match"), ours.output
    polygraphy = [Path(sys.executable).with_name("polygraphy"), "run"]
    every_tensor = ["--onnxrt", "--onnx-outputs", "mark", "all"]
    fed, results = folder / "inputs.json", folder / "outputs.json"
    shape = ["--input-shapes", "x:[2,3,224,224]"]
    first = median(*polygraphy, a[0], *every_tensor, *shape, "--save-inputs", fed, "--save-outputs", results)
    second = median(*polygraphy, b[0], *every_tensor, "--load-inputs", fed, "--load-outputs", results)
    assert "Comparing Output" in second.output, second.output
    label = "resnet18-ort-float16: diff / Polygraphy"
    show(f"{label}, time", ours.seconds, first.seconds + second.seconds, "s", 0.2)
    show(f"{label}, memory", ours.megabytes, max(first.megabytes, second.megabytes), "MB", 0.5)

    a, b = pretrained.files("smollm2"), pretrained.files("smollm2-openvino-f32")
    ours = median(PROGRAM, "diff", a[0], *b, "--threads", THREADS)
    assert ours.output.startswith("match"), ours.output
    plain = sum(median(PROGRAM, "run", *files, "--threads", THREADS).seconds for files in (a, b))
    show("smollm2-openvino-f32: diff / two plain runs", ours.seconds, plain, "s", 2.5)
    show("smollm2-openvino-f32: memory of the diff / 1 GB", ours.megabytes, 1024, "MB", 1)


def large(folder):
    files = saved(folder, "oversized", *networks.oversized(folder))
    size, largest_operator = (folder / "oversized.data").stat().st_size / 2**20, 65
    show("4 GB model: memory of info / its size", once(PROGRAM, "info", files[0]).megabytes, size, "MB", 0.05)
    for command, stdin in ((["run", "--trace", folder / "trace.json"], ""), (["debug"], "continue\nback 60\n")):
        cost = once(PROGRAM, command[0], *files, *command[1:], "--memory", "1G", stdin=stdin)
        label = f"4 GB model: memory of {command[0]} / 1G and an operator"
        show(label, cost.megabytes, 1024 + largest_operator, "MB", 1)
    other = folder / "other"
    other.mkdir()
    shutil.copy(folder / "oversized.data", other)
    model = onnx.load(files[0], load_external_data=False)
    model.graph.node[-3].op_type = "Sigmoid"
    onnx.save(model, other / "b.onnx")
    cost = once(PROGRAM, "diff", files[0], other / "b.onnx", *files[1:], "--memory", "2G")
    assert cost.output.startswith("diverge") and "Sigmoid" in cost.output, cost.output
    show("Two 4 GB models: memory of diff / 2G and an operator", cost.megabytes, 2048 + largest_operator, "MB", 1)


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
    known = {measure.__name__: measure for measure in (operators, tracing, samples, diff, large, scaling)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(known)}; all by default")
    for name in parser.parse_args().names or known:
        with tempfile.TemporaryDirectory() as folder:
            known[name](Path(folder))


if __name__ == "__main__":
    main()
