"""The checks behind the claim that nothing leaks.

    python tests/leak_proof.py 1000000

runs them on that many positions, spread over both games and all player counts.
"""

import copy
import pickle
import sys
from collections import Counter
from unittest import mock

import invariants
import numpy as np
from helpers import TABLES, decisions, entity_agent, legal
from own_agents import First

import twelve
from twelve.agents.adapters.chat.agent import ChatAgent
from twelve.agents.adapters.chat.server import Reply
from twelve.agents.review.costs import action_chances
from twelve.agents.review.win_chance import win_chances
from twelve.agents.roster import ROSTERS
from twelve.envs import observing
from twelve.envs.core import single
from twelve.envs.render.scene import Scene

SEARCHES = ("ismcts:simulations=16", "champion:search=6")
_ANSWERS = ("pass", "save", "draw a card", "0", "24", "37")


def resampled(setup, games, seats, seeds):
    worlds = setup.new_games(len(games))
    for row, (seat, seed) in enumerate(zip(seats, seeds, strict=True)):
        single.resample(games[row : row + 1], int(seat), seed, worlds[row : row + 1])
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


def check_positions(game, players, count, seed=0, agents=("champion", "champion-v1"), **arguments):
    """Whatever a seat is given is the same in the real world and a resampled one."""
    agents = [twelve.agent(name, game, players) for name in (*ROSTERS[game].names, *agents)]
    agents.append(entity_agent(game, belief=game == "brothers"))
    if game == "brothers":
        agents.append(twelve.agent("hunter", game, players))
    checked = 0
    for setup, games, random in positions(game, players, count, seed, **arguments):
        rows, movers = np.arange(len(games)), games["seat"]
        first, second, noise = random.integers(2**64, size=(3, len(games)), dtype=np.uint64)
        worlds = resampled(setup, games, movers, first)
        invariants.check(setup, games)
        invariants.check(setup, worlds)
        twice, once = (
            resampled(setup, worlds, movers, second),
            resampled(setup, games, movers, second),
        )
        assert twice.tobytes() == once.tobytes(), "resampling remembers the truth"
        for agent in agents:
            choices = [agent.decide(setup, each, rows, noise) for each in (games, worlds)]
            assert np.array_equal(*choices), f"{agent.name} chooses by the truth"
            figures = [agent.explain(setup, each, rows) for each in (games, worlds)]
            assert all(map(np.array_equal, *figures)), f"{agent.name} judges by the truth"
        bystanders = (movers + random.integers(1, players, len(games))) % players
        for seats, others in (
            (movers, worlds),
            (bystanders, resampled(setup, games, bystanders, first)),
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


def check_reviews(game, players, count, seed=0, **options):
    """No hindsight enters the chances from which the cost of a move is computed."""
    checked = 0
    for setup, games, random in positions(game, players, count, seed, size=50, **options):
        seeds = random.integers(2**64, size=len(games), dtype=np.uint64)
        worlds = resampled(setup, games, games["seat"], seeds)
        chances = [action_chances(setup, each) for each in (games, worlds)]
        assert np.array_equal(*chances, equal_nan=True), "a cost uses hindsight"
        seats = random.integers(players, size=len(games))
        worlds = resampled(setup, games, seats, seeds)
        chances = [win_chances(setup, each, seats) for each in (games, worlds)]
        assert np.array_equal(*chances), "a win chance shows the truth"
        checked += len(games)
    return checked


class Witness(First):
    """Writes down all that its decisions offer."""

    def choose(self, decisions):
        world = decisions.resample(0)
        self.offered = {
            "observation": decisions.observation.tolist(),
            "action_mask": decisions.action_mask.tolist(),
            "seat": decisions.seat.tolist(),
            "memory": list(decisions.memory),
            "rng": decisions.rng(0).random(),
            "sample": decisions.sample(decisions.action_mask).tolist(),
            "setup": decisions.setup.options,
            "rules": decisions.rules,
            "view": decisions.view(0),
            "events": copy.deepcopy(decisions.events(0)),
            "text": decisions.text(0),
            "choices": decisions.choices(0),
            "note": decisions.note(0, answer="a secret"),
            "resample": public_face(world),
        }
        assert self.offered.keys() == {name for name in dir(decisions) if name[0] != "_"}
        return super().choose(decisions)


def public_face(world):
    """What a dealt world shows of itself: by its attributes, in a pickle, and in its next deal."""
    story, plain = world.story, (int, float, str, bytes, bytearray, list, dict, np.ndarray)
    facts = {
        name: value.tobytes() if isinstance(value, np.ndarray) else repr(value)
        for thing in (world, story)
        for name in dir(thing)
        if name[0] != "_" and isinstance(value := getattr(thing, name), plain)
    }
    facts["pickled"] = [
        log := pickle.loads(pickle.dumps(world)).log("all"),
        world.log("all") == log,
    ]
    facts["events"] = [story.events(seat) for seat in range(world.setup.players)]
    world.reset()
    return facts | {"next": world.start}


def offered(env):
    """All that an agent of the user's own is given for the seat to move."""
    witness = Witness()
    witness.act(env)
    return witness.offered


def chat_requests(env):
    """What a chat model is sent, also after an unreadable answer, and the move that replaces it."""
    with mock.patch("twelve.agents.adapters.chat.agent.Server") as server:
        model, requests = ChatAgent("chat:model", {}), []
    server().reply = lambda each: requests.append(each) or Reply(answer="", cut_off=False)
    return model.act(env.clone()), requests


def trace(env, agent):
    """All that the AEC API gives one seat."""
    seen, scene = env.observe(agent), env.scene(agent)
    is_to_move = agent == env.agent_selection and not env.is_over
    return {
        "observation": seen["observation"].tolist(),
        "mask": seen["action_mask"].tolist(),
        "view": env.view(agent),
        "info": env.infos[agent],
        "reward": env.rewards[agent],
        "log": env.log(agent),
        "text": str(scene),
        "messages": env.messages(agent),
        "answers": is_to_move and [env.read_answer(each) for each in _ANSWERS],
        "chat": is_to_move and chat_requests(env),
        "picture": scene.shapes(),
        "events": copy.deepcopy(env.story.events(env.seat_of(agent))),
        "decisions": offered(env) if is_to_move else None,
    }


def check_games(game, players, seed, every=40, searches=SEARCHES, **options):
    """Through the AEC API: logs, infos, text, pictures and search as well."""
    env, checked = twelve.env(game, players, max_turns=120, reward="shaped", **options), 0
    for index, _ in enumerate(decisions(env, seed, "greedy" if seed % 2 else "random")):
        if index % every == every - 1:
            world, agent = env.resample(index), env.agent_selection
            assert trace(env, agent) == trace(world, agent), "the AEC API shows the truth"
            faces = [public_face(each.resample(0)) for each in (env, world)]
            assert faces[0] == faces[1], "a dealt world shows the truth"
            for name in searches:
                choices = {twelve.agent(name, game, players, seed).act(x) for x in (env, world)}
                assert len(choices) == 1, f"{name} chooses by the truth"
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
    shows_hand = any(h.event in ("steal", "discard") for h in env.chronicle().game_events)
    if shows_hand or (env.agent_selection == passer and not env.is_over):
        return None, asked
    return [trace(env, agent) for agent in env.possible_agents if agent != passer], asked


def check_histories(game, players, seed, **options):
    """Two games that differ only in hidden cards offer the mover the same, for as long as it
    sees the same. This also covers the past, which a world has from the real game by design."""
    real, checked = twelve.env(game, players, max_turns=60, **options), 0
    for index, _ in enumerate(decisions(real, seed, "greedy", limit=60)):
        if index % 6 == 0:
            viewer = real.agent_selection
            games = [twelve.env(game, players, max_turns=60, **options) for _ in range(2)]
            # What is turned up in public stays the same, so that only hidden cards differ.
            kept = {"chance", *real.setup.game.piles} - {"deck"}
            shared = {key: value for key, value in real.position().items() if key in kept}
            for env, world in zip(games, (real, real.resample(index)), strict=True):
                env.reset(0, {"position": world.position() | shared})
            checked += _follow_alike(games, viewer)
    return checked


def _in_the_open(env, viewer):
    """What anyone at a real table would have seen, said here apart from the games' own accounts."""
    seat, face_down = (
        env.seat_of(viewer),
        ("draw", "offer", "keep", "steal", "new_favorite", "look"),
    )
    return [
        each._replace(subjects=())
        if each.event.startswith(face_down)
        and seat != each.seat
        and (each.event, each.other) != ("steal", seat)
        else each
        for each in env.chronicle().game_events
    ], env.view(viewer)


def _follow_alike(games, viewer):
    """Play the same moves in both, through one stretch of the other seats' decisions."""
    has_waited = False
    while not any(env.is_over for env in games):
        movers = {env.agent_selection for env in games}
        if movers == {viewer} and has_waited:
            if _in_the_open(games[0], viewer) != _in_the_open(games[1], viewer):
                return 0
            first, second = ((offered(each), each.messages(viewer)) for each in games)
            assert first == second, "the history shows the truth"
            return 1
        has_waited |= movers != {viewer}
        passers = [e for e in games if e.agent_selection != viewer and "pass" in legal(e)]
        shared = ["pass"] if passers else sorted({*legal(games[0])} & {*legal(games[1])})
        if not shared or (not passers and len(movers) > 1):
            return 0
        for env in passers or games:
            env.step(env.action_names.index(shared[-1]))
    return 0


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
    total, through_api, reviewed, passes = 0, 0, 0, Counter()
    for table in TABLES:
        total += check_positions(*table, -(-int(float(sys.argv[1])) // len(TABLES)), seed=2026)
        reviewed += check_reviews(*table, 2000, seed=2026)
        for game_seed in range(2026, 2046):
            through_api += check_games(*table, game_seed)
            through_api += check_histories(*table, game_seed)
            passes += check_passes(*table, game_seed)
    print(f"no leak in {total} positions, {through_api} more through the AEC API")
    print(f"no hindsight in the win chances and costs of {reviewed} positions")
    print(f"no trace of {passes.total()} passes: {dict(passes)}")
