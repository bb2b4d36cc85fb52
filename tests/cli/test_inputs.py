"""Arrays as NumPy really saves them, inputs that cannot be used, and generated ones."""

import json
import struct
import zlib

import numpy as np
import pytest
from onnx import numpy_helper
from program import feed, graphstep, outputs_of, report, save

X = np.arange(24, dtype=np.float32).reshape(2, 3, 4) / 4


def identity(folder, declared):
    return save(folder, f"g ({declared} x) => ({declared} y) {{ y = Identity(x) }}")


def safetensors(path, array):
    header = json.dumps({"x": {"dtype": "F32", "shape": array.shape, "data_offsets": [0, array.nbytes]}}).encode()
    path.write_bytes(struct.pack("<Q", len(header)) + header + array.tobytes())


WRITERS = {
    "npy": lambda file: np.save(file, X),
    "Fortran order": lambda file: np.save(file, np.asfortranarray(X)),
    "big-endian": lambda file: np.save(file, X.astype(">f4")),
    "float64": lambda file: np.save(file, X.astype(np.float64)),
    "npz": lambda file: np.savez(file, x=X, other=X[0]),
    "deflated npz": lambda file: np.savez_compressed(file, x=X),
    "unnamed npz": lambda file: np.savez(file, X),
    "pb": lambda file: file.write(numpy_helper.from_array(X).SerializeToString()),
}


@pytest.mark.parametrize("form", [*WRITERS, "safetensors"])
def test_array_files(tmp_path, form):
    path = tmp_path / "x.data"
    if form == "safetensors":
        safetensors(path, X)
    else:
        with path.open("wb") as file:
            WRITERS[form](file)
    for arguments in (["--inputs", path], ["--input", f"x={path}"]):
        np.testing.assert_array_equal(
            outputs_of(tmp_path, identity(tmp_path, "float[2,3,4]"), *arguments)["y"], X, strict=True
        )


@pytest.mark.parametrize(
    ("declared", "array"),
    [
        ("string[2]", np.array(["né", "a longer one"])),
        ("bool[2]", np.array([True, False])),
        ("uint64[1]", np.array([2**64 - 1], np.uint64)),
        ("float16[2]", np.float16([65504, 6e-8])),
        ("complex64[1]", np.complex64([1 - 2j])),
        ("double", np.array(0.1)),
        ("int8[0,3]", np.zeros((0, 3), np.int8)),
    ],
)
def test_types_come_back_unchanged(tmp_path, declared, array):
    np.testing.assert_array_equal(
        outputs_of(tmp_path, identity(tmp_path, declared), *feed(tmp_path, x=array))["y"], array, strict=True
    )


@pytest.mark.parametrize(
    ("declared", "array", "words"),
    [
        ("float[2,N]", np.zeros((3, 2), np.float32), "wants f32[2,N], but is given f32[3,2]"),
        ("int64[1]", np.float32([1]), "wants i64[1], but is given f32[1]"),
        ("uint8[2]", np.array([1, 300]), "value 300 at [1] does not fit"),
        ("float16[1]", np.float32([1e6]), "do not fit"),
        ("float[1]", np.array([None]), "pickled"),
    ],
)
def test_unusable_inputs(tmp_path, declared, array, words):
    assert words in graphstep("run", identity(tmp_path, declared), *feed(tmp_path, x=array), code=2).stderr


def test_a_mistyped_name_is_never_silently_generated(tmp_path):
    path = identity(tmp_path, "float[N]")
    assert "none is named after an input" in graphstep("run", path, *feed(tmp_path, X=X), code=2).stderr
    assert "did you mean 'N'" in graphstep("run", path, "--dim", "n=2", code=2).stderr


def test_generated_inputs_suit_a_language_model(tmp_path):
    path = save(
        tmp_path,
        """g (int64[batch,seq] input_ids, int64[batch,"seq + past"] attention_mask, float[batch,2,past,4] past_key)
            => (float[batch,seq] y) <float[3] table = {5, 6, 7}> { y = Gather(table, input_ids) }""",
    )
    done = report("run", path, "--dim", "seq=50", "--save-tensors", tmp_path / "t.npz")
    tensors = np.load(tmp_path / "t.npz")
    assert done["synthetic"] == ["input_ids", "attention_mask", "past_key"]
    assert set(tensors["input_ids"].ravel()) == {0, 1, 2}
    assert tensors["attention_mask"].tolist() == [[1] * 50] and tensors["past_key"].shape == (1, 2, 0, 4)
    hashes = [report("run", path, "--seed", seed)["outputs"][0]["hash"] for seed in (1, 1, 2)]
    assert hashes[0] == hashes[1] != hashes[2]


def test_pictures(tmp_path):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    pixels = np.random.default_rng(0).integers(0, 256, (4, 6, 3), np.uint8)
    rows = zlib.compress(b"".join(b"\0" + row.tobytes() for row in pixels))
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", 6, 4, 8, 2, 0, 0, 0))
    (tmp_path / "p.png").write_bytes(b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", rows) + chunk(b"IEND", b""))

    def fed(declared, *options):
        return outputs_of(tmp_path, identity(tmp_path, declared), "--input", f"x={tmp_path / 'p.png'}", *options)["y"]

    np.testing.assert_array_equal(fed("uint8[1,H,W,3]")[0], pixels)
    np.testing.assert_allclose(
        fed("float[1,3,4,6]", "--image-bgr")[0], pixels.transpose(2, 0, 1)[::-1] / 255, atol=1e-6
    )
    cropped = fed("float[1,4,4,3]", "--image-resize", "crop", "--image-norm", "imagenet")[0]
    np.testing.assert_allclose(
        cropped, (pixels[:, 1:5] / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225], atol=1e-5
    )
