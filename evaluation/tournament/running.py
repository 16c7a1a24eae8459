"""Tournaments: each agent in a field of each other, or every mix of them."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from twelve.agents.remote import remotes_shared
from twelve.agents.specs.names import with_placeholders
from twelve.agents.specs.spec import AgentSpec, specs_of
from twelve.evaluation.entrants import entrants
from twelve.evaluation.match_results import trained_elsewhere
from twelve.evaluation.results.lineups import Lineup
from twelve.evaluation.results.playing import play_lineups
from twelve.evaluation.results.schedule import Schedule
from twelve.evaluation.results.store import Header, Store, seat_key
from twelve.evaluation.tournament.config import TournamentConfig
from twelve.evaluation.tournament.standings import Standings
from twelve.support.configuration import override, read_mapping
from twelve.support.execution import Execution
from twelve.support.files import user_path
from twelve.support.machine import core_count
from twelve.support.schema import validated

_FIXED_KEYS = {"game", "seed", "options", "record"}  # any other only adds games, or shows fewer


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
    """Play what `folder` still lacks of a YAML file's tournament, or of the same keys in a dict.

    In a dict, an agent may be an object as well as a name. `changes` are `key=value` texts. Copies
    of the agents play, by default on every core.
    """
    checked, objects = _read(config, changes)
    entries, groups = entrants(checked.agents, checked.groups, checked.field, checked.game)
    sources = [objects.get(entry, entry) for entry in entries]
    store = Store(user_path(folder), "tournament")

    lineups = []
    specs: list[AgentSpec] = []
    for setup in checked.setups():
        mixes = checked.mixes(len(entries), setup.players)
        seated = specs_of(sources, setup, store.identities(setup.players))
        specs += seated
        for mix in mixes:
            lineup_specs = tuple(seated[number] for number in mix)
            lineups.append(Lineup(lineup_specs, is_shuffled=checked.lineups == "mixed"))

    if workers is None and ray is None:
        can_use_workers = all(spec.can_be_sent or spec.in_flight for spec in specs)
        workers = core_count() if can_use_workers else 1
    execution = Execution(workers, ray, same_agents, show_progress)
    schedule = Schedule(dict.fromkeys(lineups, checked.games), checked.seed, checked.record)
    header = _header(checked, entries, groups, specs)
    with play_lineups(schedule, execution, store, header) as results:
        for _ in results:
            pass
    return Standings(folder)


def _header(
    config: TournamentConfig,
    entries: list[str],
    groups: dict[str, list[str]],
    specs: list[AgentSpec],
) -> Header:
    """Describe the tournament. `specs` has the agents of `entries` for each player count."""
    names = {entry: spec.name for entry, spec in zip(entries, specs, strict=False)}
    resolved = {
        "players": [setup.players for setup in config.setups()],
        "field": names[config.field],
    }
    fixed = {
        "env_version": specs[0].setup.game.version,
        "config": config.model_dump(include=_FIXED_KEYS),
    }
    report = {
        "config": config.model_dump() | resolved,
        "agents": list(names.values()),
        "groups": {group: [names[each] for each in members] for group, members in groups.items()},
        "trained_at": {
            seat_key(spec.name, spec.setup.players): str(home)
            for spec in specs
            if (home := trained_elsewhere(spec))
        },
    }
    return Header(fixed, report)


def _read(
    config: str | Path | dict[str, Any], changes: Sequence[str]
) -> tuple[TournamentConfig, dict[str, Any]]:
    """The config, and the objects that some of its names stand for."""
    objects: dict[str, Any] = {}
    mapping = dict(config) if isinstance(config, dict) else read_mapping(config)
    for key in mapping.keys() & {"agents", "field"}:
        mapping[key] = with_placeholders(mapping[key], objects)
    if isinstance(groups := mapping.get("groups"), dict):
        mapping["groups"] = {name: with_placeholders(groups[name], objects) for name in groups}
    override(mapping, changes)
    source = "tournament" if isinstance(config, dict) else config
    return validated(TournamentConfig, mapping, source), objects
