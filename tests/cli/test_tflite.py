"""Reading and running TFLite. Expected values are LiteRT's, from tools/agreement/tflite.py, or are worked out here."""

import json
import random
import subprocess
from pathlib import Path

import numpy as np
import pytest
from numpy import float32, int8, int32, int64
from onnx_nodes import PROGRAM
from program import feed, graphstep, outputs_of, report
from tflite_files import TYPES, VALID, File, affine

SAMPLE = np.load(Path(__file__).parent.parent / "fixtures/tflite/litert-sample.npz")
CASES = sorted({key.split("/")[0] for key in SAMPLE})
X = float32([[1, -2, 3, -4]])


def arrays(case, role):
    return {key.split("/")[2]: SAMPLE[key] for key in SAMPLE if key.startswith(f"{case}/{role}/")}


@pytest.mark.parametrize("case", CASES)
def test_gives_what_litert_gives(tmp_path, case):
    (tmp_path / "model.tflite").write_bytes(SAMPLE[f"{case}/model"].tobytes())
    got = outputs_of(tmp_path, tmp_path / "model.tflite", *feed(tmp_path, **arrays(case, "inputs")))
    expected = arrays(case, "expected")
    assert expected and got.keys() == expected.keys()
    for name, wanted in expected.items():
        if wanted.dtype.kind in "fc":
            np.testing.assert_allclose(got[name], wanted, rtol=2e-5, atol=2e-5, strict=True)
        else:
            np.testing.assert_array_equal(got[name], wanted, strict=True)


def test_the_sample_has_every_operator():
    assert {entry["name"] for entry in report("ops")["tflite"]} == {case.split("-")[0] for case in CASES}


def dense(weights, **keywords):
    file = File()
    x = file.main.input("x", [1, 4])
    file.main.node("FULLY_CONNECTED", [x, file.main.constant("w", weights, **keywords), -1], {}, "y", [1, 2])
    return file


def result(folder, file, *arguments, x=X):
    return outputs_of(folder, file.save(folder), *feed(folder, x=x), *arguments)["y"]


def problems(path, code=1):
    return [(each.get("node"), each["message"]) for each in report("check", path, code=code)["diagnostics"]]


def test_either_opcode_field_is_enough(tmp_path):
    for slot in (0, 3):
        file = File()
        file.main.node("RELU", [file.main.input("x", [1, 4])], None, "y", [1, 4])
        del file.codes[0][slot]
        assert result(tmp_path, file).tolist() == [[1, 0, 3, 0]]


def test_only_the_shape_signature_opens_an_extent(tmp_path):
    file = File()
    file.main.node("RELU", [file.main.input("x", [1, 4], fields={7: int32([-1, 4])})], None, "y", [1, 4])
    assert result(tmp_path, file, x=np.ones((3, 4), float32)).shape == (3, 4)


def test_a_buffer_may_lie_after_the_flatbuffer(tmp_path):
    weights, offset = np.arange(8, dtype=float32).reshape(2, 4), 4001
    file = dense(weights)
    file.buffers[1] = {1: int64(offset), 2: int64(weights.nbytes)}
    path = file.save(tmp_path)
    assert "pass the end of the file" in problems(path)[0][1]
    path.write_bytes(path.read_bytes().ljust(offset, b"\0") + weights.tobytes())
    assert outputs_of(tmp_path, path, *feed(tmp_path, x=X))["y"].tolist() == (X @ weights.T).tolist()


def test_a_buffer_may_lie_in_another_file_of_the_folder(tmp_path):
    weights = np.arange(8, dtype=float32).reshape(2, 4)
    file = dense(weights, fields={2: int32(0), 10: int32(7)})
    file.more_fields = {8: [{0: "weights.bin"}], 9: [{0: int32(7), 1: int32(0), 2: int64(3), 3: int64(weights.nbytes)}]}
    assert "weights.bin" in graphstep("run", file.save(tmp_path), code=2).stderr
    (tmp_path / "weights.bin").write_bytes(b"abc" + weights.tobytes())
    assert result(tmp_path, file).tolist() == (X @ weights.T).tolist()
    (tmp_path / "inner").mkdir()
    file.more_fields[8] = [{0: "../weights.bin"}]
    assert "does not stay inside" in problems(file.save(tmp_path / "inner"))[0][1]


def test_blockwise_int4_takes_its_scales_from_another_tensor(tmp_path):
    file = dense(np.uint8([0xF1, 0x72, 0x83, 0x04]), fields={0: int32([2, 4]), 1: int8(TYPES["int4"])})
    scales = file.main.constant("scales", np.float16([[1, 2], [0.5, 4]]))
    file.main.tensors[1][4] = {4: np.uint8(2), 5: {0: int32(scales), 1: int32(-1), 2: int32(2)}}
    assert result(tmp_path, file).tolist() == (X @ float32([[1, -1, 4, 14], [1.5, -4, 16, 0]]).T).tolist()


def two_entry_points():
    file = File()
    for index, (key, op) in enumerate([("rectify", "RELU"), ("squash", "TANH")]):
        graph = file.subgraph() if index else file.main
        graph.node(op, [graph.input(f"{key}_x:0", [1, 4])], None, "y", [1, 4])
        file.signatures.append({0: [{0: "x", 1: int32(0)}], 2: key, 4: int32(index)})
    return file


def test_a_signature_is_chosen_by_name_and_names_the_inputs(tmp_path):
    file = two_entry_points()
    assert result(tmp_path, file).tolist() == [[1, 0, 3, 0]]
    chosen = result(tmp_path, file, "--signature", "squash", "--trace", tmp_path / "trace.json")
    np.testing.assert_allclose(chosen, np.tanh(X), rtol=1e-6)
    assert json.loads((tmp_path / "trace.json").read_text())["model"]["signature"] == "squash"
    path = file.save(tmp_path)
    assert "rectify, squash" in graphstep("info", path, "--signature", "other", code=2).stderr
    compared = report("diff", path, path, "--signature", "squash")
    assert compared["verdict"] == "match" and "TANH#0" in json.dumps(compared["pairs"])
    assert (
        "has none"
        in graphstep("info", dense(np.ones((2, 4), float32)).save(tmp_path), "--signature", "a", code=2).stderr
    )


def doubling_loop():
    file = File()
    test, body = file.subgraph(), file.subgraph()
    test.node("LESS", [test.input("x", [1]), test.constant("limit", float32([20]))], None, "goes", [1], "bool")
    body.node("ADD", [body.input("x", [1])] * 2, {}, "twice", [1])
    file.main.node("WHILE", [file.main.input("x", [1])], {0: int32(1), 1: int32(2)}, "y", [1])
    return file


def test_a_loop_is_stepped_into(tmp_path):
    lines = ["break WHILE#0/ADD#0 if iteration == 2", "continue", "where", "set x 11", "delete", "continue"]
    lines.append(f"save y {tmp_path}/y.npy")
    done = graphstep("debug", doubling_loop().save(tmp_path), *feed(tmp_path, x=float32([3])), stdin="\n".join(lines))
    assert "in body of WHILE#0, iteration 2" in done.stdout
    assert np.load(tmp_path / "y.npy").tolist() == [22]


def test_a_subgraph_cannot_run_itself(tmp_path):
    file = doubling_loop()
    file.main.operators[0][4][1] = int32(0)
    assert problems(file.save(tmp_path)) == [("WHILE#0", "its body is subgraph 0, which it is itself part of")]


def accumulator():
    file = File()
    main, start = file.main, file.subgraph()
    handles = [graph.node("VAR_HANDLE", [], {1: "total"}, "handle", [], "resource") for graph in (main, start)]
    start.node("ASSIGN_VARIABLE", [handles[1], start.constant("first", float32([[10] * 4]))])
    main.node("CALL_ONCE", [], {0: int32(1)})
    kept = main.node("READ_VARIABLE", [handles[0]], None, "kept", [1, 4])
    main.outputs = [main.node("ADD", [kept, main.input("x", [1, 4])], {}, "y", [1, 4])]
    main.node("ASSIGN_VARIABLE", [handles[0], main.outputs[0]])
    return file


def test_a_variable_starts_as_it_is_initialised_or_fed(tmp_path):
    assert result(tmp_path, accumulator()).tolist() == (X + 10).tolist()
    fed = outputs_of(tmp_path, accumulator().save(tmp_path), *feed(tmp_path, x=X, total=X))
    assert fed["y"].tolist() == (2 * X).tolist()


def test_a_wrong_assignment_shows_in_a_diff(tmp_path):
    sound, faulty = accumulator().save(tmp_path, "a.tflite"), accumulator()
    assert report("diff", sound, sound)["verdict"] == "match"
    faulty.main.operators[-1][1][1] = faulty.main.inputs[0]
    assert report("diff", sound, faulty.save(tmp_path), code=1)["verdict"] == "diverge"


def recurrent_sum():
    file = File()
    main = file.main
    identity = main.constant("identity", np.eye(4, dtype=float32))
    state = main.tensor("state", [1, 4], fields={5: int8(1)})
    main.node(
        "RNN",
        [main.input("x", [1, 4]), identity, identity, main.constant("b", np.zeros(4, float32)), state],
        {},
        "y",
        [1, 4],
    )
    return file


@pytest.mark.parametrize(("make", "start"), [(accumulator, 10), (recurrent_sum, 0)])
def test_state_lasts_from_call_to_call(tmp_path, make, start):
    lines = ["continue", "restart", "continue", f"save y {tmp_path}/y.npy"]
    graphstep("debug", make().save(tmp_path), *feed(tmp_path, x=X), stdin="\n".join(lines))
    assert np.load(tmp_path / "y.npy").tolist() == (start + 2 * X).tolist()


def test_an_unknown_operator_is_a_diagnostic_on_its_node(tmp_path):
    file = File()
    first = file.main.node("RELU", [file.main.input("x", [1, 4])], None, "first", [1, 4])
    file.main.node("RELU", [file.main.node("Frobnicate", [first], None, "odd", [1, 4])], None, "y", [1, 4])
    file.codes[2][3] = int32(9999)
    path = file.save(tmp_path)
    assert [each["node"] for each in report("info", path)["diagnostics"]] == ["Frobnicate#1", "BUILTIN_9999#2"]
    assert "Frobnicate#1" in graphstep("run", path, code=2).stderr


@pytest.mark.parametrize(
    ("quantization", "words"),
    [
        (affine([1, 2, 3], [0] * 3), "3 scales do not fit axis 0 of [2,4]"),
        (affine([1, 2], [0] * 2, axis=5), "do not fit axis 5"),
        (affine(np.nan), "a scale of nan"),
        (affine(-1), "a scale of -1"),
        (affine(1, 300), "zero point 300 is outside i8"),
        (affine([1, 2], [0] * 3), "2 scales and 3 zero points"),
    ],
)
def test_bad_quantisation_is_a_diagnostic_on_its_node(tmp_path, quantization, words):
    path = dense(np.ones((2, 4), int8), quantization=quantization).save(tmp_path)
    node, message = problems(path)[0]
    assert node == "FULLY_CONNECTED#0" and words in message
    assert "invalid quantisation" in graphstep("run", path, code=2).stderr


def test_a_short_buffer_is_a_diagnostic_on_its_node(tmp_path):
    path = dense(np.ones(7, float32), fields={0: int32([2, 4])}).save(tmp_path)
    assert problems(path) == [("FULLY_CONNECTED#0", "the tensor 'w': f32[2,4] takes 32 bytes, and its buffer has 28")]


def test_what_is_not_understood_is_refused(tmp_path):
    def refusal(op, dtype, options=None, quantization=None, more=()):
        file = File()
        inputs = [file.main.input("x", [1, 4], dtype, quantization), *(file.main.constant("c", each) for each in more)]
        file.main.node(op, inputs, options, "y", [1, 4], dtype, quantization)
        done = subprocess.run([PROGRAM, "run", file.save(tmp_path)], capture_output=True, text=True)
        assert done.returncode in (1, 2)
        return done.stdout + done.stderr

    assert "the field in slot 5 of the options of SOFTMAX" in refusal("SOFTMAX", "float32", {5: int32(1)})
    assert "only floats" in refusal("SIN", "int8", quantization=affine(0.1))
    assert "'TANH'" in refusal("ADD", "float32", {0: int8(4)}, more=[X])
    assert "index -1 is negative" in refusal("GATHER", "float32", {}, more=[int32([-1])])


def test_damage_never_crashes(tmp_path):
    rng, path = random.Random(0), tmp_path / "damaged.tflite"
    for case in rng.sample(CASES, 60):
        data = bytearray(SAMPLE[f"{case}/model"].tobytes())
        data[rng.randrange(8, len(data))] = rng.choice([0, 1, 128, 255])
        path.write_bytes(data[: rng.choice([len(data), len(data), rng.randrange(8, len(data))])])
        assert subprocess.run([PROGRAM, "check", path], capture_output=True, timeout=60).returncode in (0, 1, 2), case


def test_a_picture_shows_activations_scales_and_scopes(tmp_path):
    file, coding = File(), affine(0.25, -7)
    value = file.main.input("x", [1, 4, 4, 1], "int8", coding)
    kernel = file.main.constant("kernel", np.ones((1, 1, 1, 1), int8), affine(1))
    for name in (f"net/{block}/conv{i}/Relu6;BiasAdd" for block in ("stem", "head") for i in range(3)):
        options = {0: VALID, 1: int32(1), 2: int32(1), 3: int8(3)}
        value = file.main.node("CONV_2D", [value, kernel], options, name, [1, 4, 4, 1], "int8", coding)
    graphstep("render", file.save(tmp_path), "-o", tmp_path / "graph.svg", "--expand-all")
    picture = (tmp_path / "graph.svg").read_text()
    assert picture.count("RELU6") == picture.count("scale 0.25, zero -7") == 6
    assert "stem" in picture and "head" in picture
