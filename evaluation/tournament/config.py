"""The keys of a tournament's config, and which agents play together under it."""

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

MAX_AGENTS = 200
MAX_MIXES = 10_000


class TournamentConfig(Section):
    """A tournament's config. A lineup is the agents of one game, with one for each player.

    Attributes:
        game: "labors" or "brothers".
        agents: The agents. A pattern or a folder stands for each trained agent in it.
        players: The player counts to play with. None is the game's default.
        seed: The seed of the shuffles, which are the same for every lineup.
        games: The number of games for each lineup.
        lineups: With "fields", each agent plays against copies of each agent. With "mixed", every
            combination of the agents plays.
        field: The agent that fills all other seats when the leaderboard's win rates are measured.
            It plays even if `agents` does not list it.
        groups: Named lists of agents, each being the training seeds of one method.
        options: The game's options.
        record: Whether to keep the actions, for replays.
    """

    game: str
    agents: Names
    players: Annotated[list[Whole | None], Field(min_length=1), one_or_many] = [None]
    seed: Seed = 0
    games: Annotated[Whole, Field(ge=1, le=MAX_GAMES)] = 2000
    lineups: Literal["fields", "mixed"] = "fields"
    field: Name = "greedy"
    groups: dict[str, Names] = {}
    options: GameOptions = {}
    record: Flag = False

    @model_validator(mode="after")
    def _check_game(self) -> Self:
        game_named(self.game)
        return self

    def setups(self) -> list[Setup]:
        """Return the game with its options, once for each distinct player count."""
        for name in ("players", "reward", "on_illegal"):
            if name in self.options:
                raise TwelveError(f"options.{name} is not for tournaments")
        setups = [Setup(self.game, players=count, **self.options) for count in self.players]
        if self.lineups == "mixed" and not all(setup.is_symmetric for setup in setups):
            raise TwelveError(
                "mixed lineups have no first agent, so options.sees must be the same for every "
                "seat; give an entry for each seat, or leave out `lineups`"
            )
        return list({setup.players: setup for setup in setups}.values())

    def mixes(self, agents: int, setup: Setup) -> list[tuple[int, ...]]:
        """Return every lineup for this number of agents in one setup, as tuples of indices."""
        players = setup.players
        if agents > MAX_AGENTS:
            raise TwelveError(f"a tournament takes at most {MAX_AGENTS} agents, not {agents}")
        if self.lineups == "fields":
            mixes = []
            for focal, field in product(range(agents), repeat=2):
                # With two players who see alike, A against B has the same games as B against A.
                if players > 2 or focal <= field or not setup.is_symmetric:
                    mixes.append(mix_in_field(focal, field, players))
            return mixes
        count = comb(agents + players - 1, players)
        if count > MAX_MIXES:
            raise TwelveError(
                f"{agents} agents at {players} seats make {count} mixed lineups, and the limit is "
                f"{MAX_MIXES}; enter fewer agents, or leave out `lineups`"
            )
        return list(combinations_with_replacement(range(agents), players))


def mix_in_field(focal: int, field: int, players: int) -> tuple[int, ...]:
    """Return the lineup in which agent `focal` has one seat and agent `field` all the others."""
    opponents = [field] * (players - 1)
    return (focal, *opponents)
