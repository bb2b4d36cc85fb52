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
