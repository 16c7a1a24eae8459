"""What must hold of any array of games. Written with NumPy alone, apart from the engine."""

import numpy as np

from twelve.envs.labors import cards as labors


def counts(pile, size, kinds):
    """By game and kind, the cards in the first `size` places."""
    game, place = np.nonzero(np.arange(pile.shape[1]) < size[:, None])
    return np.bincount(game * kinds + pile[game, place], minlength=len(pile) * kinds).reshape(
        -1, kinds
    )


def unpacked(tallies, kinds, bits):
    return (tallies[..., None] >> (bits * np.arange(kinds))) & (2**bits - 1)


def check(setup, games, scores=True):
    """Cards are conserved, every step is a decision, and all that a seat believes is true."""
    players, kinds = setup.players, len(setup.game.kind_names)
    hands = games["hands"][:, :players]
    discard = counts(games["discard"], games["discard_size"], kinds)
    loose = counts(games["deck"], games["deck_size"], kinds) + counts(
        games["offer"], games["offer_size"], kinds
    )
    assert (hands >= 0).all()
    assert (hands.sum(axis=1) + discard + loose == setup.copies).all()
    assert (discard == games["discard_counts"]).all()
    assert (hands.sum(axis=2) == games["hand_sizes"][:, :players]).all()
    waiting = np.arange(players) != games["turn_seat"][:, None]
    assert (games["hand_sizes"][:, :players][waiting] <= setup.hand_limit).all()
    assert (games["legal_count"][games["status"] == 0] >= 2).all()
    widths = np.ceil(np.log2(setup.copies + 1)).astype(int)
    starts = widths.cumsum() - widths
    known = games["known_hands"][:, :players, :players, None] >> starts & (2**widths - 1)
    assert (known <= hands[:, None]).all(), "a seat believes in a card that is not there"
    assert (games["known_deck"] <= games["deck_size"][:, None]).all()
    if setup.game.name == "labors":
        _check_labors(games, scores)
        assert (games["revealed_count"] <= setup.rules["revealed_labors"]).all()
    elif setup.game.name == "brothers":
        _check_brothers(players, games, setup.rules["favorites"])


def _check_labors(games, scores):
    hidden = counts(games["labor_deck"], games["labor_deck_size"], 12)
    assert (
        hidden + counts(games["revealed"], games["revealed_count"], 12) + games["done"] == 1
    ).all()
    adventures = counts(games["adventure_deck"], games["adventure_deck_size"], len(labors.QUESTS))
    assert (adventures <= 1).all()
    earned = games["done"] @ labors.POINTS[:12] + 52 - adventures @ labors.POINTS
    assert not scores or (games["points"].sum(axis=1) == earned).all()


def _check_brothers(players, games, favorites_each):
    piles = (
        ("fate", "fate_size"),
        ("fate_discard", "fate_discard_size"),
        ("active", "active_count"),
    )
    assert (
        sum(counts(games[pile], games[size], 12) for pile, size in piles) + games["dead"] == 1
    ).all()
    for pile, size in piles:  # `whole_set` relies on the zeros
        assert not games[pile][np.arange(games[pile].shape[1]) >= games[size][:, None]].any()
    assert (games["living"] == 12 - games["dead"].sum(axis=1)).all()
    favorites = unpacked(games["favorites"][:, :players], 12, 2)
    assert (favorites.sum(axis=2) == favorites_each).all()
    assert (favorites.sum(axis=1) + games["undealt"] + games["abandoned"] == 3).all()
    assert (games["abandoned"] >= games["set_aside"]).all()
    started_dead = (12 - games["brother_count"]) * games["living_favorites"]
    assert (games["set_aside"].sum(axis=1) == 3 * started_dead).all()
    known = unpacked(games["known_favorites"][:, :players, :players], 12, 2)
    assert (known <= favorites[:, None]).all(), "a seat believes in a Favorite that is not there"
    assert (games["known_fate"] <= games["fate_size"][:, None]).all()
