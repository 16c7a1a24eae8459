"""Makes sure that a stored match, run or saved game is resumed with the agents that began it.

Three things are recorded about an agent. Its identity is a digest of its code, weights and options.
Its servers are the addresses of any chat models that it asks. Its short match is a set of checksums
of fixed games against the built-in agent `greedy`, which show a change in a user's agent that the
identity misses.
"""

import sys
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import Any

from twelve.agents.identity import are_comparable, changed_parts
from twelve.agents.specs.spec import AgentSpec
from twelve.evaluation.results.playing_again import StoredGames, play_again
from twelve.evaluation.results.upgrades import was_checked_by_its_release
from twelve.support.errors import TwelveError

_DIGEST_LENGTH = 16  # A shorter identity is no digest, but a text from a user's own `identity()`.


class AgentChanged(TwelveError):
    """An agent is not the one that played the stored games, or seems not to be."""


def has_answers(log: Path) -> bool:
    """Return whether a log of a chat model's answers exists and has more than its header."""
    if not log.is_file():
        return False
    with log.open("rb") as file:
        return len(list(islice(file, 2))) == 2


class KnownAgents:
    """Records and checks the agents of one folder or saved game, each under a key.

    Args:
        records: The JSON record of the folder or saved game (its manifest), whose keys
            `identities`, `servers`, `short_matches` and `same_agents` are read and updated in
            place.
        source: The folder or file, as messages name it.
        same_agents: Whether to accept an agent whose play or chat server differs. Its name is then
            listed under the manifest's `same_agents`.
    """

    def __init__(self, records: dict[str, Any], source: object, same_agents: bool) -> None:
        self._records = records
        self._source = source
        self._same_agents = same_agents

    def _stored(self, section: str, key: str) -> Any:
        return self._records.get(section, {}).get(key)

    def record(self, section: str, key: str, value: object) -> None:
        """Set an agent's entry in a section, such as "servers". An empty value removes it."""
        if value:
            self._records.setdefault(section, {})[key] = value
        else:
            self._records.get(section, {}).pop(key, None)

    def add(self, key: str, spec: AgentSpec, short_match: str | None = None) -> None:
        """Record an agent that has not played here yet."""
        self.record("identities", key, spec.identity)
        self.record("short_matches", key, short_match)

    def check(
        self,
        key: str,
        spec: AgentSpec,
        stored_games: Iterable[StoredGames] | None = None,
        short_match: str | None = None,
        name: str | None = None,
    ) -> None:
        """Check an agent that has played here, by its identity and then by its play.

        Args:
            key: What the records call the agent.
            spec: The agent as it is now.
            stored_games: Its games that can be played again, if there are any.
            short_match: The checksums of a short match that it has just played against `greedy`.
                This is given if some or all of its games cannot be played again.
            name: What messages call it, if not by its own name.

        Raises:
            AgentChanged: If it differs.
        """
        name = name or spec.name
        self.check_identity(key, name, spec.identity)
        stored_match = self._stored("short_matches", key)
        has_match = bool(short_match and stored_match)
        if has_match and short_match != stored_match:
            self.report_other_play(name, "its short match against greedy now goes differently")
        elif stored_games is not None:
            if difference := play_again(stored_games):
                self.report_other_play(name, difference)
        elif not has_match:
            self.report_if_unchecked(key, name, spec.identity)
        self.add(key, spec, stored_match or short_match)

    def check_identity(self, key: str, name: str, identity: str) -> None:
        """Raise `AgentChanged` if the identity is not the stored one, even with `same_agents`."""
        stored = self._stored("identities", key)
        if are_comparable(stored, identity) and stored != identity:
            best_guess = "weights or options" if len(identity) >= _DIGEST_LENGTH else "identity"
            parts = " and ".join(changed_parts(stored, identity)) or best_guess
            raise AgentChanged(
                f"{name!r} has changed since {self._source} was started: the difference is in its "
                f"{parts} (its identity was {stored} and is now {identity}). Put it back as it "
                "was, or start anew elsewhere"
            )

    def check_servers(self, key: str, spec: AgentSpec, has_answered: bool) -> None:
        """Record the agent's chat servers. Once it `has_answered` here, they must not change."""
        stored = self._stored("servers", key)
        if has_answered and stored is not None and stored != spec.servers:
            before = ", ".join(stored) or "no chat model"
            now = ", ".join(spec.servers) or "no chat model"
            reason = f"{self._source} has the answers of {before}, and not of {now}"
            self._refuse_or_accept(spec.name, reason)
        self.record("servers", key, spec.servers)

    def report_other_play(self, name: str, difference: str) -> None:
        """Refuse an agent that does not repeat its stored games, unless `same_agents` is set."""
        self._refuse_or_accept(
            name,
            f"in {self._source}, {difference}. Either something that it reads has changed, or its "
            "play does not repeat",
            AgentChanged,
        )

    def report_if_unchecked(self, key: str, name: str, identity: str) -> None:
        """Warn of, or refuse, an agent that cannot be checked at all.

        Called when there are no games to play again. That leaves only the identity, which says
        nothing if an older release computed the stored one in another way.
        """
        stored = self._stored("identities", key)
        if are_comparable(stored or "", identity):
            return
        reason = f"{self._source} is from an older release, and has no games of it to play again"
        if was_checked_by_its_release(stored):
            print(f"twelve: taking {name!r} to be unchanged: {reason}", file=sys.stderr)
        else:
            self._refuse_or_accept(name, reason, AgentChanged)

    def _refuse_or_accept(
        self, name: str, reason: str, error: type[TwelveError] = TwelveError
    ) -> None:
        """Raise `error`, or with `same_agents` record that the user has accepted the agent."""
        if not self._same_agents:
            raise error(
                f"{name!r} may have changed: {reason}. If it is the same, add --same-agents (in "
                "Python, same_agents=True); otherwise start anew elsewhere"
            )
        self._records["same_agents"] = sorted({*self._records.get("same_agents", []), name})
