"""Tournaments: each agent in a field of each other, or every mix of them."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from twelve.agents.neural.policy import NeuralAgent
from twelve.agents.remote import remotes_shared
from twelve.agents.specs.names import with_placeholders
from twelve.agents.specs.spec import AgentSpec, specs_of
from twelve.evaluation.entrants import entrants
from twelve.evaluation.match_results import trained_elsewhere
from twelve.evaluation.results.deals import Lineup
from twelve.evaluation.results.playing import Schedule
from twelve.evaluation.results.store import Store, seat_key
from twelve.evaluation.tournament.config import TournamentConfig
from twelve.evaluation.tournament.standings import Standings
from twelve.support.configuration import override, read_mapping
from twelve.support.errors import TwelveError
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
    store, sources = Store(user_path(folder), "tournament"), [objects.get(e, e) for e in entries]
    mixes = {setup: checked.mixes(len(entries), setup.players) for setup in checked.setups()}
    seated = {setup: specs_of(sources, setup, store.identities(setup.players)) for setup in mixes}
    specs = [spec for each in seated.values() for spec in each]
    names = {entry: spec.name for entry, spec in zip(entries, specs, strict=False)}
    lineups = [
        Lineup(tuple(seated[setup][number] for number in mix), checked.lineups == "mixed")
        for setup in mixes
        for mix in mixes[setup]
    ]
    if workers is None and ray is None:
        workers = core_count() if all(s.can_be_sent or s.in_flight for s in specs) else 1
    terms: dict[str, Any] = {"workers": workers, "ray": ray, "show_progress": show_progress}
    schedule = Schedule(lineups, checked.games, checked.seed, store, checked.record, **terms)
    shown = {"players": [setup.players for setup in mixes], "field": names[checked.field]}
    report = {
        "config": checked.model_dump() | shown,
        "agents": list(names.values()),
        "groups": {group: [names[each] for each in members] for group, members in groups.items()},
        "trained_at": {
            seat_key(spec.name, spec.setup.players): str(home)
            for spec in specs
            if (home := trained_elsewhere(spec))
        },
    }
    version = specs[0].setup.game.version
    fixed = {"env_version": version, "config": checked.model_dump(include=_FIXED_KEYS)}
    _check_first_release(store, specs)
    with store.opened(fixed, report, specs, same_agents):
        schedule.play_missing()
    return Standings(folder)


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


def _check_first_release(store: Store, specs: list[AgentSpec]) -> None:
    """It kept no identities, but only this digest of a network's weights."""
    stored = {} if "identities" in store.manifest else store.manifest.get("weights", {})
    for spec in specs:
        if former := stored.get(seat_key(spec.name, spec.setup.players)):
            weights = spec.agent.weights if isinstance(spec.agent, NeuralAgent) else {}
            content = b"".join(weights[key].tobytes() for key in sorted(weights))
            if hashlib.sha256(content).hexdigest()[:16] != former:
                raise TwelveError(
                    f"the weights of {spec.name!r} differ from those in {store.folder}"
                )
