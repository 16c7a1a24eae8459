"""Whatever a folder already holds, only what is missing is played, and the tables are the same."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
import torch
from own_agents import Careless, First

import twelve
from twelve.agents.specs.spec import AgentSpec
from twelve.analysis import record_games
from twelve.evaluation.results.chunks import Chunk

RULES = {"brothers": 3, "max_turns": 30}


@pytest.fixture
def played(monkeypatch):
    """The chunks that are played in this process, apart from those that only check an agent."""
    chunks, play = [], Chunk.play
    monkeypatch.setattr(Chunk, "play", lambda *given: chunks.append(given[0]) or play(*given))
    return chunks


def match(agent, folder=None, **terms):
    terms = {"compare": "hoarder", "workers": 1, **RULES} | terms
    return twelve.evaluate("brothers", agent, "greedy", "random", folder=folder, **terms).to_json()


def cup(folder, agents, **config):
    config = {"game": "brothers", "players": 3, "agents": agents, "options": RULES} | config
    return twelve.run_tournament({"games": 12} | config, folder, 1, show_progress=False)


@pytest.mark.parametrize(("agent", "again"), [("bluffer", 0), ("own_agents:Careless", 1)])
def test_a_match_grows_to_the_tables_of_a_fresh_one(agent, again, tmp_path, played):
    """An agent that draws from a global generator plays its short last chunk again."""
    fresh, fewer = match(agent, games=80), match(agent, games=24)
    match(agent, tmp_path, games=44)
    played.clear()
    assert match(agent, tmp_path, games=80) == fresh
    assert sum(len(chunk.deals) for chunk in played) == 2 * (20 - 11) + again
    played.clear()
    assert match(agent, tmp_path, games=80) == fresh and match(agent, tmp_path, games=24) == fewer
    assert played == []


def test_a_match_resumes_whichever_files_a_kill_left(tmp_path):
    agent, fresh = "own_agents:Careless", match("own_agents:Careless", games=120)
    match(agent, tmp_path / "short", games=44)
    match(agent, tmp_path / "long", games=120)
    for file in sorted((tmp_path / "long/games").iterdir())[::3]:
        file.unlink()
    shutil.copytree(tmp_path / "short/games", tmp_path / "long/games", dirs_exist_ok=True)
    assert match(agent, tmp_path / "long", games=120) == fresh


def test_stored_games_give_the_replays_of_fresh_ones(tmp_path):
    def texts(**terms):
        games = record_games(
            "brothers", "champion-v1", "greedy", "random", games=8, **RULES, **terms
        )
        return [replay.text() for replay in games]

    assert texts() == texts(folder=tmp_path) == texts(folder=tmp_path)
    assert '"probabilities"' in texts()[0]


@pytest.mark.parametrize("change", [{"seed": 1}, {"hand_limit": 6}, {"players": 3}])
def test_a_match_keeps_to_its_table_and_seed(change, tmp_path):
    match("greedy", tmp_path, games=4)
    with pytest.raises(twelve.TwelveError, match=f"{next(iter(change))} was"):
        match("greedy", tmp_path, games=4, **change)


@pytest.mark.parametrize("more", [{}, {"lineups": "mixed"}, {"players": [2, 3]}])
def test_a_tournament_takes_more_agents_and_games(more, tmp_path, played):
    agents = ["hoarder", Careless(), "random"]
    fresh = cup(tmp_path / "fresh", agents, games=30, **more)
    everything = sum(len(chunk.deals) for chunk in played)
    cup(tmp_path / "grown", agents[1:], **more | {"players": 3})
    played.clear()
    grown = cup(tmp_path / "grown", agents, games=30, **more)
    assert str(grown) == str(fresh) and grown.games().equals(fresh.games())
    assert sum(len(chunk.deals) for chunk in played) < everything
    assert len(pd.read_parquet(grown.folder / "games")) == len(fresh.games())


def test_another_games_at_once_stores_no_game_twice(tmp_path):
    agent = First()
    agent.games_at_once = 9
    whole = cup(tmp_path, [agent], games=30).games()
    for file in sorted(tmp_path.glob("games/*"))[1::2]:
        file.unlink()
    agent.games_at_once = 21
    assert cup(tmp_path, [agent], games=30).games().equals(whole)
    assert len(pd.read_parquet(tmp_path / "games")) == len(whole)


def test_a_game_that_is_stored_twice_counts_once(tmp_path):
    agent = First()
    agent.games_at_once = 6
    standings = cup(tmp_path / "small", [agent])
    agent.games_at_once = 9
    cup(tmp_path / "large", [agent])
    shutil.copytree(tmp_path / "large/games", tmp_path / "small/games", dirs_exist_ok=True)
    assert str(twelve.Standings(tmp_path / "small")) == str(standings)


class Joiner(First):
    def __init__(self, calls=10**9):
        self.calls = calls

    def choose(self, decisions):
        assert len(Path("log").read_text()) < self.calls
        with Path("log").open("a") as file:
            file.write(".")
        return super().choose(decisions)


@pytest.mark.parametrize("calls", [0, 100], ids=["at once", "after some games"])
def test_an_agent_that_fails_as_it_joins_costs_nothing(calls, command):
    Path("log").touch()
    before = str(cup("cup", ["hoarder"]))
    with pytest.raises(twelve.TwelveError, match="AssertionError"):
        cup("cup", ["hoarder", Joiner(calls)])
    assert str(twelve.Standings("cup")) == before == str(cup("cup", ["hoarder"]))
    mended = cup("cup", ["hoarder", Joiner()])
    assert mended.games().equals(cup("fresh", ["hoarder", Joiner()]).games())
    assert len(list(Path("cup").glob("replaced-*"))) == bool(calls)
    with pytest.raises(twelve.TwelveError, match="in its options"):
        cup("cup", ["hoarder", Joiner(10**8)])


def test_the_commands_take_the_same_flags(command):
    Path("cup.yaml").write_text("{game: labors, agents: thief, options: {labors: 1}}")
    flags = "--games 4 --seed 3 --workers 1 --json --out"
    lines = "tournament cup.yaml", "evaluate labors thief greedy", "dataset labors thief greedy"
    cup, match, data = (json.loads(command(f"{line} {flags} {line[:4]}")) for line in lines)
    assert cup["config"]["games"] == match["games"] == data["games"] == 4
    assert cup["config"]["seed"] == int(match["seed"]) == 3


class NoisyNetwork(twelve.Agent):
    """Draws from torch's global generator, so that its games depend on the chunks."""

    def __init__(self):
        self.layer = torch.nn.Identity()

    def choose(self, decisions):
        mask = torch.from_numpy(decisions.action_mask).float()
        return torch.multinomial(self.layer(mask), 1)[:, 0].numpy()


def test_a_network_gets_whole_chunks_unless_its_folder_has_growing_ones(tmp_path, monkeypatch):
    def wins(games, folder):
        match = twelve.evaluate("brothers", NoisyNetwork(), "greedy", games=games, folder=folder)
        return match.by_deal.tolist()

    whole = wins(80, tmp_path / "whole")
    assert len(list(tmp_path.glob("whole/games/*"))) == 1
    with monkeypatch.context() as patch:
        patch.setattr(AgentSpec, "runs_a_network", False)
        stored = wins(40, tmp_path / "growing")
        longer = wins(80, None)
    assert wins(40, tmp_path / "growing") == stored
    assert wins(80, tmp_path / "growing") == longer != whole
