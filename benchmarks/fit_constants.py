"""Fit the constants of agents/labors/prospects.py and outlook.py again, and print both sets.

The constants estimate what a player's position in Labors is worth in points. The target is how much
the player's lead grows from there on, discounted, in two-player games between `greedy` agents.
"""

from typing import Any

import numpy as np
from scipy.optimize import least_squares

import twelve
from twelve.agents.labors import outlook, prospects
from twelve.envs.labors.cards import COPIES, LABOR_COUNT, LOCATION, NEEDS, POINTS, ROUTE
from twelve.envs.labors.state import NextMove

GAMES = 2000
STEPS = 900
SAMPLE_EVERY = 8  # steps
DISCOUNT = 0.99
IS_RARE = COPIES == 4
# A Labor's effort is 2 for each card that the hand lacks, or 3 if that card is rare. So it is never
# 1, and efforts above 10 are too seldom seen to fit.
EFFORTS = [0, *range(2, 11)]
SHIPPED = {
    **{f"LIKELIHOOD[{effort}]": prospects.LIKELIHOOD[effort] for effort in EFFORTS},
    "BEST_SHARE": prospects.BEST_SHARE,
    "ADVENTURE_SHARE": prospects.ADVENTURE_SHARE,
    "ARRIVING": prospects.ARRIVING,
    "NEXT_MOVE, any empty space": outlook.NEXT_MOVE[NextMove.ANY_EMPTY],
    "NEXT_MOVE, two dice": outlook.NEXT_MOVE[NextMove.TWO_DICE],
    "EACH_COPY, rare": outlook.EACH_COPY[IS_RARE][0],
    "EACH_COPY, common": outlook.EACH_COPY[~IS_RARE][0],
    "FIRST_COPY, slope": outlook.FIRST_COPY_SLOPE,
    "FIRST_COPY, offset": outlook.FIRST_COPY_OFFSET,
}


def leads(records: np.ndarray) -> np.ndarray:
    """Return the first player's lead in points in each game record."""
    return records["points"][:, 0].astype(int) - records["points"][:, 1]


def positions(seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Return game records from play, and how much the first player's lead grew after each."""
    batch = twelve.batch("labors", GAMES, seed=seed, reward="shaped")
    greedy = twelve.agent("greedy", "labors", seed=seed)
    batch.reset()
    records = []
    masks = []  # For each sample, which games it holds.
    gains = []
    is_first_game = np.ones(GAMES, bool)  # The batch restarts its games, and we ignore those.
    for index in range(STEPS):
        if index % SAMPLE_EVERY == 0:
            records.append(batch.games[is_first_game].copy())
            masks.append(is_first_game.copy())
        lead_before = leads(batch.games)
        step = batch.step(greedy.act(batch))
        is_first_game &= ~(step.terminated | step.truncated)
        gains.append((leads(batch.games) - lead_before) * is_first_game)
    for index in reversed(range(STEPS - 1)):
        gains[index] = gains[index] + DISCOUNT * gains[index + 1]
    targets = [gains[sample * SAMPLE_EVERY][mask] for sample, mask in enumerate(masks)]
    return np.concatenate(records), np.concatenate(targets)


def seat_features(records: np.ndarray, seat: int) -> dict[str, Any]:
    """Return the arrays from which `worth` estimates one player's position in each record."""
    hand = records["hands"][:, seat]
    next_move = records["next_moves"][:, seat]

    labors = records["revealed"].clip(0)
    is_revealed = np.arange(labors.shape[1]) < records["revealed_count"][:, None]
    lacking = NEEDS[labors] * (hand == 0)[:, None]
    effort = (lacking * (2 + IS_RARE)).sum(axis=2)
    route_ends_there = ROUTE[records["spaces"][:, seat], None] == LOCATION[labors]
    travels_there = (next_move == NextMove.TRAVEL)[:, None] & route_ends_there
    moves_freely = next_move == NextMove.ANY_EMPTY

    adventures_left = records["adventure_deck_size"]
    adventure = records["adventure_deck"][np.arange(len(records)), adventures_left - 1]
    can_pay = (NEEDS[adventure] * (hand == 0)).sum(axis=1) == 0

    linear = [  # in the order of the last six constants in SHIPPED
        moves_freely,
        next_move == NextMove.TWO_DICE,
        hand[:, IS_RARE].sum(axis=1),
        hand[:, ~IS_RARE].sum(axis=1),
        (hand > 0) @ NEEDS[LABOR_COUNT:].mean(axis=0),
        (hand > 0).sum(axis=1),
    ]
    return {
        "points": POINTS[labors] * is_revealed,
        "effort": effort,
        "is_arriving": (effort == 0) & (travels_there | moves_freely[:, None]),
        "adventure": POINTS[adventure] * can_pay * (adventures_left > 0),
        "linear": np.stack(linear, axis=1),
    }


def worth(constants: np.ndarray, features: dict[str, Any]) -> np.ndarray:
    """Return the estimate that outlook.py makes, without the points already scored."""
    likelihood = prospects.LIKELIHOOD.copy()
    likelihood[EFFORTS] = constants[: len(EFFORTS)]
    best_share, adventure_share, arriving, *weights = constants[len(EFFORTS) :]
    chances = likelihood[features["effort"]] + arriving * features["is_arriving"]
    expected = features["points"] * chances
    labors = best_share * expected.max(axis=1) + (1 - best_share) * expected.sum(axis=1)
    return labors + adventure_share * features["adventure"] + features["linear"] @ weights


def errors(constants: np.ndarray, seats: list[dict[str, Any]], gains: np.ndarray) -> np.ndarray:
    """Return the predicted growth of the first player's lead, minus the true one."""
    return worth(constants, seats[0]) - worth(constants, seats[1]) - gains


def dataset(seed: int) -> tuple[list[dict[str, Any]], np.ndarray]:
    """Return both players' features, and the targets."""
    records, gains = positions(seed)
    return [seat_features(records, seat) for seat in (0, 1)], gains


if __name__ == "__main__":
    shipped = np.array(list(SHIPPED.values()))
    fitted = least_squares(errors, shipped, args=dataset(seed=0), max_nfev=8).x
    print("| Constant | Shipped | Fitted |\n|---|---|---|")
    for name, old, new in zip(SHIPPED, shipped, fitted, strict=True):
        print(f"| {name} | {old:.3f} | {new:.3f} |")

    test_seats, test_gains = dataset(seed=1)
    explained = [
        1 - errors(constants, test_seats, test_gains).var() / test_gains.var()
        for constants in (shipped, fitted)
    ]
    print("| Variance explained in fresh games | {:.3f} | {:.3f} |".format(*explained))
