"""All that a run needs to go on, in one safetensors file that is replaced atomically."""

import json
from pathlib import Path
from typing import Any

import safetensors.numpy
import torch
from safetensors import SafetensorError, safe_open

from twelve.envs.jit.compiled import Array
from twelve.support.errors import TwelveError
from twelve.support.files import check_format, write_atomically
from twelve.training.league import League
from twelve.training.ppo.policy import Diverged, TwelvePolicy

FORMAT, FORMAT_VERSION = "twelve-checkpoint", 1


def save(path: Path, policy: TwelvePolicy, league: League, progress: dict[str, Any]) -> None:
    league_facts, league_arrays = league.state()
    optimizer = {
        f"{index}/{key}": value.cpu().numpy()
        for index, moments in policy.optimizer.state_dict()["state"].items()
        for key, value in moments.items()
    }
    sections = {"policy": policy.arrays(), "optimizer": optimizer, "league": league_arrays}
    arrays = {f"{name}/{k}": v for name, section in sections.items() for k, v in section.items()}
    facts = {"format": FORMAT, "version": FORMAT_VERSION, "league": league_facts, **progress}
    write_atomically(path, safetensors.numpy.save(arrays, {"facts": json.dumps(facts)}))


def restore(path: Path, policy: TwelvePolicy, league: League) -> dict[str, Any]:
    """Load into `policy` and `league`, and return the progress that was saved."""
    sections: dict[str, dict[str, Array]] = {"policy": {}, "optimizer": {}, "league": {}}
    try:
        with safe_open(path, "np") as file:
            facts: dict[str, Any] = json.loads(file.metadata()["facts"])
            check_format(facts, FORMAT, FORMAT_VERSION, path)
            for key in file.keys():  # noqa: SIM118 - not a mapping
                section, name = key.split("/", 1)
                sections[section][name] = file.get_tensor(key)
        policy.load_arrays(sections["policy"])
        policy.check_weights()
        league.restore(facts.pop("league"), sections["league"])
    except Diverged as error:
        raise TwelveError(f"the run in {path.parent} diverged and cannot go on: {error}") from error
    except (SafetensorError, KeyError, TypeError, RuntimeError) as error:
        raise TwelveError(f"the checkpoint {path} is damaged: {error!r}") from error
    state = policy.optimizer.state_dict()
    for key, array in sections["optimizer"].items():
        index, name = key.split("/")
        state["state"].setdefault(int(index), {})[name] = torch.tensor(array)
    policy.optimizer.load_state_dict(state)
    return {key: value for key, value in facts.items() if key not in ("format", "version")}
