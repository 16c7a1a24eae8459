"""`twelve.run_tournament`, which plays many agents against each other and stores the games.

A lineup is the agents of one game. The config says which lineups play, and all of them play the
same shuffles.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from twelve.agents.brothers.hunter import Hunter
from twelve.agents.remote import remotes_shared
from twelve.agents.specs.names import with_placeholders
from twelve.agents.specs.spec import AgentSpec, specs_of
from twelve.evaluation.entrants import tournament_entries
from twelve.evaluation.match_results import other_training_setup
from twelve.evaluation.results.lineups import Lineup
from twelve.evaluation.results.playing import play_lineups
from twelve.evaluation.results.schedule import Schedule
from twelve.evaluation.results.store import Header, Store, agent_key
from twelve.evaluation.tournament.config import TournamentConfig
from twelve.evaluation.tournament.standings import Standings
from twelve.support.configuration import override, read_mapping
from twelve.support.errors import TwelveError
from twelve.support.execution import Execution
from twelve.support.files import user_path
from twelve.support.machine import core_count
from twelve.support.schema import validated

# These keys cannot change once a folder is begun. The others only decide which games are wanted.
_FIXED_KEYS = {"game", "seed", "options", "record"}


@remotes_shared()
def run_tournament(
    config: str | Path | dict[str, Any],
    folder: str | Path,
    workers: int | None = None,
    ray: str | None = None,
    show_progress: bool = True,
    changes: Sequence[str] = (),
    *,
    same_agents: bool = False,
) -> Standings:
    """Play a tournament into a folder. Games that the folder already has are not played again.

    Args:
        config: A YAML file, the name of a shipped config, or a dict with the same keys. `game` and
            `agents` are required. In a dict, an agent may be an object as well as a name.
        folder: Where to store the games. Use the same one again to resume, or to add agents, games
            or player counts.
        workers: The number of processes in which copies of the agents play. The default is one
            for each core, or just this process if an agent cannot be sent to another.
        ray: The address of a Ray cluster to play on, or "local".
        show_progress: Whether to show a progress bar.
        changes: Texts such as "games=500", each of which replaces one key of the config.
        same_agents: Reuse stored games even if an agent now plays differently when some of them are
            played again as a check.

    Returns:
        The standings, with leaderboards, cross-play and ratings as data frames.

    Raises:
        TwelveError: If the config is invalid, if an agent cannot be loaded or fails in a game, or
            if `folder` holds other work.

    Example:
        >>> config = {"game": "labors", "agents": ["thief", "planner"], "games": 200}
        >>> print(twelve.run_tournament(config, "results/cup", workers=1).leaderboard())
    """
    tournament, objects = _read_config(config, changes)
    entries, groups = tournament_entries(
        tournament.agents, tournament.groups, tournament.field, tournament.game
    )
    sources = [objects.get(entry, entry) for entry in entries]
    store = Store(user_path(folder), "tournament")

    lineups = []
    all_specs: list[AgentSpec] = []  # Each agent is loaded once for each player count.
    for setup in tournament.setups():
        mixes = tournament.mixes(len(entries), setup)
        specs = specs_of(sources, setup, store.identities(setup.players))
        all_specs += specs
        if tournament.lineups == "mixed" and any(isinstance(spec.agent, Hunter) for spec in specs):
            raise TwelveError(
                "a hunter's prey is the first agent, and mixed lineups have none; leave out the "
                "hunter or `lineups`"
            )
        for mix in mixes:
            lineup_specs = tuple(specs[index] for index in mix)
            lineups.append(Lineup(lineup_specs, is_shuffled=tournament.lineups == "mixed"))

    if workers is None and ray is None:
        # A chat model (an LLM behind a server) need not be picklable for workers, since its lineups
        # always play in this process.
        can_use_workers = all(spec.can_be_sent or spec.in_flight for spec in all_specs)
        workers = core_count() if can_use_workers else 1
    execution = Execution(workers, ray, same_agents, show_progress)
    games = dict.fromkeys(lineups, tournament.games)
    schedule = Schedule(games, tournament.seed, tournament.record)
    header = _header(tournament, entries, groups, all_specs)
    with play_lineups(schedule, execution, store, header) as results:
        for _ in results:  # Iterating plays the games and stores them.
            pass
    return Standings(folder)


def _read_config(
    config: str | Path | dict[str, Any], changes: Sequence[str]
) -> tuple[TournamentConfig, dict[str, Any]]:
    """Return the checked config, and the agents that were given as objects.

    A config holds only text, so it has a placeholder name for each such object. The second result
    maps those names back to the objects.
    """
    objects: dict[str, Any] = {}
    mapping = dict(config) if isinstance(config, dict) else read_mapping(config)
    for key in mapping.keys() & {"agents", "field"}:
        mapping[key] = with_placeholders(mapping[key], objects)
    groups = mapping.get("groups")
    if isinstance(groups, dict):
        mapping["groups"] = {name: with_placeholders(groups[name], objects) for name in groups}
    override(mapping, changes)
    source = "tournament" if isinstance(config, dict) else config
    return validated(TournamentConfig, mapping, source), objects


def _header(
    config: TournamentConfig,
    entries: list[str],
    groups: dict[str, list[str]],
    specs: list[AgentSpec],
) -> Header:
    """Return what to write about the tournament into the folder's tournament.json.

    `entries` names the agents as the config does. `specs` has the loaded agents in that order, and
    then again for each further player count.
    """
    names = {entry: spec.name for entry, spec in zip(entries, specs, strict=False)}
    resolved = {
        "players": [setup.players for setup in config.setups()],
        "field": names[config.field],
    }
    trained_at = {}
    for spec in specs:
        if training_setup := other_training_setup(spec):
            trained_at[agent_key(spec.name, spec.setup.players)] = str(training_setup)
    fixed = {
        "env_version": specs[0].setup.game.version,
        "config": config.model_dump(include=_FIXED_KEYS),
    }
    report = {
        "config": config.model_dump() | resolved,
        "agents": list(names.values()),
        "groups": {group: [names[entry] for entry in members] for group, members in groups.items()},
        "trained_at": trained_at,
    }
    return Header(fixed, report)
