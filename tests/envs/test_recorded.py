"""A seed and actions give what they gave in the release. pins.py says how to change that."""

import json

import pins
import pytest

every_game = pytest.mark.parametrize("file", pins.RECORDED, ids=lambda file: file.stem)


@every_game
def test_the_narration_is_unchanged(file):
    assert pins.narration(file) == file.with_suffix(".txt").read_text()


@every_game
def test_observations_masks_rewards_features_and_agents_are_unchanged(file):
    found = pins.of_game(file)
    pinned = [json.loads(line) for line in file.with_suffix(".pins").read_text().splitlines()]
    assert len(pinned) == sum(map(len, found.values()))
    changed = [
        (group, name)
        for group, name, value in pinned
        if found[group][name] != (pytest.approx(value, abs=2e-5) if type(value) is list else value)
    ]
    assert changed == []
