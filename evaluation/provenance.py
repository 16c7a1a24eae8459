"""Records how a policy was trained: for how long, from what start, and against whom.

A run writes this provenance into each policy that it saves, so it follows the policy when that is
copied. The benchmark reads it to see whether the policy kept to a training budget, and whether it
met an opponent that is reserved for testing.
"""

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
        decisions: How many decisions it has learned from, if it began with random weights.
        run_decisions: How many the whole run used. This can be more, since a run keeps its best
            checkpoint and not its last.
        from_scratch: Whether it had no teacher, no earlier policy and no trained prior.
        used_simulator: Whether its own run tried out moves in copies of a game, as the learner
            `lookahead` and the setting `selfplay.afterstates` do.
        agents_met: The identity (a digest) of each agent that was its opponent in training, its
            teacher, or its opponent when checkpoints were chosen. Those that its teacher or its
            starting policy met are included.
        is_complete: Whether `agents_met` is certain to list them all.
        curve: The run's steps and win rates against `greedy`.
    """

    decisions: int | None = None
    run_decisions: int | None = None
    from_scratch: bool | None = None
    used_simulator: bool | None = None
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
        provenance = provenance_of(agent.policy)
        if agent.policy.learned_belief:
            return provenance
        # The search guesses the hidden cards with a model that this policy did not learn itself.
        return provenance.model_copy(update={"from_scratch": False})
    is_champion = isinstance(agent, Policy) and bool(agent.edition)
    if is_champion or (isinstance(agent, BuiltIn) and not isinstance(agent, Policy)):
        return Provenance(is_complete=True)
    if agent._loaded_from is not None:
        folder, description = agent._loaded_from
        if "provenance" in description:
            return validated(Provenance, description["provenance"], folder / DESCRIPTION_FILE)
        return _from_older_run(folder, description)
    # A user's agent has met at least those whom the trained policies inside it have met.
    agents_met: list[str] = []
    for part in agents_in(agent):
        if part._loaded_from is not None:
            agents_met += provenance_of(part).agents_met
    decisions = getattr(agent, "decisions_trained", None)
    return Provenance(decisions=decisions, agents_met=tuple(agents_met))


def provenance_at_start(
    agents: Iterable[Agent], sources: list[Agent], is_own_learner: bool, uses_simulator: bool | None
) -> Provenance:
    """Return the provenance of a run before its first step.

    Args:
        agents: Every agent that its config names.
        sources: Those among them that it imitates or begins from.
        is_own_learner: Whether a user's code trains it, which may meet any agent.
        uses_simulator: Whether it tries out moves in copies of a game, or None if unknown.
    """
    met = [identity_of(part) for agent in agents for part in agents_in(agent)]
    inherited = [provenance_of(source) for source in sources]
    met += [identity for provenance in inherited for identity in provenance.agents_met]
    return Provenance(
        from_scratch=not sources,
        used_simulator=uses_simulator,
        agents_met=tuple(sorted(set(met))),
        is_complete=not is_own_learner and all(source.is_complete for source in inherited),
    )


def logged_metrics(folder: Path) -> list[dict[str, Any]]:
    """Return the rows of a run's metrics file, without a last line that is only half written."""
    file = folder / METRICS_FILE
    if not file.exists():
        return []
    whole_lines = file.read_bytes().split(b"\n")[:-1]
    return [json.loads(line) for line in whole_lines]


def curve_in(rows: Iterable[dict[str, Any]]) -> tuple[tuple[int, float], ...]:
    """Return the steps and win rates against `greedy` in rows of metrics."""
    return tuple((row["step"], row[CURVE_METRIC]) for row in rows if CURVE_METRIC in row)


def _from_older_run(folder: Path, description: dict[str, Any]) -> Provenance:
    """Work out a policy's provenance from its run's files. Releases up to 0.3.0 stored none."""
    is_checkpoint = folder.parent.name == "checkpoints"
    run_folder = folder.parents[1] if is_checkpoint else folder
    run = Manifest(run_folder, "run", RUN_VERSION)
    if not run:
        return Provenance()
    config = run["config"]
    rows = logged_metrics(run_folder)
    decisions = description.get("steps", 0)
    run_decisions = decisions
    if not is_checkpoint:
        planned = config["steps"] if (run_folder / RESULTS_FILE).exists() else 0
        logged = rows[-1]["step"] if rows else 0
        run_decisions = max(decisions, planned, logged)
    starting_policies = [config["initial_policy"], config.get("lookahead", {}).get("prior")]
    teacher = (config["warm_start"] or {}).get("teacher")
    sources = [name for name in (*starting_policies, teacher) if name]
    names = [*config["opponents"], *config["evaluation"]["opponents"], *sources]
    are_built_in = all(name.partition(":")[0] in ("greedy", *champions.NAMES) for name in sources)
    return Provenance(
        decisions=None if any(starting_policies) else decisions,
        run_decisions=run_decisions,
        from_scratch=not sources,
        agents_met=tuple(run.get("identities", {}).get(name, name) for name in names),
        is_complete=are_built_in and not is_class_name(config.get("learner")),
        curve=curve_in(rows),
    )
