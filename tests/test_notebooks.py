"""The notebooks run in a real kernel, which shows each result in its rich form."""

from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

FOLDER = Path(__file__).parent.parent / "docs" / "notebooks"
TEXT, HTML, LATEX, PNG = "text/plain", "text/html", "text/latex", "image/png"
# What each cell shows, in order.
SHOWN = {
    "paper.ipynb": [LATEX, TEXT, HTML, HTML, PNG, HTML, PNG, HTML],
    "new-estimator.ipynb": [TEXT, "stdout", HTML, PNG, LATEX, "stdout"],
}


def form(output):
    if output.output_type == "stream":
        return output.name
    return next(kind for kind in (PNG, HTML, LATEX, TEXT) if kind in output.get("data", [TEXT]))


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*.ipynb")), ids=lambda path: path.name)
def test_a_notebook_is_saved_without_outputs_and_runs(path, tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    notebook = nbformat.read(path, as_version=4)
    assert not any(cell.get("outputs") for cell in notebook.cells)
    NotebookClient(notebook, timeout=120).execute(cwd=tmp_path)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert [form(output) for output in outputs] == SHOWN[path.name]
    assert any("Passed: " in output.data[HTML] for output in outputs if form(output) == HTML)
