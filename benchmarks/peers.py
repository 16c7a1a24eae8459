"""The peers' workloads: random legal decisions with observations, masks and restarts."""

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
                    outcomes, chances = zip(*state.chance_outcomes(), strict=True)
                    state.apply_action(random.choices(outcomes, chances)[0])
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
        key, choosing, dealing = jax.random.split(key, 3)
        actions = jax.random.categorical(choosing, jnp.log(state.legal_action_mask))
        return step(state, actions, jax.random.split(dealing, size)), key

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
    spiels = (open_spiel("crazy_eights", "Crazy Eights"), open_spiel("leduc_poker", "Leduc"))
    return [pettingzoo_leduc(), rlcard_uno(), *spiels, pgx_leduc()]
