"""Agents as researchers write them, for the tests to name and to pass."""

import json
import random
import threading
import zlib
from dataclasses import dataclass, field

import numpy as np

import twelve


class First(twelve.Agent):
    def choose(self, decisions):
        return decisions.action_mask.argmax(axis=1)


class Everything(twelve.Agent):
    """Its choice depends on all that it is offered, and it checks what it was promised."""

    def __init__(self, salt=0):
        self.salt, self.endings = salt, []

    def choose(self, decisions):
        odds = np.zeros(decisions.action_mask.shape)
        for i, memory in enumerate(decisions.memory):
            events, seat = decisions.events(i), int(decisions.seat[i])
            assert memory.setdefault("seat", seat) == seat
            assert events[: len(memory.get("events", []))] == memory.get("events", [])
            assert memory.get("turn", 0) <= decisions.view(i)["turn"]
            memory.update(events=events[:], turn=decisions.view(i)["turn"])
            memory["count"] = memory.get("count", 0) + 1
            world = decisions.resample(i)
            assert world.view(world.agent_selection) == decisions.view(i)
            seen = [memory, decisions.text(i), world.state().tolist(), self.salt]
            legal = list(decisions.choices(i))
            odds[i, legal] = decisions.rng(i).random(len(legal))
            odds[i, legal[zlib.crc32(json.dumps(seen).encode()) % len(legal)]] += 5
        odds /= odds.sum(axis=1, keepdims=True)
        counts = [memory["count"] for memory in decisions.memory]
        return twelve.Choice(decisions.sample(odds), odds, counts)

    def finish(self, endings):
        for i, memory in enumerate(endings.memory):
            assert endings.view(i)["phase"] == "over" and "is_told" not in memory
            assert endings.events(i)[: len(memory.get("events", []))] == memory.get("events", [])
            memory["is_told"] = True
            self.endings.append((int(endings.seat[i]), endings.reward[i], endings.truncated[i]))


@dataclass
class Careless(twelve.Agent):
    """Unhashable, with state on `self`, global randomness, and names that `Agent` also has."""

    seed: int = 0
    calls: list = field(default_factory=list)

    def choose(self, decisions):
        self.calls.append(len(decisions))
        noise = np.random.random(decisions.action_mask.shape)  # noqa: NPY002
        noise[:, (len(self.calls) + random.randrange(3)) % 12] += 1
        return (decisions.action_mask * (1 + noise)).argmax(axis=1)


class Connected(First):
    def __init__(self):
        self.connection = threading.Lock()
