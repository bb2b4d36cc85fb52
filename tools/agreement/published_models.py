"""Compares every intermediate tensor of published full-size models with ONNX Runtime's, and prints a table.

Each model runs twice: whole, and cut so that every node takes ONNX Runtime's values as its inputs. The second run
shows each node's own error, without what it inherits. `./dev measure published-models` runs it.
"""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from huggingface_hub import hf_hub_download

from checkout import PROGRAM

Tensors = dict[str, np.ndarray]
Source = Callable[[Path], tuple[Path, Tensors]]

OWN = "#own"
TOLERANCE = 1e-3


def noise(*shape: int) -> np.ndarray:
    return np.random.default_rng(0).standard_normal(shape, np.float32)


def tokens(count: int, low: int, high: int) -> np.ndarray:
    return np.random.default_rng(0).integers(low, high, (1, count))


def downloaded(repository: str, file: str, inputs: Tensors, _: Path) -> tuple[Path, Tensors]:
    return Path(hf_hub_download(repository, file)), inputs


def exported(repository: str, kind: str, inputs: Tensors, folder: Path) -> tuple[Path, Tensors]:
    import torch
    import transformers

    class Logits(torch.nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.model = getattr(transformers, kind).from_pretrained(repository, attn_implementation="eager")
            self.model.config.use_cache = False

        def forward(self, *values: Any) -> Any:
            return self.model(**dict(zip(inputs, values, strict=True))).logits

    path = folder / "exported.onnx"
    example = tuple(map(torch.from_numpy, inputs.values()))
    torch.onnx.export(Logits().eval(), example, path, input_names=list(inputs), opset_version=17, dynamo=False)
    return path, inputs


def sources() -> dict[str, Source]:
    ids = tokens(32, 1000, 20000)
    sentence = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
    # Noise scales of zero keep Piper's random numbers out of its other tensors.
    phonemes = {"input": tokens(16, 3, 60), "input_lengths": np.array([16]), "scales": np.array([0, 1, 0], np.float32)}
    speech = {"input_ids": tokens(6, 40, 70), "style": noise(1, 256) / 10, "speed": np.ones(1, np.float32)}
    audio = {"input_features": noise(1, 80, 3000), "decoder_input_ids": tokens(8, 100, 5000)}
    minilm, kokoro = "Xenova/all-MiniLM-L6-v2", "onnx-community/Kokoro-82M-v1.0-ONNX"
    voice = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
    return {
        "minilm": partial(downloaded, minilm, "onnx/model.onnx", sentence),
        "minilm-quantized": partial(downloaded, minilm, "onnx/model_quantized.onnx", sentence),
        "piper": partial(downloaded, "rhasspy/piper-voices", voice, phonemes),
        "kokoro": partial(downloaded, kokoro, "onnx/model.onnx", speech),
        "kokoro-quantized": partial(downloaded, kokoro, "onnx/model_quantized.onnx", speech),
        "resnet-50": partial(
            exported, "microsoft/resnet-50", "ResNetForImageClassification", {"pixel_values": noise(1, 3, 224, 224)}
        ),
        "gpt2": partial(exported, "openai-community/gpt2", "GPT2LMHeadModel", {"input_ids": ids}),
        "whisper-tiny": partial(exported, "openai/whisper-tiny", "WhisperForConditionalGeneration", audio),
    }


def onnxruntime_tensors(path: Path, inputs: Tensors) -> Tensors:
    """What the main graph's nodes give, other than constants, sequences and maps."""
    model = onnx.load(path)
    names = [name for node in model.graph.node if node.op_type != "Constant" for name in node.output if name]
    declared = {output.name for output in model.graph.output}
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names if name not in declared)
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    values = onnxruntime.InferenceSession(model.SerializeToString(), options).run(names, inputs)
    return {name: value for name, value in zip(names, values, strict=True) if isinstance(value, np.ndarray)}


def cut_at(model: onnx.ModelProto, tensors: Tensors) -> None:
    """Makes each of the tensors an input, and gives what its node computes a name that ends in OWN."""
    for node in model.graph.node:
        node.output[:] = [name + OWN if name in tensors else name for name in node.output]
    del model.graph.value_info[:]
    for output in model.graph.output:
        output.name += OWN if output.name in tensors else ""
    for name, value in tensors.items():
        code = onnx.helper.np_dtype_to_tensor_dtype(value.dtype)
        model.graph.input.append(onnx.helper.make_tensor_value_info(name, code, value.shape))


def relative_error(got: np.ndarray, want: np.ndarray) -> float:
    """In the L2 norm; infinite if the shapes, or the elements that are not finite, differ."""
    got, want = got.astype(np.float64), want.astype(np.float64)
    finite = np.isfinite(want)
    if got.shape != want.shape or not np.array_equal(got[~finite], want[~finite], equal_nan=True):
        return np.inf
    error = np.linalg.norm(got[finite] - want[finite]) / max(float(np.linalg.norm(want[finite])), 1e-30)
    return np.inf if np.isnan(error) else float(error)


def errors(model: Path, inputs: Tensors, wanted: Tensors, folder: Path, suffix: str) -> dict[str, float]:
    np.savez(folder / "inputs.npz", allow_pickle=False, **inputs)
    command = [PROGRAM, "run", str(model), "--inputs", f"{folder}/inputs.npz", "--save-tensors", f"{folder}/ours.npz"]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    with np.load(folder / "ours.npz") as ours:
        return {name: relative_error(ours[name + suffix], value) for name, value in wanted.items()}


def compare(label: str, source: Source, folder: Path) -> bool:
    path, inputs = source(folder)
    reference = onnxruntime_tensors(path, inputs)
    model = onnx.load(path)
    operators = {name: node.op_type for node in model.graph.node for name in node.output}
    outputs = [output.name for output in model.graph.output]
    wanted = {name: value for name, value in reference.items() if not operators[name].startswith("Random")}
    whole = errors(path, inputs, wanted, folder, "")
    cut_at(model, reference)
    onnx.save(model, folder / "cut.onnx")
    own = errors(folder / "cut.onnx", inputs | reference, wanted, folder, OWN)

    worst = max(own, key=lambda name: own[name])
    close = sum(error <= TOLERANCE for error in whole.values())
    at_outputs = max(whole[name] for name in outputs)
    print(f"| {label} | {len(wanted):,} | {own[worst]:.0e} ({operators[worst]}) | {close:,} | {at_outputs:.0e} |")
    if first := next((name for name, error in whole.items() if error > TOLERANCE), None):
        print(f"{label}: the whole run first departs at {operators[first]} {first}", file=sys.stderr)
    for name, error in own.items():
        if error > TOLERANCE:
            print(f"{label}: {operators[name]} {name} is off by {error:.1e} on the same inputs", file=sys.stderr)
    return own[worst] <= TOLERANCE


def main() -> int:
    known = sources()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=known, default=list(known))
    arguments = parser.parse_args()
    print(f"| Model | Tensors | Worst node on the same inputs | Whole run: within {TOLERANCE} | Whole run: outputs |")
    print("|---|---|---|---|---|")
    agreed = True
    for label in arguments.only:
        with tempfile.TemporaryDirectory() as folder:
            agreed &= compare(label, known[label], Path(folder))
    return 0 if agreed else 1


if __name__ == "__main__":
    sys.exit(main())
