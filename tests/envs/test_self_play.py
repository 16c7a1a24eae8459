"""Self-play's bookkeeping, against the AEC env as an independent oracle."""

import pickle
import runpy
import sys
from collections import Counter, defaultdict
from copy import deepcopy
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import ROOT, lowest

import twelve

EXAMPLE = str(ROOT / "examples/recurrent_ppo.py")
GAMMA, LAMBDA = 0.9, 0.7


class Logged:
    """`greedy`, with random values, which writes down all that it does."""

    def __init__(self, games):
        self.games, self.time, self.random = games, 0, np.random.default_rng(0)
        self.agent = twelve.agent("greedy", games.setup.game.name, games.setup.players, seed=0)
        self.moves = defaultdict(list)  # by slot and seed

    def __call__(self, step):
        games = self.games
        actions, values = self.agent.act(games), self.random.random(games.size, np.float32)
        if games.setup.on_illegal == "terminate":
            actions[self.random.random(games.size) < 0.1] = -1
        for slot, seed in enumerate(games.seeds.tolist()):
            self.moves[slot, seed].append((self.time, actions[slot], values[slot]))
        self.time += 1
        return {"action": actions, "value": values, "time": np.full(games.size, self.time - 1)}


def worth(observation):
    return observation.mean(axis=-1)


def oracle(env, moves, met):
    """By slot and time, each decision with a known sequel, as a PettingZoo loop finds it."""
    found = {}
    for (slot, seed), played in moves.items():
        env.reset(seed=seed)
        waiting, to_play, time = {}, list(played), None
        for agent in env.agent_iter():
            seen, reward, terminated, truncated, _ = env.last()
            if not (terminated or truncated or to_play):
                break
            if terminated or truncated:
                next_value = worth(seen["observation"]) if truncated else 0.0
                met["a seat never moved"] += agent not in waiting
            else:
                met["twice running"] += agent in waiting and waiting[agent]["time"] == time
                time, action, next_value = to_play.pop(0)
            if decision := waiting.pop(agent, None):
                met["paid on another's move"] += reward != decision.pop("paid_at_once")
                found[slot, decision["time"]] = decision | {
                    "reward": reward,
                    "terminated": terminated,
                    "truncated": truncated,
                    "known_at": time,
                    "next_value": next_value,
                    "final": (seen["observation"], env.state()) if truncated else None,
                }
            if terminated or truncated:
                env.step(None)
                continue
            env.step(action)
            waiting[agent] = seen | {
                "time": time,
                "seat": env.possible_agents.index(agent),
                "action": action,
                "value": next_value,
                "paid_at_once": env.rewards[agent],
            }
    return found


def check(rollout, due, met):
    """`due` holds the decisions that became known during this rollout."""
    stored = rollout[:]
    keys = list(zip(rollout.slot.tolist(), stored["time"].tolist(), strict=True))
    assert keys == sorted(due, key=lambda key: (key[0], due[key]["seat"], key[1]))
    expected = [due[key] for key in keys]
    columns = stored | {name: getattr(rollout, name) for name in ("terminated", "truncated")}
    for name, column in columns.items():
        assert all(map(np.array_equal, column, (each[name] for each in expected))), name
    assert rollout.reward == pytest.approx([each["reward"] for each in expected], abs=1e-5)
    finals = [each["final"] for each in expected if each["truncated"]]
    pairs = zip(rollout.final_observation, rollout.final_state, strict=True)
    for got, final in zip(pairs, finals, strict=True):
        assert all(map(np.array_equal, got, final))

    advantages, returns = rollout.advantages(GAMMA, LAMBDA, worth(rollout.final_observation))
    assert returns == pytest.approx(advantages + stored["value"], abs=1e-5)
    for index, (slot, time) in enumerate(keys):
        trajectory = [due[slot, time]]
        while not (trajectory[-1]["terminated"] or trajectory[-1]["truncated"]):
            if (slot, trajectory[-1]["known_at"]) not in due:
                met["cut by the edge"] += 1
                break
            trajectory.append(due[slot, trajectory[-1]["known_at"]])
        surprises = [d["reward"] + GAMMA * d["next_value"] - d["value"] for d in trajectory]
        total = sum((GAMMA * LAMBDA) ** n * each for n, each in enumerate(surprises))
        assert advantages[index] == pytest.approx(total, abs=1e-4)
        assert rollout.is_last[index] == (len(trajectory) == 1)


@pytest.mark.parametrize(
    ("game", "options", "cases"),
    [
        ("brothers", {"brothers": 4, "reward": "shaped"}, {"terminated", "paid on another's move"}),
        ("brothers", {"brothers": 3}, {"terminated", "paid on another's move"}),
        ("brothers", {"players": 9, "max_turns": 5}, {"truncated", "a seat never moved"}),
        ("brothers", {"on_illegal": "terminate"}, {"terminated", "a seat never moved"}),
        ("labors", {"max_turns": 9, "reward": "shaped", "players": 3}, {"truncated"}),
        ("labors", {"labors": 1, "reward": "margin"}, {"terminated", "paid on another's move"}),
    ],
)
@pytest.mark.parametrize("is_kept", [False, True], ids=["memory recycled", "rollouts kept"])
def test_rollouts_agree_with_the_aec_env_game_by_game(game, options, cases, is_kept):
    games = twelve.batch(game, 5, seed=3, threads=2, **options)
    self_play, policy, rollouts = twelve.SelfPlay(games), Logged(games), []
    for steps in (1, 30, 30, 30, 2, 2, 2, 1, 1, 1, 7, 50):
        first, rollout = policy.time, self_play.collect(policy, steps)
        rollouts.append((range(first, policy.time), rollout if is_kept else deepcopy(rollout)))
    met = Counter()
    decisions = oracle(twelve.env(game, **options), policy.moves, met)
    for times, rollout in rollouts:
        check(rollout, {k: d for k, d in decisions.items() if d["known_at"] in times}, met)
        met["terminated"] += rollout.terminated.sum()
        met["truncated"] += rollout.truncated.sum()
        met["waited through a rollout"] += any(
            d["time"] < times.start and d["known_at"] >= times.stop for d in decisions.values()
        )
    assert {*cases, "twice running", "cut by the edge", "waited through a rollout"} <= set(+met)


@pytest.mark.parametrize("game", ["labors", "brothers"])
@pytest.mark.parametrize("reward", ["win", "shaped"])
def test_the_batch_reports_accrued_rewards_and_final_arrays_as_the_aec_env_does(game, reward):
    options = {game: 2 if game == "brothers" else 1, "max_turns": 16, "reward": reward}
    agent = twelve.agent("greedy", game, seed=0)
    games = twelve.batch(game, 16, seed=1, **options)
    games.reset()
    envs, ends = [twelve.env(game, **options) for _ in range(games.size)], Counter()
    for env, seed in zip(envs, games.seeds, strict=True):
        env.reset(seed=int(seed))
    for _ in range(60):
        actions = agent.act(games)
        step = games.step(actions)
        for env, action, accrued in zip(envs, actions, games.accrued_rewards(), strict=True):
            env.step(action)
            assert accrued == pytest.approx(list(env._cumulative_rewards.values()), abs=1e-5)
        over = [env for env in envs if env.is_over]
        for env, seen, state in zip(
            over, games.final_observations(), games.final_states(), strict=True
        ):
            assert np.array_equal(seen, [env.observe(each)["observation"] for each in env.agents])
            assert np.array_equal(state, env.state())
            env.reset()
        ends.update(terminated=step.terminated.sum(), truncated=step.truncated.sum())
    assert ends["terminated"] and ends["truncated"]
    games.reset()
    assert not games.accrued_rewards().any()
    assert games.final_observations().shape == (0, len(envs[0].agents), step.observation.shape[1])
    assert games.final_states().shape == (0, *games.state_space.shape)


def test_a_step_is_written_only_into_arrays_that_fit():
    games, twin = (twelve.batch("labors", 4, seed=0) for _ in range(2))
    out, _ = games.reset(), twin.reset()
    actions, frozen = lowest(out.action_mask), out.seat.copy()
    frozen.flags.writeable = False
    for seat in (out.seat[:3], out.seat.astype(np.int32), np.zeros(8, np.int64)[::2], frozen, None):
        with pytest.raises(twelve.TwelveError, match=r"out\.seat must be"):
            games.step(actions, out._replace(seat=seat))
    assert games.step(actions, out) is out
    assert all(map(np.array_equal, out, twin.step(actions)))


def first_legal(step):
    return {"action": lowest(step.action_mask), "value": step.observation.mean(axis=1)}


@pytest.fixture
def self_play():
    return twelve.SelfPlay(twelve.batch("brothers", 4, seed=0, max_turns=12))


@pytest.mark.parametrize("length", [1, 3, 100])
def test_sequences_hold_each_decision_once_and_never_cross_a_trajectorys_end(self_play, length):
    assert self_play.collect(first_legal, 1).sequences(length)[0].shape == (0, length)
    rollout = self_play.collect(first_legal, 50)
    decisions, is_real = rollout.sequences(length)
    assert decisions[is_real].tolist() == list(range(len(rollout)))
    assert np.array_equal(~is_real[:, 1:], rollout.is_last[decisions[:, :-1]])
    assert rollout[decisions]["action_mask"].any(axis=2).all()


def test_memory_is_recycled_only_once_nothing_refers_to_it(self_play):
    addresses, kept = [], []

    def policy(step):
        addresses.append(step.observation.ctypes.data)
        if not kept:
            kept.extend([torch.from_numpy(step.observation[1:]), step.observation[1:].copy()])
        return first_legal(step)

    for _ in range(4):
        self_play.collect(policy, 1)
    assert addresses[0] != addresses[1] == addresses[2] == addresses[3]
    assert np.array_equal(*kept)


def test_a_pickled_self_play_goes_on_alike_and_changed_rewards_count(self_play):
    self_play.collect(first_legal, 5)
    twin = pickle.loads(pickle.dumps(self_play))
    ours, theirs = (each.collect(first_legal, 30) for each in (self_play, twin))
    theirs.reward = theirs.reward + 1
    assert theirs.advantages(0.5, 0, 0)[0] == pytest.approx(ours.advantages(0.5, 0, 0)[0] + 1)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda answer: answer["action"], 'mapping with an "action"'),
        (lambda answer: answer | {"seat": answer["action"]}, "stores 'seat' itself"),
        (lambda answer: answer | {"value": 0.0}, "numbers for each of the 4 games"),
        (lambda answer: answer | {"value": [{}] * 4}, "type object"),
        (lambda answer: answer | {"value": answer["action"]}, "'value' has changed"),
        (lambda answer: {"action": answer["action"]}, "'value' has changed"),
        (lambda answer: answer | {"action": answer["action"] - 200}, "is illegal"),
    ],
)
def test_a_bad_answer_is_refused_and_plays_nothing(self_play, change, message):
    self_play.collect(first_legal, 2)
    with pytest.raises(twelve.TwelveError, match=message):
        self_play.collect(lambda step: change(first_legal(step)), 2)
    assert len(self_play.collect(first_legal, 10))


def test_mistakes_that_would_spoil_advantages_are_refused(self_play):
    rollout = self_play.collect(first_legal, 50)
    for arguments, message in [
        ((1.5, 1, 0), "gamma must be"),
        ((1, 1, np.zeros(len(rollout))), "final_values must be"),
        ((1, 1, np.nan), "NaN"),
    ]:
        with pytest.raises(twelve.TwelveError, match=message):
            rollout.advantages(*arguments)
    with pytest.raises(twelve.TwelveError, match="to fit in memory"):
        self_play.collect(first_legal, 10**12)
    self_play.games.step(self_play.games.random_actions())
    with pytest.raises(twelve.TwelveError, match="stepped or reset by others"):
        self_play.collect(first_legal, 1)
    with pytest.raises(twelve.TwelveError, match="stepped or reset by others"):
        twelve.SelfPlay(self_play.games).collect(lambda _: first_legal(self_play.games.reset()), 1)
    columns = twelve.SelfPlay(self_play.games).collect(
        lambda step: first_legal(step) | {"value": step.observation[:, :1]}, 9
    )
    with pytest.raises(twelve.TwelveError, match="one number for each game"):
        columns.advantages(1, 1, 0)


def test_the_recurrent_example_trains_and_is_evaluated(command, monkeypatch):
    monkeypatch.syspath_prepend(Path(EXAMPLE).parent)
    monkeypatch.setattr(sys, "argv", ["recurrent_ppo.py", "--updates", "1", "--recall", "once"])
    monkeypatch.setattr(torch, "set_num_threads", lambda count: None)
    with torch.random.fork_rng():
        runpy.run_path(EXAMPLE, run_name="__main__")
    output = command(
        "evaluate brothers recurrent_ppo:Player random --games 8 --workers 1 --set max_turns=40"
    )
    assert "recurrent_ppo:Player" in output


def test_the_example_learns_from_the_memories_that_it_played_with():
    """Run again along its sequences, the unchanged network must give what it gave in play."""
    example = runpy.run_path(EXAMPLE)
    games = twelve.batch("brothers", example["GAMES"], seed=0, max_turns=12)
    network = example["Network"]("brothers", games.players, True)
    self_play, policy = twelve.SelfPlay(games), example["EverySeat"](network, games, 0)
    self_play.collect(policy, 5)
    rollout = self_play.collect(policy, 25)
    decisions, is_real = rollout.sequences(4)
    old = {name: torch.from_numpy(column) for name, column in rollout[decisions].items()}
    with torch.no_grad():
        values = network(old["observation"], old["action_mask"], old["memory"][:, 0])[1]
    assert torch.allclose(values[is_real], old["value"][is_real], atol=1e-5)
    is_new_game = (
        rollout.truncated[:-1] & (np.diff(rollout.slot) == 0) & (np.diff(rollout[:]["seat"]) == 0)
    )
    assert is_new_game.any() and not rollout[1:]["memory"][is_new_game].any()
    example["update"](network, torch.optim.SGD(network.parameters(), 0.01), rollout)
