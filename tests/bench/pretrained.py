"""The benchmark's pretrained models and their converted copies. Each is made once, by the campaign's converters."""

import os
from contextlib import redirect_stderr, redirect_stdout
from functools import cached_property
from io import StringIO
from pathlib import Path

import numpy as np

from campaign.conversions import CONVERSIONS
from campaign.models import Model, models

WORK = Path(os.environ["GRAPHSTEP_BENCH_MODELS"])


class WhisperEncoder(Model):
    @property
    def output(self):
        return "hidden"

    @cached_property
    def network(self):
        from transformers import WhisperModel

        encoder = WhisperModel.from_pretrained(self.origin, attn_implementation="eager").encoder.eval()
        encoder.config.return_dict = False
        return encoder

    def samples(self, use, count):
        from transformers import AutoFeatureExtractor

        sweep = np.sin(600 * (np.arange(80000) / 16000) ** 2)
        features = AutoFeatureExtractor.from_pretrained(self.origin)(sweep, sampling_rate=16000, return_tensors="np")
        return {"input_features": features.input_features}


MODELS = {
    model.name: model
    for model in (
        *models(WORK, None),
        Model("efficientnet", "classify", "timm/efficientnet_b0.ra_in1k", WORK),
        WhisperEncoder("whisper", "embed", "openai/whisper-tiny", WORK),
    )
}


def files(name):
    """The arguments that run `name`, which is a model, or a model and a conversion as in "minilm-ort-int4"."""
    base, _, converted = name.partition("-")
    model = MODELS[base]
    with redirect_stdout(StringIO()), redirect_stderr(StringIO()):
        path = model.onnx()
        if converted:
            conversion = next(entry for entry in CONVERSIONS if entry.name == converted)
            path = WORK / "pairs" / name / conversion.file
            if not path.exists():
                path.parent.mkdir(parents=True, exist_ok=True)
                conversion.write(model, path)
        return [path, "--inputs", model.inputs()]
