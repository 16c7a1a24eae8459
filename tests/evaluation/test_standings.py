"""A tournament's folder reads back wherever it lies, and its tables say what was played."""

import shutil
from pathlib import Path
from unittest.mock import patch

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import twelve
from twelve.evaluation.tournament.running import run_tournament
from twelve.evaluation.tournament.standings import Standings

CONFIG = {
    "game": "labors",
    "players": [2, 3],
    "agents": ["thief", "adventurer"],
    "groups": {"both": ["thief", "adventurer"]},
    "games": 2,
    "options": {"labors": 2, "max_turns": 2000, "open_hands": False},
    "record": True,
}


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    return run_tournament(CONFIG, tmp_path_factory.mktemp("cup"), 1, show_progress=False)


@pytest.fixture
def chunk(played, tmp_path):
    """A file of games in a copy of the tournament, which is `tmp_path`."""
    shutil.copytree(played.folder, tmp_path, dirs_exist_ok=True)
    return min(tmp_path.glob("games/*.parquet"))


@pytest.mark.parametrize(
    "name",
    ["cup-10:30", "file:cup", "deal=7", "a%20b", "my cup [1]*?#", "_é", ".cup", "~cup", "~/x"],
)
def test_any_folder_name_reads_back(played, name, tmp_path, monkeypatch):
    actions = [each.actions for each in played.replays()]  # while HOME has the compile cache
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    shutil.copytree(played.folder, name.replace("~/", "home/"))
    standings = Standings(name)
    assert standings.games().equals(pd.read_parquet(played.folder / "games"))
    assert [each.actions for each in standings.replays()] == actions


def test_arrow_reads_no_python_file(played):
    """Its threads would need the GIL, and now and then abort a script that ends after a read."""
    with patch.object(pq, "ParquetFile", wraps=pq.ParquetFile) as opened:
        Standings(played.folder).games()
    assert {type(call.args[0]) for call in opened.call_args_list} == {pa.OSFile}


def test_the_command_plays_into_a_folder_with_a_colon(command):
    Path("cup.yaml").write_text("{game: labors, agents: greedy, games: 2, options: {labors: 2}}")
    assert "win rate" in command("tournament cup.yaml --out cup-10:30 --workers 1")


def test_other_files_among_the_games_are_left_out(played, chunk, tmp_path):
    played.games().to_parquet(chunk.with_name("export.parquet"))
    chunk.with_name(f"._{chunk.name}").write_text("what macOS leaves in an archive")
    assert Standings(tmp_path).games().equals(played.games())


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda file: file.write_bytes(file.read_bytes()[:-9]), "damaged; delete it"),
        (lambda file: file.write_bytes(b""), "damaged; delete it"),
        (lambda file: (file.unlink(), file.symlink_to("unmounted")), "cannot read .*No such file"),
        (lambda file: pd.DataFrame({"mine": [1]}).to_parquet(file), "other games .* move it"),
        (lambda file: pd.read_parquet(file).assign(focal="x").to_parquet(file), "other games"),
    ],
)
def test_only_a_damaged_file_is_to_be_deleted(chunk, tmp_path, spoil, message):
    spoil(chunk)
    with pytest.raises(twelve.TwelveError, match=message):
        Standings(tmp_path)


def test_each_printed_table_names_its_game_and_changed_options(played):
    assert {section.split(":")[0] for section in str(played).split("\n\n")} == {
        "labors-v0, 2 and 3 players, labors=2, max_turns=2000",
        "labors-v0, 2 players, labors=2",  # 2000 turns are the default for two
        "labors-v0, 3 players, max_turns=2000, labors=2",
    }


def test_one_deal_leaves_every_printed_interval_open(played):
    assert (played.ratings().eval("high - low") > 400).all()
    for table in (played.leaderboard(), played.aggregates()):
        assert (table.eval("high - low") > 0.9).all()
