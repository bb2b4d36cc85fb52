"""Writes small TFLite files. A table is a dictionary from slots to values, whose NumPy types give their widths."""

import flatbuffers
import numpy as np
from numpy import int8, int32, uint8

TYPES = {
    "float32": 0,
    "float16": 1,
    "int32": 2,
    "uint8": 3,
    "bool": 6,
    "int16": 7,
    "int8": 9,
    "resource": 13,
    "int4": 17,
}
SAME, VALID = int8(0), int8(1)
# An operator's code, and the number of its option table.
OPERATORS = {
    "ADD": (0, 11),
    "CONCATENATION": (2, 10),
    "CONV_2D": (3, 1),
    "DEQUANTIZE": (6, 0),
    "FULLY_CONNECTED": (9, 8),
    "RELU": (19, 0),
    "RESHAPE": (22, 0),
    "RESIZE_BILINEAR": (23, 15),
    "RNN": (24, 7),
    "SOFTMAX": (25, 9),
    "TANH": (28, 0),
    "PAD": (34, 0),
    "GATHER": (36, 23),
    "TRANSPOSE": (39, 0),
    "MEAN": (40, 27),
    "LESS": (58, 0),
    "SIN": (66, 0),
    "QUANTIZE": (114, 0),
    "WHILE": (119, 93),
    "CALL_ONCE": (129, 103),
    "VAR_HANDLE": (142, 111),
    "READ_VARIABLE": (143, 0),
    "ASSIGN_VARIABLE": (144, 0),
}


def write(builder, value):
    if isinstance(value, str):
        return builder.CreateString(value)
    if isinstance(value, np.ndarray):
        return builder.CreateNumpyVector(value)
    if isinstance(value, list):
        items = [write(builder, item) for item in value]
        builder.StartVector(4, len(items), 4)
        for item in reversed(items):
            builder.PrependUOffsetTRelative(item)
        return builder.EndVector()
    offsets = {slot: write(builder, item) for slot, item in value.items() if not isinstance(item, np.generic)}
    builder.StartObject(max(value, default=-1) + 1)
    for slot, item in value.items():
        if slot in offsets:
            builder.PrependUOffsetTRelative(offsets[slot])
        else:
            getattr(builder, "Prepend" + item.dtype.name.capitalize())(item.item())
        builder.Slot(slot)
    return builder.EndObject()


def affine(scale, zero=0, axis=0):
    return {2: np.float32(scale).reshape(-1), 3: np.int64(zero).reshape(-1), 6: int32(axis)}


class Subgraph:
    """Tensors are known by their positions."""

    def __init__(self, file):
        self.file, self.tensors, self.operators, self.inputs, self.outputs = file, [], [], [], []

    def tensor(self, name, shape, dtype="float32", quantization=None, fields=None):
        table = {0: int32(shape), 1: int8(TYPES[dtype]), 3: name} | ({4: quantization} if quantization else {})
        self.tensors.append(table | (fields or {}))
        return len(self.tensors) - 1

    def input(self, *arguments, **keywords):
        self.inputs.append(self.tensor(*arguments, **keywords))
        return self.inputs[-1]

    def constant(self, name, array, quantization=None, fields=None):
        self.file.buffers.append({0: np.frombuffer(array.tobytes(), uint8)})
        fields = {2: int32(len(self.file.buffers) - 1)} | (fields or {})
        return self.tensor(name, array.shape, array.dtype.name, quantization, fields)

    def node(self, op, inputs, options=None, *result, **keywords):
        """`result` describes its output, if it has one. An operator that is not listed above is a custom one."""
        code, table = OPERATORS.get(op, (32, 0))
        self.file.codes.append({0: int8(min(code, 127)), 3: int32(code)} | ({} if op in OPERATORS else {1: op}))
        outputs = [self.tensor(*result, **keywords)] if result else []
        operator = {0: int32(len(self.file.codes) - 1), 1: int32(inputs), 2: int32(outputs)}
        self.operators.append(operator | ({3: uint8(table), 4: options} if options is not None else {}))
        return outputs[0] if outputs else None


class File:
    def __init__(self):
        self.codes, self.buffers, self.subgraphs, self.signatures = [], [{}], [], []
        self.more_fields = {}
        self.main = self.subgraph()

    def subgraph(self):
        self.subgraphs.append(Subgraph(self))
        return self.subgraphs[-1]

    def save(self, folder, name="model.tflite"):
        """A subgraph that lists no outputs gives those of its last node."""
        graphs = [
            {0: g.tensors, 1: int32(g.inputs), 2: int32(g.outputs or g.operators[-1][2]), 3: g.operators}
            for g in self.subgraphs
        ]
        builder = flatbuffers.Builder()
        root = write(
            builder, {0: int32(3), 1: self.codes, 2: graphs, 4: self.buffers, 7: self.signatures} | self.more_fields
        )
        builder.Finish(root, b"TFL3")
        (folder / name).write_bytes(builder.Output())
        return folder / name
