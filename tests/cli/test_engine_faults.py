"""An engine gets the user's own files and options, and is blamed only for its own faults."""

import json
import subprocess
from pathlib import Path

import numpy as np
import onnx
import onnx.parser
import onnxruntime
import pytest
from program import graphstep, outputs_of, parse, report, save

ROOT = Path(__file__).parents[2]
CNN = ROOT / "resources/examples/residual_cnn.onnx"
ENGINES = ["onnxruntime", "openvino"]
SCALE = "g (float[2] x) => (float[2] y) { y = Mul(x, w) }"
# ONNX Runtime 1.24 folds this Pad into the pool, which then ignores the zeros that should win at the border.
PAD_THEN_POOL = """g (float[1,1,2,2] x) => (float[1,1,2,2] y) <int64[8] pads = {0, 0, 1, 1, 0, 0, 1, 1}> {
    a = Abs(x)  n = Neg(a)  p = Pad(n, pads)  y = MaxPool<kernel_shape = [3, 3]>(p) }"""
SUM = """<net name="sum" version="11"><layers>
<layer id="0" name="x" type="Parameter" version="opset1"><data shape="2" element_type="f32"/>{x}</layer>
<layer id="1" name="read" type="ReadValue" version="opset6">
  <data variable_id="v" variable_type="f32" variable_shape="2"/><input>{a}</input>{read}</layer>
<layer id="2" name="add" type="Add" version="opset1"><input>{a}{b}</input>{y}</layer>
<layer id="3" name="keep" type="Assign" version="opset6"><data variable_id="v"/><input>{a}</input>{kept}</layer>
<layer id="4" name="out" type="Result" version="opset1"><input>{a}</input></layer>
</layers><edges>{edges}</edges></net>"""
TWICE = """#include <onnxruntime_c_api.h>
static const OrtApi* api;
static OrtCustomOp op;
extern "C" OrtStatus* RegisterCustomOps(OrtSessionOptions* options, const OrtApiBase* base) {
    api = base->GetApi(op.version = 8);
    op.CreateKernel = [](auto, auto, auto) -> void* { return &op; };
    op.KernelDestroy = [](void*) {};
    op.GetName = [](auto) { return "Twice"; };
    op.GetExecutionProviderType = [](auto) -> const char* { return nullptr; };
    op.GetInputType = op.GetOutputType = [](auto, size_t) { return ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT; };
    op.GetInputTypeCount = op.GetOutputTypeCount = [](auto) -> size_t { return 1; };
    op.GetInputCharacteristic = op.GetOutputCharacteristic = [](auto, size_t) { return INPUT_OUTPUT_REQUIRED; };
    op.KernelCompute = [](void*, OrtKernelContext* context) {
        const int64_t size = 2;
        const OrtValue* input;
        OrtValue* output;
        float *x, *y;
        if (!api->KernelContext_GetInput(context, 0, &input) &&
            !api->KernelContext_GetOutput(context, 0, &size, 1, &output) &&
            !api->GetTensorMutableData((OrtValue*)input, (void**)&x) && !api->GetTensorMutableData(output, (void**)&y))
            for (int i = 0; i < size; ++i) y[i] = 2 * x[i];
    };
    OrtCustomOpDomain* domain;
    if (api->CreateCustomOpDomain("custom", &domain) || api->CustomOpDomain_Add(domain, &op)) abort();
    return api->AddCustomOpDomain(options, domain);
}"""


@pytest.fixture(autouse=True)
def workplace(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))


def with_domain(graph: str, domain: str) -> onnx.ModelProto:
    return onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["": 17, "{domain}": 1]>\n{graph}')


def save_scale(path: str, location: str) -> None:
    model = parse(SCALE)
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.float32([2, 3]), "w"))
    onnx.save(model, path, save_as_external_data=True, location=location, size_threshold=0)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("chosen", ["weights.bin", "elsewhere/old_weights.bin"])
def test_the_engine_gets_the_chosen_weights(engine: str, chosen: str) -> None:
    save_scale("m.onnx", "old_weights.bin")
    Path("elsewhere").mkdir()
    np.float32([5, 7]).tofile(chosen)
    got = outputs_of(Path(), "m.onnx", "--input", "x=[1,10]", "--weights", chosen, "--engine", engine)
    assert got["y"].tolist() == [5, 70]


@pytest.mark.parametrize("engine", ENGINES)
def test_a_cache_of_links(engine: str) -> None:
    Path("blobs").mkdir()
    Path("snapshots/main").mkdir(parents=True)
    save_scale("m.onnx", "m.onnx_data")
    for name, blob in (("m.onnx", "1a"), ("m.onnx_data", "2b")):
        Path(name).rename("blobs/" + blob)
        Path("snapshots/main", name).symlink_to("../../blobs/" + blob)
    got = outputs_of(Path(), "snapshots/main/m.onnx", "--input", "x=[1,10]", "--engine", engine)
    assert got["y"].tolist() == [2, 30]


@pytest.mark.parametrize("engine", ENGINES)
def test_inputs_may_be_renamed_or_dropped(engine: str) -> None:
    model = save(
        Path(),
        """g (float[2] unused, float[2] z, float[2] a) => (float[2] y, float[2] same) {
            d = Dropout(z)  e = Dropout(a)  s = Sub(d, e)  y = Dropout(s)  same = Identity(s) }""",
    )
    got = outputs_of(Path(), model, "--input", "z=[5,7]", "--input", "a=[1,2]", "--engine", engine)
    assert got["y"].tolist() == got["same"].tolist() == [4, 5]
    assert report("diff", model, model, "--engine-b", engine)["verdict"] == "match"


def test_our_own_limit_is_no_finding() -> None:
    model = save(Path(), "g (string[1] x) => (string[1] y) { y = Identity(x) }")
    assert "graphstep cannot" in graphstep("diff", model, model, "--engine-b", "openvino", code=2).stderr


def test_random_numbers_blame_no_optimisation() -> None:
    model = save(
        Path(),
        """g (float[64] x) => (float[64] y) <float half = {0.5}, bool yes = {1}> {
            t = Tanh(x)  s = Mul(t, t)  d = Dropout(s, half, yes)  y = Neg(d) }""",
    )
    assert "draws random numbers" in report("diff", model, model, "--engine-b", "onnxruntime", code=3)["summary"]


@pytest.mark.parametrize(("labels", "keys"), [("int64s = [3, 4]", [3, 4]), ('strings = ["a", "b"]', ["a", "b"])])
def test_a_classifiers_maps(labels: str, keys: list[int | str]) -> None:
    graph = f"""g (float[1,2] x) => (seq(map({"int64" if keys[0] == 3 else "string"}, float[])) y) {{
        p = Abs(x)  [zip] y = ai.onnx.ml.ZipMap<classlabels_{labels}>(p) }}"""
    model = save(Path(), with_domain(graph, "ai.onnx.ml"))
    assert report("diff", model, model, "--engine-b", "onnxruntime")["verdict"] == "match"
    graphstep("extract", model, "--node", "zip", "-o", "out")
    given = onnxruntime.InferenceSession("out/model.onnx").run(None, {"p": np.float32([[0.25, 0.75]])})
    assert given == [[dict(zip(keys, [0.25, 0.75], strict=True))]]


def test_a_stateful_model_is_traced() -> None:
    def port(number: int, name: str = "") -> str:
        return f'<port id="{number}" precision="FP32" names="{name}"><dim>2</dim></port>'

    outputs = {name: f"<output>{port(2, name)}</output>" for name in ("x", "read", "y", "kept")}
    links = [(0, 1, 0), (1, 2, 0), (0, 2, 1), (2, 3, 0), (2, 4, 0)]
    edges = "".join(f'<edge from-layer="{a}" from-port="2" to-layer="{b}" to-port="{at}"/>' for a, b, at in links)
    Path("m.xml").write_text(SUM.format(a=port(0), b=port(1), edges=edges, **outputs))
    got = outputs_of(Path(), "m.xml", "--input", "x=[1,2]", "--engine", "openvino", "--trace", "t.json")
    assert got["y"].tolist() == [2, 4]
    assert [step["node"] for step in json.loads(Path("t.json").read_text())["steps"]] == ["read", "add", "keep"]
    result = report("diff", "m.xml", "m.xml", "--engine-b", "openvino")
    assert "read" in [pair["a"] for pair in result["pairs"]]


def test_a_side_on_an_engine_may_have_operators_that_only_it_knows() -> None:
    graph = "g (float[2,2] x) => (float[2,2] y) {{ t = Tanh(x)  [odd] m = {}(t)  [last] y = {}(m) }}"
    plain = save(Path(), graph.format("Transpose", "Exp"), "plain.onnx")
    own = save(Path(), with_domain(graph.format("com.microsoft.Inverse", "Exp"), "com.microsoft"), "own.onnx")
    graphstep("run", own, code=2)
    # The inverse of a rotation is its transpose.
    rotation = ["--input", f"x={json.dumps(np.arctanh([[0.6, 0.8], [-0.8, 0.6]]).tolist())}"]
    assert report("diff", plain, own, *rotation, "--engine-b", "onnxruntime")["verdict"] == "match"
    assert report("diff", plain, own, "--engine-b", "onnxruntime", code=1)["culprit"]["b"] == ["odd"]
    alone = report("diff", own, own, "--engine-b", "onnxruntime", code=3)
    assert "only the engine can run odd" in alone["summary"] and "y" in [pair["a"] for pair in alone["pairs"]]


def test_a_library_of_custom_operators() -> None:
    Path("twice.cpp").write_text(TWICE)
    cache = (ROOT / "build/release/CMakeCache.txt").read_text().splitlines()
    compiler, headers = (
        next(line.split("=")[1] for line in cache if line.startswith(key))
        for key in ("CMAKE_CXX_COMPILER:", "ONNXRUNTIME_INCLUDE_DIR:")
    )
    subprocess.run([compiler, "-shared", "-fPIC", "-I", headers, "twice.cpp", "-o", "libtwice.so"], check=True)
    plain = save(Path(), "g (float[2] x) => (float[2] y) { y = Add(x, x) }", "plain.onnx")
    own = save(Path(), "g (float[2] x) => (float[2] y) { y = custom.Twice(x) }")
    library = ["--input", "x=[1,3]", "--engine-option", "custom-ops=libtwice.so"]
    assert outputs_of(Path(), own, "--engine", "onnxruntime", *library)["y"].tolist() == [2, 6]
    assert report("diff", plain, own, "--engine-b", "onnxruntime", *library)["verdict"] == "match"


def test_a_graph_that_onnx_runtime_has_optimised() -> None:
    options = onnxruntime.SessionOptions()
    options.optimized_model_filepath = "saved.onnx"
    onnxruntime.InferenceSession(CNN, options)
    assert report("diff", CNN, "saved.onnx", "--engine-b", "onnxruntime")["verdict"] == "match"


def test_the_optimisation_level_can_be_chosen() -> None:
    run = [save(Path(), PAD_THEN_POOL), "--input", "x=[[[[1,2],[3,4]]]]", "--engine", "onnxruntime"]
    assert outputs_of(Path(), *run)["y"].max() == -1
    assert not outputs_of(Path(), *run, "--engine-option", "optimization=none")["y"].any()


def test_a_narrow_precision_is_used_and_is_no_fault() -> None:
    option = ["--engine-option", "precision=bf16"]
    if "avx512_bf16" not in Path("/proc/cpuinfo").read_text():
        pytest.skip("this processor has no bfloat16")
    result = report("diff", CNN, CNN, "--engine-b", "openvino", *option)
    assert result["verdict"] == "match" and 1e-5 < result["outputs"][0]["relative_error"] < 0.05
    # From 128 up bfloat16 has only whole numbers, which must not pass for exact ones.
    model = save(Path(), "g (float[2] x) => (float[2] y) { s = Mul(x, x)  y = Sqrt(s) }")
    graphstep("diff", model, model, "--input", "x=[12.3, 15.7]", "--engine-b", "openvino", *option)


@pytest.mark.parametrize(
    ("engine", "option", "words"),
    [
        ("reference", "optimization=none", "no chosen engine takes"),
        ("onnxruntime", "precision=bf16", "no chosen engine takes"),
        ("onnxruntime", "optimization=3", "must be one of none, basic"),
        ("openvino", "fast", "KEY=VALUE"),
        ("openvino", "NO_SUCH_PROPERTY=1", "NO_SUCH_PROPERTY"),
        ("onnxruntime", "custom-ops=libabsent.so", "libabsent.so"),
        ("openvino", "custom-ops=libabsent.so", "libabsent.so"),
    ],
)
def test_an_option_is_never_ignored(engine: str, option: str, words: str) -> None:
    assert words in graphstep("run", CNN, "--engine", engine, "--engine-option", option, code=2).stderr
