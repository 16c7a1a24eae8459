"""Converts the engine's arrays of cards to lists of names, and names to titles."""

from collections.abc import Sequence

from twelve.envs.jit.compiled import Array


def counted(counts: Array, names: Sequence[str]) -> list[str]:
    """Return a list that has `names[i]` repeated `counts[i]` times, for each i in order."""
    cards = []
    for name, count in zip(names, counts.tolist(), strict=True):
        if count:  # Most counts are zero.
            cards += [name] * count
    return cards


def listed(pile: Array, size: int, names: Sequence[str]) -> list[str]:
    """Return the names of the `size` cards in a pile, from the bottom to the top."""
    return [names[card] for card in pile[:size].tolist()]


def title(name: str) -> str:
    """Return a name as people read it: "not_the_time" becomes "Not the Time"."""
    return name.replace("_", " ").title().replace(" The ", " the ")
