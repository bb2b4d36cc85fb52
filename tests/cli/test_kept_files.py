"""No command writes over a file that it reads, that it also writes, or that nobody named."""

import io
import json
import subprocess
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx_nodes import PROGRAM
from program import graphstep, save

MODEL = "g (float[2] x) => (float[2] y) { [neg] n = Neg(x)  [add] y = Add(n, x) }"
IR = Path(__file__).parents[2] / "resources/examples/residual_cnn_converted.xml"
X = np.float32([1, 2])
RUN = ["run", "model.onnx", "--inputs", "inputs.npz"]


@pytest.fixture(autouse=True)
def workplace(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    save(tmp_path, MODEL)
    save(tmp_path, MODEL, "other.onnx")
    save(tmp_path, MODEL, "model.json")
    np.savez("inputs.npz", x=X)
    np.savez("dump.npz", x=X, n=-X, y=X * 0)
    Path("link.npz").symlink_to("inputs.npz")
    Path("map.json").write_text('{"n": "n"}')
    Path("arrays").mkdir()
    np.save("arrays/x.npy", X)
    np.save("arrays/y.npy", X * 0)
    Path("arrays/output_0.pb").write_bytes(onnx.numpy_helper.from_array(X * 0, "y").SerializeToString())


def contents() -> dict[str, bytes]:
    return {str(path): path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def visible(folder: str) -> list[str]:
    return sorted(str(path.relative_to(folder)) for path in Path(folder).rglob("[!.]*"))


@pytest.mark.parametrize(
    "command",
    [
        [*RUN, "--save-outputs", "inputs.npz"],
        [*RUN, "--save-outputs", "link.npz"],
        [*RUN, "--save-tensors", "arrays/../inputs.npz"],
        [*RUN, "--trace", "model.onnx"],
        [*RUN, "--supply", "dump.npz", "--save-tensors", "dump.npz"],
        [*RUN, "--trace", "dump.json", "--trace-tensors"],
        [*RUN, "--save-outputs", "arrays/"],
        ["run", "model.onnx", "--inputs", "arrays", "--save-outputs", "arrays/x.npy"],
        ["diff", "model.onnx", "dump.npz", "--html", "dump.npz"],
        ["diff", "model.onnx", "arrays", "--html", "arrays/y.npy"],
        ["diff", "model.onnx", "other.onnx", "--html", "other.onnx"],
        ["diff", "model.onnx", "other.onnx", "--map", "map.json", "--html", "map.json"],
        ["render", "model.json", "-o", "model.json"],
        ["extract", "other.onnx", "--node", "neg", "-o", "."],
        ["extract", IR, "--node", "Multiply_2766", "-o", "."],
    ],
    ids=lambda command: " ".join(Path(word).name for word in command),
)
def test_a_users_file_is_kept(command: list[str]) -> None:
    before = contents()
    assert "will not be overwritten" in graphstep(*command, code=2).stderr
    assert contents() == before


@pytest.mark.parametrize(
    "options",
    [
        ["--save-outputs", "t.npz", "--save-tensors", "./t.npz"],
        ["--save-outputs", "t.npz", "--trace", "t.json", "--trace-tensors"],
        ["--save-outputs", "-", "--trace", "/dev/stdout"],
    ],
)
def test_two_results_need_two_names(options: list[str]) -> None:
    before = contents()
    assert "two results" in graphstep(*RUN, *options, code=2).stderr
    assert contents() == before


def test_the_prompt_keeps_the_inputs_and_may_save_twice() -> None:
    script = "continue\nsave y inputs.npz\nsave y t.npy\nsave n t.npy\n"
    done = graphstep("debug", *RUN[1:], stdin=script)
    assert "will not be overwritten" in done.stdout + done.stderr
    assert np.load("inputs.npz")["x"].tolist() == [1, 2] and np.load("t.npy").tolist() == [-1, -2]


@pytest.mark.parametrize(
    "command",
    [
        [*RUN, "--trace", "t.json", "--trace-tensors", "--save-outputs", "out/"],
        ["run", "arrays/m", "--trace", "arrays/m/t.json"],
        ["extract", "model.onnx", "--node", "add", "-o", "out"],
    ],
)
def test_a_script_can_run_twice(command: list[str]) -> None:
    Path("arrays/m").mkdir()
    save(Path("arrays/m"), MODEL)
    graphstep(*command)
    graphstep(*command)


def test_a_reproducer_leaves_nothing_stale_and_keeps_the_rest() -> None:
    graphstep("extract", "model.onnx", "--node", "add", "-o", "out")
    Path("out/notes.md").write_text("mine")
    graphstep("extract", "model.onnx", "--node", "neg", "-o", "out")
    data = ["test_data_set_0", "test_data_set_0/input_0.pb", "test_data_set_0/output_0.pb"]
    assert visible("out") == ["model.onnx", "notes.md", *data]
    graphstep("extract", IR, "--node", "Multiply_2766", "-o", "out")
    assert visible("out") == ["inputs.npz", "nodes.txt", "notes.md", "outputs.npz"]


def test_an_edited_reproducer_is_the_users() -> None:
    graphstep("extract", "model.onnx", "--node", "add", "-o", "out")
    edited = onnx.load("out/model.onnx")
    edited.graph.node[0].op_type = "Sub"
    onnx.save(edited, "out/model.onnx")
    graphstep("extract", "model.onnx", "--node", "add", "-o", "out", code=2)
    assert onnx.load("out/model.onnx") == edited


@pytest.mark.parametrize("name", ["-", "/dev/stdout", "/dev/fd/1", "log"])
def test_standard_output_is_added_to(name: str) -> None:
    Path("log").write_text("earlier\n")
    with Path("log").open("a") as log:
        subprocess.run([PROGRAM, *RUN, "--trace", name], stdout=log, check=True)
    first, rest = Path("log").read_text().split("\n", 1)
    assert first == "earlier" and [step["node"] for step in json.loads(rest)["steps"]] == ["neg", "add"]


def test_a_drawing_goes_down_a_pipe() -> None:
    assert "<svg" in graphstep("render", "model.onnx", "-o", "-").stdout


def test_an_archive_goes_down_a_pipe() -> None:
    done = subprocess.run([PROGRAM, *RUN, "--save-tensors", "-"], capture_output=True, check=True)
    assert np.load(io.BytesIO(done.stdout))["n"].tolist() == [-1, -2]
    assert "standard output" in graphstep(*RUN, "--json", "--trace", "-", code=2).stderr
    assert not Path("-").exists()
