"""What graphstep does not read stops a run, unless the run is lenient. test_dialects tries every operator."""

import json

import numpy as np
import onnx
import pytest
import test_hidet
import test_tosa
from onnx import helper
from program import graphstep, outputs_of, parse, report, save
from test_openvino_faults import MODEL as IR

NEGATION = "g (float[2] x) => (float[2] y) { [keep] a = Identity(x)  [flip] y = Neg(a) }"


def refused(folder, path, words):
    """Checks every command, and gives the names of the steps that a lenient run marks."""
    checked = json.loads(graphstep("info", path, "--json").stdout)
    assert not checked["runnable"] and any(words in entry["message"] for entry in checked["diagnostics"])
    message = graphstep("run", path, code=2).stderr
    assert words in message and "--lenient" in message
    assert words in graphstep("run", path, "--lenient", "--trace", folder / "t.json").stderr
    steps = json.loads((folder / "t.json").read_text())["steps"]
    return [step["node"] for step in steps if any(words in part for part in step.get("ignored", []))]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda node: node.attribute.append(helper.make_attribute("twice", 1)), "the attribute twice=1 of Neg-17"),
        (lambda node: node.attribute.append(helper.make_attribute("g", onnx.GraphProto(name="b"))), "the graph g"),
        (lambda node: node.attribute.add(name="kinds", type=onnx.AttributeProto.TYPE_PROTOS), "the attribute kinds"),
        (lambda node: node.input.append("x"), "input 1 of Neg-17"),
        (lambda node: node.MergeFromString(b"\xf8\x01\x01"), "protobuf field 31"),
    ],
)
def test_parts_of_an_onnx_node(tmp_path, change, words):
    model = parse(NEGATION)
    change(model.graph.node[1])
    assert refused(tmp_path, save(tmp_path, model), words) == ["flip"]


def test_a_newer_operator_set(tmp_path):
    path = save(tmp_path, parse(NEGATION, 30))
    assert refused(tmp_path, path, "operator set 30, which is newer than 29") == ["keep", "flip"]
    assert "operator set 30" in graphstep("check", path).stdout


def test_an_attribute_of_another_version(tmp_path):
    path = save(tmp_path, "g (float[2,2] x, float[2] b) => (float[2,2] y) { [add] y = Add<axis = 0>(x, b) }")
    assert refused(tmp_path, path, "axis=0 of Add-17") == ["add"]


def test_a_node_inside_a_body_and_a_constant(tmp_path):
    branch = "b () => (float r) { [inner] r = Constant<value_float = 2.0, scale = 3>() }"
    other = "c () => (float s) { s = Constant<value_float = 1.0>() }"
    path = save(
        tmp_path, f"g () => (float y) <bool c = {{1}}> {{ y = If(c) <then_branch = {branch}, else_branch = {other}> }}"
    )
    assert refused(tmp_path, path, "scale=3") == ["inner"]
    assert outputs_of(tmp_path, path, "--lenient")["y"] == 2


def test_an_attribute_that_is_harmless_at_one_value(tmp_path):
    def model(packed):
        graph = f"""g (float[1,16] a, uint8[1,1,8] b, float[1] s) => (float[1,1] y) {{
            [product] y = com.microsoft.MatMulNBits
                <K = 16, N = 1, block_size = 16, weight_prepacked = {packed}>(a, b, s) }}"""
        made = parse(graph)
        made.opset_import.append(helper.make_opsetid("com.microsoft", 1))
        return save(tmp_path, made)

    assert report("run", model(0))["ignored"] == []
    assert refused(tmp_path, model(1), "weight_prepacked=1") == ["product"]


def test_the_debug_prompt_stops_at_the_node(tmp_path):
    path = save(tmp_path, NEGATION.replace("Neg(", "Neg<twice = 1>("))
    done = graphstep("debug", path, stdin="continue\n")
    assert "flip (onnx Neg-17): graphstep does not read the attribute twice=1" in done.stdout + done.stderr
    assert "Finished" in graphstep("debug", path, "--lenient", stdin="continue\n").stdout


def ir(folder, old="", new="", weights=bytes(8)):
    assert old in IR
    (folder / "model.xml").write_text(IR.replace(old, new, 1))
    (folder / "model.bin").write_bytes(weights)
    return folder / "model.xml"


@pytest.mark.parametrize(
    ("old", "new", "words", "marked"),
    [
        ('"ReLU" version="opset1">', '"ReLU" version="opset1"><data slope="2"/>', "slope=2 of ReLU-1", 1),
        ('"ReLU" version="opset1">', '"ReLU" version="opset1"><fused/>', "the element <fused> in ReLU", 1),
        ('"ReLU" version="opset1"', '"ReLU" version="opset99"', "operator set 99", 1),
        ('<port id="2"/>', '<port id="2" scale="2"/>', "the attribute scale of <port> in Add", 1),
        ('shape="2" element_type', 'offset="1" shape="2" element_type', "the attribute offset of Parameter", 3),
        ("<layers>", "<post-process/><layers>", "the element <post-process>", 3),
        ('version="11"', 'version="12"', "IR v12", 3),
    ],
)
def test_parts_of_an_ir(tmp_path, old, new, words, marked):
    assert len(refused(tmp_path, ir(tmp_path, old, new), words)) == marked


def test_parts_of_a_tosa_graph(tmp_path):
    x = np.int32([-1])
    assert refused(tmp_path, test_tosa.single(tmp_path, "ABS", x, x, twice=True), "twice=true of ABS") == ["ABS#0"]
    surplus = test_tosa.block("main", ["x"], ["y"], [test_tosa.operator("ABS", ["x", "none"], ["y"])], {"x": x, "y": x})
    assert refused(tmp_path, test_tosa.save(tmp_path, surplus), "input 1 of ABS") == ["ABS#0"]
    plain = test_tosa.block("main", ["x"], ["y"], [test_tosa.operator("ABS", ["x"], ["y"])], {"x": x, "y": x})
    assert refused(tmp_path, test_tosa.save(tmp_path, plain, minor=2), "TOSA 1.2.0") == ["ABS#0"]
    plain["blocks"][0]["tensors"][0]["strides"] = [2]
    assert refused(tmp_path, test_tosa.save(tmp_path, plain), "the field strides of a tensor") == ["ABS#0"]


def test_an_attribute_of_a_hidet_kernel(tmp_path):
    path, *_ = test_hidet.export(tmp_path, "Relu", [2, 6], [], {"slope": "2"})
    assert refused(tmp_path, path, "slope=2 of Relu") == ["0_Relu"]


def test_a_lenient_diff_is_never_a_match(tmp_path):
    plain = save(tmp_path, NEGATION, "plain.onnx")
    odd = save(tmp_path, NEGATION.replace("Neg(", "Neg<twice = 1>("), "odd.onnx")
    graphstep("run", odd, "--lenient", "--trace", tmp_path / "t.json")
    assert report("diff", plain, plain, "--lenient")["verdict"] == "match"
    assert "twice=1" in report("diff", plain, odd, code=3)["summary"]
    assert "A ran leniently" in report("diff", odd, plain, "--lenient", code=3)["summary"]
    assert "B ran leniently" in report("diff", plain, odd, "--lenient", code=3)["summary"]
    assert "B ran leniently" in report("diff", plain, tmp_path / "t.json", code=3)["summary"]
    wrong = save(tmp_path, NEGATION.replace("Neg(", "Exp<twice = 1>("), "wrong.onnx")
    assert report("diff", plain, wrong, "--lenient", code=1)["culprits"][0]["b"] == ["flip"]
