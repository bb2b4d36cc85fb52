"""PyTorch's modules as sides. `./dev test-wheel` brings PyTorch."""

import copy
import io

import numpy as np
import onnx
import pytest

import graphstep

torch = pytest.importorskip("torch")
nn = torch.nn
pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::torch.jit.TracerWarning")


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.conv, self.norm, self.act = nn.Conv2d(3, 8, 3), nn.BatchNorm2d(8), nn.ReLU(inplace=True)
        self.second, self.leaky, self.head = nn.Conv2d(8, 6, 3), nn.LeakyReLU(0.1), nn.Linear(6, 5)
        self.norm.running_mean.normal_()
        self.eval()

    def forward(self, x):
        return self.head(self.leaky(self.second(self.act(self.norm(self.conv(x))))).mean((2, 3)))


class Branching(Net):
    def forward(self, x):
        return super().forward(x if x.abs().max().item() < 50 else x / 100)


class Masked(nn.Module):
    def forward(self, Values, mask, scale=2):
        return {"difference": (Values - 3 * mask) * scale}


def photo(seed=0, batch=2):
    return torch.randn(batch, 3, 9, 9, generator=torch.Generator().manual_seed(seed))


def converted(module, *inputs, **options):
    file = io.BytesIO()
    torch.onnx.export(module, inputs, file, dynamo=False, **options)
    return onnx.load_from_string(file.getvalue())


def spoilt(model):
    next(node for node in model.graph.node if node.op_type == "LeakyRelu").attribute[0].f = 0.3
    return model


@pytest.mark.parametrize("kind", [Net, Branching])
def test_a_module_is_compared_with_its_conversion(kind):
    module, x = kind(), photo()
    for inputs in ((x,), x.double().numpy(), {"x": x}, {"pixels": x}):
        graphstep.assert_match(module, converted(module, x, input_names=["pixels"]), inputs)
    report = graphstep.diff(module, spoilt(converted(module, x)), (x,))
    assert report.culprit.b == ["/leaky/LeakyRelu"]
    assert any("recorded with hooks" in note for note in report.notes) == (kind is Branching)
    assert graphstep.diff(spoilt(converted(module, x)), module, (x,)).culprit.a == ["/leaky/LeakyRelu"]


def test_programs_are_sides_and_the_culprit_has_its_line():
    program = torch.export.export(Net(), (photo(),))
    exported = torch.onnx.export(program, verbose=False)
    graphstep.assert_match(program, exported, photo(1))
    assert "test_modules.py" in graphstep.diff(program, spoilt(exported.model_proto), photo(1)).culprit.source


def test_run_takes_a_module():
    (output,) = graphstep.run(Net(), photo()).outputs.values()
    np.testing.assert_allclose(output, Net()(photo()).detach(), atol=1e-5)
    with pytest.raises(graphstep.GraphstepError, match="Branching cannot be exported"):
        graphstep.run(Branching(), photo())


def test_keywords_reach_the_right_inputs_in_any_order():
    values, mask = photo(1), photo(2)
    for inputs in ({"mask": mask, "scale": 5, "Values": values}, (values, mask, 5)):
        output = graphstep.run(Masked(), inputs).outputs["difference"]
        np.testing.assert_allclose(output, (values - 3 * mask) * 5, rtol=1e-6)
    with pytest.raises(TypeError, match="has no 'msk'"):
        graphstep.run(Masked(), {"Values": values, "msk": mask})


def test_samples_of_several_sizes_are_all_compared():
    model = converted(Net(), photo(), input_names=["x"], dynamic_axes={"x": {0: "batch"}})
    loader = torch.utils.data.DataLoader(torch.utils.data.TensorDataset(photo(batch=7)), batch_size=3)
    assert len(graphstep.assert_match(Net(), model, loader).samples) == 3


def test_a_branch_that_the_conversion_lost_is_found_on_the_sample_that_takes_it():
    model = converted(Branching(), photo())
    assert len(graphstep.assert_match(Branching(), model, [photo(1), photo(2)]).samples) == 2
    report = graphstep.diff(Branching(), model, [photo(1), photo(2) * 100, photo(3)])
    assert report.verdict == "diverge" and report.samples[0].name == "#1"


def test_a_constant_that_differs_between_samples_is_not_baked_in():
    values, mask = photo(1), photo(2)
    program = torch.export.export(Masked(), (values, mask, 2))
    assert graphstep.diff(Masked(), program, [(values, mask, 2), (values, mask, 7)]).verdict == "diverge"


def test_an_export_that_departs_from_the_module_is_no_match():
    class TwoFaced(Net):
        def forward(self, x):
            return super().forward(x) * (1 if torch.compiler.is_exporting() else 1.01)

    assert graphstep.diff(TwoFaced(), torch.export.export(TwoFaced(), (photo(),)), photo()).verdict == "diverge"


def test_an_output_that_the_conversion_lacks_is_no_match():
    class Pair(Branching):
        def forward(self, x):
            return super().forward(x), x.sum((2, 3)).exp()

    assert not graphstep.diff(Pair(), converted(Branching(), photo()), photo())


@pytest.mark.parametrize("kind", [Net, Branching])
def test_a_module_in_training_is_left_as_it_was_and_named(kind):
    module, x = kind(), photo()
    model, before = converted(module, x), copy.deepcopy(module.state_dict())
    random = torch.get_rng_state()
    report = graphstep.diff(module.train(), model, x)
    assert not report and "training mode" in str(report)
    assert module.training and torch.equal(torch.get_rng_state(), random) and torch.equal(x, photo())
    torch.testing.assert_close(module.state_dict(), before, rtol=0, atol=0)
    assert not module.conv._forward_hooks


@pytest.mark.parametrize("kind", [Net, Branching])
@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_a_narrow_copy_of_a_module_is_a_lossy_match(kind, dtype):
    report = graphstep.assert_match(Net(), kind().to(dtype), photo())
    assert 0 < report.outputs[0].relative_error < 0.05


def test_record_keeps_what_a_later_layer_overwrites():
    module = Net()
    recorded = graphstep.record(module, photo())
    torch.testing.assert_close(recorded["norm"], module.norm(module.conv(photo())))
    assert recorded["norm"].min() < 0 == recorded["act"].min()
    graphstep.assert_match(converted(module, photo()), recorded)


def test_a_scripted_module_and_one_with_unknown_operators_are_recorded():
    class Spectrum(nn.Module):
        def forward(self, x):
            return torch.fft.ifft(torch.fft.fft(x)).real.relu()

    graphstep.assert_match(torch.jit.script(Net()), converted(Net(), photo()), photo())
    graphstep.assert_match(Spectrum(), converted(nn.ReLU(), photo()), photo())


def test_the_modules_own_error_is_raised():
    with pytest.raises(RuntimeError, match="channels"):
        graphstep.diff(Net(), converted(Net(), photo()), photo()[:, :2])
