"""Measures how often graphstep agrees with LiteRT's reference kernels, on random cases for each operator and type.

`./dev measure tflite` runs it. Integers must be equal. Cases that disagree stay under build/.
"""

import argparse
import json
import multiprocessing
import os
import re
import shutil
import subprocess
import zlib
from collections import Counter
from pathlib import Path

import numpy as np
from ai_edge_litert.interpreter import Interpreter, OpResolverType

from agreement import tflite_layer_cases  # noqa: F401  It registers its cases.
from agreement.tflite_cases import MAKERS
from agreement.tflite_writer import Net
from checkout import PROGRAM, ROOT

SAMPLE = ROOT / "tests/fixtures/tflite/litert-sample.npz"
TOLERANCE = 2e-5  # For floats, as a share of the largest result.
Arrays = dict[str, np.ndarray]


def invoke(net: Net, folder: Path) -> None:
    os.dup2(os.open(folder / "litert.txt", os.O_WRONLY | os.O_CREAT), 2)
    kernels = OpResolverType[net.file.kernels]
    interpreter = Interpreter(str(folder / "model.tflite"), experimental_op_resolver_type=kernels, num_threads=1)
    interpreter.allocate_tensors()
    for port in interpreter.get_input_details():
        interpreter.set_tensor(port["index"], net.file.feeds[port["name"]])
    interpreter.invoke()
    results = {net.graph.tensors[index].name: interpreter.get_tensor(index) for index in net.graph.outputs}
    np.savez(folder / "expected.npz", **results)


def reference(net: Net, folder: Path) -> Arrays | None:
    """None if LiteRT refuses the case. It does that by aborting, too, so it runs in a process of its own."""
    child = multiprocessing.get_context("fork").Process(target=invoke, args=(net, folder))
    child.start()
    child.join()
    return dict(np.load(folder / "expected.npz")) if child.exitcode == 0 else None


def difference(got: np.ndarray, want: np.ndarray) -> str:
    if (got.dtype, got.shape) != (want.dtype, want.shape):
        return f"{got.dtype}{list(got.shape)}, not {want.dtype}{list(want.shape)}"
    wrong = got != want
    if want.dtype.kind in "fc":
        # The largest float marks an empty segment, and is no measure of the others.
        wrong &= ~(np.abs(got - want) <= TOLERANCE * np.abs(want[np.abs(want) < 1e30]).max(initial=0))
    return f"{wrong.sum()} of {wrong.size}, such as {got[wrong][0]} for {want[wrong][0]}" if wrong.any() else ""


def disagreement(folder: Path, expected: Arrays) -> str:
    command = [PROGRAM, "run", "model.tflite", "--inputs", "inputs.npz", "--save-outputs", "got.npz", "--threads", "1"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    if done.returncode:
        return f"exit {done.returncode}: {(done.stdout + done.stderr).strip()[-300:]}"
    with np.load(folder / "got.npz") as got:
        return "; ".join(filter(None, (difference(got[name], want) for name, want in expected.items())))


def write_case(op: str, kind: str, number: int, folder: Path) -> Net:
    net = Net(kind, np.random.default_rng([zlib.crc32(f"{op} {kind}".encode()), number]))
    net.file.is_small = number % 2 == 0
    MAKERS[op, kind](net, op)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    (folder / "model.tflite").write_bytes(net.serialized())
    np.savez(folder / "inputs.npz", allow_pickle=False, **net.file.feeds)
    return net


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, default=ROOT / "build/tflite-agreement")
    parser.add_argument("--only", default="", help="a regular expression for names such as CONV_2D-qi8")
    parser.add_argument("--cases", type=int, default=10, help="for each operator and type")
    parser.add_argument("--write-sample", action="store_true", help="keep some cases as the tests' fixture")
    arguments = parser.parse_args()

    counts: Counter[str] = Counter()
    judged: set[tuple[str, str]] = set()
    sample: Arrays = {}
    chosen = [key for key in sorted(MAKERS) if re.search(arguments.only, "-".join(key))]
    for op, kind in chosen:
        for number in range(arguments.cases):
            folder = arguments.folder / f"{op}-{kind}-{number}"
            net = write_case(op, kind, number, folder)
            if (expected := reference(net, folder)) is None:
                counts["refused"] += 1
                print(f"{folder.name}: LiteRT refuses it: {(folder / 'litert.txt').read_text().strip()[-160:]!r}")
                continue
            # The sample has each operator once, and each of its kinds of integer arithmetic.
            if all(op != other for other, _ in judged) or (
                (op, kind) not in judged and (net.is_coded or kind == "dynamic")
            ):
                sample[f"{folder.name}/model"] = np.frombuffer(net.serialized(), np.uint8)
                sample |= {f"{folder.name}/inputs/{name}": array for name, array in net.file.feeds.items()}
                sample |= {f"{folder.name}/expected/{name}": array for name, array in expected.items()}
            judged.add((op, kind))
            counts["judged"] += 1
            if found := disagreement(folder, expected):
                print(f"{folder.name}: {found}")
            else:
                counts["agreed"] += 1
                shutil.rmtree(folder)

    if arguments.write_sample:
        np.savez_compressed(SAMPLE, allow_pickle=False, **sample)
    listed = json.loads(subprocess.run([PROGRAM, "ops", "--json"], check=True, capture_output=True).stdout)
    claimed = {entry["name"] for entry in listed["tflite"] if not arguments.only}
    untried = ["-".join(key) for key in chosen if key not in judged] + sorted(claimed - {op for op, _ in judged})
    if untried:
        print("no case that LiteRT runs: " + ", ".join(untried))
    share = counts["agreed"] / max(1, counts["judged"])
    print(f"{len(judged)} pairs of operator and type; LiteRT refuses {counts['refused']} cases")
    print(f"agreement: {counts['agreed']} of {counts['judged']}, {share:.1%}")
    raise SystemExit(share < 0.98 or bool(untried))


if __name__ == "__main__":
    main()
