"""A rollout keeps what the network was given, so that the update need not work it out again."""

from collections.abc import Callable, Generator, Sequence
from typing import Any, NamedTuple

import numpy as np
from sb3_contrib.common.maskable.buffers import MaskableRolloutBuffer, MaskableRolloutBufferSamples

from twelve.agents.neural.network import Inputs
from twelve.envs.jit.compiled import Array


class Described(NamedTuple):
    """A batch of decisions as the networks take them."""

    inputs: Inputs
    uncovered: Array  # the summaries with open hands; no columns unless the critic sees those

    @classmethod
    def joined(cls, batches: Sequence["Described"]) -> "Described":
        inputs, uncovered = zip(*batches, strict=True)
        firsts = np.cumsum([0, *map(len, uncovered[:-1])])
        moved = (
            each._replace(rows=each.rows + first)
            for each, first in zip(inputs, firsts, strict=True)
        )
        whole = Inputs(*map(np.concatenate, zip(*moved, strict=True)))
        return cls(whole, np.concatenate(uncovered))

    def chosen(self, decisions: Array) -> "Described":
        summary, rows, *by_action = self.inputs
        sizes = np.bincount(rows, minlength=len(summary))
        ends, counts = sizes.cumsum()[decisions], sizes[decisions]
        new_rows = np.arange(len(decisions)).repeat(counts)
        entries = np.arange(len(new_rows)) + (ends - counts.cumsum())[new_rows]
        taken = (each.take(entries, axis=0) for each in by_action)
        inputs = Inputs(summary.take(decisions, axis=0), new_rows, *taken)
        return Described(inputs, self.uncovered.take(decisions, axis=0))


class DescribedBuffer(MaskableRolloutBuffer):
    """Its samples have a `Described` for observations and masks. Callbacks still find those."""

    def __init__(self, plain: Any, describe: Callable[[Array, Any], Described]) -> None:
        spaces = plain.observation_space, plain.action_space
        others = plain.device, plain.gae_lambda, plain.gamma, plain.n_envs
        super().__init__(plain.buffer_size, *spaces, *others)
        self._describe = describe

    def reset(self) -> None:
        self._steps: list[Described] = []
        super().reset()

    def add(self, *arguments: Any, action_masks: Array | None = None, **others: Any) -> None:
        self._steps.append(self._describe(arguments[0], action_masks))
        super().add(*arguments, action_masks=action_masks, **others)

    def get(  # type: ignore[override]
        self, batch_size: int
    ) -> Generator[MaskableRolloutBufferSamples, None, None]:
        self._steps = [rollout := Described.joined(self._steps)]
        # SB3 numbers the samples env by env, and they are kept step by step.
        envs, steps = np.divmod(np.random.permutation(self.values.size), self.buffer_size)  # noqa: NPY002
        order = steps * self.n_envs + envs
        columns = self.actions, self.values, self.log_probs, self.advantages, self.returns
        for start in range(0, len(order), batch_size):
            batch = order[start : start + batch_size]
            tensors = (self.to_torch(each.reshape(-1)[batch], copy=False) for each in columns)
            yield MaskableRolloutBufferSamples(rollout.chosen(batch), *tensors, None)  # type: ignore[arg-type, call-arg]
