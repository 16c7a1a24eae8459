"""The games keep OpenSpiel's contract, and its algorithms run on them."""

import copy
import pickle
import re
import runpy
from collections import Counter

import numpy as np
import pyspiel
import pytest
from helpers import ROOT, TABLES, decisions, python, random_options
from open_spiel.python import observation, rl_environment
from open_spiel.python.algorithms import ismcts, mcts, outcome_sampling_mccfr

import twelve
from twelve.envs.options import Setup
from twelve.envs.render.history import Chronicle
from twelve.evaluation.matches import evaluate
from twelve.evaluation.tournament.running import run_tournament
from twelve.open_spiel import ISMCTS, BotAgent, course
from twelve.open_spiel.limits import LIMITS
from twelve.open_spiel.parameters import parameters_of
from twelve.support.process import global_generators_seeded, torch_threads

GAMES = ["labors", "brothers"]
SHORT = {
    "labors": {"players": 2, "labors": 1, "max_turns": 30},
    "brothers": {"players": 3, "brothers": 3, "max_turns": 30},
}


def load(game, **parameters):
    return pyspiel.load_game(f"twelve_{game}", parameters)


def sampler(seed):
    return np.random.default_rng(seed).random


def advanced(state, steps):
    for _ in range(steps):
        state.apply_action(state.legal_actions()[-1])
    return state


def facts(state):
    seats = range(state.num_players())
    return [
        *(str(state), state.history(), state.legal_actions(), state.rewards(), state.returns()),
        *map(state.information_state_string, seats),
        *map(state.observation_tensor, seats),
    ]


@pytest.mark.parametrize(("game", "players"), TABLES)
def test_random_sim_test_passes_with_serialization(game, players):
    reward = ["win", "shaped", "margin" if game == "labors" else "win"][(players - 1) % 3]
    options = {"players": players, "reward": reward, "max_turns": 20}
    pyspiel.random_sim_test(load(game, **SHORT[game] | options), 2, serialize=True, verbose=False)


@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize("seed", range(6))
def test_it_plays_the_envs_game_within_its_declared_limits(game, seed):
    reward = ["win", "shaped", "margin" if game == "labors" else "shaped"][seed % 3]
    env = twelve.env(game, max_turns=80, reward=reward, **random_options(game, seed))
    spiel = pyspiel.load_game(str(load(game, **parameters_of(env.setup))))
    assert spiel.setup.options == env.setup.options
    state, turns, paid = spiel.deal(seed), Counter(), np.zeros(env.setup.players)
    for action in decisions(env, seed, "greedy"):
        seat, (seen, earned, *_) = state.current_player(), env.last()
        assert f"player_{seat}" == env.agent_selection
        assert state.observation_tensor() == seen["observation"].tolist()
        assert state.legal_actions_mask() == seen["action_mask"].tolist()
        assert state.rewards()[seat] == pytest.approx(earned)
        paid += state.rewards()
        turns[int(env.games["turn"][0])] += 1
        state.apply_action(action)
    assert state.is_terminal()
    assert state.rewards() == pytest.approx(list(env._cumulative_rewards.values()))
    assert state.returns() == pytest.approx(paid + state.rewards())
    assert (
        spiel.min_utility() <= min(state.returns()) <= max(state.returns()) <= spiel.max_utility()
    )
    assert max(turns.values()) * 80 <= spiel.max_game_length()


def test_a_long_exchange_of_saves_is_within_the_limit_of_a_turn():
    env = twelve.env("brothers", 2, hand_limit=15, deck={"fooled_again": 12})
    hands = [["kill", "plot", *["fooled_again"] * 12], ["save"] * 12]
    env.reset(0, {"position": {"phase": "kill", "hands": hands}})
    turn = env.games["turn"][0]
    while env.games["turn"][0] == turn:
        env.step(env.observe(env.agent_selection)["action_mask"].nonzero()[0][-1])
    assert 24 < len(env.actions) <= LIMITS["brothers"](env.setup).decisions_per_turn


def test_only_the_margin_between_two_seats_has_a_constant_sum():
    cut_off = load("labors", max_turns=4).deal(0)
    while not cut_off.is_terminal():
        advanced(cut_off, 1)
    assert cut_off.returns() == [0, 0] and cut_off.get_game().utility_sum() is None
    assert load("labors", reward="margin").get_type().utility == pyspiel.GameType.Utility.ZERO_SUM
    assert load("labors", reward="margin", players=3).utility_sum() is None


@pytest.mark.parametrize("game", GAMES)
def test_every_rule_is_a_parameter_with_the_envs_default(game):
    assert Setup(game).rules.keys() <= load(game).get_type().parameter_specification.keys()
    assert load(game, players=3).setup.options == Setup(game, players=3).options


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({"players": 99}, "players must be"),
        ({"max_turns": 0}, "max_turns must be"),
        ({"max_turns": 10**9}, "at most"),
        ({"labors": 3}, "Unknown parameter 'labors'"),
        ({"open_hands": "yes"}, "Wrong type for parameter open_hands"),
        ({"deck": {"sword": 1}}, "sword"),
        ({"deck": {"name": 1}}, "'name'"),
        ({"reward": "margin"}, "margin"),
        ({"recall": False, "recall_once": True}, "recall_once"),
    ],
)
def test_bad_parameters_are_refused(parameters, cause):
    with pytest.raises((twelve.TwelveError, pyspiel.SpielError), match=cause):
        load("brothers", **parameters)


def test_bad_calls_are_refused_and_change_nothing():
    game = load("brothers")
    state, undealt = game.deal(0), game.new_initial_state()
    before, waiting = facts(state), (state.current_player() + 1) % 4
    for call, cause in [
        (lambda: state.apply_action(state.legal_actions_mask().index(0)), "is illegal"),
        (lambda: state.apply_action(256 + state.legal_actions()[0]), "out of range"),
        (lambda: state.observation_tensor(4), "player must be"),
        (lambda: state.information_state_tensor(0), "no information-state tensor"),
        (lambda: state.resample_from_infostate(waiting, sampler(0)), "not to move"),
        (lambda: undealt.resample_from_infostate(0, sampler(0)), "not to move"),
        (lambda: undealt.apply_action(256), "chance outcome"),
        (lambda: observation.make_observation(game, params={"a": 1}), "no parameters"),
        (lambda: BotAgent(pyspiel.make_uniform_random_bot(0, 0)), "needs a function"),
        (lambda: ISMCTS(simulations=1), "simulations"),
        (lambda: ISMCTS(uct_c=float("nan")), "uct_c"),
        (lambda: ISMCTS(rollouts="none"), "rollouts"),
        (lambda: evaluate("labors", ISMCTS(), "greedy", reward="margin"), "estimate wins"),
    ]:
        with pytest.raises(twelve.TwelveError, match=cause):
            call()
    assert facts(state) == before and undealt.history() == []


def test_observers_name_the_observations_parts():
    game, env = load("labors"), twelve.env("labors")
    state, seen = game.deal(5), observation.make_observation(game)
    env.reset(5)
    seen.set_from(state, 1)
    expected = env.observe("player_1")["observation"]
    assert seen.dict["hand"].tolist() == expected[env.observation_layout["hand"]].tolist()
    assert pyspiel.State.observation_tensor(state, 1) == expected.tolist()
    assert game.make_observer({}) is not None
    public = pyspiel.IIGObservationType(True, False, pyspiel.PrivateInfoType.NONE)
    assert observation.make_observation(game, public) is None


@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize("is_world", [False, True])
def test_copies_go_on_alike_and_apart(game, is_world):
    state = advanced(load(game, reward="shaped", hand_limit=6).deal(1), 25)
    if is_world:
        state = advanced(state.resample_from_infostate(state.current_player(), sampler(0)), 3)
    text = pyspiel.serialize_game_and_state(state.get_game(), state)
    before = facts(state)
    assert pyspiel.serialize_game_and_state(state.get_game(), state) == text
    copies = [
        state.clone(),
        copy.deepcopy(state),
        pickle.loads(pickle.dumps(state)),
        pyspiel.deserialize_game_and_state(text)[1],
        pickle.loads(pickle.dumps(state.get_game())).deserialize_state(state.serialize()),
    ]
    assert all(facts(each) == before for each in copies)
    later = [facts(advanced(each, 12)) for each in copies]
    assert facts(state) == before
    assert later == [facts(advanced(state, 12))] * len(copies)


def test_a_state_in_another_format_is_refused(monkeypatch):
    state = load("labors").deal(0)
    with monkeypatch.context() as patch:
        patch.setattr(course, "FORMAT_VERSION", 2)
        text = state.serialize()
    with pytest.raises(twelve.TwelveError, match="version 2"):
        state.get_game().deserialize_state(text)


@pytest.mark.parametrize("game", GAMES)
def test_information_states_only_grow_and_play_each_action_once(game, monkeypatch):
    followed, follow = [], Chronicle.follow

    def counted(chronicle, actions):
        followed.extend(actions)
        follow(chronicle, actions)

    monkeypatch.setattr(Chronicle, "follow", counted)
    state, texts = load(game, players=2).deal(2), ["", ""]
    for _ in range(40):
        mover = state.current_player()
        children = [state.child(action) for action in state.legal_actions()]
        assert len({each.information_state_string(mover) for each in children}) == len(children)
        state = children[-1]
        grown = [state.information_state_string(seat) for seat in range(2)]
        assert all(map(str.startswith, grown, texts))
        texts = grown
    followed.clear()
    advanced(state.clone(), 1).information_state_string(0)
    assert len(followed) == 1
    unread = advanced(load(game, players=2).deal(2), 40)
    assert [unread.information_state_string(seat) for seat in range(2)] == texts


def test_each_episode_is_a_new_deal_and_a_seed_repeats_them():
    def deals(seed):
        env = rl_environment.Environment("twelve_labors")
        env.seed(seed)
        return [str(env.reset().observations) for _ in range(4)]

    assert deals(0) == deals(0) and len({*deals(0), *deals(1)}) == 8


@pytest.mark.parametrize("game", GAMES)
def test_openspiels_ismcts_plays_whole_games(game):
    spiel, random = load(game, **SHORT[game]), np.random.RandomState(0)
    judge = mcts.RandomRolloutEvaluator(1, random)
    bot = ismcts.ISMCTSBot(spiel, judge, 1.0, 6, random_state=random)
    state = spiel.new_initial_state()
    while not state.is_terminal():
        if state.is_chance_node():
            state.apply_action(random.choice(state.legal_actions()))
        else:
            state.apply_action(bot.step(state))
    assert state.move_number() > spiel.max_chance_nodes_in_history()


def test_ismcts_finds_the_winning_attack():
    env = twelve.env("brothers", 2, brothers=2, favorites=1)
    dead = list(twelve.env("brothers").setup.game.all_accounts["death"].names)[2:]
    position = {"phase": "kill", "hands": [["kill", "plot"], []], "dead": dead}
    for favorite, victim in [("charles", "william"), ("william", "charles")]:
        env.reset(0, {"position": position | {"favorites": [[favorite], [victim]]}})
        action = twelve.agent(ISMCTS(30), "brothers", seed=0).act(env)
        assert env.action_names[action] == f"kill:{victim}"


def test_a_bot_gets_the_information_state_of_the_openspiel_game():
    seen = []

    class Reader(pyspiel.Bot):
        def step(self, state):
            seen.append(state.information_state_string())
            return state.legal_actions()[0]  # which is not played

    env, agent = twelve.env("brothers"), BotAgent(lambda game, seat, seed: Reader())
    state = load("brothers").deal(4)
    for index, action in enumerate(decisions(env, 4, "greedy", limit=40)):
        if index % 3 == 2:
            agent.act(env)
            assert seen[-1] == state.information_state_string()
        state.apply_action(action)


def test_a_bot_cannot_join_a_batch_whose_past_was_not_kept():
    batch = twelve.batch("labors", 2, seed=0)
    batch.reset()
    batch.step(batch.random_actions())
    with pytest.raises(twelve.TwelveError, match="before the batch kept its history"):
        ISMCTS(2).act(batch)


CPP_BOTS = """
import pyspiel, twelve
from twelve.evaluation.matches import evaluate
from twelve.open_spiel import BotAgent

class Subclass(pyspiel.MCTSBot):
    pass

def search(kind):
    judge = pyspiel.RandomRolloutEvaluator
    return lambda game, seat, seed: kind(game, judge(1, seed), 1.0, 4, 10, True, seed, False)

def follows_a_policy(game, seat, seed):
    return pyspiel.make_policy_bot(game, seat, seed, pyspiel.UniformPolicy())

def cannot_resample(game, seat, seed):
    return pyspiel.ISMCTSBot(seed, pyspiel.RandomRolloutEvaluator(1, seed), 1.0, 4)

others = pyspiel.make_stateful_random_bot, follows_a_policy, cannot_resample
for make_bot in search(pyspiel.MCTSBot), search(Subclass), *others:
    try:
        print(evaluate("brothers", BotAgent(make_bot), "random", games=4, max_turns=8).games)
    except twelve.TwelveError as error:
        print(error)
"""


def test_bots_in_cpp_play_or_are_refused():
    """In a process of their own, since a failure would be a crash."""
    *games, refusal = python("-c", CPP_BOTS).stdout.splitlines()
    assert games == ["4"] * 4 and "ResampleFromInfostate() not implemented" in refusal


@pytest.mark.parametrize("game", GAMES)
def test_outcome_sampling_stays_finite_at_the_turn_limit_that_the_manual_gives(game):
    manual = (ROOT / "docs/openspiel.md").read_text()
    turns = int(re.search(r"Outcome-sampling MCCFR.*?`max_turns=(\d+)`", manual)[1])
    spiel = load(game, max_turns=turns)
    solver = outcome_sampling_mccfr.OutcomeSamplingSolver(spiel)
    with global_generators_seeded(0):
        solver.iteration()
    assert np.isfinite(np.hstack(list(solver._infostates.values()))).all()
    pyspiel.OutcomeSamplingMCCFRSolver(spiel, 0.6, 0).run_iteration()  # which checks for itself


def uniform(game, seat, seed):
    return pyspiel.make_uniform_random_bot(seat, seed)


def test_bots_play_alike_by_name_as_objects_and_on_any_workers(tmp_path):
    name, options = "twelve.open_spiel:ISMCTS:simulations=5", SHORT["brothers"] | {"max_turns": 6}

    def games(agent, workers):
        replays, lineup = [], (agent, BotAgent(uniform))
        match = evaluate(
            "brothers", *lineup, games=12, workers=workers, on_replay=replays.append, **options
        )
        return match.identities, [replay.actions for replay in replays]

    assert games(ISMCTS(5), None) == games(name, 1) == games(ISMCTS(5), 2)
    others = ISMCTS(5), ISMCTS(6), ISMCTS(5, uct_c=1), ISMCTS(5, rollouts="random")
    assert len({each.identity() for each in others}) == len(others)
    agents = [name, BotAgent(uniform)]
    config = {"game": "brothers", "agents": agents, "games": 2, "options": {"max_turns": 4}}
    standings = run_tournament(config, tmp_path, 1, show_progress=False)
    assert standings.agents[:2] == [name, "uniform"]


@pytest.mark.parametrize("algorithm", ["dqn", "nfsp"])
def test_the_example_trains_and_a_seed_repeats_it(algorithm, capsys):
    example = runpy.run_path(str(ROOT / "examples/open_spiel_learners.py"))

    def losses():
        with global_generators_seeded(0, 0), torch_threads(1):
            return np.ravel([each.loss for each in example["main"](algorithm, 900, 2, 3)]).tolist()

    first = losses()
    assert all(loss > 0 for loss in first) and losses() == first
    assert f"{algorithm} after 900 steps against random" in capsys.readouterr().out


def test_openspiel_is_optional():
    code = """if True:
        import sys, twelve, twelve.cli
        assert not {"pyspiel", "open_spiel"} & sys.modules.keys()
        sys.modules["pyspiel"] = None
        try:
            import twelve.open_spiel
        except ImportError as error:
            print(error)
        del sys.modules["pyspiel"]
        import twelve.open_spiel  # and the process still ends cleanly
    """
    (line,) = python("-c", code).stdout.splitlines()
    assert "needs the `open-spiel` extra" in line
