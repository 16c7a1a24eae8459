"""Makes a person wait equally long after a move, whether or not the opponents had to think.

An opponent is asked only when it has a choice. In Brothers, for example, only a seat that holds a
Save card is asked whether to play it. If it passes, nothing is shown, but a longer wait would still
give its card away.
"""

import time
from collections import deque
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from statistics import median

_MIN_SECONDS = 0.01  # This covers saving the game.
_SAMPLES = 15  # An agent's usual time is the median of this many of its latest decisions.
ASSUMED_SECONDS = 0.5  # For one decision of an agent that cannot be timed beforehand.


class Pace:
    """Times the agents, and pads each wait to a length that depends only on public information."""

    def __init__(self) -> None:
        self._thinking_times: dict[Hashable, deque[float]] = {}

    def assume(self, agent: Hashable) -> None:
        """Take an agent to need `ASSUMED_SECONDS`, until most of its samples are real ones."""
        self._thinking_times[agent] = deque([ASSUMED_SECONDS] * _SAMPLES, maxlen=_SAMPLES)

    @contextmanager
    def timing(self, agent: Hashable) -> Iterator[None]:
        """Time the block as one decision of `agent`, which is any key that stands for it."""
        start = time.monotonic()
        yield
        times = self._thinking_times.setdefault(agent, deque(maxlen=_SAMPLES))
        times.append(time.monotonic() - start)

    def wait(self, start: float, decisions: int) -> None:
        """Sleep until the time since `start` is what the slowest agent needs for `decisions`.

        If more time than that has passed already, the target is doubled until it is not in the
        past. The wait then has only a few possible lengths, and so still reveals little.
        """
        usual_seconds = max(map(median, self._thinking_times.values()), default=0.0)
        target = _MIN_SECONDS + usual_seconds * decisions
        elapsed = time.monotonic() - start
        while target < elapsed:
            target *= 2
        time.sleep(target - elapsed)
