"""A search that tries each action in freshly dealt worlds, and lets `greedy` play on.

From this folder: twelve evaluate labors rollout_search:Rollouts:worlds=8 greedy --games 20
"""

import numpy as np

import twelve


class Rollouts(twelve.Agent):
    game = "labors"

    def __init__(self, worlds=8, steps=40):
        self.worlds, self.steps = worlds, steps
        self.player = twelve.agent("greedy", "labors")

    def choose(self, decisions):
        habits = self.player.act(decisions)
        return [self.search(decisions, i, habit) for i, habit in enumerate(habits)]

    def search(self, decisions, i, habit):
        legal = decisions.action_mask[i].nonzero()[0]
        leads = 1.0 * (legal == habit)  # another action has to show that it is better
        for _ in range(self.worlds):
            world, seed = decisions.resample(i), decisions.rng(i).integers(2**32)
            # Every action meets the same cards and dice, so that luck cancels out.
            leads += [
                self.lead_after(world.clone(), action, seed) / self.worlds for action in legal
            ]
        return legal[np.argmax(leads)]

    def lead_after(self, world, action, seed):
        me = world.agent_selection
        self.player.seed(seed)
        world.step(action)
        for _ in range(self.steps):
            if world.is_over:
                break
            world.step(self.player.act(world))
        mine, *others = world.view(me)["points"]
        return mine - max(others)
