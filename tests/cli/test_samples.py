"""`--samples`, for `graphstep diff` and `graphstep run`."""

import json
import signal
import subprocess

import numpy as np
import pytest
from program import PROGRAM, graphstep, onnxruntime_tensors, parse, report, save
from test_interruptions import PIPES, is_busy, wait_until

CLIPPED = (
    "g (float[batch,8] x) => (float[batch,8] y) <float low = {0}, float high = {6}> { [act] y = Clip(x, low, high) }"
)
UNCLIPPED = "g (float[batch,8] x) => (float[batch,8] y) { [act] y = Relu(x) }"
SMOOTH = "g (float[batch,8] x) => (float[batch,8] y) { y = Tanh(x) }"
ROUNDED = """g (float[batch,8] x) => (float[batch,8] y) <float s = {%g}, int8 z = {0}> {
    [q] c = QuantizeLinear(x, s, z) [dq] d = DequantizeLinear(c, s, z) y = Tanh(d) }"""


def samples(count=12, rows=16):
    return np.random.default_rng(0).standard_normal((count, rows, 8), np.float32)


def in_folder(folder, stack):
    (folder / "set").mkdir()
    for index, x in enumerate(stack):
        np.savez(folder / "set" / f"s{index}.npz", x=x)
    return folder / "set"


def diff(folder, a, b, path, code=0):
    return report("diff", save(folder, a, "a.onnx"), save(folder, b, "b.onnx"), "--samples", path, code=code)


@pytest.mark.parametrize("write", [None, np.savez, np.savez_compressed])
def test_one_bad_sample_diverges(tmp_path, write):
    stack = samples()
    stack[10] *= 20
    if write:
        write(tmp_path / "stack.npz", x=stack)
    result = diff(tmp_path, CLIPPED, UNCLIPPED, tmp_path / "stack.npz" if write else in_folder(tmp_path, stack), 1)
    assert (result["samples"]["count"], result["samples"]["worst"]) == (12, "#10" if write else "s10.npz")
    assert result["culprit"]["b"] == ["act"]


def test_the_figures_are_those_of_a_real_runtime_over_the_set(tmp_path):
    stack, b = samples(), ROUNDED % 0.04
    result = diff(tmp_path, SMOOTH, b, in_folder(tmp_path, stack))
    want, got = (np.stack([onnxruntime_tensors(parse(m), {"x": x})["y"] for x in stack]) for m in (SMOOTH, b))
    errors = np.linalg.norm(got - want, axis=(1, 2)) / np.linalg.norm(want, axis=(1, 2))
    (output,), (spread,) = result["outputs"], result["samples"]["outputs"]
    assert output["relative_error"] == pytest.approx(np.linalg.norm(got - want) / np.linalg.norm(want), rel=1e-3)
    assert output["top1_agreement"] == pytest.approx((got.argmax(-1) == want.argmax(-1)).mean())
    assert [spread["relative_error"][key] for key in ("min", "max")] == pytest.approx(
        [errors.min(), errors.max()], 1e-3
    )
    assert [sample["name"] for sample in result["samples"]["each"]] == [f"s{i}.npz" for i in np.argsort(-errors)]


def test_a_range_is_blamed_if_it_clips_most_samples_and_not_one(tmp_path):
    linear = SMOOTH.replace("Tanh", "Neg"), ROUNDED.replace("Tanh", "Neg") % 0.03
    stack = samples()
    stack[3] *= 3
    np.savez(tmp_path / "one.npz", x=stack)
    np.savez(tmp_path / "all.npz", x=samples() * 3)
    assert diff(tmp_path, *linear, tmp_path / "one.npz")["samples"]["worst"] == "#3"
    assert "clips" in diff(tmp_path, *linear, tmp_path / "all.npz", 1)["culprit"]["reason"]


def test_samples_that_do_not_fit_are_named_and_the_rest_go_on(tmp_path):
    folder = in_folder(tmp_path, samples(3))
    np.savez(folder / "a wide.npz", x=np.ones((2, 9), np.float32))
    (folder / "cut.npz").write_bytes((folder / "s0.npz").read_bytes()[:100])
    (folder / "labels.txt").write_text("cat")
    (folder / ".DS_Store").write_text("")
    model = save(tmp_path, SMOOTH)
    for result in (diff(tmp_path, SMOOTH, SMOOTH, folder), report("run", model, "--samples", folder)):
        assert result["samples"]["count"] == 3
        assert [sample["name"] for sample in result["samples"]["skipped"]] == ["a wide.npz", "cut.npz", "labels.txt"]


def test_a_set_with_no_sample_that_fits_is_an_error(tmp_path):
    folder, model = in_folder(tmp_path, np.ones((2, 2, 9), np.float32)), save(tmp_path, SMOOTH)
    assert "no sample can be used, of 2" in graphstep("diff", model, model, "--samples", folder, code=2).stderr
    np.savez(tmp_path / "uneven.npz", x=samples(3), z=np.ones(2))
    assert "not stacked" in graphstep("run", model, "--samples", tmp_path / "uneven.npz", code=2).stderr


def test_run_gives_ranges_and_the_first_nan(tmp_path):
    stack = np.abs(samples()) + 1
    stack[[7, 11], 0, 0] = -1
    model = save(tmp_path, "g (float[batch,8] x) => (float[batch,8] y) { [log] l = Log(x) y = Neg(l) }")
    result = report("run", model, "--samples", in_folder(tmp_path, stack))
    assert (result["first_nan"]["sample"], result["first_nan"]["node"]) == ("s7.npz", "log")
    logs = next(tensor for tensor in result["tensors"] if tensor["name"] == "l")
    valid = np.log(stack[stack > 0])
    assert (logs["min"], logs["max"], logs["nan"]) == pytest.approx((valid.min(), valid.max(), 2), rel=1e-5)
    assert report("run", model, "--samples", tmp_path / "set", "--break-on", "nan", code=1)["samples"]["count"] == 8


def test_ctrl_c_gives_the_report_so_far(tmp_path):
    np.savez(tmp_path / "many.npz", x=np.ones((1_000_000, 1, 8), np.float32))
    model = save(tmp_path, SMOOTH)
    process = subprocess.Popen([PROGRAM, "diff", model, model, "--samples", tmp_path / "many.npz", "--json"], **PIPES)
    wait_until(lambda: is_busy(process.pid))
    process.send_signal(signal.SIGINT)
    result = json.loads(process.communicate()[0])
    assert (process.returncode, result["verdict"], result["interrupted"]) == (130, "inconclusive", True)
    assert 0 < result["samples"]["count"] < 1_000_000
