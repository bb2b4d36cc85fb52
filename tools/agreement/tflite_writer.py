"""Writes small TFLite models with random contents, through the classes that `ai-edge-litert` has for its schema."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

# "q" marks a type with a scale. A "dynamic" model has float data and int8 weights.
DTYPES: dict[str, Any] = {
    "f32": np.float32,
    "dynamic": np.float32,
    "f16": np.float16,
    "qi8": np.int8,
    "qu8": np.uint8,
    "qi16": np.int16,
    "i8": np.int8,
    "u8": np.uint8,
    "i16": np.int16,
    "i32": np.int32,
    "u32": np.uint32,
    "i64": np.int64,
    "bool": np.bool_,
    "c64": np.complex64,
}
Shape = Sequence[int]
Coding = tuple[Any, Any]  # The scale and the zero point, each one number or a list.


@dataclass
class Operand:
    index: int
    shape: Shape
    kind: str
    coding: Coding | None


@dataclass
class File:
    """What the subgraphs of a model share."""

    model: Any = field(default_factory=schema.ModelT)
    feeds: dict[str, np.ndarray] = field(default_factory=dict)
    kernels: str = "BUILTIN_REF"  # Those of LiteRT that judge the case.
    is_small: bool = True


def table(name: str, /, **fields: Any) -> Any:
    made = getattr(schema, name + "T")()
    for key, value in fields.items():
        getattr(made, key)  # A misspelt field would be lost in silence.
        setattr(made, key, value)
    return made


class Net:
    """One subgraph. Its tensors are of `kind` unless they name another."""

    def __init__(self, kind: str, rng: np.random.Generator, file: File | None = None) -> None:
        self.kind, self.rng = kind, rng
        self.file = file or File(table("Model", version=3, operatorCodes=[], subgraphs=[], buffers=[table("Buffer")]))
        self.graph = table("SubGraph", tensors=[], operators=[], inputs=[], outputs=[])
        self.index = len(self.file.model.subgraphs)
        self.file.model.subgraphs.append(self.graph)
        self.is_coded = kind.startswith("q")

    def body(self) -> "Net":
        return Net(self.kind, self.rng, self.file)

    def number(self, lowest: int, highest: int) -> int:
        return int(self.rng.integers(lowest, highest + 1))

    def numbers(self, count: int, lowest: int, highest: int) -> list[int]:
        return [self.number(lowest, highest) for _ in range(count)]

    def pick(self, *choices: Any) -> Any:
        return choices[self.number(0, len(choices) - 1)]

    def flag(self) -> bool:
        return self.pick(False, True)

    def shape(self, least_rank: int = 1, most_rank: int = 4) -> list[int]:
        return self.numbers(self.number(least_rank, most_rank), 1, 5)

    def rows(self) -> list[int]:
        """A shape for elementwise work. It takes thousands of elements to show a multiplier's last bits."""
        return [*self.shape(1, 2), 9 if self.file.is_small else 2000]

    def coding(self, reach: float = 4, kind: str = "") -> Coding | None:
        """One that covers roughly [-reach, reach]."""
        kind = kind or self.kind
        if not kind.startswith("q"):
            return None
        scale = np.float32(reach * self.rng.uniform(0.6, 1.6) / (32768 if kind == "qi16" else 128))
        return scale, 0 if kind == "qi16" else self.number(-40, 40) + (128 if kind == "qu8" else 0)

    def values(self, shape: Shape, kind: str, coding: Coding | None, lowest: float, highest: float) -> np.ndarray:
        reals, dtype = self.rng.uniform(lowest, highest, shape), DTYPES[kind]
        if kind == "bool":
            return np.asarray(reals > (lowest + highest) / 2)
        if kind == "c64":
            return np.asarray(reals + 1j * self.rng.uniform(lowest, highest, shape), dtype)
        if np.issubdtype(dtype, np.floating):
            return np.asarray(reals, dtype)
        codes = np.ceil(reals / coding[0]) + coding[1] if coding else np.ceil(reals * 3)
        return np.asarray(np.clip(codes, np.iinfo(dtype).min, np.iinfo(dtype).max), dtype)

    def tensor(self, shape: Shape = (), kind: str = "", coding: Coding | None = None, **fields: Any) -> Operand:
        kind, index = kind or self.kind, len(self.graph.tensors)
        made = table("Tensor", name=f"t{self.index}_{index}", shape=list(shape))
        made.type = getattr(schema.TensorType, fields.pop("stored", np.dtype(DTYPES[kind]).name.upper()))
        if coding:
            scales, zeros = np.broadcast_arrays(np.atleast_1d(coding[0]), coding[1])
            made.quantization = table(
                "QuantizationParameters",
                scale=scales.tolist(),
                zeroPoint=zeros.tolist(),
                quantizedDimension=fields.pop("axis", 0),
            )
        for key, value in fields.items():
            setattr(made, key, value)
        self.graph.tensors.append(made)
        return Operand(index, list(shape), kind, coding)

    def like(self, other: Operand) -> Operand:
        return self.tensor((), other.kind, other.coding)

    def result(self, reach: float = 4) -> Operand:
        return self.tensor(coding=self.coding(reach))

    def input(
        self, shape: Shape, kind: str = "", coding: Coding | None = None, span: tuple[float, float] = (-4, 4)
    ) -> Operand:
        kind = kind or self.kind
        made = self.tensor(shape, kind, coding or self.coding(max(map(abs, span)), kind))
        self.graph.inputs.append(made.index)
        if self.index == 0:
            self.file.feeds[self.graph.tensors[-1].name] = self.values(shape, kind, made.coding, *span)
        return made

    def constant(self, values: Any, kind: str = "i32", coding: Coding | None = None, **fields: Any) -> Operand:
        array, buffers = np.asarray(values, DTYPES[kind]), self.file.model.buffers
        data = array.ravel()
        if fields.get("stored") == "INT4":
            nibbles = np.append(data, 0).astype(np.uint8) & 15
            data = nibbles[:-1:2] | nibbles[1::2] << 4
        buffers.append(table("Buffer", data=np.frombuffer(data.tobytes(), np.uint8)))
        return self.tensor(fields.pop("dense", array.shape), kind, coding, buffer=len(buffers) - 1, **fields)

    def floats(self, *shape: int) -> Operand:
        return self.constant(self.rng.uniform(-1, 1, shape), "f32")

    def node(
        self, op: str, inputs: Sequence[Operand | None], outputs: Sequence[Operand], options: str = "", /, **fields: Any
    ) -> Any:
        code = getattr(schema.BuiltinOperator, op, schema.BuiltinOperator.CUSTOM)
        codes = self.file.model.operatorCodes
        codes.append(
            table(
                "OperatorCode",
                builtinCode=code,
                deprecatedBuiltinCode=min(code, 127),
                version=2 if op == "BROADCAST_TO" else 1,
            )
        )
        codes[-1].customCode = op if code == schema.BuiltinOperator.CUSTOM else None
        made = table("Operator", opcodeIndex=len(codes) - 1, outputs=[each.index for each in outputs])
        made.inputs = [each.index if each else -1 for each in inputs]
        if name := options and options + "Options":
            if hasattr(schema.BuiltinOptions, name):
                made.builtinOptionsType, made.builtinOptions = (
                    getattr(schema.BuiltinOptions, name),
                    table(name, **fields),
                )
            else:
                made.builtinOptions2Type, made.builtinOptions2 = (
                    getattr(schema.BuiltinOptions2, name),
                    table(name, **fields),
                )
        self.graph.operators.append(made)
        return made

    def last(
        self, op: str, inputs: Sequence[Operand | None], outputs: Sequence[Operand], options: str = "", /, **fields: Any
    ) -> Any:
        """A node whose outputs are the subgraph's."""
        self.graph.outputs += [each.index for each in outputs]
        return self.node(op, inputs, outputs, options, **fields)

    def serialized(self) -> bytes:
        builder = flatbuffers.Builder()
        builder.Finish(self.file.model.Pack(builder), file_identifier=b"TFL3")
        return bytes(builder.Output())
