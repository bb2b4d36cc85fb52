"""Seeded models for the benchmarks."""

import numpy as np
import onnx
import onnx.parser
from onnx import TensorProto, helper, numpy_helper

RNG = np.random.default_rng(0)


class Builder:
    def __init__(self):
        self.nodes, self.weights = [], []

    def constant(self, array):
        self.weights.append(numpy_helper.from_array(np.asarray(array), f"w{len(self.weights)}"))
        return self.weights[-1].name

    def random(self, *shape, scale=0.1, mean=0.0):
        return self.constant(RNG.standard_normal(shape, np.float32) * np.float32(scale) + np.float32(mean))

    def __call__(self, op, *inputs, **attributes):
        name = f"{op}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(op, inputs, [f"{name}_out"], name, **attributes))
        return f"{name}_out"

    def finish(self, shape, output_shape):
        """The model, whose input is `x` and whose output is the last node's, and that input."""
        x = helper.make_tensor_value_info("x", TensorProto.FLOAT, shape)
        y = helper.make_tensor_value_info(self.nodes[-1].output[0], TensorProto.FLOAT, output_shape)
        graph = helper.make_graph(self.nodes, "g", [x], [y], self.weights)
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
        return model, {"x": RNG.standard_normal(shape, np.float32)}


def encoder(layers=6, width=768, heads=12, tokens=128):
    op = Builder()

    def linear(x, inputs, outputs):
        return op("Add", op("MatMul", x, op.random(inputs, outputs, scale=inputs**-0.5)), op.random(outputs))

    def by_head(x, order):
        split = op("Reshape", linear(x, width, width), op.constant([1, tokens, heads, width // heads]))
        return op("Transpose", split, perm=order)

    def norm(x):
        return op("LayerNormalization", x, op.random(width, mean=1), op.random(width))

    def number(value):
        return op.constant(np.float32(value))

    x = "x"
    for _ in range(layers):
        scores = op("MatMul", by_head(x, [0, 2, 1, 3]), by_head(x, [0, 2, 3, 1]))
        weights = op("Softmax", op("Mul", scores, number((width // heads) ** -0.5)))
        mixed = op("Transpose", op("MatMul", weights, by_head(x, [0, 2, 1, 3])), perm=[0, 2, 1, 3])
        x = norm(op("Add", x, linear(op("Reshape", mixed, op.constant([1, tokens, width])), width, width)))
        h = linear(x, width, 4 * width)
        gelu = op("Mul", op("Mul", h, op("Add", op("Erf", op("Div", h, number(2**0.5))), number(1))), number(0.5))
        x = norm(op("Add", x, linear(gelu, 4 * width, width)))
    return op.finish([1, tokens, width], [1, tokens, width])


def oversized(folder, layers=64, width=4096):
    """4 GB of matrices in one external file, which is written a matrix at a time."""
    op, x = Builder(), "x"
    matrix = RNG.standard_normal((width, width), np.float32) * np.float32(width**-0.5)
    with (folder / "oversized.data").open("wb") as data:
        for layer in range(layers):
            weight = TensorProto(name=f"m{layer}", data_type=TensorProto.FLOAT, dims=matrix.shape)
            weight.data_location = TensorProto.EXTERNAL
            for key, value in (("location", "oversized.data"), ("offset", data.tell()), ("length", matrix.nbytes)):
                weight.external_data.add(key=key, value=str(value))
            np.roll(matrix, layer, 0).tofile(data)
            op.weights.append(weight)
            x = op("Tanh", op("MatMul", x, weight.name))
    return op.finish([16, width], [16, width])


def loop(iterations):
    model = onnx.parser.parse_model(f"""<ir_version: 8, opset_import: ["" : 17]>
        g (float[64] x) => (float[64] y) <int64 n = {{{iterations}}}, bool yes = {{1}}> {{
            y = Loop(n, yes, x) <body = b (int64 i, bool go, float[64] state) => (bool again, float[64] sum) {{
                again = Identity(go)  bent = Tanh(state)  sum = Add(bent, x) }}> }}""")
    return model, {"x": RNG.standard_normal(64, np.float32)}
