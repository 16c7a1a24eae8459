"""What stored work records about its agents, so that it goes on with those and no others."""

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

_DIGEST_LENGTH = 16


class AgentChanged(TwelveError):
    """An agent is not the one that played the stored games, or seems not to be."""


def has_answers(log: Path) -> bool:
    """Return whether a log of a chat model's answers exists and has more than its header."""
    if not log.is_file():
        return False
    with log.open("rb") as file:
        return len(list(islice(file, 2))) == 2


class KnownAgents:
    """The agents of a folder or a saved game, each under a key.

    Args:
        records: The manifest, whose keys `identities`, `servers`, `short_matches` and
            `same_agents` are read and updated in place.
        source: The folder or file, as messages name it.
        same_agents: Whether the user vouches for agents whose play or server differs.
    """

    def __init__(self, records: dict[str, Any], source: object, same_agents: bool) -> None:
        self._records = records
        self._source = source
        self._same_agents = same_agents

    def _stored(self, kind: str, key: str) -> Any:
        return self._records.get(kind, {}).get(key)

    def record(self, kind: str, key: str, value: object) -> None:
        """Keep an agent's identity, servers or short match. An empty value removes the entry."""
        if value:
            self._records.setdefault(kind, {})[key] = value
        else:
            self._records.get(kind, {}).pop(key, None)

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
            short_match: What `short_match` gives for it now, if it has other games too.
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
        elif stored_games is not None and (difference := play_again(stored_games)):
            self.report_other_play(name, difference)
        elif stored_games is None and not has_match:
            self.report_if_unchecked(key, name, spec.identity)
        self.add(key, spec, stored_match or short_match)

    def check_identity(self, key: str, name: str, identity: str) -> None:
        """Refuse another identity than the stored one, whatever the user vouches for."""
        stored = self._stored("identities", key)
        if are_comparable(stored, identity) and stored != identity:
            usual = "weights or options" if len(identity) >= _DIGEST_LENGTH else "identity"
            parts = " and ".join(changed_parts(stored, identity)) or usual
            raise AgentChanged(
                f"{name!r} has changed since {self._source} was started: the difference is in its "
                f"{parts} (its identity was {stored} and is now {identity}). Put it back as it "
                "was, or start anew elsewhere"
            )

    def check_servers(self, key: str, spec: AgentSpec, has_answered: bool) -> None:
        """Record the agent's chat servers, and refuse others than those that have answered."""
        stored = self._stored("servers", key)
        if has_answered and stored is not None and stored != spec.servers:
            before, now = (", ".join(each) or "no chat model" for each in (stored, spec.servers))
            self._doubt(spec.name, f"{self._source} has the answers of {before}, and not of {now}")
        self.record("servers", key, spec.servers)

    def report_other_play(self, name: str, difference: str) -> None:
        """Refuse an agent that does not repeat its stored games, unless the user vouches for it."""
        self._doubt(
            name,
            f"in {self._source}, {difference}. Either something that it reads has changed, or its "
            "play does not repeat",
            AgentChanged,
        )

    def report_if_unchecked(self, key: str, name: str, identity: str) -> None:
        """Speak up if only the identity could tell, and an older release computed it."""
        stored = self._stored("identities", key)
        if are_comparable(stored or "", identity):
            return
        reason = f"{self._source} is from an older release, and has no games of it to play again"
        if was_checked_by_its_release(stored):
            print(f"twelve: taking {name!r} to be unchanged: {reason}", file=sys.stderr)
        else:
            self._doubt(name, reason, AgentChanged)

    def _doubt(self, name: str, reason: str, error: type[TwelveError] = TwelveError) -> None:
        if not self._same_agents:
            raise error(
                f"{name!r} may have changed: {reason}. If it is the same, add --same-agents (in "
                "Python, same_agents=True); otherwise start anew elsewhere"
            )
        self._records["same_agents"] = sorted({*self._records.get("same_agents", []), name})
