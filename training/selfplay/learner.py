"""One policy that plays, and learns from, every seat, by PPO (Schulman et al., 2017).

With `selfplay.afterstates`, the engine also plays every action that was not taken. The policy then
maximizes its expected advantage over all legal actions, in place of PPO's clipped objective, and
GAE gives only the value's targets and the advantages' scale. `afterstates.py` explains the method.

`update` is one iteration, and the methods below it are its steps in order:

1. `_collect` plays a rollout, and estimates advantages by GAE along each seat's own decisions.
2. `_minibatches` shuffles those decisions, once for each epoch.
3. `_gradient` differentiates the sum of `_losses`: of the policy, the value and the entropy.
4. `_optimizer_step` clips the gradient and takes a step of Adam or SOAP.

Each thread has an actor, which is a batch of games, for each player count. A minibatch has a part
from every thread, and the parts' gradients are added up, so the losses are sums divided by the
whole minibatch's size.

Only a few actions are legal at once. So `log_probs` is a flat vector with an entry for each legal
action, and a `Prediction`'s `rows` and `actions` give each entry's decision and action.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from twelve.agents.base import Agent, has_user_code
from twelve.agents.neural.entity_network import EntityNetwork
from twelve.agents.neural.policy import PolicyOutput
from twelve.agents.neural.storage import Arrays, under_prefix, with_prefix
from twelve.agents.neural.torch_backend import arrays_of
from twelve.envs.batch import Step
from twelve.envs.jit.compiled import Array
from twelve.envs.observing import observe_rows, with_open_hands
from twelve.envs.rollout import Rollout
from twelve.envs.self_play import SelfPlay
from twelve.support.errors import TwelveError
from twelve.training.config.schema import SeedPurpose, TrainConfig
from twelve.training.league import League
from twelve.training.learner import Diverged, Update
from twelve.training.policy_gradient import PolicyGradientLearner, check_memory, suggesting_remedies
from twelve.training.selfplay import afterstates
from twelve.training.selfplay.games import TrainingGames, training_setups
from twelve.training.selfplay.model import Model, Prediction
from twelve.training.selfplay.optimizers import OPTIMIZERS
from twelve.training.selfplay.threads import thread_pool

_HIDDEN_PREFIX = "hidden/"  # What the names of a rollout's columns of labels start with.


class Actor(NamedTuple):
    """One thread's games at one player count."""

    games: TrainingGames
    self_play: SelfPlay  # Steps the games, and sorts their decisions into each seat's trajectory.


class Experience(NamedTuple):
    """An actor's rollout, or a part of it."""

    actor: Actor
    rollout: Rollout
    indices: Array  # Of the decisions to learn from. Those of opponents are left out.
    advantages: Array  # For every decision in the rollout.
    returns: Array  # Likewise.
    advantage_std: float  # What the advantages have been divided by.

    def split(self, count: int) -> list["Experience"]:
        """Return the decisions in `count` random parts of nearly equal size."""
        shuffled = self.actor.games.rng.permutation(self.indices)
        return [self._replace(indices=np.sort(part)) for part in np.array_split(shuffled, count)]


class SelfPlayLearner(PolicyGradientLearner):
    """The learner `selfplay`. Its `model` holds the trainable weights."""

    keys = (
        "opponents",
        "league",
        "initial_policy",
        "network",
        "ppo",
        "shaping",
        "selfplay",
        "options.reward",
        "device",
    )

    def __init__(self, config: TrainConfig, agents: Mapping[str, Agent]) -> None:
        super().__init__(config, agents)
        if config.network.belief and not isinstance(self.network, EntityNetwork):
            raise TwelveError("learner 'selfplay' has network.belief only for the network entities")
        self._setups = training_setups(config)  # One for each player count.
        self._scheduled = self.schedules(config, step=0)

        self.network.validate(self.setup)
        self.model = Model(config, self.network)
        self._optimizer = OPTIMIZERS[config.selfplay.optimizer](self.model.parameters)
        if initial := self.initial_agent():
            if initial.learned_belief:
                raise TwelveError(
                    f"initial_policy {initial.name!r} has a belief, which only the learner ppo "
                    "can train"
                )
            self.network.load(self.model.module, initial.weights)

        playing_agents = [self.agent(self.weights()), *(agents[name] for name in config.opponents)]
        for setup in self._setups:
            for agent in playing_agents:
                agent.check(setup)
        # A user's code need not be thread-safe. With such code, or on a GPU, torch gets the cores.
        runs_user_code = any(map(has_user_code, playing_agents))
        can_use_threads = self.model.device == "cpu" and not runs_user_code
        self._thread_count = config.threads if can_use_threads else 1

        # Observations are kept as bytes to save memory, but hand-made features need floats.
        self._observation_dtype = np.dtype(np.float32 if self.network.uses_features else np.uint8)
        observation_size = max(setup.observation_size for setup in self._setups)
        observation_bytes = observation_size * self._observation_dtype.itemsize
        step_bytes = observation_bytes + self.setup.action_count  # The second is the mask.
        if self.model.critic is not None:
            step_bytes += observation_bytes
        if config.selfplay.afterstates:
            step_bytes += observation_bytes + self.setup.action_count * np.float32().itemsize
        if self.network.has_auxiliary_loss:
            step_bytes += observation_bytes  # The labels take less room than an observation.
        check_memory(config, step_bytes)

    def begin(self, step: int, league: League) -> None:
        """Share `num_envs` games among the actors: one for each player count and thread."""
        actor_count = len(self._setups) * self._thread_count
        games_per_actor = math.ceil(self.config.ppo.num_envs / actor_count)
        self._actors: list[list[Actor]] = []  # By player count, and then by thread.
        for setup in self._setups:
            actors = []
            for thread in range(self._thread_count):
                seed = self.config.derived_seed(SeedPurpose.TRAINING, step, setup.players, thread)
                games = TrainingGames(setup, games_per_actor, seed, self._observation_dtype)
                games.set_opponents(*league.others())
                actors.append(Actor(games, SelfPlay(games)))
            self._actors.append(actors)

    def update(self, step: int, league: League) -> Update:
        """Collect one rollout with each actor, and learn from it."""
        # Anneal the learning rate, the entropy bonus, the dense reward's weight and gamma.
        self._scheduled = self.schedules(self.config, step)
        for actors in self._actors:
            for actor in actors:
                actor.games.shaping = self._scheduled["shaping"]
                actor.games.set_opponents(*league.others())

        with (
            suggesting_remedies(),
            thread_pool(self._thread_count, self.config.threads) as parallel_map,
        ):
            # Play, and estimate the advantages.
            self.model.train(False)
            by_player_count = [parallel_map(self._collect, actors) for actors in self._actors]

            # Optimize the policy and the value.
            self.model.train(True)
            logs = []  # For each minibatch, its parts' losses.
            for parts in self._minibatches(by_player_count):
                size = sum(len(part.indices) for part in parts)
                results = parallel_map(partial(self._gradient, size=size), parts)
                gradients, part_logs = zip(*results, strict=True)
                self._optimizer_step(sum(gradients[1:], start=gradients[0]))
                logs.append(part_logs)
            self.model.check_not_diverged()

        # Report.
        experiences = [experience for by_thread in by_player_count for experience in by_thread]
        steps = sum(len(experience.indices) for experience in experiences)
        metrics = self._scheduled | _mean_losses(logs)
        metrics |= _report_results(experiences, league)
        metrics |= _game_length_metrics(experiences, steps)
        return Update(steps, metrics)

    @torch.no_grad()
    def _collect(self, actor: Actor) -> Experience:
        """Play `n_steps` decisions in each of the actor's games, and estimate their advantages."""
        ppo = self.config.ppo
        # A decision joins a rollout once its seat moves again or its game ends, since only then is
        # its reward known. So a very short rollout may have none of the learner's.
        indices = np.empty(0, np.int64)
        while not len(indices):
            rollout = actor.self_play.collect(partial(self._act, actor.games), ppo.n_steps)
            indices = np.flatnonzero(rollout.column("is_learner"))

        # Bootstrap the games that `max_turns` cut off, from the value of their last observation.
        has_critic = self.model.critic is not None
        finals = rollout.final_open_observation if has_critic else rollout.final_observation
        final_values = self.model.values(actor.games.setup, finals).cpu().numpy()

        if self.config.selfplay.afterstates:  # The sampled action's advantage is a control variate.
            rollout.reward = rollout.reward - rollout.column("advantage")
        gamma = self._scheduled["gamma"]
        advantages, returns = rollout.advantages(gamma, ppo.gae_lambda, final_values)
        std = advantages[indices].std() + 1e-8
        advantages = (advantages - advantages[indices].mean()) / std
        return Experience(actor, rollout, indices, advantages, returns, std)

    def _act(self, games: TrainingGames, step: Step) -> dict[str, Array]:
        """Choose an action in each game, and return the columns that the rollout stores."""
        columns = {
            "action": games.opponents_actions(step),
            "is_learner": games.is_learners_move(step),
            "log_prob": np.zeros(games.size, np.float32),
            "value": np.zeros(games.size, np.float32),
        }
        if self.config.selfplay.afterstates:
            columns |= afterstates.empty_columns(games)
        # These show secrets. They go to the losses and the state critic, and never to the policy.
        if self.network.has_auxiliary_loss:
            labels = {name: counts.astype(np.uint8) for name, counts in games.hidden().items()}
            columns |= with_prefix(_HIDDEN_PREFIX, labels)
        if self.model.critic is not None:
            open_games = with_open_hands(games.setup, games.games)
            columns["open_observation"], _ = observe_rows(
                games.setup, open_games, np.arange(games.size), dtype=games.observation_dtype
            )

        slots = np.flatnonzero(columns["is_learner"])
        if not len(slots):
            return columns
        prediction = self.model.predict(
            games.setup, step.observation[slots], step.action_mask[slots]
        )
        taken = _sample(prediction, games.rng)
        columns["action"][slots] = prediction.actions[taken]
        columns["log_prob"][slots] = prediction.log_probs.cpu().numpy()[taken]
        if self.config.selfplay.afterstates:
            gamma = self._scheduled["gamma"]
            rated = afterstates.rate_actions(self.model, games, slots, prediction, taken, gamma)
            for name, column in rated.items():
                columns[name][slots] = column
        elif self.model.critic is not None:
            values = self.model.values(games.setup, columns["open_observation"][slots])
            columns["value"][slots] = values.cpu().numpy()
        else:
            columns["value"][slots] = prediction.values.cpu().numpy()
        _check_finite(columns["value"])
        return columns

    def _minibatches(self, by_player_count: list[list[Experience]]) -> Iterator[list[Experience]]:
        """Yield each minibatch as a part for every thread. The player counts take turns."""
        ppo = self.config.ppo
        sizes = []
        for by_thread in by_player_count:
            sizes += [len(experience.indices) for experience in by_thread]
        # This is the number of minibatches for each player count. No part may be empty.
        count = round(sum(sizes) / ppo.batch_size / len(by_player_count))
        count = min(max(count, 1), *sizes)
        for _ in range(ppo.n_epochs):
            splits = []  # By player count, then by thread, and then by minibatch.
            for by_thread in by_player_count:
                splits.append([experience.split(count) for experience in by_thread])
            for index in range(count):
                for parts_by_thread in splits:
                    yield [parts[index] for parts in parts_by_thread]

    def _gradient(self, part: Experience, size: int) -> tuple[Tensor, dict[str, float]]:
        """Return a part's share of the gradient, as one vector, and of each loss.

        Args:
            part: One thread's part of a minibatch.
            size: The number of decisions in the whole minibatch.
        """
        losses = self._losses(part)
        loss = (
            self.config.ppo.vf_coef * losses["value_loss"]
            + self._scheduled["ent_coef"] * losses["entropy_loss"]
            + losses["policy_loss"]
            + losses.get("auxiliary_loss", 0)
        ) / size
        # `backward` would make all threads write to the same `.grad` tensors.
        gradients = torch.autograd.grad(loss, self.model.parameters, materialize_grads=True)
        logged = {name: value.item() / size for name, value in losses.items()}
        return torch.cat([gradient.reshape(-1) for gradient in gradients]), logged

    def _losses(self, part: Experience) -> dict[str, Tensor]:
        """Return each loss, and the approximate KL divergence, summed over a part's decisions."""
        model = self.model
        setup = part.actor.games.setup
        batch = part.rollout[part.indices]
        returns = part.returns[part.indices]
        prediction = model.predict(setup, batch["observation"], batch["action_mask"])

        def squared_error(values: Tensor, targets: Array) -> Tensor:
            return (values - model.tensor(targets)).square().sum()

        taken = np.flatnonzero(prediction.actions == batch["action"][prediction.rows])
        log_prob = prediction.log_probs.index_select(0, model.tensor(taken))
        log_ratio = log_prob - model.tensor(batch["log_prob"])
        ratio = log_ratio.exp()

        # The policy's value head learns even beside a state critic. The stored agent has no other
        # value to search with or to report.
        value_loss = squared_error(prediction.values, returns)
        if model.critic is not None:
            value_loss += squared_error(model.values(setup, batch["open_observation"]), returns)

        if self.config.selfplay.afterstates:
            all_advantages = batch["advantages"] / part.advantage_std
            policy_loss = afterstates.policy_loss(model, prediction, all_advantages)
            waiting, targets = afterstates.waiting_targets(batch, returns, self._scheduled["gamma"])
            value_loss += squared_error(model.values(setup, waiting), targets)
        else:
            advantages = model.tensor(part.advantages[part.indices])
            clip_range = self.config.ppo.clip_range
            clipped_ratio = ratio.clamp(1 - clip_range, 1 + clip_range)
            policy_loss = -torch.minimum(ratio * advantages, clipped_ratio * advantages).sum()

        losses = {
            "policy_loss": policy_loss,
            "value_loss": value_loss,
            "entropy_loss": (prediction.log_probs * prediction.log_probs.exp()).sum(),
            "approx_kl": (ratio - 1 - log_ratio).sum(),
        }
        if self.network.has_auxiliary_loss:
            labels = under_prefix(_HIDDEN_PREFIX, batch)
            hidden = {name: model.tensor(counts).float() for name, counts in labels.items()}
            mean_loss = self.network.auxiliary_loss(
                setup, model.module, prediction.auxiliary, hidden
            )
            losses["auxiliary_loss"] = mean_loss * len(part.indices)
        return losses

    def _optimizer_step(self, gradient: Tensor) -> None:
        """Clip the gradient's norm, and update the weights.

        The gradient is one vector, which is quicker to clip while the other threads stand idle.
        """
        norm = gradient.norm()
        if not norm.isfinite():
            raise Diverged("the gradient is NaN or infinite")
        gradient *= (self.config.ppo.max_grad_norm / norm).clamp(max=1)
        parameters = self.model.parameters
        pieces = torch.split(gradient, [parameter.numel() for parameter in parameters])
        for parameter, piece in zip(parameters, pieces, strict=True):
            parameter.grad = piece.view_as(parameter).to(parameter.dtype)
        self._optimizer.step(self._scheduled["learning_rate"])

    def weights(self) -> Arrays:
        return arrays_of(self.model.module)

    def state(self) -> Arrays:
        return self.model.state() | self._optimizer.state()

    def restore(self, state: Arrays) -> None:
        self.model.restore(state)
        self._optimizer.restore(state)


def _sample(prediction: Prediction, rng: np.random.Generator) -> Array:
    """Sample an action for each decision, and return its index in `prediction.actions`."""
    log_probs = prediction.log_probs.cpu().numpy()
    _check_finite(log_probs)
    values = prediction.values.cpu().numpy()
    output = PolicyOutput(prediction.rows, prediction.actions, log_probs, values)
    noise = rng.integers(2**64, size=len(values), dtype=np.uint64)
    actions = output.pick(noise, samples=True)
    return np.flatnonzero(prediction.actions == actions[prediction.rows])


def _check_finite(outputs: Array) -> None:
    if not np.isfinite(outputs).all():
        raise Diverged("the network gives NaN or infinity")


def _mean_losses(logs: Sequence[Sequence[dict[str, float]]]) -> dict[str, float]:
    """Add up the parts' shares of each loss, and return its mean over the minibatches."""
    parts = [part for minibatch in logs for part in minibatch]
    return {name: sum(part[name] for part in parts) / len(logs) for name in parts[0]}


def _report_results(experiences: Sequence[Experience], league: League) -> dict[str, float]:
    """Tell the league how the games against opponents ended, and return the win rate in them."""
    wins = []
    for experience in experiences:
        for opponent, win in experience.actor.games.take_results():
            league.record(opponent, win)
            wins.append(win)
    return {"training_win_rate": float(np.mean(wins))} if wins else {}


def _game_length_metrics(experiences: Sequence[Experience], steps: int) -> dict[str, float]:
    """Return the mean decisions that a seat makes in a game, and the share of games cut off."""
    terminated = 0
    truncated = 0
    for experience in experiences:
        terminated += experience.rollout.terminated[experience.indices].sum()
        truncated += experience.rollout.truncated[experience.indices].sum()
    ended = terminated + truncated
    if not ended:
        return {}
    return {"decisions_per_game": steps / ended, "truncated_share": truncated / ended}
