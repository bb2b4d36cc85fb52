"""PyTorch's exported programs. Each fixture holds a program, inputs, and what PyTorch itself computed from them."""

import collections
import io
import json
import os
import pickle
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import pytest
from program import feed, graphstep, outputs_of, parse, report, save

FIXTURES = Path(__file__).parents[1] / "fixtures/pytorch"
EXAMPLE = Path(__file__).parents[2] / "resources/examples/pooling_net.pt2"
# The others compute in float32 or in integers.
COARSE = {"no-grad-autocast": (2e-2, 3e-2), "pt2e-int8": (0, 3e-2), "type-promotion": (1e-3, 1e-7)}


def fixture(name: str) -> Path:
    return FIXTURES / name / "model.pt2"


def member(program: Path, ending: str) -> bytes:
    with zipfile.ZipFile(program) as archive:
        return archive.read(next(name for name in archive.namelist() if name.endswith(ending)))


def rewritten(program: Path, folder: Path, members: dict[str, bytes], method: int = zipfile.ZIP_STORED) -> Path:
    """A copy in which the members whose names end so have other content."""
    with zipfile.ZipFile(program) as old, zipfile.ZipFile(folder / "changed.pt2", "w", method) as new:
        for name in old.namelist():
            new.writestr(name, next((members[end] for end in members if name.endswith(end)), old.read(name)))
    return folder / "changed.pt2"


def with_node(folder: Path, name: str, change: Callable[[Any], object]) -> Path:
    whole = json.loads(member(EXAMPLE, "models/model.json"))
    change(next(node for node in whole["graph_module"]["graph"]["nodes"] if node["name"] == name))
    return rewritten(EXAMPLE, folder, {"models/model.json": json.dumps(whole).encode()})


def saved_object(pickled: bytes) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("archive/data.pkl", pickled)
    return packed.getvalue()


def assert_as_pytorch(got: dict[str, np.ndarray], name: str) -> None:
    wanted = np.load(FIXTURES / name / "expected.npz")
    assert sorted(got) == sorted(wanted)
    for key, value in wanted.items():
        assert (got[key].dtype, got[key].shape) == (value.dtype, value.shape), key
        np.testing.assert_allclose(got[key], value, *COARSE.get(name, (2e-4, 2e-5)), err_msg=key)


@pytest.mark.parametrize("name", sorted(path.parent.name for path in FIXTURES.glob("*/model.pt2")))
def test_a_program_gives_what_pytorch_gives(tmp_path: Path, name: str) -> None:
    assert_as_pytorch(outputs_of(tmp_path, fixture(name), "--inputs", FIXTURES / name / "inputs.npz"), name)


@pytest.mark.parametrize("name", ["saved-by-2.7", "shared-strided-weights"])
def test_an_archive_that_was_compressed_again_still_runs(tmp_path: Path, name: str) -> None:
    program = rewritten(fixture(name), tmp_path, {}, zipfile.ZIP_DEFLATED)
    assert_as_pytorch(outputs_of(tmp_path, program, "--inputs", FIXTURES / name / "inputs.npz"), name)


def test_every_operator_gives_what_pytorch_gives(tmp_path: Path) -> None:
    """`./dev measure pytorch --write-sample` writes the program, whose saved sample is the input."""
    got = outputs_of(tmp_path, FIXTURES / "operators.pt2")
    wanted = np.load(FIXTURES / "operators.npz")
    assert len(wanted) > 500
    for key, value in wanted.items():
        assert (got[key].dtype, got[key].shape) == (value.dtype, value.shape), key
        np.testing.assert_allclose(got[key], value, 1e-4, 1e-4, err_msg=key)


def test_the_saved_sample_is_the_default_input(tmp_path: Path) -> None:
    with zipfile.ZipFile(io.BytesIO(member(EXAMPLE, "sample_inputs/model.pt"))) as saved:
        sample = saved.read(next(name for name in saved.namelist() if name.endswith("data/0")))
    fed = outputs_of(tmp_path, EXAMPLE, *feed(tmp_path, image=np.frombuffer(sample, np.float32).reshape(1, 3, 16, 16)))
    assert np.array_equal(outputs_of(tmp_path, EXAMPLE)["linear"], fed["linear"])
    assert not np.array_equal(outputs_of(tmp_path, EXAMPLE, "--seed", 1)["linear"], fed["linear"])


def test_a_write_through_a_view_is_an_edge_and_can_be_undone(tmp_path: Path) -> None:
    program = fixture("inplace-views")
    graphstep("run", program, "--trace", tmp_path / "trace.json", "--save-tensors", tmp_path / "all.npz")
    steps = json.loads((tmp_path / "trace.json").read_text())["steps"]
    write = next(step for step in steps if step["op"] == "write_back")
    base, later = write["inputs"][0], write["outputs"][0]["name"]
    tensors = np.load(tmp_path / "all.npz")
    assert not np.array_equal(tensors[base], tensors[later])
    assert any(later in step["inputs"] for step in steps)
    graphstep("debug", program, stdin=f"continue\nback {len(steps) - 1}\nsave {base} {tmp_path}/base.npy\n")
    assert np.array_equal(np.load(tmp_path / "base.npy"), tensors[base])


def test_a_mutated_buffer_is_state_that_can_be_fed(tmp_path: Path) -> None:
    # The last output is the buffer `length`, after one is added to it, times a constant.
    program = fixture("mutated-buffers")
    x = np.ones((1, 8), np.float32)
    first, second = (outputs_of(tmp_path, program, *feed(tmp_path, x=x, length=np.array([n])))["mul_1"] for n in (0, 2))
    assert first != 0 and second == 3 * first


def test_a_write_to_an_input_that_b_drops_is_no_match(tmp_path: Path) -> None:
    whole = json.loads(member(EXAMPLE, "models/model.json"))
    graph = whole["graph_module"]["graph"]
    graph["tensor_values"]["cleared"] = graph["tensor_values"]["image"]
    inputs = [{"name": "self", "arg": {"as_tensor": {"name": "image"}}}]
    outputs = [{"as_tensor": {"name": "cleared"}}]
    graph["nodes"].append({"target": "torch.ops.aten.zero_.default", "inputs": inputs, "outputs": outputs})
    writing = rewritten(EXAMPLE, tmp_path, {"models/model.json": json.dumps(whole).encode()})
    assert "A changes its input 'image' in place" in report("diff", writing, EXAMPLE, code=3)["summary"]
    assert report("diff", writing, EXAMPLE, "--outputs", "linear")["verdict"] == "match"
    assert report("diff", writing, writing)["verdict"] == "match"


def test_a_breakpoint_takes_a_line_of_python() -> None:
    for model in (EXAMPLE, EXAMPLE.with_suffix(".onnx")):
        said = graphstep("debug", model, stdin="break pooling_net.py:17\nbreak pooling_net.py:18\nc\nc\nc\n").stdout
        assert said.count("Stopped at") == 2
        assert "at pooling_net.py:18, in Block.pool: return self.pool(x)" in said
    assert (
        "the next line that made one is 17"
        in graphstep("run", EXAMPLE, "--break-on", "pooling_net.py:3", code=2).stderr
    )


def test_a_diff_blames_the_line_and_the_dropped_setting() -> None:
    found = report("diff", EXAMPLE, EXAMPLE.with_suffix(".onnx"), code=1)
    assert found["summary"].startswith(
        "B departs from A at node_avg_pool2d (pooling_net.py:18, in Block.pool): "
        "divisor_override is 4 in A and absent in B"
    )
    assert [culprit["source"] for culprit in found["culprits"]] == ["pooling_net.py:18, in Block.pool"]


def test_without_that_setting_the_export_matches(tmp_path: Path) -> None:
    sound = with_node(tmp_path, "avg_pool2d", lambda node: node["inputs"].pop())
    assert report("diff", sound, EXAMPLE.with_suffix(".onnx"))["verdict"] == "match"


def test_tensors_pair_by_their_line_where_names_mislead(tmp_path: Path) -> None:
    model = onnx.load(EXAMPLE.with_suffix(".onnx"))
    swapped = {"relu_1": "avg_pool2d", "avg_pool2d": "relu_1"}
    for names in (names for node in model.graph.node for names in (node.input, node.output)):
        names[:] = [swapped.get(name, name) for name in names]
    del model.graph.value_info[:]
    onnx.save(model, tmp_path / "b.onnx")
    pairs = {pair["a"]: pair for pair in report("diff", EXAMPLE, tmp_path / "b.onnx", code=1)["pairs"]}
    assert {name: (pairs[name]["b"], pairs[name]["matched_by"]) for name in swapped} == {
        name: (other, "name") for name, other in swapped.items()
    }


def test_a_custom_operator_opens_and_takes_supplied_outputs(tmp_path: Path) -> None:
    graphstep("run", EXAMPLE, "--save-tensors", tmp_path / "all.npz")
    custom = with_node(tmp_path, "avg_pool2d", lambda node: node.update(target="torch.ops.mine.pool.default"))
    assert "mine pool" in graphstep("run", custom, code=2).stderr
    got = outputs_of(tmp_path, custom, "--supply", tmp_path / "all.npz")
    assert np.array_equal(got["linear"], np.load(tmp_path / "all.npz")["linear"])


@pytest.mark.parametrize("argument", [{"as_int": 1}, {"as_tensor": {"name": "image"}}, {"as_novelty": 1}])
def test_an_unknown_argument_stops_the_run(tmp_path: Path, argument: Any) -> None:
    program = with_node(tmp_path, "relu", lambda node: node["inputs"].append({"name": "leak", "arg": argument}))
    assert "does not read" in graphstep("run", program, code=2).stderr


@pytest.mark.parametrize(
    ("target", "arguments", "wanted"),
    [
        ("torch.ops.aten.sym_numel.default", {"self": {"as_tensor": {"name": "image"}}}, 768),
        ("torch.sym_int", {"a": {"as_float": -2.5}}, -2),
        ("torch.sym_not", {"a": {"as_bool": False}}, True),
        ("torch.ops.aten.sym_constrain_range.default", {"size": {"as_int": 5}, "max": {"as_int": 4}}, None),
        ("torch.ops.aten.sym_constrain_range_for_size.default", {"size": {"as_int": -1}}, None),
    ],
)
def test_what_only_older_versions_write(tmp_path: Path, target: str, arguments: Any, wanted: Any) -> None:
    inputs = [{"name": name, "arg": argument} for name, argument in arguments.items()]
    outputs = [] if wanted is None else [{"as_sym_int": {"as_name": "n"}}]
    whole = json.loads(member(EXAMPLE, "models/model.json"))
    whole["graph_module"]["graph"]["nodes"].insert(0, {"target": target, "inputs": inputs, "outputs": outputs})
    program = rewritten(EXAMPLE, tmp_path, {"models/model.json": json.dumps(whole).encode()})
    if outputs:
        graphstep("run", program, "--save-tensors", tmp_path / "all.npz")
        assert np.load(tmp_path / "all.npz")["n"].tolist() == wanted
    else:
        assert "the size" in graphstep("run", program, code=1).stderr


class Hostile:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def __reduce__(self) -> Any:
        return os.mkdir, (str(self.folder),)


@pytest.mark.parametrize("protocol", [2, 4])
def test_a_pickle_that_asks_for_more_is_refused_by_name(tmp_path: Path, protocol: int) -> None:
    hostile = saved_object(pickle.dumps(collections.OrderedDict(weight=Hostile(tmp_path / "made")), protocol))
    program = rewritten(fixture("saved-by-2.7"), tmp_path, {"serialized_state_dict.pt": hostile})
    assert report("info", program)["node_count"] == 20
    assert "posix.mkdir" in graphstep("run", program, code=2).stderr
    program = rewritten(EXAMPLE, tmp_path, {"sample_inputs/model.pt": hostile})
    assert "posix.mkdir" in report("info", program)["diagnostics"][0]["message"]
    assert outputs_of(tmp_path, program)["linear"].shape == (1, 5)
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize(
    ("pickled", "complaint"),
    [
        (b"\x80\x02]q\x00h\x00a.", "nests more than"),
        (b"\x80\x02K\x01" + b"\x86" + b".", "takes more from its stack"),
        (b"\x80\x02X\xff\xff\xff\x7f", "cut off"),
        (b"\x80\x02]q\x00" + b"".join(b"h%ch%c\x86q%c" % (i, i, i + 1) for i in range(25)) + b".", "more than"),
    ],
)
def test_a_damaged_pickle_costs_only_its_part(tmp_path: Path, pickled: bytes, complaint: str) -> None:
    program = rewritten(EXAMPLE, tmp_path, {"sample_inputs/model.pt": saved_object(pickled)})
    assert complaint in report("info", program)["diagnostics"][0]["message"]


def test_a_weight_that_leaves_its_storage_is_refused(tmp_path: Path) -> None:
    program = rewritten(EXAMPLE, tmp_path, {"weights/weight_0": bytes(8)})
    assert "does not lie in" in graphstep("run", program, code=2).stderr


@pytest.mark.parametrize(
    ("members", "what"),
    [
        (["m/data.pkl"], "PyTorch checkpoint"),
        (["m/data.pkl", "m/constants.pkl", "m/code/__torch__.py"], "TorchScript"),
        (["m/archive_format", "m/data/aotinductor/model/kernel.so"], "AOTInductor"),
    ],
)
def test_other_files_of_pytorch_say_how_to_export(tmp_path: Path, members: list[str], what: str) -> None:
    with zipfile.ZipFile(tmp_path / "model.pt2", "w") as archive:
        for name in members:
            archive.writestr(name, "")
    complaint = graphstep("info", tmp_path / "model.pt2", code=2).stderr
    assert what in complaint and "torch.export.save" in complaint


def test_a_name_counts_where_a_quantiser_stands_in_for_the_relu_of_another_line(tmp_path: Path) -> None:
    """The input is so clipped that no value finds its partner."""

    def exported(name: str, nodes: str, lines: dict[str, int]) -> Path:
        model = parse(f"""g (float[8,64] x) => (float[8,64] y) <float fine = {{0.001}}, float step = {{0.1}}> {{
            {nodes}
            [second] y = MatMul(bent, w)
        }}""")
        weight = np.random.default_rng(0).standard_normal((64, 64), np.float32) / 8
        model.graph.initializer.append(onnx.numpy_helper.from_array(weight, "w"))
        for node in model.graph.node:
            if line := (lines | {"second": 3}).get(node.name):
                stack = f'File "net.py", line {line}, in forward\n    x = {node.name}(x)'
                node.metadata_props.add(key="pkg.torch.onnx.stack_trace", value=stack)
        return save(tmp_path, model, name)

    a = exported(
        "a.onnx", "[first] linear = MatMul(x, w) [act] relu = Relu(linear) bent = Abs(relu)", {"first": 1, "act": 2}
    )
    nodes = """q = QuantizeLinear(x, fine) d = DequantizeLinear(q, fine) [first] relu = MatMul(d, w)
        r = QuantizeLinear(relu, step) rounded = DequantizeLinear(r, step) bent = Abs(rounded)"""
    x = np.random.default_rng(1).random((8, 64), np.float32) * 4
    result = report("diff", a, exported("b.onnx", nodes, {"first": 1}), *feed(tmp_path, x=x), code=1)
    assert {pair["a"]: pair["b"] for pair in result["pairs"]}["relu"] == "rounded"
