"""Playing deals: each once in every rotation of the seats, in chunks that any worker can take."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from twelve.agents.answer_log import answers_logged
from twelve.agents.arena.runner import GameRunner
from twelve.agents.arena.seating import fill_seats
from twelve.agents.asking import Assessment
from twelve.agents.base import Agent, BuiltIn
from twelve.agents.notes import Note, notes_in
from twelve.agents.specs.spec import AgentSpec, seeded_user_randomness
from twelve.envs.core import single
from twelve.envs.core.chance import checked_seed, derived_seeds, next_noise
from twelve.envs.core.state import Status
from twelve.envs.jit.compiled import Array
from twelve.envs.options import Setup
from twelve.support.errors import whole_number
from twelve.support.process import one_blas_thread, torch_threads

MAX_GAMES = 10**8
GAMES_AT_ONCE = 2048
_GAMES_AT_UNKNOWN_SPEED = 512
# For each request in flight: with so many, a chunk's last few games take little of its time.
_GAMES_FOR_A_REQUEST, _FIRST_GAMES_FOR_A_REQUEST = 32, 2
_USUAL_IN_FLIGHT = 32
# Deals for evaluation come from a different range of indices than a batch's or a VecEnv's games.
_FIRST_DEAL_INDEX = 2**40


@dataclass(frozen=True)
class PlayedGames:
    """Arrays by [deal, rotation], and those with a third axis by place in the lineup."""

    seeds: Array
    seats: Array
    rewards: Array  # the win reward
    payoffs: Array  # the final reward that the options ask for
    scores: Array  # zeros in a game without points
    turns: Array
    truncated: Array
    actions: list[bytes] | None  # by game, if they were recorded
    assessments: Mapping[int, dict[int, Assessment]]  # by game, for those that have any
    notes: Mapping[int, list[Note]]  # likewise


def deal_seeds(seed: int, deals: range) -> Array:
    """Return the seed of each of these deals of a match."""
    return derived_seeds(checked_seed(seed), _FIRST_DEAL_INDEX + np.array(deals))


def play_deals(
    setup: Setup,
    lineup: Sequence[Agent],
    seed: int,
    deals: range,
    record: bool = False,
    assess: bool = False,
    is_shuffled: bool = False,
    on_progress: Callable[[int], object] | None = None,
) -> PlayedGames:
    """The result depends on nothing but the arguments, so any worker may play any deals.

    In rotation r, place p sits in seat p + r, after each deal's own shuffle if `is_shuffled`.
    """
    players, shape, base = setup.players, (len(deals), setup.players), checked_seed(seed)
    agents = {id(agent): agent for agent in lineup}  # an agent need not be hashable
    runner = GameRunner(setup, len(deals) * players, list(agents.values()), record, assess, players)
    rows = np.arange(len(runner.games))
    seeds, rotations = deal_seeds(seed, deals), rows % players
    order = np.tile(np.arange(players), (len(deals), 1))
    if is_shuffled:
        streams = ~seeds
        order = np.stack([next_noise(streams) for _ in range(players)], axis=1).argsort(axis=1)
    seats = (order.repeat(players, axis=0) + rotations[:, None]) % players  # by game and place
    runner.seeds[:] = seeds.repeat(players)
    runner.seated[rows[:, None], seats] = [list(agents).index(id(agent)) for agent in lineup]
    runner.deal(rows, luck=runner.seeds + rotations.astype(np.uint64))
    with seeded_user_randomness(agents.values(), int(base), deals.start), one_blas_thread():
        runner.play(rows, on_progress=on_progress)
    wins, payoffs, scores = (
        each[rows[:, None], seats].reshape(*shape, players)
        for each in single.outcomes(runner.games)
    )
    stories = runner.journal.stories_in_use(rows.tolist())
    return PlayedGames(
        runner.seeds.reshape(shape),
        seats.reshape(*shape, players),
        wins,
        payoffs,
        scores.astype(np.int16),
        runner.games["turn"].reshape(shape).copy(),
        (runner.games["status"] == Status.TRUNCATED).reshape(shape),
        [runner.journal.actions(row) for row in rows.tolist()] if record else None,
        dict(runner.assessments),
        {row: notes for row, story in stories.items() if (notes := notes_in(story))},
    )


def deals_in(games: int, players: int) -> int:
    """Enough for so many games, rounded up to whole rotations."""
    return -(-games // players)


def places_of(opponents: int, players: int) -> list[int]:
    """Which agent has each place, when the first has one and the others fill the rest in order."""
    return [0, *(1 + fill_seats(opponents, players - 1)).tolist()]


class Lineup(NamedTuple):
    """An agent for each place at one table."""

    specs: tuple[AgentSpec, ...]
    is_shuffled: bool = False

    @classmethod
    def of(cls, focal: AgentSpec, opponents: Sequence[AgentSpec]) -> "Lineup":
        """Give `focal` the first place, and let the opponents fill the others in order."""
        named = [focal, *opponents]
        return cls(tuple(named[each] for each in places_of(len(opponents), focal.setup.players)))

    @property
    def setup(self) -> Setup:
        return self.specs[0].setup

    @property
    def has_user_code(self) -> bool:
        """Then its games repeat only by the chunk, since an agent may draw in the order of play."""
        return any(spec.has_user_code for spec in self.specs)

    @property
    def can_play_again(self) -> bool:
        """Whether its games cost nothing to play again, and a difference would mean a change.

        An agent that has its own identity may have it because its play does not repeat.
        """
        return all(
            spec.is_checked or not (spec.has_user_code or spec.in_flight) for spec in self.specs
        )

    @property
    def in_flight(self) -> int:
        """The requests that its chat models may have in flight, and 0 if it has none."""
        return sum(spec.in_flight for spec in {*self.specs})

    @property
    def _requests_to_fill(self) -> int:
        """With a user's agent it is fixed, since other chunks would give other games."""
        return _USUAL_IN_FLIGHT if self.in_flight and self.has_user_code else self.in_flight

    def games_at_once(self, unknown: int) -> int:
        """The least that any of them wants. `unknown` is for a user's agent that does not say."""

        def wanted(agent: Agent) -> int:
            if (games := agent.games_at_once) is not None:
                return whole_number(f"games_at_once of {agent.name!r}", games, 1, MAX_GAMES)
            return GAMES_AT_ONCE if isinstance(agent, BuiltIn) else unknown

        most = _GAMES_FOR_A_REQUEST * self._requests_to_fill or GAMES_AT_ONCE
        # A server sets the pace, even beside a search of ours.
        heard = [spec for spec in self.specs if spec.has_user_code or not self.in_flight]
        return min(GAMES_AT_ONCE, most, *(wanted(spec.agent) for spec in heard))

    def chunks(self, deals: int, may_stop: bool = False) -> Iterator[range]:
        """Their bounds do not depend on `deals`, so more games leave the earlier ones as they are.

        They start small and grow if an agent's speed is unknown, or if ours `may_stop` early.
        """
        most = max(self.games_at_once(_GAMES_AT_UNKNOWN_SPEED) // self.setup.players, 1)
        grows = self.games_at_once(unknown=0) == 0 or (may_stop and not self.has_user_code)
        least = max(_FIRST_GAMES_FOR_A_REQUEST * self._requests_to_fill // self.setup.players, 2)
        start = 0
        while start < deals:
            stop = start + (min(max(start // 3, least), most) if grows else most)
            yield range(start, min(stop, deals))
            start = stop


class Chunk(NamedTuple):
    """Some deals of a lineup. With `copies`, the agents that were given do not play themselves."""

    lineup: Lineup
    seed: int
    deals: range
    record: bool = False
    assess: bool = False
    copies: bool = True
    answers: Path | None = None  # the log of what its chat models have answered

    def play(self, on_progress: Callable[[int], object] | None = None) -> PlayedGames:
        """Play the deals. `on_progress` is told how many more games have ended."""
        specs = dict.fromkeys(self.lineup.specs)
        agents = {spec: spec.copy() if self.copies else spec.agent for spec in specs}
        return self.play_with(agents, on_progress)

    def play_with(
        self,
        agents: Mapping[AgentSpec, Agent],
        on_progress: Callable[[int], object] | None = None,
    ) -> PlayedGames:
        """Play the deals with the given object for each of the lineup's agents."""
        one_core = torch_threads(1) if self.copies else nullcontext()  # as a worker has
        with one_core, answers_logged(self.answers):
            return play_deals(
                self.lineup.setup,
                [agents[spec] for spec in self.lineup.specs],
                self.seed,
                self.deals,
                self.record,
                self.assess,
                self.lineup.is_shuffled,
                on_progress,
            )
