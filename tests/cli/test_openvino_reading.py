"""Parts of an IR that change its numbers without being layers. Expected values are OpenVINO's."""

import numpy as np
import pytest
from program import feed, graphstep, outputs_of, report


def layer(number, kind, data="", inputs=0, names=""):
    ports = "".join(f'<port id="{i}"/>' for i in range(inputs))
    output = "" if kind == "Result" else f'<output><port id="{inputs}" precision="FP32" names="{names}"/></output>'
    head = f'<layer id="{number}" name="{names or number}" type="{kind}" version="opset1">'
    return f"{head}<data {data}/><input>{ports}</input>{output}</layer>"


def save(folder, sources, kind, data="", weights=b"", more=""):
    """One layer that takes all the sources, each a kind and its attributes, and gives y."""
    count = len(sources)
    layers = [layer(i, *source, names=f"x{i}") for i, source in enumerate(sources)]
    layers += [layer(count, kind, data, count, "y"), layer(count + 1, "Result", inputs=1)]
    edges = [*((i, 0, count, i) for i in range(count)), (count, count, count + 1, 0)]
    links = "".join('<edge from-layer="{}" from-port="{}" to-layer="{}" to-port="{}"/>'.format(*edge) for edge in edges)
    text = f'<net name="n" version="11"><layers>{"".join(layers)}</layers><edges>{links}</edges>{more}</net>'
    (folder / "model.xml").write_text(text)
    (folder / "model.bin").write_bytes(weights)
    return folder / "model.xml"


def parameter(shape):
    return "Parameter", f'element_type="f32" shape="{shape}"'


def pre_process(*means):
    channels = "".join(f'<channel id="{i}"><mean {mean}/></channel>' for i, mean in enumerate(means))
    return f'<pre-process reference-layer-name="x0">{channels}</pre-process>'


@pytest.mark.parametrize(
    ("means", "wanted"),
    [(['value="1.5"', 'value="4"'], [1.5, 1.5, 4, 4]), (['offset="8" size="8"', 'offset="0" size="8"'], [3, 4, 1, 2])],
)
def test_means_are_subtracted(tmp_path, means, wanted):
    path = save(
        tmp_path, [parameter("1,2,1,2")], "Negative", "", np.float32([1, 2, 3, 4]).tobytes(), pre_process(*means)
    )
    inputs = feed(tmp_path, x0=np.zeros((1, 2, 1, 2), np.float32))
    assert outputs_of(tmp_path, path, *inputs)["y"].ravel().tolist() == wanted


def test_too_few_means_stop_the_run(tmp_path):
    path = save(tmp_path, [parameter("1,2,1,2")], "Negative", more=pre_process('value="1"'))
    assert "<pre-process>: it has 1 mean" in graphstep("check", path, code=1).stdout
    graphstep("run", path, code=2)


def test_a_paddle_broadcast_starts_at_its_axis(tmp_path):
    data = 'auto_broadcast="pdpd" auto_broadcast.auto_broadcast_axis="0"'
    path = save(tmp_path, [parameter("2,2"), parameter("2")], "Add", data)
    inputs = feed(tmp_path, x0=np.zeros((2, 2), np.float32), x1=np.float32([1, 2]))
    assert outputs_of(tmp_path, path, *inputs)["y"].tolist() == [[1, 1], [2, 2]]


def packed(folder, kind, count, stored, version):
    constant = "Const", f'element_type="{kind}" shape="{count}" offset="0" size="{len(stored) // 2}"'
    info = f'<rt_info><info name="OpenVINO Runtime" value="{version}"/></rt_info>'
    return save(folder, [constant], "Convert", 'destination_type="f32"', bytes.fromhex(stored), info)


@pytest.mark.parametrize(
    ("kind", "version", "stored", "wanted"),
    [
        ("u3", "2026.5.1", "d1581f0700", [1, 2, 3, 4, 5, 6, 7, 0, 7, 0, 0]),
        ("u6", "2026.5.1", "8130fe11", [1, 2, 35, 63, 17]),
        ("u3", "2026.4.1", "6c6c1e", [1, 2, 3, 4, 5, 6, 7, 0]),
        ("u6", "2026.4.1", "123f0b", [1, 2, 35, 63]),
    ],
)
def test_odd_widths_are_packed_as_their_writer_packs_them(tmp_path, kind, version, stored, wanted):
    path = packed(tmp_path, kind, len(wanted), stored, version)
    assert report("check", path)["diagnostics"] == []
    assert outputs_of(tmp_path, path)["y"].tolist() == wanted


def test_an_odd_width_of_an_unknown_writer_is_refused(tmp_path):
    path = packed(tmp_path, "u3", 8, "6c6c1e", "custom")
    assert not report("check", path)["runnable"]
    assert "which version wrote it" in graphstep("run", path, code=2).stderr
