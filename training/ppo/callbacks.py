"""Adapters from Stable-Baselines3's callbacks and logger to a run's opponents and metrics."""

from numbers import Real
from typing import Any

import numpy as np
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import KVWriter, Logger

from twelve.training.league import League


class GameResults(BaseCallback):
    """Reports each finished game to the league, which draws opponents according to results.

    Attributes:
        infos: The final `info` of each game since the list was last cleared.
    """

    def __init__(self, league: League) -> None:
        super().__init__()
        self.league = league
        self.infos: list[dict[str, Any]] = []

    def _on_step(self) -> bool:
        for row in np.flatnonzero(self.locals["dones"]):
            info = self.locals["infos"][row]
            self.league.record(info["opponent"], info["win"])
            self.infos.append(info)
        return True


class DumpRecorder(KVWriter):
    """An output format that keeps the values that the logger dumps, until they are taken."""

    def __init__(self) -> None:
        self._values: dict[str, Any] = {}

    def write(self, key_values: dict[str, Any], key_excluded: Any, step: int = 0) -> None:
        self._values |= key_values

    def close(self) -> None:
        pass

    def take(self) -> dict[str, Any]:
        """Return the values that were dumped since the last call."""
        values = self._values
        self._values = {}
        return values


def callback_metrics(
    logger: Logger, dumped: dict[str, Any], stale: dict[str, Any]
) -> dict[str, float]:
    """Return the numbers that callbacks recorded in a rollout, and clear the logger of `stale`.

    Callbacks may also record texts, figures and videos. Those are left out.

    Args:
        logger: The model's logger.
        dumped: What the logger dumped during the rollout, as it does if a callback asks.
        stale: The previous update's values, which were left in the logger for callbacks to read.
            They are recognized with `is`, so an equal value that was recorded anew still counts.
    """
    for values in (logger.name_to_value, dumped):
        for name in list(values):
            if values[name] is stale.get(name):
                del values[name]
    logger.name_to_excluded = {name: logger.name_to_excluded[name] for name in logger.name_to_value}
    recorded = dumped | logger.name_to_value
    return {name: float(value) for name, value in recorded.items() if isinstance(value, Real)}
