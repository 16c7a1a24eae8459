import numpy as np
import pytest

from twelve.evaluation.matches import evaluate
from twelve.evaluation.statistics.elo import fit_ratings
from twelve.evaluation.statistics.intervals import interquartile_mean, paired_difference, win_rate

TRIALS = 1000


def simulate(random, rate, deals, rotations, luck):
    """Mean rewards by deal. With probability `luck`, the deal decides all its games alike."""
    alone = random.binomial(rotations, rate, (TRIALS, deals)) / rotations
    return np.where(
        random.random((TRIALS, deals)) < luck, random.random((TRIALS, deals)) < rate, alone
    )


def coverage(estimates, truth):
    return np.mean([estimate.low <= truth <= estimate.high for estimate in estimates])


@pytest.mark.parametrize("rate", [0.002, 0.01, 0.1, 0.5, 0.9, 0.99, 0.998])
@pytest.mark.parametrize(
    ("deals", "rotations", "luck"), [(50, 2, 0.0), (500, 2, 0.5), (500, 4, 0.0), (500, 4, 1.0)]
)
def test_win_rate_intervals_cover_about_95_percent(rate, deals, rotations, luck):
    found = coverage(
        map(win_rate, simulate(np.random.default_rng(0), rate, deals, rotations, luck)), rate
    )
    is_rare = min(rate, 1 - rate) * deals < 50  # few events leave only coarse choices of coverage
    assert 0.93 <= found <= (1 if is_rare else 0.975)


def test_intervals_over_games_would_not():
    by_deal = simulate(np.random.default_rng(0), 0.5, 500, 4, 1.0)
    assert coverage((win_rate(deals.repeat(4)) for deals in by_deal), 0.5) < 0.75


def test_intervals_cover_on_real_games():
    """Greedy against itself wins half by symmetry. Each block of 100 deals is one trial."""
    by_deal = evaluate("labors", "greedy", "greedy", games=30_000, labors=2).by_deal[:, 0]
    assert coverage(map(win_rate, by_deal.reshape(-1, 100)), 0.5) >= 0.93


@pytest.mark.parametrize(("first", "second"), [(0.5, 0.5), (0.7, 0.6), (0.995, 0.99)])
def test_paired_differences_cover(first, second):
    random = np.random.default_rng(0)
    deal = random.random((TRIALS, 400))
    other = np.where(random.random(deal.shape) < 0.5, deal, random.random(deal.shape))
    found = coverage(
        map(paired_difference, 1.0 * (deal < first), 1.0 * (other < second)), first - second
    )
    assert 0.935 <= found <= (1 if first > 0.99 else 0.975)


def test_the_interquartile_mean_ignores_outliers():
    assert interquartile_mean(np.array([0.0, 0.6, 0.7, 0.8])).value == pytest.approx(0.65)


def test_ratings_recover_known_odds_and_stay_finite():
    ratings = fit_ratings(np.array([[0, 1e6, 1e7], [1e5, 0, 1e6], [1e5, 1e5, 0]]))
    assert ratings == pytest.approx([400, 0, -400], abs=0.1)
    assert np.isfinite(fit_ratings(np.array([[0, 1e6, 1e6], [0, 0, 1e6], [0, 0, 0]]))).all()


def test_every_deal_is_played_in_every_rotation():
    replays = []
    match = evaluate(
        "brothers", "hoarder", "greedy", "random", players=3, games=5, on_replay=replays.append
    )
    assert (match.games, match.names) == (6, ["hoarder", "greedy", "random"])
    assert (
        len({replay.start for replay in replays[:3]})
        == 1
        != len({replay.start for replay in replays})
    )
    assert [replay.agents.index("hoarder") for replay in replays] == [0, 1, 2] * 2
    wins = [replay.env().rewards[f"player_{replay.agents.index('hoarder')}"] for replay in replays]
    assert np.mean(wins) == pytest.approx(match.win_rate().value)
    assert (
        evaluate("brothers", "hoarder", "greedy", "random", players=3, games=5).to_json()
        == match.to_json()
    )


def test_unusual_endings_are_counted_apart():
    cut = evaluate("labors", "greedy", "greedy", games=40, max_turns=1)
    assert (cut.games, cut.truncated, cut.no_winner, cut.win_rate().value) == (40, 40, 0, 0)
    loose = evaluate("brothers", "random", "random", games=400)
    assert loose.shared_wins > 50 and loose.no_winner > 30 and loose.truncated == 0
