"""A seed and actions give what they gave in the release. pins.py says how to change that."""

import json
from collections import defaultdict

import pins
import pytest

from twelve import Replay

every_game = pytest.mark.parametrize("file", pins.RECORDED, ids=lambda file: file.stem)


@every_game
def test_the_narration_is_unchanged(file):
    assert pins.narration(file) == file.with_suffix(".txt").read_text()


def pinned(file):
    groups = defaultdict(dict)
    for group, name, value in map(json.loads, file.with_suffix(".pins").read_text().splitlines()):
        groups[group][name] = pytest.approx(value, abs=2e-5) if type(value) is list else value
    return groups


@every_game
def test_observations_masks_rewards_and_features_are_unchanged(file):
    replay, expected = Replay.load(file), pinned(file)
    assert list(expected) == [*pins.VARIANTS, "agents"]
    for name, options in pins.VARIANTS.items():
        assert pins.of_variant(replay, options) == expected[name], name


@every_game
def test_seeded_agents_choose_the_same(file):
    setup = Replay.load(file).setup
    assert pins.of_agents(setup.game.name, setup.players) == pinned(file)["agents"]
