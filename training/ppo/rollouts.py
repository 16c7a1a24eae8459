"""A rollout buffer that keeps the network's inputs, so that the update need not recompute them."""

from collections.abc import Callable, Generator, Sequence
from typing import Any, NamedTuple

import numpy as np
from sb3_contrib.common.maskable.buffers import MaskableRolloutBuffer, MaskableRolloutBufferSamples

from twelve.agents.neural.inputs import AnyInputs
from twelve.envs.jit.compiled import Array


class EncodedBatch(NamedTuple):
    """A batch of decisions in the form that the policy computes with.

    Attributes:
        inputs: The network's inputs. Their first field has an entry for each decision. The others
            have one for each legal action, and `rows` says which decision that belongs to.
        critic_inputs: That first field as it would be if all hidden cards were visible. It has no
            columns unless the critic sees the hidden cards.
    """

    inputs: AnyInputs
    critic_inputs: Array

    @classmethod
    def concatenate(cls, batches: Sequence["EncodedBatch"]) -> "EncodedBatch":
        """Return one batch with the decisions of all, in order."""
        renumbered = []
        first_row = 0
        for inputs, critic_inputs in batches:
            renumbered.append(inputs._replace(rows=inputs.rows + first_row))
            first_row += len(critic_inputs)
        fields = [np.concatenate(parts) for parts in zip(*renumbered, strict=True)]
        all_critic_inputs = np.concatenate([batch.critic_inputs for batch in batches])
        return cls(type(batches[0].inputs)(*fields), all_critic_inputs)

    def select(self, decisions: Array) -> "EncodedBatch":
        """Return a batch of the decisions at these indices, each with its legal actions."""
        by_decision, rows, *by_action = self.inputs
        all_counts = np.bincount(rows, minlength=len(by_decision))
        counts = all_counts[decisions]  # Of legal actions.
        new_rows = np.arange(len(decisions)).repeat(counts)
        # A decision's entries are contiguous, so one offset maps their new indices to the old.
        shifts = all_counts.cumsum()[decisions] - counts.cumsum()
        entries = np.arange(len(new_rows)) + shifts[new_rows]
        fields = [by_decision.take(decisions, axis=0), new_rows]
        fields += [field.take(entries, axis=0) for field in by_action]
        inputs = type(self.inputs)(*fields)
        return EncodedBatch(inputs, self.critic_inputs.take(decisions, axis=0))


class EncodedRolloutBuffer(MaskableRolloutBuffer):
    """A buffer whose samples hold an `EncodedBatch` in place of observations and action masks.

    It still stores the observations and masks, since callbacks may read them.

    Args:
        replaced: The model's own buffer, whose settings are copied.
        encode: Returns the `EncodedBatch` for one step's observations and action masks.
    """

    def __init__(self, replaced: Any, encode: Callable[[Array, Any], EncodedBatch]) -> None:
        super().__init__(
            replaced.buffer_size,
            replaced.observation_space,
            replaced.action_space,
            replaced.device,
            replaced.gae_lambda,
            replaced.gamma,
            replaced.n_envs,
        )
        self._encode = encode

    def reset(self) -> None:
        self._steps: list[EncodedBatch] = []
        super().reset()

    def add(self, *arguments: Any, action_masks: Array | None = None, **keywords: Any) -> None:
        observations = arguments[0]
        self._steps.append(self._encode(observations, action_masks))
        super().add(*arguments, action_masks=action_masks, **keywords)

    def get(  # type: ignore[override]
        self, batch_size: int
    ) -> Generator[MaskableRolloutBufferSamples, None, None]:
        rollout = EncodedBatch.concatenate(self._steps)
        self._steps = [rollout]  # Frees the memory of the separate steps.
        # Shuffle as the base class does. It numbers the samples env by env, whereas they are kept
        # step by step here.
        permutation = np.random.permutation(self.values.size)  # noqa: NPY002
        envs, steps = np.divmod(permutation, self.buffer_size)
        order = steps * self.n_envs + envs
        columns = (self.actions, self.values, self.log_probs, self.advantages, self.returns)
        for start in range(0, len(order), batch_size):
            indices = order[start : start + batch_size]
            tensors = [self.to_torch(column.reshape(-1)[indices], copy=False) for column in columns]
            yield MaskableRolloutBufferSamples(rollout.select(indices), *tensors, None)  # type: ignore[arg-type, call-arg]
