"""Whether A is better than B: over seeds, and when a match stops on its own result."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import CHAMPIONS
from matplotlib.figure import Figure
from scipy import stats

import twelve
from twelve import plots
from twelve.evaluation.comparisons import compare
from twelve.evaluation.matches import _deals_to_check_at
from twelve.evaluation.statistics.intervals import anytime_mean, win_rate

# The true win rates of two methods' runs.
METHODS = {
    "alike": lambda random, n: (np.full(n, 0.6), np.full(n, 0.59)),
    "bells": lambda random, n: (random.normal(0.6, 0.05, n), random.normal(0.55, 0.02, n)),
    "skewed": lambda random, n: (0.8 * random.beta(15, 1, n), random.normal(0.75, 0.01, n)),
    "some fail": lambda random, n: (
        random.normal(0.7, 0.02, n) - 0.5 * (random.random(n) < 0.15),
        random.normal(0.62, 0.02, n),
    ),
}


def wins(random, rates, deals):
    """Half of the deals treat every run alike."""
    throws = random.random((len(rates), deals))
    throws[:, ::2] = throws[:1, ::2]
    return 1.0 * (throws < rates[:, None])


def coverage(estimates, truth):
    return np.mean([each.low <= truth <= each.high for each in estimates])


@pytest.mark.parametrize(("seeds", "deals"), [(2, 500), (3, 20), (5, 500), (10, 2000)])
@pytest.mark.parametrize("methods", METHODS.values(), ids=METHODS)
def test_differences_between_methods_cover_from_two_seeds(methods, seeds, deals):
    random, found = np.random.default_rng(0), []
    first, second = methods(random, 100_000)
    for _ in range(100):
        runs = wins(random, np.concatenate(methods(random, seeds)), deals)
        found.append(compare(runs[:seeds], runs[seeds:], ("a", "b")))
    gap = stats.trim_mean(first, 0.25) - stats.trim_mean(second, 0.25)
    assert coverage([each.difference for each in found], gap) >= 0.93
    chances = [each.probability_of_improvement for each in found]
    assert coverage(chances, np.mean(first > second)) >= 0.93


@pytest.mark.parametrize("seeds", [2, 3, 5, 10])
@pytest.mark.parametrize("method", ["bells", "skewed", "some fail"])
def test_a_learning_curves_band_covers(method, seeds):
    random, steps = np.random.default_rng(0), np.arange(200)
    truth = stats.trim_mean(METHODS[method](random, 100_000)[0], 0.25)
    rows = [
        {"config": "a", "run": "a", "seed": seed, "step": step, "win_rate": rate}
        for step in steps
        for seed, rate in enumerate(METHODS[method](random, seeds)[0])
    ]
    (band,) = plots.learning_curve(pd.DataFrame(rows), axes=Figure().subplots()).collections
    held = band.get_paths()[0].contains_points([(step, truth) for step in steps[1:-1]])
    assert held.mean() >= 0.93


@pytest.mark.parametrize(
    ("first", "second", "deals", "verdict"),
    [
        (
            [0.70, 0.72, 0.69, 0.71, 0.70],
            [0.60, 0.61, 0.59, 0.62, 0.60],
            2000,
            "a is better than b",
        ),
        ([0.5], [0.60, 0.61, 0.59, 0.62, 0.60], 2000, "b is better than a"),
        ([0.50, 0.70, 0.60], [0.65, 0.45, 0.60], 2000, "more seeds would help"),
        ([0.61] * 8, [0.60] * 8, 20, "more games would help"),
    ],
)
def test_the_verdict_says_who_is_better_or_what_would_help(first, second, deals, verdict):
    for seed in range(5):
        random = np.random.default_rng(seed)
        luck = random.uniform(-0.25, 0.25, (2, deals))
        runs = [np.add.outer(rates, own) for rates, own in zip((first, second), luck, strict=True)]
        assert verdict in compare(*runs, ("a", "b")).verdict


def looks(deals):
    return [look for look, _ in zip(_deals_to_check_at(deals), range(60), strict=False)]


@pytest.mark.parametrize("chances", [(0.5, 0, 0.5), (0.02, 0.9, 0.08), (0.3, 0.3, 0.4)])
def test_a_confidence_sequence_holds_at_every_look_at_once(chances):
    random, truth, held = np.random.default_rng(0), chances[2] - chances[0], []
    for _ in range(100):
        gaps = random.choice([-1.0, 0.0, 1.0], 1000, p=chances)
        seen = (anytime_mean(gaps[:deals], -1, 1) for deals in looks(1000)[::4])
        held.append(coverage(seen, truth) == 1)
    assert np.mean(held) >= 0.93


@pytest.mark.parametrize(("rate", "precision"), [(0.5, 0.1), (0.1, 0.06), (0.98, 0.05)])
def test_an_interval_covers_when_it_is_played_to_a_precision(rate, precision):
    random, found = np.random.default_rng(0), []
    for _ in range(300):
        won = 1.0 * (random.random(1000) < rate)
        seen = (win_rate(won[:deals]) for deals in looks(1000))
        found.append(next(each for each in seen if each.high - each.low <= 2 * precision))
    assert coverage(found, rate) >= 0.93


def test_a_match_stops_at_its_precision_or_its_cap(command):
    line = "evaluate brothers hoarder greedy --precision 0.04 --workers 1"
    report = json.loads(command(line, "--json", "--out", "out"))
    assert 0.07 < report["results"][0]["high"] - report["results"][0]["low"] <= 0.08
    assert json.loads(command(line, "--json", "--out", "out")) == report
    assert "40 games" in (text := command(line, "--games", 40)) and "ran out" in text


@pytest.mark.parametrize("seed", range(3))
def test_the_champion_is_told_from_greedy_within_800_games(seed):
    terms = {"compare": "greedy", "until_decided": True, "seed": seed}
    match = twelve.evaluate("brothers", "champion-v2", "greedy", **terms)
    assert match.games <= 800 and match.comparison.verdict.startswith("champion-v2 is better")
    assert match.to_frame().loc["greedy", "difference_low"] > 0


def test_where_a_match_stops_does_not_depend_on_the_workers():
    terms = {"compare": "greedy", "until_decided": True, "brothers": 3}
    replays = []
    one, two = (
        twelve.evaluate("brothers", "own_agents:Careless", "greedy", **terms | more)
        for more in ({"workers": 1, "on_replay": replays.append}, {"workers": 2})
    )
    assert one.to_json() == two.to_json() and one.comparison.decided and len(replays) == one.games


def test_equal_agents_are_given_up_on():
    terms = {"compare": "greedy", "until_decided": True, "brothers": 2}
    found = twelve.evaluate("brothers", "greedy", "greedy", **terms).comparison
    assert not found.decided and found.difference.high <= 0.005


def seeds(folder, *policies):
    for seed, policy in enumerate(policies):
        (shutil.copytree(CHAMPIONS / policy, Path(folder, f"seed-{seed}")) / "results.json").touch()
    Path(folder, "seeds.json").touch()


def test_folders_of_seeds_are_compared_as_a_tournaments_groups_are(command):
    seeds("a", "labors-2", "labors-4", "labors-2")
    seeds("b", "labors-4", "labors-4")
    line = "evaluate labors a greedy --compare b --games 20 --set labors=2 --workers 1"
    report = json.loads(command(line, "--json"))
    own, other = report["results"][0], report["comparison"]
    assert own["win_rate"] == pytest.approx(np.mean([run["win_rate"] for run in own["seeds"]]))
    assert other["difference"]["value"] == pytest.approx(own["win_rate"] - other["win_rate"])
    assert other["verdict"] in command(line)
    config = {"game": "labors", "agents": ["a", "b"], "games": 20, "options": {"labors": 2}}
    standings = twelve.run_tournament(config, "cup", 1, show_progress=False)
    row = standings.comparisons().loc["a", "b"]
    assert row["difference_low"] == pytest.approx(other["difference"]["low"])
    assert row["probability_high"] == pytest.approx(other["probability_of_improvement"]["high"])
    assert row["verdict"] in str(standings)
    match = twelve.evaluate("labors", "greedy", "greedy", compare=Path("b"), games=2, labors=1)
    assert match.runs_frame()["agent"].tolist() == ["greedy", "b/seed-0", "b/seed-1"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("greedy greedy --until-decided", "needs an agent to compare"),
        ("greedy greedy --precision 0", "precision must be"),
        ("greedy greedy --precision nan", "precision must be"),
        ("runs/a greedy --precision 0.1", "differences between training seeds"),
        ("runs greedy", "nor a folder of two or more seeds"),
        ("runs/lone greedy", "such as runs/lone/seed-0"),
    ],
)
def test_a_question_that_has_no_answer_is_refused(words, message, command):
    seeds("runs/a", "labors-2", "labors-4")
    seeds("runs/lone", "labors-2")
    command(f"evaluate labors {words}", fails=message)


def test_a_match_shows_its_result_and_not_its_arrays():
    match = twelve.evaluate("brothers", "greedy", "greedy", compare="random", games=400)
    assert f"greedy wins {match.win_rate()} in 400 games" in repr(match)
    assert match.comparison.verdict in repr(match) and "array" not in repr(match)


@pytest.mark.parametrize("steps", [[100], [100, 200, 300]])
def test_a_learning_curve_keeps_seeds_whose_steps_differ(steps):
    rows = [
        {"config": "c", "run": "r", "seed": seed, "step": step + seed, "win_rate": step / 1000}
        for seed in range(3)
        for step in steps
    ]
    (line,) = plots.learning_curve(pd.DataFrame(rows), axes=Figure().subplots()).lines
    assert list(line.get_xdata()) == steps
    assert line.get_ydata() == pytest.approx(np.divide(steps, 1000), abs=0.002)
