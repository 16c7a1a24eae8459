"""The cache holds the source's own code, and nothing depends on its being there."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import python

import twelve
from twelve.envs.core import chance, single
from twelve.envs.jit.compiled import kernel

CALL = "import numpy, twelve.envs.core.single as s; print(s.seed_after(numpy.uint64(1)))"
PATCH = "import numpy, twelve.envs.core.chance as c; kept = c._STRIDE; c._STRIDE += kept\n"


@pytest.fixture
def run(tmp_path):
    variables = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    return lambda code: python("-B", "-c", code, cwd=tmp_path, env=variables)


def right_answer():
    return f"{chance.next_seed(np.uint64(1))}\n"


def test_an_edit_to_another_file_never_runs_stale_code(run, tmp_path):
    shutil.copytree(Path(twelve.__file__).parent, tmp_path / "twelve")
    first, again = run(CALL), run(CALL)
    assert "compiling" in first.stderr and (again.stdout, again.stderr) == (first.stdout, "")
    helper = tmp_path / "twelve/envs/core/chance.py"
    helper.write_text(helper.read_text().replace("derive(seed, 0)", "derive(seed, 1)"))
    assert run(CALL).stdout != first.stdout


def test_a_patched_constant_stays_in_its_process_and_is_not_ignored(run):
    # The helper is compiled while patched, and reused for a kernel that is compiled afterwards.
    run(f"{PATCH}c.derived_seeds(numpy.uint64(1), numpy.arange(2)); c._STRIDE = kept\n{CALL}")
    assert run(CALL).stdout == right_answer()
    assert run(PATCH + CALL).stdout != right_answer() == run(CALL).stdout


def test_a_full_disk_or_a_cut_off_file_means_compiling_afresh(run, tmp_path):
    full = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))\n"
    assert run(full + CALL).stdout == right_answer() and not list(tmp_path.rglob("*.kernel"))
    run(CALL)
    (file,) = tmp_path.rglob("*.kernel")
    file.write_bytes(file.read_bytes()[:500])
    assert run(CALL).stdout == right_answer() and file.stat().st_size > 500


def test_a_damaged_or_misplaced_file_means_compiling_afresh(tmp_path, monkeypatch):
    def compiles():
        fresh = kernel(single.seed_after.py_func)
        assert f"{fresh(np.uint64(1))}\n" == answer
        return not fresh.stats.cache_hits

    answer = right_answer()
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    assert compiles() and not compiles()
    (file,) = tmp_path.rglob("*.kernel")
    sound = file.read_bytes()
    kernel(chance.mix)(np.uint64(1))
    (other,) = set(tmp_path.rglob("*.kernel")) - {file}
    blocks = range(0, len(sound) - 512, len(sound) // 4)
    for damaged in [
        *(sound[:at] + bytes(512) + sound[at + 512 :] for at in blocks),
        other.read_bytes(),
    ]:
        file.write_bytes(damaged)
        assert compiles() and not compiles()


def test_nothing_needs_to_be_writable(run, tmp_path):
    """Root can write anywhere, so a file stands where the cache folder would go."""
    (tmp_path / "cache").touch()
    assert run(CALL).stdout == right_answer()
    assert list(tmp_path.iterdir()) == [tmp_path / "cache"]


def test_the_users_own_numba_code_is_left_alone():
    import numba

    made = {}
    exec("def double(x): return 2 * x", made)
    assert numba.njit(made["double"])(4) == 8
