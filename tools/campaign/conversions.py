"""The tools that make B from A, each called as its own documentation shows."""

import random
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import onnx

from .ir_graph import IrGraph
from .models import Model, cached
from .runtimes import onnx_session

INT4_GROUP = 64  # Divides the width of every layer here.


def dynamo(model: Model, path: Path) -> None:
    model.write(path, dynamo=True)


def slim(model: Model, path: Path) -> None:
    import onnxslim

    onnx.save(onnxslim.slim(onnx.load(model.onnx())), path)


def optimise(model: Model, path: Path, level: str) -> None:
    onnx_session(modern(model), level, optimised=path)


def modern(model: Model) -> Path:
    """A, brought to an operator set that has quantisers by channel, with weights that are not also inputs."""

    def upgrade(path: Path) -> None:
        old = onnx.load(model.onnx())
        weights = {weight.name for weight in old.graph.initializer}
        inputs = [value for value in old.graph.input if value.name not in weights]
        del old.graph.input[:]
        old.graph.input.extend(inputs)
        old.ir_version = 7
        onnx.save(onnx.version_converter.convert_version(old, 13), path)

    return cached(model.folder / "opset13.onnx", upgrade) if model.task == "detect" else model.onnx()


def preprocessed(model: Model) -> Path:
    from onnxruntime.quantization import quant_pre_process

    if model.is_transformer:  # The step folds batch normalisation, of which they have none.
        return model.onnx()
    return cached(model.folder / "preprocessed.onnx", lambda path: quant_pre_process(modern(model), path))


def float16(model: Model, path: Path, **options: Any) -> None:
    from onnxruntime.transformers.onnx_model import OnnxModel

    converted = OnnxModel(onnx.load(modern(model)))
    converted.convert_float_to_float16(use_symbolic_shape_infer=False, keep_io_types=True, **options)
    converted.save_model_to_file(str(path))


def static_int8(model: Model, path: Path, form: str = "QDQ", **options: Any) -> None:
    from onnxruntime.quantization import QuantFormat, QuantType, quantize_static

    reader = SimpleNamespace(get_next=partial(next, iter(model.calibration()), None))
    activations = QuantType.QInt8 if form == "QDQ" else QuantType.QUInt8
    quantize_static(preprocessed(model), path, reader, QuantFormat[form], activation_type=activations, **options)


def dynamic_int8(model: Model, path: Path, per_channel: bool = False, **options: Any) -> None:
    from onnxruntime.quantization import QuantType, quantize_dynamic

    weights = QuantType.QInt8 if model.is_transformer else QuantType.QUInt8
    quantize_dynamic(preprocessed(model), path, per_channel=per_channel, weight_type=weights, **options)


def int4(model: Model, path: Path) -> None:
    from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer

    quantiser = MatMulNBitsQuantizer(onnx.load(model.onnx()), block_size=32, is_symmetric=False)
    quantiser.process()
    quantiser.model.save_model_to_file(str(path))


def to_openvino(
    model: Model, path: Path, half: bool = False, change: Callable[[Model, Any], Any] | None = None
) -> None:
    import openvino

    converted = openvino.convert_model(model.onnx())
    openvino.save_model(change(model, converted) if change else converted, path, compress_to_fp16=half)


def torch_to_openvino(model: Model, path: Path) -> None:
    import openvino

    from .networks import arguments

    inputs = dict(np.load(model.inputs()))
    shapes = [[-1, *value.shape[1:]] for value in inputs.values()]
    converted = openvino.convert_model(model.network, example_input=arguments(inputs), input=shapes)
    converted.output(0).get_tensor().set_names({model.output})
    openvino.save_model(converted, path, compress_to_fp16=False)


def scrambled_openvino(model: Model, path: Path) -> None:
    to_openvino(model, path)
    ir = IrGraph(path)
    ir.scramble(random.Random(model.name))
    ir.save(path)


def nncf_int8(model: Model, converted: Any, fast_bias_correction: bool = True) -> Any:
    """Naming the model a transformer is what turns SmoothQuant on."""
    import nncf

    calibration, kind = model.calibration(), nncf.ModelType.TRANSFORMER if model.is_transformer else None
    options = {"subset_size": len(calibration), "model_type": kind, "fast_bias_correction": fast_bias_correction}
    return nncf.quantize(converted, nncf.Dataset(calibration), **options)


def nncf_weights(model: Model, converted: Any, bits: int, awq: bool = False) -> Any:
    import nncf

    options: dict[str, Any] = {"group_size": INT4_GROUP} if bits == 4 else {}
    if awq:
        options |= {"awq": True, "dataset": nncf.Dataset(calibration := model.calibration())}
        options["subset_size"] = len(calibration)
    return nncf.compress_weights(converted, mode=nncf.CompressWeightsMode[f"INT{bits}_ASYM"], **options)


@dataclass(frozen=True)
class Conversion:
    name: str
    write: Callable[[Model, Path], None]
    models: str
    is_quantised: bool = False

    @property
    def file(self) -> str:
        return "b.xml" if self.name.startswith(("openvino", "nncf")) else "b.onnx"


def by_nncf(change: Callable[..., Any], **options: Any) -> Callable[[Model, Path], None]:
    return partial(to_openvino, change=partial(change, **options))


VISION = "resnet18 mobilenetv3 ultraface"
SMALL = f"{VISION} minilm"
TRANSFORMERS = "minilm distilgpt2 smollm2"
LAYERS_ONLY = partial(static_int8, per_channel=True, op_types_to_quantize=["Conv", "Gemm", "MatMul"])

CONVERSIONS = [
    Conversion("dynamo", dynamo, "resnet18 mobilenetv3 minilm distilgpt2"),
    Conversion("onnxslim", slim, f"{SMALL} distilgpt2"),
    Conversion("ort-basic", partial(optimise, level="ORT_ENABLE_BASIC"), SMALL),
    Conversion("ort-extended", partial(optimise, level="ORT_ENABLE_EXTENDED"), f"{SMALL} distilgpt2"),
    Conversion("ort-float16", float16, SMALL),
    Conversion("ort-qdq-tensor", static_int8, f"{SMALL} ultrafacepixels", True),
    Conversion("ort-qdq-channel", partial(static_int8, per_channel=True), f"{VISION} ultrafacepixels", True),
    Conversion("ort-qdq-layers", LAYERS_ONLY, "ultrafacepixels minilm", True),
    Conversion("ort-qoperator", partial(static_int8, form="QOperator", per_channel=True), VISION, True),
    Conversion("ort-dynamic", dynamic_int8, f"resnet18 ultraface {TRANSFORMERS}", True),
    Conversion("ort-dynamic-channel", partial(dynamic_int8, per_channel=True), "minilm", True),
    Conversion("ort-int4", int4, TRANSFORMERS, True),
    Conversion("openvino-f32", to_openvino, f"{VISION} {TRANSFORMERS}"),
    Conversion("openvino-f16", partial(to_openvino, half=True), f"{SMALL} distilgpt2"),
    Conversion("openvino-scrambled", scrambled_openvino, SMALL),
    Conversion("openvino-torch", torch_to_openvino, "resnet18 mobilenetv3 minilm smollm2"),
    Conversion("nncf-int8", by_nncf(nncf_int8), f"{VISION} ultrafacepixels", True),
    Conversion("nncf-int8-full-bias", by_nncf(nncf_int8, fast_bias_correction=False), "resnet18 ultraface", True),
    Conversion("nncf-smoothquant", by_nncf(nncf_int8), "minilm distilgpt2", True),
    Conversion("nncf-weights8", by_nncf(nncf_weights, bits=8), f"{VISION} {TRANSFORMERS}", True),
    Conversion("nncf-weights4", by_nncf(nncf_weights, bits=4), "minilm distilgpt2", True),
    Conversion("nncf-awq", by_nncf(nncf_weights, bits=4, awq=True), "smollm2", True),
]
