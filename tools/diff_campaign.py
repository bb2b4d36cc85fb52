"""Measures how often `graphstep diff` blames the right node, on real models and their real conversions.

Each folder given holds model.onnx and inputs.npz. The model is converted by OpenVINO, plainly and with float16 weights,
and both must match. Then faults are planted in the conversion, one at a time. Needs the `openvino` package.
"""

import argparse
import json
import os
import random
import subprocess
import sys
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
from ir_faults import KINDS, Ir

sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]  # Keeps the converter from reporting usage.
import openvino  # noqa: E402

ROOT = Path(__file__).resolve().parents[1]
PROGRAM = os.environ.get("GRAPHSTEP", ROOT / "build/release/bin/graphstep")
WORK = ROOT / "build/diff-campaign"
BEYOND_ROUNDING = 1e-3
MOST_BLAMED = 6


def diff(folder: Path, ir: Path) -> dict[str, Any]:
    command = [PROGRAM, "diff", folder / "model.onnx", ir, "--inputs", folder / "inputs.npz", "--json"]
    done = subprocess.run(command, capture_output=True, text=True)
    return json.loads(done.stdout) if done.stdout else {"verdict": "error", "summary": done.stderr, "culprits": []}


def runtime_values(ir: Path, layer: str | None, inputs: dict[str, np.ndarray]) -> list[np.ndarray]:
    """What OpenVINO computes at a top-level layer, or else at the outputs."""
    core = openvino.Core()
    model = core.read_model(ir)
    if layer is not None:
        node = next(node for node in model.get_ops() if node.get_friendly_name() == layer)
        model = openvino.Model([node.output(0)], model.get_parameters())
    compiled = core.compile_model(model, "CPU", {"INFERENCE_PRECISION_HINT": "f32", "INFERENCE_NUM_THREADS": 1})
    return list(
        compiled({port: inputs[next(iter(port.get_names() & set(inputs)))] for port in compiled.inputs}).values()
    )


def changes_a_tensor(sound: Path, faulty: Path, layer: str | None, inputs: dict[str, np.ndarray]) -> bool:
    try:
        pairs = list(zip(runtime_values(sound, layer, inputs), runtime_values(faulty, layer, inputs), strict=True))
    except RuntimeError:
        return False  # The runtime refuses the model, so the fault is not a silent one.
    return any(
        a.shape == b.shape
        and not np.linalg.norm(a - b.astype(float)) <= BEYOND_ROUNDING * np.linalg.norm(a.astype(float))
        for a, b in pairs
    )


def convert(folder: Path) -> Path | None:
    sound = WORK / folder.name / "f32.xml"
    if not sound.exists():
        try:
            model = openvino.convert_model(folder / "model.onnx")
            openvino.save_model(model, sound.with_stem("f16"), compress_to_fp16=True)
            openvino.save_model(model, sound, compress_to_fp16=False)
        except Exception as error:
            cause = str(error).strip().splitlines()[-1][:150]
            print(f"{folder.name}: left out, since OpenVINO does not convert it: {cause}")
            return None
    fed = set(np.load(folder / "inputs.npz"))
    if not all(port.get_names() & fed for port in openvino.Core().read_model(sound).inputs):
        print(f"{folder.name}: left out, since its conversion has an input that the model does not")
        return None
    return sound


def plant(folder: Path, sound: Path, count: int, seed: int) -> list[dict[str, Any]]:
    """Writes faulty copies beside `sound` and lists them. The list is kept, so a second run only diffs."""
    index = sound.with_name(f"faults-{seed}-{count}.json")
    if index.exists():
        return json.loads(index.read_text())
    rng, inputs = random.Random(f"{seed} {folder.name}"), dict(np.load(folder / "inputs.npz"))
    faults: list[dict[str, Any]] = []
    for attempt in range(5 * count):
        ir, kind = Ir(sound), KINDS[attempt % len(KINDS)]
        sites = [site for site in ir.sites() if site.is_on_data()]
        site = next((site for site in rng.sample(sites, len(sites)) if kind(site, rng)), None)
        if site is None or len(faults) == count:
            continue
        faulty = sound.with_stem(f"fault-{seed}-{len(faults)}")
        ir.save(faulty)
        if changes_a_tensor(sound, faulty, site.layer.get("name") if site.is_top else None, inputs):
            is_scrambled = rng.random() < 0.3
            if is_scrambled:
                ir.scramble(rng)
                ir.save(faulty)
            faults.append(
                {"file": faulty.name, "kind": kind.__name__, "layer": site.layer.get("name"), "scrambled": is_scrambled}
            )
    index.write_text(json.dumps(faults))
    return faults


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--faults", type=int, default=24, help="for each model")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    planted: Counter[str] = Counter()
    found: Counter[str] = Counter()
    sound_count = alarms = 0
    for folder in (folder for folder in arguments.folders if (folder / "model.onnx").exists()):
        sound = convert(folder)
        if sound is None:
            continue
        scrambled = Ir(sound)
        scrambled.scramble(random.Random(arguments.seed))
        scrambled.save(sound.with_stem("scrambled"))
        results = {stem: diff(folder, sound.with_stem(stem)) for stem in ("f32", "f16", "scrambled")}
        for stem, result in results.items():
            sound_count += 1
            if result["verdict"] != "match":
                alarms += 1
                print(f"ALARM {folder.name} {stem}: {result['verdict']}: {result['summary'][:300]}")
        for fault in (
            plant(folder, sound, arguments.faults, arguments.seed) if results["f32"]["verdict"] == "match" else []
        ):
            result = diff(folder, sound.with_name(fault["file"]))
            blamed = result["culprits"][0]["b"] if result["culprits"] else []
            is_right = fault["layer"] in blamed and len(blamed) <= MOST_BLAMED
            tallies = ["all", fault["kind"], *["scrambled names"] * fault["scrambled"]]
            planted.update([*tallies, "as the only node and fault"])
            found.update(
                tallies * is_right
                + ["as the only node and fault"] * (is_right and len(blamed) == len(result["culprits"]) == 1)
            )
            if not is_right:
                print(f"MISS {folder.name} {fault}: {result['verdict']}: {result['summary'][:200]}", flush=True)
    print(f"{alarms} alarms on {sound_count} faultless conversions. Blamed on the right node:")
    for key, count in planted.most_common():
        print(f"  {key}: {found[key]} of {count}")
    return 0 if alarms == 0 and found["all"] >= 0.95 * planted["all"] else 1


if __name__ == "__main__":
    sys.exit(main())
