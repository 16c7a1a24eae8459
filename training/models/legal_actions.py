"""Sums, maxima and a softmax over each decision's legal actions.

Only a few actions are legal at once, so a batch keeps one flat vector with an entry for each legal
action, instead of a masked matrix. `rows` gives the decision that each entry belongs to, and
`row_count` is the number of decisions.
"""

import torch
from torch import Tensor


def row_sums(entries: Tensor, rows: Tensor, row_count: int) -> Tensor:
    """Return the sum of each decision's entries, of shape (row_count,)."""
    return entries.new_zeros(row_count).index_add(0, rows, entries)


def row_maxima(entries: Tensor, rows: Tensor, row_count: int) -> Tensor:
    """Return, for each entry, the largest entry of the same decision."""
    maxima = entries.new_full((row_count,), -torch.inf).scatter_reduce_(0, rows, entries, "amax")
    return maxima.index_select(0, rows)


def log_softmax_by_row(logits: Tensor, rows: Tensor, row_count: int) -> Tensor:
    """Return each legal action's log-probability within its decision."""
    logits = logits - row_maxima(logits.detach(), rows, row_count)
    log_totals = row_sums(logits.exp(), rows, row_count).log()
    return logits - log_totals.index_select(0, rows)
