"""Real engines in a child process: sound, wrong, missing, crashing and hanging."""

import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import onnx
import pytest
from program import feed, graphstep, onnxruntime_tensors, outputs_of, parse, report, save

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "resources/examples"
ENGINES = ["onnxruntime", "openvino"]
X = np.random.default_rng(0).standard_normal((1, 2, 4, 4)).astype(np.float32)
CHAIN = """g (float[1,2,4,4] x) => (float[1,2,4,4] y) {
    [bend] t = Tanh(x)  [square] s = Mul(t, t)  [soft] y = Softmax(s) }"""
# ONNX Runtime 1.24 folds this Pad into the pool, which then ignores the zeros that should win at the border.
PAD_THEN_POOL = """g (float[1,2,4,4] x) => (float[1,2,4,4] y) <int64[8] pads = {0, 0, 1, 1, 0, 0, 1, 1}> {
    [size] a = Abs(x)  [below] n = Neg(a)  [pad] p = Pad(n, pads)
    [pool] m = MaxPool<kernel_shape = [3, 3]>(p)  [bend] t = Tanh(m)  [out] y = Add(t, x) }"""


@pytest.fixture(autouse=True)
def private_settings(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))


def fake_engine(folder, statement):
    """A library that carries out `statement` as soon as it is asked for its interface."""
    code = f'#include <cstdlib>\n#include <unistd.h>\nextern "C" void* OrtGetApiBase() {{ {statement}; return 0; }}'
    cache = (ROOT / "build/release/CMakeCache.txt").read_text().splitlines()
    compiler = next(line.split("=")[1] for line in cache if line.startswith("CMAKE_CXX_COMPILER:"))
    subprocess.run(
        [compiler, "-shared", "-fPIC", "-xc++", "-", "-o", folder / "fake.so"], input=code.encode(), check=True
    )
    return f"onnxruntime={folder / 'fake.so'}"


@pytest.mark.parametrize("engine", ENGINES)
def test_a_run_gives_the_engines_outputs_and_a_trace(tmp_path, engine):
    arguments = [save(tmp_path, CHAIN), *feed(tmp_path, x=X), "--engine", engine, "--trace", tmp_path / "t.json"]
    wanted = onnxruntime_tensors(parse(CHAIN), {"x": X})["y"]
    np.testing.assert_allclose(outputs_of(tmp_path, *arguments)["y"], wanted, atol=1e-6)
    trace = json.loads((tmp_path / "t.json").read_text())
    assert [step["node"] for step in trace["steps"]] == ["bend", "square", "soft"]
    assert trace["engine"].replace(" ", "").lower().startswith(engine)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("side", ["--engine-a", "--engine-b"])
def test_a_sound_engine_matches(engine, side):
    model = EXAMPLES / "residual_cnn.onnx"
    result = report("diff", model, model, side, engine)
    assert result["verdict"] == "match" and len(result["pairs"]) > 5


def test_a_fault_of_the_file_is_not_put_down_to_the_engine():
    models = EXAMPLES / "residual_cnn.onnx", EXAMPLES / "residual_cnn_converted.xml"
    alone = report("diff", *models, code=1)["culprit"]
    culprit = report("diff", *models, "--engine-a", "onnxruntime", "--engine-b", "openvino", code=1)["culprit"]
    assert set(alone["b"]) & set(culprit["b"]) and "engine" not in culprit["reason"]


def test_a_wrong_optimisation_is_bisected_to_its_nodes(tmp_path):
    model = save(tmp_path, PAD_THEN_POOL)
    culprit = report("diff", model, model, *feed(tmp_path, x=X), "--engine-b", "onnxruntime", code=1)["culprit"]
    assert culprit["b"] == ["pad", "pool"] and "graph optimisation" in culprit["reason"]
    said = graphstep("run", model, "--engine", "onnxruntime", "--trace", tmp_path / "t.json").stderr
    assert "exposing its tensors changes the outputs" in said


@pytest.mark.parametrize(
    ("statement", "words"), [("abort()", "crashes (Aborted)"), ("sleep(100)", "no answer within 1 s")]
)
def test_a_crash_or_a_hang_is_a_finding(tmp_path, statement, words):
    model, engine = save(tmp_path, CHAIN), fake_engine(tmp_path, statement)
    assert words in report("diff", model, model, "--engine-b", engine, "--engine-timeout", 1, code=1)["summary"]
    done = graphstep("run", model, "--engine", engine, "--engine-timeout", 1, code=1)
    assert words in done.stdout + done.stderr


def test_a_refusal_is_no_match(tmp_path):
    model = save(tmp_path, "g (bfloat16[2] x) => (bfloat16[2] y) { y = Erf(x) }")
    assert "refuses the model" in report("diff", model, model, "--engine-b", "onnxruntime", code=3)["summary"]


def test_a_missing_engine_says_how_to_add_one(tmp_path):
    model = save(tmp_path, CHAIN)
    assert "pip install openvino" in graphstep("run", model, "--engine", f"openvino={tmp_path}", code=2).stderr
    assert (
        "runs ONNX" in graphstep("run", EXAMPLES / "residual_cnn_converted.xml", "--engine", ENGINES[0], code=2).stderr
    )


def test_the_stored_setting_of_each_version_chooses_the_library(tmp_path):
    shutil.copytree(ROOT / "tests/fixtures/engines-1", tmp_path / "graphstep")
    assert "/opt/my-build/" in graphstep("run", save(tmp_path, CHAIN), "--engine", "onnxruntime", code=2).stderr


@pytest.mark.parametrize("case", ["FLOAT_to_UINT2", "INT4_to_FLOAT", "FLOAT_to_INT4", "FLOAT_to_FLOAT8E5M2"])
def test_narrow_types_pass_to_and_from_the_engine(case):
    folder = Path(onnx.__file__).parent / f"backend/test/data/node/test_cast_{case}"
    model = folder / "model.onnx"
    # The float case holds a NaN, and a NaN on both sides is no match.
    feeds, code = ["--inputs", folder / "test_data_set_0"], 3 * ("FLOAT8" in case)
    result = report("diff", model, model, *feeds, "--engine-b", "onnxruntime", code=code)
    assert [output["relative_error"] for output in result["outputs"]] == [0]


def test_random_numbers_are_named_as_the_reason(tmp_path):
    model = save(tmp_path, "g (float[9] x) => (float[9] y) { y = RandomNormalLike(x) }")
    assert "draws random numbers" in report("diff", model, model, "--engine-b", "onnxruntime", code=3)["summary"]
