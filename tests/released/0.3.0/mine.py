"""A researcher's own code, as the files beside this one name it."""

import numpy as np
from torch import nn

import twelve


def act(observation, action_mask):
    return np.random.choice(np.flatnonzero(action_mask))  # noqa: NPY002


class Bot(twelve.Agent):
    def __init__(self, slope=1):
        self.slope = slope

    def choose(self, decisions):
        actions = np.arange(decisions.action_mask.shape[1])
        weights = decisions.action_mask * (1.0 + self.slope * actions)
        probabilities = weights / weights.sum(axis=1, keepdims=True)
        values = decisions.observation.mean(axis=1)
        return twelve.Choice(decisions.sample(probabilities), probabilities, values)


class Net(nn.Module):
    def __init__(self, observation_size, action_count, width=2):
        super().__init__()
        self.trunk = nn.Sequential(nn.Linear(observation_size, width), nn.Tanh())
        self.logits = nn.Linear(width, action_count)
        self.value = nn.Linear(width, 1)

    def forward(self, observation):
        hidden = self.trunk(observation)
        return self.logits(hidden), self.value(hidden)
