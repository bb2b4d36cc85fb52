"""The models that stand as A, and their inputs. Each is made once, in the work folder."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from . import samples
from .runtimes import Tensors
from .truth import Task

TOKENS = 32
# Few samples show a float conversion or a fault. What rounding does to a task takes many.
FEW: dict[Task, int] = {"classify": 2, "embed": 2, "generate": 2, "detect": 1}
MANY: dict[Task, int] = {"classify": 32, "embed": 8, "generate": 4, "detect": 1}


def cached(path: Path, write: Callable[[Path], object]) -> Path:
    """Writes `path` unless it is there. An interrupted run leaves nothing under that name."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_stem(f"{path.stem}-partial")
        write(partial)
        partial.rename(path)
    return path


def channels_first(pictures: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(pictures.transpose(0, 3, 1, 2), np.float32)


@dataclass
class Model:
    name: str
    task: Task
    origin: str  # A name on Hugging Face, or a file.
    work: Path

    @property
    def folder(self) -> Path:
        return self.work / "models" / self.name

    @property
    def is_transformer(self) -> bool:
        return self.task in ("embed", "generate")

    @property
    def output(self) -> str:
        return "sentence_embedding" if self.task == "embed" else "logits"

    @cached_property
    def network(self) -> Any:
        from . import networks

        return networks.load(self.task, self.origin)

    def onnx(self) -> Path:
        return cached(self.folder / "model.onnx", self.write)

    def write(self, path: Path, dynamo: bool = False) -> None:
        from . import networks

        networks.export(self.network, dict(np.load(self.inputs())), self.output, path, dynamo)

    def inputs(self, many: bool = False) -> Path:
        return self.saved("diff", (MANY if many else FEW)[self.task])

    def calibration(self) -> list[Tensors]:
        stacked = dict(np.load(self.saved("calibration", samples.CALIBRATION_COUNT)))
        return [{name: value[[row]] for name, value in stacked.items()} for row in range(samples.CALIBRATION_COUNT)]

    def saved(self, use: samples.Use, count: int) -> Path:
        def write(path: Path) -> None:
            tensors: dict[str, Any] = self.samples(use, count)
            np.savez(path, **tensors)

        return cached(self.folder / f"{use}-{count}.npz", write)

    def samples(self, use: samples.Use, count: int) -> Tensors:
        if self.task == "detect":
            return {"input": channels_first((samples.crowds(use, count) - 127.0) / 128)}
        if self.task == "classify":
            mean, deviation = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
            return {"x": channels_first((samples.crops(use, count, 224) / 255 - mean) / deviation)}
        from transformers import AutoTokenizer

        texts = samples.texts(use)[:count]
        if self.task == "embed":  # Every other text is cut short, so that the mask has padding to hide.
            texts = [text.partition(". ")[0] if index % 2 else text for index, text in enumerate(texts)]
        tokenizer = AutoTokenizer.from_pretrained(self.origin)
        tokens = tokenizer(texts, max_length=TOKENS, truncation=True, padding=self.task == "embed")
        return {name: np.array(tokens[name], np.int64) for name in ("input_ids", "attention_mask")}


class UltraFace(Model):
    def write(self, path: Path, dynamo: bool = False) -> None:
        if not self.origin:
            raise FileNotFoundError("UltraFace is not in the work folder yet: name its file with --ultraface")
        shutil.copyfile(self.origin, path)


class UltraFaceInPixels(UltraFace):
    """Boxes in a camera's pixels and scores in one output, as in YOLO exports. One quantiser cannot serve both."""

    def write(self, path: Path, dynamo: bool = False) -> None:
        import onnx

        super().write(path)
        model = onnx.load(path)
        graph, size = model.graph, np.array([640, 480, 640, 480], np.float32)
        graph.initializer.append(onnx.numpy_helper.from_array(size, "size"))
        graph.node.append(onnx.helper.make_node("Mul", ["boxes", "size"], ["pixels"], "to_pixels"))
        graph.node.append(onnx.helper.make_node("Concat", ["pixels", "scores"], ["detections"], "join", axis=2))
        del graph.output[:]
        graph.output.append(onnx.helper.make_tensor_value_info("detections", onnx.TensorProto.FLOAT, [1, 4420, 6]))
        onnx.save(model, path)


def models(work: Path, ultraface: Path | None) -> list[Model]:
    file = str(ultraface.resolve()) if ultraface else ""
    return [
        Model("resnet18", "classify", "timm/resnet18.a1_in1k", work),
        Model("mobilenetv3", "classify", "timm/mobilenetv3_small_100.lamb_in1k", work),
        UltraFace("ultraface", "detect", file, work),
        UltraFaceInPixels("ultrafacepixels", "detect", file, work),
        Model("minilm", "embed", "sentence-transformers/all-MiniLM-L6-v2", work),
        Model("distilgpt2", "generate", "distilbert/distilgpt2", work),
        Model("smollm2", "generate", "HuggingFaceTB/SmolLM2-135M-Instruct", work),
    ]
