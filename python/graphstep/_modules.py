"""Calls and exports PyTorch's modules, and leaves them as they were."""

import dataclasses
import inspect
import io
import keyword
import logging
import re
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stderr
from pathlib import Path
from typing import Any

import numpy as np
import torch

from graphstep._arrays import is_tensor
from graphstep._inputs import Sample

# Eager PyTorch has fused kernels that an exported program does not call, and they round otherwise.
LEAST_TOLERANCE, ROUNDINGS = 1e-4, 8


class NotExportable(Exception):
    pass


def tensors_in(value: Any) -> list[Any]:
    if isinstance(value, Mapping):
        value = list(value.values())
    elif dataclasses.is_dataclass(value):
        value = [getattr(value, field.name) for field in dataclasses.fields(value)]
    if isinstance(value, tuple | list):
        return [tensor for item in value for tensor in tensors_in(item)]
    return [value] if is_tensor(value) else []


def map_arrays(change: Callable[[Any], Any], value: Any) -> Any:
    return torch.utils._pytree.tree_map_only((torch.Tensor, np.ndarray), change, value)


def for_forward(module: Any, sample: Sample) -> Sample:
    """As tensors on the module's device. Keywords come in the order of its parameters, which is that of an export."""
    device = next((parameter.device for parameter in module.parameters()), None)
    sample = map_arrays(lambda array: (array if is_tensor(array) else torch.tensor(array.copy())).to(device), sample)
    if isinstance(sample, tuple):
        return sample
    parameters = inspect.signature(module.forward).parameters
    unknown = [key for key in sample if key not in parameters]
    if unknown and not any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
        # The key of a single input is its name on the other side.
        if len(sample) == 1:
            return tuple(sample.values())
        raise TypeError(f"{type(module).__name__}.forward has no '{unknown[0]}'; it takes {', '.join(parameters)}")
    return {key: sample[key] for key in (*parameters, *unknown) if key in sample}


@contextmanager
def undisturbed(module: Any) -> Iterator[None]:
    """Puts back the buffers, such as running statistics and caches, and the random generator."""
    saved = [
        (part, name, buffer, buffer.clone())
        for part in module.modules()
        for name, buffer in part.named_buffers(recurse=False)
    ]
    try:
        with torch.random.fork_rng(devices=[]), torch.no_grad():
            yield
    finally:
        for part, name, buffer, content in saved:
            setattr(part, name, buffer)
            if not torch.equal(buffer, content):
                buffer.data = content


def split(sample: Sample) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """Copies, since a module may write to its inputs."""
    copy = map_arrays(lambda tensor: tensor.detach().clone(), sample)
    return (copy, {}) if isinstance(copy, tuple) else ((), copy)


def outputs_of(module: Any, sample: Sample) -> list[Any]:
    args, kwargs = split(sample)
    with undisturbed(module):
        return [tensor.clone() for tensor in tensors_in(module(*args, **kwargs))]


def accepted(module: Any, samples: Sequence[Sample]) -> list[Sample]:
    """The samples as the module takes them: with floats in the type of its weights, if it refuses theirs."""
    given = [for_forward(module, sample) for sample in samples]
    wanted = next((weight.dtype for weight in module.parameters() if weight.is_floating_point()), None)
    if wanted is None or all(one.dtype == wanted for one in tensors_in(given[0]) if one.is_floating_point()):
        return given
    try:
        outputs_of(module, given[0])
    except RuntimeError:
        return [map_arrays(lambda one: one.to(wanted) if one.is_floating_point() else one, each) for each in given]
    return given


@contextmanager
def quietly() -> Iterator[None]:
    """A failed export prints pages, and here it is no failure."""
    level = logging.root.manager.disable
    logging.disable(logging.ERROR)
    try:
        with redirect_stderr(io.StringIO()), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    finally:
        logging.disable(level)


def open_axes(example: tuple[Any, ...], samples: Sequence[Sample]) -> Any:
    """Marks the axes of the example's tensors on which the samples differ."""
    shapes = torch.export.ShapesCollection()
    for tensor, *others in zip(tensors_in(example), *map(tensors_in, samples), strict=True):
        varying = [axis for axis in range(tensor.ndim) if any(one.shape[axis] != tensor.shape[axis] for one in others)]
        shapes[tensor] = dict.fromkeys(varying, torch.export.Dim.AUTO)
    return shapes


def name_outputs(program: Any) -> None:
    """After the keys of the dict that the module returns: "logits" says more than "linear_37"."""
    nodes = {node.name: node for node in program.graph.nodes}
    result = torch.utils._pytree.tree_unflatten(program.graph_signature.user_outputs, program.call_spec.out_spec)
    for key, name in result.items() if isinstance(result, Mapping) else ():
        node = nodes.get(name) if isinstance(name, str) else None
        is_free = isinstance(key, str) and key.isidentifier() and not keyword.iskeyword(key) and key not in nodes
        if node and node.op == "call_function" and node.name == name and is_free:
            node.name = key
            program.graph_signature.replace_all_uses(name, key)
    program.graph_module.recompile()


def are_close(eager: Any, exported: Any) -> bool:
    if eager.shape != exported.shape or not eager.is_floating_point():
        return bool(torch.equal(eager, exported))
    tolerance = max(LEAST_TOLERANCE, ROUNDINGS * torch.finfo(eager.dtype).eps)
    scale = eager.nan_to_num(0, 0, 0).double().square().mean().sqrt().nan_to_num(0).item()
    return bool(torch.allclose(exported.double(), eager.double(), tolerance, tolerance * scale, equal_nan=True))


def export(module: Any, samples: Sequence[Sample], path: Path) -> None:
    """Saves a program that gives the module's own answers on these samples."""
    forms = [map_arrays(lambda tensor: (tensor.dtype, tensor.ndim), sample) for sample in samples]
    if any(form != forms[0] for form in forms):
        raise NotExportable("its samples differ in more than their tensors' values and sizes")
    # An extent of 1 would be taken for a constant.
    example = max(samples, key=lambda sample: sum(tensor.numel() for tensor in tensors_in(sample)))
    # Before the export, so that an error in the module is raised as such.
    expected = outputs_of(module, example)
    try:
        with quietly():
            call = split(example)
            with undisturbed(module):
                program = torch.export.export(module, *call, dynamic_shapes=open_axes(call, samples), strict=False)
            name_outputs(program)
            torch.export.save(program, path)
            actual = outputs_of(program.module(), example)
    except Exception as error:
        first_sentence = re.split(r"\n|\. ", str(error).strip())[0]
        raise NotExportable(f"{type(error).__name__}: {first_sentence}") from error
    # A converter starts from the same export, so B would match it and not the module.
    if len(expected) != len(actual) or not all(map(are_close, expected, actual)):
        raise NotExportable("torch.export makes a program whose outputs are not the module's")


def record(module: Any, sample: Sample) -> dict[str, Any]:
    calls: dict[str, list[list[Any]]] = {}

    def hook(path: str) -> Callable[[Any, Any, Any], None]:
        # Copied at once: the next layer may work in place.
        return lambda _part, _inputs, result: calls.setdefault(path, []).append(
            [tensor.detach().to("cpu", copy=True) for tensor in tensors_in(result)]
        )

    parts = [
        (path, part) for path, part in module.named_modules() if path and not isinstance(part, torch.jit.ScriptModule)
    ]
    hooks = [part.register_forward_hook(hook(path)) for path, part in parts]
    try:
        outputs = outputs_of(module, sample)
    finally:
        for handle in hooks:
            handle.remove()
    recorded = {f"input_{index}": tensor.detach().cpu() for index, tensor in enumerate(tensors_in(sample))}
    # Only a path that leaves no doubt is kept plain, since a plain one is paired with the last node of that module.
    for path, results in calls.items():
        for call, tensors in enumerate(results):
            stem = path if len(results) == 1 else f"{path}#{call}"
            recorded |= {stem if len(tensors) == 1 else f"{stem}[{i}]": one for i, one in enumerate(tensors)}
    return recorded | {f"output_{index}": tensor.cpu() for index, tensor in enumerate(outputs)}
