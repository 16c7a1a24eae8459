"""Train several seeds of self-play actor-critic inside `jax.jit`, on a short game of Brothers.

`io_callback` steps a batch from inside `lax.scan`. The callback must be ordered, since each step
changes the games, and `vmap` refuses an ordered callback. So one batch holds the games of all
seeds, and only the network and its update are mapped over the seeds.
"""

import argparse
import time

import jax
import jax.numpy as jnp
import numpy as np
from jax.example_libraries import optimizers, stax
from jax.experimental import io_callback

import twelve

OPTIONS = {"players": 2, "brothers": 4, "favorites": 2, "living_favorites": True}
GAMES = 128  # for each seed
STEPS = 32  # in a rollout
GAMMA = 0.99
GAE_LAMBDA = 0.8
ENTROPY_BONUS = 0.01


class JaxBatch:
    """A batch whose `step` can be traced. Its arrays have the shape (seeds, games, ...)."""

    def __init__(self, seeds):
        self.seeds = seeds
        self.games = twelve.batch("brothers", seeds * GAMES, seed=0, reward="shaped", **OPTIONS)
        self.first_step = self._by_seed(self.games.reset())

    def _by_seed(self, step):
        step = step._replace(seat=step.seat.astype(np.int32))  # JAX has no int64 by default.
        return jax.tree.map(lambda array: array.reshape(self.seeds, GAMES, *array.shape[1:]), step)

    def _step_on_host(self, actions):
        return self._by_seed(self.games.step(np.asarray(actions).ravel()))

    def step(self, actions):
        return io_callback(self._step_on_host, self.first_step, actions, ordered=True)


def returns_by_seat(seats, values, rewards, is_over):
    """Return each decision's λ-return, and whether its seat decided again or its game ended.

    A seat is also paid on the others' moves. So this keeps a return for every seat as it walks
    back through the rollout, and discounts it only at that seat's own decisions.
    """

    def step_back(carry, step):
        returns, is_known = carry  # Both have the shape (games, players).
        seat, value, reward, is_over = step
        returns = reward + jnp.where(is_over[:, None], 0, returns)
        is_known |= is_over[:, None]
        mover = (jnp.arange(len(seat)), seat)
        is_complete = is_known[mover]
        target = jnp.where(is_complete, returns[mover], value)
        returns = returns.at[mover].set(GAMMA * (value + GAE_LAMBDA * (target - value)))
        return (returns, is_known.at[mover].set(True)), (target, is_complete)

    start = jnp.zeros_like(rewards[0]), jnp.zeros(rewards[0].shape, bool)
    return jax.lax.scan(step_back, start, (seats, values, rewards, is_over), reverse=True)[1]


def train(seeds, updates):
    """Return an agent for each seed."""
    batch = JaxBatch(seeds)
    action_count = len(batch.games.action_names)
    initialize, network = stax.serial(stax.Dense(64), stax.Relu, stax.Dense(action_count + 1))
    start_adam, adam_step, weights_of = optimizers.adam(3e-3)

    def policy(weights, observation, action_mask):
        outputs = network(weights, observation)
        logits = jnp.where(action_mask, outputs[..., :-1], -1e9)
        return jax.nn.log_softmax(logits), outputs[..., -1]

    def loss(weights, before, actions, after):
        log_probs, values = policy(weights, before.observation, before.action_mask)
        fixed_values = jax.lax.stop_gradient(values)
        is_over = after.terminated | after.truncated
        returns, is_complete = returns_by_seat(before.seat, fixed_values, after.rewards, is_over)
        advantages = returns - fixed_values
        log_prob = jnp.take_along_axis(log_probs, actions[..., None], axis=-1)[..., 0]
        policy_loss = -log_prob * advantages / advantages.std()
        entropy = -(jnp.exp(log_probs) * log_probs).sum(axis=-1)
        losses = policy_loss + (values - returns) ** 2 - ENTROPY_BONUS * entropy
        return losses.mean(where=is_complete)

    def update(carry, number):
        adam_state, step = carry
        weights = weights_of(adam_state)

        def play(before, key):
            log_probs, _ = jax.vmap(policy)(weights, before.observation, before.action_mask)
            actions = jax.random.categorical(key, log_probs)
            after = batch.step(actions)
            return after, (before, actions, after)

        step, rollout = jax.lax.scan(play, step, jax.random.split(jax.random.key(number), STEPS))
        # The rollout's axes are (steps, seeds, games).
        gradients = jax.vmap(jax.grad(loss), in_axes=(0, 1, 1, 1))(weights, *rollout)
        return (adam_step(number, gradients, adam_state), step), None

    shape = batch.games.observation_space.shape
    keys = jax.random.split(jax.random.key(updates), seeds)  # The updates use the lower numbers.
    weights = jax.vmap(lambda key: initialize(key, shape)[1])(keys)
    run = jax.jit(lambda carry: jax.lax.scan(update, carry, jnp.arange(updates))[0])
    adam_state, _ = run((start_adam(weights), batch.first_step))
    return [Player(weights_of(adam_state), seed) for seed in range(seeds)]


class Player(twelve.Agent):
    """Plays by one seed's weights, in NumPy, since JAX would compile for every number of games."""

    def __init__(self, weights, seed):
        self.name = f"seed {seed}"
        self.weights = [np.asarray(array[seed]) for array in jax.tree.leaves(weights)]

    def choose(self, decisions):
        first, first_bias, second, second_bias = self.weights
        outputs = np.maximum(decisions.observation @ first + first_bias, 0) @ second + second_bias
        return np.where(decisions.action_mask, outputs[:, :-1], -np.inf).argmax(axis=1)


def print_rates(seeds=8, steps=2000):
    """Time the same moves inside `lax.scan` and in a plain loop."""
    batch = JaxBatch(seeds)

    def play(step, _):
        return batch.step(step.action_mask.argmax(axis=-1)), None

    scan = jax.jit(lambda step: jax.lax.scan(play, step, length=steps)[0])
    step = scan(batch.first_step)  # This compiles it.
    jax.block_until_ready(step)
    start = time.perf_counter()
    jax.block_until_ready(scan(step))
    in_scan = time.perf_counter() - start

    step = batch.games.reset(seed=0)
    start = time.perf_counter()
    for _ in range(steps):
        step = batch.games.step(step.action_mask.argmax(axis=-1))
    bare = time.perf_counter() - start
    decisions = steps * batch.games.size
    print(f"decisions a second: {decisions / in_scan:,.0f} in scan, {decisions / bare:,.0f} bare")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--updates", type=int, default=100)
    parser.add_argument("--rates", action="store_true", help="only measure the speed of stepping")
    arguments = parser.parse_args()
    if arguments.rates:
        print_rates()
    else:
        for player in train(arguments.seeds, arguments.updates):
            print(twelve.evaluate("brothers", player, "random", compare="random", **OPTIONS))
