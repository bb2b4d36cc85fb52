"""The commands of `graphstep debug`."""

import signal
import subprocess

import numpy as np
from onnx_nodes import PROGRAM
from program import DOUBLING_LOOP, feed, graphstep, save

X = np.float32([1, 2, 3])


def debug(folder, *lines, model=DOUBLING_LOOP, x=X):
    return graphstep("debug", save(folder, model), *feed(folder, x=x), stdin="\n".join(lines))


def test_break_back_set_and_go_on(tmp_path):
    lines = ["break add if iteration == 2", "continue", "where", "back 3", "set doubled[1:] 0", "delete", "continue"]
    done = debug(tmp_path, *lines, f"save y {tmp_path}/y.npy", f"save sum@0 {tmp_path}/first.npy")
    assert "in body of loop, iteration 2" in done.stdout
    assert np.load(tmp_path / "y.npy").tolist() == [63, 30, 45]
    assert np.load(tmp_path / "first.npy").tolist() == [3, 6, 9]


def test_slices_are_numpys(tmp_path):
    x = np.arange(60, dtype=np.float32).reshape(3, 4, 5)
    model = "g (float[3,4,5] x) => (float[3,4,5] y) { y = Identity(x) }"
    slices = {
        "1": x[1],
        "..., -1": x[..., -1],
        "::-1, 1:3, 4": x[::-1, 1:3, 4],
        "0, 9:, :": x[0, 9:, :],
        "2,3,4": x[2, 3, 4],
    }
    debug(tmp_path, *(f"save x[{text}] {tmp_path}/{i}.npy" for i, text in enumerate(slices)), model=model, x=x)
    for i, wanted in enumerate(slices.values()):
        np.testing.assert_array_equal(np.load(tmp_path / f"{i}.npy"), wanted, strict=True)


def test_mistakes_are_named_and_keep_the_run(tmp_path):
    np.save(tmp_path / "long.npy", np.zeros(4, np.float32))
    done = debug(
        tmp_path, "step 3", "contnue", "break ad", "print dobled", f"set doubled {tmp_path}/long.npy", "c", "p y"
    )
    for words in ("mean 'continue'", "mean 'add'", "mean 'doubled'", "wants f32[3], but is given f32[4]"):
        assert words in done.stderr
    assert done.stdout.split()[-3:] == ["63", "126", "189"]


def test_watches_and_explanations(tmp_path):
    model = "g (float[3] x) => (float[3] y) <float c = {2}> { d = Sub(x, c)  [root] r = Sqrt(d)  y = Add(r, x) }"
    done = debug(tmp_path, "watch d[2]", "continue", "explain y", model=model)
    assert "d[2] = f32[]  1\n" in done.stdout
    assert "root (step 1) makes it in 'r': Sqrt of -1 at [0]" in done.stdout


def test_an_endless_loop_can_be_paused(tmp_path):
    path = save(tmp_path, DOUBLING_LOOP.replace("Loop(n,", "Loop(,"))
    with subprocess.Popen(
        [PROGRAM, "run", path, "--trace", "/dev/stdout"], stdout=subprocess.PIPE, text=True
    ) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert '"reason":"paused"' in process.stdout.read()
    assert process.returncode == 130
