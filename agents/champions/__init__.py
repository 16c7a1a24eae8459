"""Finds the champions, which are the trained policies that ship in the package.

The folder `v2/labors-4` holds the Labors policy of `champion-v2` that was trained with 4 players.
A version's folder never changes once it is released.
"""

from pathlib import Path

from twelve.envs.options import Setup
from twelve.support.errors import TwelveError, unknown

LATEST = "champion"  # The name that stands for the newest version.
_HERE = Path(__file__).parent
VERSIONS = {f"{LATEST}-{folder.name}": folder for folder in sorted(_HERE.glob("v[0-9]"))}
NAMES = (LATEST, *VERSIONS)


def folder_of(stem: str, setup: Setup, trained_at: str | None = None) -> Path:
    """Return the folder of the champion that should play `setup`.

    Any weights can play with any number of players, but a strategy that wins among many players
    loses games among few. So by default the weights are those trained with the most players, up to
    one more than the setup has. Labors uses the 2-player weights for two players, and the 4-player
    weights for three or four.

    Args:
        stem: `champion`, or a version such as `champion-v1`.
        setup: The game, with its player count and options.
        trained_at: A player count, as text, to pick the weights that were trained with that many
            players in place of the default.

    Raises:
        TwelveError: If there is no champion for the game, or none for `trained_at`.
    """
    game = setup.game.name
    version_folder = VERSIONS[max(VERSIONS) if stem == LATEST else stem]
    player_counts = [int(path.name.split("-")[-1]) for path in version_folder.glob(f"{game}-*")]
    if not player_counts:
        raise TwelveError(f"{game} has no champion")
    if trained_at is None:
        suitable = [count for count in player_counts if count <= setup.players + 1]
        trained_at = str(max(suitable, default=min(player_counts)))
    elif trained_at not in map(str, player_counts):
        raise unknown("champion's player count", trained_at, sorted(player_counts))
    return version_folder / f"{game}-{trained_at}"


def version_of(folder: Path) -> str:
    """Return the versioned name, such as `champion-v2`, of the champion in `folder`.

    Unlike `champion`, that name never changes its meaning. It starts the agent's identity, the text
    by which stored results tell whether an agent has changed.
    """
    return f"{LATEST}-{folder.parent.name}"
