"""A training run from start to finish, and its folder."""

import json
import sys
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from twelve.agents.answer_log import ANSWERS_FILE, answers_logged
from twelve.agents.base import Agent
from twelve.agents.neural.storage import DESCRIPTION_FILE, read_description, read_weights
from twelve.agents.roster import ROSTERS
from twelve.agents.specs.spec import seeded_user_randomness
from twelve.evaluation.benchmark.suite import held_out_names
from twelve.evaluation.matches import evaluate
from twelve.support.errors import TwelveError
from twelve.support.execution import Execution
from twelve.support.files import read_json, user_path, write_atomically
from twelve.support.folders import holds_work
from twelve.support.process import process_state_restored
from twelve.support.run_files import RESULTS_FILE, RUN_VERSION
from twelve.training.config.loading import LoadedConfig
from twelve.training.config.reading import read_config
from twelve.training.config.schema import SeedPurpose, TrainConfig
from twelve.training.config.stored import config_yaml
from twelve.training.folder.manifest import claim_run, length_notice, load_for
from twelve.training.learner import Learner, learner_class

RESULTS_FORMAT = "twelve-run-results"


def load_config(source: str | Path, *assignments: str, **values: Any) -> TrainConfig:
    """A YAML file or a shipped config's name, changed by `key=value` texts and then by `values`.

    Where a key names an agent or a class, `values` may hold the object itself. An `initial_policy`
    among the changes takes the place of the file's warm start and network.
    """
    return read_config(source, assignments, values)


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
    same_agents: bool = False,
) -> list[dict[str, Any]]:
    """Train into `folder`, and return the best policy's match against each baseline, each as the
    dict that `Match.to_json` gives.

    `callbacks` are Stable-Baselines3's. If one stops the run, there are no matches yet.
    """
    folder = user_path(folder)
    refuse_to_overwrite(folder, resume)
    execution = Execution(same_agents=same_agents, show_progress=show_progress)
    train_loaded(load_for(config, folder), folder, execution, callbacks)
    return results_of(folder) if (folder / RESULTS_FILE).exists() else []


def train_loaded(
    loaded: LoadedConfig, folder: Path, execution: Execution, callbacks: Any = None
) -> None:
    """Start or resume the run in `folder`, and train it to its end."""
    with closing(train_in_stages(loaded, folder, execution, callbacks)) as stages:
        for _ in stages:
            pass


@contextmanager
def learner_for(loaded: LoadedConfig) -> Iterator[Learner]:
    """Give a new learner, which has the global generators while the context lasts."""
    with process_state_restored():
        from twelve.training.global_state import globals_borrowed  # torch is slow to import

        config = loaded.config
        agents = loaded.agents()
        with seeded_user_randomness(agents.values(), config.seed), globals_borrowed(config):
            yield learner_class(config)(config, agents)


def train_in_stages(
    loaded: LoadedConfig, folder: Path, execution: Execution, callbacks: Any = None
) -> Generator[None, None, None]:
    """Start or resume the run in `folder`, pausing whenever it has a new checkpoint."""
    config = loaded.config
    loaded.short_matches()  # They must come before the agents' generators follow this run's seed.
    with learner_for(loaded) as learner, answers_logged(folder / ANSWERS_FILE):
        from twelve.training.loop import Loop

        if callbacks:
            learner.attach(callbacks)
        loop = Loop(learner, folder, execution.show_progress)
        check = partial(_check_network, learner, folder)
        with claim_run(folder, loaded, execution.same_agents, check=check) as former_steps:
            if former_steps is not None:
                print(length_notice(folder, config, former_steps), file=sys.stderr)
            if (folder / RESULTS_FILE).exists():
                print(f"{folder} is already finished; more --steps extend it", file=sys.stderr)
                return
            write_atomically(folder / "config.yaml", config_yaml(config))
            yield from loop.run()
            if (step := loop.progress.step) < config.steps:
                print(f"{folder} was stopped at step {step}, and can resume", file=sys.stderr)
            else:
                _write_results(learner, folder, loaded.identities)
                if former_steps is not None and (best := policy_step(folder)) != step:
                    notice = f"the policy in {folder} is from step {best}: no later one won more"
                    print(notice, file=sys.stderr)


def policy_step(folder: Path) -> int | None:
    """The step of the checkpoint that is the run's policy."""
    return read_description(folder, str(folder))[0].get("steps")


def _check_network(learner: Learner, folder: Path) -> None:
    """A user's class may compute something else though its file is the same."""
    if learner.config.network.is_own and (folder / DESCRIPTION_FILE).exists():
        agent: Any = _stored_agent(learner, folder, str(folder))
        if answers := read_description(folder, str(folder))[0].get("answers"):
            agent.check_answers(np.array(answers))


def _stored_agent(learner: Learner, folder: Path, name: str) -> Agent:
    agent = learner.agent(read_weights(folder))
    agent.name = name
    return agent


def best_policy(loaded: LoadedConfig, folder: Path, name: str) -> Agent:
    """The agent of the run that the config made, whatever its learner and network."""
    with learner_for(loaded) as learner:
        return _stored_agent(learner, folder, name)


def _write_results(learner: Learner, folder: Path, identities: dict[str, str]) -> None:
    config, policy = learner.config, _stored_agent(learner, folder, "policy")
    # Fresh deals: the best checkpoint was picked on others.
    terms: dict[str, Any] = {
        "games": config.evaluation.final_games,
        "seed": config.derived_seed(SeedPurpose.FINAL_RESULTS),
    }
    matches = [
        evaluate(config.game, policy, name, **terms, **config.setup.rule_options).to_json()
        for name in ROSTERS[config.game].names
        if name not in held_out_names(config.game)  # A row would invite tuning against it.
    ]
    document = {
        "format": RESULTS_FORMAT,
        "version": RUN_VERSION,
        **config.setup.description,
        "identities": identities,
        "matches": matches,
    }
    write_atomically(folder / RESULTS_FILE, json.dumps(document, indent=2) + "\n")


def results_of(folder: Path) -> list[dict[str, Any]]:
    return list(read_json(folder / RESULTS_FILE, RESULTS_FORMAT, RUN_VERSION)["matches"])
