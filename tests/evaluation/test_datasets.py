import json
import signal
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from helpers import highest, lowest, wait_for
from own_agents import Careless, First

import twelve
from twelve.evaluation.datasets import files as dataset_files
from twelve.evaluation.datasets import rows as dataset_rows
from twelve.evaluation.datasets.writing import write_dataset
from twelve.evaluation.matches import evaluate
from twelve.support.configuration import parse_yaml

KEY = ["game", "seat", "decision"]
PUBLIC = {*KEY, "deal", "split", "turn", "agent", "identity", "observation", "action_mask"}
PUBLIC |= {"action", "outcome", "truncated"}
# An agent that stands still after the first file, for as long as the file `hold` exists.
HELD = """
import glob, os, time, twelve
class Held(twelve.Agent):
    def choose(self, decisions):
        while os.path.exists("hold") and glob.glob("*/decisions/*.parquet"):
            time.sleep(0.01)
        return decisions.sample(decisions.action_mask)
"""


def read(dataset):
    return pd.read_parquet(dataset.decisions), pd.read_parquet(dataset.hidden)


def contents(folder):
    return {file.relative_to(folder): file.read_bytes() for file in folder.rglob("*.parquet")}


def true_counts(env, seat):
    """From the position, which lists every secret by name and by absolute seat."""
    position, counts = env.position(), Counter()
    for places in range(env.num_agents):
        holder = f"opponent_{places}." if places else ""
        for part, key in {"hand": "hands", "favorites": "favorites"}.items():
            held = position[key][(seat + places) % env.num_agents] if key in position else []
            counts.update(f"{holder}{part}.{name}" for name in held)
    return counts


@pytest.mark.parametrize(
    ("game", "options"),
    [
        ("brothers", {"players": 3, "brothers": 4, "max_turns": 25, "recall": "once"}),
        ("brothers", {"players": 9, "max_turns": 2, "open_hands": True}),
        ("labors", {"labors": 1, "reward": "margin", "max_turns": 30}),
    ],
)
def test_every_row_is_what_the_aec_env_shows(game, options, tmp_path, monkeypatch):
    monkeypatch.setattr(dataset_rows, "BLOCK_ROWS", 37)  # so that games span blocks
    dataset = write_dataset(game, First(), "greedy", folder=tmp_path, games=7, **options)
    (decisions, hidden), env = read(dataset), twelve.env(game, **options)
    players = len(env.possible_agents)
    assert set(decisions) == PUBLIC | ({"score"} if game == "labors" else set())
    assert decisions[KEY].equals(hidden[KEY]) and not decisions.duplicated(KEY).any()
    assert dataset.rows == len(decisions) and dataset.games == decisions["game"].nunique() >= 7
    secrets = hidden.drop(columns=[*KEY, "seed", "step"]).to_dict("records")
    for number, rows in decisions.groupby("game"):
        env.reset(seed=int(hidden["seed"][rows.index[0]]))
        assert hidden["step"][rows.index].tolist() == list(range(len(rows)))
        assert rows["decision"].equals(rows.groupby("seat").cumcount())
        for row in rows.itertuples():
            assert env.agent_selection == f"player_{row.seat}" and row.deal == number // players
            seen = env.observe(env.agent_selection)
            for name, array in seen.items():
                stored = getattr(row, name)
                assert np.array_equal(stored, array) and stored.dtype == array.dtype
            assert row.turn == env.view(env.agent_selection)["turn"]
            assert +Counter(secrets[row.Index]) == true_counts(env, row.seat)
            assert (row.agent == "own_agents:First") == (row.seat == number % players)
            assert row.agent == "greedy" or row.action == lowest(row.action_mask)
            env.step(row.action)
        assert env.is_over
        for row in rows.itertuples():
            agent = f"player_{row.seat}"
            assert (row.outcome, row.truncated) == (env.rewards[agent], env.truncations[agent])
            assert game != "labors" or row.score == env.infos[agent]["scores"][0]
    assert decisions["truncated"].any() and (players == 9 or decisions["outcome"].any())
    manifest = json.loads((tmp_path / "dataset.json").read_text())
    assert (manifest["format"], manifest["version"]) == ("twelve-dataset", 2)
    assert dict(zip(decisions["agent"], decisions["identity"], strict=True)) == dict(
        zip(manifest["agents"], manifest["identities"], strict=True)
    )
    names = json.loads((tmp_path / "names.json").read_text())
    assert tuple(names["action_names"]) == env.action_names
    assert {k: slice(*v) for k, v in names["observation_layout"].items()} == env.observation_layout


def test_splits_share_no_deal_with_each_other_or_with_a_match(tmp_path):
    lineup, shared = ("brothers", "greedy", "random"), {"games": 400, "max_turns": 8}
    decisions, hidden = read(write_dataset(*lineup, folder=tmp_path, **shared))
    by_seed = decisions.groupby(hidden["seed"])
    assert (by_seed["split"].nunique() == 1).all() and (by_seed["game"].nunique() == 4).all()
    assert Counter(by_seed["split"].first()) == {"train": 80, "validation": 10, "test": 10}
    replays = []
    evaluate(*lineup, on_replay=replays.append, **shared)
    assert not {replay.start for replay in replays} & set(hidden["seed"].tolist())


def test_a_long_game_is_written_a_block_at_a_time(tmp_path, monkeypatch):
    monkeypatch.setattr(dataset_rows, "BLOCK_ROWS", 500)
    endless = {"deck": {"kill": 1, "plot": 1, "accomplice": 0, "save": 40}, "max_turns": 2000}
    dataset = write_dataset(
        "brothers", "random", "random", folder=tmp_path, games=1, players=2, **endless
    )
    metadata = pq.read_metadata(next(dataset.decisions.iterdir()))
    assert dataset.rows > 2 * 1000  # in two games
    assert max(metadata.row_group(n).num_rows for n in range(metadata.num_row_groups)) == 500


def test_games_without_a_decision_leave_readable_files(tmp_path):
    def write(seed):
        options = {"games": 2, "seed": seed, "players": 2, "max_turns": 1}
        return write_dataset("brothers", "random", "random", folder=tmp_path / str(seed), **options)

    decisions, hidden = read(next(each for each in map(write, range(50)) if each.rows == 0))
    assert set(decisions) == PUBLIC and len(hidden) == 0


def test_nothing_is_overwritten_and_a_resume_needs_the_same_agents(tmp_path):
    def write(policy, folder=tmp_path / "out", **changes):
        def act(observation, action_mask):
            return policy(action_mask)

        options = {"games": 6, "max_turns": 6} | changes
        return write_dataset("labors", act, "greedy", folder=folder, **options)

    dataset, before = write(lowest), contents(tmp_path)
    for policy, changes, message in [
        (highest, {}, "now goes differently"),
        (lowest, {"games": 8}, "games was 6"),
        (lowest, {"seed": 1}, "seed was"),
        (lowest, {"hand_limit": 6}, "hand_limit was"),
        (lowest, {"reward": "margin"}, "reward was"),
        (lowest, {"reward": "shaped"}, "takes neither"),
        (lowest, {"folder": tmp_path}, "holds no dataset"),
    ]:
        with pytest.raises(twelve.TwelveError, match=message):
            write(policy, **changes)
    first, second, _ = sorted(dataset.decisions.iterdir())
    stamp = first.stat().st_mtime_ns
    second.write_bytes(second.read_bytes()[:100])
    with pytest.raises(twelve.TwelveError, match="damaged; delete it"):
        write(lowest)
    second.unlink()
    assert write(lowest) == dataset
    assert contents(tmp_path) == before and first.stat().st_mtime_ns == stamp


def test_a_missing_file_is_written_again_and_a_reader_can_tell_until_then(tmp_path, monkeypatch):
    def write():
        return write_dataset("labors", Careless(), "greedy", folder=tmp_path, games=6, max_turns=6)

    dataset, before = write(), contents(tmp_path)
    assert (tmp_path / "_SUCCESS").exists()
    min(dataset.hidden.iterdir()).unlink()
    seen = []

    def fail(*_):
        seen.extend(file.name for table in dataset[:2] for file in table.iterdir())
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(dataset_files, "blocks", fail)
        write()
    assert not (tmp_path / "_SUCCESS").exists()
    assert len(seen) == 4 and all(name.endswith(".parquet") for name in seen)  # nothing partial
    assert write() == dataset and contents(tmp_path) == before


def test_a_zeroed_block_is_noticed(tmp_path):
    def write():
        return write_dataset("labors", "greedy", "greedy", folder=tmp_path, games=2)

    file = next(write().decisions.iterdir())
    content = file.read_bytes()
    file.write_bytes(content[:4096] + bytes(64) + content[4160:])
    with pytest.raises(twelve.TwelveError, match="is damaged"):
        write()


def test_the_card_gives_hugging_face_each_split_and_the_seeds_as_text(tmp_path):
    write_dataset("labors", "greedy", "greedy", folder=tmp_path, games=20, max_turns=4)
    card = parse_yaml((tmp_path / "README.md").read_text().split("---")[1], "the card")
    for config in card["configs"]:
        (files,), filters = config["data_files"], [*map(tuple, config.get("filters", []))]
        rows = pd.read_parquet(sorted(tmp_path.glob(files["path"])), filters=filters or None)
        assert files["split"] == "hidden" or set(rows["split"]) == {files["split"]}
    types = {each["name"]: each["dtype"] for each in card["dataset_info"][0]["features"]}
    assert list(types) == list(rows) and types["seed"] == "string"


def test_copies_of_an_agent_play_when_workers_are_asked_for(tmp_path):
    agent, options = Careless(), {"games": 4, "max_turns": 6}
    write_dataset("labors", agent, "greedy", folder=tmp_path / "copies", workers=1, **options)
    assert not agent.calls
    write_dataset("labors", agent, "greedy", folder=tmp_path / "itself", **options)
    assert agent.calls


def test_a_killed_dataset_resumes_to_the_same_bytes_on_any_workers(command):
    line = "dataset labors held:Held random --games 64 --set max_turns=4 --out"
    Path("held.py").write_text(HELD)
    Path("hold").touch()
    process = subprocess.Popen(
        [sys.executable, "-m", "twelve", *line.split(), "out:1", "--workers", "2"],
        stderr=subprocess.PIPE,
    )
    wait_for(lambda: any(Path("out:1/decisions").glob("*.parquet")), process)
    process.send_signal(signal.SIGKILL)
    process.communicate(timeout=60)  # returns once no worker is left
    kept = {file: file.stat().st_mtime_ns for file in Path("out:1/decisions").glob("*.parquet")}
    assert len(kept) < 16
    Path("hold").unlink()
    assert "of 64 games" in command(line, "out:1", "--workers", 1)
    command(line, "whole", "--workers", 1)
    assert contents(Path("out:1")) == contents(Path("whole"))
    assert all(file.stat().st_mtime_ns == stamp for file, stamp in kept.items())
    assert not list(Path("out:1").rglob("*.partial"))


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("greedy --games 0", "games must be"),
        ("greedy --workers 0", "workers must be"),
        ("greedy greedy", "2 opponents were named"),
        ("nobody", "unknown agent"),
        ("greedy --set folder=x", "unknown option"),
    ],
)
def test_bad_arguments_get_one_line_and_leave_no_folder(command, words, message):
    command(f"dataset labors greedy {words} --out out", fails=message)
    assert not Path("out").exists()
