"""Runs a model in ONNX Runtime or OpenVINO. Every truth of the campaign comes from here."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

Tensors = dict[str, np.ndarray]


class Refused(Exception):
    """The runtime cannot load or run the model."""


@contextmanager
def refusals() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if isinstance(error, RuntimeError) or type(error).__module__.startswith("onnxruntime"):
            raise Refused(str(error)) from error
        raise


def onnx_session(model: Path | bytes, level: str = "ORT_ENABLE_ALL", optimised: Path | None = None) -> Any:
    import onnxruntime

    onnxruntime.set_default_logger_severity(4)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.graph_optimization_level = getattr(onnxruntime.GraphOptimizationLevel, level)
    options.optimized_model_filepath = str(optimised or "")
    return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])


@refusals()
def run_onnx(model: Path | bytes, inputs: Tensors, level: str = "ORT_ENABLE_ALL") -> Tensors:
    session = onnx_session(model, level)
    values = session.run(None, {port.name: inputs[port.name] for port in session.get_inputs()})
    return {port.name: value for port, value in zip(session.get_outputs(), values, strict=True)}


@refusals()
def run_openvino(model: Path | tuple[bytes, bytes], inputs: Tensors) -> dict[Any, np.ndarray]:
    """Takes a file, or its XML and weights. Keyed by output port. The plugin rounds only as the file asks."""
    import openvino

    settings = {"INFERENCE_PRECISION_HINT": "f32", "DYNAMIC_QUANTIZATION_GROUP_SIZE": 0, "INFERENCE_NUM_THREADS": 1}
    core = openvino.Core()
    read = core.read_model(model) if isinstance(model, Path) else core.read_model(*model)
    compiled = core.compile_model(read, "CPU", settings | {"ENABLE_CPU_PINNING": False})
    return dict(compiled({port: inputs[min(port.get_names() & set(inputs))] for port in compiled.inputs}))


def run(path: Path, inputs: Tensors) -> Tensors:
    if path.suffix == ".onnx":
        return run_onnx(path, inputs)
    return {name: value for port, value in run_openvino(path, inputs).items() for name in port.get_names()}
