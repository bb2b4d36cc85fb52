"""Traces, their schema, and reproducers."""

from pathlib import Path

import jsonschema
import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import numpy_helper
from program import DOUBLING_LOOP, feed, graphstep, parse, report, save, strict_json

ROOT = Path(__file__).parents[2]
SCHEMA = strict_json((ROOT / "resources/trace.schema.json").read_text())
X = np.float32([1, 2, 3])
LOG = "g (float[3] x) => (float[3] y) <float two = {2}> { [sub] d = Sub(x, two)  [log] l = Log(d)  [neg] y = Neg(l) }"


def traced(folder, model, *options, code=0, x=X):
    graphstep("run", save(folder, model), *feed(folder, x=x), "--trace", folder / "t.json", *options, code=code)
    trace = strict_json((folder / "t.json").read_text())
    jsonschema.validate(trace, SCHEMA)
    return trace


def test_a_loop_has_a_step_for_each_iteration(tmp_path):
    trace = traced(tmp_path, DOUBLING_LOOP)
    sums = [
        (s["frames"][0]["iteration"], s["outputs"][0]["stats"]["max"]) for s in trace["steps"] if s["node"] == "add"
    ]
    assert sums == list(enumerate([9, 21, 45, 93, 189]))
    assert (trace["steps"][-1]["node"], trace["stop"]) == ("loop", {"reason": "finished", "node": None})


def test_statistics_are_numpys(tmp_path):
    x = np.random.default_rng(0).normal(1000, 2, 100_000).astype(np.float32)
    x[[5, 70_000]], x[9], x[11:14] = np.nan, -np.inf, 0
    stats = traced(tmp_path, "g (float[N] x) => (float[N] y) { y = Identity(x) }", x=x)["steps"][0]["outputs"][0][
        "stats"
    ]
    finite = x[np.isfinite(x)].astype(np.float64)
    wanted = {"min": finite.min(), "max": finite.max(), "mean": finite.mean(), "std": finite.std()}
    assert stats == pytest.approx({**wanted, "nan": 2, "inf": 1, "zeros": 3}, rel=1e-6)


@pytest.mark.parametrize(
    ("rule", "reason", "node", "words"),
    [
        ("nan", "nan", "log", "Log of -1 at [0]"),
        ("inf", "inf", "log", "Log of 0 at [1]"),
        ("min < 0", "breakpoint", "sub", "'d'"),
    ],
)
def test_break_on(tmp_path, rule, reason, node, words):
    trace = traced(tmp_path, LOG, "--break-on", rule, code=1)
    assert (trace["stop"]["reason"], trace["stop"]["node"], trace["steps"][-1]["node"]) == (reason, node, node)
    assert words in trace["stop"]["message"]


def test_a_failing_node_still_leaves_a_trace(tmp_path):
    trace = traced(
        tmp_path, "g (float[N] x) => (float y) <int64 i = {7}> { a = Neg(x)  [pick] y = Gather(a, i) }", code=1
    )
    assert (len(trace["steps"]), trace["stop"]["reason"], trace["stop"]["node"]) == (1, "error", "pick")
    assert "7" in trace["stop"]["message"] and "[-3, 2]" in trace["stop"]["message"]


def test_names_stay_text(tmp_path):
    model = parse(LOG)
    model.graph.node[0].name = '"<b>\\\n\x1b[31m'
    assert traced(tmp_path, model)["steps"][0]["node"] == model.graph.node[0].name
    assert "\x1b" not in graphstep("debug", tmp_path / "model.onnx", stdin="where\n").stdout


def test_filters_and_tensors(tmp_path):
    trace = traced(tmp_path, DOUBLING_LOOP, "--trace-op", "Mu*", "--trace-tensors")
    tensors = np.load(tmp_path / trace["tensors"])
    assert [tensors[step["outputs"][0]["key"]][0] for step in trace["steps"]] == [2, 6, 14, 30, 62]


def test_chrome_format_nests_bodies_in_their_node(tmp_path):
    graphstep("run", save(tmp_path, DOUBLING_LOOP), "--trace", tmp_path / "t.json", "--trace-format", "chrome")
    *inner, loop = strict_json((tmp_path / "t.json").read_text())["traceEvents"]
    assert len(inner) == 15 and {event["ph"] for event in inner} == {"X"}
    assert (loop["ts"], loop["dur"]) == (0, pytest.approx(sum(event["dur"] for event in inner)))


def test_a_stored_trace_of_each_version_opens(tmp_path):
    fixture = ROOT / "tests/fixtures/trace-1/loop.json"
    jsonschema.validate(strict_json(fixture.read_text()), SCHEMA)
    result = report("diff", save(tmp_path, DOUBLING_LOOP), fixture)
    assert result["verdict"] == "match" and sum(pair["a"] == "sum" for pair in result["pairs"]) == 5


@pytest.mark.parametrize(
    ("options", "ops", "wanted"),
    [(["--node", "mul", "--to", "add", "--iteration", 2], ["Mul", "Add"], 15), (["--node", "loop"], ["Loop"], 63)],
)
def test_a_reproducer_runs_in_onnx_runtime(tmp_path, options, ops, wanted):
    graphstep("extract", save(tmp_path, DOUBLING_LOOP), *feed(tmp_path, x=X), *options, "-o", tmp_path / "r")
    model = onnx.load(tmp_path / "r/model.onnx")
    onnx.checker.check_model(model, full_check=True)
    files = {path.stem: onnx.load_tensor(path) for path in (tmp_path / "r/test_data_set_0").iterdir()}
    inputs = {tensor.name: numpy_helper.to_array(tensor) for stem, tensor in files.items() if stem.startswith("input")}
    assert [node.op_type for node in model.graph.node] == ops
    np.testing.assert_array_equal(
        onnxruntime.InferenceSession(model.SerializeToString()).run(None, inputs)[0], X * wanted
    )
    np.testing.assert_array_equal(numpy_helper.to_array(files["output_0"]), X * wanted)


def test_a_trace_with_a_fraction_for_an_extent_is_refused(tmp_path):
    model, trace = save(tmp_path, DOUBLING_LOOP), tmp_path / "t.json"
    graphstep("run", model, "--trace", trace)
    trace.write_text(trace.read_text().replace('"shape":[3]', '"shape":[1e30]'))
    assert "a whole number is expected" in graphstep("diff", model, trace, code=2).stderr
