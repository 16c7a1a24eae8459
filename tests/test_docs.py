"""Run the manual's snippets and the notebooks in temporary folders, and check their links."""

import re
import runpy
import shlex
from pathlib import Path

import nbformat
import pytest

from twelve.training.config.schema import TrainConfig

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
NOTEBOOKS = sorted(ROOT.glob("notebooks/*.ipynb"))
# Added to the docs' commands so that they end in seconds.
_FOR_PPO = "--set warm_start=null --set ppo.num_envs=8"
_TINY_RUN = (
    f"--steps 256 {_FOR_PPO} --set options.max_turns=20 "
    "--set evaluation.games=4 --set evaluation.final_games=4"
)
QUICK = {
    "train": _TINY_RUN,
    "exploit": f"{_TINY_RUN} --games 4 --workers 1",
    "evaluate": "--games 2 --set max_turns=12 --workers 1",
    "tournament": "--workers 1 --games 4",
    "benchmark": "--workers 1 --games 4",
    "dataset": "--games 40 --workers 1",
}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_snippets_run(page, command, monkeypatch, chat_server):
    """A page's blocks run in order. One that starts with `# name.ext` is saved as that file."""
    monkeypatch.setattr("builtins.input", lambda prompt: "q")
    text = page.read_text("utf-8")
    variables = {}
    for language, code in re.findall(r"^```(\w+)\n(.*?)^```", text, re.DOTALL | re.MULTILINE):
        if file := re.match(r"# (\w+\.\w+)\n", code):
            Path(file[1]).write_text(code)
        elif language == "python":
            exec(compile(code, page.name, "exec"), variables)
        elif language == "bash":
            for program, *words in (shlex.split(line, comments=True) for line in code.splitlines()):
                if program == "twelve":
                    quick = QUICK.get(words[0], "")
                    if "labors-from-nothing" in words:
                        quick = quick.replace(_FOR_PPO, "")
                    command("", *words, *quick.split())
                elif program == "make":
                    assert f"\n{words[0]}:" in (ROOT / "Makefile").read_text()
                elif program == "python":
                    assert (ROOT / words[0]).exists()


def anchors_in(page):
    """Return the anchors of a Markdown page's headings, as GitHub and Sphinx spell them."""
    prose = re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.DOTALL | re.MULTILINE)
    headings = re.findall(r"^#+ (.+)", prose, re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize(
    "file", [*PAGES, ROOT / "CHANGELOG.md", *NOTEBOOKS], ids=lambda file: file.name
)
def test_links_lead_to_files_and_headings(file):
    links = re.findall(r"\]\((?!http)([\w./-]*)(?:#([\w-]+))?\)", file.read_text("utf-8"))
    for path, anchor in links:
        target = file.parent / path if path else file
        assert target.exists(), path
        if anchor:
            assert anchor in anchors_in(target), f"{path}#{anchor}"


def test_generated_tables_are_current():
    for name, text in runpy.run_path(str(ROOT / "docs/generate.py"))["pages"]().items():
        assert text == (ROOT / f"docs/{name}.md").read_text("utf-8"), name


def test_every_config_key_is_documented():
    schema = TrainConfig.model_json_schema()
    page = (ROOT / "docs/training.md").read_text("utf-8")
    keys = [
        key
        for section in (schema, *schema["$defs"].values())
        for key in section.get("properties", ())
    ]
    assert [key for key in keys if not re.search(rf"[`.]{key}[`.]", page)] == []


# These replace the sizes in a notebook's first cell of code.
TINY_SIZES = {
    "GAMES": 12,  # three deals of Brothers, one for each split of a dataset
    "SEAT_GAMES": 12,
    "EVENT_GAMES": 12,
    "OPTION_GAMES": 4,
    "STEPS": 15,
    "SEEDS": 2,
}


def code_cells(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def kinds_of_output(notebook):
    """Text that goes to stderr, such as a warning or a progress bar, is a kind of its own."""
    return [
        [output.get("name") or sorted(output["data"]) for output in cell.outputs]
        for cell in code_cells(notebook)
    ]


@pytest.mark.parametrize("file", NOTEBOOKS, ids=lambda file: file.stem)
def test_notebooks_are_committed_with_clean_outputs_and_a_conclusion(file):
    notebook = nbformat.read(file, 4)
    text = file.read_text("utf-8")
    counts = [cell.execution_count for cell in code_cells(notebook)]
    assert counts == list(range(1, len(counts) + 1))
    assert '"image/png"' in text and '"stderr"' not in text and len(text) < 500_000
    assert not re.search(r"(?<![\w/+])/(tmp|home|Users|var)/|site-packages", text)
    assert notebook.cells[-1].source.startswith("## Conclusion")


@pytest.mark.parametrize("file", NOTEBOOKS, ids=lambda file: file.stem)
def test_notebooks_run_at_tiny_sizes(file):
    notebook = nbformat.read(file, 4)
    committed = kinds_of_output(notebook)
    sizes_cell = code_cells(notebook)[0]
    real_sizes = {}
    exec(sizes_cell.source, {}, real_sizes)
    sizes_cell.source = "\n".join(f"{name} = {TINY_SIZES[name]}" for name in real_sizes)
    runpy.run_path(str(ROOT / "notebooks/refresh.py"))["execute"](notebook, timeout=300)
    assert kinds_of_output(notebook) == committed
