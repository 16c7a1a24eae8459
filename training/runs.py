"""A training run from start to finish, and its folder."""

import json
import sys
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from twelve.agents.base import Agent
from twelve.agents.neural.storage import read_weights
from twelve.agents.roster import ROSTERS
from twelve.evaluation.matches import evaluate
from twelve.support.errors import TwelveError
from twelve.support.files import read_json, user_path, write_atomically
from twelve.support.folders import holds_work
from twelve.support.process import process_kept
from twelve.support.run_files import RESULTS_FILE
from twelve.training.config.reading import load_config
from twelve.training.config.schema import TrainConfig
from twelve.training.config.stored import config_yaml
from twelve.training.folder.manifest import RUN_VERSION, as_started, claim_run, extension_notice
from twelve.training.learner import Learner, learner_class

__all__ = ["load_config", "train"]
RESULTS_FORMAT = "twelve-run-results"


def refuse_to_overwrite(folder: Path, resume: bool) -> None:
    if holds_work(folder) and not resume:
        raise TwelveError(
            f"{folder} already exists; add --resume to go on, or choose another --out"
        )


def train(
    config: TrainConfig,
    folder: str | Path,
    resume: bool = False,
    show_progress: bool = True,
    *,
    callbacks: Any = None,
) -> list[dict[str, Any]]:
    """Train into `folder`, and return the best policy's match against each baseline.

    `callbacks` are Stable-Baselines3's. If one stops the run, there are no matches yet.
    """
    folder = user_path(folder)
    refuse_to_overwrite(folder, resume)
    with closing(train_in_stages(config, folder, show_progress, callbacks)) as stages:
        for _ in stages:
            pass
    return results_of(folder) if (folder / RESULTS_FILE).exists() else []


@contextmanager
def learner_for(config: TrainConfig) -> Iterator[Learner]:
    """A new learner, which has the global generators while the context lasts."""
    with process_kept():
        from twelve.training.global_state import globals_borrowed  # torch is slow to import

        config = config.loaded()
        with globals_borrowed(config):
            yield learner_class(config)(config, config.agents())


def train_in_stages(
    config: TrainConfig, folder: Path, show_progress: bool, callbacks: Any = None
) -> Generator[None, None, None]:
    """Start or resume the run in `folder`, pausing whenever it has a new checkpoint."""
    with learner_for(as_started(config, folder)) as learner:
        from twelve.training.loop import Loop

        if callbacks:
            learner.attach(callbacks)
        config, loop = learner.config, Loop(learner, folder, show_progress)
        with claim_run(folder, config) as former_steps:
            if former_steps is not None:
                print(extension_notice(folder, config, former_steps), file=sys.stderr)
            if (folder / RESULTS_FILE).exists():
                print(f"{folder} is already finished; more --steps extend it", file=sys.stderr)
                return
            write_atomically(folder / "config.yaml", config_yaml(config))
            yield from loop.run()
            if (step := loop.progress.step) < config.steps:
                print(f"{folder} was stopped at step {step}, and can resume", file=sys.stderr)
            else:
                _write_results(learner, folder)


def _stored_agent(learner: Learner, folder: Path, name: str) -> Agent:
    agent = learner.agent(read_weights(folder))
    agent.name = name
    return agent


def best_policy(config: TrainConfig, folder: Path, name: str) -> Agent:
    """The agent of the run that `config` made, whatever its learner and network."""
    with learner_for(config) as learner:
        return _stored_agent(learner, folder, name)


def _write_results(learner: Learner, folder: Path) -> None:
    config, policy = learner.config, _stored_agent(learner, folder, "policy")
    # Fresh deals: the best checkpoint was picked on others.
    terms: dict[str, Any] = {"games": config.evaluation.final_games, "seed": config.derived_seed(3)}
    matches = [
        evaluate(config.game, policy, name, **terms, **config.setup.rule_options).to_json()
        for name in ROSTERS[config.game].names
    ]
    document = {
        "format": RESULTS_FORMAT,
        "version": RUN_VERSION,
        **config.setup.table,
        "identities": config.identities(),
        "matches": matches,
    }
    write_atomically(folder / RESULTS_FILE, json.dumps(document, indent=2) + "\n")


def results_of(folder: Path) -> list[dict[str, Any]]:
    return list(read_json(folder / RESULTS_FILE, RESULTS_FORMAT, RUN_VERSION)["matches"])
