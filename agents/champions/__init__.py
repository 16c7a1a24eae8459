"""The trained policies that ship in the package. Each version's folder stays as it was released."""

from pathlib import Path

from twelve.envs.options import Setup
from twelve.support.errors import TwelveError, unknown

LATEST = "champion"
_HERE = Path(__file__).parent
VERSIONS = {f"{LATEST}-{folder.name}": folder for folder in sorted(_HERE.glob("v[0-9]"))}
NAMES = (LATEST, *VERSIONS)


def folder_of(stem: str, setup: Setup, trained_at: str | None = None) -> Path:
    """By default the one from the largest table that has at most one seat more than this.

    The weights fit any table, but what pays at a crowded one costs games at a smaller.
    """
    version = VERSIONS[max(VERSIONS) if stem == LATEST else stem]
    counts = [int(path.name.split("-")[-1]) for path in version.glob(f"{setup.game.name}-*")]
    if not counts:
        raise TwelveError(f"{setup.game.name} has no champion")
    if trained_at not in (None, *map(str, counts)):
        raise unknown("champion's player count", trained_at, sorted(counts))
    usual = max((count for count in counts if count <= setup.players + 1), default=min(counts))
    return version / f"{setup.game.name}-{trained_at or usual}"


def version_of(folder: Path) -> str:
    """The name that will always reach the champion in `folder`. Its identity starts with it."""
    return f"{LATEST}-{folder.parent.name}"
