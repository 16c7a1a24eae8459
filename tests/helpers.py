"""Ways to drive a game that many tests share."""

import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import numpy as np

import twelve
from twelve.agents import champions
from twelve.agents.neural.entity_network import EntityNetwork
from twelve.agents.neural.policy import NeuralAgent
from twelve.envs.options import Setup
from twelve.envs.registry import GAMES

TESTS = Path(__file__).parent
ROOT, RELEASED = TESTS.parent, TESTS / "released"
CHAMPIONS = champions.VERSIONS["champion-v1"]  # plain networks, for tests that need a folder
TABLES = [(name, players) for name, game in GAMES.items() for players in game.player_counts]


def start(game, players=2, env_options=None, **position):
    env = twelve.env(game, players, **env_options or {})
    env.reset(seed=0, options={"position": position})
    return env


def random_options(game, seed):
    """Any combination that is accepted, often at the edge of what can be stored."""
    random, described = np.random.default_rng(seed), GAMES[game]
    while True:
        deck = {
            str(kind): int(random.choice([0, 1, 2, 7, 8, 16, 31]))
            for kind in random.choice(described.kind_names, random.integers(5), replace=False)
        }
        options = {
            name: option.values[random.integers(len(option.values))]
            for name, option in described.options.items()
        } | {
            "players": int(random.choice(described.player_counts)),
            "hand_limit": int(random.integers(2, 16)),
            "deck": deck,
            "recall": [True, True, False, "once"][random.integers(4)],
            "open_hands": bool(random.random() < 0.2),
        }
        if not options["open_hands"]:
            options["sees"] = random.choice(["usual", "blind", "all"], options["players"]).tolist()
        with suppress(twelve.TwelveError):
            twelve.env(game, **options)
            return options


def legal(env):
    mask = env.observe(env.agent_selection)["action_mask"]
    return [env.action_names[action] for action in mask.nonzero()[0]]


def play(env, *names):
    for name in names:
        env.step(env.action_names.index(name))
    return env


def view(env, seat=0):
    return env.view(f"player_{seat}")


def decisions(env, seed, agent="random", limit=10**9):
    """Play a game, yielding each action just before it is taken."""
    env.reset(seed=seed)
    player = twelve.agent(agent, env.setup.game.name, env.setup.players, seed)
    for _ in range(limit):
        if env.is_over:
            return
        action = player.act(env)
        yield action
        env.step(action)


def played(env, seed, agent="random", limit=10**9):
    for _ in decisions(env, seed, agent, limit):
        pass
    return env


def entity_agent(game, belief=False):
    """An untrained network of entities, whose every weight matters."""
    setup, network, random = Setup(game), EntityNetwork(48, belief), np.random.default_rng(0)
    weights = {
        name: random.normal(0, shape[0] ** -0.5, shape).astype(np.float32)
        for name, shape in network.shapes(setup).items()
    }
    return NeuralAgent("entities", setup, network, weights)


def lowest(mask):
    return np.argmax(mask, axis=-1)


def highest(mask):
    return mask.shape[-1] - 1 - np.argmax(mask[..., ::-1], axis=-1)


def python(*arguments, **options):
    done = subprocess.run(
        [sys.executable, *map(str, arguments)], capture_output=True, text=True, **options
    )
    assert done.returncode == 0, done.stderr
    return done


def with_helpers():
    """The environment for another process that imports the modules beside this one."""
    path = [str(TESTS), *filter(None, [os.environ.get("PYTHONPATH")])]
    return os.environ | {"PYTHONPATH": os.pathsep.join(path)}


def wait_for(condition, process, seconds=300):
    deadline = time.monotonic() + seconds
    while not condition():
        assert process.poll() is None and time.monotonic() < deadline
        time.sleep(0.01)
