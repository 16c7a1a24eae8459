"""Chunks of deals, which any worker can play."""

from collections.abc import Callable, Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import NamedTuple

from twelve.agents.answer_log import answers_logged
from twelve.agents.base import Agent
from twelve.agents.specs.spec import AgentSpec
from twelve.evaluation.results.deals import PlayedGames, play_deals
from twelve.evaluation.results.lineups import (
    Lineup,
)
from twelve.support.process import torch_threads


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
