"""Ctrl+C, a closed pipe, a full disk and a model that changes while it is open."""

import json
import resource
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from onnx import numpy_helper
from onnx_nodes import PROGRAM
from program import DOUBLING_LOOP, graphstep, parse, save

ENDLESS = DOUBLING_LOOP.replace("n = {5}", "n = {1000000000000}")
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def status(pid):
    """The fields of a process's stat file from its state on; none once it is gone."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except OSError:
        return []


def is_busy(pid):
    return int(status(pid)[11]) > 30  # Hundredths of a second of processor time.


def start_writing(folder):
    """A run that has written part of its trace over a good one."""
    (folder / "t.json").write_text("good")
    process = subprocess.Popen([PROGRAM, "run", save(folder, ENDLESS), "--trace", folder / "t.json"], **PIPES)
    wait_until(lambda: is_busy(process.pid))
    return process


def test_ctrl_c_ends_a_repair_with_nothing_written(tmp_path):
    models = [save(tmp_path, ENDLESS, "a.onnx"), save(tmp_path, ENDLESS.replace("Mul", "Div"), "b.onnx")]
    process = subprocess.Popen([PROGRAM, "repair", *models, "-o", tmp_path / "fixed.onnx"], **PIPES)
    wait_until(lambda: is_busy(process.pid))
    process.send_signal(signal.SIGINT)
    assert process.wait(60) == 130
    assert sorted(tmp_path.iterdir()) == models


def test_ctrl_c_leaves_a_whole_trace(tmp_path):
    process = start_writing(tmp_path)
    process.send_signal(signal.SIGINT)
    assert process.wait(60) == 130
    assert len(json.loads((tmp_path / "t.json").read_text())["steps"]) > 100


def test_a_kill_leaves_the_old_file(tmp_path):
    process = start_writing(tmp_path)
    process.kill()
    process.wait(60)
    assert (tmp_path / "t.json").read_text() == "good"


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_no_engine_is_left_behind(tmp_path, ending):
    process = subprocess.Popen([PROGRAM, "run", save(tmp_path, ENDLESS), "--engine", "onnxruntime"], **PIPES)

    def engines():
        children = [path for path in Path("/proc").glob("[0-9]*") if status(path.name)[1:2] == [str(process.pid)]]
        return [path.name for path in children if sum(map(int, status(path.name)[11:12])) > 30]

    wait_until(engines)
    (engine,) = engines()
    process.send_signal(ending)
    process.wait(60)
    wait_until(lambda: status(engine)[:1] in ([], ["Z"]))


@pytest.mark.parametrize("option", ["--trace", "--save-tensors", "--save-outputs"])
def test_a_full_disk_keeps_the_old_file(tmp_path, option):
    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    model, target = save(tmp_path, DOUBLING_LOOP), tmp_path / "out.npz"
    target.write_text("good")
    done = subprocess.run([PROGRAM, "run", model, option, target], capture_output=True, text=True, preexec_fn=fill_disk)
    assert done.returncode == 2 and "cannot write" in done.stderr
    assert target.read_text() == "good" and sorted(tmp_path.iterdir()) == [model, target]


def test_a_closed_pipe_ends_the_prompt(tmp_path):
    process = subprocess.Popen([PROGRAM, "debug", save(tmp_path, ENDLESS)], **PIPES)
    process.stdout.close()
    process.stdin.write("step\n" * 1000)
    process.stdin.flush()
    assert process.wait(60) in (2, -signal.SIGPIPE)


def test_a_model_that_is_overwritten_is_not_read(tmp_path):
    model = parse("g (float[500000] x) => (float[500000] y) { n = Neg(x)  y = Add(n, w) }")
    model.graph.initializer.append(numpy_helper.from_array(np.ones(500000, np.float32), "w"))
    path = save(tmp_path, model)
    process = subprocess.Popen([PROGRAM, "debug", path], **PIPES | {"stderr": subprocess.STDOUT})
    process.stdin.write("where\n")
    process.stdin.flush()
    process.stdout.readline()
    path.write_bytes(b"shorter")
    assert "has changed since it was opened" in process.communicate("continue\n", 60)[0]
    assert process.returncode == 0
    graphstep("info", path, code=2)
