"""Recording a LiteRT interpreter. `./dev test-wheel` brings LiteRT."""

import numpy as np
import pytest
from tflite_files import File

import graphstep

litert = pytest.importorskip("ai_edge_litert.interpreter")
X = np.random.default_rng(0).standard_normal((1, 64), np.float32)


def chain(folder, third="TANH"):
    file = File()
    tensor = file.main.input("x", [1, 64])
    for index, op in enumerate(["SIN", "TANH", third, "SIN", "TANH", "SIN"]):
        tensor = file.main.node(op, [tensor], None, f"t{index}", [1, 64])
    return str(file.save(folder, f"{third}.tflite"))


def test_an_interpreter_that_keeps_its_tensors_has_a_node_blamed(tmp_path):
    interpreter = litert.Interpreter(chain(tmp_path, "RELU"), experimental_preserve_all_tensors=True)
    recorded = graphstep.record(interpreter, {"x": X.astype(np.float64)})
    np.testing.assert_allclose(recorded["t1"], np.tanh(np.sin(X)), atol=1e-6)
    graphstep.assert_match(chain(tmp_path, "RELU"), recorded)
    assert graphstep.diff(chain(tmp_path), recorded).culprit.a == ["TANH#2"]
    assert graphstep.diff(chain(tmp_path), interpreter, [X, -X]).culprit.a == ["TANH#2"]


@pytest.mark.parametrize("kernels", ["AUTO", "BUILTIN_WITHOUT_DEFAULT_DELEGATES"])
def test_tensors_whose_memory_was_used_again_are_not_recorded(tmp_path, kernels):
    interpreter = litert.Interpreter(chain(tmp_path), experimental_op_resolver_type=litert.OpResolverType[kernels])
    with pytest.warns(UserWarning, match="experimental_preserve_all_tensors"):
        recorded = graphstep.record(interpreter, X)
    assert list(recorded) == ["x", "t5"]
    graphstep.assert_match(chain(tmp_path), recorded)


def test_a_wrong_input_is_named(tmp_path):
    with pytest.raises(TypeError, match="inputs are x"):
        graphstep.record(litert.Interpreter(chain(tmp_path)), {"y": X})
