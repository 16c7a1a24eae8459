"""From the engine's arrays to lists of names."""

from collections.abc import Sequence

from twelve.envs.jit.compiled import Array


def counted(counts: Array, names: Sequence[str]) -> list[str]:
    """Each name as often as it is counted."""
    return [name for name, count in zip(names, counts.tolist(), strict=True) for _ in range(count)]


def listed(pile: Array, size: int, names: Sequence[str]) -> list[str]:
    """A pile from bottom to top."""
    return [names[card] for card in pile[:size].tolist()]


def title(name: str) -> str:
    """`not_the_time` as "Not the Time"."""
    return name.replace("_", " ").title().replace(" The ", " the ")
