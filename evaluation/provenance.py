"""How a policy was trained. A run records this in the policy itself, for the benchmark to read."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from twelve.agents import champions
from twelve.agents.base import Agent, BuiltIn, has_user_code, identity_of
from twelve.agents.neural.policy import Policy
from twelve.agents.neural.storage import DESCRIPTION_FILE
from twelve.agents.search.guided import GuidedSearch
from twelve.support.files import read_bytes, write_atomically
from twelve.support.folders import Manifest
from twelve.support.pickling import contents
from twelve.support.run_files import METRICS_FILE, RESULTS_FILE, RUN_VERSION
from twelve.support.schema import validated
from twelve.support.user_code import is_class_name

CURVE_METRIC = "win_rate/greedy"


class Provenance(BaseModel, frozen=True):
    """What is known of a policy's training. None stands for what is not known.

    Attributes:
        decisions: The decisions that it has learned from, if it began with random weights.
        run_decisions: Those of the whole run that chose it as its best checkpoint.
        from_scratch: Whether it had no teacher, no earlier policy and no trained prior.
        agents_met: The identity of each agent that it, or what it began from, trained against,
            imitated or was chosen by.
        is_complete: Whether it can have met no other agents.
        curve: The run's steps and win rates against `greedy`.
    """

    decisions: int | None = None
    run_decisions: int | None = None
    from_scratch: bool | None = None
    agents_met: tuple[str, ...] = ()
    is_complete: bool = False
    curve: tuple[tuple[int, float], ...] = ()

    def has_met(self, identities: Iterable[str]) -> bool | None:
        """Return whether it has met any of these agents, or None if that cannot be known."""
        # The identity of a search begins with that of its policy.
        met = {part for identity in self.agents_met for part in identity.split("/")}
        if not met.isdisjoint(identities):
            return True
        return False if self.is_complete else None

    def write_into(self, folder: Path) -> None:
        """Add this to the description of the policy in `folder`."""
        file = folder / DESCRIPTION_FILE
        description = json.loads(read_bytes(file)) | {"provenance": self.model_dump()}
        write_atomically(file, json.dumps(description, indent=2) + "\n")


def agents_in(agent: Agent) -> list[Agent]:
    """Return the agent and, if it is a user's, every agent that it uses."""
    held = contents(agent) if has_user_code(agent) else []
    return [agent, *(part for part in held if isinstance(part, Agent) and part is not agent)]


def provenance_of(agent: Agent) -> Provenance:
    """Return what is known of any agent's training."""
    if isinstance(agent, GuidedSearch):
        own = provenance_of(agent.policy)
        borrows_belief = not agent.policy.learned_belief
        return own.model_copy(update={"from_scratch": False}) if borrows_belief else own
    is_champion = isinstance(agent, Policy) and bool(agent.edition)
    if is_champion or (isinstance(agent, BuiltIn) and not isinstance(agent, Policy)):
        return Provenance(is_complete=True)
    if agent._loaded_from is not None:
        folder, description = agent._loaded_from
        if "provenance" in description:
            return validated(Provenance, description["provenance"], folder / DESCRIPTION_FILE)
        return _from_older_run(folder, description)
    loaded = [each for each in agents_in(agent) if each._loaded_from is not None]
    return Provenance(
        decisions=getattr(agent, "decisions_trained", None),
        agents_met=tuple(met for each in loaded for met in provenance_of(each).agents_met),
    )


def provenance_at_start(
    agents: Iterable[Agent], sources: list[Agent], is_own_learner: bool
) -> Provenance:
    """Return the provenance of a run before its first step.

    Args:
        agents: Every agent that its config names.
        sources: Those among them that it imitates or begins from.
        is_own_learner: Whether a user's code trains it, which may meet any agent.
    """
    met = [identity_of(part) for agent in agents for part in agents_in(agent)]
    inherited = [provenance_of(source) for source in sources]
    met += [identity for each in inherited for identity in each.agents_met]
    return Provenance(
        from_scratch=not sources,
        agents_met=tuple(sorted(set(met))),
        is_complete=not is_own_learner and all(each.is_complete for each in inherited),
    )


def logged_metrics(folder: Path) -> list[dict[str, Any]]:
    """Return the whole rows of a run's metrics."""
    file = folder / METRICS_FILE
    *lines, _ = file.read_bytes().split(b"\n") if file.exists() else [b""]
    return [json.loads(line) for line in lines]


def curve_in(rows: Iterable[dict[str, Any]]) -> tuple[tuple[int, float], ...]:
    """Return the steps and win rates against `greedy` in rows of metrics."""
    return tuple((row["step"], row[CURVE_METRIC]) for row in rows if CURVE_METRIC in row)


def _from_older_run(folder: Path, description: dict[str, Any]) -> Provenance:
    """Releases up to 0.3.0 wrote none into the policy, so the run around it has to tell."""
    is_checkpoint = folder.parent.name == "checkpoints"
    run_folder = folder.parents[1] if is_checkpoint else folder
    run = Manifest(run_folder, "run", RUN_VERSION)
    if not run:
        return Provenance()
    config = run["config"]
    rows = logged_metrics(run_folder)
    run_decisions = decisions = description.get("steps", 0)
    if not is_checkpoint:
        planned = config["steps"] if (run_folder / RESULTS_FILE).exists() else 0
        run_decisions = max(decisions, planned, rows[-1]["step"] if rows else 0)
    starts = [config["initial_policy"], config.get("lookahead", {}).get("prior")]
    sources = list(filter(None, [*starts, (config["warm_start"] or {}).get("teacher")]))
    names = [*config["opponents"], *config["evaluation"]["opponents"], *sources]
    are_built_in = all(name.partition(":")[0] in ("greedy", *champions.NAMES) for name in sources)
    return Provenance(
        decisions=None if any(starts) else decisions,
        run_decisions=run_decisions,
        from_scratch=not sources,
        agents_met=tuple(run.get("identities", {}).get(name, name) for name in names),
        is_complete=are_built_in and not is_class_name(config.get("learner")),
        curve=curve_in(rows),
    )
