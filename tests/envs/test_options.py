"""Rules as options. The harness also runs under combinations drawn at random."""

import pickle
from collections import Counter
from itertools import chain

import gymnasium
import numpy as np
import pytest
from helpers import decisions, legal, play, played, start, view

import twelve
from twelve.envs.registry import GAMES
from twelve.evaluation.replays import Replay

VARIANTS = {
    "labors": {"hand_limit": 10, "deck": {"bow": 16}, "revealed_labors": 2, "mycenae": "optional"},
    "brothers": {"hand_limit": 8, "deck": {"save": 30}, "favorites": 1, "fooled_again": "attacker"},
}
both_games = pytest.mark.parametrize("game", VARIANTS)


@both_games
def test_every_api_takes_them_and_keeps_its_shapes(game):
    options, usual = VARIANTS[game], twelve.env(game)
    gym = gymnasium.make(f"twelve/{game.title()}-v0", **options).unwrapped
    envs = twelve.env(game, **options), gym, twelve.batch(game, 2, **options)
    for env in (*envs, twelve.vec_env(game, 2, **options)):
        assert options.items() <= pickle.loads(pickle.dumps(env)).setup.rule_options.items()
        assert env.state_space.shape == usual.state_space.shape
        assert env.observation_layout == usual.observation_layout


@both_games
def test_replays_and_positions_carry_them(game, tmp_path):
    env = played(twelve.env(game, **VARIANTS[game]), 0, "greedy", 150)
    Replay.of(env).save(tmp_path / "game.json")
    assert Replay.load(tmp_path / "game.json").env().position() == env.position()
    usual = played(twelve.env(game), 0, limit=5)
    for source, target in ((env, usual), (usual, env)):
        with pytest.raises(twelve.TwelveError, match=r"the position has \w+=.* but this env has"):
            target.reset(options={"position": source.position()})


@both_games
def test_defaults_spelled_out_are_the_default_game(game):
    usual = twelve.env(game)
    printed = dict(zip(GAMES[game].kind_names, GAMES[game].copies.tolist(), strict=True))
    spelled = twelve.env(game, **usual.setup.options | {"deck": printed})
    assert played(usual, 1, limit=80).position() == played(spelled, 1, limit=80).position()
    assert (
        list(usual.position()["options"]) == f"players max_turns {game} open_hands recall".split()
    )


@both_games
def test_any_one_kind_can_be_doubled(game):
    for kind, copies in zip(GAMES[game].kind_names, GAMES[game].copies.tolist(), strict=True):
        position = start(game, 2, {"deck": {kind: 2 * copies}}).position()
        cards = Counter(chain(position["deck"], *position["hands"]))
        assert cards[kind] == 2 * copies


@pytest.mark.parametrize(("game", "limit"), [("labors", 5), ("brothers", 2), ("brothers", 10)])
def test_hands_end_a_turn_at_the_limit(game, limit):
    env, sizes = twelve.env(game, 2, hand_limit=limit), set()
    for _ in decisions(env, 0, limit=1500):
        seen = view(env)
        sizes.add(seen["hand_sizes"][1 - seen["turn_seat"]])
    assert max(sizes) == limit


def test_a_hand_of_twelve_saves_is_known_and_resampled_whole():
    hands = [["spies", "kill", "plot"] + ["save"] * 8, ["save"] * 12]
    options = {"hand_limit": 12, "deck": {"save": 30}}
    env = play(start("brothers", 2, options, phase="event", hands=hands), "event:spies")
    assert view(env)["known_hands"][1] == ["save"] * 12
    assert env.resample(0).position()["hands"] == env.position()["hands"]


@pytest.mark.parametrize("count", [1, 2, 3, 4])
def test_the_numbers_of_favorites_and_revealed_labors(count):
    assert len(view(start("brothers", 9, {"favorites": count}))["favorites"]) == count
    env = twelve.env("labors", revealed_labors=count)
    for _ in decisions(env, 0, "greedy"):
        assert len(view(env)["labors"]) == min(count, view(env)["labors_left"])
    assert len(view(env)["labors_done"]) == 12


def saved(hands, **options):
    attempt = {"phase": "save", "seat": 1, "target": "ivan", "active": ["ivan", "robert"]}
    options["deck"] = {"fooled_again": 3}
    return play(start("brothers", 4, options, hands=hands, **attempt), "save")


def test_every_holder_of_fooled_again_is_asked_unless_it_is_the_attackers_alone():
    hands = [["fooled_again"], ["save"], ["fooled_again"], ["fooled_again"]]
    for reading, seats in (("anyone", [2, 3, 0]), ("attacker", [0])):
        env, asked = saved(hands, fooled_again=reading), []
        while "fooled_again" in legal(env):
            asked.append(env.seat_of(env.agent_selection))
            play(env, "pass")
        assert asked == seats and "Ivan the Terrible survives." in env.log("all")


def test_the_move_after_mycenae_can_be_optional():
    assert "pass" not in legal(start("labors", next_moves=["any_empty"]))
    env = start(
        "labors", 2, {"mycenae": "optional"}, next_moves=["any_empty"], chance=["1" * 16] * 2
    )
    assert len(legal(env)) == 12
    rolled = start("labors", 2, {"mycenae": "optional"}, chance=["1" * 16] * 2)
    assert legal(play(env, "pass")) == legal(rolled) and "pass" not in legal(rolled)


def test_the_margin_is_the_final_lead_over_the_best_opponent():
    env = twelve.env("labors", 3, reward="margin", labors=3)
    for _ in decisions(env, 0, "greedy"):
        assert not any(env.rewards.values()) and not any(env.infos.values())
    assert env.clone().infos == env.infos
    for agent in env.possible_agents:
        own, *others = env.view(agent)["points"]
        assert env.rewards[agent] == own - max(others)
        assert env.infos[agent] == {"scores": [own, *others]}
    assert any(env.rewards.values())
    behind = start("labors", 2, {"reward": "margin", "on_illegal": "terminate"}, points=[0, 9])
    assert play(behind, "pass").rewards == {"player_0": -10, "player_1": 0}


def test_a_batch_starts_and_restarts_from_positions_in_turn():
    whole = played(twelve.env("labors", max_turns=30), 0, "greedy", 30).position()
    positions = [whole, {"turn": 29, "points": [5, 0]}, {"turn": 30, "points": [0, 7]}]
    batch = twelve.batch("labors", 2, seed=0, max_turns=30, record=True, positions=positions)
    step, firsts, env = batch.reset(), [[], []], twelve.env("labors", max_turns=30)
    fresh = np.ones(2, bool)
    while min(map(len, firsts)) < 4:
        for row in np.flatnonzero(fresh):
            index = (row + 2 * len(firsts[row])) % 3
            env.reset(int(batch.seeds[row]), {"position": positions[index]})
            assert np.array_equal(env.last()[0]["observation"], step.observation[row])
            assert env.agent_selection == f"player_{step.seat[row]}"
            firsts[row].append(index)
        step = batch.step(batch.random_actions())
        fresh = step.terminated | step.truncated
    assert all(Replay(batch.setup, *each).env().is_over for each in batch.recordings)


@pytest.mark.parametrize(
    ("game", "options", "reason"),
    [
        ("labors", {"hand_limit": 4}, "the Labor bull needs 5 cards"),
        ("labors", {"hand_limit": 2, "labors": 1}, "the Labor lion needs 4 cards"),
        ("labors", {"deck": {"water": 0}}, "the Labor stables needs water"),
        ("labors", {"deck": {"bow": 23}}, "101 cards, and at most 100"),
        ("labors", {"deck": {"axe": 1}}, "unknown kind of card in deck: 'axe'"),
        ("labors", {"deck": {"bow": -1}}, "deck.bow must be a whole number"),
        ("labors", {"deck": 40}, "deck must map"),
        ("labors", {"favorites": 2}, "unknown option"),
        ("brothers", {"players": 9, "hand_limit": 7}, "too few to deal"),
        ("brothers", {"deck": {"kill": 0, "accomplice": 0}}, "nobody can attack"),
        ("brothers", {"favorites": 5}, "from 1 to 4"),
        ("brothers", {"reward": "margin"}, "unknown reward"),
        ("brothers", {"positions": []}, "one or more positions"),
        ("brothers", {"positions": [{}, {"dead": ["x"]}]}, r"positions\[1\]: unknown brother"),
    ],
)
def test_what_cannot_be_stored_or_played_is_refused(game, options, reason):
    with pytest.raises(twelve.TwelveError, match=reason):
        twelve.batch(game, 1, **options)


@pytest.mark.parametrize("options", [{"hand_limit": 5}, {"hand_limit": 3, "labors": 6}])
def test_the_smallest_hand_limits_that_are_accepted_can_finish_labors(options):
    env = twelve.env("labors", max_turns=10**6, **options)
    assert played(env, 0, "greedy", 50_000).terminations["player_0"]


def test_the_vec_env_starts_and_restarts_from_positions_with_the_learner_to_move():
    positions = [
        {
            "turn_seat": seat,
            "points": [0, 0, 20],
            "labors": ["hind"],
            "phase": "move",
            "destinations": ["italy", "africa"],
        }
        for seat in (2, 1, 0)
    ]
    options = {
        "players": 3,
        "labors": 1,
        "reward": "margin",
        "max_turns": 300,
        "deck": {"track": 12},
    }
    venv = twelve.vec_env("labors", 1, seed=0, positions=positions, **options)
    greedy, seats, finals = twelve.agent("greedy", "labors"), [], []
    venv.reset()
    while len(finals) < 4:
        seats += [int(venv.seats[0])] * (len(seats) == len(finals))
        games, noise = venv.runner.games, np.zeros(1, np.uint64)
        _, [reward], [done], [info] = venv.step(
            greedy.decide(venv.setup, games, np.arange(1), noise)
        )
        finals += [(reward, info)] * int(done)
    assert seats == [2, 1, 0, 2]
    for seat, (reward, info) in zip(seats, finals, strict=True):
        assert reward == info["scores"][0] - max(info["scores"][1:]) and info["win"] == (seat == 2)
