"""Names that look like markup, paths or formulas stay text in every export."""

import subprocess
import xml.etree.ElementTree as ElementTree

import numpy as np
import onnx
import pytest
from onnx import helper
from program import graphstep, report, strict_json

NAMES = ["BROKEN", "<b>x</b>", "../x", "=1+1", 'say "hi" \\', "it's &amp; </script>", "two\nlines\x1b[2J"]


@pytest.fixture
def model(tmp_path):
    """Each name is that of a node and of its output. The first is not UTF-8."""
    nodes = [helper.make_node("Neg", [a], [b], b) for a, b in zip(["x", *NAMES], NAMES, strict=False)]
    ports = [[helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [2])] for name in ("x", NAMES[-1])]
    proto = helper.make_model(helper.make_graph(nodes, NAMES[1], *ports), opset_imports=[helper.make_opsetid("", 17)])
    (tmp_path / "in").mkdir()
    (tmp_path / "in/m.onnx").write_bytes(proto.SerializeToString().replace(b"BROKEN", b"BR\xff\xc3EN"))
    return tmp_path / "in/m.onnx"


def test_traces_and_archives(model):
    trace = model.with_name("t.json")
    graphstep("run", model, "--trace", trace, "--trace-tensors")
    assert [step["node"] for step in strict_json(trace.read_text())["steps"]][1:] == NAMES[1:]
    assert len(np.load(trace.with_suffix(".npz"))) == len(NAMES) + 1
    assert report("diff", model, trace)["verdict"] == "match"


def test_the_terminal_gets_no_control_characters(model):
    for output in (graphstep("diff", model, model, "--verbose"), graphstep("debug", model, stdin="step\n" * 7)):
        assert "\x1b" not in output.stdout and "\ufffd" not in output.stdout and "<b>x</b>" in output.stdout


def test_pictures(model):
    svg, dot, layout = (model.with_name(f"graph.{kind}") for kind in ("svg", "dot", "json"))
    for path in (svg, dot, layout):
        graphstep("render", model, "-o", path)
    assert not [element for element in ElementTree.parse(svg).iter() if element.tag.endswith("}b")]
    drawn = subprocess.run(["dot", "-Tplain", dot], capture_output=True, text=True, check=True)
    assert drawn.stdout.count("\nedge ") == len(NAMES) + 1 and not drawn.stderr
    assert set(NAMES[1:]) <= {node["name"] for node in strict_json(layout.read_text())["nodes"]}


def test_a_reproducer_stays_in_its_folder(model):
    graphstep("extract", model, "--node", "../x", "-o", model.with_name("case"))
    assert [path.name for path in model.parents[1].iterdir()] == ["in"]
    assert sorted(path.name for path in model.parent.iterdir()) == ["case", "m.onnx"]
