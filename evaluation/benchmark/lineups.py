"""Loads the agents of a benchmark, and plays them against its fields.

A field is the opponents in all the other seats, and a scenario has one or more fields. A lineup is
the agents of one game, and a run is the agent from one training seed. A deal is one shuffle, played
once in each seating.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from twelve.agents.specs.spec import AgentSpec, specs_of
from twelve.envs.jit.compiled import Array
from twelve.envs.options import Setup
from twelve.evaluation.benchmark.suite import Scenario, Suite, opponent
from twelve.evaluation.results.lineups import Lineup
from twelve.evaluation.results.playing import play_lineups
from twelve.evaluation.results.schedule import Schedule
from twelve.evaluation.results.store import Store
from twelve.evaluation.tallies import ByDeal, Tally
from twelve.support.execution import Execution


@dataclass(frozen=True)
class Request:
    """The checked arguments of `run_benchmark`."""

    suite: Suite
    games: int
    seed: int
    folder: Path | None
    execution: Execution

    def store(self, name: str) -> Store | None:
        """Return the store of games in the subfolder `name`. Each setup has its own store."""
        return None if self.folder is None else Store(self.folder / name, "match")

    def announce(self, activity: str) -> None:
        """Say on the progress bar what comes next."""
        if self.execution.bar is not None:
            self.execution.bar.set_description_str(activity, refresh=False)

    def play(
        self, games: Mapping[Lineup, int], store: Store | None, score_beliefs: bool = False
    ) -> dict[Lineup, ByDeal]:
        """Play each lineup for its number of `games`, and return its results by deal."""
        schedule = Schedule(games, self.seed, score_beliefs=score_beliefs)
        tallies = {lineup: Tally() for lineup in games}
        with play_lineups(schedule, self.execution, store) as results:
            for lineup, played in results:
                tallies[lineup].add(played)
        return {lineup: tally.first(schedule.deals(lineup)) for lineup, tally in tallies.items()}


class LoadedAgents:
    """The scored runs and the opponents of some scenarios, loaded for one setup of the game.

    Attributes:
        setup: The game, with its player count and options.
        store: The folder for the games of this setup, if they are stored.
        fields: The opponents' names in each field of the scenarios.
        opponents: The loaded opponents, by name.
        runs: The scored agents, with one for each training seed of a method.
    """

    def __init__(
        self, setup: Setup, scenarios: Iterable[Scenario], sources: list[Any], store: Store | None
    ) -> None:
        self.setup = setup
        self.store = store
        self.fields = [field for scenario in scenarios for field in scenario.fields]
        names = list(dict.fromkeys(name for field in self.fields for name in field))
        stored_identities = store.identities(setup.players) if store else None
        specs = specs_of([*map(opponent, names), *sources], setup, stored_identities)
        self.opponents = dict(zip(names, specs, strict=False))
        self.runs = specs[len(names) :]

    def lineup(self, focal: AgentSpec, field: Sequence[str]) -> Lineup:
        """Return the lineup with `focal` in one seat and the named opponents in the others."""
        return Lineup.of(focal, [self.opponents[name] for name in field])

    def scored_lineups(self) -> list[Lineup]:
        """Return a lineup for each run in each field."""
        return [self.lineup(run, field) for run in self.runs for field in self.fields]

    def wins(
        self, played: Mapping[Lineup, ByDeal], runs: Sequence[AgentSpec], scenario: Scenario
    ) -> Array:
        """Return the mean win reward over the scenario's fields. Shape (runs, deals)."""
        by_field = []
        for field in scenario.fields:
            by_field.append([played[self.lineup(run, field)].rewards[:, 0] for run in runs])
        wins: Array = np.mean(by_field, axis=0)
        return wins
