"""Run the named notebooks, or all of them, and save their outputs.

A notebook's prose quotes its outputs, so read it again afterwards.
"""

import re
import sys
import tempfile
from pathlib import Path

import nbformat
from nbclient import NotebookClient

NOTEBOOKS = sorted(Path(__file__).parent.glob("*.ipynb"))
COMPILE_NOTICE = re.compile(r"twelve: compiling .*\n")


def execute(notebook, timeout=None):
    """Run the notebook in a temporary folder, and drop the outputs that vary between runs."""
    with tempfile.TemporaryDirectory() as folder:
        NotebookClient(
            notebook,
            timeout=timeout,
            record_timing=False,
            coalesce_streams=True,
            resources={"metadata": {"path": folder}},
        ).execute()
    for cell in notebook.cells:
        if cell.cell_type == "code":
            drop_noise(cell)


def drop_noise(cell):
    """Remove the notices about compiling, and the memory addresses that accompany pictures."""
    cell.outputs = [
        output for output in cell.outputs if not COMPILE_NOTICE.fullmatch(output.get("text", ""))
    ]
    for output in cell.outputs:
        data = output.get("data", {})
        if len(data) > 1 and " at 0x" in data.get("text/plain", ""):
            del data["text/plain"]


if __name__ == "__main__":
    for file in sys.argv[1:] or NOTEBOOKS:
        notebook = nbformat.read(file, 4)
        execute(notebook)
        nbformat.write(notebook, file)
