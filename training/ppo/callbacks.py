"""Stable-Baselines3's callbacks and logger, joined to a run's league and metrics."""

from numbers import Real
from typing import Any

import numpy as np
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import KVWriter

from twelve.training.league import League


class Results(BaseCallback):
    """Hands each finished game's result to the league."""

    def __init__(self, league: League) -> None:
        super().__init__()
        self.league = league
        self.games: list[dict[str, Any]] = []

    def _on_step(self) -> bool:
        for row in np.flatnonzero(self.locals["dones"]):
            info = self.locals["infos"][row]
            self.league.record(info["opponent"], info["win"])
            self.games.append(info)
        return True


class Dumps(KVWriter):
    """Keeps what the logger dumps, and then forgets."""

    def __init__(self) -> None:
        self._values: dict[str, Any] = {}

    def write(self, key_values: dict[str, Any], key_excluded: Any, step: int = 0) -> None:
        self._values |= key_values

    def close(self) -> None:
        """There is nothing to release."""

    def take(self) -> dict[str, Any]:
        values, self._values = self._values, {}
        return values


def numbers_in(values: dict[str, Any]) -> dict[str, float]:
    """Callbacks may also record texts, figures and videos, which metrics have no place for."""
    return {name: float(value) for name, value in values.items() if isinstance(value, Real)}
