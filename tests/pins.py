"""What the recorded games pin: all that a learner is given, and what seeded agents choose.

After a deliberate change, which bumps the env's version, `python tests/pins.py` rewrites the
files in tests/recorded, and the diff shows what changed.
"""

import hashlib
import json
from collections import defaultdict
from pathlib import Path

import numpy as np

import twelve
from twelve.agents.neural.network import scorer_inputs
from twelve.evaluation.matches import evaluate
from twelve.evaluation.replays import Replay

FOLDER = Path(__file__).with_name("recorded")
RECORDED = sorted(FOLDER.glob("*-[0-9].json"))
# The same actions are played under each. The first brings `turns_left` below its cap.
VARIANTS = {
    "short": {"max_turns": 200},
    "open": {"open_hands": True, "max_turns": 100},
    "no recall": {"recall": False, "max_turns": 100},
    "once": {"recall": "once", "max_turns": 100},
    "as recorded": {},
}
STYLES = {
    "labors": ["random", "greedy", "thief", "adventurer", "planner"],
    "brothers": ["random", "greedy", "bluffer", "hoarder", "schemer"],
}


def digest(values):
    return hashlib.sha256(json.dumps(values).encode()).hexdigest()[:12]


def moments(rows):
    """By column, a sum that weighs each row differently. Floats differ a little by processor."""
    weights = 1 + np.arange(len(rows)) * 7 % 11
    return (weights @ np.asarray(rows, float) / weights.sum()).round(6).tolist()


def follow(replay, reward, **options):
    """One env before each recorded action, and at the end."""
    options = replay.setup.rule_options | options
    env = twelve.env(replay.setup.game.name, reward=reward, **options)
    env.reset(seed=replay.start)
    for action in replay.actions:
        if env.is_over:
            break
        yield env
        env.step(action)
    yield env


def of_variant(replay, options):
    exact, decisions = defaultdict(list), []
    for env in follow(replay, "win", **options):
        for agent in env.possible_agents:
            seen = env.observe(agent)
            for name, part in env.observation_layout.items():
                exact[name.split(".")[-1]].append(seen["observation"][part].tolist())
            exact["action_mask"].append(seen["action_mask"].tolist())
        exact["state"].append(env.state().tolist())
        exact["win reward"].append([float(reward) for reward in env.rewards.values()])
        exact["ending"].append([env.terminations, env.truncations])
        if not env.is_over:
            decisions.append(env.observe(env.agent_selection))
    arrays = (np.array([each[key] for each in decisions]) for key in ("observation", "action_mask"))
    inputs = scorer_inputs(env.setup, *arrays)
    shaped = np.array([list(env.rewards.values()) for env in follow(replay, "shaped", **options)])
    exact["action groups"] = inputs.groups.tolist()
    return {name: digest(values) for name, values in exact.items()} | {
        "shaped reward": moments(1000 * np.hstack([shaped, np.abs(shaped)])),
        "summary features": moments(inputs.summary),
        "action features": moments(inputs.features),
    }


def of_agents(game, players):
    """Published results must stay repeatable, so a seed fixes what each agent plays."""
    found = {}
    for name in [*STYLES[game], "ismcts:simulations=12"]:
        replays, options = [], {"players": players, "max_turns": 60, "games": 4, "seed": 3}
        evaluate(game, name, "greedy", on_replay=replays.append, **options)
        found[name] = digest([[str(each.start), list(each.actions)] for each in replays])
    return found


def of_game(file):
    replay = Replay.load(file)
    found = {name: of_variant(replay, options) for name, options in VARIANTS.items()}
    return found | {"agents": of_agents(replay.setup.game.name, replay.setup.players)}


def narration(file):
    return "\n".join(Replay.load(file).narrate()) + "\n"


if __name__ == "__main__":
    for recorded in RECORDED:
        recorded.with_suffix(".txt").write_text(narration(recorded))
        lines = [
            json.dumps([group, name, value])
            for group, values in of_game(recorded).items()
            for name, value in values.items()
        ]
        recorded.with_suffix(".pins").write_text("\n".join(lines) + "\n")
