"""The pretrained networks as PyTorch modules, and PyTorch's two ways of exporting them."""

from pathlib import Path
from typing import Any

import torch

from .runtimes import Tensors
from .truth import Task


class SentenceEncoder(torch.nn.Module):
    def __init__(self, encoder: Any) -> None:
        super().__init__()
        self.encoder = encoder

    def forward(self, input_ids: Any, attention_mask: Any) -> Any:
        tokens = self.encoder(input_ids=input_ids, attention_mask=attention_mask).last_hidden_state
        weights = attention_mask.unsqueeze(-1).float()
        return torch.nn.functional.normalize((tokens * weights).sum(1) / weights.sum(1), dim=-1)


class LanguageModel(torch.nn.Module):
    """Logits only. It builds the causal mask itself, since TorchScript cannot trace the library's way."""

    def __init__(self, decoder: Any) -> None:
        super().__init__()
        self.decoder = decoder

    def forward(self, input_ids: Any, attention_mask: Any) -> Any:
        positions = torch.arange(input_ids.shape[1])
        is_seen = (positions[None, :] <= positions[:, None]) & attention_mask[:, None, None, :].bool()
        mask = torch.where(is_seen, 0.0, torch.finfo(torch.float32).min)
        return self.decoder(input_ids=input_ids, attention_mask=mask, use_cache=False).logits


class TextEncoder(torch.nn.Module):
    def __init__(self, encoder: Any) -> None:
        super().__init__()
        self.encoder = encoder

    def forward(self, input_ids: Any, attention_mask: Any) -> Any:
        return self.encoder(input_ids=input_ids, attention_mask=attention_mask).last_hidden_state


def t5_encoder(hub_name: str) -> Any:
    from transformers import T5EncoderModel

    return TextEncoder(T5EncoderModel.from_pretrained(hub_name, dtype=torch.float32)).eval()


def load(task: Task, hub_name: str) -> Any:
    if task == "classify":
        import timm

        return timm.create_model(f"hf-hub:{hub_name}", pretrained=True).eval()
    from transformers import AutoModel, AutoModelForCausalLM

    loader, wrapper = (AutoModel, SentenceEncoder) if task == "embed" else (AutoModelForCausalLM, LanguageModel)
    return wrapper(loader.from_pretrained(hub_name, attn_implementation="eager", dtype=torch.float32)).eval()


def arguments(inputs: Tensors) -> tuple[Any, ...]:
    return tuple(torch.from_numpy(value) for value in inputs.values())


def export(network: Any, inputs: Tensors, output: str, path: Path, dynamo: bool) -> None:
    if dynamo:
        options: dict[str, Any] = {"dynamic_shapes": [{0: "batch"} for _ in inputs], "external_data": False}
    else:
        options = {"dynamic_axes": {name: {0: "batch"} for name in (*inputs, output)}, "opset_version": 17}
    with torch.no_grad():
        names = {"input_names": list(inputs), "output_names": [output]}
        torch.onnx.export(network, arguments(inputs), path, dynamo=dynamo, verbose=False, **names, **options)
