"""Runs the built program, and writes the models that tests give it."""

import json
import subprocess

import numpy as np
import onnx
import onnx.parser
import onnxruntime
from onnx_nodes import PROGRAM

DOUBLING_LOOP = """
g (float[3] x) => (float[3] y) <int64 n = {5}, bool yes = {1}, float two = {2}> {
    [loop] y = Loop(n, yes, x) <body = b (int64 i, bool go, float[3] state) => (bool again, float[3] sum) {
        [keep] again = Identity(go)
        [mul] doubled = Mul(state, two)
        [add] sum = Add(doubled, x)
    }>
}"""


def graphstep(*arguments, code=0, stdin=""):
    command = [PROGRAM, *map(str, arguments)]
    done = subprocess.run(command, input=stdin, capture_output=True, text=True, errors="replace", timeout=120)
    assert done.returncode == code, done.stdout + done.stderr
    return done


def strict_json(text):
    def refuse(word):
        raise AssertionError(f"bare {word} in JSON")

    return json.loads(text, parse_constant=refuse)


def report(*arguments, code=0):
    return strict_json(graphstep(*arguments, "--json", code=code).stdout)


def source(graph, opset=17):
    return f'<ir_version: 8, opset_import: ["" : {opset}, "custom" : 1]>\n{graph}\n'


def parse(graph, opset=17):
    return onnx.parser.parse_model(source(graph, opset))


def save(folder, model, name="model.onnx"):
    onnx.save(parse(model) if isinstance(model, str) else model, folder / name)
    return folder / name


def save_ir(folder, layers, shape, **constants):
    """OpenVINO's b.xml. A layer is (name, type, opset, attributes, inputs), and gives floats of `shape`."""
    weights = b""
    for name, value in constants.items():
        place = f'offset="{len(weights)}" size="{value.nbytes}"'
        layers = [
            (name, "Const", 1, f'element_type="f32" shape="{",".join(map(str, value.shape))}" {place}', []),
            *layers,
        ]
        weights += value.tobytes()

    def port(number, source, names=""):
        dims = "".join(f"<dim>{extent}</dim>" for extent in (constants[source].shape if source in constants else shape))
        return f'<port id="{number}" precision="FP32" {names}>{dims}</port>'

    ids = {layer[0]: index for index, layer in enumerate(layers)}
    text, edges = "", ""
    for name, kind, opset, data, inputs in layers:
        output = "" if kind == "Result" else f"<output>{port(9, name, f'names={chr(34)}{name}{chr(34)}')}</output>"
        text += f'<layer id="{ids[name]}" name="{name}" type="{kind}" version="opset{opset}"><data {data}/>'
        text += f"<input>{''.join(port(i, source) for i, source in enumerate(inputs))}</input>{output}</layer>"
        for i, source in enumerate(inputs):
            edges += f'<edge from-layer="{ids[source]}" from-port="9" to-layer="{ids[name]}" to-port="{i}"/>'
    (folder / "b.xml").write_text(f'<net name="n" version="11"><layers>{text}</layers><edges>{edges}</edges></net>')
    (folder / "b.bin").write_bytes(weights)
    return folder / "b.xml"


def feed(folder, **arrays):
    np.savez(folder / "inputs.npz", **arrays)
    return ["--inputs", folder / "inputs.npz"]


def outputs_of(folder, *arguments):
    graphstep("run", *arguments, "--save-outputs", folder / "out.npz")
    return dict(np.load(folder / "out.npz"))


def onnxruntime_tensors(model, inputs):
    """Every tensor of the main graph, from ONNX Runtime without optimisations."""
    exposed = onnx.ModelProto.FromString(model.SerializeToString())
    known = {output.name for output in exposed.graph.output}
    for name in (name for node in exposed.graph.node for name in node.output if name not in known):
        exposed.graph.output.add(name=name)
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(exposed.SerializeToString(), options)
    return dict(zip([output.name for output in session.get_outputs()], session.run(None, inputs), strict=True))
