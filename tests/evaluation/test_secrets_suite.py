"""The suite "secrets" is frozen, and its scores and bits mean what they say."""

import json

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy import stats

import twelve
from twelve import plots
from twelve.agents.arena.belief_scores import bits_gained
from twelve.agents.brothers import reader, reader_fitting
from twelve.agents.identity import digest
from twelve.agents.specs.spec import AgentSpec
from twelve.envs.options import Setup
from twelve.evaluation import hunting
from twelve.evaluation.benchmark.suite import SecretsScenario, opponent, suite_of
from twelve.evaluation.statistics.intervals import mean_over_deals
from twelve.support.execution import Execution

SUITE = suite_of("brothers", "secrets")
# A change to any of these needs a new version of the suite, beside this one.
PINNED = ["c2d7db1adc2519f2", "dccb54556b1e5706", "37830e2a6dd251ac"]


@pytest.fixture
def short_rounds(monkeypatch):
    monkeypatch.setattr(hunting, "GAMES_PER_ROUND", 120)
    monkeypatch.setattr(hunting, "_INTERIM_STEPS", 20)
    monkeypatch.setattr(hunting, "FINAL_STEPS", 60)


def test_the_scenarios_opponents_and_hunters_are_frozen():
    fields = [opponent(scenario.fields[0][0]) for scenario in SUITE.reading.values()]
    identities = [twelve.agent(field, "brothers").identity() for field in fields]
    setup = SUITE.setup(SUITE.hiding["hunted"])
    hunter = hunting.hunter_with(reader.unfitted())
    played = hunting.hunt(AgentSpec("greedy", setup), hunter, 4, SUITE.seed, Execution())
    examples = hunting.examples_in(setup, played)
    sizes = [hunting.ROUNDS, hunting.GAMES_PER_ROUND, hunting.MOMENTS_PER_GAME]
    hunters = digest(*sizes, hunting.FINAL_STEPS, reader.shapes(), examples.features.round(2))
    assert [digest(SUITE.model_dump_json()), digest(*identities), hunters] == PINNED


def test_all_scenarios_are_at_one_table_and_close_ends_are_refused():
    assert all(scenario.options == {"favorites": 2} for scenario in SUITE.scenarios.values())
    with pytest.raises(ValueError, match="12 apart"):
        SecretsScenario(tests="", fields=[["greedy"]], scale=(0.3, 0.41))


def test_the_references_are_on_the_suites_scale():
    references = twelve.Benchmark.of_references("brothers", "secrets").references
    for result in references:
        for name, found in result["scenarios"].items():
            zero, one = SUITE.scenarios[name].scale
            score = (found["win_rate"]["value"] - zero) / (one - zero)
            assert found["score"]["value"] == pytest.approx(score, abs=1e-4)
    (unread,) = (result for result in references if result["agent"] == "selfplay")
    assert unread["hiding"]["value"] == pytest.approx(0, abs=1e-3)


def test_a_result_is_scaled_stored_and_shown_among_the_references(command, short_rounds):
    line = "benchmark brothers champion-v1 random --suite secrets --games 120 --workers 1 --out out"
    document = json.loads(command(line, "--json"))
    champion, random = document["results"]
    scores = []
    for name, scenario in SUITE.reading.items():
        field = opponent(scenario.fields[0][0])
        match = twelve.evaluate(
            "brothers", "random", field, games=120, seed=SUITE.seed, favorites=2
        )
        assert random["scenarios"][name]["win_rate"] == pytest.approx(match.win_rate()._asdict())
        scores.append((match.win_rate().value - scenario.scale[0]) / np.ptp(scenario.scale))
    assert random["reading"]["value"] == pytest.approx(np.mean(scores))
    assert random["bits_leaked"]["value"] < 0.1 < 1 < champion["bits_leaked"]["low"]
    assert champion["bits_inferred"] is None and not champion["is_standard"]
    assert [each["part"] for each in document["comparisons"]] == ["reading", "hiding"]

    stored = twelve.Benchmark.load("out")
    assert stored.score("random", part="hiding")._asdict() == random["hiding"]
    assert "> random" in str(stored) and "  selfplay" in str(stored)
    assert stored.table()["reading"].is_monotonic_decreasing
    axes = plots.benchmark(stored, Figure().subplots(), part="hiding")
    assert len(axes.get_yticks()) == stored.table()["hiding"].count()
    with pytest.raises(twelve.TwelveError, match='part="reading" or part="hiding"'):
        stored.score()
    command("benchmark brothers greedy --out out", fails="suite was 'brothers-secrets-v1'")


class Counted(twelve.Agent):
    """Plays as `greedy` does, and counts its decisions."""

    calls = 0

    def identity(self):
        return "counted"

    def choose(self, decisions):
        Counted.calls += 1
        decisions.note(0, calls=1)
        return twelve.agent("greedy", "brothers").act(decisions)


def test_a_folder_plays_nothing_twice_and_counts_the_hunters_rounds(
    tmp_path, short_rounds, monkeypatch
):
    monkeypatch.setattr(hunting, "GAMES_PER_ROUND", 4)
    first = twelve.run_benchmark("brothers", Counted, suite="secrets", games=4, folder=tmp_path)
    calls = Counted.calls
    monkeypatch.delattr(reader_fitting, "fitted")  # The readers are stored too.
    again = twelve.run_benchmark("brothers", Counted, suite="secrets", games=4, folder=tmp_path)
    assert again.results == first.results and first.results[0]["hiding"] is not None
    assert first.results[0]["counts"] == {"calls": calls} and Counted.calls == calls


def test_too_few_games_give_no_hiding_score_and_the_report_says_so():
    found = twelve.run_benchmark("brothers", "champion-v2", suite="secrets", games=16)
    (result,) = found.results
    assert result["hiding"] is None and result["bits_leaked"] is None and "counts" not in result
    assert "too few games" in str(found) and "It played 16 of 6000 games" in str(found)
    assert 1 < result["bits_inferred"]["value"] < 4
    with pytest.raises(twelve.TwelveError, match="no hiding score"):
        found.score(part="hiding")


class Believer(twelve.Agent):
    """Plays as `greedy` does, with beliefs that are the truth or that only count cards."""

    games_at_once = 8

    def __init__(self, cheats):
        self.cheats = cheats

    def choose(self, decisions):
        beliefs = []
        for index in range(len(decisions)):
            view = decisions.view(index)
            names = list(view["attacks"][0])
            if self.cheats:
                game = decisions._games[decisions._rows[index]]
                tallies = np.roll(game["favorites"][:4], -game["seat"])[1:]
                beliefs.append(tallies[:, None] >> 2 * np.arange(12) & 3 > 0)
                continue
            located = [*view["abandoned"], *(n for seat in view["known_favorites"] for n in seat)]
            copies = np.array([3 - located.count(name) for name in names])
            rows = []
            for known in view["known_favorites"][1:]:
                unseen = stats.hypergeom.sf(0, copies.sum(), copies, 2 - len(known))
                rows.append(np.maximum(unseen, np.isin(names, known)))
            beliefs.append(rows)
        actions = twelve.agent("greedy", "brothers").act(decisions)
        return twelve.Choice(actions, beliefs=np.array(beliefs, float))


def test_counting_cards_infers_no_bits_and_knowing_infers_them_all():
    found = twelve.run_benchmark(
        "brothers", Believer(False), Believer(True), suite="secrets", games=4
    )
    counting, knowing = (result["bits_inferred"]["value"] for result in found.results)
    assert counting == pytest.approx(0, abs=1e-4) and 5 < knowing < 8


def test_a_wrong_certainty_costs_ten_bits_at_most():
    gains = bits_gained(np.array([0.0, 1.0, 0.5]), np.full(3, 0.25), np.ones(3, bool))
    assert gains == pytest.approx([np.log2(0.001 / 0.25), np.log2(0.999 / 0.25), 1])


@pytest.mark.parametrize("seeds", [1, 3])
def test_the_interval_of_the_bits_covers(seeds):
    random = np.random.default_rng(0)
    estimates = [
        mean_over_deals(2 + random.normal(size=(seeds, 50)) + random.normal(size=50), 120)
        for _ in range(200)
    ]
    assert np.mean([low < 2 < high for _, low, high in estimates]) >= 0.91


def test_examples_are_the_moments_of_the_recorded_games():
    setup = Setup("brothers", players=3, favorites=1)
    hunter = hunting.hunter_with(reader.unfitted())
    (played,) = hunting.hunt(AgentSpec("greedy", setup), hunter, 6, 0, Execution())
    examples = hunting.examples_in(setup, [played])
    for game, actions in enumerate(played.actions):
        env = twelve.env("brothers", 3, favorites=1)
        env.reset(seed=int(played.seeds.flat[game]))
        for action in actions[: int(len(actions) * 15.5 / 16)]:
            env.step(action)
        view = env.view(f"player_{game % 3}")
        last = examples.take([16 * game + 15])
        held = last.is_held[:, 0].nonzero()[0]
        assert [list(view["attacks"][0])[brother] for brother in held] == view["favorites"]
        assert last.features[:, 0, 5] ** 2 == pytest.approx(list(view["attacks"][0].values()))


def test_a_fitted_hunter_repeats_and_plays_on_workers(short_rounds):
    first, second = (twelve.fit_hunter("greedy", seed=1, favorites=2) for _ in range(2))
    assert first.identity() == second.identity()
    match = twelve.evaluate("brothers", "greedy", first, games=200, favorites=2, workers=2)
    assert match.win_rate().high < 0.2


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("labors greedy --suite secrets", "labors has no benchmark suite 'secrets'"),
        ("brothers greedy --suite secret", "unknown suite 'secret'"),
        ("brothers greedy --suite secrets --transfer", "no transfer scenarios"),
    ],
)
def test_bad_requests_name_their_cause(command, line, message):
    command(f"benchmark {line}", fails=message)
