"""Agents and saved games for the tests of play and of the page."""

import shutil
from contextlib import contextmanager
from pathlib import Path

import numpy as np

import twelve
from twelve.envs.options import Setup
from twelve.evaluation.replays import Replay
from twelve.play import server
from twelve.play.session import PlaySession


class Passer(twelve.Agent):
    """Passes in Brothers whenever it may."""

    name = "passer"

    def identity(self):
        return "passer"

    def choose(self, decisions):
        return decisions.action_mask.argmax(axis=1)


class Rememberer(twelve.Agent):
    """Plays by chance and by how often it has been asked, which it gives as its value."""

    def choose(self, decisions):
        actions, counts = [], []
        for index, memory in enumerate(decisions.memory):
            memory["asked"] = memory.get("asked", 0) + 1
            legal = decisions.action_mask[index].nonzero()[0]
            actions.append(legal[(memory["asked"] + decisions.rng(index).integers(2)) % len(legal)])
            counts.append(memory["asked"])
        even = decisions.action_mask / decisions.action_mask.sum(axis=1, keepdims=True)
        return twelve.Choice(np.array(actions), even, counts)


def saved_attack(folder, card):
    """The person is about to attack Ivan. Both opponents secretly hold `card`."""
    position = {
        "phase": "kill",
        "active": ["ivan", "robert"],
        "hands": [["kill", "plot", "spies"], [card], [card]],
        "deck": ["plot"] * 3,
    }
    setup = Setup("brothers", players=3)
    env = twelve.env("brothers", 3)
    env.reset(seed=0, options={"position": position})
    whole = env.position()
    file = folder / "attack.json"
    Replay(setup, whole, [], ["human", "passer", "passer"]).save(file)
    return file


def retrain(run):
    """Give a run other weights, as training it further would. Its checkpoints stay."""
    shutil.copy(min(Path(run).glob("checkpoints/*/policy.safetensors")), run)


@contextmanager
def served(opening, port=0):
    """The first game, and the server's address."""
    with server.listening(port) as socket, opening as game:
        session = PlaySession(game, lambda game: "twelve play --resume")
        with server.serving(session, socket) as address:
            yield game, address
