"""Times the graph view beside Netron, from opening a file to the first frame, fully expanded.

Needs `./dev build graphstep-graph-bench`, Chromium on the PATH, and `pip install netron playwright psutil onnx`.
"""

import argparse
import json
import os
import random
import shutil
import subprocess
import tempfile
import threading
import time
from pathlib import Path

import netron
import numpy as np
import onnx
import psutil
from onnx import TensorProto, helper, numpy_helper
from playwright.sync_api import Error as BrowserError
from playwright.sync_api import sync_playwright

BENCH = Path(__file__).parents[2] / "build/release/bin/graphstep-graph-bench"
NETRON_LIMIT_SECONDS = 120
# Clicks away Netron's questions (consent, "this is a large graph") as a user would, and marks its first drawn frame.
WATCH_NETRON = """setInterval(() => {
    const button = document.querySelector(':is(body.notification, body.alert) #message-button');
    if (button && button.innerText !== 'Cancel') button.click();
    if (document.querySelector('body.default .graph-node'))
        requestAnimationFrame(() => setTimeout(() => document.body.dataset.drawn = 'yes'));
}, 20)"""


def save(nodes, path):
    inputs = [helper.make_tensor_value_info(name, TensorProto.FLOAT, [8, 8]) for name in ("x", "mask")]
    output = helper.make_tensor_value_info(nodes[-1].output[0], TensorProto.FLOAT, [8, 8])
    weights = [numpy_helper.from_array(np.ones((8, 8), np.float32), n.input[1]) for n in nodes if n.op_type == "Gemm"]
    graph = helper.make_graph(nodes, "g", inputs, [output], weights)
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8), path)
    return path


def transformer(count):
    nodes = []

    def op(scope, kind, *inputs):
        name = f"{scope}/{kind}_{len(nodes)}"
        nodes.append(helper.make_node(kind, [*inputs, f"{name}.w"] if kind == "Gemm" else inputs, [name], name))
        return name

    def norm(scope, x):
        centred = op(scope, "Sub", x, op(scope, "ReduceMean", x))
        deviation = op(scope, "Sqrt", op(scope, "ReduceMean", op(scope, "Mul", centred, centred)))
        return op(scope, "Div", centred, deviation)

    x, layer = "x", 0
    while len(nodes) < count:
        scope = f"/layers.{layer}"
        attn, mlp, h = f"{scope}/attn", f"{scope}/mlp", norm(f"{scope}/norm1", x)
        q, k, v = (op(attn, "Transpose", op(attn, "Gemm", h)) for _ in range(3))
        weights = op(attn, "Softmax", op(attn, "Add", op(attn, "MatMul", q, k), "mask"))
        x = op(scope, "Add", x, op(attn, "Gemm", op(attn, "MatMul", weights, v)))
        h = op(mlp, "Gemm", norm(f"{scope}/norm2", x))
        x = op(scope, "Add", x, op(mlp, "Gemm", op(mlp, "Mul", h, op(mlp, "Sigmoid", h))))
        layer += 1
    return nodes


def irregular(count):
    rng, made, nodes = random.Random(0), ["x"], []
    for index in range(count):
        kind = rng.choice(["Relu", "Tanh", "Softmax", "Gemm", "Transpose", "Add", "Mul"])
        second = [f"w{index}"] if kind == "Gemm" else [rng.choice(made[-20:])] if kind in ("Add", "Mul") else []
        made.append(f"n{index}")
        nodes.append(helper.make_node(kind, [rng.choice(made[-3:-1]), *second], [made[-1]], made[-1]))
    return nodes


class PeakMemory:
    """The most memory that this script's child processes with `word` in their name hold together, as their PSS."""

    def __init__(self, word):
        self.word, self.megabytes, self.done = word, 0.0, threading.Event()
        self.thread = threading.Thread(target=self.watch)

    def watch(self):
        while not self.done.wait(0.1):
            try:
                children = [c for c in psutil.Process().children(recursive=True) if self.word in c.name()]
                self.megabytes = max(self.megabytes, sum(c.memory_full_info().pss for c in children) / 2**20)
            except psutil.Error:
                continue

    def __enter__(self):
        self.thread.start()
        return self

    def __exit__(self, *_):
        self.done.set()
        self.thread.join()


def time_graphstep(model, picture):
    with PeakMemory("graphstep") as memory:
        environment = {**os.environ, "QT_QPA_PLATFORM": "offscreen"}
        output = subprocess.run([BENCH, model, picture], env=environment, capture_output=True, check=True).stdout
    return {**json.loads(output), "megabytes": memory.megabytes}


def time_netron(model, picture):
    host, port = netron.start(str(model), address=("127.0.0.1", 0), browse=False)
    address = f"http://{host}:{port}/"
    with sync_playwright() as playwright, PeakMemory("chrom") as memory:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        )
        page = browser.new_page(viewport={"width": 1280, "height": 900})
        page.route("**/*", lambda route: route.continue_() if route.request.url.startswith(address) else route.abort())
        page.add_init_script(WATCH_NETRON)
        start = time.perf_counter()
        try:
            page.goto(address)
            page.wait_for_selector("body[data-drawn]", state="attached", timeout=NETRON_LIMIT_SECONDS * 1000)
            seconds = time.perf_counter() - start
            page.screenshot(path=picture)
        except BrowserError as error:
            print(f"Netron failed: {error.message.splitlines()[0]}")
            seconds = float("nan")
        browser.close()
    netron.stop()
    return {"open": seconds, "megabytes": memory.megabytes}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", type=Path, help="more models to compare on")
    parser.add_argument("--pictures", type=Path, help="a folder for both programs' first frames")
    parser.add_argument("--only", choices=["scaling", "generated", "given"])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder, pictures = Path(scratch), options.pictures or Path(scratch)

        def generate(make, count):
            return f"{make.__name__}-{count}", save(make(count), folder / f"{make.__name__}-{count}.onnx")

        cases = []
        if options.only in (None, "generated"):
            cases += [generate(transformer, 5000), generate(irregular, 5000)]
        if options.only in (None, "given"):
            cases += [(f"{model.parent.name}-{model.stem}", model) for model in options.models]
        for name, model in cases:
            ours = time_graphstep(model, pictures / f"{name}-graphstep.png")
            peer = time_netron(model, pictures / f"{name}-netron.png")
            print(
                f"{name}: {ours['open']:.2f} s, {ours['megabytes']:.0f} MB;",
                f"Netron {peer['open']:.2f} s, {peer['megabytes']:.0f} MB;",
                f"{peer['open'] / ours['open']:.1f} times faster; load {os.getloadavg()[0]:.1f}",
                flush=True,
            )
        for count in (200, 10_000, 20_000, 100_000) if options.only in (None, "scaling") else ():
            name, model = generate(transformer, count)
            ours = time_graphstep(model, folder / "frame.png")
            print(
                f"{name}: {ours['open']:.2f} s, {ours['megabytes']:.0f} MB, {ours['frame'] * 1000:.1f} ms a frame;",
                f"load {os.getloadavg()[0]:.1f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
