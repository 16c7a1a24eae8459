"""The package as users install it, away from the checkout."""

import os
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest
from helpers import python

ROOT = Path(__file__).parents[1]
TINY = (
    "steps=16 warm_start=null ppo.num_envs=4 ppo.n_steps=4 options.max_turns=6 "
    "evaluation.games=2 evaluation.final_games=2 opponents=champion"
)
pytestmark = pytest.mark.skipif(not (ROOT / ".git").exists(), reason="needs the git repository")


def clone_as_on_windows(folder):
    settings = ["-c", "core.symlinks=false", "-c", "core.autocrlf=true"]
    subprocess.run(["git", "clone", "-q", *settings, ROOT, folder], check=True)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_training_works_beside_a_users_own_envs_and_agents(source, tmp_path):
    site, work = tmp_path / "site", tmp_path / "work"
    requirement = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        clone_as_on_windows(tmp_path / "clone")
        python("-m", "build", "--no-isolation", "--outdir", tmp_path, tmp_path / "clone")
        shutil.rmtree(tmp_path / "clone")
        (requirement,) = tmp_path.glob("*.whl")
    python(
        "-m", "pip", "install", "--no-deps", "--no-build-isolation", "--target", site, requirement
    )
    assert {path.name.split("-")[0] for path in site.iterdir()} == {"bin", "twelve", "twelve_games"}
    assert 0 < sum(file.stat().st_size for file in site.rglob("*.safetensors")) < 10**7
    assert (site / "twelve/page/static/page.css").exists()
    for name in ("envs", "agents"):
        (work / name).mkdir(parents=True)
        (work / name / "__init__.py").write_text("raise SystemExit('the wrong package')")
    place = {"cwd": work, "env": os.environ | {"PYTHONPATH": str(site), "NUMBA_DISABLE_JIT": "1"}}
    assert python("-c", "import twelve.envs as e; print(e.__file__)", **place).stdout.startswith(
        str(site)
    )
    changes = [word for change in TINY.split() for word in ("--set", change)]
    assert "greedy" in python(site / "bin/twelve", "train", "labors", *changes, **place).stdout


def test_a_clone_without_links_works_in_place_and_installed(tmp_path):
    clone, venv = tmp_path / "clone", tmp_path / "venv"
    clone_as_on_windows(clone)
    python("-m", "venv", "--without-pip", venv)
    (site,) = venv.glob("lib/*/site-packages")
    (site / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    variables = os.environ | {"PYTHONPATH": "", "NUMBA_DISABLE_JIT": "1"}

    def run(program, line, folder):
        command = [venv / "bin" / program, *line.split()]
        return subprocess.check_output(command, cwd=folder, env=variables, text=True)

    match = "evaluate labors champion greedy --games 2 --set max_turns=2"
    in_place = run("python", f"-m twelve {match}", clone)
    run("python", "-m pip install --no-deps --no-build-isolation --ignore-installed -e .", clone)
    assert "2 games" in in_place and run("twelve", match, tmp_path) == in_place
