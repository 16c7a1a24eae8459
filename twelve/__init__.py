"""Twelve Labors of Hercules and Twelve Brothers, as environments for reinforcement learning.

Importing this registers the PettingZoo and Gymnasium ids. It imports neither torch nor a plotting
library.
"""

# ruff: noqa: E402
from twelve.support.interrupts import exit_on_interrupt_if_command

exit_on_interrupt_if_command()

import importlib
from pathlib import Path
from typing import TYPE_CHECKING, Any

# Where Git makes no links, as on Windows, ours to the top-level folders are text files.
if Path(__file__).with_name("envs").is_file():
    __path__.append(str(Path(__file__).parents[1]))

from twelve.agents.asking import Choice
from twelve.agents.base import Agent
from twelve.agents.decisions import Decisions, Endings
from twelve.envs.aec import TwelveEnv
from twelve.envs.batch import Batch
from twelve.envs.entities import Entities
from twelve.envs.options import Setup
from twelve.envs.render.briefing import rules_in_words
from twelve.envs.rollout import Rollout
from twelve.envs.self_play import SelfPlay
from twelve.support.errors import IllegalAction, TwelveError

if TYPE_CHECKING:
    from twelve.agents.arena.seating import Opponents
    from twelve.agents.arena.vec_env import TwelveVecEnv
    from twelve.agents.specs.loading import AgentLike
    from twelve.evaluation.benchmark.report import Benchmark
    from twelve.evaluation.benchmark.running import run_benchmark
    from twelve.evaluation.datasets.writing import write_dataset
    from twelve.evaluation.matches import evaluate
    from twelve.evaluation.replays import Replay
    from twelve.evaluation.tournament.running import run_tournament
    from twelve.evaluation.tournament.standings import Standings
    from twelve.training.ablations import run_ablation
    from twelve.training.runs import load_config, train
    from twelve.training.seeds import train_seeds

__all__ = [
    "Agent",
    "Benchmark",
    "Choice",
    "Decisions",
    "Endings",
    "Entities",
    "IllegalAction",
    "Replay",
    "Rollout",
    "SelfPlay",
    "Standings",
    "TwelveError",
    "agent",
    "batch",
    "entities",
    "env",
    "evaluate",
    "load_config",
    "rules",
    "run_ablation",
    "run_benchmark",
    "run_tournament",
    "train",
    "train_seeds",
    "vec_env",
    "write_dataset",
]
__version__ = "0.3.0"
# Imported at first use, since they need pandas, pyarrow or pydantic.
_HOMES = {
    "Benchmark": "evaluation.benchmark.report",
    "Replay": "evaluation.replays",
    "Standings": "evaluation.tournament.standings",
    "evaluate": "evaluation.matches",
    "load_config": "training.runs",
    "run_ablation": "training.ablations",
    "run_benchmark": "evaluation.benchmark.running",
    "run_tournament": "evaluation.tournament.running",
    "train": "training.runs",
    "train_seeds": "training.seeds",
    "write_dataset": "evaluation.datasets.writing",
}

if not TYPE_CHECKING:  # which would otherwise take any misspelt name for one of these

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'twelve' has no attribute {name!r}")
        return getattr(importlib.import_module(f"twelve.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})


def env(
    game: str,
    players: int | None = None,
    max_turns: int | None = None,
    reward: str = "win",
    render_mode: str | None = None,
    **options: Any,
) -> TwelveEnv:
    """A PettingZoo AEC environment for "labors" or "brothers"."""
    return TwelveEnv(
        game, render_mode, players=players, max_turns=max_turns, reward=reward, **options
    )


def batch(
    game: str, size: int = 1024, players: int | None = None, seed: int | None = None, **options: Any
) -> Batch:
    """Many games at once, with every seat yours. A finished game restarts by itself."""
    return Batch(game, size, seed, players=players, **options)


def vec_env(
    game: str,
    num_envs: int = 256,
    players: int | None = None,
    opponents: "Opponents" = "greedy",
    seed: int | None = None,
    **options: Any,
) -> "TwelveVecEnv":
    """A Stable-Baselines3 `VecEnv` that plays the opponents inside `step`."""
    from twelve.agents.arena.vec_env import TwelveVecEnv

    return TwelveVecEnv(game, num_envs, opponents, seed, players=players, **options)


def agent(
    name: "AgentLike", game: str, players: int | None = None, seed: int | None = None
) -> Agent:
    """A player, from a built-in name, a run folder, "module:attribute", a function or a model."""
    from twelve.agents.specs.loading import load_agent

    return load_agent(name, game, players, seed)


def entities(game: str, players: int | None = None, **options: Any) -> Entities:
    """The game's observations as tables of cards, seats and its own things, such as spaces."""
    return Entities(Setup(game, players=players, **options))


def rules(game: str, players: int | None = None, **options: Any) -> str:
    """The game's rules under these options, in words that a stranger can play from."""
    return rules_in_words(Setup(game, players=players, **options))
