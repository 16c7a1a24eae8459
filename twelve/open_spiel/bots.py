"""An OpenSpiel bot as a player in our matches and tournaments."""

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

BotMaker: TypeAlias = Callable[[SpielGame, int, int], Any]

_games: WeakKeyDictionary[Setup, SpielGame] = WeakKeyDictionary()
# These are the true games, so they stay out of the agent's memory, which dealt worlds inherit.
_courses: WeakKeyDictionary[Story, Course] = WeakKeyDictionary()


def game_at(setup: Setup) -> SpielGame:
    """The game that a bot plays at this table. Shaping is for learners, so it is left out."""
    if setup not in _games:
        unshaped = {"reward": "win"} if setup.shaping else {}
        _games[setup] = SpielGame(setup.game.name, parameters_of(setup) | unshaped)
    return _games[setup]


def _dealt_world(decisions: Decisions, index: int) -> SpielState:
    """This is the boundary: the true game is followed here, and only a dealt world leaves."""
    game, (_, seat, story) = game_at(decisions.setup), decisions._place(index)
    if story not in _courses:
        story.chronicle()  # refuses a game whose first actions were not kept
        _courses[story] = Course(game.setup, story.start)
    course = _courses[story]
    for action in story.actions[len(course.actions) :]:
        course.play(action)
    return SpielState(game, course).resample_from_infostate(seat, decisions.rng(index).random)


def _seed_worlds(bot: Any, random: np.random.Generator) -> None:
    """OpenSpiel's ISMCTS deals from an unseeded sampler, unless it has been given a resampler."""
    if getattr(bot, "_resampler_cb", True) is None:
        bot.set_resampler(lambda state, seat: state.resample_from_infostate(seat, random.random))


def _step(bot: Any, world: SpielState) -> Any:
    if not inspect.isbuiltin(getattr(bot.step, "__func__", None)):
        return bot.step(world)
    bot.restart_at(world)  # a C++ bot may follow the game in a state of its own
    # A C++ search's own `step` lets go of the GIL, and crashes as it clones a Python state.
    return pyspiel.Bot.step(bot, world)


class BotAgent(Agent):
    """Plays the `pyspiel.Bot` that `make_bot(game, seat, seed)` returns.

    Each decision gets a new bot and one world that is dealt afresh around the seat's knowledge.
    The bot is told of no other seat's action, since that would show passes.
    """

    games_at_once = 8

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
        game_at(setup)

    def choose(self, decisions: Decisions) -> list[int]:
        actions = []
        for index, seat in enumerate(decisions.seat.tolist()):
            world, random = _dealt_world(decisions, index), decisions.rng(index)
            bot = self.make_bot(world.get_game(), seat, int(random.integers(2**31)))
            _seed_worlds(bot, random)
            actions.append(_step(bot, world))
        return actions
