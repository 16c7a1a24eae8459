"""Hides how often a person's opponents had to think, which would tell who passed."""

import time
from collections import deque
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from statistics import median

_LEAST_SECONDS = 0.01  # covers saving the game
_SAMPLES = 15
ASSUMED_SECONDS = 0.5  # for a decision of an agent that cannot be timed beforehand


class Pace:
    """Stretches each wait to a length set by public facts and the agents' usual speed."""

    def __init__(self) -> None:
        self._thinking_times: dict[Hashable, deque[float]] = {}

    def assume(self, agent: Hashable) -> None:
        """Until many of its own decisions have been timed, so that no single one shows."""
        self._thinking_times[agent] = deque([ASSUMED_SECONDS] * _SAMPLES, maxlen=_SAMPLES)

    @contextmanager
    def timing(self, agent: Hashable) -> Iterator[None]:
        """Around one decision."""
        start = time.monotonic()
        yield
        times = self._thinking_times.setdefault(agent, deque(maxlen=_SAMPLES))
        times.append(time.monotonic() - start)

    def wait(self, start: float, decisions: int) -> None:
        """Until the slowest agent would have made so many `decisions` since `start`.

        If that time has passed, it is doubled as often as needed, so an overrun tells little.
        """
        usual = max(map(median, self._thinking_times.values()), default=0.0)
        allowed, spent = _LEAST_SECONDS + usual * decisions, time.monotonic() - start
        while allowed < spent:
            allowed *= 2
        time.sleep(allowed - spent)
