"""A tournament's keys, and the lineups that follow from them."""

from itertools import combinations_with_replacement, product
from math import comb
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from twelve.envs.options import Setup
from twelve.envs.registry import game_named
from twelve.evaluation.results.deals import MAX_GAMES
from twelve.support.configuration import (
    Flag,
    GameOptions,
    Name,
    Names,
    Section,
    Seed,
    Whole,
    one_or_many,
)
from twelve.support.errors import TwelveError

MAX_AGENTS, MAX_MIXES = 200, 10_000


class TournamentConfig(Section):
    game: str
    agents: Names
    players: Annotated[list[Whole | None], Field(min_length=1), one_or_many] = [None]
    seed: Seed = 0
    games: Annotated[Whole, Field(ge=1, le=MAX_GAMES)] = 2000  # for each lineup
    lineups: Literal["fields", "mixed"] = "fields"
    field: Name = "greedy"  # whom the leaderboard's win rates are against; it always takes part
    groups: dict[str, Names] = {}  # training seeds to aggregate
    options: GameOptions = {}
    record: Flag = False

    @model_validator(mode="after")
    def _check_game(self) -> Self:
        game_named(self.game)
        return self

    def setups(self) -> list[Setup]:
        for name in self.options.keys() & {"players", "reward", "on_illegal"}:
            raise TwelveError(f"options.{name} is not for tournaments")
        setups = [Setup(self.game, players=count, **self.options) for count in self.players]
        return list({setup.players: setup for setup in setups}.values())

    def mixes(self, agents: int, players: int) -> list[tuple[int, ...]]:
        """Each lineup as its agents' numbers. With two players, a pair serves for its mirror."""
        if agents > MAX_AGENTS:
            raise TwelveError(f"a tournament takes at most {MAX_AGENTS} agents, not {agents}")
        if self.lineups == "fields":
            pairs = product(range(agents), repeat=2)
            return [(a, *[b] * (players - 1)) for a, b in pairs if players > 2 or a <= b]
        if (count := comb(agents + players - 1, players)) > MAX_MIXES:
            raise TwelveError(
                f"{agents} agents at {players} seats make {count} mixed lineups, and the limit is "
                f"{MAX_MIXES}; enter fewer agents, or leave out `lineups`"
            )
        return list(combinations_with_replacement(range(agents), players))
