"""The label in each Parquet file, which says what games it holds."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from twelve.evaluation.results.lineups import Lineup
from twelve.support.configuration import differences
from twelve.support.errors import TwelveError

_LABEL_KEY, _CHECKSUMS_KEY = b"twelve", b"twelve.checksums"


class Label(NamedTuple):
    """All that decides a lineup's games, apart from the numbers of the deals."""

    setup: dict[str, Any]  # As `Setup.description` gives it.
    seed: int
    record: bool
    names: tuple[str, ...]
    identities: tuple[str | None, ...]
    is_shuffled: bool

    @classmethod
    def of(cls, lineup: Lineup, seed: int, record: bool) -> "Label":
        """Return the label of a lineup's games under this seed."""
        names = tuple(spec.name for spec in lineup.specs)
        identities = tuple(spec.identity for spec in lineup.specs)
        return cls(lineup.setup.description, seed, record, names, identities, lineup.is_shuffled)

    @property
    def short_names(self) -> tuple[str, ...]:
        """The focal agent and its opponents, who are named once if they are all one agent."""
        return self.names[:2] if len(set(self.names[1:])) == 1 else self.names

    @property
    def field(self) -> str:
        """The opponents, as the column `field` names them."""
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
        """Return the metadata of a file whose games have these checksums of their actions."""
        metadata = {_LABEL_KEY: self._as_json(first_deal)}
        if checksums:
            metadata[_CHECKSUMS_KEY] = json.dumps(checksums)
        return metadata

    def check(self, file: Path, schema: pa.Schema, first_deal: int, may_lack_one: bool) -> None:
        """Refuse a file that has another label, or none where every file must have one."""
        stored = (schema.metadata or {}).get(_LABEL_KEY)
        if stored is None:
            if not may_lack_one:
                raise foreign_file(file)
        elif changes := differences(json.loads(stored), json.loads(self._as_json(first_deal))):
            raise foreign_file(file, f" ({'; '.join(changes)})")


def stored_checksums(schema: pa.Schema) -> list[int] | None:
    """Return the checksums of a file's games, if it has them."""
    stored = (schema.metadata or {}).get(_CHECKSUMS_KEY)
    return None if stored is None else list(json.loads(stored))


def foreign_file(file: Path, details: str = "") -> TwelveError:
    """Return the error for a file that belongs to other work."""
    return TwelveError(
        f"{file} holds other games than its name says{details}; move it out of the folder"
    )
