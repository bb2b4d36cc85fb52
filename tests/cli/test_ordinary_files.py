"""Inputs and models in the forms that other tools leave them in."""

import base64
import io
import json
import os
import struct
import subprocess
import zlib
from pathlib import Path

import ml_dtypes
import numpy as np
import onnx
import pytest
from google.protobuf import json_format
from onnx_nodes import PROGRAM
from program import graphstep, outputs_of, parse, report, save

FIXTURES = Path(__file__).parents[1] / "fixtures/pictures"
PAIR = """g (float[N,3] a, int64[N,3] b) => (float[N,3] y) { f = Cast<to = 1>(b)  y = Sub(a, f) }"""
A, B = np.float32([[0.5, -np.inf, 3]]), np.int64([[101, 102, 0]])


@pytest.fixture(autouse=True)
def workplace(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)


def result(graph: str, *arguments: str | Path) -> np.ndarray:
    return outputs_of(Path(), save(Path(), graph), *arguments)["y"]


def refusal(graph: str, *arguments: str | Path) -> str:
    return graphstep("run", save(Path(), graph), *arguments, code=2).stderr


def widening(declared: str) -> str:
    return f"g ({declared} x) => (float[4] y) {{ y = Cast<to = 1>(x) }}"


def safetensors(path: str, name: str, dtype: str, shape: list[int], data: bytes) -> None:
    header = json.dumps({name: {"dtype": dtype, "shape": shape, "data_offsets": [0, len(data)]}}).encode()
    Path(path).write_bytes(struct.pack("<Q", len(header)) + header + data)


def polygraphy(array: np.ndarray) -> dict[str, str]:
    np.save(stream := io.BytesIO(), array)
    return {"array": base64.b64encode(stream.getvalue()).decode(), "polygraphy_class": "ndarray"}


@pytest.fixture
def every_form() -> None:
    lists = json.dumps({"b": B.tolist(), "a": A.tolist()})
    Path("lists.json").write_text(lists)
    Path("wide.json").write_text(lists, encoding="utf-16")
    Path("polygraphy.json").write_text(json.dumps([{"a": polygraphy(A), "b": polygraphy(B)}], indent=4))
    np.savez("positions.npz", A, B)
    np.savez("unbatched.npz", a=A[0], b=B[0])
    for folder in ("numbered", "raw"):
        Path(folder).mkdir()
    np.save("numbered/input_0.npy", A)
    np.save("numbered/input_1.npy", B)
    A.tofile("raw/a.raw")
    B.tofile("raw/b.bin")
    safetensors("1.safetensors", "a", "F32", [1, 3], A.tobytes())
    safetensors("2.safetensors", "b", "I64", [1, 3], B.tobytes())
    Path("index.json").write_text('{"metadata": {}, "weight_map": {"a": "1.safetensors", "b": "2.safetensors"}}')


@pytest.mark.usefixtures("every_form")
@pytest.mark.parametrize(
    "feeds",
    [
        *(f"--inputs {name}.json" for name in ("lists", "wide", "polygraphy", "index")),
        *(f"--inputs {name}" for name in ("positions.npz", "unbatched.npz", "numbered", "raw")),
        "--input a=raw/a.raw --input b=raw/b.bin",
        "--input a=[[0.5,-Infinity,3]] --input b=[101,102.0,0]",
    ],
)
def test_every_form_gives_the_same_inputs(feeds: str) -> None:
    np.testing.assert_array_equal(result(PAIR, *feeds.split()), np.float32([[-100.5, -np.inf, 3]]), strict=True)


@pytest.mark.parametrize(
    ("feed", "words"),
    [
        ("b=[[1,2,3.5]]", "a whole number is expected in place of 3.5"),
        ("a=[[1,2,3],[4]]", "uneven"),
        ("a=[[1,null,3]]", "in place of null"),
        ("a=[[1,2,3]", "malformed"),
        ("a=[1,2]", "but is given f64[2]"),
    ],
)
def test_a_wrong_literal_is_refused(feed: str, words: str) -> None:
    assert words in refusal(PAIR, "--input", feed)


def test_a_literal_keeps_every_digit() -> None:
    graph = "g (uint64 x) => (uint64 y) { y = Identity(x) }"
    assert result(graph, "--input", f"x={2**64 - 1}") == 2**64 - 1


def test_raw_data_never_sets_an_extent() -> None:
    A.astype(np.float64).tofile("a.bin")
    assert "24 bytes of raw data" in refusal(PAIR, "--input", "a=a.bin")
    np.tile(A, (2, 1)).tofile("a.bin")
    assert result(PAIR, "--input", "a=a.bin", "--dim", "N=2").shape == (2, 3)


@pytest.mark.parametrize("start", [b"\x08\x01\x10\x01", b"[1,2", b"\x08\x07\x12\x00"])
def test_raw_data_may_start_like_another_file(start: bytes) -> None:
    Path("x.bin").write_bytes(start)
    assert result(widening("uint8[4]"), "--input", "x=x.bin").tolist() == list(start)


def test_too_few_positions_are_not_guessed() -> None:
    np.savez("in.npz", A)
    assert "none is named after an input" in refusal(PAIR, "--inputs", "in.npz")


def test_an_input_called_input_1_is_not_the_second() -> None:
    Path("in").mkdir()
    np.save("in/input_1.npy", np.float32([5]))
    np.save("in/input_2.npy", np.float32([3]))
    graph = "g (float[1] input_1, float[1] input_2) => (float[1] y) { y = Sub(input_1, input_2) }"
    assert result(graph, "--inputs", "in").tolist() == [2]


@pytest.mark.parametrize(
    "dtype", ["int4", "uint4", "float4_e2m1fn", "float8_e4m3fn", "float8_e4m3fnuz", "float8_e5m2", "float8_e5m2fnuz"]
)
def test_one_byte_arrays_take_the_inputs_type(dtype: str) -> None:
    values = [1, 2, 4, 3 if dtype == "uint4" else -3]
    np.save("x.npy", np.array(values).astype(getattr(ml_dtypes, dtype)))
    declared = {"float4_e2m1fn": "float4e2m1"}.get(dtype, dtype.replace("_", ""))
    model = save(Path(), parse(widening(declared + "[4]"), 23))
    assert outputs_of(Path(), model, "--inputs", "x.npy")["y"].tolist() == values


def test_one_byte_arrays_are_not_guessed() -> None:
    np.save("x.npy", np.ones(4, ml_dtypes.float8_e4m3fnuz))
    assert "does not record which" in refusal(widening("float[4]"), "--inputs", "x.npy")


@pytest.mark.parametrize("kind", ["e4m3fnuz", "e5m2fnuz"])
def test_safetensors_of_fnuz_types(kind: str) -> None:
    data = np.array([1, 2, 4, -3]).astype(getattr(ml_dtypes, "float8_" + kind)).tobytes()
    safetensors("x.safetensors", "x", "F8_" + kind.upper(), [4], data)
    model = save(Path(), parse(widening(f"float8{kind}[4]"), 23))
    assert outputs_of(Path(), model, "--inputs", "x.safetensors")["y"].tolist() == [1, 2, 4, -3]


PICTURE = "g (uint8[H,W,3] x) => (uint8[H,W,3] y) { y = Identity(x) }"


def test_gamma_leaves_the_samples_alone() -> None:
    def chunk(kind: bytes, data: bytes) -> bytes:
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", 1, 1, 8, 2, 0, 0, 0)) + chunk(b"gAMA", struct.pack(">I", 100000))
    pixel = chunk(b"IDAT", zlib.compress(bytes([0, 10, 100, 200])))
    Path("p.png").write_bytes(b"\x89PNG\r\n\x1a\n" + header + pixel + chunk(b"IEND", b""))
    assert result(PICTURE, "--input", "x=p.png").tolist() == [[[10, 100, 200]]]


def test_a_jpeg_of_inks_may_be_untidy_but_not_cut_off() -> None:
    jpeg = (FIXTURES / "cmyk.jpg").read_bytes()  # Saved by Pillow: C, M, Y, K = 0, 102, 204, 51 everywhere.
    untidy = jpeg.replace(b"\xff\xda", b"\0\0\0\xff\xda")
    for content in (jpeg, untidy):
        Path("p.jpg").write_bytes(content)
        np.testing.assert_allclose(result(PICTURE, "--input", "x=p.jpg"), np.tile([204, 122, 41], (8, 8, 1)), atol=1)
    Path("p.jpg").write_bytes(untidy[:-6])
    assert "damaged" in refusal(PICTURE, "--input", "x=p.jpg")


@pytest.mark.parametrize(
    "option", ["--rtol=0,001", "--rtol=nan", "--atol=inf", "--atol=1_0", "--seed=-1", "--memory=1,5G", "--threads=1,0"]
)
def test_a_number_is_read_whole_or_refused(option: str) -> None:
    model = save(Path(), PAIR)
    assert option.split("=")[1] in graphstep("diff", model, model, option, code=2).stderr


@pytest.mark.parametrize("options", [{}, {"preserving_proto_field_name": True}, {"sort_keys": True, "indent": None}])
def test_onnx_json(options: dict[str, bool | None]) -> None:
    model = parse("g (float[2] x) => (float[2] y) { y = Mul(x, w) }")
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.float32([2, 3]), "w"))
    Path("m.json").write_text(json_format.MessageToJson(model, **options))
    assert outputs_of(Path(), "m.json", "--input", "x=[1,10]")["y"].tolist() == [2, 30]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_trace_that_a_json_tool_has_rewritten(encoding: str) -> None:
    model = save(Path(), PAIR)
    graphstep("run", model, "--trace", "t.json", "--trace-tensors")
    Path("t.json").write_text(json.dumps(json.loads(Path("t.json").read_text()), sort_keys=True, indent=4), encoding)
    assert report("diff", model, "t.json")["verdict"] == "match"


def test_a_folder_stands_for_its_only_model() -> None:
    Path("config.json").write_text('{"hidden_size": 3}')
    assert "no model in it" in graphstep("info", ".", code=2).stderr
    model = save(Path(), PAIR)
    assert report("info", ".")["node_count"] == 2 and report("diff", model, ".")["verdict"] == "match"
    save(Path(), PAIR, "other.onnx")
    assert "model.onnx or other.onnx" in graphstep("info", ".", code=2).stderr


@pytest.mark.parametrize("engine", ["reference", "onnxruntime"])
def test_pipes(engine: str) -> None:
    np.savez("in.npz", a=A, b=B)
    script = 'cat "$1" | "$0" run - --inputs <(cat in.npz) --engine "$2" --save-outputs out.npz'
    subprocess.run(["bash", "-c", script, PROGRAM, save(Path(), PAIR), engine], check=True)
    np.testing.assert_array_equal(np.load("out.npz")["y"], A - B)


def test_a_pipe_without_a_writer_is_no_hang() -> None:
    os.mkfifo("pipe")
    assert "nothing writes to" in graphstep("info", "pipe", code=2).stderr


def test_a_models_own_weights_are_named() -> None:
    examples = Path(__file__).parents[2] / "resources/examples"
    assert "the weights of a model" in graphstep("info", examples / "residual_cnn_converted.bin", code=2).stderr
    Path("m.xml").write_bytes((examples / "residual_cnn_converted.xml").read_bytes())
    onnx.save(onnx.load(examples / "residual_cnn.onnx"), "m.onnx", save_as_external_data=True, location="m.bin")
    Path("m.bin").write_text("version https://git-lfs.github.com/spec/v1\n")
    for model in ("m.xml", "m.onnx"):
        assert "git lfs pull" in graphstep("run", model, code=2).stderr
