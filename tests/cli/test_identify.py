"""What a file is follows from its content, and every command gives the same answer."""

import gzip
import lzma
import zipfile
from pathlib import Path

import numpy as np
import pytest
from onnx import numpy_helper
from program import graphstep, report, save

MODEL = "g (float[2] x) => (float[2] y) { y = Neg(x) }"
X = np.float32([1, 2])


def write_zip(path: Path, *names: str) -> None:
    with zipfile.ZipFile(path, "w") as archive:
        for name in names:
            archive.writestr(name, "words")


def write_npz(path: Path) -> None:
    with path.open("wb") as stream:
        np.savez(stream, x=X, y=-X)


def write_cut_npz(path: Path) -> None:
    write_npz(path)
    path.write_bytes(path.read_bytes()[:100])


FOREIGN = {
    "Git LFS pointer": lambda path: path.write_text("version https://git-lfs.github.com/spec/v1\n"),
    "PyTorch checkpoint": lambda path: write_zip(path, "archive/data.pkl", "archive/version"),
    "zip archive with no .npy arrays": lambda path: write_zip(path, "notes.txt", "__MACOSX/._x.npy"),
    "zip archive that is damaged": write_cut_npz,
    "web page": lambda path: path.write_text("\n<!DOCTYPE html>\n<html><body>Sign in</body></html>"),
    "compressed with gzip": lambda path: path.write_bytes(gzip.compress(MODEL.encode())),
    "compressed with xz": lambda path: path.write_bytes(lzma.compress(MODEL.encode())),
    ".ort format": lambda path: path.write_bytes(b"\x14\0\0\0ORTM" + bytes(24)),
    "GGUF": lambda path: path.write_bytes(b"GGUF\3\0\0\0" + bytes(16)),
}
# A safetensors header of 264 bytes makes the file start with the same byte as an ONNX model.
HEADER = b'{"y": {"dtype": "F32", "shape": [2], "data_offsets": [0, 8]}}'.ljust(264)
TENSORS = {
    "archive of NumPy arrays": write_npz,
    "safetensors file": lambda path: path.write_bytes(len(HEADER).to_bytes(8, "little") + HEADER + (-X).tobytes()),
    "tensor in ONNX's format": lambda path: path.write_bytes(numpy_helper.from_array(-X, "y").SerializeToString()),
}


@pytest.mark.parametrize("what", FOREIGN)
def test_a_foreign_file_is_named_wherever_it_is_given(tmp_path: Path, what: str) -> None:
    model, file = save(tmp_path, MODEL), tmp_path / "file"
    FOREIGN[what](file)
    for command in (
        ["info", file],
        ["diff", model, file],
        ["run", model, "--inputs", file],
        ["run", model, "--weights", file],
    ):
        assert what in graphstep(*command, code=2).stderr


@pytest.mark.parametrize("what", TENSORS)
def test_tensors_are_a_dump_and_no_model(tmp_path: Path, what: str) -> None:
    model, file = save(tmp_path, MODEL), tmp_path / "misnamed.onnx"
    TENSORS[what](file)
    np.save(tmp_path / "x.npy", X)
    assert what in graphstep("info", file, code=2).stderr
    assert report("diff", model, file, "--inputs", tmp_path / "x.npy")["verdict"] == "match"


def test_a_trace_is_no_model_and_a_model_is_no_input(tmp_path: Path) -> None:
    model = save(tmp_path, MODEL)
    graphstep("run", model, "--trace", tmp_path / "trace")
    assert "this is a trace" in graphstep("info", tmp_path / "trace", code=2).stderr
    assert "this is a model (ONNX" in graphstep("run", model, "--inputs", model, code=2).stderr


def test_a_model_may_use_the_words_that_mark_other_files(tmp_path: Path) -> None:
    (tmp_path / "m").write_text(
        '<ir_version: 8, doc_string: "lst", domain: "graphstep-trace/1", opset_import: ["": 17]>\n' + MODEL
    )
    assert report("diff", tmp_path / "m", tmp_path / "m")["verdict"] == "match"


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("padding", ["", " "])
def test_long_wide_text_may_be_sampled_inside_a_character(tmp_path: Path, encoding: str, padding: str) -> None:
    text = f'\ufeff<ir_version: 8, opset_import: ["": 17]>\n#{padding}' + "\U0001f600" * 300_000 + "\n" + MODEL
    (tmp_path / "m").write_bytes(text.encode(encoding))
    assert report("info", tmp_path / "m")["runnable"]
