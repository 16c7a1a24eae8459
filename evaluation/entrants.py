"""Names that stand for several agents: patterns, and folders of seeds or of checkpoints."""

import glob
import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from twelve.agents.neural.storage import DESCRIPTION_FILE, WEIGHTS_FILE
from twelve.agents.specs.loading import is_built_in
from twelve.agents.specs.names import may_run_code, split_options
from twelve.evaluation.seed_folders import check_seeds, is_seed_folder
from twelve.support.errors import TwelveError
from twelve.support.files import user_path
from twelve.support.run_files import RESULTS_FILE, RUN_FILE, SEEDS_FILE


def _is_unfinished(folder: Path) -> bool:
    is_run = (folder / RUN_FILE).exists() or (folder.parent / SEEDS_FILE).exists()
    return is_run and folder.is_dir() and not (folder / RESULTS_FILE).exists()


def _policies_in(place: Path) -> Iterator[Path]:
    """Runs and seeds count even if they have no policy, so that none is dropped in silence."""
    is_run = any((place / name).exists() for name in (DESCRIPTION_FILE, WEIGHTS_FILE, RUN_FILE))
    if is_run or is_seed_folder(place) or _is_unfinished(place):
        yield place
    elif place.is_dir():
        for each in sorted(place.iterdir()):
            if not each.name.startswith(".") and each.resolve() not in place.resolve().parents:
                yield from _policies_in(each)


def _expand(entry: str, game: str) -> list[str]:
    """A pattern, or a folder such as a run's checkpoints, stands for each policy in it."""
    stem = split_options(entry).stem
    path = user_path(stem)
    if is_built_in(stem, game) or not stem:
        return [entry]
    if os.path.isdir(path):  # noqa: PTH112 - Path.is_dir raises for a long name
        places = [path]
    elif "*" in stem and not may_run_code(stem):
        places = sorted(map(Path, glob.glob(str(path))))  # noqa: PTH207 - it may be absolute
    else:
        return [entry]
    found = [policy for place in places for policy in _policies_in(place)]
    if found == [path]:
        if _is_unfinished(path):
            print(f"{stem} is an unfinished run; its best policy so far plays", file=sys.stderr)
        return [entry]
    if not found:
        raise TwelveError(f"{stem} holds or matches no trained agent")
    _refuse_unfinished(stem, found)
    seeds = [each for each in found if is_seed_folder(each)]
    for parent in dict.fromkeys(each.parent for each in seeds):
        check_seeds([each for each in seeds if each.parent == parent])
    names = [f"./{each}" if is_built_in(str(each), game) else str(each) for each in found]
    return [name + entry[len(stem) :] for name in names]


def _refuse_unfinished(whole: str, folders: list[Path]) -> None:
    if unfinished := [str(each) for each in folders if _is_unfinished(each)]:
        raise TwelveError(
            f"{whole} has unfinished runs: {', '.join(unfinished)}; finish them with "
            "`twelve train --resume`, or name the runs that should play one by one"
        )


def _seed_groups(entry: str, names: list[str]) -> dict[str, list[str]]:
    """The `seed-N` folders of one sweep. The entry itself names the group if that is all it has."""
    sweeps: dict[str, list[str]] = {}
    for name in names:
        if (folder := Path(split_options(name).stem)).name.startswith("seed-"):
            sweeps.setdefault(str(folder.parent), []).append(name)
    if list(sweeps.values()) == [names]:
        sweeps = {entry: names}
    return {group: seeds for group, seeds in sweeps.items() if len(seeds) > 1}


def entrants(
    agents: Sequence[str], groups: Mapping[str, Sequence[str]], field: str, game: str
) -> tuple[list[str], dict[str, list[str]]]:
    """Every agent of a tournament, and the groups among them."""
    expanded = {entry: _expand(entry, game) for entry in agents}
    found = {
        group: seeds
        for entry, names in expanded.items()
        for group, seeds in _seed_groups(entry, names).items()
    }
    for group, entries in groups.items():
        found[group] = list(dict.fromkeys(name for each in entries for name in _expand(each, game)))
        if len(found[group]) < 2:
            raise TwelveError(f"group {group!r} needs at least two training seeds")
        folders = [user_path(split_options(name).stem) for name in found[group]]
        _refuse_unfinished(f"group {group!r}", folders)
    lists = [*expanded.values(), *found.values(), [field]]
    return list(dict.fromkeys(name for each in lists for name in each)), found


def runs_of(method: Any, game: str) -> tuple[str | None, list[Any]]:
    """The runs in a folder of seeds, with its name, or in a list. One agent is its own run."""
    if isinstance(method, list | tuple):
        if len(method) < 2 or len(set(map(_key, method))) < len(method):
            raise TwelveError("a list of runs needs two or more, each from a seed of its own")
        return None, list(method)
    if not isinstance(method, str | os.PathLike):
        return None, [method]
    entry = os.fspath(method)
    folder = user_path(split_options(method).stem)
    is_built = isinstance(method, str) and is_built_in(split_options(entry).stem, game)
    if is_built or not os.path.isdir(folder) or (folder / DESCRIPTION_FILE).exists():  # noqa: PTH112
        return None, [method]
    runs = _expand(entry := f"./{entry}" if is_built_in(entry, game) else entry, game)
    if runs != [entry] and list(_seed_groups(entry, runs).values()) != [runs]:
        raise TwelveError(
            f"{entry} is neither a trained agent nor a folder of two or more seeds; name one of "
            f"those that it holds, such as {runs[0]}"
        )
    return (entry, runs) if len(runs) > 1 else (None, [method])


def _key(run: Any) -> object:
    return run if isinstance(run, str | os.PathLike) else id(run)
