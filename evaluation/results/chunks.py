"""Splits a lineup's deals into chunks, which are the units of work and of storage.

A lineup is the agents of a game, and a deal is one shuffle, which is played once in each seating.
All games of a chunk are played at once, as one batch on one worker.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import NamedTuple

from twelve.agents.answer_log import answers_logged
from twelve.agents.base import Agent, BuiltIn
from twelve.agents.specs.spec import AgentSpec
from twelve.evaluation.results.deals import MAX_GAMES, PlayedGames, play_deals
from twelve.evaluation.results.lineups import Lineup
from twelve.support.errors import whole_number
from twelve.support.process import torch_threads

MAX_CHUNK_GAMES = 2048
_GAMES_AT_UNKNOWN_SPEED = 512  # The largest chunk for a user's agent without `games_at_once`.
_FIRST_CHUNK_DEALS = 2
_GROWTH_DIVISOR = 3  # A growing chunk has a third as many deals as all those before it.
# A chunk with a chat model (an LLM behind a server) has this many games for each simultaneous
# request that is allowed. The server is underused while a chunk's last games finish, and large
# chunks keep that a small part of the time.
_GAMES_PER_REQUEST = 32
_FIRST_GAMES_PER_REQUEST = 2
_DEFAULT_REQUESTS = 32


class Chunk(NamedTuple):
    """Some consecutive deals of one lineup, with all that a worker needs to play them.

    Attributes:
        lineup: The agents that play.
        seed: The match's seed.
        deals: The numbers of the deals.
        record: Whether to keep the actions.
        assess: Whether to keep the agents' probabilities and values.
        score_beliefs: Whether to score the first agent's beliefs.
        copies: Whether fresh copies of the agents play, in place of the user's own objects.
        answers: The file that logs chat models' answers, so that none is paid for twice.
    """

    lineup: Lineup
    seed: int
    deals: range
    record: bool = False
    assess: bool = False
    score_beliefs: bool = False
    copies: bool = True
    answers: Path | None = None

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
        # Copies get one thread, as in a worker, so that results do not depend on where they play.
        thread_limit = torch_threads(1) if self.copies else nullcontext()
        with thread_limit, answers_logged(self.answers):
            return play_deals(
                self.lineup.setup,
                [agents[spec] for spec in self.lineup.specs],
                self.seed,
                self.deals,
                self.record,
                self.assess,
                self.lineup.is_shuffled,
                on_progress,
                self.score_beliefs,
            )


def split_deals(
    lineup: Lineup, deals: int, may_stop: bool = False, stored_starts: Iterable[int] = ()
) -> Iterator[range]:
    """Yield the deals of each chunk, for a lineup that is to play `deals` in all.

    Only the last chunk's end depends on `deals`, so asking for more deals leaves the earlier chunks
    as they are. Chunks start small and grow if an agent may be slow, or if the caller `may_stop`
    early. But with a user's agent, `may_stop` is ignored. Such an agent may share one random
    generator among all games of a chunk, so other chunk sizes would change its play.

    A folder may hold growing chunks of an agent that is not taken to be slow, since releases up to
    0.3.0 wrote no others. They then go on growing, so that the stored games stay valid.
    `stored_starts` has the first deal of each stored chunk.
    """
    players = lineup.setup.players
    largest = max(games_per_chunk(lineup, if_unknown=_GAMES_AT_UNKNOWN_SPEED) // players, 1)
    unsized = [spec for spec in lineup.specs if _has_no_chunk_size(spec)]
    may_be_slow = not all(spec.runs_a_network for spec in unsized)
    has_grown = bool(unsized) and any(start % largest for start in stored_starts)
    smallest = max(_FIRST_GAMES_PER_REQUEST * _open_requests(lineup) // players, _FIRST_CHUNK_DEALS)
    grows = may_be_slow or has_grown or (may_stop and not lineup.has_user_code)
    start = 0
    while start < deals:
        size = min(max(start // _GROWTH_DIVISOR, smallest), largest) if grows else largest
        yield range(start, min(start + size, deals))
        start += size


def _has_no_chunk_size(spec: AgentSpec) -> bool:
    """Return whether the agent is a user's own, and does not say how many games it wants."""
    is_chat_model = spec.in_flight and not spec.has_user_code
    agent = spec.agent
    return agent.games_at_once is None and not isinstance(agent, BuiltIn) and not is_chat_model


def games_per_chunk(lineup: Lineup, if_unknown: int) -> int:
    """Return the size of a full chunk, which is the smallest that any of the agents asks for.

    Args:
        lineup: The agents that play.
        if_unknown: The size for a user's agent that does not set `games_at_once`, the attribute by
            which an agent asks for a batch size.
    """
    limits = [MAX_CHUNK_GAMES]
    if lineup.in_flight:
        limits.append(_GAMES_PER_REQUEST * _open_requests(lineup))
    for spec in lineup.specs:
        if lineup.in_flight and not spec.has_user_code:
            continue  # A chat server is slower than any built-in agent, even a search.
        agent = spec.agent
        if agent.games_at_once is not None:
            name = f"games_at_once of {agent.name!r}"
            limits.append(whole_number(name, agent.games_at_once, 1, MAX_GAMES))
        elif _has_no_chunk_size(spec):
            limits.append(if_unknown)
    return min(limits)


def _open_requests(lineup: Lineup) -> int:
    """Return how many simultaneous chat requests the lineup's chunks are sized for.

    With a user's agent in the lineup this is a constant. That agent's games depend on the chunks,
    and must not change when the user allows more or fewer requests.
    """
    if lineup.in_flight and lineup.has_user_code:
        return _DEFAULT_REQUESTS
    return lineup.in_flight
