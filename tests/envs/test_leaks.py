import os
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import leak_proof
import pytest
from helpers import ROOT, TABLES, TESTS, play, played, start, view
from pettingzoo.utils.conversions import turn_based_aec_to_parallel
from scipy import stats

import twelve


@pytest.mark.parametrize(("game", "players"), TABLES)
def test_no_seat_is_given_anything_that_resampling_changes(game, players):
    assert leak_proof.check_positions(game, players, 600, size=40) == 600
    assert leak_proof.check_games(game, players, 0) + leak_proof.check_games(game, players, 1) > 2


@pytest.mark.parametrize("game", ["labors", "brothers"])
@pytest.mark.parametrize("options", [{"open_hands": True}, {"recall": False}, {"recall": "once"}])
def test_nor_under_the_research_options(game, options):
    assert leak_proof.check_positions(game, 3, 400, size=40, **options) == 400


@pytest.mark.parametrize("game", ["labors", "brothers"])
def test_nor_when_seats_see_more_or_less(game):
    sees = ["blind", "all", "usual"]
    assert leak_proof.check_positions(game, 3, 400, size=40, sees=sees) == 400
    assert leak_proof.check_games(game, 3, 1, every=17, sees=sees) > 5


def test_nor_when_only_living_favorites_are_dealt():
    options = {"brothers": 4, "favorites": 3, "living_favorites": True}
    assert leak_proof.check_positions("brothers", 3, 200, size=40, **options) == 200
    assert leak_proof.check_games("brothers", 3, 1, every=10, **options) > 0


@pytest.mark.parametrize("game", ["labors", "brothers"])
def test_a_seats_history_shows_no_card_or_pause_of_another(game):
    assert sum(leak_proof.check_histories(game, 3, seed) for seed in range(6)) >= 4


@pytest.mark.parametrize(
    ("game", "phases"),
    [("labors", {"adventure", "labor"}), ("brothers", {"event", "kill", "save", "fooled_again"})],
)
def test_a_pass_leaves_no_trace_in_any_phase(game, phases):
    tables = [table for table in TABLES if table[0] == game]
    cases = sum(
        (leak_proof.check_passes(*table, seed, 2) for table in tables for seed in (0, 1)), Counter()
    )
    assert set(cases) == phases


@pytest.mark.parametrize(
    ("event", "choice"),
    [("royal_sister", []), ("fortune_teller", []), ("divination", []), ("intrigue", ["opponent:1"]),
     ("spies", ["opponent:1"]), ("subterfuge", ["opponent:1"]), ("change_fate", ["abandon:ivan"]),
     ("conjuration", ["keep"])],
)  # fmt: skip
def test_a_bystander_sees_the_same_whatever_cards_an_event_turns_up(event, choice):
    traces = []
    for seed, kept in enumerate(["save", "kill", "plot"]):
        env = twelve.env("brothers", 3)
        position = {
            "phase": "event",
            "hands": [[event, "kill", "plot"], [kept, "save"], ["save"]],
            "favorites": [["ivan", "robert"], None, ["victor", "victor", "morgan", "charles"]],
            "active": ["charles", "william"],
            "deck": [kept, "conspiracy", "manipulation"],
        }
        env.reset(seed, {"position": position})
        play(env, f"event:{event}", *(name.replace("keep", f"keep:{kept}") for name in choice))
        traces.append(leak_proof.trace(env, "player_2"))
    assert all(trace == traces[0] for trace in traces)


def assert_matches(counts, weights):
    total = sum(weights.values())
    assert set(counts) == set(weights)
    expected = [counts.total() * weights[key] / total for key in counts]
    assert stats.chisquare(list(counts.values()), expected).pvalue > 1e-4


def test_samples_are_uniform_over_the_unknown_cards_of_brothers():
    known = {
        "known_hands": [[[], ["save"]]],
        "known_favorites": [[[], ["ivan"]]],
        "known_deck": [1],
    }
    favorites = [["charles"] * 3 + ["william"], ["ivan"]]
    hands = [["kill", "plot"], ["save", "spies"]]
    env = start(
        "brothers", 2, phase="kill", hands=hands, deck=["mislead"], favorites=favorites, **known
    )
    worlds = [env.resample(seed).position() for seed in range(4000)]
    cards = dict.fromkeys(env.setup.game.kind_names, 1) | dict.fromkeys(
        ["kill", "plot", "save"], 14
    )
    del cards["mislead"]
    assert {world["deck"][0] for world in worlds} == {"mislead"}
    for place in (1, -1):
        assert_matches(Counter(world["deck"][place] for world in worlds), cards)
    assert_matches(Counter(k for w in worlds for k in w["hands"][1]) - Counter(save=4000), cards)
    brothers = dict.fromkeys(view(env)["attacks"][0], 3) | {"william": 2, "ivan": 2}
    del brothers["charles"]
    assert_matches(
        Counter(b for w in worlds for b in w["favorites"][1]) - Counter(ivan=4000), brothers
    )
    assert_matches(
        Counter(world["fate"][0] for world in worlds), dict.fromkeys(worlds[0]["fate"], 1)
    )


def test_samples_are_uniform_over_labors_adventures_and_dice():
    env = start(
        "labors",
        spaces=["thrace", "delphi"],
        phase="draw_or_travel",
        labors=["lion", "hydra", "hind", "boar"],
    )
    worlds = [env.resample(seed) for seed in range(3000)]
    positions, real = [world.position() for world in worlds], env.position()
    assert_matches(Counter(p["labor_deck"][0] for p in positions), {"stables": 1, "birds": 1})
    assert_matches(
        Counter(p["labor_deck"][2] for p in positions), dict.fromkeys(real["labor_deck"][2:], 1)
    )
    assert_matches(
        Counter(p["adventure_deck"][1] for p in positions),
        dict.fromkeys(real["adventure_deck"][1:], 1),
    )
    dice = Counter(play(world, "draw").log("all")[2] for world in worlds[:600])
    assert_matches(dice, {f"player_1 rolls {die}.": 1 for die in range(1, 7)})


def test_a_resampled_world_keeps_no_secret_of_the_past():
    env = played(twelve.env("brothers"), 3, "greedy", 120)
    world = env.resample(0)
    assert world.log("all") == env.log(env.agent_selection) != env.log("all")
    assert len({env.resample(seed).state().tobytes() for seed in range(20)}) == 20


_SEEN = "    sight.deck_size = game.deck_size\n"
PLANTS = {
    "a hand count by kind": (
        "envs/core/sight.py",
        "    opponent.hand_size = game.hand_sizes[holder]\n",
        "    opponent.hand_size = game.hand_sizes[holder] + game.hands[holder, 2]\n",
    ),
    "a favorite": ("envs/brothers/sight.py", "if sees == Sees.ALL else", "if places == 1 else"),
    "the next deck card": (
        "envs/core/sight.py",
        _SEEN,
        _SEEN + "    sight.turns_left = game.deck[game.deck_size - 1]\n",
    ),
    "who was asked to save": (
        "envs/brothers/rules.py",
        "        else:\n            _ask_next_seat(game)\n",
        "        else:\n            game.saves[game.seat, 0] += game.legal_count > 1\n"
        "            _ask_next_seat(game)\n",
    ),
    "a view of the true deck": (
        "envs/observing.py",
        '"phase": phase,',
        '"phase": phase, "bottom": int(game.deck[0]),',
    ),
    "an agent that peeks": (
        "agents/scripted.py",
        "derive(noise, action)",
        "derive(game.chance, action)",
    ),
    "future dice kept by resample": (
        "envs/core/engine.py",
        "    game.chance = game.stream = mix(seed)\n    if game.recall",
        "    game.stream = mix(seed ^ game.stream)\n    if game.recall",
    ),
    "knowledge that outlives a theft": (
        "envs/core/hands.py",
        "    unlearn(game, thief, victim, stolen)\n",
        "    learn(game, thief, victim, stolen)\n",
    ),
    "events with every secret": (
        "envs/journal.py",
        "read(_as_json, viewer)",
        "read(_as_json, None)",
    ),
    "the cards that others draw": (
        "envs/render/history.py",
        "seen.append(event._replace(subjects=()))",
        "seen.append(event)",
    ),
    "a text that tells all": (
        "agents/decisions.py",
        "story.latest_sentences(seat, briefing.RECENT_LINES)",
        "story.sentences(None)",
    ),
    "an env's text that tells all": (
        "envs/aec.py",
        "decision_in_words(self.scene(agent)",
        "decision_in_words(self.scene(EVERYTHING)",
    ),
    "a count of the others' pauses": (
        "agents/decisions.py",
        "return story.events(seat)",
        "return [*story.events(seat), len(story.actions)]",
    ),
    "a generator from the dice to come": (
        "agents/decisions.py",
        "self._noise[index].tobytes()",
        'self._games["chance"].tobytes()',
    ),
    "a world that keeps the real seed": (
        "envs/aec.py",
        "world._next_seed = seed",
        "world._next_seed = games['chance'][0]",
    ),
    "nothing": ("envs/core/sight.py", _SEEN, _SEEN),
}


@pytest.mark.parametrize("plant", PLANTS)
def test_the_proof_fails_when_a_leak_is_planted(plant, tmp_path):
    """Each leak goes into a copy of the source, which runs uncompiled."""
    shutil.copytree(Path(twelve.__file__).parent, tmp_path / "twelve")
    file, old, new = PLANTS[plant]
    source = (tmp_path / "twelve" / file).read_text()
    assert source.count(old) == 1
    (tmp_path / "twelve" / file).write_text(source.replace(old, new))
    proof = "import leak_proof as p; p.check_positions('brothers', 3, 80, agents=(), size=8); "
    proof += "p.check_passes('brothers', 3, 0); "
    closer = "p.check_games('brothers', 3, 1, searches=()); "
    closer += "[p.check_histories('brothers', 3, seed) for seed in (0, 1)]"
    is_of_decisions = file in (
        "envs/journal.py",
        "envs/render/history.py",
        "agents/decisions.py",
        "envs/aec.py",
    )
    proof = f"import leak_proof as p; {closer}" if is_of_decisions else proof + closer
    path = os.pathsep.join([str(tmp_path), str(TESTS)])
    variables = os.environ | {
        "NUMBA_DISABLE_JIT": "1",
        "PYTHONPATH": path,
        "NUMBA_CACHE_DIR": str(tmp_path),
    }
    done = subprocess.run(
        [sys.executable, "-c", proof], cwd=tmp_path, env=variables, capture_output=True, text=True
    )
    if plant == "nothing":
        assert done.returncode == 0, done.stderr
    else:
        assert done.stderr.splitlines()[-1].startswith("AssertionError: "), done.stderr


def test_the_manual_warns_that_pettingzoos_parallel_wrapper_shows_who_holds_a_save():
    env = twelve.env("brothers")
    wrapped = turn_based_aec_to_parallel(env)
    observations, _ = wrapped.reset(seed=0)
    while view(env)["phase"] != "save":
        mask = observations[env.agent_selection]["action_mask"]
        observations, *_, infos = wrapped.step({env.agent_selection: mask.nonzero()[0][-1]})
    assert {info["active_agent"] for info in infos.values()} == {env.agent_selection}
    manual = (ROOT / "docs/environments.md").read_text("utf-8")
    assert "`turn_based_aec_to_parallel`. It leaks" in manual
