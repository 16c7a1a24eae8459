"""A researcher's own code, as the files beside this one name it."""

import numpy as np
from torch import nn

import twelve


def act(observation, action_mask):
    return np.flatnonzero(action_mask)[-1]


class Bot(twelve.Agent):
    def choose(self, decisions):
        odds = decisions.action_mask * np.arange(1.0, 1 + decisions.action_mask.shape[1])
        odds /= odds.sum(axis=1, keepdims=True)
        return twelve.Choice(decisions.sample(odds), odds, decisions.observation.mean(axis=1))


class Net(nn.Module):
    def __init__(self, observation_size, action_count, width=2):
        super().__init__()
        self.trunk = nn.Sequential(nn.Linear(observation_size, width), nn.Tanh())
        self.logits, self.value = nn.Linear(width, action_count), nn.Linear(width, 1)

    def forward(self, observation):
        hidden = self.trunk(observation)
        return self.logits(hidden), self.value(hidden)
