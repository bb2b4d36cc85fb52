"""The package on ONNX models and arrays."""

import json
import math
import os
import signal
import subprocess
import sys
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import onnx
import pytest
from small_models import X, attention, attention_tensors, endless, parse

import graphstep


@pytest.mark.parametrize("inputs", [{"x": X}, (X,), X, X.astype(np.float64), np.asfortranarray(X), None])
def test_a_fault_is_blamed_whatever_form_the_inputs_take(inputs):
    report = graphstep.diff(attention(), attention(axis=1), inputs)
    assert (report.verdict, report.cause, report.culprit.b) == ("diverge", "fault", ["/attn/Softmax"])
    assert "axis" in report.culprit.reason
    assert not report


def test_a_side_may_be_a_path_bytes_or_a_proto(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    onnx.save(attention(), "-déjà vu.onnx")
    for side in ("-déjà vu.onnx", tmp_path / "-déjà vu.onnx", attention().SerializeToString()):
        report = graphstep.assert_match(side, attention(), (X,))
        assert report and report.culprit is None


def test_assert_match_gives_the_verdict_the_node_and_the_reason():
    with pytest.raises(AssertionError, match=r"diverge: .*/attn/Softmax: axis is"):
        graphstep.assert_match(attention(), attention(axis=1), (X,))


def test_assert_match_does_not_pass_what_is_inconclusive():
    model = parse("g (float[2] x) => (float[2] y) { y = Log(x) }")
    with pytest.raises(AssertionError, match="inconclusive"):
        graphstep.assert_match(model, model, {"x": [1.0, -1.0]})


def test_a_dict_is_the_dump_of_another_runtime():
    graphstep.assert_match(attention(), attention_tensors(), {"x": X})
    graphstep.assert_match(attention(), [attention_tensors()["y"]], {"x": X})
    assert not graphstep.diff(attention(), [attention_tensors()["y"] * 1.01], {"x": X})
    wrong = attention_tensors() | {"shares": attention_tensors()["shares"] * 2, "y": attention_tensors()["y"] * 2}
    assert graphstep.diff(attention(), wrong | {"x": X}).culprit.a == ["/attn/Softmax"]
    assert graphstep.diff(wrong, attention(), (X,)).culprit.b == ["/attn/Softmax"]


def test_an_iterable_is_a_set_of_samples_and_one_bad_sample_is_found():
    a = parse("g (float[n] x) => (float[n] y) { [f] y = Identity(x) }")
    b = parse("g (float[n] x) => (float[n] y) <float top = {100}> { [f] y = Min(x, top) }")
    samples = (np.linspace(0, 1000 if index == 11 else 1, 5 + index, dtype=np.float32) for index in range(14))
    report = graphstep.diff(a, b, samples)
    assert (report.verdict, len(report.samples), report.samples[0].name) == ("diverge", 14, "#11")


def test_a_sample_that_was_not_compared_fails_the_assertion():
    with pytest.raises(AssertionError, match="not every sample(.|\n)*#1"):
        graphstep.assert_match(attention(), attention(), [X, X[:, :3], X])


def test_no_samples_are_an_error_and_not_a_reason_to_generate_some():
    with pytest.raises(ValueError, match="no sample"):
        graphstep.diff(attention(), attention(), iter([]))


def test_an_input_that_is_left_out_is_a_warning():
    model = parse("g (float[3] x, float[3] mask) => (float[3] y) { y = Mul(x, mask) }")
    with pytest.warns(UserWarning, match="no value is given for mask"):
        graphstep.diff(model, model, {"x": np.ones(3), "maks": np.ones(3)})


def test_numbers_are_floats_and_names_stay_strings():
    a = parse("g (float[3] x) => (float[3] NaN) { NaN = Relu(x) }")
    (pair,) = [pair for pair in graphstep.diff(a, a, (np.arange(3.0),)).pairs if pair.is_output]
    assert (pair.a, pair.local_db, pair.total_error) == ("NaN", math.inf, 0)


def test_options_become_flags(tmp_path):
    a = parse("g (float[n] x) => (float[n] y, float[n] z) { y = Relu(x) z = Neg(x) }")
    b = parse("g (float[n] x) => (float[n] out) <float tiny = {0.001}> { r = Relu(x) out = Add(r, tiny) }")
    options = {"outputs": ["y"], "map": {"y": "out"}, "dims": {"n": 7}, "save_inputs": tmp_path / "fed.npz"}
    assert not graphstep.diff(a, b, **options, atol=0.0001)
    assert graphstep.diff(a, b, **options, atol=0.01, html=tmp_path / "page.html")
    assert np.load(tmp_path / "fed.npz")["x"].shape == (7,)
    assert "<h1>" in (tmp_path / "page.html").read_text()
    with pytest.raises(TypeError, match="no option 'rtoll'"):
        graphstep.diff(a, b, rtoll=1)


def test_run_gives_the_outputs_and_the_tensors_that_are_asked_for():
    wanted = attention_tensors()
    result = graphstep.run(attention(), {"x": X}, tensors="*/Softmax*")
    assert (list(result.outputs), list(result.tensors), result.stop.reason) == (["y"], ["shares"], "finished")
    np.testing.assert_allclose(result.outputs["y"], wanted["y"], atol=1e-5)
    np.testing.assert_allclose(result.tensors["shares"], wanted["shares"], atol=1e-5)
    assert set(graphstep.run(attention(), X, tensors=["x", "sc*"]).tensors) == {"x", "scores"}
    assert graphstep.run(attention(), X).tensors == {}
    with pytest.raises(graphstep.GraphstepError, match="matches 'shars'.*shares"):
        graphstep.run(attention(), X, tensors="shars")


def test_run_stops_at_a_nan_with_the_tensors_so_far():
    model = parse("g (float[2] file) => (float[2] y) { [log] l = Log(file) y = Neg(l) }")
    result = graphstep.run(model, {"file": [1.0, -1.0]}, tensors="*", break_on="nan")
    assert (result.stop.reason, result.stop.node, result.outputs) == ("nan", "log", {})
    np.testing.assert_array_equal(result.tensors["l"], [0, np.nan])


def test_strings_go_in_and_out():
    model = parse("g (string[2] words) => (string[2] y) { y = Identity(words) }")
    assert graphstep.run(model, (np.array(["né", "b"], object),)).outputs["y"].tolist() == ["né", "b"]


@pytest.mark.parametrize(
    ("model", "inputs", "message"),
    [
        ("absent.onnx", None, "absent.onnx"),
        (attention(), (X[0, 0],), "the input 'x' wants"),
        (parse("g (float[1] x) => (float[1] y) { y = custom.Odd(x) }"), None, "^model.onnx has 1 unsupported"),
        (parse("g (float[2] x, int64[1] i) => (float[1] y) { y = Gather(x, i) }"), ([1.0, 2.0], [9]), "index 9"),
    ],
)
def test_errors_are_exceptions_with_the_programs_message(model, inputs, message):
    with pytest.raises(graphstep.GraphstepError, match=message):
        graphstep.run(model, inputs)


def test_what_is_no_side_or_no_array_is_named():
    with pytest.raises(TypeError, match="not a int"):
        graphstep.diff(3, attention())
    with pytest.raises(TypeError, match="'x' is a NoneType"):
        graphstep.run(attention(), {"x": None})


def test_repair_writes_a_model_that_matches(tmp_path):
    report = graphstep.repair(attention(), attention(axis=1), (X,), tmp_path / "fixed.onnx")
    assert (report.outcome, report.widened) == ("repaired", ["/attn/Softmax"])
    assert report.before[0].relative_error > 0.1 > 1e-6 > report.after[0].relative_error
    np.testing.assert_allclose(
        graphstep.run(tmp_path / "fixed.onnx", X).outputs["y"], attention_tensors()["y"], atol=1e-5
    )
    assert "/attn/Softmax" in report._repr_html_()


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += data


def test_a_notebook_shows_names_as_text():
    name = "<b1>&amp;"
    report = Page(graphstep.diff(attention(name=name), attention(1, name), X)._repr_html_())
    assert "diverge" in report.text and name in report.text
    assert "svg" in report.tags and "b1" not in report.tags
    model = attention()
    model.graph.input[0].name = model.graph.node[0].input[0] = model.graph.node[2].input[1] = name
    graph = graphstep.graph(model)
    assert (graph.node_count, graph.inputs) == (3, {name: "f32[batch,4,6]"})
    assert "sans-serif" in graph.svg
    picture = Page(graph._repr_html_())
    assert "Softmax" in picture.text and name in picture.text and "b1" not in picture.tags


def test_progress_reaches_a_listener_and_its_exception_stops_the_work():
    def listen(stage, fraction):
        assert stage and 0 <= fraction <= 1
        raise LookupError

    with pytest.raises(LookupError):
        graphstep.run(endless(), progress=listen)


@pytest.mark.parametrize("to_group", [False, True])
def test_ctrl_c_stops_the_program(to_group):
    script = """
import graphstep, signal, small_models
signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job starts with it ignored.
try:
    graphstep.run(small_models.endless(), progress=lambda *_: print(flush=True))
except KeyboardInterrupt:
    raise SystemExit(42)
"""
    command = [sys.executable, "-c", script]
    with subprocess.Popen(command, cwd=Path(__file__).parent, stdout=subprocess.PIPE, start_new_session=True) as python:
        python.stdout.readline()
        (os.killpg if to_group else os.kill)(python.pid, signal.SIGINT)
        assert python.wait(60) == 42
    with pytest.raises(ProcessLookupError):
        os.killpg(python.pid, 0)


def test_the_onnxruntime_of_this_environment_is_found(tmp_path):
    import onnxruntime

    if not list(Path(onnxruntime.__file__).parent.glob("capi/libonnxruntime.so*")):
        pytest.skip("this build of onnxruntime holds no library")
    report = graphstep.assert_match(attention(), attention(), X, engine_b="onnxruntime")
    assert report.json["engines"]["b"] == f"ONNX Runtime {onnxruntime.__version__}"
    onnx.save(attention(), tmp_path / "model.onnx")
    command = [sys.executable, "-m", "graphstep", "run", tmp_path / "model.onnx", "--engine", "onnxruntime", "--json"]
    assert json.loads(subprocess.check_output(command))["engine"] == f"ONNX Runtime {onnxruntime.__version__}"


def test_openvino_is_found_and_its_models_are_sides():
    openvino = pytest.importorskip("openvino")
    converted = openvino.Core().read_model(attention(axis=1).SerializeToString())
    assert graphstep.diff(attention(), converted, X).culprit.a == ["/attn/Softmax"]
    assert graphstep.run(converted, X, engine="openvino").outputs["y"].shape == X.shape


def test_tables_are_ready_for_pandas():
    pandas = pytest.importorskip("pandas")
    table = pandas.DataFrame(graphstep.diff(attention(), attention(axis=1), X).pairs)
    assert table.total_error.dtype == float
    assert table[table.status == "culprit"].b.tolist() == ["shares"]


def test_show_says_when_there_is_no_display(monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    with pytest.raises(graphstep.GraphstepError, match="no display"):
        graphstep.show(attention(), attention(), X)


def test_the_variable_may_name_the_wheels_own_command(monkeypatch):
    command = Path(sys.executable).with_name("graphstep")
    if not command.exists():
        pytest.skip("the wheel is not installed")
    monkeypatch.setenv("GRAPHSTEP", str(command))
    assert subprocess.check_output([command, "--version"], timeout=60).startswith(b"graphstep ")


def test_importing_brings_no_other_library():
    script = "import sys, graphstep; print(*{'onnx', 'torch', 'google', 'onnxruntime'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""
