"""An agent that a researcher writes gets every tool, and the same guarantees."""

import copy
import itertools
import json
import pickle
import re
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from helpers import ROOT, decisions
from own_agents import Careless, Connected, Everything, First

import twelve
from twelve.envs.core import single
from twelve.evaluation.matches import evaluate
from twelve.evaluation.replays import Replay
from twelve.evaluation.tournament.running import run_tournament

SHORT = {"brothers": {"brothers": 3, "max_turns": 12}, "labors": {"max_turns": 12}}
GAMES = pytest.mark.parametrize("game", SHORT)


def agent_of(choose):
    return type("Mine", (twelve.Agent,), {"choose": lambda self, decisions: choose(decisions)})()


def replays_of(game, *agents, **arguments):
    replays = []
    evaluate(game, *agents, on_replay=replays.append, **SHORT[game] | arguments)
    return replays


@GAMES
def test_a_match_gives_what_the_aec_env_gives(game):
    """The runner keeps its history in compiled code, which the env shares none of."""
    given = []

    def choose(decisions):
        for i in range(len(decisions)):
            world = decisions.resample(i, 5)
            facts = [decisions.view(i), decisions.events(i), decisions.text(i), world.log("all")]
            facts += [decisions.observation[i].tolist(), world.state().tolist()]
            given.append(json.dumps(facts))
        return decisions.action_mask.argmax(axis=1)

    agent = agent_of(choose)
    replays = replays_of(game, agent, "greedy", games=4)
    in_match, given[:] = sorted(given), []
    for replay in replays:
        for env, action in replay.steps():
            if action is not None and replay.agents[env.seat_of(env.agent_selection)] != "greedy":
                assert agent.act(env) == action
    assert sorted(given) == in_match != []


def test_long_games_keep_their_whole_history():
    lengths = []

    def choose(decisions):
        lengths.append(len(decisions.events(0)))
        return decisions.action_mask.argmax(axis=1)

    [replay, _] = replays_of("labors", agent_of(choose), "random", games=2, max_turns=400)
    assert len(replay.actions) > 600 and replay.env().is_over
    assert len(replay.events()) - 30 < max(lengths)


@GAMES
def test_memory_is_for_one_game_and_seat_and_every_seat_is_told_the_ending(game):
    agent = Everything()
    replays = replays_of(game, agent, agent, games=8)
    endings = []
    for replay in replays:
        counts = {}
        for index, (env, action) in enumerate(replay.steps()):
            if action is not None:
                counts[env.agent_selection] = counts.get(env.agent_selection, 0) + 1
                assert replay.assessments[index].value == counts[env.agent_selection]
        cut_off = env.truncations["player_0"]
        endings += [
            (seat, won, cut_off) for seat, won in enumerate(single.final_rewards(env.games))
        ]
    assert sorted(agent.endings) == sorted(endings)


def test_memory_follows_a_copy_of_the_env_and_ends_with_the_game():
    env, agent = twelve.env("labors", max_turns=30), Everything()
    env.reset(0)
    for _ in range(9):
        env.step(agent.act(env))
    copies = [env.clone(), copy.deepcopy(env), pickle.loads(pickle.dumps(env)), env.resample(0)]
    counts = [Everything().advise(each).values for each in copies] + [agent.advise(env).values]
    assert len(set(counts)) == 1 and counts[0] > 1
    assert {seat for _, seat in copies[-1].story.memories} == {env.seat_of(env.agent_selection)}
    for each in (env.clone(), env):
        while not each.is_over:
            each.step(agent.act(each) if each is env else First().act(each))
    assert [seat for seat, _, _ in sorted(agent.endings)] == [0, 1]
    env.reset(0)
    assert agent.advise(env).values == 1


@GAMES
def test_an_agent_acts_on_a_batch(game):
    games, agent = twelve.batch(game, 3, seed=0, **SHORT[game]), Everything()
    step, counts, ended = games.reset(), np.zeros((3, games.setup.players)), 0
    for _ in range(60):
        counts[range(3), step.seat] += 1
        choice = agent.advise(games)
        assert choice.values.tolist() == counts[range(3), step.seat].tolist()
        step = games.step(choice.actions)
        is_over = step.terminated | step.truncated
        ended += np.count_nonzero(counts[is_over])
        counts[is_over] = 0
    assert len(agent.endings) == ended > 0
    for name in ("champion", "greedy", "ismcts:simulations=4"):
        games.step(twelve.agent(name, game).act(games))


def test_a_batch_says_when_it_has_missed_a_games_start():
    games = twelve.batch("labors", 2, seed=0)
    games.reset()
    games.step(games.random_actions())
    games.step(First().act(games))
    with pytest.raises(twelve.TwelveError, match="began before the batch kept its history"):
        Everything().act(games)


def test_an_agent_is_an_opponent_in_the_gymnasium_env_and_the_vec_env():
    options, agents = SHORT["brothers"], (Everything(), Everything())
    env = gymnasium.make("twelve/Brothers-v0", opponents=agents[0], **options)
    many = twelve.vec_env("brothers", 1, opponents=agents[1], seed=3, **options)
    seen, ended = [env.reset(seed=3)[0], many.reset()[0]], 0
    while ended < 3:
        assert np.array_equal(*seen)
        action = many.action_masks()[0].argmax()
        observation, _, *ends, _ = env.step(action)
        ended += any(ends)
        seen = [env.reset()[0] if any(ends) else observation, many.step(np.array([action]))[0][0]]
    assert sorted(agents[0].endings) == sorted(agents[1].endings) and len(agents[0].endings) >= 9


def test_an_agent_can_hand_its_decisions_to_another():
    champion = twelve.agent("champion", "brothers")
    own, wrapped = (
        replays_of("brothers", each, "greedy", games=4)
        for each in (champion, agent_of(champion.advise))
    )
    assert [(r.actions, r.assessments) for r in own] == [
        (r.actions, r.assessments) for r in wrapped
    ]


def test_results_are_identical_for_any_number_of_workers(command):
    line = "evaluate labors own_agents:Everything:salt=2 own_agents:Careless --games 8 --json"
    outputs = [
        command(line, "--set", "max_turns=12", "--workers", n, "--record", n) for n in (1, 2)
    ]
    files = [[file.read_text() for file in sorted(Path(str(n)).iterdir())] for n in (1, 2)]
    assert outputs[0] == outputs[1] and files[0] == files[1]
    replay = Replay.load("1/game-000000.json")
    assert replay.text() == files[0][0] and replay.assessments[min(replay.assessments)].value == 1
    assert replay.identities[0] == json.loads(outputs[0])["results"][0]["identity"]


def test_playing_leaves_the_global_generators_and_the_path_alone(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("beside_me.py").write_text("from own_agents import Careless")
    before = pickle.dumps(np.random.get_state()), sys.path[:]  # noqa: NPY002
    evaluate("labors", "beside_me:Careless", "greedy", games=2, max_turns=5)
    assert (pickle.dumps(np.random.get_state()), sys.path) == before  # noqa: NPY002


def test_objects_enter_a_tournament(tmp_path):
    agents = [Careless(1), Careless(2), lambda observation, mask: mask.argmax()]
    config = {"game": "labors", "agents": agents, "games": 2, "options": SHORT["labors"]}
    for _ in range(2):  # the second time finds it finished
        standings = run_tournament(config, tmp_path, 1, show_progress=False)
    assert standings.agents == [
        "own_agents:Careless",
        "own_agents:Careless #2",
        "<lambda>",
        "greedy",
    ]
    assert agents[0].calls == [] and len(set(standings.identities.values())) == 4


def test_a_notebooks_class_still_sees_its_variables_after_a_tournament(tmp_path):
    cell = {"__name__": "__main__", "First": First, "LEVEL": 1}
    exec("class Mine(First):\n    def level(self):\n        return LEVEL", cell)
    config = {"game": "labors", "agents": cell["Mine"](), "games": 2, "options": SHORT["labors"]}
    run_tournament(config, tmp_path, 1, show_progress=False)
    cell["LEVEL"] = 2
    assert cell["Mine"]().level() == 2


def test_an_agent_that_cannot_be_pickled_plays_by_name():
    arguments = {"games": 2, "max_turns": 5}
    assert evaluate("labors", Connected(), "greedy", **arguments).games == 2
    assert evaluate("labors", "own_agents:Connected", "greedy", workers=1, **arguments).games == 2
    with pytest.raises(twelve.TwelveError, match="name it as module:Class"):
        evaluate("labors", Connected(), "greedy", workers=2, **arguments)


def first(decisions):
    return decisions.action_mask.argmax(axis=1)


def uniform(decisions):
    return decisions.action_mask / decisions.action_mask.sum(axis=1, keepdims=True)


@pytest.mark.parametrize(
    ("choose", "problem"),
    [
        (lambda d: 1 / 0, "raised ZeroDivisionError"),
        (lambda d: sys.exit(0), "raised SystemExit"),
        (lambda d: d.action_mask.argmin(axis=1), "is illegal for player_"),
        (lambda d: first(d) + 256, "out of range"),
        (lambda d: None, "must be whole numbers of shape .*, not None"),
        (lambda d: first(d)[:, None], "not of shape"),
        (lambda d: first(d) + 0.0, "not of type float64"),
        (lambda d: (first(d), uniform(d)), "NumPy cannot read"),
        (lambda d: twelve.Choice(first(d), uniform(d)[:, 1:]), "probabilities must be numbers"),
        (lambda d: twelve.Choice(first(d), d.action_mask), "sum to 1"),
        (lambda d: twelve.Choice(first(d), uniform(d) * np.nan), "sum to 1"),
        (lambda d: twelve.Choice(first(d), None, first(d) * np.nan), "NaN"),
        (lambda d: d.sample(uniform(d) * 0), "all zero"),
    ],
)
def test_a_failure_names_the_agent_the_seed_and_the_turn(choose, problem):
    agent, env, games = agent_of(choose), twelve.env("labors"), twelve.batch("labors", 2)
    env.reset(0), games.reset()
    for play in (
        lambda: evaluate("labors", agent, "greedy", games=64),
        lambda: twelve.vec_env("labors", 8, opponents=agent, seed=0).reset(),
        lambda: agent.act(env),
        lambda: agent.act(games),
    ):
        message = rf"agent '\w+:Mine' failed in the game with seed \d+ on turn \d+: .*{problem}"
        with pytest.raises(twelve.TwelveError, match=message):
            play()


def test_the_seed_in_an_error_deals_the_game_that_failed():
    def choose(decisions):
        for i in range(len(decisions)):
            if (view := decisions.view(i))["turn"] == 1 and "water" in view["hand"]:
                raise KeyError("water")
        return first(decisions)

    with pytest.raises(twelve.TwelveError) as failure:
        evaluate("labors", agent_of(choose), "greedy", games=400, max_turns=2)
    env = twelve.env("labors")
    env.reset(int(re.search(r"seed (\d+)", str(failure.value))[1]))
    assert "water" in env.view("player_0")["hand"]


def test_decisions_that_are_kept_cannot_be_read_later():
    kept = []
    evaluate(
        "labors", agent_of(lambda d: kept.append(d) or first(d)), "greedy", games=2, max_turns=3
    )
    assert kept[0].action_mask.any()
    for read in (lambda d: d.observation, lambda d: d.view(0), lambda d: d.resample(0)):
        with pytest.raises(twelve.TwelveError, match="moved on"):
            read(kept[0])


def test_sampling_follows_the_probabilities_of_the_legal_actions():
    games, weights = twelve.batch("labors", 4000, seed=0), np.arange(62.0)
    masks = games.reset().action_mask
    actions = agent_of(lambda d: d.sample(np.tile(weights, (len(d), 1)))).act(games)
    expected = (masks * weights / (masks @ weights)[:, None]).mean(axis=0)
    assert np.abs(np.bincount(actions, minlength=62) / 4000 - expected).max() < 0.02


def test_an_agent_without_choose_is_refused():
    with pytest.raises(twelve.TwelveError, match="needs the method choose"):
        evaluate("labors", twelve.Agent(), "greedy")


@pytest.mark.parametrize("seed", range(3))
def test_a_text_tells_all_since_the_seats_last_decision(seed):
    def text_in(env):
        agent_of(lambda d: texts.append(d.text(0)) or first(d)).act(env)
        return texts[-1]

    env, texts, told, longest = twelve.env("brothers", 9), [], 0, 0
    for _ in decisions(env, seed, "greedy", limit=400):
        if env.agent_selection == "player_3":
            news, told = env.log("player_3")[told:], len(env.log("player_3"))
            assert "".join(f"  {line}\n" for line in news) + "You are" in text_in(env)
            assert text_in(env) == text_in(env.clone()) == text_in(env.resample(0))
            longest = max(longest, len(news))
    assert longest > 12


def test_each_draw_in_one_call_has_luck_of_its_own():
    random_agent, drawn = twelve.agent("random", "labors"), []

    def choose(decisions):
        drawn.extend(decisions.sample(decisions.action_mask) for _ in range(2))
        drawn.extend(random_agent.act(decisions) for _ in range(2))
        return drawn[0]

    games = twelve.batch("labors", 4000, seed=0)
    by_chance = np.mean(1 / games.reset().action_mask.sum(axis=1))
    agent_of(choose).act(games)
    for one, other in itertools.combinations(drawn, 2):
        assert np.mean(one == other) == pytest.approx(by_chance, abs=0.04)


def test_no_call_holds_two_rotations_of_one_deal():
    calls = []

    def note(situations):
        calls.append([situations._place(i)[2].start for i in range(len(situations))])

    class Watcher(First):
        games_at_once = 2048
        finish = staticmethod(note)

        def choose(self, decisions):
            note(decisions)
            return super().choose(decisions)

    evaluate("brothers", Watcher(), "greedy", games=40, **SHORT["brothers"])
    assert max(map(len, calls)) == 10 and all(len(set(seeds)) == len(seeds) for seeds in calls)


def test_an_agent_that_is_asked_by_another_hears_the_end_with_their_shared_memory():
    class Inner(First):
        def __init__(self):
            self.heard = []

        def finish(self, endings):
            self.heard += [memory["asked"] for memory in endings.memory]

    def choose(decisions):
        for memory in decisions.memory:
            memory["asked"] = True
        return inner.act(decisions)

    inner, env = Inner(), twelve.env("labors", max_turns=8)
    evaluate("labors", outer := agent_of(choose), "greedy", games=6, max_turns=8)
    assert inner.heard == [True] * 6
    env.reset(0)
    while not env.is_over:
        env.step(outer.act(env))
    assert len(inner.heard) == 8


def test_the_rules_in_words_follow_the_options_and_cover_every_card():
    rules = twelve.rules("brothers", 3, hand_limit=8, deck={"spies": 0}, fooled_again="attacker")
    assert "down to 8" in rules and "Only the attacker" in rules and "Spies" not in rules
    for game in SHORT:
        described = twelve.env(game).setup.game
        names = {name.partition(":")[2] for name in described.action_names if "keep:" in name}
        assert all(f"\n{described.words.title(name)}: " in twelve.rules(game) for name in names)


def test_the_examples_play(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "examples")
    assert evaluate("brothers", "rule_bot:Avenger", "random", games=40).win_rate().low > 0.5
    search = "rollout_search:Rollouts:worlds=2,steps=6"
    match = evaluate("labors", search, "random", games=2, max_turns=40)
    assert match.to_json()["results"][0]["mean_margin"] > 0
