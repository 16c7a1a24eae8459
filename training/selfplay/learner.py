"""PPO (Schulman et al., 2017) with one policy that plays, and learns from, every seat.

`update` is one iteration, and the methods below it are its steps in order:

1. `_collect` plays a rollout, and estimates advantages by GAE along each seat's own decisions.
2. `_minibatches` shuffles those decisions, once for each epoch.
3. `_gradient` differentiates the clipped policy loss, the value loss and the entropy loss.
4. `_optimizer_step` clips the gradient and takes a step of Adam.

Each thread has an actor, which is a batch of games. A minibatch has a part from every thread, and
the parts' gradients are added up, so the losses are sums divided by the whole minibatch's size.

Only a few actions are legal at once. So `logits` and `log_probs` are flat vectors with an entry for
each legal action, and `inputs.rows` and `inputs.actions` give each entry's decision and action.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from twelve.agents.base import Agent, has_user_code
from twelve.agents.neural.inputs import AnyInputs, ObservationInputs, converted
from twelve.agents.neural.policy import PolicyOutput
from twelve.agents.neural.storage import Arrays, under_prefix, with_prefix
from twelve.agents.neural.torch_backend import arrays_of
from twelve.envs.batch import Step
from twelve.envs.jit.compiled import Array
from twelve.envs.rollout import Rollout
from twelve.envs.self_play import SelfPlay
from twelve.support.errors import TwelveError
from twelve.training.config.schema import SeedPurpose, TrainConfig
from twelve.training.global_state import device_for
from twelve.training.league import League
from twelve.training.learner import Diverged, Update
from twelve.training.models.legal_actions import log_softmax_by_row
from twelve.training.models.optimizer import (
    check_not_diverged,
    new_adam,
    optimizer_state,
    restore_optimizer,
)
from twelve.training.policy_gradient import (
    POLICY_PREFIX,
    PolicyGradientLearner,
    check_memory,
    suggesting_remedies,
)
from twelve.training.selfplay.games import TrainingGames, training_setups
from twelve.training.selfplay.threads import thread_pool

_LOGGED_LOSSES = ("value_loss", "entropy_loss", "approx_kl")


class Actor(NamedTuple):
    """One thread's games at one player count."""

    games: TrainingGames
    self_play: SelfPlay  # Steps the games, and sorts their decisions into each seat's trajectory.
    observation_scales: Tensor  # Turns observations that are bytes into the usual floats.


class Experience(NamedTuple):
    """An actor's rollout, or a part of it."""

    actor: Actor
    rollout: Rollout
    indices: Array  # Of the decisions to learn from. Those of opponents are left out.
    advantages: Array  # For every decision in the rollout.
    returns: Array  # Likewise.

    def split(self, count: int) -> list["Experience"]:
        """Return the decisions in `count` random parts of nearly equal size."""
        shuffled = self.actor.games.rng.permutation(self.indices)
        return [self._replace(indices=np.sort(part)) for part in np.array_split(shuffled, count)]


class SelfPlayLearner(PolicyGradientLearner):
    """The learner `selfplay`. Its `module` holds the network's trainable weights."""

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
        if config.network.critic != "observation":
            raise TwelveError("learner 'selfplay' has no use for network.critic; leave it out")
        if config.network.belief:
            raise TwelveError("learner 'selfplay' has no use for network.belief; leave it out")
        self._setups = training_setups(config)  # One for each player count.
        self._device = device_for(config)

        self.network.validate(self.setup)
        self.module = self.network.build(self.setup).to(self._device)
        self._parameters = [weight for weight in self.module.parameters() if weight.requires_grad]
        self._optimizer = new_adam(self._parameters, config.ppo.learning_rate)
        if initial := self.initial_agent():
            if initial.learned_belief:
                raise TwelveError(
                    f"initial_policy {initial.name!r} has a belief, which only the learner ppo "
                    "can train"
                )
            self.network.load(self.module, initial.weights)

        playing_agents = [self.agent(self.weights()), *(agents[name] for name in config.opponents)]
        for setup in self._setups:
            for agent in playing_agents:
                agent.check(setup)
        # A user's code need not be thread-safe. With such code, or on a GPU, torch gets the cores.
        can_use_threads = self._device == "cpu" and not any(map(has_user_code, playing_agents))
        self._thread_count = config.threads if can_use_threads else 1

        # Observations are kept as bytes to save memory, but the scorer's features need floats.
        self._observation_dtype = np.dtype(np.float32 if self.network.uses_features else np.uint8)
        observation_size = max(setup.observation_size for setup in self._setups)
        observation_bytes = observation_size * self._observation_dtype.itemsize
        check_memory(config, observation_bytes + self.setup.action_count)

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
                scales = self._tensor(games.observation_scales)
                actors.append(Actor(games, SelfPlay(games), scales))
            self._actors.append(actors)

    def update(self, step: int, league: League) -> Update:
        """Collect one rollout with each actor, and learn from it."""
        # Anneal the learning rate, the entropy bonus, the dense reward's weight and gamma.
        scheduled = self.schedules(self.config, step)
        self._optimizer.param_groups[0]["lr"] = scheduled["learning_rate"]
        for actors in self._actors:
            for actor in actors:
                actor.games.shaping = scheduled["shaping"]
                actor.games.set_opponents(*league.others())

        with (
            suggesting_remedies(),
            thread_pool(self._thread_count, self.config.threads) as parallel_map,
        ):
            # Play, and estimate the advantages.
            self.module.eval()
            collect = partial(self._collect, gamma=scheduled["gamma"])
            by_player_count = [parallel_map(collect, actors) for actors in self._actors]

            # Optimize the policy and the value.
            self.module.train()
            losses = []
            for parts in self._minibatches(by_player_count):
                size = sum(len(part.indices) for part in parts)
                differentiate = partial(self._gradient, size=size, ent_coef=scheduled["ent_coef"])
                gradients, part_losses = zip(*parallel_map(differentiate, parts), strict=True)
                self._optimizer_step(sum(gradients[1:], start=gradients[0]))
                losses.append(torch.stack(part_losses).sum(dim=0))
            check_not_diverged(self.module)

        # Report.
        experiences = [experience for by_thread in by_player_count for experience in by_thread]
        steps = sum(len(experience.indices) for experience in experiences)
        mean_losses = torch.stack(losses).mean(dim=0).tolist()
        metrics = scheduled | dict(zip(_LOGGED_LOSSES, mean_losses, strict=True))
        metrics |= _report_results(experiences, league)
        metrics |= _game_length_metrics(experiences, steps)
        return Update(steps, metrics)

    @torch.no_grad()
    def _collect(self, actor: Actor, gamma: float) -> Experience:
        """Play `n_steps` decisions in each of the actor's games, and estimate their advantages."""
        ppo = self.config.ppo
        # A decision joins a rollout once its seat moves again or its game ends, since only then is
        # its reward known. So a very short rollout may have none of the learner's.
        indices = np.empty(0, np.int64)
        while not len(indices):
            rollout = actor.self_play.collect(partial(self._act, actor), ppo.n_steps)
            indices = np.flatnonzero(rollout.column("is_learner"))

        # Bootstrap the games that `max_turns` cut off, from the value of their last observation.
        final_values = np.zeros(0)
        if final_count := len(rollout.final_observation):
            no_actions = np.zeros((final_count, self.setup.action_count), np.int8)
            _, _, values = self._forward(actor, rollout.final_observation, no_actions)
            final_values = values.cpu().numpy()

        advantages, returns = rollout.advantages(gamma, ppo.gae_lambda, final_values)
        advantages = (advantages - advantages[indices].mean()) / (advantages[indices].std() + 1e-8)
        return Experience(actor, rollout, indices, advantages, returns)

    def _act(self, actor: Actor, step: Step) -> dict[str, Array]:
        """Choose an action in each game, and return the columns that the rollout stores."""
        actions = actor.games.opponents_actions(step)
        is_learner = actor.games.is_learners_move(step)
        values = np.zeros(len(actions), np.float32)
        log_prob = np.zeros(len(actions), np.float32)
        if is_learner.any():
            rows = slice(None) if is_learner.all() else is_learner  # A slice copies nothing.
            actions[rows], log_prob[rows], values[rows] = self._sample(
                actor, step.observation[rows], step.action_mask[rows]
            )
        return {"action": actions, "value": values, "log_prob": log_prob, "is_learner": is_learner}

    def _sample(
        self, actor: Actor, observations: Array, action_masks: Array
    ) -> tuple[Array, Array, Array]:
        """Return a sampled action for each decision, its log-probability, and the value."""
        inputs, log_probs, values = self._forward(actor, observations, action_masks)
        output = PolicyOutput(
            inputs.rows, inputs.actions, logits=log_probs.cpu().numpy(), values=values.cpu().numpy()
        )
        if not (np.isfinite(output.logits).all() and np.isfinite(output.values).all()):
            raise Diverged("the network gives NaN or infinity")
        noise = actor.games.rng.integers(2**64, size=len(observations), dtype=np.uint64)
        actions = output.pick(noise, samples=True)
        is_taken = inputs.actions == actions[inputs.rows]
        return actions, output.logits[is_taken], output.values

    def _forward(
        self, actor: Actor, observations: Array, action_masks: Array
    ) -> tuple[AnyInputs, Tensor, Tensor]:
        """Return the inputs as arrays, each legal action's log-probability, and the values."""
        setup = actor.games.setup
        inputs = self.network.inputs(setup, observations, action_masks)
        tensors = converted(inputs, self._tensor)
        if isinstance(tensors, ObservationInputs):  # Scaled only now, so they reach a GPU as bytes.
            scaled = tensors.observations.float().mul_(actor.observation_scales)
            tensors = tensors._replace(observations=scaled)
        outputs = self.network.forward(setup, self.module, tensors)
        log_probs = log_softmax_by_row(outputs.logits, tensors.rows, len(observations))
        return inputs, log_probs, outputs.values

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

    def _gradient(self, part: Experience, size: int, ent_coef: float) -> tuple[Tensor, Tensor]:
        """Return a part's share of the gradient, as one vector, and of the `_LOGGED_LOSSES`.

        Args:
            part: One thread's part of a minibatch.
            size: The number of decisions in the whole minibatch.
            ent_coef: The weight of the entropy loss.
        """
        ppo = self.config.ppo
        batch = part.rollout[part.indices]
        old_log_prob = self._tensor(batch["log_prob"])
        advantages = self._tensor(part.advantages[part.indices])
        returns = self._tensor(part.returns[part.indices])

        inputs, log_probs, values = self._forward(
            part.actor, batch["observation"], batch["action_mask"]
        )
        is_taken = inputs.actions == batch["action"][inputs.rows]
        log_prob = log_probs.index_select(0, self._tensor(np.flatnonzero(is_taken)))
        log_ratio = log_prob - old_log_prob
        ratio = log_ratio.exp()

        clipped_ratio = ratio.clamp(1 - ppo.clip_range, 1 + ppo.clip_range)
        policy_loss = -torch.minimum(ratio * advantages, clipped_ratio * advantages).sum()
        value_loss = (values - returns).square().sum()
        entropy_loss = (log_probs * log_probs.exp()).sum()  # The negative of the entropy.
        loss = (ppo.vf_coef * value_loss + ent_coef * entropy_loss + policy_loss) / size

        # `backward` would make all threads write to the same `.grad` tensors.
        gradients = torch.autograd.grad(loss, self._parameters, materialize_grads=True)
        approx_kl = (ratio - 1 - log_ratio).sum()
        logged = torch.stack([value_loss, entropy_loss, approx_kl]).detach() / size
        return torch.cat([gradient.reshape(-1) for gradient in gradients]), logged

    def _optimizer_step(self, gradient: Tensor) -> None:
        """Clip the gradient's norm, and take a step of Adam.

        The gradient is one vector, which is quicker to clip while the other threads stand idle.
        """
        gradient *= (self.config.ppo.max_grad_norm / gradient.norm()).clamp(max=1)
        pieces = torch.split(gradient, [parameter.numel() for parameter in self._parameters])
        for parameter, piece in zip(self._parameters, pieces, strict=True):
            parameter.grad = piece.view_as(parameter).to(parameter.dtype)
        self._optimizer.step()

    def _tensor(self, array: Array) -> Tensor:
        return torch.from_numpy(array).to(self._device)

    def weights(self) -> Arrays:
        return arrays_of(self.module)

    def state(self) -> Arrays:
        return with_prefix(POLICY_PREFIX, self.weights()) | optimizer_state(self._optimizer)

    def restore(self, state: Arrays) -> None:
        self.network.load(self.module, under_prefix(POLICY_PREFIX, state))
        check_not_diverged(self.module)
        restore_optimizer(self._optimizer, state)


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
