"""Altered copies of the Brothers champion, to see which benchmark scores notice what.

Run these in this folder:

    twelve benchmark brothers flawed:Pacifist flawed:OpenBook
    twelve benchmark brothers champion-v2 flawed:Blinded flawed:OpenBook \\
        flawed:Liar:honest_from=4 --suite secrets
"""

import numpy as np

import twelve


class Flawed(twelve.Agent):
    """Holds the champion, some of whose moves a subclass replaces."""

    game = "brothers"
    games_at_once = 2048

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


class Misinformed(Flawed):
    """Gives the champion an observation that a subclass has edited."""

    def edit(self, observation: np.ndarray, parts: dict[str, slice], decisions: twelve.Decisions):
        raise NotImplementedError

    def choose(self, decisions: twelve.Decisions) -> np.ndarray:
        setup = decisions.setup
        observation = decisions.observation.copy()
        self.edit(observation, setup.game.layout.slices(setup.players), decisions)
        output = self.champion.forward(setup, observation, decisions.action_mask)
        return decisions.sample(np.exp(output.table(setup.action_count)))


class Blinded(Misinformed):
    """Never sees what its opponents have attacked, saved or been seen to hold."""

    def edit(self, observation, parts, decisions):
        for name, span in parts.items():
            if name.endswith((".attacks", ".saves", ".known_hand", ".known_favorites")):
                observation[:, span] = 0


class Liar(Misinformed):
    """Plays for other brothers, its decoys, in a random `share` of its games.

    It turns honest once no more than `honest_from` brothers are alive, which by default is never.
    """

    def __init__(self, share: float = 1.0, honest_from: int = 0) -> None:
        super().__init__()
        self.share = share
        self.honest_from = honest_from

    def edit(self, observation, parts, decisions):
        favorites = observation[:, parts["favorites"]]
        living = (observation[:, parts["dead"]] == 0).sum(axis=1)
        for index, memory in enumerate(decisions.memory):
            if not memory:
                memory["decoys"] = self.decoys(favorites[index], decisions.rng(index))
            if memory["decoys"] is not None and living[index] > self.honest_from:
                favorites[index] = memory["decoys"]

    def decoys(self, favorites: np.ndarray, rng: np.random.Generator) -> np.ndarray | None:
        """Return false Favorites for one game, or None to play it honestly."""
        if rng.random() >= self.share:
            return None
        decoys = np.zeros_like(favorites)
        strangers = np.flatnonzero(favorites == 0)
        decoys[rng.choice(strangers, np.count_nonzero(favorites), replace=False)] = 1
        return decoys
