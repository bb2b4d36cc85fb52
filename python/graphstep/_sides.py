"""Turns the sides that a caller gives, and their inputs, into files for the program."""

import copy
import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from graphstep._arrays import is_a, is_tensor, write_arrays
from graphstep._inputs import Inputs, Sample, by_position, feed, is_one_sample, named, samples_of, write_samples
from graphstep._options import FilePath, operand
from graphstep._program import GraphstepError, call
from graphstep._recording import is_interpreter, is_module, record

if TYPE_CHECKING:
    import onnx
    import openvino
    import torch

Side: TypeAlias = (
    "FilePath | bytes | Mapping[str, Any] | list[Any] | onnx.ModelProto | openvino.Model | torch.nn.Module"
    " | torch.export.ExportedProgram | torch.onnx.ONNXProgram"
)
LARGEST_PROTOBUF = 2**31 - 1


def save_onnx(model: Any, path: Path) -> None:
    try:
        content = model.SerializeToString()
    except (ValueError, sys.modules["google.protobuf.message"].Error):
        content = None
    if content is not None and len(content) <= LARGEST_PROTOBUF:
        path.write_bytes(content)
    else:
        # Saving takes the weights out of the model that it is given.
        sys.modules["onnx"].save(copy.deepcopy(model), path, save_as_external_data=True, location=f"{path.stem}.data")


def saved(side: Any, stem: Path) -> str:
    """The path of a side that needs no inputs to become a file."""
    if isinstance(side, str | os.PathLike):
        return operand(side)
    if isinstance(side, bytes):
        (path := stem).write_bytes(side)
    elif isinstance(side, Mapping):
        path = write_arrays(stem.with_suffix(".npz"), side)
    elif is_a(side, "onnx", "ModelProto"):
        save_onnx(side, path := stem.with_suffix(".onnx"))
    elif is_a(side, "torch.onnx", "ONNXProgram"):
        side.save(path := stem.with_suffix(".onnx"))
    elif is_a(side, "torch.export", "ExportedProgram"):
        sys.modules["torch"].export.save(side, path := stem.with_suffix(".pt2"))
    elif is_a(side, "openvino", "Model"):
        sys.modules["openvino"].save_model(side, path := stem.with_suffix(".xml"), compress_to_fp16=False)
    else:
        raise TypeError(
            "a side is a path, an onnx.ModelProto, an ExportedProgram, a torch.nn.Module or a dict of arrays, "
            f"and not a {type(side).__name__}"
        )
    return str(path)


@dataclass
class Staging:
    """The sides of one command. One that graphstep cannot run itself is recorded anew for each sample."""

    folder: Path
    sides: Sequence[Any]
    inputs: Inputs
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.sides = [
            {f"output_{i}": array for i, array in enumerate(side)} if isinstance(side, list) else side
            for side in self.sides
        ]
        self.samples: list[Sample] = []
        if any(is_module(side) or is_interpreter(side) for side in self.sides):
            if self.inputs is None or isinstance(self.inputs, str | os.PathLike):
                raise TypeError("a module or an interpreter needs its inputs as arrays")
            self.samples = list(samples_of(self.inputs))
        letters = "AB" if len(self.sides) == 2 else ["model"]
        self.paths = [self.path_of(side, letter) for side, letter in zip(self.sides, letters, strict=True)]

    def path_of(self, side: Any, letter: str) -> str | None:
        if is_interpreter(side):
            return None
        if not is_module(side):
            return saved(side, self.folder / letter)
        from graphstep import _modules

        path = self.folder / f"{letter}.pt2"
        try:
            _modules.export(side, _modules.accepted(side, self.samples), path)
            if not self.info(path)["runnable"]:
                raise _modules.NotExportable("it has operators that graphstep does not run")
        except (_modules.NotExportable, GraphstepError) as reason:
            self.notes.append(f"{type(side).__name__} cannot be exported: {reason}")
            return None
        return str(path)

    def info(self, path: FilePath) -> dict[str, Any]:
        return call(self.folder, ["info", path, "--json"]).json()

    @property
    def is_recorded(self) -> bool:
        return None in self.paths

    def feeds(self) -> Iterator[Mapping[str, Any]]:
        """The samples, keyed as the first side that is a graph takes them."""
        module = next(filter(is_module, self.sides), None)
        graphs = [
            path for side, path in zip(self.sides, self.paths, strict=True) if path and not isinstance(side, Mapping)
        ]
        if not graphs:
            raise GraphstepError(
                "; ".join([*self.notes, "one side must be a graph, to say which node made which tensor"])
            )
        if module is None:
            yield from map(named, self.samples)
            return
        from graphstep import _modules

        names = {name for port in self.info(graphs[0])["inputs"] for name in port["names"]}
        for sample in self.samples:
            arguments = _modules.for_forward(module, sample)
            keywords = {key: one for key, one in named(arguments).items() if is_tensor(one)}
            tensors = _modules.tensors_in(arguments)
            yield keywords if len(keywords) == len(tensors) and keywords.keys() <= names else by_position(tensors)

    def arguments(self) -> list[str]:
        """For a command that needs every side as a graph."""
        if self.is_recorded:
            raise GraphstepError("; ".join(self.notes) or "an interpreter has no graph; give its .tflite file")
        if not self.samples:
            return [*map(str, self.paths), *feed(self.folder, self.inputs)]
        return [*map(str, self.paths), *write_samples(self.folder, self.feeds(), is_one_sample(self.inputs))]

    def arguments_by_sample(self) -> Iterator[list[str]]:
        """For a command that takes a dump. Each list is valid until the next is asked for."""
        if not self.is_recorded:
            yield self.arguments()
            return
        for sample, fed in zip(self.samples, self.feeds(), strict=True):
            paths = [
                path or saved(record(side, sample), self.folder / letter)
                for side, path, letter in zip(self.sides, self.paths, "AB", strict=False)
            ]
            yield [*paths, *write_samples(self.folder, [fed], is_one=True)]
