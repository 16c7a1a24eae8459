"""Reading events or sentences in clones and dealt worlds: the right ones, each worked out once."""

import gc
import pickle
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest
from helpers import highest, played

import twelve
from twelve.envs.render.history import GameEvent


def step(env):
    env.step(highest(env.observe(env.agent_selection)["action_mask"]))
    return env


def read(env):
    seat = env.agent_selection
    return env.story.events(env.seat_of(seat)), env.log(seat)


# Each gives the env to read in, and the one to go on with.
SEARCHES = {
    "a new world": lambda env, seed: (step(env.resample(seed)), env),
    "a world of a world": lambda env, seed: (step(env.resample(seed)).resample(seed), env),
    "a clone": lambda env, seed: (step(env.clone()), env),
    "a chain of worlds": lambda env, seed: (env.resample(seed),) * 2,
    "a chain of clones": lambda env, seed: (env.clone(),) * 2,
}


@pytest.mark.parametrize("search", SEARCHES)
def test_twice_the_game_takes_twice_the_work(search, monkeypatch):
    def counted(function):
        return lambda *arguments: looks.append(None) or function(*arguments)

    # Sifting or narrating an event looks at its kind.
    looks = []
    monkeypatch.setattr(GameEvent, "event", property(counted(lambda happening: happening[2])))
    monkeypatch.setattr(GameEvent, "to_json", counted(GameEvent.to_json))
    env, totals = played(twelve.env("labors", 4), 0, limit=0).resample(0), []
    for seed in range(300):
        world, env = SEARCHES[search](step(env), seed)
        read(world)
        totals.append(len(looks))
    assert 0 < totals[299] - totals[149] < 1.3 * totals[149]


@pytest.mark.parametrize("search", SEARCHES)
@pytest.mark.parametrize(("game", "players"), [("labors", 2), ("brothers", 5)])
def test_what_is_taken_over_is_what_a_fresh_reading_gives(search, game, players):
    env, worlds = played(twelve.env(game, players), 1, "greedy", 20), []
    for seed in range(45):
        world, env = SEARCHES[search](step(env), seed)
        worlds.append(world.clone())
        if seed % 3 == 0:
            read(world)
    for world in worlds[::-11]:  # long after their parents have moved on
        fresh = pickle.loads(pickle.dumps(world))
        for viewer in [*env.possible_agents, "all"]:
            assert world.log(viewer) == fresh.log(viewer)
        assert read(world) == read(fresh)


def test_a_world_of_a_world_shows_a_secret_only_if_both_seats_saw_it():
    env = played(twelve.env("labors", 3), 2, "thief", 60)
    first, second = env.agent_selection, (world := env.resample(0)).agent_selection
    while second == first:
        second = step(world).agent_selection
    seats, told = {env.seat_of(first), env.seat_of(second)}, env.story.chronicle().game_events
    thefts = [each for each in told if each.event == "steal"]
    seen = [each for each in world.resample(0).chronicle().game_events if each.event == "steal"]
    expected = [each.subjects * ({each.seat, each.other} == seats) for each in thefts]
    assert [each.subjects for each in seen[: len(thefts)]] == expected
    assert any(expected) and not all(expected)


def test_a_long_chain_of_worlds_can_be_read_and_lets_go_of_its_start():
    env = played(twelve.env("labors"), 0, limit=0)
    start = weakref.ref(env.chronicle())
    for seed in range(1100):
        env = step(env).resample(seed)
    assert env.log("all")[0] == "Turn 1: player_0."
    gc.collect()
    assert start() is None


def test_threads_may_read_worlds_of_one_game():
    def logs(threads):
        env = played(twelve.env("labors"), 0, limit=400)
        with ThreadPoolExecutor(threads) as pool:
            return list(pool.map(read, [env.resample(seed) for seed in range(8)]))

    assert logs(4) == logs(1)
