"""Files that ask for too much are refused at once, within a small memory cap."""

import resource
import struct
import subprocess
import zipfile

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper
from onnx_nodes import PROGRAM
from program import graphstep, outputs_of, parse, save, source


def capped(*arguments):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (1 << 29, 1 << 29))

    command = [PROGRAM, *map(str, arguments), "--threads", "1"] if arguments[0] == "run" else [PROGRAM, *arguments]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60, preexec_fn=cap)
    assert done.returncode in (1, 2), done
    return done.stdout + done.stderr


def nested(depth):
    body = "r = Identity(x)"
    for _ in range(depth):
        body = f"r = If(c) <then_branch = t () => (float r) {{ {body} }}, else_branch = e () => (float x) {{}}>"
    return f"g (float x, bool c) => (float r) {{ {body} }}"


def multiplying_functions(levels):
    calls = " ".join(f"v{i + 1} = custom.F{{0}}(v{i})" for i in range(8))
    functions = [f"F{level + 1} (v0) => (v8) {{ {calls.format(level)} }}" for level in range(levels)]
    head = '\n<domain: "custom", opset_import: ["" : 17, "custom" : 1]> '
    return head.join(
        [f"g (float x) => (float y) {{ y = custom.F{levels}(x) }}", "F0 (a) => (b) { b = Neg(a) }", *functions]
    )


def filled(*shape):
    extents = ", ".join(map(str, shape))
    return f"g () => (float[] y) <int64[{len(shape)}] s = {{{extents}}}> {{ y = ConstantOfShape(s) }}"


@pytest.mark.parametrize(
    ("graph", "words"),
    [
        (nested(31), "nested more than 30"),
        (nested(900), "nested more than"),
        (multiplying_functions(12), "more than 2,000,000 nodes"),
        (filled(*[1] * 33), "32"),
        (filled(1 << 20, 1 << 20), "limit"),
        (filled(1 << 32, 1 << 32), "too"),
        ("g (float[1048576,1048576] x) => (float[] y) { y = Neg(x) }", "limit"),
    ],
    ids=["nesting", "deep nesting", "nodes", "rank", "bytes", "overflow", "input"],
)
def test_models(tmp_path, graph, words):
    (tmp_path / "model").write_text(source(graph))
    assert words in capped("run", tmp_path / "model")


def test_a_tensor_within_the_limit_but_beyond_the_memory(tmp_path):
    assert "memory" in capped("run", save(tmp_path, filled(1 << 30)))


def test_an_archive_that_claims_to_expand_hugely(tmp_path):
    path = tmp_path / "x.npz"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("x.npy", bytes(1000))
    data = bytearray(path.read_bytes())
    struct.pack_into("<I", data, data.rindex(b"PK\x01\x02") + 24, 2**32 - 2)
    path.write_bytes(data)
    model = save(tmp_path, "g (float[1] x) => (float[1] y) { y = Neg(x) }")
    assert "may expand to" in capped("run", model, "--inputs", path)


def with_external_weight():
    model = parse("g () => (float[2] y) { y = Neg(w) }")
    weight = onnx.TensorProto(name="w", data_type=onnx.TensorProto.FLOAT, dims=[2], data_location=1)
    weight.external_data.add(key="location", value="w.data")
    model.graph.initializer.append(weight)
    return model.SerializeToString()


def test_links_work_in_a_model_cache_and_lead_nowhere_else(tmp_path):
    blobs, snapshot, download = tmp_path / "repo/blobs", tmp_path / "repo/snapshots/abc", tmp_path / "download"
    for folder in (blobs, snapshot, download):
        folder.mkdir(parents=True)
    (blobs / "1").write_bytes(with_external_weight())
    (blobs / "2").write_bytes(np.float32([1, 2]).tobytes())
    (snapshot / "model.onnx").symlink_to("../../blobs/1")
    (snapshot / "w.data").symlink_to("../../blobs/2")
    assert outputs_of(tmp_path, snapshot / "model.onnx")["y"].tolist() == [-1, -2]
    (download / "model.onnx").write_bytes(with_external_weight())
    (download / "w.data").symlink_to(blobs / "2")
    assert "does not stay inside" in graphstep("run", download / "model.onnx", code=1).stderr


def test_a_weight_whose_shape_overflows(tmp_path):
    model = parse("g () => (float[] y) { y = Neg(w) }")
    model.graph.initializer.append(numpy_helper.from_array(np.float32([1]), "w"))
    model.graph.initializer[0].dims[:] = [1 << 62, 4]
    model.graph.node.append(helper.make_node("Abs", ["w"], ["z"]))
    assert "'w'" in capped("check", save(tmp_path, model))
