"""Checks that the agents of a match or tournament are those that played its stored games.

An agent's identity, a digest of its code and weights, is compared first. A user's agent can change
in ways that no digest shows, so some of its stored games are also played again.

An agent that is added to an existing folder is called "joining" until a match or tournament that
includes it has finished there. If a joining agent changes, its games are moved to a subfolder where
they no longer count, and it starts over. A user can then fix a new agent that crashed, without
losing the other agents' games.

The store is the folder of games. A lineup is the agents of one game, and a chunk is a batch of its
games that is stored as one file.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from twelve.agents.specs.spec import AgentSpec
from twelve.evaluation.results.known_agents import AgentChanged, KnownAgents
from twelve.evaluation.results.lineups import Lineup
from twelve.evaluation.results.playing_again import (
    StoredGames,
    action_checksums,
    outcome_checksums,
    short_match,
)
from twelve.evaluation.results.provenance import stored_checksums
from twelve.evaluation.results.rows import games_from_rows
from twelve.evaluation.results.schedule import Schedule
from twelve.evaluation.results.store import Store, StoredDeals, agent_key
from twelve.evaluation.results.upgrades import check_first_weights


def admit_agents(schedule: Schedule, store: Store, same_agents: bool) -> None:
    """Record the new agents in an opened store, and check those that have games there.

    Args:
        schedule: The games that are wanted, with their agents.
        store: The folder, which the caller has opened.
        same_agents: Whether to accept an agent that has its old identity but plays differently.

    Raises:
        TwelveError: If an agent is not the one that played.
    """
    known = KnownAgents(store.manifest, store.folder, same_agents)
    # Identities come first, so that no game is played again with an agent that is known to differ.
    for spec in schedule.specs:
        if store.has_games(spec.name, spec.setup.players):
            check_first_weights(store.manifest, _key(spec), spec, store.folder)
            with _starting_over_if_joining(spec, store):
                known.check_identity(_key(spec), spec.name, spec.identity)

    # Joining agents are checked last, and their games are not used to check the others. So a change
    # in a joining agent is never blamed on its opponents.
    unchecked_joiners = {spec for spec in schedule.specs if store.is_joining(spec.name)}
    for spec in sorted(schedule.specs, key=lambda spec: spec in unchecked_joiners):
        unchecked_joiners.discard(spec)
        _admit(spec, schedule, store, known, unchecked_joiners)
    store.manifest.save()


def _key(spec: AgentSpec) -> str:
    return agent_key(spec.name, spec.setup.players)


@contextmanager
def _starting_over_if_joining(spec: AgentSpec, store: Store) -> Iterator[None]:
    """Catch `AgentChanged` for an agent that is joining, and set its games aside."""
    try:
        yield
    except AgentChanged:
        if not store.is_joining(spec.name):
            raise
        store.set_aside(spec.name, spec.setup.players)


def _admit(
    spec: AgentSpec,
    schedule: Schedule,
    store: Store,
    known: KnownAgents,
    unchecked_joiners: set[AgentSpec],
) -> None:
    """Check one agent by its play if it has games in the store, and otherwise record it."""
    players = spec.setup.players
    lineups = []  # The lineups in which to check its play. A built-in agent needs none.
    if spec.is_checked:
        lineups = [lineup for lineup in schedule.lineups if spec in lineup.specs]
    # If a lineup cannot be played again, as when it has a paid chat model, the agent is checked by
    # a few fixed games against the built-in agent `greedy`.
    repeatable = [lineup for lineup in lineups if lineup.can_play_again]
    match = short_match(spec) if len(repeatable) < len(lineups) else None

    if store.has_games(spec.name, players):
        usable = [lineup for lineup in repeatable if unchecked_joiners.isdisjoint(lineup.specs)]
        with _starting_over_if_joining(spec, store):
            known.check(_key(spec), spec, _stored_games(usable, schedule, store), match)
    has_games = store.has_games(spec.name, players)  # They may just have been set aside.
    if not has_games:
        known.add(_key(spec), spec, match)
    known.check_servers(_key(spec), spec, has_games or store.has_answers(spec.name, players))


def _stored_games(
    lineups: list[Lineup], schedule: Schedule, store: Store
) -> Iterator[StoredGames] | None:
    """Return the lineups' stored chunks in the order of their play, or None if there are none.

    A file is read only when the iterator reaches it.
    """
    files: list[tuple[Lineup, StoredDeals]] = []
    for lineup in lineups:
        for stored in store.stored_deals(schedule.provenance(lineup), schedule.deals(lineup)):
            files.append((lineup, stored))
    if not files:
        return None
    files.sort(key=lambda pair: pair[1].file_deals.start)
    return (_read_whole_file(lineup, stored, schedule, store) for lineup, stored in files)


def _read_whole_file(
    lineup: Lineup, stored: StoredDeals, schedule: Schedule, store: Store
) -> StoredGames:
    rows = store.rows(schedule.provenance(lineup), stored._replace(deals=stored.file_deals))
    chunk = schedule.chunk(lineup, stored.file_deals)
    if checksums := stored_checksums(rows.schema):
        return StoredGames(chunk, checksums)
    # An older release's file has no checksums, so they are computed from what it does have.
    played = games_from_rows(rows, lineup.setup.players)
    checksums_of = action_checksums if played.actions else outcome_checksums
    return StoredGames(chunk, checksums_of(played), checksums_of)
