"""Checking a command's agents against those that played a store's games."""

from collections.abc import Iterator
from contextlib import contextmanager

from twelve.agents.specs.spec import AgentSpec
from twelve.evaluation.results.known_agents import AgentChanged, KnownAgents
from twelve.evaluation.results.labels import stored_checksums
from twelve.evaluation.results.lineups import Lineup
from twelve.evaluation.results.playing_again import (
    StoredGames,
    action_checksums,
    outcome_checksums,
    short_match,
)
from twelve.evaluation.results.rows import played_in
from twelve.evaluation.results.schedule import Schedule
from twelve.evaluation.results.store import Piece, Store, seat_key
from twelve.evaluation.results.upgrades import check_first_weights


def admit_agents(schedule: Schedule, store: Store, same_agents: bool) -> None:
    """Record the new agents in an opened store, and check those that have games there.

    Raises:
        TwelveError: If an agent is not the one that played.
    """
    known = KnownAgents(store.manifest, store.folder, same_agents)
    # Identities come first, so that no game is played again with an agent that is known to differ.
    for spec in schedule.specs:
        if store.has_games(spec.name, spec.setup.players):
            check_first_weights(store.manifest, _key(spec), spec, store.folder)
            with _replacing_if_joining(spec, store):
                known.check_identity(_key(spec), spec.name, spec.identity)

    # Joining agents come last, so that no difference in their games is blamed on the others.
    unchecked = {spec for spec in schedule.specs if store.is_joining(spec.name)}
    for spec in sorted(schedule.specs, key=unchecked.__contains__):
        unchecked.discard(spec)
        _admit(spec, schedule, store, known, unchecked)
    store.manifest.save()


def _key(spec: AgentSpec) -> str:
    return seat_key(spec.name, spec.setup.players)


@contextmanager
def _replacing_if_joining(spec: AgentSpec, store: Store) -> Iterator[None]:
    """A joining agent may have failed and been mended, which must not cost others their games."""
    try:
        yield
    except AgentChanged:
        if not store.is_joining(spec.name):
            raise
        store.set_aside(spec.name, spec.setup.players)


def _admit(
    spec: AgentSpec, schedule: Schedule, store: Store, known: KnownAgents, unchecked: set[AgentSpec]
) -> None:
    players = spec.setup.players
    lineups = [each for each in schedule.lineups if spec in each.specs] if spec.is_checked else []
    match = None if all(each.can_play_again for each in lineups) else short_match(spec)
    if store.has_games(spec.name, players):
        usable = [each for each in lineups if each.can_play_again]
        usable = [each for each in usable if unchecked.isdisjoint(each.specs)]
        with _replacing_if_joining(spec, store):
            known.check(_key(spec), spec, _stored_games(usable, schedule, store), match)
    has_games = store.has_games(spec.name, players)
    if not has_games:
        known.add(_key(spec), spec, match)
    known.check_servers(_key(spec), spec, has_games or store.has_answers(spec.name, players))


def _stored_games(
    lineups: list[Lineup], schedule: Schedule, store: Store
) -> Iterator[StoredGames] | None:
    """Return the lineups' stored chunks in the order of their play, or None if there are none."""
    found = [
        (lineup, piece)
        for lineup in lineups
        for piece in store.pieces(schedule.label(lineup), schedule.deals(lineup))
    ]
    found.sort(key=lambda pair: pair[1].file_deals.start)
    return (_read(lineup, piece, schedule, store) for lineup, piece in found) if found else None


def _read(lineup: Lineup, piece: Piece, schedule: Schedule, store: Store) -> StoredGames:
    rows = store.rows(schedule.label(lineup), piece._replace(deals=piece.file_deals))
    chunk = schedule.chunk(lineup, piece.file_deals)
    if checksums := stored_checksums(rows.schema):
        return StoredGames(chunk, checksums)
    played = played_in(rows, lineup.setup.players)
    checksums_of = action_checksums if played.actions else outcome_checksums
    return StoredGames(chunk, checksums_of(played), checksums_of)
