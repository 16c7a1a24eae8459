"""Fits the constants of agents/labors/prospects.py and outlook.py, beside the shipped ones.

They say what a seat's position is worth in points. The target is how much its lead grows from
there on, discounted, in two-player games between `greedy` agents.
"""

from typing import Any

import numpy as np
from scipy.optimize import least_squares

import twelve
from twelve.agents.labors import outlook, prospects
from twelve.envs.labors.cards import COPIES, LABOR_COUNT, LOCATION, NEEDS, POINTS, ROUTE
from twelve.envs.labors.state import NextMove

GAMES, STEPS, EVERY, DISCOUNT = 2000, 900, 8, 0.99
IS_RARE = COPIES == 4
EFFORTS = [0, *range(2, 11)]  # no hand lacks half a card, and larger efforts are too seldom seen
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


def positions(seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Records from each slot's first game, and what seat 0's lead gained after each."""
    games, greedy = (
        twelve.batch("labors", GAMES, seed=seed, reward="shaped"),
        twelve.agent("greedy", "labors", seed=seed),
    )
    games.reset()
    records, gains, is_first = [], [], np.ones(GAMES, bool)
    for index in range(STEPS):
        if index % EVERY == 0:
            records.append((games.games[is_first].copy(), is_first.copy()))
        lead = games.games["points"][:, 0].astype(int) - games.games["points"][:, 1]
        step = games.step(greedy.act(games))
        is_first &= ~(step.terminated | step.truncated)
        after = games.games["points"][:, 0].astype(int) - games.games["points"][:, 1]
        gains.append((after - lead) * is_first)
    for index in reversed(range(STEPS - 1)):
        gains[index] = gains[index] + DISCOUNT * gains[index + 1]
    targets = [gains[number * EVERY][kept] for number, (_, kept) in enumerate(records)]
    return np.concatenate([each for each, _ in records]), np.concatenate(targets)


def facts(records: np.ndarray, seat: int) -> dict[str, Any]:
    hand, how = records["hands"][:, seat], records["next_moves"][:, seat]
    labors = records["revealed"].clip(0)
    points = POINTS[labors] * (np.arange(labors.shape[1]) < records["revealed_count"][:, None])
    lacking = NEEDS[labors] * (hand == 0)[:, None]
    effort = (lacking * (2 + IS_RARE)).sum(axis=2)
    is_bound = (how == NextMove.TRAVEL)[:, None] & (
        ROUTE[records["spaces"][:, seat], None] == LOCATION[labors]
    )
    left = records["adventure_deck_size"]
    quest = records["adventure_deck"][np.arange(len(records)), left - 1]
    can_pay = (NEEDS[quest] * (hand == 0)).sum(axis=1) == 0
    plain = [
        how == NextMove.ANY_EMPTY,
        how == NextMove.TWO_DICE,
        hand[:, IS_RARE].sum(axis=1),
        hand[:, ~IS_RARE].sum(axis=1),
        (hand > 0) @ NEEDS[LABOR_COUNT:].mean(axis=0),
        (hand > 0).sum(axis=1),
    ]
    return {
        "points": points,
        "effort": effort,
        "is_arriving": (effort == 0) & (is_bound | (how == NextMove.ANY_EMPTY)[:, None]),
        "adventure": POINTS[quest] * can_pay * (left > 0),
        "plain": np.stack(plain, axis=1),
    }


def worth(constants: np.ndarray, seat: dict[str, Any]) -> np.ndarray:
    """As `outlook._position_worth`, less the points already scored."""
    likelihood = prospects.LIKELIHOOD.copy()
    likelihood[EFFORTS] = constants[: len(EFFORTS)]
    best_share, adventure_share, arriving, *weights = constants[len(EFFORTS) :]
    expected = seat["points"] * (likelihood[seat["effort"]] + arriving * seat["is_arriving"])
    labors = best_share * expected.max(axis=1) + (1 - best_share) * expected.sum(axis=1)
    return labors + adventure_share * seat["adventure"] + seat["plain"] @ weights


def errors(constants: np.ndarray, seats: list[dict[str, Any]], gains: np.ndarray) -> np.ndarray:
    return worth(constants, seats[0]) - worth(constants, seats[1]) - gains


if __name__ == "__main__":
    fitting, fresh = (
        ([facts(records, seat) for seat in (0, 1)], gains)
        for records, gains in map(positions, (0, 1))
    )
    shipped = np.array(list(SHIPPED.values()))
    fitted = least_squares(errors, shipped, args=fitting, max_nfev=8).x
    print("| Constant | Shipped | Fitted |\n|---|---|---|")
    for name, old, new in zip(SHIPPED, shipped, fitted, strict=True):
        print(f"| {name} | {old:.3f} | {new:.3f} |")
    explained = (1 - errors(each, *fresh).var() / fresh[1].var() for each in (shipped, fitted))
    print("| Variance explained in fresh games | {:.3f} | {:.3f} |".format(*explained))
