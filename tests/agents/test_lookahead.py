"""Lookahead through the engine, and the learner that teaches it from nothing."""

import json
from math import comb
from pathlib import Path

import leak_proof
import numpy as np
import pytest
import torch
from helpers import random_options, start
from safetensors.numpy import load_file

import twelve
from twelve.agents import hooks
from twelve.agents.features.categorical import read, start_afresh
from twelve.agents.labors.value_features import VALUE_FEATURES
from twelve.agents.neural import belief
from twelve.agents.roster import lookahead_of
from twelve.agents.search.lookahead import LookaheadAgent
from twelve.agents.search.worlds import resample_from_sight
from twelve.envs.observing import observe_rows, sights_in
from twelve.evaluation.matches import evaluate
from twelve.training.lookahead.noise import NoiseModel
from twelve.training.models.embedding import EmbeddingModel, _SumOfRows
from twelve.training.runs import load_config

FULL_HAND = ["club", "journey", "poison", "bow", "sword", "wits", "gift"]
BRIEF = "--set evaluation.games=2 --set evaluation.final_games=2"


def collector(setup, kind):
    """An agent with a uniform belief, to which holding `kind` is worth one point."""
    shapes = VALUE_FEATURES.shapes("value", 4) | belief.shapes(setup)
    weights = {name: np.zeros(shape, np.float32) for name, shape in shapes.items()}
    by_kind = weights["value_rows"][: VALUE_FEATURES.cases[0], 0].reshape(15, 4, -1)
    by_kind[setup.game.kind_names.index(kind), 1:] = weights["value_output"][0] = 1
    return LookaheadAgent("collector", setup, weights, sharpness=1)


def rating(env, action, kind="net"):
    seen, agent = env.last()[0], collector(env.setup, kind)
    assert seen["action_mask"][env.action_names.index(action)]
    mask = np.eye(env.setup.action_count, dtype=np.int8)[env.action_names.index(action)]
    return agent.forward(env.setup, seen["observation"][None], mask[None]).values[0]


def free_to_move(hand=(), rival=("water",), options=None, **position):
    position |= {"spaces": ["mycenae", "delphi"], "next_moves": ["any_empty", "roll"]}
    return start("labors", 2, options, hands=[list(hand), list(rival)], **position)


@pytest.mark.parametrize("hand", [[], FULL_HAND])
@pytest.mark.parametrize(
    ("space", "cards"),
    [("crete", 0), ("thrace", 1), ("mount_olympus", 2), ("black_sea", 2), ("italy", 3)],
)
def test_a_move_is_rated_by_the_chances_of_its_draws(hand, space, cards):
    unseen = 86 - len(hand)
    exact = 1 - comb(unseen - 4, cards) / comb(unseen, cards)
    # One card is exact. With more, two of a kind never come together.
    slack = 1e-6 if cards < 2 else 0.006
    assert rating(free_to_move(hand), f"move:{space}") == pytest.approx(exact, abs=slack)


def test_only_a_card_that_was_seen_on_the_deck_is_counted_on():
    assert rating(free_to_move(deck=["net"]), "move:thrace") == pytest.approx(4 / 86)
    assert rating(free_to_move(deck=["net"], known_deck=[1]), "move:thrace") == 1
    assert rating(free_to_move(deck=["bow"], known_deck=[1]), "move:thrace") == 0


def test_a_choice_before_a_draw_cannot_wait_for_its_card():
    env = free_to_move(discard=["bow"])
    weights = collector(env.setup, "net").weights
    weights["value_rows"] += 0.5 * collector(env.setup, "bow").weights["value_rows"]
    agent = LookaheadAgent("both", env.setup, weights, sharpness=1)
    assert agent.advise(env).values == pytest.approx(0.5)


def test_a_theft_weighs_known_and_unknown_cards():
    hands, known = [[], ["net", "bow", "sword"]], [[[], ["net"]]]
    env = start(
        "labors",
        2,
        hands=hands,
        known_hands=known,
        phase="move",
        destinations=["anatolia", "crete"],
        spaces=["thrace", "anatolia"],
    )
    assert rating(env, "move:anatolia") == pytest.approx(1 / 3 + 2 / 3 * 3 / 85)


def test_a_roll_in_place_of_a_free_move_is_averaged_over_the_die():
    env = free_to_move(options={"mycenae": "optional"})
    spaces = [name for name in env.action_names if name.startswith("move:")]
    worth = [
        4 / 86 if name == "move:delphi" else rating(env, name) for name in spaces[2:] + spaces[:1]
    ]
    best = [max(worth[die - 1], worth[-die]) for die in range(1, 7)]
    assert rating(env, "pass") == pytest.approx(np.mean(best))


@pytest.mark.parametrize(("points", "result"), [([0, 0], 0.5), ([0, 9], -0.5)])
def test_the_turn_that_ends_the_game_is_paid_by_the_result(points, result):
    hands = [["water", "wits", "strength"], []]
    env = start(
        "labors", 2, {"labors": 1}, hands=hands, labors=["stables"], points=points,
        spaces=["greece", "delphi"], phase="labor",
    )  # fmt: skip
    assert rating(env, "labor:stables") == result * lookahead_of("labors").win_points


@pytest.mark.parametrize("seed", range(6))
def test_a_resampled_world_is_sound_and_looks_like_the_real_one(seed):
    options = random_options("labors", seed)
    champion = twelve.agent("champion", "labors")
    value = VALUE_FEATURES.network("value", champion.weights)
    for setup, games, _ in leak_proof.positions(
        "labors", options.pop("players"), 60, seed, 10, **options
    ):
        rows, worlds = np.arange(len(games)), setup.new_games(len(games))
        observations, masks = observe_rows(setup, games, rows)
        for sight, world in zip(sights_in(setup, observations), worlds, strict=True):
            resample_from_sight(sight, setup.blank[0], world)
            hooks.describe_ending(sight, sight, world, value.features[0])
            assert (value.cases >= 0).all() and (value.cases < VALUE_FEATURES.cases).all()
        assert np.array_equal(
            np.hstack(observe_rows(setup, worlds, rows)), np.hstack([observations, masks])
        )
        assert np.isfinite(champion.forward(setup, observations, masks).logits).all()
        held = worlds["hands"].sum(axis=(1, 2)) + worlds["offer_size"]
        assert (held + worlds["deck_size"] + worlds["discard_size"] == setup.copies.sum()).all()


def test_the_network_that_plays_is_the_one_that_learned():
    model, random = EmbeddingModel("value", VALUE_FEATURES, 8), np.random.default_rng(0)
    cases = random.integers(VALUE_FEATURES.cases, size=(6, len(VALUE_FEATURES.cases))).astype(
        np.int32
    )
    for _ in range(5):
        model.improve(cases, (model(cases) - torch.arange(6)).square().mean(), 0.01)
    network, played = VALUE_FEATURES.network("value", model.weights()), []
    start_afresh(network)
    for network.cases[0] in cases:
        played.append(read(network, 0))
    assert played == pytest.approx(model(cases).tolist(), abs=1e-4)


def test_the_sum_of_rows_has_the_gradient_of_an_embedding_bag():
    random = torch.Generator().manual_seed(0)
    table = torch.randn(7, 4, generator=random, dtype=torch.float32, requires_grad=True)
    rows, slopes = torch.randint(7, (5, 9), generator=random), torch.randn(4, 5, generator=random).T
    sums = _SumOfRows.apply(table, rows), torch.nn.functional.embedding_bag(rows, table, mode="sum")
    torch.testing.assert_close(*(torch.autograd.grad(each, table, slopes)[0] for each in sums))


def test_the_noise_of_targets_is_learned_from_their_positions():
    torch.manual_seed(0)
    model, random = NoiseModel(VALUE_FEATURES), np.random.default_rng(0)
    cases = random.integers(VALUE_FEATURES.cases, size=(2, len(VALUE_FEATURES.cases))).astype(
        np.int32
    )
    for _ in range(30):
        model.learn_from(cases.repeat(500, axis=0), random.normal(0, np.repeat([0.5, 2], 500)))
    assert model.variances(cases).tolist() == pytest.approx([0.3, 4], rel=0.3)


def test_the_run_from_nothing_meets_nobody_and_selects_nothing():
    config = load_config("labors-from-nothing")
    assert config.league.current == 1 and config.evaluation.every > config.steps
    assert config.warm_start is config.initial_policy is config.lookahead.prior is None


def test_it_learns_from_nothing_and_goes_on_after_a_stop(command):
    short = {"labors": 1, "max_turns": 80}
    train = f"train labors-from-nothing --out run {BRIEF}"
    train += " --set options.labors=1 --set options.max_turns=80"
    command(f"{train} --steps 1")
    before = evaluate("labors", "run", "random", games=60, **short)
    before_the_stop = load_file("run/resume.safetensors")
    command(f"{train} --steps 6e4 --resume")
    for name in ("value_rows/step", "noise_rows/step"):
        assert load_file("run/resume.safetensors")[name] > 4 * before_the_stop[name]
    assert json.loads(Path("run/policy.json").read_text())["network"] == "lookahead"
    assert evaluate("labors", "run", "random", games=60, **short).gain_over(before).low > 0


def test_an_exploiter_goes_on_from_the_champion_at_any_table(command):
    table = "--players 3 --set options.max_turns=30 --set options.recall=once"
    command(f"exploit labors thief --out run --steps 1 --games 3 --workers 1 {table} {BRIEF}")
    ours, theirs = (
        load_file("run/policy.safetensors"),
        twelve.agent("champion", "labors", 3).weights,
    )
    assert np.array_equal(ours["prior/input"], theirs["prior/input"])
    assert 0 < np.abs(ours["value_rows"] - theirs["value_rows"]).mean() < 0.01


@pytest.mark.parametrize(
    ("changes", "problem"),
    [
        ("game=brothers", "brothers has no lookahead"),
        ("initial_policy=champion-v1", "no lookahead to go on from"),
        ("initial_policy=champion --set lookahead.width=8", "lookahead.width=64, not 8"),
        ("lookahead.prior=greedy", "is not a scorer"),
        ("lookahead.width=6", "multiple of 4"),
        ("ppo.gamma=0.9", "no use for the key 'ppo'"),
        ("lookahead.learning_rate=1e9", "diverged"),
    ],
)
def test_a_run_that_cannot_work_is_refused(command, changes, problem):
    command(f"train labors-from-nothing --set {changes}", fails=problem)


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ({"width": 8}, "do not fit"),
        ({"sharpness": "x"}, "damaged"),
        ({"sharpness": 0}, "impossible"),
    ],
)
def test_a_stored_lookahead_that_does_not_fit_is_refused(tmp_path, change, problem):
    twelve.agent("champion", "labors").save(tmp_path)
    assert (
        twelve.agent("champion", "labors")
        .identity()
        .endswith(twelve.agent(tmp_path, "labors").identity())
    )
    file = tmp_path / "policy.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | change))
    with pytest.raises(twelve.TwelveError, match=problem):
        twelve.agent(tmp_path, "labors")
