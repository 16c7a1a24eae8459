"""Two flawed copies of the Brothers champion, to see which benchmark scenarios notice a flaw.

Run this in this folder:

    twelve benchmark brothers flawed:Pacifist flawed:OpenBook
"""

import numpy as np

import twelve


class Flawed(twelve.Agent):
    """Holds the champion, some of whose moves a subclass replaces."""

    game = "brothers"

    def __init__(self) -> None:
        self.champion = twelve.agent("champion-v2", "brothers")


class Pacifist(Flawed):
    """Never attacks, so it needs the others to end a game."""

    def choose(self, decisions: twelve.Decisions) -> np.ndarray:
        names = decisions.setup.game.action_names
        actions = self.champion.act(decisions)
        is_attack = np.char.startswith(names, "kill:")[actions]
        return np.where(is_attack, names.index("pass"), actions)


class OpenBook(Flawed):
    """Saves its Favorites whenever it can and never another brother, which gives them away."""

    def choose(self, decisions: twelve.Decisions) -> np.ndarray:
        game = decisions.setup.game
        parts = game.layout.slices(decisions.setup.players)
        favorites = decisions.observation[:, parts["favorites"]]
        target = decisions.observation[:, parts["target"]]
        target_is_favorite = (favorites * target).any(axis=1)
        save = game.action_names.index("save")
        save_or_pass = np.where(target_is_favorite, save, game.action_names.index("pass"))
        can_save = decisions.action_mask[:, save]
        return np.where(can_save, save_or_pass, self.champion.act(decisions))
