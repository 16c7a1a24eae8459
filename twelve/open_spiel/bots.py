"""Lets an OpenSpiel bot play as an agent in matches and tournaments.

An OpenSpiel state holds every secret, so a bot never gets the real game. It gets a world: a copy in
which all that its seat cannot know has been dealt afresh.
"""

import inspect
from collections.abc import Callable
from typing import Any, TypeAlias
from weakref import WeakKeyDictionary

import numpy as np
import pyspiel

from twelve.agents.base import Agent
from twelve.agents.decisions import Decisions
from twelve.envs.journal import Story
from twelve.envs.options import Setup
from twelve.open_spiel.course import Course
from twelve.open_spiel.game import SpielGame
from twelve.open_spiel.parameters import parameters_of
from twelve.open_spiel.state import SpielState
from twelve.support.errors import TwelveError

# Takes the game, the bot's seat and a seed, and returns a `pyspiel.Bot`.
BotMaker: TypeAlias = Callable[[SpielGame, int, int], Any]

_spiel_games: WeakKeyDictionary[Setup, SpielGame] = WeakKeyDictionary()
# Maps the `Story` of each game in progress (its start and its actions) to a `Course`, which replays
# that game for OpenSpiel. A `Course` holds every secret, so it is kept here. The agent's own memory
# of a game would be unsafe, because that memory is copied into worlds.
_courses: WeakKeyDictionary[Story, Course] = WeakKeyDictionary()


def spiel_game_for(setup: Setup) -> SpielGame:
    """Return the OpenSpiel game with these options, but no reward shaping: a bot plays to win."""
    if setup not in _spiel_games:
        parameters = parameters_of(setup)
        if setup.shaping:
            parameters["reward"] = "win"
        _spiel_games[setup] = SpielGame(setup.game.name, parameters)
    return _spiel_games[setup]


def _dealt_world(decisions: Decisions, index: int) -> SpielState:
    """Return a world for decision `index`. The true game is read here, but is never passed on."""
    _, seat, story = decisions._place(index)
    game = spiel_game_for(story.setup)  # Unlike `decisions.setup`, it has `sees` by seat.
    if story not in _courses:
        story.chronicle()  # This raises if the game's first actions were not kept.
        _courses[story] = Course(game.setup, story.start)
    course = _courses[story]
    for action in story.actions[len(course.actions) :]:
        course.play(action)
    true_state = SpielState(game, course)
    return true_state.resample_from_infostate(seat, decisions.rng(index).random)


def _seed_resampler(bot: Any, rng: np.random.Generator) -> None:
    """Make OpenSpiel's `ISMCTSBot` repeatable, since by default it deals worlds without a seed.

    Other bots, and one that already has a resampler, are left alone.
    """
    if hasattr(bot, "_resampler_cb") and bot._resampler_cb is None:
        bot.set_resampler(lambda state, seat: state.resample_from_infostate(seat, rng.random))


def _ask_bot(bot: Any, world: SpielState) -> Any:
    """Return the bot's action in `world`."""
    is_cpp_bot = inspect.isbuiltin(getattr(bot.step, "__func__", None))
    if not is_cpp_bot:
        return bot.step(world)
    bot.restart_at(world)  # A C++ bot may follow the game in a state of its own.
    # A C++ search's own `step` releases the GIL, and then crashes when it clones a Python state.
    # The base class's `step` runs the same search with the GIL held.
    return pyspiel.Bot.step(bot, world)


class BotAgent(Agent):
    """An agent that asks an OpenSpiel bot for its actions.

    Each decision gets a new bot, and a copy of the game in which all that the seat cannot know is
    dealt afresh. The bot is not told the other seats' actions. A seat is asked only when it has a
    choice, so even its pass would prove that it held a card that it could play.

    Args:
        make_bot: A function `(game, seat, seed)` that returns a `pyspiel.Bot`. Results repeat if
            the bot takes all its randomness from `seed`.
        name: What results call the agent. By default it is the function's name.

    Raises:
        TwelveError: If `make_bot` is not a function, such as when it is a bot already.

    Example:
        >>> def uniform(game, seat, seed):
        ...     return pyspiel.make_uniform_random_bot(seat, seed)
        >>> match = twelve.evaluate("brothers", BotAgent(uniform), "greedy", games=4)
    """

    games_at_once = 8  # Bots are slow, and small batches spread better over the workers.

    def __init__(self, make_bot: BotMaker, name: str | None = None) -> None:
        if isinstance(make_bot, pyspiel.Bot) or not callable(make_bot):
            raise TwelveError(
                f"BotAgent needs a function (game, seat, seed) -> bot, not {make_bot!r}"
            )
        super().__init__(name or None)
        self.make_bot = make_bot

    def _usual_name(self) -> str:
        return getattr(self.make_bot, "__name__", None) or super()._usual_name()

    def check(self, setup: Setup) -> None:
        super().check(setup)
        spiel_game_for(setup)  # This raises if OpenSpiel cannot take the options.

    def choose(self, decisions: Decisions) -> list[int]:
        actions = []
        for index, seat in enumerate(decisions.seat.tolist()):
            world = _dealt_world(decisions, index)
            rng = decisions.rng(index)
            seed = int(rng.integers(2**31))  # C++ bots take a signed 32-bit seed.
            bot = self.make_bot(world.get_game(), seat, seed)
            _seed_resampler(bot, rng)
            actions.append(_ask_bot(bot, world))
        return actions
