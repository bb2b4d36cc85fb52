"""ONNX models for the package's tests."""

import numpy as np
import onnx
import onnx.parser

RANDOM = np.random.default_rng(0)
WEIGHT = RANDOM.standard_normal((6, 6), np.float32)
X = RANDOM.standard_normal((2, 4, 6), np.float32)


def parse(graph):
    return onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["" : 17, "custom" : 1]>\n{graph}')


def attention(axis=-1, name="/attn/Softmax"):
    model = parse(f"""g (float[batch, 4, 6] x) => (float[batch, 4, 6] y) {{
        [project] scores = MatMul(x, w)
        [softmax] shares = Softmax<axis = {axis}>(scores)
        [mix] y = Mul(shares, x)
    }}""")
    model.graph.node[1].name = name
    model.graph.initializer.append(onnx.numpy_helper.from_array(WEIGHT, "w"))
    return model


def attention_tensors(x=X):
    scores = x @ WEIGHT
    shares = np.exp(scores) / np.exp(scores).sum(-1, keepdims=True)
    return {"scores": scores, "shares": shares, "y": shares * x}


def endless():
    return parse("""g (float[256, 256] x) => (float[256, 256] y) <int64 n = {10000000}, bool yes = {1}> {
        y = Loop(n, yes, x) <body = b (int64 i, bool go, float[256, 256] s) => (bool again, float[256, 256] t) {
            again = Identity(go)
            product = MatMul(s, x)
            t = Tanh(product)
        }>
    }""")
