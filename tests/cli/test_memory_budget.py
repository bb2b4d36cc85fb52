"""--memory bounds the work, and changes no answer."""

import resource
import struct
import subprocess
import zlib

import numpy as np
import pytest
from onnx import numpy_helper
from onnx_nodes import PROGRAM
from program import DOUBLING_LOOP, feed, graphstep, parse, report, save, strict_json

MB = 1 << 20


def within(megabytes, *arguments, code=0, stdin=""):
    """The output of a command that cannot get more memory than that."""

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (megabytes * MB, megabytes * MB))

    command = [PROGRAM, *map(str, arguments), "--threads", "1"]
    done = subprocess.run(command, input=stdin, capture_output=True, text=True, timeout=120, preexec_fn=cap)
    assert done.returncode == code, done.stdout + done.stderr
    return done.stdout + done.stderr


def edited(text, *edits):
    for old, new in edits:
        assert old in text
        text = text.replace(old, new)
    return text


# The branch in the inner loop is first taken in iteration 280 of the outer one.
LOOPS = """g (float[4] x) => (float[4] y, float[300,4] all)
    <int64 n = {300}, int64 m = {2}, int64 late = {279}, bool yes = {1}, float half = {0.5}, float gain = {0.9}> {
    [start] first = Tanh(x)
    [outer] last, all = Loop(n, yes, first)
            <body = o (int64 i, bool go, float[4] s) => (bool go, float[4] t, float[4] t) {
        [is_late] isLate = Greater(i, late)
        [left] l = Sin(s)
        [right] r = Mul(s, half)
        [both] u = Add(l, r)
        [inner] t = Loop(m, yes, u) <body = p (int64 j, bool on, float[4] v) => (bool on, float[4] w) {
            [choose] c = If(isLate) <then_branch = a () => (float[4] e) { [rare] e = Cos(v) },
                                     else_branch = b () => (float[4] f) { [usual] f = Atan(v) }>
            [mix] w = Add(c, x)
        }>
    }>
    [again] more = Loop(m, yes, last) <body = q (int64 k, bool g, float[4] z) => (bool g, float[4] h) {
        [damp] h = Mul(z, gain)
    }>
    [end] y = Softsign(more)
}"""
LEFT, RIGHT = "[left] l = Sin(s)", "[right] r = Mul(s, half)"
LOOP_FAULTS = {
    "none": ([], []),
    "late and deep": ([("Cos(v)", "Sinh(v)")], ["rare"]),
    "in the next loop": ([("Mul(z, gain)", "Div(z, gain)")], ["damp"]),
    "before and after": ([("Tanh(x)", "Erf(x)"), ("Softsign", "Sigmoid")], ["start", "end"]),
    "in B's order": ([(LEFT, ""), (RIGHT, "[right] r = Div(s, half) [left] l = Tanh(s)")], ["right", "left"]),
}


@pytest.mark.parametrize("fault", LOOP_FAULTS)
def test_a_loop_that_does_not_fit_gives_the_same_report(tmp_path, fault):
    edits, blamed = LOOP_FAULTS[fault]
    command = ["diff", save(tmp_path, LOOPS, "a.onnx"), save(tmp_path, edited(LOOPS, *edits), "b.onnx")]
    command += feed(tmp_path, x=np.float32([0.3, -0.2, 0.1, 0.4]))
    roomy = report(*command, code=1 if blamed else 0)
    assert [culprit["b"] for culprit in roomy["culprits"]] == [[name] for name in blamed]
    assert report(*command, "--memory", "8K", code=1 if blamed else 0) == roomy


def test_a_node_that_fails_late_in_a_long_loop_is_named(tmp_path):
    failing = edited(LOOPS, ("[rare] e = Cos(v)", "[rare] picked = Gather(v, i) e = Add(picked, v)"))
    command = ["diff", save(tmp_path, LOOPS, "a.onnx"), save(tmp_path, failing, "b.onnx")]
    roomy = report(*command, code=1)
    assert roomy["culprit"]["b"] == ["rare"] and "iteration 280" in roomy["culprit"]["reason"]
    assert report(*command, "--memory", "8K", code=1) == roomy


def residual_network(layers, width, rows, prefix="t", wrong=()):
    """Tensors are named by `prefix`, and the weights of the `wrong` layers are 20% too large."""
    rng, nodes = np.random.default_rng(0), [f"{prefix}0 = Identity(x)"]
    for i in range(layers):
        nodes.append(f"[mul{i}] {prefix}m{i} = MatMul({prefix}{i}, w{i})  {prefix}s{i} = Sin({prefix}m{i})")
        nodes.append(f"{prefix}{i + 1} = Add({prefix}s{i}, {prefix}{i})")
    shape = f"float[{rows},{width}]"
    model = parse(f"g ({shape} x) => ({shape} y) {{ {' '.join(nodes)} y = Identity({prefix}{layers}) }}")
    for i in range(layers):
        weight = rng.standard_normal((width, width), np.float32) * np.float32((1.2 if i in wrong else 1) / width**0.5)
        model.graph.initializer.append(numpy_helper.from_array(weight, f"w{i}"))
    return model


@pytest.mark.parametrize("wrong", [(), (40,), (3, 4, 30, 59)])
def test_tensors_that_do_not_fit_give_the_same_report(tmp_path, wrong):
    a = save(tmp_path, residual_network(60, 16, 8), "a.onnx")
    b = save(tmp_path, residual_network(60, 16, 8, "other", wrong), "b.onnx")
    roomy = report("diff", a, b, code=1 if wrong else 0)
    assert [culprit["b"] for culprit in roomy["culprits"]] == [[f"mul{i}"] for i in wrong]
    assert report("diff", a, b, "--memory", "16K", code=1 if wrong else 0) == roomy


@pytest.mark.parametrize(("layers", "width", "rows"), [(24, 16, 1 << 15), (48, 1024, 1)], ids=["tensors", "weights"])
def test_a_diff_takes_less_than_one_side_has(tmp_path, layers, width, rows):
    a = save(tmp_path, residual_network(layers, width, rows), "a.onnx")
    b = save(tmp_path, residual_network(layers, width, rows, "other", {2}), "b.onnx")
    assert "B departs from A at mul2:" in within(140, "diff", a, b, "--memory", "32M", code=1)


def loop_of(iterations):
    return edited(DOUBLING_LOOP, ("n = {5}", f"n = {{{iterations}}}"), ("two = {2}", "two = {0.5}"))


def test_every_iteration_of_a_long_loop_is_checked_within_the_budget(tmp_path):
    model = save(tmp_path, loop_of(40_000))
    command = ["diff", model, model, *feed(tmp_path, x=np.float32([1, 2, 3])), "--memory", "16M", "--json"]
    result = strict_json(within(80, *command))
    assert result["verdict"] == "match" and "all 40,000 iterations of loop are checked" in result["notes"][0]


def test_an_endless_loop_ends_within_the_budget(tmp_path):
    endless = save(tmp_path, loop_of(10**12), "b.onnx")
    assert "budget is full" in within(100, "debug", endless, "--memory", "32M", stdin="continue\n")
    assert "4,000,000 steps" in within(100, "diff", save(tmp_path, loop_of(5)), endless, "--memory", "32M", code=1)


def test_a_picture_is_shrunk_as_it_is_read(tmp_path):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    side = 6000
    rows = (b"\0" + bytes([51]) * (side // 2) + bytes([204]) * (side // 2)) * side
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", side, side, 8, 0, 0, 0, 0))
    pixels = chunk(b"IDAT", zlib.compress(rows, 1))
    (tmp_path / "p.png").write_bytes(b"\x89PNG\r\n\x1a\n" + header + pixels + chunk(b"IEND", b""))
    model = save(tmp_path, "g (float[1,3,8,8] x) => (float[1,3,8,8] y) { y = Identity(x) }")
    within(60, "run", model, "--input", f"x={tmp_path / 'p.png'}", "--save-outputs", tmp_path / "out.npz")
    picture = np.load(tmp_path / "out.npz")["y"]
    np.testing.assert_allclose(picture[..., :3], 0.2, atol=1e-4)
    np.testing.assert_allclose(picture[..., 5:], 0.8, atol=1e-4)


def test_a_trace_is_read_piece_by_piece(tmp_path):
    model, trace = save(tmp_path, DOUBLING_LOOP), tmp_path / "trace.json"
    inputs = feed(tmp_path, x=np.float32([1, 2, 3]))
    graphstep("run", model, *inputs, "--trace", trace)
    text = trace.read_text()
    assert text.count('"frames"') > 10
    trace.write_text(text.replace('"frames"', " " * 6 * MB + '"frames"'))
    assert within(60, "diff", model, trace, *inputs).startswith("match")
