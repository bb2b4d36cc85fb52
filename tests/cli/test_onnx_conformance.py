"""The onnx package's backend cases, at its own tolerance. A listed failure that starts to pass fails the test."""

import subprocess
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import numpy_helper
from onnx_nodes import PROGRAM

DATA = Path(onnx.__file__).parent / "backend/test/data"
KNOWN_FAILURES = (Path(__file__).parents[1] / "onnx-suite-known-failures.txt").read_text().split()
READERS = {
    "tensor_type": (onnx.TensorProto, numpy_helper.to_array),
    "sequence_type": (onnx.SequenceProto, numpy_helper.to_list),
    "optional_type": (onnx.OptionalProto, numpy_helper.to_optional),
}


def cases():
    for suite in ("node", "pytorch-converted", "pytorch-operator", "simple"):
        for folder in sorted((DATA / suite).iterdir()):
            marks = [pytest.mark.xfail(strict=True)] if folder.name in KNOWN_FAILURES else []
            yield pytest.param(folder, id=folder.name, marks=marks)


def assert_same(got, want):
    assert type(got) is type(want)
    if isinstance(want, list):
        for pair in zip(got, want, strict=True):
            assert_same(*pair)
    elif want is not None:
        assert (got.dtype, got.shape) == (want.dtype, want.shape)
        if want.dtype.kind in "Obiu":
            assert np.array_equal(got, want)
        else:
            wide = np.complex128 if want.dtype.kind == "c" else np.float64
            rtol = 2**-6 if want.dtype.name == "bfloat16" else 1e-3
            np.testing.assert_allclose(got.astype(wide), want.astype(wide), rtol, 1e-7)


@pytest.mark.parametrize("folder", list(cases()))
def test_conforms(folder, tmp_path):
    data = folder / "test_data_set_0"
    command = [PROGRAM, "run", folder / "model.onnx", "--inputs", data, "--save-outputs", f"{tmp_path}/"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert done.returncode == 0, done.stderr
    for i, output in enumerate(onnx.load(folder / "model.onnx").graph.output):
        message, read = READERS[output.type.WhichOneof("value")]
        assert_same(*(read(message.FromString((place / f"output_{i}.pb").read_bytes())) for place in (tmp_path, data)))
