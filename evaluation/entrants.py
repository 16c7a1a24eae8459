"""Works out which agents a user means by a folder, a pattern or a list.

A policy is a folder with a trained agent. A run is the folder of one training run, which holds its
best policy. A folder of seeds has the runs `seed-0`, `seed-1` and so on of one training method. An
entry is what the user typed for any of these, such as `runs/*:deterministic=true`.
"""

import glob
import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from twelve.agents.neural.storage import DESCRIPTION_FILE, WEIGHTS_FILE
from twelve.agents.specs.loading import AgentLike, is_built_in
from twelve.agents.specs.names import may_run_code, split_options
from twelve.agents.specs.spec import AgentSpec
from twelve.evaluation.seed_folders import check_seeds, is_seed_folder
from twelve.support.errors import TwelveError
from twelve.support.files import user_path
from twelve.support.run_files import RESULTS_FILE, RUN_FILE, SEEDS_FILE

# A list has an agent for each training seed, and a dict's keys are labels for its values.
AgentOrRuns: TypeAlias = "AgentLike | Sequence[AgentLike] | Mapping[str, Any]"


class Runs(NamedTuple):
    """One agent, or the runs of one training method, before they are loaded.

    Attributes:
        sources: What each run is loaded from. A single agent is one run.
        name: The user's label for them, or else the folder of seeds that they are from, if any.
    """

    sources: list[Any]
    name: str | None = None


class Entrant(NamedTuple):
    """One agent, or the runs of one training method, after they are loaded.

    Attributes:
        name: What results call the agent or method.
        sources: What each run was loaded from.
        runs: The loaded runs.
    """

    name: str
    sources: list[Any]
    runs: list[AgentSpec]


def runs_of(agent: Any, game: str) -> Runs:
    """Return the runs that a match or benchmark measures for an agent, list or folder of seeds.

    Raises:
        TwelveError: If a list or a folder is not two or more distinct, finished runs, or if a dict
            is not one label with its agent.
    """
    if isinstance(agent, Mapping):
        if len(agent) != 1:
            raise TwelveError(f"expected one label with its agent, but the dict has {len(agent)}")
        ((label, labelled),) = agent.items()
        if not isinstance(label, str) or not label.strip():
            raise TwelveError(f"an agent's label must be a text that is not blank, not {label!r}")
        return runs_of(labelled, game)._replace(name=label)
    if isinstance(agent, list | tuple):
        distinct = {run if isinstance(run, str | os.PathLike) else id(run) for run in agent}
        if len(agent) < 2 or len(distinct) < len(agent):
            raise TwelveError("a list of runs needs two or more, each from a seed of its own")
        return Runs(list(agent))
    if not _is_folder_without_policy(agent, game):
        return Runs([agent])

    entry = _as_path_entry(os.fspath(agent), game)
    names = _expand(entry, game)
    if names == [entry]:
        return Runs([agent])
    if list(_seed_groups(entry, names).values()) != [names]:
        raise TwelveError(
            f"{entry} is neither a trained agent nor a folder of two or more seeds; name one of "
            f"those that it holds, such as {names[0]}"
        )
    return Runs(names, entry)


def entrants_of(methods: Sequence[Runs], specs: Sequence[AgentSpec]) -> list[Entrant]:
    """Name each agent or method, and pair it with its runs from `specs`, the loaded agents.

    `specs` has the runs of all the `methods`, in order.
    """
    remaining = iter(specs)
    entrants = []
    for sources, given_name in methods:
        runs = list(islice(remaining, len(sources)))
        name = runs[0].name
        if len(runs) > 1:
            name = f"{name} and {len(runs) - 1} more"
        entrants.append(Entrant(given_name or name, sources, runs))
    return entrants


def tournament_entries(
    agents: Sequence[str], groups: Mapping[str, Sequence[str]], field: str, game: str
) -> tuple[list[str], dict[str, list[str]]]:
    """Expand the patterns and folders in a tournament's config.

    Args:
        agents: The entries under `agents`. A folder of seeds among them becomes a group.
        groups: The entries of each group of training seeds that the user has named.
        field: The opponent against which the leaderboard's win rates are measured. It plays even if
            `agents` does not list it.
        game: The game's name.

    Returns:
        Every agent that plays, without repeats, and the members of each group.
    """
    names = []
    members_by_group: dict[str, list[str]] = {}
    for entry in dict.fromkeys(agents):
        expanded = _expand(entry, game)
        names += expanded
        members_by_group |= _seed_groups(entry, expanded)
    for group, entries in groups.items():
        members = list(dict.fromkeys(name for entry in entries for name in _expand(entry, game)))
        if len(members) < 2:
            raise TwelveError(f"group {group!r} needs at least two training seeds")
        folders = [user_path(split_options(name).stem) for name in members]
        _refuse_unfinished(f"group {group!r}", folders)
        members_by_group[group] = members
    for members in members_by_group.values():
        names += members
    return list(dict.fromkeys([*names, field])), members_by_group


def _is_folder_without_policy(agent: Any, game: str) -> bool:
    if not isinstance(agent, str | os.PathLike):
        return False
    stem = split_options(agent).stem
    folder = user_path(stem)
    if isinstance(agent, str) and is_built_in(stem, game):
        return False
    return _is_dir(folder) and not (folder / DESCRIPTION_FILE).exists()


def _is_dir(path: Path) -> bool:
    return os.path.isdir(path)  # noqa: PTH112 - Path.is_dir raises for a very long name.


def _as_path_entry(path: str, game: str) -> str:
    """Return a path in a form that cannot be taken for a built-in agent, as `./greedy`."""
    return f"./{path}" if is_built_in(path, game) else path


def _expand(entry: str, game: str) -> list[str]:
    """Return an entry for each policy in a folder or pattern. Any other entry stands for itself."""
    stem = split_options(entry).stem
    options = entry[len(stem) :]
    path = user_path(stem)
    if is_built_in(stem, game) or not stem:
        return [entry]
    if _is_dir(path):
        roots = [path]
    elif "*" in stem and not may_run_code(stem):
        roots = sorted(map(Path, glob.glob(str(path))))  # noqa: PTH207 - It may be absolute.
    else:
        return [entry]

    policies = [policy for root in roots for policy in _policies_in(root)]
    if policies == [path]:
        if _is_unfinished(path):
            print(f"{stem} is an unfinished run; its best policy so far plays", file=sys.stderr)
        return [entry]
    if not policies:
        raise TwelveError(f"{stem} holds or matches no trained agent")
    _refuse_unfinished(stem, policies)
    seeds = [policy for policy in policies if is_seed_folder(policy)]
    for parent in dict.fromkeys(seed.parent for seed in seeds):
        check_seeds([seed for seed in seeds if seed.parent == parent])
    return [_as_path_entry(str(policy), game) + options for policy in policies]


def _policies_in(folder: Path) -> Iterator[Path]:
    """Yield the policies at or below `folder`.

    A run that has no policy yet is yielded too, so that it causes an error and is not just skipped.
    """
    is_run = any((folder / name).exists() for name in (DESCRIPTION_FILE, WEIGHTS_FILE, RUN_FILE))
    if is_run or is_seed_folder(folder) or _is_unfinished(folder):
        yield folder
    elif folder.is_dir():
        for child in sorted(folder.iterdir()):
            if child.name.startswith("."):
                continue
            if child.resolve() not in folder.resolve().parents:  # Avoid a symlink loop.
                yield from _policies_in(child)


def _is_unfinished(folder: Path) -> bool:
    """Return whether the folder is a training run that has not written its results yet."""
    is_run = (folder / RUN_FILE).exists() or (folder.parent / SEEDS_FILE).exists()
    return is_run and folder.is_dir() and not (folder / RESULTS_FILE).exists()


def _refuse_unfinished(description: str, folders: list[Path]) -> None:
    unfinished = [str(folder) for folder in folders if _is_unfinished(folder)]
    if unfinished:
        raise TwelveError(
            f"{description} has unfinished runs: {', '.join(unfinished)}; finish them with "
            "`twelve train --resume`, or name the runs that should play one by one"
        )


def _seed_groups(entry: str, names: list[str]) -> dict[str, list[str]]:
    """Group the `seed-N` folders among an entry's `names` by their parent, if it has two or more.

    A group is named after that parent folder. If all the `names` are in one group, it is named
    after the entry instead.
    """
    by_parent: dict[str, list[str]] = {}
    for name in names:
        folder = Path(split_options(name).stem)
        if folder.name.startswith("seed-"):
            by_parent.setdefault(str(folder.parent), []).append(name)
    if list(by_parent.values()) == [names]:
        by_parent = {entry: names}
    return {group: seeds for group, seeds in by_parent.items() if len(seeds) > 1}
