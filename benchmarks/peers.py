"""Workloads for other libraries' games, which speed.py compares with ours.

Each makes random legal decisions, computes their observations and masks, and restarts its games.
"""

import random

import numpy as np
from workloads import Workload, aec_loop


def pettingzoo_leduc() -> Workload:
    import pettingzoo

    return aec_loop("PettingZoo Leduc", pettingzoo.make("aec", "classic/leduc_holdem-v4"))


def rlcard_uno() -> Workload:
    import rlcard

    env = rlcard.make("uno", config={"seed": 0})
    state = env.reset()[0]

    def run() -> int:
        nonlocal state
        for _ in range(500):
            state = env.step(random.choice(list(state["legal_actions"])))[0]
            if env.is_over():
                state = env.reset()[0]
        return 500

    return Workload("RLCard UNO", state["obs"].size, run)


def open_spiel(name: str, title: str) -> Workload:
    import pyspiel

    game = pyspiel.load_game(name)
    state = game.new_initial_state()

    def run() -> int:
        nonlocal state
        for _ in range(1000):
            while state.is_terminal() or state.is_chance_node():
                if state.is_terminal():
                    state = game.new_initial_state()
                else:
                    outcomes, probabilities = zip(*state.chance_outcomes(), strict=True)
                    state.apply_action(random.choices(outcomes, probabilities)[0])
            state.observation_tensor()
            state.legal_actions_mask()
            state.apply_action(random.choice(state.legal_actions()))
        return 1000

    return Workload(f"OpenSpiel {title}", game.observation_tensor_size(), run)


def pgx_leduc(size: int = 1024) -> Workload:
    import jax
    import jax.numpy as jnp
    import pgx
    from pgx.experimental import auto_reset

    env = pgx.make("leduc_holdem")
    step = jax.vmap(auto_reset(env.step, env.init))

    @jax.jit
    def advance(state: pgx.State, key: jax.Array) -> tuple[pgx.State, jax.Array]:
        key, action_key, step_key = jax.random.split(key, 3)
        actions = jax.random.categorical(action_key, jnp.log(state.legal_action_mask))
        return step(state, actions, jax.random.split(step_key, size)), key

    key = jax.random.PRNGKey(0)
    state = jax.vmap(env.init)(jax.random.split(key, size))

    def run() -> int:
        nonlocal state, key
        for _ in range(20):
            state, key = advance(state, key)
        jax.block_until_ready(state)
        return 20 * size

    return Workload(f"Pgx Leduc, batch {size}", int(np.prod(env.observation_shape)), run)


def all_peers() -> list[Workload]:
    return [
        pettingzoo_leduc(),
        rlcard_uno(),
        open_spiel("crazy_eights", "Crazy Eights"),
        open_spiel("leduc_poker", "Leduc"),
        pgx_leduc(),
    ]
