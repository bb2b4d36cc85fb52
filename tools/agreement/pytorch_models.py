"""Exports pretrained models, and measures graphstep on them: against eager PyTorch's result and time, and in a diff
with their ONNX and OpenVINO conversions.

`./dev measure pytorch-models` runs it. The models come from Hugging Face, and their files are kept under build/.
"""

import argparse
import json
import logging
import statistics
import subprocess
import timeit
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import AutoTokenizer, masking_utils
from transformers.integrations.executorch import sdpa_mask_without_vmap

import campaign  # noqa: F401 (turns the converters' telemetry off)
from checkout import PROGRAM, ROOT

# The library's usual masks go through vmap, and PyTorch cannot save a program that has it.
masking_utils.ALL_MASK_ATTENTION_FUNCTIONS.register("sdpa", sdpa_mask_without_vmap)

WORK = ROOT / "build/pytorch-models"
TIME_BAR = 1.5
ERROR_BAR = 1e-4
TOKENS = 128
Example = tuple[Any, dict[str, Any]]


class FirstOutput(torch.nn.Module):
    def __init__(self, model: Any, **options: Any) -> None:
        super().__init__()
        self.model, self.options = model, options

    def forward(self, **inputs: Any) -> Any:
        return self.model(**inputs, **self.options)[0]


def tokens(name: str) -> dict[str, Any]:
    text = (ROOT / "tools/campaign/texts.txt").read_text()
    encoded = AutoTokenizer.from_pretrained(name)(text, max_length=TOKENS, truncation=True, return_tensors="pt")
    return {key: encoded[key] for key in ("input_ids", "attention_mask")}


def resnet() -> Example:
    import skimage.data
    import timm

    picture = torch.from_numpy(skimage.data.chelsea()[:224, 100:324]).permute(2, 0, 1)[None].contiguous()
    return timm.create_model("hf-hub:timm/resnet18.a1_in1k", pretrained=True), {"x": (picture / 255 - 0.45) / 0.225}


def minilm() -> Example:
    from transformers import AutoModel

    name = "sentence-transformers/all-MiniLM-L6-v2"
    return FirstOutput(AutoModel.from_pretrained(name)), tokens(name)


def whisper() -> Example:
    from transformers import AutoProcessor, WhisperForConditionalGeneration

    name = "openai/whisper-tiny"
    processor, seconds = AutoProcessor.from_pretrained(name), np.arange(80000) / 16000
    sweep = processor(np.sin(600 * seconds**2), sampling_rate=16000, return_tensors="pt").input_features
    words = processor.tokenizer("A tone that rises for five seconds.", return_tensors="pt").input_ids
    model = FirstOutput(WhisperForConditionalGeneration.from_pretrained(name), use_cache=False)
    return model, {"input_features": sweep, "decoder_input_ids": words}


def smollm() -> Example:
    from transformers import AutoModelForCausalLM

    name = "HuggingFaceTB/SmolLM2-135M-Instruct"
    return FirstOutput(AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32), use_cache=False), tokens(name)


MODELS: dict[str, Callable[[], Example]] = {
    "resnet18": resnet,
    "minilm": minilm,
    "whisper": whisper,
    "smollm2": smollm,
}


def export(model: Any, inputs: dict[str, Any], folder: Path) -> None:
    import openvino

    folder.mkdir(parents=True, exist_ok=True)
    program = torch.export.export(model, (), inputs)
    torch.export.save(program, folder / "model.pt2")
    torch.onnx.export(program, f=folder / "model.onnx", verbose=False)
    openvino.save_model(openvino.convert_model(program), folder / "model.xml", compress_to_fp16=False)


def graphstep(*arguments: Any) -> str:
    done = subprocess.run([PROGRAM, *map(str, arguments)], capture_output=True, text=True)
    if done.returncode not in (0, 1):
        raise SystemExit(done.stderr)
    return done.stdout


def operator_seconds(folder: Path, threads: int) -> float:
    saved = ["--trace", folder / "trace.json", "--save-outputs", folder / "outputs.npz"]
    graphstep("run", folder / "model.pt2", "--threads", threads, *saved)
    return sum(step["duration_us"] for step in json.loads((folder / "trace.json").read_text())["steps"]) / 1e6


def measure(name: str, threads: int) -> bool:
    """Whether every bar is met. The saved sample is the input throughout."""
    model, inputs = MODELS[name]()
    folder = WORK / name
    if not (folder / "model.xml").exists():
        export(model.eval(), inputs, folder)
    torch.set_num_threads(threads)
    with torch.no_grad():
        wanted = model.eval()(**inputs).numpy()
        # In turns, so that other work on the machine slows both alike.
        turns = [
            (operator_seconds(folder, threads), timeit.timeit(lambda: model(**inputs), number=1)) for _ in range(5)
        ]
    ours, peer = map(statistics.median, zip(*turns, strict=True))
    (got,) = np.load(folder / "outputs.npz").values()
    error = np.linalg.norm(got - wanted) / np.linalg.norm(wanted)
    print(f"{name}: relative error {error:.1e}; operators / eager PyTorch on {threads} threads ", end="")
    print(f"{ours * 1e3:.1f} / {peer * 1e3:.1f} ms = {ours / peer:.2f}, bar {TIME_BAR}", flush=True)
    verdicts = []
    for other in ("model.onnx", "model.xml"):
        report = json.loads(graphstep("diff", folder / "model.pt2", folder / other, "--threads", threads, "--json"))
        print(f"    against {other}: {len(report['pairs'])} pairs; {report['summary']}", flush=True)
        verdicts.append(report["verdict"])
    return bool(error <= ERROR_BAR) and ours <= TIME_BAR * peer and verdicts == ["match", "match"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(MODELS)}; all by default")
    parser.add_argument("--threads", type=int, default=2)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    return 0 if all([measure(name, arguments.threads) for name in arguments.names or MODELS]) else 1


if __name__ == "__main__":
    raise SystemExit(main())
