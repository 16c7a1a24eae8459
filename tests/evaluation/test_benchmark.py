"""The suites are frozen, and a score means what it says."""

import json

import numpy as np
import pytest
from matplotlib.figure import Figure

import twelve
from twelve import plots
from twelve.agents.identity import digest
from twelve.analysis import record_games
from twelve.evaluation.benchmark.scores import MeanScore, worst_case
from twelve.evaluation.benchmark.suite import Scenario, opponent, suite_of

GAMES = pytest.mark.parametrize("game", ["labors", "brothers"])
# A change to any of these needs a new version of the suite, beside this one.
PINNED = {
    "labors": ["95c258afbefb57d8", "0193f74128aa9285", "186feafadbbc78eb"],
    "brothers": ["a7d7affd77045118", "9bfaf8126a09da0f", "d5f9735fe9b5b35d"],
}


@GAMES
def test_the_scenarios_opponents_and_deals_are_frozen(game):
    suite, identities, games = suite_of(game), [], []
    for scenario in (suite.core | suite.transfer).values():
        for field in scenario.fields:
            agents = list(map(opponent, field))
            players = scenario.options.get("players")
            identities += [twelve.agent(each, game, players).identity() for each in agents]
            terms = {"games": 1, "seed": suite.seed, "max_turns": 40, **scenario.options}
            first = record_games(game, "greedy", *agents, **terms)[0]
            games += [first.start, bytes(first.actions)]
    assert [digest(suite.model_dump_json()), digest(*identities), digest(*games)] == PINNED[game]


@GAMES
def test_the_scale_is_that_of_the_stored_references(game):
    found = twelve.Benchmark.of_references(game)
    references = {each["agent"]: each for each in found.references}
    for name, scenario in (found.suite.core | found.suite.transfer).items():
        ends = (references[each]["scenarios"][name] for each in ("random", "champion-v2"))
        assert [end["win_rate"]["value"] for end in ends] == pytest.approx(scenario.scale, abs=1e-6)
        assert scenario.scale[1] - scenario.scale[0] >= 0.2
    assert references["champion-v2"]["score"] == pytest.approx(1, abs=1e-5)
    assert references["champion-v2"]["transfer"]["value"] == pytest.approx(1, abs=1e-5)
    assert all(len(each["seeds"]) in (1, 5) for each in found.references)


def test_a_stored_reference_is_what_the_suite_gives_today():
    suite = suite_of("brothers")
    match = twelve.evaluate(
        "brothers", "random", opponent("reader"), games=suite.games, seed=suite.seed
    )
    assert match.win_rate().value == pytest.approx(suite.core["reader"].scale[0], abs=0.003)


def test_a_scenario_whose_ends_lie_close_is_refused():
    with pytest.raises(ValueError, match="apart"):
        Scenario(tests="", fields=[["greedy"]], scale=(0.3, 0.45))


def test_a_result_is_scaled_compared_stored_and_shown_among_the_references(command):
    line = "benchmark brothers greedy random --games 8 --workers 1 --out out"
    document, suite = json.loads(command(line, "--json")), suite_of("brothers")
    greedy, random = document["results"]
    for name, scenario in suite.core.items():
        agents = map(opponent, scenario.fields[0])
        rate = twelve.evaluate("brothers", "greedy", *agents, games=8, seed=suite.seed).win_rate()
        assert greedy["scenarios"][name]["win_rate"] == pytest.approx(rate._asdict())
        scaled = (rate.value - scenario.scale[0]) / np.ptp(scenario.scale)
        assert greedy["scenarios"][name]["score"]["value"] == pytest.approx(scaled)
    scores = [each["score"]["value"] for each in greedy["scenarios"].values()]
    assert (greedy["score"], greedy["worst_case"]["value"]) == pytest.approx(
        (np.mean(scores), min(scores))
    )
    gap = document["comparisons"][0]["difference"]
    assert gap["low"] < gap["value"] == pytest.approx(greedy["score"] - random["score"])
    assert not greedy["is_standard"] and random["effect_on_field"]["high"] > 0
    text = command(line)
    assert "It played 8 of 2000 games" in text and "  champion-v2" in text and "> greedy" in text
    stored = twelve.Benchmark.load("out/benchmark.json")
    assert stored.results == document["results"] and stored.score("random").low == random["low"]
    axes = plots.benchmark(stored, Figure().subplots())
    assert len(axes.get_yticks()) == 2 + len(stored.references)
    assert len(plots.learning_curve(stored.curves(), axes=Figure().subplots()).lines) >= 1
    command("benchmark labors greedy --out out", fails="suite was 'brothers-benchmark-v1'")


def test_a_result_on_a_later_suite_is_not_shown_among_these_references(tmp_path):
    document = json.loads((suite_of("labors").references_folder / "labors-greedy.json").read_text())
    file = tmp_path / "published.json"
    file.write_text(json.dumps(document | {"suite": "labors-benchmark-v2"}))
    with pytest.raises(twelve.TwelveError, match="labors-benchmark-v2"):
        twelve.Benchmark.load(file)


def for_four_players(observation, action_mask):
    return (action_mask * (1 + observation.reshape(17, 23).mean())).argmax()


def test_a_scenario_that_an_agent_cannot_play_is_named_and_not_averaged():
    found = twelve.run_benchmark("brothers", for_four_players, "hoarder", transfer=True, games=8)
    narrow, general = found.results
    unplayed = found.scenarios().dropna(subset="cannot_play")
    assert (
        list(unplayed.index) == ["two-players", "eight-players"] and unplayed["score"].isna().all()
    )
    assert narrow["transfer"] is None and "It cannot play two-players: " in str(found)
    transfer = found.scenarios("hoarder").loc[list(found.suite.transfer), "score"]
    assert general["transfer"]["value"] == pytest.approx(transfer.mean())


@pytest.mark.parametrize("seeds", [1, 5])
@pytest.mark.parametrize("rates", [[0.5] * 6, [0.2, 0.5, 0.5, 0.6, 0.7, 0.9]])
def test_the_mean_and_the_worst_case_cover(rates, seeds):
    scenarios = {str(n): Scenario(tests="", fields=[], scale=(0.1, 0.6 + n / 20)) for n in range(6)}
    truths = [
        (rate - 0.1) / np.ptp(each.scale)
        for rate, each in zip(rates, scenarios.values(), strict=True)
    ]
    random, means, worsts = np.random.default_rng(0), [], []
    for _ in range(200 // seeds):
        throws = random.random((6, seeds, 300))
        throws[..., ::4] = throws[:1, :1, ::4]  # some luck is the same in every scenario and run
        wins = {name: 1.0 * (throws[int(name)] < rates[int(name)]) for name in scenarios}
        means.append(MeanScore.of(scenarios, wins).estimate())
        worst = worst_case({n: MeanScore.of({n: scenarios[n]}, wins).estimate() for n in scenarios})
        worsts.append(worst.score)
    assert np.mean([low <= np.mean(truths) <= high for _, low, high in means]) >= 0.93
    assert np.mean([low <= min(truths) <= high for _, low, high in worsts]) >= 0.93
