"""The leak proof, for all that OpenSpiel gives a seat and all that we give an OpenSpiel bot."""

from collections import Counter

import leak_proof
import numpy as np
import pyspiel
import pytest
from helpers import decisions, play

import twelve
from twelve.envs.render.history import Chronicle
from twelve.open_spiel import BotAgent, SpielState, bots, transcript
from twelve.open_spiel.course import Course
from twelve.open_spiel.parameters import parameters_of


def load(setup):
    return pyspiel.load_game(f"twelve_{setup.game.name}", parameters_of(setup))


def state_of(env):
    course = Course(env.setup, env.start)
    for action in env.actions:
        course.play(action)
    return SpielState(load(env.setup), course)


def dealt(state, seed):
    return state.resample_from_infostate(state.current_player(), np.random.default_rng(seed).random)


def given(state, seat):
    return [
        state.information_state_string(seat),
        state.observation_string(seat),
        state.observation_tensor(seat),
        state.legal_actions(seat),
        state.player_reward(seat),
        state.player_return(seat),
    ]


def all_of(world):
    seats = [given(world, seat) for seat in range(world.num_players())]
    return [seats, str(world), world.history(), world.move_number(), world.serialize()]


class Witness(pyspiel.Bot):
    def step(self, state):
        self.seen = all_of(state)
        return state.legal_actions()[0]


def shown_to_a_bot(env):
    witness = Witness()
    BotAgent(lambda game, seat, seed: witness).act(env)
    return witness.seen


def offered(env):
    """In place of the proof's own, for the seat to move."""
    state = state_of(env)
    return given(state, state.current_player()), all_of(dealt(state, 0)), shown_to_a_bot(env)


def trace(env, agent):
    is_mover = agent == env.agent_selection and not env.is_over
    return given(state_of(env), env.seat_of(agent)), is_mover and offered(env)


@pytest.fixture(autouse=True)
def proof_of_openspiel(monkeypatch):
    monkeypatch.setattr(leak_proof, "trace", trace)
    monkeypatch.setattr(leak_proof, "offered", offered)


def check_worlds(game, seed, **options):
    """A world gives the mover the same, and keeps nothing else of the game that it came from."""
    env = twelve.env(game, 3, reward="shaped", **options)
    state, tables = load(env.setup).deal(seed), set()
    for index, action in enumerate(decisions(env, seed, "greedy", limit=60)):
        if index % 12 == 11:
            world, seat = dealt(state, index), state.current_player()
            assert given(world, seat) == given(state, seat), "a world looks different"
            assert all_of(dealt(world, 0)) == all_of(dealt(state, 0)), "a world shows the truth"
            tables |= {each.course.games.tobytes() for each in (state, world, dealt(state, 0))}
        state.apply_action(action)
    return len(tables)


@pytest.mark.parametrize("game", ["labors", "brothers"])
@pytest.mark.parametrize(
    "options", [{}, {"open_hands": True}, {"recall": "once"}, {"sees": "blind,all"}]
)
def test_a_dealt_world_has_the_movers_information_state_and_no_more(game, options):
    assert check_worlds(game, 1, **options) == 15


@pytest.mark.parametrize("game", ["labors", "brothers"])
def test_an_information_state_shows_no_card_of_another_seat(game):
    assert sum(leak_proof.check_histories(game, 3, seed) for seed in range(3)) >= 2


def check_bystander(event, *choices):
    traces = []
    for kind in ("save", "kill"):
        hands = [[event, "kill", "plot"], [kind, kind], ["save"]]
        favorites = [None, ["ivan" if kind == "save" else "robert"] * 3, ["victor", "morgan"] * 2]
        env = twelve.env("brothers", 3)
        position = {"phase": "event", "hands": hands, "deck": [kind] * 3, "favorites": favorites}
        env.reset(0, {"position": position | {"active": ["charles", "william"]}})
        traces.append(trace(play(env, f"event:{event}", *choices), "player_2"))
    assert traces[0] == traces[1], "an event shows the truth"


@pytest.mark.parametrize(
    "event", ["royal_sister", "fortune_teller", "intrigue", "spies", "subterfuge"]
)
def test_a_bystander_is_not_told_what_an_event_turns_up(event):
    check_bystander(event, *["opponent:1"] * (event not in ("royal_sister", "fortune_teller")))


@pytest.mark.parametrize(
    ("game", "phases"),
    [("labors", {"adventure", "labor"}), ("brothers", {"event", "kill", "save", "fooled_again"})],
)
def test_a_pass_leaves_no_trace(game, phases):
    cases = Counter()
    for seed in range(20):
        cases += leak_proof.check_passes(game, 3, seed, 1, reward="shaped")
        if cases.keys() == phases:
            return
    pytest.fail(f"only {set(cases)} came up")


def _with_a_move_number(original):
    return lambda course, seat: f"{original(course, seat)} move {len(course.actions)}"


def _with_the_real_actions(original):
    def resampled(course, seed):
        world = original(course, seed)
        world._pasts[course.mover - 1] = str(list(course.actions))
        return world

    return resampled


class Indiscreet(Chronicle):
    def seen_by(self, viewer):
        return self.game_events


PLANTS = {
    "a move number": (Course, "information_state", _with_a_move_number),
    "the real actions in a serialized world": (Course, "resampled", _with_the_real_actions),
    "the others' cards": (transcript, "Chronicle", lambda _: Indiscreet),
    "the true game for a bot": (
        bots,
        "_dealt_world",
        lambda _: (
            lambda told, index: SpielState(
                load(told.setup), Course(told.setup, told._games[index : index + 1].tobytes())
            )
        ),
    ),
}


@pytest.mark.parametrize("plant", PLANTS)
def test_the_proof_fails_when_a_leak_is_planted(plant, monkeypatch):
    owner, name, leaky = PLANTS[plant]
    monkeypatch.setattr(owner, name, leaky(getattr(owner, name)))
    with pytest.raises(AssertionError, match=r"leaves a trace|shows the truth"):
        leak_proof.check_passes("brothers", 3, 0, 1)
        check_bystander("royal_sister")
