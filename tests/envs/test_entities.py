"""Entities only rearrange an observation, and name what the view and the cards name."""

import numpy as np
import pytest
import torch
from helpers import TABLES, random_options, start

import twelve
from twelve.envs.labors.cards import LABORS, ROUTES
from twelve.envs.registry import GAMES


def observations(game, dtype="float32", **options):
    games = twelve.batch(game, 16, seed=0, observation_dtype=dtype, **options)
    games.reset()
    for _ in range(60):
        step = games.step(games.random_actions())
    return step.observation


@pytest.mark.parametrize(("game", "players"), TABLES)
def test_every_value_goes_to_one_named_place(game, players):
    entities = twelve.entities(game, players)
    size = entities.setup.observation_size
    tables = entities.split(np.arange(size)[None])
    assert sorted(np.concatenate([each.ravel() for each in tables.values()])) == list(range(size))
    assert tables.pop("table").shape == (1, len(entities.columns["table"]))
    for kind, table in tables.items():
        assert table.shape == (1, len(entities.names[kind]), len(entities.columns[kind]))
    assert len(entities.names["seat"]) == players


@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize("seed", range(3))
def test_arrays_and_tensors_of_floats_and_bytes_split_alike_under_any_options(game, seed):
    options = random_options(game, seed)
    entities = twelve.entities(game, **options)
    floats, counts = (observations(game, dtype, **options) for dtype in ("float32", "uint8"))
    scales = entities.split(entities.setup.scales)
    for kind, table in entities.split(floats).items():
        tensor = entities.split(torch.from_numpy(counts).reshape(2, 8, -1))[kind]
        assert tensor.dtype == torch.uint8 and table.dtype == np.float32
        assert np.array_equal(tensor.flatten(0, 1).numpy() * scales[kind], table)


def test_the_columns_hold_what_their_names_say():
    env = start(
        "labors", 3, hands=[["bow", "bow"], [], ["net"]], spaces=["crete", "spain", "italy"]
    )
    entities = twelve.entities("labors", 3)
    tables = entities.split(env.observe("player_1")["observation"] / env.setup.scales)

    def column(kind, name):
        values = tables[kind][:, entities.columns[kind].index(name)]
        return {row: n for row, n in zip(entities.names[kind], values, strict=True) if n}

    assert column("space", "space") == {"spain": 1}
    assert column("space", "opponent_2.space") == {"crete": 1}
    assert column("seat", "hand_size") == {"opponent_1": 1, "opponent_2": 2}
    assert column("seat", "has_turn") == {"opponent_2": 1}
    assert list(column("labor", "labors")) == env.view("player_1")["labors"]


@pytest.mark.parametrize("game", GAMES)
def test_each_action_names_its_own_entity(game):
    entities, nameless = twelve.entities(game, 3), []
    for name, (verb, kind, row) in zip(GAMES[game].action_names, entities.actions, strict=True):
        if kind is None:
            nameless.append(name)
        else:
            assert name == f"{verb}:{row if kind == 'seat' else entities.names[kind][row]}"
    # A payment is two cards, and the table has no third opponent.
    assert all(":" not in name or "+" in name or int(name[-1]) >= 3 for name in nameless)


def test_the_relations_are_as_printed():
    entities = twelve.entities("labors")

    def pairs(name):
        source, target, matrix = entities.relations[name]
        return {
            (entities.names[source][i], entities.names[target][j]) for i, j in np.argwhere(matrix)
        }

    assert pairs("needs") == {
        (n, card) for n, each in LABORS.items() for card in each.needs.split()
    }
    assert pairs("place") == {(name, each.space.name.lower()) for name, each in LABORS.items()}
    assert pairs("route") == {(a.name.lower(), b.name.lower()) for a, b in ROUTES.items()}
    entities.relations["needs"].matrix[:] = 0
    assert twelve.entities("labors").relations["needs"].matrix.any()


def test_observations_of_another_table_are_refused():
    entities = twelve.entities("brothers", 4)
    with pytest.raises(twelve.TwelveError, match=r"is 391, not the shape \(16, 334\)"):
        entities.split(observations("brothers", players=3))
    with pytest.raises(twelve.TwelveError, match="not a dict"):
        entities.split({"observation": np.zeros(391)})
