"""The JAX example learns inside `jit`. It has its own process, since JAX's threads break a fork."""

from helpers import ROOT, python

CREDIT = """
import jax.numpy as jnp, numpy as np
import jax_scan
jax_scan.GAMMA = jax_scan.GAE_LAMBDA = 1.0
seats = jnp.array([[0], [1], [1], [0], [1]])
rewards = jnp.array([[[0, 0]], [[1, 0]], [[2, 4]], [[8, 8]], [[0, 0]]], float)
is_over = jnp.array([[False], [False], [True], [False], [False]])
returns, is_complete = jax_scan.returns_by_seat(seats, jnp.zeros((5, 1)), rewards, is_over)
assert np.array_equal(is_complete[:, 0], [1, 1, 1, 0, 0]), is_complete
assert np.array_equal(returns[:3, 0], [3, 4, 4]), returns
"""


def test_every_seed_learns_to_beat_random():
    printed = python(ROOT / "examples/jax_scan.py", "--seeds", 2, "--updates", 50).stdout
    assert all(f"seed {seed} is better than random" in printed for seed in (0, 1))


def test_a_seat_is_credited_with_rewards_on_the_others_moves_in_its_own_game():
    assert python("-c", CREDIT, cwd=ROOT / "examples").returncode == 0
