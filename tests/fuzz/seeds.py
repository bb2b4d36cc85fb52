"""Sorts the small files below some folders into seeds for each fuzz target. Usage: seeds.py OUTPUT FOLDER..."""

import hashlib
import io
import json
import re
import sys
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import onnx
import onnx.printer
from onnx import numpy_helper

LARGEST = 32768
SEPARATOR = b"\0next file\0"
Seeds = Iterator[tuple[str, bytes]]


def beside(path: Path, pattern: str) -> bytes:
    return SEPARATOR + b"".join(other.read_bytes() for other in sorted(path.parent.glob(pattern))[:1])


def program_of(graph: dict[str, Any], nodes: list[Any]) -> bytes:
    """Some nodes of an exported program as one of their own. What they read from the others is generated."""
    bare = [{key: node[key] for key in ("target", "inputs", "outputs")} for node in nodes]
    read, made = (re.findall(r'{"name": "(\w+)"}', json.dumps([n[key] for n in bare])) for key in ("inputs", "outputs"))
    declared = {name: graph["tensor_values"][name] for name in read + made if name in graph["tensor_values"]}
    inputs = [{"as_tensor": {"name": name}} for name in declared if name not in made]
    outputs = [{"as_tensor": {"name": name}} for name in made]
    module = {
        "graph": {"nodes": bare, "inputs": inputs, "outputs": outputs, "tensor_values": declared},
        "signature": {
            "input_specs": [{"user_input": {}}] * len(inputs),
            "output_specs": [{"user_output": {}}] * len(outputs),
        },
    }
    return json.dumps({"graph_module": module, "schema_version": {"major": 8, "minor": 0}}).encode()


def program_seeds(path: Path) -> Seeds:
    """The archive, its pickles, each operator alone, and runs of nodes, which may share memory."""
    yield "pt2", path.read_bytes()
    with zipfile.ZipFile(path) as archive:
        for name in archive.namelist():
            if name.endswith(".pt") and zipfile.is_zipfile(saved := io.BytesIO(archive.read(name))):
                inner = zipfile.ZipFile(saved)
                yield from (("pickle", inner.read(part)) for part in inner.namelist() if part.endswith(".pkl"))
            elif name.endswith(("models/model.json", "program.json")):
                graph = json.loads(archive.read(name))["graph_module"]["graph"]
                nodes = graph["nodes"]
                parts = [[node] for node in {node["target"]: node for node in nodes}.values()]
                parts += [nodes[first : first + 8] for first in range(0, min(len(nodes), 48), 4)]
                yield from (("pytorch", program_of(graph, part)) for part in parts)


def file_seeds(path: Path) -> Seeds:
    data = path.read_bytes()
    if data[4:8] == b"TFL3":
        yield "tflite", data
    elif path.suffix in (".npy", ".npz", ".pb", ".safetensors", ".data"):
        yield "arrays", data
    elif b'"graphstep-trace/' in data[:256]:
        yield "trace", data
        yield "trace", data + beside(path, "*.onnx*")
    elif b"<net " in data:
        yield "openvino", re.sub(rb">\s+<", b"><", data) + beside(path, f"{path.stem}.bin")
    elif b'"Hidet"' in data:
        yield "hidet", data
    elif b"Weight {" in data:
        yield "burn", data + beside(path, "*.onnx")
    elif data[4:8] == b"TOSA" or b"operators" in data and b"blocks" in data:
        yield "tosa", re.sub(rb"\n\s+", b" ", data) if path.suffix == ".json" else data
    elif data.startswith(b"\x08"):
        yield "onnx", data
        yield from textual(data)
    elif b"ir_version" in data.replace(b"\0", b""):
        yield "paste", data
        lines = [b"%d\t%s" % entry for entry in enumerate(data.splitlines(keepends=True), 1)]
        yield "paste", b"A title\n```\n" + b"".join(lines) + b"```\nAny idea?\n"


def textual(data: bytes, case: Path | None = None) -> Seeds:
    """Small inputs become constants, since operators read shapes and axes from them. Other inputs are generated."""
    try:
        model = onnx.load_from_string(data)
        for i, port in enumerate(model.graph.input if case else []):
            if case and port.type.HasField("tensor_type"):
                array = numpy_helper.to_array(onnx.load_tensor(case / f"test_data_set_0/input_{i}.pb"))
                if array.size <= 8 and array.dtype.kind in "ifb":
                    model.graph.initializer.append(numpy_helper.from_array(array, port.name))
        stored = {tensor.name for tensor in model.graph.initializer}
        for port in [port for port in model.graph.input if port.name in stored]:
            model.graph.input.remove(port)
        for port in model.graph.output:
            port.type.tensor_type.ClearField("shape")
        model.ClearField("producer_name")
        written = onnx.printer.to_text(model).encode()
        yield "onnx-text", written
        yield "diff", written + SEPARATOR + written
    except Exception:  # The tests write damaged models too.
        return


def pair_seeds(paths: list[Path]) -> Seeds:
    """The two sides of a diff, as text so that mutations keep them readable."""
    for path in paths:
        if path.name == "a.onnx" and path.with_name("b.onnx").exists():
            sides = [
                dict(textual(side.read_bytes())).get("onnx-text", b"") for side in (path, path.with_name("b.onnx"))
            ]
            yield "diff", SEPARATOR.join(sides)


def conformance_seeds() -> Seeds:
    """Two cases for each operator and set of attributes."""
    seen: dict[str, int] = {}
    for path in sorted(Path(onnx.__file__).parent.glob("backend/test/data/node/*/model.onnx")):
        if "expanded" not in path.parent.name:
            node = onnx.load(path).graph.node[0]
            kind = json.dumps([node.op_type, len(node.input), [attribute.name for attribute in node.attribute]])
            seen[kind] = seen.get(kind, 0) + 1
            if seen[kind] <= 2:
                yield from textual(path.read_bytes(), path.parent)


def main(output: str, *folders: str) -> None:
    paths = [path for folder in folders for path in Path(folder).rglob("*") if path.is_file()]
    found = [seed for path in paths if path.stat().st_size <= 4 * LARGEST for seed in file_seeds(path)]
    found += [
        seed for path in paths if path.suffix == ".pt2" and "fixtures" in path.parts for seed in program_seeds(path)
    ]
    for target, data in [*found, *pair_seeds(paths), *conformance_seeds()]:
        if len(data) <= LARGEST:
            Path(output, target).mkdir(parents=True, exist_ok=True)
            Path(output, target, hashlib.sha1(data).hexdigest()).write_bytes(data)


if __name__ == "__main__":
    main(*sys.argv[1:])
