"""Recognizing an agent before stored work is given to it: by its identity, and by its play."""

from typing import Any

import numpy as np

from twelve.agents.arena.runner import CALLER, Tables
from twelve.agents.base import ask, needs_probe
from twelve.agents.identity import IN_PARTS, PARTS, is_from_before_probes
from twelve.agents.specs.loading import agent_for
from twelve.agents.specs.spec import AgentSpec, own_randomness
from twelve.envs.core.chance import derived_seeds, next_noise
from twelve.envs.core.state import Status
from twelve.support.errors import TwelveError
from twelve.support.process import torch_threads

# Folders keep what these give, so none of them can change.
_GAMES, _STEPS, _SEED = 8, 128, 0x70726F6265
_FLAG = "--same-agents (in Python, same_agents=True)"


def probe(spec: AgentSpec) -> str | None:
    """Its actions in a few games of its own against `random`, or None if it needs no probe."""
    if spec.in_flight or not needs_probe(spec.agent):  # a chat model would charge for it
        return None
    setup, agent, rows = spec.setup, spec.copy(), np.arange(_GAMES)
    tables = Tables(setup, _GAMES, [agent_for("random", setup)], record=True)
    tables.seated[:] = 0
    tables.seated[rows, rows % setup.players] = CALLER
    seeds, streams = derived_seeds(np.uint64(_SEED), np.arange(2 * _GAMES)).reshape(2, -1)
    ended, actions = rows, bytearray()
    with own_randomness([agent], _SEED), torch_threads(1):
        for _ in range(_STEPS):
            tables.seeds[ended] = next_noise(seeds)[ended]
            tables.deal(ended)
            tables.play(ended)
            if len(live := np.flatnonzero(tables.games["status"] == Status.PLAYING)):
                table = setup, tables.games, live, next_noise(streams)[live], tables.journal.story
                chosen = ask(agent, *table).actions
                actions += bytes(chosen.tolist())
                tables.play(live, chosen)
            ended = np.flatnonzero(tables.games["status"] != Status.PLAYING)
    return actions.hex()


class Roll:
    """What a manifest keeps of its agents, by any key. Changes are made in the manifest itself."""

    def __init__(self, manifest: dict[str, Any], source: object, same_agents: bool) -> None:
        self._manifest, self._source, self._same_agents = manifest, source, same_agents

    def admit(
        self, key: str, name: str, identity: str, actions: str | None, has_played: bool
    ) -> None:
        """Refuse an agent that `has_played` here as `key`, unless it is as it was then."""
        former = self._manifest.get("identities", {}).get(key)
        is_unknown = is_from_before_probes(former, identity)
        if is_unknown and has_played:
            self._ask_the_user(name, f"{self._source} is from before probes, and cannot tell")
        if is_unknown or former is None or not has_played:  # the first release kept no identities
            self._manifest.setdefault("identities", {})[key] = identity
            self._manifest.get("probes", {}).pop(key, None)
            if actions is not None:
                self._manifest.setdefault("probes", {})[key] = actions
        elif former != identity:
            raise TwelveError(
                f"{name!r} has changed since {self._source} was started: "
                f"{_changes(former, identity)}. "
                "Put it back as it was, or start anew elsewhere"
            )
        elif (stored := self._manifest.get("probes", {}).get(key)) != actions:
            pairs = zip(bytes.fromhex(stored or ""), bytes.fromhex(actions or ""), strict=False)
            first = next((index for index, (a, b) in enumerate(pairs) if a != b), 0)
            self._ask_the_user(
                name,
                f"its probe differs from the one in {self._source} at decision {first + 1}. Either "
                "something that it reads has changed, or its play does not repeat",
            )

    def _ask_the_user(self, name: str, doubt: str) -> None:
        if not self._same_agents:
            raise TwelveError(
                f"{name!r} may have changed: {doubt}. If it is the same, add {_FLAG}; otherwise "
                "start anew elsewhere"
            )
        self._manifest["same_agents"] = sorted({*self._manifest.get("same_agents", []), name})


def _changes(former: str, identity: str) -> str:
    old, new = IN_PARTS.search(former), IN_PARTS.search(identity)
    parts = zip(PARTS, old.groups(), new.groups(), strict=True) if old and new else ()
    changed = " and ".join(part for part, before, now in parts if before != now)
    what = changed or ("weights or options" if len(identity) >= 16 else "identity")
    return f"the difference is in its {what} (its identity was {former} and is now {identity})"
