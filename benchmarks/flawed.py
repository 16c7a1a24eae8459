"""The Brothers champion with a flaw planted, to see which of the benchmark's scenarios notice it.

In this folder: twelve benchmark brothers flawed:Pacifist flawed:OpenBook
"""

import numpy as np

import twelve


class Flawed(twelve.Agent):
    game = "brothers"

    def __init__(self) -> None:
        self.champion = twelve.agent("champion-v2", "brothers")


class Pacifist(Flawed):
    """Never attacks, so it needs the others to end a game."""

    def choose(self, decisions: twelve.Decisions) -> np.ndarray:
        names, actions = decisions.setup.game.action_names, self.champion.act(decisions)
        return np.where(np.char.startswith(names, "kill:")[actions], names.index("pass"), actions)


class OpenBook(Flawed):
    """Saves its Favorites whenever it can and never another brother, which gives them away."""

    def choose(self, decisions: twelve.Decisions) -> np.ndarray:
        game, observation = decisions.setup.game, decisions.observation
        parts = game.layout.slices(decisions.setup.players)
        is_own = (observation[:, parts["favorites"]] * observation[:, parts["target"]]).any(axis=1)
        save, wait = map(game.action_names.index, ("save", "pass"))
        answers = np.where(is_own, save, wait)
        return np.where(decisions.action_mask[:, save], answers, self.champion.act(decisions))
