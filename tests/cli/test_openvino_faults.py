"""A faulty OpenVINO IR gets a diagnostic that names the layer, and is still drawn."""

import json
import subprocess

import pytest
from onnx_nodes import PROGRAM

MODEL = """<net name="sum" version="11"><layers>
<layer id="0" name="x" type="Parameter" version="opset1"><data shape="2" element_type="f32"/>
  <output><port id="0"/></output></layer>
<layer id="1" name="bias" type="Const" version="opset1"><data element_type="f32" shape="2" offset="0" size="8"/>
  <output><port id="0"/></output></layer>
<layer id="2" name="add" type="Add" version="opset1">
  <input><port id="0"/><port id="1"/></input><output><port id="2"/></output></layer>
<layer id="3" name="relu" type="ReLU" version="opset1">
  <input><port id="0"/></input><output><port id="1"/></output></layer>
<layer id="4" name="y" type="Result" version="opset1"><input><port id="0"/></input></layer>
</layers><edges>
<edge from-layer="0" from-port="0" to-layer="2" to-port="0"/>
<edge from-layer="1" from-port="0" to-layer="2" to-port="1"/>
<edge from-layer="2" from-port="2" to-layer="3" to-port="0"/>
<edge from-layer="3" from-port="1" to-layer="4" to-port="0"/>
</edges></net>
"""
FAULTS = {
    "missing port": ('to-port="1"', 'to-port="9"', {"add"}),
    "cycle": ('from-layer="1" from-port="0"', 'from-layer="3" from-port="1"', {"add", "relu"}),
    "beyond the bin": ('offset="0"', 'offset="4"', {"bias"}),
    "size against shape": ('size="8"', 'size="4"', {"bias"}),
}


def graphstep(*arguments):
    return subprocess.run([PROGRAM, *arguments], capture_output=True, text=True, timeout=60)


@pytest.mark.parametrize("fault", FAULTS)
def test_is_named_and_drawn(fault, tmp_path):
    sound, faulty, layers = FAULTS[fault]
    model, drawing = tmp_path / "model.xml", tmp_path / "drawing.json"
    model.write_text(MODEL.replace(sound, faulty))
    model.with_suffix(".bin").write_bytes(bytes(8))

    checked = graphstep("check", model, "--json")
    assert checked.returncode == 1
    assert {diagnostic["node"] for diagnostic in json.loads(checked.stdout)["diagnostics"]} <= layers
    assert graphstep("run", model).returncode in (1, 2)
    assert graphstep("render", model, "-o", drawing).returncode == 0
    assert {"add", "relu"} <= {node["name"] for node in json.loads(drawing.read_text())["nodes"]}
