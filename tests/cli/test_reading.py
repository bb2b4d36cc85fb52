"""ONNX in each of its forms, sound and damaged."""

import random
import subprocess

import numpy as np
import onnx
import pytest
from google.protobuf import text_format
from onnx import numpy_helper
from onnx_nodes import PROGRAM
from program import DOUBLING_LOOP, feed, graphstep, onnxruntime_tensors, outputs_of, parse, report, save, source

RNG = np.random.default_rng(0)
X = RNG.standard_normal((2, 40)).astype(np.float32)
W = RNG.standard_normal((40, 30)).astype(np.float32)


def layer():
    model = parse("g (float[batch,40] x) => (float[batch,30] y) { h = MatMul(x, w)  y = Relu(h) }")
    model.graph.initializer.append(numpy_helper.from_array(W, "w"))
    return model


def with_float_data():
    model = layer()
    model.graph.initializer[0].ClearField("raw_data")
    model.graph.initializer[0].float_data.extend(W.ravel())
    return model.SerializeToString()


def numbered(text):
    lines = "".join(f"{number}\n{line}\n" for number, line in enumerate(text.splitlines(), 1))
    return f"model.txt\n12 lines\n{lines}Cookie settings\n"


RECURSIVE = """g (float x) => (float y) { y = custom.F(x) }
<domain: "custom", opset_import: ["custom" : 1]> F (a) => (b) { b = custom.F(a) }"""
PROTOBUF_TEXT = text_format.MessageToString(layer())
FORMS = {
    "binary": layer().SerializeToString(),
    "float_data": with_float_data(),
    "protobuf text": PROTOBUF_TEXT.encode(),
    "old enum spellings": PROTOBUF_TEXT.replace("_type: 1\n", "_type: FLOAT\n").encode(),
    "byte-order mark and CRLF": PROTOBUF_TEXT.replace("\n", "\r\n").encode("utf-8-sig"),
    "UTF-16": PROTOBUF_TEXT.encode("utf-16"),
    "no-break spaces": PROTOBUF_TEXT.replace("name: ", "name:\u00a0").replace(" {\n", "\u00a0{\n").encode(),
    "colour codes": PROTOBUF_TEXT.replace("name", "\x1b[1;34mname\x1b[0m").encode(),
    "title and fence": f"My model\n```\n{PROTOBUF_TEXT}```\nAny idea why?\n".encode(),
    "numbers above lines": numbered(PROTOBUF_TEXT).encode(),
    "numbers before lines": "".join(f"{n:4}\t{s}\n" for n, s in enumerate(PROTOBUF_TEXT.splitlines(), 1)).encode(),
    "textual syntax": source(
        f"g (float[batch,40] x) => (float[batch,30] y) <float[40,30] w = {{{', '.join(map(str, W.ravel()))}}}>"
        "{ h = MatMul(x, w)  y = Relu(h) }"
    ).encode(),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_result(tmp_path, form):
    path = tmp_path / "modèle à tester.dat"
    path.write_bytes(FORMS[form])
    got = outputs_of(tmp_path, path, *feed(tmp_path, x=X))["y"]
    np.testing.assert_allclose(got, onnxruntime_tensors(layer(), {"x": X})["y"], atol=1e-5)


def test_info(tmp_path):
    info = report("info", save(tmp_path, layer()))
    assert (info["format"], info["node_count"], info["parameters"]) == ("onnx", 2, 1200)
    assert info["operators"] == {"MatMul": 1, "Relu": 1}
    assert [(i["name"], i["dtype"], i["shape"]) for i in info["inputs"]] == [("x", "f32", ["batch", 40])]


def test_a_paste_reports_what_it_ignores(tmp_path):
    (tmp_path / "m.txt").write_text(numbered(PROTOBUF_TEXT))
    notes = " ".join(d["message"] for d in report("check", tmp_path / "m.txt")["diagnostics"])
    assert "2 lines before" in notes and "numbers" in notes and "Cookie settings" in notes


def test_external_data_is_found_missed_and_named(tmp_path):
    path = tmp_path / "model.onnx"
    onnx.save(layer(), path, save_as_external_data=True, location="w.data")
    inputs = feed(tmp_path, x=X)
    np.testing.assert_allclose(outputs_of(tmp_path, path, *inputs)["y"], np.maximum(X @ W, 0), atol=1e-5)
    assert "will not be overwritten" in graphstep("run", path, "--trace", tmp_path / "w.data", code=2).stderr
    (tmp_path / "w.data").rename(tmp_path / "moved")
    assert report("info", path)["node_count"] == 2
    assert str(tmp_path / "w.data") in graphstep("run", path, code=2).stderr
    got = outputs_of(tmp_path, path, *inputs, "--weights", tmp_path / "moved")["y"]
    np.testing.assert_allclose(got, np.maximum(X @ W, 0), atol=1e-5)


def test_external_data_stays_in_its_folder(tmp_path):
    model = layer()
    model.graph.initializer[0].ClearField("raw_data")
    model.graph.initializer[0].data_location = onnx.TensorProto.EXTERNAL
    model.graph.initializer[0].external_data.add(key="location", value="../w.data")
    (tmp_path / "w.data").write_bytes(W.tobytes())
    (tmp_path / "in").mkdir()
    (tmp_path / "in/m.onnx").write_bytes(model.SerializeToString())
    assert "does not stay inside" in graphstep("check", tmp_path / "in/m.onnx", code=1).stdout


def test_functions_take_attributes_defaults_and_skipped_inputs(tmp_path):
    model = parse("""
        g (float[2,40] x) => (float[2,40] y) { a = custom.F<slope = 0.5>(x)  y = custom.F(a) }
        <domain: "custom", opset_import: ["" : 17]>
        F <slope: float = 0.125> (v, low) => (r) { t = LeakyRelu<alpha: float = @slope>(v)  r = Clip(t, low) }""")
    got = outputs_of(tmp_path, save(tmp_path, model), *feed(tmp_path, x=X))["y"]
    np.testing.assert_array_equal(got, np.where(X < 0, X / 16, X))


def test_nodes_out_of_order_run_and_unnamed_ones_are_named(tmp_path):
    path = save(tmp_path, "g (float[2,40] x) => (float[2,40] y) { y = Neg(h)  h = Abs(x) }")
    np.testing.assert_array_equal(outputs_of(tmp_path, path, *feed(tmp_path, x=X))["y"], -np.abs(X))
    assert "next: Abs#1" in graphstep("debug", path, stdin="goto 0\n").stdout


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("[a] y = Add(x, ghost)", "a: its input 'ghost' is not defined"),
        ("[a] y = Add(x, h)  [b] h = Neg(y)", "part of a cycle"),
        ("[a] y = Neg(x)  [b] y = Abs(x)", "b: its output 'y' is already defined"),
        ("[a] y = Relu<bogus = 1>(x)", "bogus"),
        ("i = Shape(x)  [a] y = Add(x, i)", "a: shape inference"),
    ],
)
def test_check_names_the_fault_and_info_still_opens(tmp_path, body, words):
    path = save(tmp_path, f"g (float[2] x) => (float[2] y) {{ {body} }}")
    assert words in graphstep("check", path, code=1).stdout
    graphstep("info", path)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "empty"),
        (b"hello\n", "graphstep reads:"),
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
        (FORMS["binary"][:3000], "cut off: the graph at byte"),
        (b"ir_version: 8\ngraph {\n  node {\n    name: 5\n  }\n}\n", "line 4"),
        (source("g (float x) => (float y) {\n y = = }").encode(), "line: 3"),
        (
            source(RECURSIVE).encode(),
            "nested more than",
        ),
    ],
    ids=range(7),
)
def test_unreadable_files_say_what_and_where(tmp_path, content, words):
    (tmp_path / "m.onnx").write_bytes(content)
    assert words in graphstep("info", tmp_path / "m.onnx", code=2).stderr


def test_unsupported_operators_are_all_listed_and_can_be_supplied(tmp_path):
    path = save(tmp_path, "g (float[2] x) => (float[2] y) { a = custom.One(x)  b = custom.Two(a)  y = Add(b, x) }")
    assert not report("info", path)["runnable"]
    message = graphstep("run", path, code=2).stderr
    assert "custom One" in message and "custom Two" in message
    np.savez(tmp_path / "dump.npz", a=np.float32([0, 0]), b=np.float32([10, 20]))
    arguments = [
        *feed(tmp_path, x=np.float32([1, 2])),
        "--supply",
        tmp_path / "dump.npz",
        "--trace",
        tmp_path / "t.json",
    ]
    assert outputs_of(tmp_path, path, *arguments)["y"].tolist() == [11, 22]
    assert (tmp_path / "t.json").read_text().count('"supplied":true') == 2


def test_damaged_files_end_with_a_message(tmp_path):
    rng, sound = random.Random(0), parse(DOUBLING_LOOP).SerializeToString()
    for _ in range(60):
        data = bytearray(sound)
        data[rng.randrange(len(data))] = rng.randrange(256)
        (tmp_path / "m.onnx").write_bytes(data)
        done = subprocess.run(
            [PROGRAM, "debug", tmp_path / "m.onnx"], input=b"step 50\n", capture_output=True, timeout=60
        )
        assert done.returncode in (0, 2) and (done.stdout or done.stderr), bytes(data)
