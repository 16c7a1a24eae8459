"""One training run from start to finish: `load_config`, `train`, and the run's final results."""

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
from twelve.training.config.stored import CONFIG_FILE, config_yaml
from twelve.training.folder.manifest import claim_run, length_notice, load_for
from twelve.training.learner import Learner, learner_class

RESULTS_FORMAT = "twelve-run-results"


def load_config(source: str | Path, *assignments: str, **values: Any) -> TrainConfig:
    """Read and check a training config, with any changes.

    If a change sets `initial_policy`, training starts from that trained agent, and the file's
    `warm_start` (imitation of a teacher) and its choice of network are dropped.

    Args:
        source: A YAML file, or the name of a shipped config, such as "labors" or "brothers".
        *assignments: Changes as `key=value` texts, as `--set` takes them. A dot reaches into a
            section, as in "ppo.gamma=0.99".
        **values: Changes that replace whole top-level keys. They are applied last. Where a key
            names an agent or a class, the value may be the object itself.

    Returns:
        The config, for `train` or `train_seeds`.

    Raises:
        TwelveError: If the file cannot be read, or a key or value is invalid. It is also raised if
            `source` is a run's config.yaml and names Python code to import. That code may be
            untrusted, so the changes must name it again.

    Example:
        >>> config = twelve.load_config("brothers", "ppo.gamma=0.99", steps=1_000_000)
    """
    return read_config(source, assignments, values)


def train(
    config: TrainConfig,
    folder: str | Path,
    resume: bool = False,
    show_progress: bool = True,
    *,
    callbacks: Any = None,
    same_agents: bool = False,
) -> list[dict[str, Any]]:
    """Train a policy into a folder, whose path can then be used as an agent's name.

    The global random generators and torch's thread count are left as they were.

    Args:
        config: What `load_config` returned.
        folder: The folder for the policy, the checkpoints and the metrics.
        resume: Whether to go on with the run that is in `folder`, if there is one. A config with
            more `steps` extends it.
        show_progress: Whether to show progress bars.
        callbacks: A Stable-Baselines3 callback or a list of them, for the learner `ppo`.
        same_agents: Resume even if an agent in the config now plays differently in the test games
            that were recorded when training began.

    Returns:
        The best policy's results against each scripted baseline, as the dicts that `Match.to_json`
        gives. Baselines that the benchmark reserves as unseen test opponents are left out. The list
        is empty if a callback stopped the run.

    Raises:
        TwelveError: If `folder` holds work and `resume` is false, if the run in it has another
            config or other agents, if the learner cannot use the config, or if training diverges.

    Example:
        >>> config = twelve.load_config("brothers", steps=1_000_000)
        >>> matches = twelve.train(config, "runs/mine")
        >>> agent = twelve.agent("runs/mine", "brothers")
    """
    folder = user_path(folder)
    refuse_to_overwrite(folder, resume)
    execution = Execution(same_agents=same_agents, show_progress=show_progress)
    train_loaded(load_for(config, folder), folder, execution, callbacks)
    return results_of(folder) if (folder / RESULTS_FILE).exists() else []


def refuse_to_overwrite(folder: Path, resume: bool) -> None:
    """Raise `TwelveError` if the folder holds work that the user has not asked to resume."""
    if holds_work(folder) and not resume:
        raise TwelveError(
            f"{folder} already exists; add --resume to go on, or choose another --out"
        )


def train_loaded(
    loaded: LoadedConfig, folder: Path, execution: Execution, callbacks: Any = None
) -> None:
    """Start or resume the run in `folder`, and train it to its end."""
    with closing(train_in_stages(loaded, folder, execution, callbacks)) as stages:
        for _ in stages:
            pass


@contextmanager
def learner_for(loaded: LoadedConfig) -> Iterator[Learner]:
    """Yield a new learner. While the context lasts, the global generators follow the run's seed."""
    with process_state_restored():
        from twelve.training.global_state import globals_borrowed  # Torch is slow to import.

        config = loaded.config
        agents = loaded.agents()
        with seeded_user_randomness(agents.values(), config.seed), globals_borrowed(config):
            yield learner_class(config)(config, agents)


def train_in_stages(
    loaded: LoadedConfig, folder: Path, execution: Execution, callbacks: Any = None
) -> Generator[None, None, None]:
    """Start or resume the run in `folder`, and yield whenever it has saved a checkpoint."""
    config = loaded.config
    # A user's agents play a few test games, which show on resuming whether they have changed. Those
    # games must not depend on this run's seed, so they are played before anything is seeded.
    loaded.short_matches()
    with learner_for(loaded) as learner, answers_logged(folder / ANSWERS_FILE):
        from twelve.training.loop import Loop

        if callbacks:
            learner.attach(callbacks)
        loop = Loop(learner, folder, execution.show_progress)
        check = partial(_check_own_network, learner, folder)
        with claim_run(folder, loaded, execution.same_agents, check=check) as former_steps:
            if former_steps is not None:
                _notify(length_notice(folder, config, former_steps))
            if (folder / RESULTS_FILE).exists():
                _notify(f"{folder} is already finished; more --steps extend it")
                return
            write_atomically(folder / CONFIG_FILE, config_yaml(config))
            yield from loop.run()

            last_step = loop.progress.step
            if last_step < config.steps:
                _notify(f"{folder} was stopped at step {last_step}, and can resume")
                return
            _write_results(learner, folder, loaded.identities)
            if former_steps is not None:
                best_step = policy_step(folder)
                if best_step != last_step:
                    _notify(
                        f"the policy in {folder} is from step {best_step}: no later one won more"
                    )


def _notify(message: str) -> None:
    print(message, file=sys.stderr)


def policy_step(folder: Path) -> int | None:
    """Return the step of the checkpoint that was chosen as the run's policy."""
    description, _ = read_description(folder, str(folder))
    return description.get("steps")


def _check_own_network(learner: Learner, folder: Path) -> None:
    """Refuse to resume if a user's network no longer gives the outputs that its policy stored.

    A class can compute something else though its file is the same, as when it imports a helper.
    """
    if not learner.config.network.is_own or not (folder / DESCRIPTION_FILE).exists():
        return
    agent: Any = _stored_agent(learner, folder, str(folder))
    description, _ = read_description(folder, str(folder))
    if answers := description.get("answers"):
        agent.check_answers(np.array(answers))


def _stored_agent(learner: Learner, folder: Path, name: str) -> Agent:
    agent = learner.agent(read_weights(folder))
    agent.name = name
    return agent


def best_policy(loaded: LoadedConfig, folder: Path, name: str) -> Agent:
    """Return the run's policy as an agent called `name`.

    The config's own learner builds it, so this works for a user's learner and network too.
    """
    with learner_for(loaded) as learner:
        return _stored_agent(learner, folder, name)


def _write_results(learner: Learner, folder: Path, identities: dict[str, str]) -> None:
    """Play the run's policy against the scripted baselines, and write results.json."""
    config = learner.config
    policy = _stored_agent(learner, folder, "policy")
    matches = []
    for baseline in ROSTERS[config.game].names:
        # The benchmark holds some baselines out. A result would invite tuning against them.
        if baseline in held_out_names(config.game):
            continue
        match = evaluate(
            config.game,
            policy,
            baseline,
            games=config.evaluation.final_games,
            # These are other games than those on which the policy was chosen as the best.
            seed=config.derived_seed(SeedPurpose.FINAL_RESULTS),
            **config.setup.rule_options,
        )
        matches.append(match.to_json())
    document = {
        "format": RESULTS_FORMAT,
        "version": RUN_VERSION,
        **config.setup.description,
        "identities": identities,
        "matches": matches,
    }
    write_atomically(folder / RESULTS_FILE, json.dumps(document, indent=2) + "\n")


def results_of(folder: Path) -> list[dict[str, Any]]:
    """Return the matches in a finished run's results.json."""
    return list(read_json(folder / RESULTS_FILE, RESULTS_FORMAT, RUN_VERSION)["matches"])
