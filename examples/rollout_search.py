"""A Labors agent that tries each action in simulated games, and lets `greedy` play them on.

Each simulation starts from a world: a copy of the game in which all that the agent cannot know has
been dealt again. Run it from this folder:

    twelve evaluate labors rollout_search:Rollouts:worlds=8 greedy --games 20
"""

import numpy as np

import twelve

GREEDY_BONUS = 1.0  # Another action must beat `greedy`'s by this many points, since luck is large.


class Rollouts(twelve.Agent):
    """Picks the action with the best mean lead in points, `steps` decisions later."""

    game = "labors"

    def __init__(self, worlds=8, steps=40):
        self.worlds = worlds
        self.steps = steps
        self.greedy = twelve.agent("greedy", "labors")

    def choose(self, decisions):
        greedy_actions = self.greedy.act(decisions)
        return [self.search(decisions, i, action) for i, action in enumerate(greedy_actions)]

    def search(self, decisions, i, greedy_action):
        """Return the best action for decision `i`."""
        legal = decisions.action_mask[i].nonzero()[0]
        ratings = np.where(legal == greedy_action, GREEDY_BONUS, 0.0)
        for _ in range(self.worlds):
            world = decisions.resample(i)
            seed = decisions.rng(i).integers(2**32)
            # Every action meets the same cards and dice, so that luck cancels out.
            for index, action in enumerate(legal):
                ratings[index] += self.lead_after(world.clone(), action, seed) / self.worlds
        return legal[np.argmax(ratings)]

    def lead_after(self, world, action, seed):
        """Play `action`, let `greedy` play on, and return our lead over the best opponent."""
        our_seat = world.agent_selection
        self.greedy.seed(seed)
        world.step(action)
        for _ in range(self.steps):
            if world.is_over:
                break
            world.step(self.greedy.act(world))
        our_points, *opponent_points = world.view(our_seat)["points"]
        return our_points - max(opponent_points)
