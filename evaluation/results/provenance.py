"""The provenance in each stored Parquet file's metadata, which says what games the file holds.

It is checked whenever a file is reused, so a file with other games, such as one copied in from
another folder, is refused. A deal is one shuffle, and a lineup is the agents of one game.
"""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from twelve.evaluation.results.lineups import Lineup
from twelve.support.configuration import differences
from twelve.support.errors import TwelveError

_PROVENANCE_KEY = b"twelve"
_CHECKSUMS_KEY = b"twelve.checksums"


class Provenance(NamedTuple):
    """All that decides which games a file holds, apart from the numbers of its deals.

    Attributes:
        setup: The game and its options, as `Setup.description` gives them.
        seed: The seed of the deals.
        record: Whether the file keeps the actions.
        names: The agents, one for each player. The first is the one that is being measured.
        identities: A digest of each agent's code and weights, where it is known.
        is_shuffled: Whether each deal seats the agents in a random order.
    """

    setup: dict[str, Any]
    seed: int
    record: bool
    names: tuple[str, ...]
    identities: tuple[str | None, ...]
    is_shuffled: bool

    @classmethod
    def of(cls, lineup: Lineup, seed: int, record: bool) -> "Provenance":
        """Return the provenance of a lineup's games under this seed."""
        names = tuple(spec.name for spec in lineup.specs)
        identities = tuple(spec.identity for spec in lineup.specs)
        return cls(lineup.setup.description, seed, record, names, identities, lineup.is_shuffled)

    @property
    def short_names(self) -> tuple[str, ...]:
        """The agents' names, with only one opponent if all the opponents are the same."""
        return self.names[:2] if len(set(self.names[1:])) == 1 else self.names

    @property
    def field(self) -> str:
        """The opponents' names as one text, for the column `field`."""
        return ", ".join(self.short_names[1:])

    def _as_json(self, first_deal: int) -> str:
        return json.dumps(
            {
                **self.setup,
                "seed": str(self.seed),  # Many JSON readers round numbers above 2^53.
                "record": self.record,
                "agents": self.names,
                "identities": self.identities,
                "is_shuffled": self.is_shuffled,
                "first_deal": first_deal,
            }
        )

    def metadata(self, first_deal: int, checksums: Sequence[int] = ()) -> dict[bytes, str]:
        """Return a file's metadata, with a checksum of each game's actions if any are given."""
        metadata = {_PROVENANCE_KEY: self._as_json(first_deal)}
        if checksums:
            metadata[_CHECKSUMS_KEY] = json.dumps(checksums)
        return metadata

    def check(self, file: Path, schema: pa.Schema, first_deal: int, may_lack_it: bool) -> None:
        """Raise `TwelveError` unless the file has this provenance and starts at `first_deal`.

        `may_lack_it` also allows a file without any, as older releases wrote them.
        """
        stored = (schema.metadata or {}).get(_PROVENANCE_KEY)
        if stored is None:
            if may_lack_it:
                return
            raise foreign_file(file)
        changes = differences(json.loads(stored), json.loads(self._as_json(first_deal)))
        if changes:
            raise foreign_file(file, f" ({'; '.join(changes)})")


def stored_checksums(schema: pa.Schema) -> list[int] | None:
    """Return the checksums of a file's games, if it has them."""
    stored = (schema.metadata or {}).get(_CHECKSUMS_KEY)
    return None if stored is None else list(json.loads(stored))


def foreign_file(file: Path, details: str = "") -> TwelveError:
    """Return the error for a file whose games belong to another match or folder."""
    return TwelveError(
        f"{file} holds other games than its name says{details}; move it out of the folder"
    )
