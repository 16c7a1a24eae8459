"""PPO on every seat's decisions. Each thread has games of its own, and their gradients add up."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from twelve.agents.base import Agent, has_user_code
from twelve.agents.neural.inputs import AnyInputs, ObservationInputs, converted
from twelve.agents.neural.network import Network
from twelve.agents.neural.policy import PolicyOutput
from twelve.agents.neural.storage import Arrays, under_prefix, with_prefix
from twelve.agents.neural.torch_backend import arrays_of
from twelve.envs.batch import Step
from twelve.envs.jit.compiled import Array
from twelve.envs.rollout import Rollout
from twelve.envs.self_play import SelfPlay
from twelve.support.errors import TwelveError
from twelve.support.process import one_blas_thread, torch_threads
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
from twelve.training.selfplay.games import TrainingGames

_LOSSES = ("value_loss", "entropy_loss", "approx_kl")


class Actor:
    """Plays a batch of games, all with the same number of players."""

    def __init__(self, network: Network, module: torch.nn.Module, games: TrainingGames) -> None:
        self.network, self.module, self.games = network, module, games
        self._device = next(module.parameters()).device
        self._scales = torch.from_numpy(games.observation_scales).to(self._device)
        self._self_play = SelfPlay(games)

    def tensor(self, array: Array) -> Tensor:
        return torch.from_numpy(array).to(self._device)

    def assess(self, observations: Array, masks: Array) -> tuple[AnyInputs, Tensor, Tensor]:
        """The inputs as arrays, each legal action's log-probability, and each decision's value."""
        arrays = self.network.inputs(self.games.setup, observations, masks)
        inputs = converted(arrays, self.tensor)
        if isinstance(inputs, ObservationInputs):  # they reach a GPU as bytes
            inputs = inputs._replace(observations=inputs.observations.float().mul_(self._scales))
        logits, values = self.network.forward(self.games.setup, self.module, inputs)
        return arrays, log_softmax_by_row(logits, inputs.rows, len(values)), values

    def _act(self, step: Step) -> dict[str, Array]:
        actions, is_own = self.games.opponents_actions(step), self.games.is_learners_move(step)
        values, log_probabilities = np.zeros((2, len(actions)), np.float32)
        if is_own.any():
            own = slice(None) if is_own.all() else is_own
            legal, *outputs = self.assess(step.observation[own], step.action_mask[own])
            output = PolicyOutput(legal.rows, legal.actions, *(x.cpu().numpy() for x in outputs))
            if not all(np.isfinite(each).all() for each in output[2:]):
                raise Diverged("the network gives NaN or infinity")
            noise = self.games.random.integers(2**64, size=len(output.values), dtype=np.uint64)
            actions[own] = chosen = output.pick(noise, samples=True)
            log_probabilities[own] = output.logits[legal.actions == chosen[legal.rows]]
            values[own] = output.values
        return {
            "action": actions,
            "value": values,
            "log_probability": log_probabilities,
            "is_own": is_own,
        }

    @torch.no_grad()
    def collect(self, steps: int, gamma: float, gae_lambda: float) -> "Experience":
        own = np.empty(0, np.int64)
        while not len(own):  # in a very short rollout, every decision may be held over
            rollout = self._self_play.collect(self._act, steps)
            own = np.flatnonzero(rollout.column("is_own"))
        finals, final_values = rollout.final_observation, np.zeros(0)
        if len(finals):  # a game that was cut off is worth what the critic says
            no_actions = np.zeros((len(finals), self.games.setup.action_count), np.int8)
            final_values = self.assess(finals, no_actions)[2].cpu().numpy()
        advantages, returns = rollout.advantages(gamma, gae_lambda, final_values)
        advantages = (advantages - advantages[own].mean()) / (advantages[own].std() + 1e-8)
        return Experience(self, rollout, own, advantages, returns)


class Experience(NamedTuple):
    actor: Actor
    rollout: Rollout
    decisions: Array  # the learner's, among those of the rollout
    advantages: Array
    returns: Array

    def minibatches(self, count: int) -> list["Experience"]:
        parts = np.array_split(self.actor.games.random.permutation(self.decisions), count)
        return [self._replace(decisions=np.sort(part)) for part in parts]


class SelfPlayLearner(PolicyGradientLearner):
    keys = (
        *("opponents", "league", "initial_policy"),
        *("network", "ppo", "shaping", "selfplay", "options.reward", "device"),
    )

    def __init__(self, config: TrainConfig, agents: Mapping[str, Agent]) -> None:
        super().__init__(config, agents)
        for key in ("critic", "belief"):
            if getattr(config.network, key) not in (None, False, "observation"):
                raise TwelveError(f"learner 'selfplay' has no use for network.{key}; leave it out")
        self._setups = config.selfplay_setups()
        self.network.validate(self.setup)
        self.module = self.network.build(self.setup).to(device_for(config))
        self._parameters = [each for each in self.module.parameters() if each.requires_grad]
        self._optimizer = new_adam(self._parameters, config.ppo.learning_rate)
        if initial := self.initial_agent():
            if initial.learned_belief:
                raise TwelveError(f"initial_policy {initial.name!r} has a belief, which needs ppo")
            self.network.load(self.module, initial.weights)
        players = [self.agent(self.weights()), *(agents[name] for name in config.opponents)]
        for setup in self._setups:
            for agent in players:
                agent.check(setup)
        # The scorer's features are computed from floats.
        self._dtype = np.dtype(np.float32 if self.network.uses_features else np.uint8)
        largest = max(setup.observation_size for setup in self._setups)
        check_memory(config, largest * self._dtype.itemsize + config.setup.action_count)
        # A user's code need not be safe in threads, so it gets torch's own threads instead.
        can_share = device_for(config) == "cpu" and not any(map(has_user_code, players))
        self._threads = config.threads if can_share else 1

    def begin(self, step: int, league: League) -> None:
        size = -(-self.config.ppo.num_envs // (self._threads * len(self._setups)))
        self._actors: list[list[Actor]] = []  # by the number of players, one for each thread
        for setup in self._setups:
            self._actors.append([])
            for thread in range(self._threads):
                seed = self.config.derived_seed(SeedPurpose.TRAINING, step, setup.players, thread)
                games = TrainingGames(setup, size, seed, self._dtype)
                games.meet(*league.others())
                self._actors[-1].append(Actor(self.network, self.module, games))

    def update(self, step: int, league: League) -> Update:
        ppo, scheduled = self.config.ppo, self.schedules(self.config, step)
        self._optimizer.param_groups[0]["lr"] = scheduled["learning_rate"]
        all_games = [actor.games for actors in self._actors for actor in actors]
        for games in all_games:
            games.meet(*league.others())
            games.shaping = scheduled["shaping"]
        collect = partial(
            Actor.collect, steps=ppo.n_steps, gamma=scheduled["gamma"], gae_lambda=ppo.gae_lambda
        )
        with suggesting_remedies(), self._in_threads() as each_thread:
            self.module.eval()
            tables = [each_thread(collect, actors) for actors in self._actors]
            self.module.train()
            losses = []
            for minibatch in self._minibatches(tables):
                size = sum(len(part.decisions) for part in minibatch)
                gradient = partial(self._gradient, size=size, ent_coef=scheduled["ent_coef"])
                gradients, parts = zip(*each_thread(gradient, minibatch), strict=True)
                self._descend(sum(gradients[1:], gradients[0]))
                losses.append(torch.stack(parts).sum(dim=0))
            check_not_diverged(self.module)
        means = torch.stack(losses).mean(dim=0).tolist()
        metrics = scheduled | dict(zip(_LOSSES, means, strict=True))
        results = [result for games in all_games for result in games.take_results()]
        for result in results:
            league.record(*result)
        if results:
            metrics["training_win_rate"] = float(np.mean([win for _, win in results]))
        experiences = [each for table in tables for each in table]
        steps = sum(len(each.decisions) for each in experiences)
        return Update(steps, metrics | _endings(experiences, steps))

    @contextmanager
    def _in_threads(self) -> Iterator[Callable[..., list[Any]]]:
        """Gives a `map` with a thread for each item. Torch and the games release the GIL."""

        def each_thread(function: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
            # The context tells a chat opponent where to log its answers.
            others = [pool.submit(copy_context().run, function, item) for item in items[1:]]
            return [function(items[0]), *(other.result() for other in others)]

        with (
            one_blas_thread(),
            torch_threads(self.config.threads // self._threads),
            ThreadPoolExecutor(self._threads, "selfplay", torch.set_num_threads, (1,)) as pool,
        ):
            yield each_thread

    def _minibatches(self, tables: list[list[Experience]]) -> Iterator[tuple[Experience, ...]]:
        """Each has a part for every thread. The numbers of players take turns."""
        sizes = [len(each.decisions) for table in tables for each in table]
        wanted = round(sum(sizes) / self.config.ppo.batch_size / len(tables))
        count = min(max(wanted, 1), *sizes)
        for _ in range(self.config.ppo.n_epochs):
            parts = [[each.minibatches(count) for each in table] for table in tables]
            for index in range(count):
                yield from (tuple(each[index] for each in table) for table in parts)

    def _gradient(self, part: Experience, size: int, ent_coef: float) -> tuple[Tensor, Tensor]:
        """This part's share in the gradient and the `_LOSSES` of a minibatch of `size`."""
        actor, rollout, decisions, advantages, returns = part
        old, ppo = rollout[decisions], self.config.ppo
        legal, log_probabilities, values = actor.assess(old["observation"], old["action_mask"])
        taken = actor.tensor(np.flatnonzero(legal.actions == old["action"][legal.rows]))
        change = log_probabilities.index_select(0, taken) - actor.tensor(old["log_probability"])
        ratio, advantage = change.exp(), actor.tensor(advantages[decisions])
        clipped = ratio.clamp(1 - ppo.clip_range, 1 + ppo.clip_range)
        gain = torch.minimum(ratio * advantage, clipped * advantage).sum()
        value_loss = (values - actor.tensor(returns[decisions])).square().sum()
        entropy_loss = (log_probabilities * log_probabilities.exp()).sum()
        loss = (ppo.vf_coef * value_loss + ent_coef * entropy_loss - gain) / size
        gradients = torch.autograd.grad(loss, self._parameters, materialize_grads=True)
        losses = torch.stack([value_loss, entropy_loss, (ratio - 1 - change).sum()]).detach() / size
        return torch.cat([each.reshape(-1) for each in gradients]), losses

    def _descend(self, gradient: Tensor) -> None:
        """The gradient is one vector, since the other threads wait while it is handled."""
        gradient *= (self.config.ppo.max_grad_norm / gradient.norm()).clamp(max=1)
        parts = torch.split(gradient, [each.numel() for each in self._parameters])
        for parameter, part in zip(self._parameters, parts, strict=True):
            parameter.grad = part.view_as(parameter).to(parameter.dtype)
        self._optimizer.step()

    def weights(self) -> Arrays:
        return arrays_of(self.module)

    def state(self) -> Arrays:
        return with_prefix(POLICY_PREFIX, self.weights()) | optimizer_state(self._optimizer)

    def restore(self, state: Arrays) -> None:
        self.network.load(self.module, under_prefix(POLICY_PREFIX, state))
        check_not_diverged(self.module)
        restore_optimizer(self._optimizer, state)


def _endings(experiences: Sequence[Experience], steps: int) -> dict[str, float]:
    """Of the learner's seats in the games that ended."""
    terminated = sum(each.rollout.terminated[each.decisions].sum() for each in experiences)
    truncated = sum(each.rollout.truncated[each.decisions].sum() for each in experiences)
    if not (ended := terminated + truncated):
        return {}
    return {"decisions_per_game": steps / ended, "truncated_share": truncated / ended}
