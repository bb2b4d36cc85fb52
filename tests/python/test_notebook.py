"""The example notebook, in a real kernel. `./dev test-wheel` brings Jupyter."""

from pathlib import Path

import pytest

nbclient = pytest.importorskip("nbclient")
nbformat = pytest.importorskip("nbformat")


def test_the_example_runs_from_top_to_bottom(tmp_path):
    notebook = nbformat.read(Path(__file__).parents[2] / "docs/tour.ipynb", as_version=4)
    nbclient.NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    shown = "".join(output.get("data", {}).get("text/html", "") for output in outputs)
    for part in ("<b>match:</b>", "<b>diverge:</b>", "<b>repaired:</b>", "<svg"):
        assert part in shown
    assert "<progress" not in shown
