"""Records the tensors of a run in another library, as a side for a diff."""

import itertools
import warnings
from collections.abc import Mapping
from typing import Any

from graphstep._arrays import is_a, to_numpy
from graphstep._inputs import Sample, as_sample

NOT_NUMBERS = ("object_", "bytes_")


def is_module(value: object) -> bool:
    return is_a(value, "torch.nn", "Module")


def is_interpreter(value: object) -> bool:
    """Of ai_edge_litert, tflite_runtime or TensorFlow, which share no base class."""
    return all(hasattr(value, method) for method in ("get_tensor_details", "set_tensor", "invoke"))


def set_inputs(interpreter: Any, sample: Sample) -> dict[str, Any]:
    ports = {port["name"]: port for port in interpreter.get_input_details()}
    given = dict(sample) if isinstance(sample, Mapping) else dict(zip(ports, sample, strict=False))
    for signature in list(interpreter.get_signature_list())[:1]:
        aliases = interpreter.get_signature_runner(signature).get_input_details()
        given = {aliases[key]["name"] if key in aliases else key: value for key, value in given.items()}
    if len(sample) != len(ports) or given.keys() != ports.keys():
        raise TypeError(f"the interpreter's inputs are {', '.join(ports)}; give a value for each")
    arrays = {name: to_numpy(value, name) for name, value in given.items()}
    for name, port in ports.items():
        arrays[name] = arrays[name].astype(port["dtype"], casting="same_kind")
        if arrays[name].shape != tuple(port["shape"]):
            interpreter.resize_tensor_input(port["index"], arrays[name].shape, strict=True)
    interpreter.allocate_tensors()
    for name, port in ports.items():
        interpreter.set_tensor(port["index"], arrays[name])
    return arrays


def keeps_its_tensors(interpreter: Any, indices: set[int]) -> bool:
    """By default their memory is used again, and then holds the values of later tensors."""
    try:
        views = [interpreter.tensor(index)() for index in indices]
    except ValueError:  # A delegate has it to itself.
        return False
    spans = sorted((view.ctypes.data, view.ctypes.data + view.nbytes) for view in views if view.size)
    return all(first[1] <= second[0] for first, second in itertools.pairwise(spans))


def record_interpreter(interpreter: Any, sample: Sample) -> dict[str, Any]:
    inputs = set_inputs(interpreter, sample)
    interpreter.invoke()
    details = interpreter.get_tensor_details()
    # Reading the handle of a variable crashes, and where a scalar lies cannot be asked.
    names = {
        one["index"]: one["name"]
        for one in details
        if one["dtype"].__name__ not in NOT_NUMBERS and len(one["shape"]) > 0
    }
    operators = interpreter._get_ops_details()
    computed = {int(index) for operator in operators for index in operator["outputs"]} & names.keys()
    outputs = {port["index"]: port["name"] for port in interpreter.get_output_details()}
    if not keeps_its_tensors(interpreter, computed):
        advice = "make it with experimental_preserve_all_tensors=True to have a node blamed"
        warnings.warn(f"the interpreter keeps only its outputs; {advice}", stacklevel=3)
        computed = set()
    recorded = {}
    for index in sorted(computed | outputs.keys()):
        name = outputs.get(index) or names.get(index)
        key = f"tensor#{index}" if not name else f"{name}#{index}" if name in recorded else name
        recorded[key] = interpreter.get_tensor(index)
    return inputs | recorded


def record(model: Any, inputs: Any) -> dict[str, Any]:
    """Runs a `torch.nn.Module` or a LiteRT `Interpreter` on one sample, and gives its tensors as a side for `diff`.

    A module's are keyed by module path, beside `input_N` and `output_N`, and an interpreter's by name.
    """
    if is_module(model):
        from graphstep import _modules

        return _modules.record(model, _modules.accepted(model, [as_sample(inputs)])[0])
    if is_interpreter(model):
        return record_interpreter(model, as_sample(inputs))
    raise TypeError(f"record takes a torch.nn.Module or a LiteRT Interpreter, and not a {type(model).__name__}")
