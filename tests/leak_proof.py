"""The checks behind the claim that nothing leaks.

    python tests/leak_proof.py 1000000

runs them on that many positions, spread over both games and all player counts.
"""

import copy
import sys
from collections import Counter

import invariants
import numpy as np
from support import TABLES, decisions, legal

import twelve
from twelve.agents.roster import ROSTERS
from twelve.envs import observing
from twelve.envs.core import single
from twelve.envs.render.scene import Scene


def redealt(setup, games, seats, seeds):
    worlds = setup.new_games(len(games))
    for row, (seat, seed) in enumerate(zip(seats, seeds, strict=True)):
        single.redeal(games[row : row + 1], int(seat), seed, worlds[row : row + 1])
    return worlds


def positions(game, players, count, seed, size=200, **options):
    """Batches of positions. Half of the games are played by greedy, and half at random."""
    batch = twelve.batch(game, size, players=players, seed=seed, max_turns=150 * players, **options)
    greedy, random = twelve.agent("greedy", game, players), np.random.default_rng(seed)
    rows = np.arange(size // 2)
    batch.reset()
    for _ in range(-(-count // size)):
        for _ in range(random.integers(1, 40)):
            actions = batch.random_actions()
            noise = random.integers(2**64, size=len(rows), dtype=np.uint64)
            actions[rows] = greedy.decide(batch.setup, batch.games, rows, noise)
            batch.step(actions)
        yield batch.setup, batch.games, random


def check_positions(game, players, count, seed=0, agents=("champion",), **arguments):
    """Whatever a seat is given is the same in the real world and a resampled one."""
    agents = [twelve.agent(name, game, players) for name in (*ROSTERS[game].names, *agents)]
    checked = 0
    for setup, games, random in positions(game, players, count, seed, **arguments):
        rows, movers = np.arange(len(games)), games["seat"]
        first, second, noise = random.integers(2**64, size=(3, len(games)), dtype=np.uint64)
        worlds = redealt(setup, games, movers, first)
        invariants.check(setup, games)
        invariants.check(setup, worlds)
        twice, once = redealt(setup, worlds, movers, second), redealt(setup, games, movers, second)
        assert twice.tobytes() == once.tobytes(), "resampling remembers the truth"
        for agent in agents:
            choices = [agent.decide(setup, each, rows, noise) for each in (games, worlds)]
            assert np.array_equal(*choices), f"{agent.name} chooses by the truth"
        bystanders = (movers + random.integers(1, players, len(games))) % players
        for seats, others in (
            (movers, worlds),
            (bystanders, redealt(setup, games, bystanders, first)),
        ):
            seen = [
                np.hstack(observing.observe_rows(setup, each, rows, seats))
                for each in (games, others)
            ]
            assert np.array_equal(*seen), "an observation or mask shows the truth"
            # Views are slow, so bystanders get one in eight.
            for row in rows if seats is movers else rows[::8]:
                real, other = (
                    Scene(setup, each[row : row + 1], int(seats[row]), [])
                    for each in (games, others)
                )
                assert real.view == other.view, "a view shows the truth"
        checked += len(games)
    return checked


def trace(env, agent):
    """All that the AEC API gives one seat."""
    seen, scene = env.observe(agent), env.scene(agent)
    return {
        "observation": seen["observation"].tolist(),
        "mask": seen["action_mask"].tolist(),
        "view": env.view(agent),
        "info": env.infos[agent],
        "reward": env.rewards[agent],
        "log": env.log(agent),
        "text": str(scene),
        "picture": scene.canvas().shapes,
    }


def check_games(game, players, seed, every=40, search="ismcts:simulations=16", **options):
    """Through the AEC API: logs, infos, text, pictures and search as well."""
    env, checked = twelve.env(game, players, max_turns=120, reward="shaped", **options), 0
    for index, _ in enumerate(decisions(env, seed, "greedy" if seed % 2 else "random")):
        if index % every == every - 1:
            world, agent = env.resample(index), env.agent_selection
            assert trace(env, agent) == trace(world, agent), "the AEC API shows the truth"
            choices = {twelve.agent(search, game, players, seed).act(each) for each in (env, world)}
            assert len(choices) == 1, "search chooses by the truth"
            checked += 1
    return checked


_USEFUL = {
    "event": lambda kind: kind not in ("kill", "plot", "save", "accomplice", "fooled_again"),
    "kill": lambda kind: kind in ("kill", "accomplice"),
    "save": lambda kind: kind == "save",
    "fooled_again": lambda kind: kind == "fooled_again",
}


def _without_the_choice(env):
    """The position as it is, and with the cards that give the mover a choice swapped away."""
    able = env.position()
    seat, phase = able["seat"], able["phase"]
    for viewer in able["known_hands"]:
        viewer[seat] = []
    unable = copy.deepcopy(able)
    hand, deck = unable["hands"][seat], unable["deck"]
    in_hand = set(hand).__contains__
    is_useful = _USEFUL.get(phase, in_hand)
    spare = [place for place in range(len(deck) - 1, 14, -1) if not is_useful(deck[place])]
    for index, kind in enumerate(hand):
        if is_useful(kind) and spare:
            place = spare.pop(0)
            hand[index], deck[place] = deck[place], kind
    if phase == "fooled_again":
        # Without the card there is no such phase, so go back to just before the Save.
        saver = able["saver"]
        for position in (able, unable):
            position["hands"][saver].append(position["discard"].pop())
            position.update(phase="save", seat=saver, saver=None)
    return able, unable


def _after_passing(env, position, passer, phase):
    """The others' traces at the next decision of theirs, and whether `passer` was asked."""
    env.reset(0, {"position": position})
    if phase == "fooled_again":
        env.step(env.action_names.index("save"))
    asked = False
    while not env.is_over and env.agent_selection == passer and "pass" in legal(env):
        asked |= env.view(passer)["phase"] == phase
        env.step(env.action_names.index("pass"))
    shows_hand = any(h.event in ("steal", "discard") for h in env.chronicle().happenings)
    if shows_hand or (env.agent_selection == passer and not env.is_over):
        return None, asked
    return [trace(env, agent) for agent in env.possible_agents if agent != passer], asked


def check_passes(game, players, seed, each=3, **options):
    """A seat that passed leaves the trace of one that had no choice. Counts the cases by phase."""
    env, probe = (twelve.env(game, players, **options) for _ in range(2))
    cases = Counter()
    for _ in decisions(env, seed, "greedy", limit=400):
        passer = env.agent_selection
        if "pass" in legal(env) and cases[phase := env.view(passer)["phase"]] < each:
            (passed, was_asked), (forced, had_choice) = (
                _after_passing(probe, position, passer, phase)
                for position in _without_the_choice(env)
            )
            if passed and forced and was_asked and not had_choice:
                assert passed == forced, f"a pass in phase {phase} leaves a trace"
                cases[phase] += 1
    return cases


if __name__ == "__main__":
    total, through_api, passes = 0, 0, Counter()
    for table in TABLES:
        total += check_positions(*table, -(-int(float(sys.argv[1])) // len(TABLES)), seed=2026)
        for game_seed in range(2026, 2046):
            through_api += check_games(*table, game_seed)
            passes += check_passes(*table, game_seed)
    print(f"no leak in {total} positions, {through_api} more through the AEC API")
    print(f"no trace of {passes.total()} passes: {dict(passes)}")
