"""A training run from start to finish, and its folder."""

import json
import sys
from collections.abc import Generator, Mapping
from contextlib import AbstractContextManager, closing
from pathlib import Path
from typing import Any

from twelve.agents.base import Agent
from twelve.agents.loading import agent_for
from twelve.agents.neural.policy import NeuralAgent
from twelve.agents.neural.storage import read_weights
from twelve.agents.roster import ROSTERS
from twelve.evaluation.matches import evaluate
from twelve.support.configuration import assigned_keys, override, read_mapping
from twelve.support.errors import TwelveError
from twelve.support.files import read_json, user_path, write_atomically
from twelve.support.folders import claim, holds_work
from twelve.support.process import process_kept
from twelve.support.schema import validated
from twelve.training.config import TrainConfig
from twelve.training.learner import Learner
from twelve.training.stored import config_yaml, how_to_resume, stored_config, upgraded

RUN_FILE, RUN_VERSION = "run.json", 1
RESULTS_FILE, RESULTS_FORMAT = "results.json", "twelve-run-results"


def load_config(source: str | Path, *assignments: str, **values: Any) -> TrainConfig:
    """A YAML file or a shipped config's name, changed by `key=value` texts and then by `values`.

    An `initial_policy` among the changes takes the place of the file's warm start.
    """
    mapping = upgraded(read_mapping(source))
    override(mapping, assignments)
    mapping |= values
    changed = assigned_keys(assignments) | values.keys()
    if "initial_policy" in changed and "warm_start" not in changed and mapping["initial_policy"]:
        mapping["warm_start"] = None
    return resolved_config(mapping, source)


def resolved_config(mapping: dict[str, Any], source: object) -> TrainConfig:
    """Validate `mapping`. The network's kind and width default to those of its `initial_policy`."""
    config = validated(TrainConfig, mapping, source)
    if config.initial_policy is None:
        return config
    initial = agent_for(config.initial_policy, config.setup)
    if not isinstance(initial, NeuralAgent):
        return config  # which the trainer refuses
    network = {"kind": initial.architecture.kind, "width": initial.architecture.width}
    network |= config.network.model_dump(exclude_unset=True)
    return validated(TrainConfig, mapping | {"network": network}, source)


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
    agents: Mapping[str, Agent] | None = None,
    callbacks: Any = None,
) -> list[dict[str, Any]]:
    """Train into `folder`, and return the best policy's match against each baseline.

    `callbacks` are Stable-Baselines3's. If one stops the run, there are no matches yet.
    """
    folder = user_path(folder)
    refuse_to_overwrite(folder, resume)
    with closing(train_in_stages(config, folder, show_progress, agents, callbacks)) as stages:
        for _ in stages:
            pass
    return results_of(folder) if (folder / RESULTS_FILE).exists() else []


def train_in_stages(
    config: TrainConfig,
    folder: Path,
    show_progress: bool,
    agents: Mapping[str, Agent] | None,
    callbacks: Any = None,
) -> Generator[None, None, None]:
    """Start or resume the run in `folder`, pausing whenever it has a new checkpoint."""
    with process_kept():
        # torch takes seconds to import
        from twelve.training.global_state import globals_borrowed
        from twelve.training.loop import Loop

        kind, agents = config.learner_class(), agents or config.agents()
        with globals_borrowed(config):
            learner = kind(config, agents)
            if callbacks:
                learner.attach(callbacks)
            loop = Loop(learner, folder, show_progress)
            with claim_run(folder, config):
                if (folder / RESULTS_FILE).exists():
                    print(
                        f"{folder} is already finished; there is nothing to resume", file=sys.stderr
                    )
                    return
                write_atomically(folder / "config.yaml", config_yaml(config))
                yield from loop.run()
                if (step := loop.progress.step) < config.steps:
                    print(f"{folder} was stopped at step {step}, and can resume", file=sys.stderr)
                else:
                    _write_results(learner, folder)


def claim_run(folder: Path, config: TrainConfig) -> AbstractContextManager[None]:
    identity = {"env_version": config.setup.game.version, "config": config.model_dump()}
    return claim(folder, "run", RUN_VERSION, identity, stored_config, how_to_resume)


def _write_results(learner: Learner, folder: Path) -> None:
    config, policy = learner.config, learner.agent(read_weights(folder))
    policy.name, options = "policy", config.setup.rule_options
    # Fresh deals: the best checkpoint was picked on others.
    games, seed = config.evaluation.final_games, config.derived_seed(3)
    matches = [
        evaluate(config.game, policy, name, games=games, seed=seed, **options).to_json()
        for name in ROSTERS[config.game].names
    ]
    document = {
        "format": RESULTS_FORMAT,
        "version": RUN_VERSION,
        **config.table,
        "matches": matches,
    }
    write_atomically(folder / RESULTS_FILE, json.dumps(document, indent=2) + "\n")


def results_of(folder: Path) -> list[dict[str, Any]]:
    return list(read_json(folder / RESULTS_FILE, RESULTS_FORMAT, RUN_VERSION)["matches"])
