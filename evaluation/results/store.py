"""The folder in which a match or a tournament keeps its games.

A lineup is the agents of one game, and its deals (shuffles) are played in chunks. The folder has:

- `match.json` or `tournament.json`, the manifest, which lists the settings and the agents.
- `games/`, with a Parquet file for each chunk of each lineup.
- `shorter/`, for chunks that a command with fewer games cut short, if `games/` has the whole chunk.
- `answers/`, with a log of chat models' answers for each lineup.
"""

import re
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from twelve.evaluation.results.deals import deal_seeds
from twelve.evaluation.results.known_agents import has_answers
from twelve.evaluation.results.provenance import Provenance, foreign_file
from twelve.evaluation.results.rows import parquet_file
from twelve.evaluation.results.upgrades import upgrade_manifest
from twelve.support.errors import TwelveError
from twelve.support.files import write_atomically
from twelve.support.folders import Manifest

VERSION = 3
GAMES_FOLDER = "games"
ANSWERS_FOLDER = "answers"
SHORTER_FOLDER = "shorter"
# For example, 4p-000-002-000000512.parquet has four-player games with agent 0 in one seat and agent
# 2 in all the others, from deal 512 on.
_FILE_NAME = re.compile(r"(?P<prefix>\d+p(?:-\d+){2,}(?:-shuffled)?)-(?P<start>\d+)\.parquet")


def agent_key(name: str, players: int) -> str:
    """Return an agent's key in a manifest, such as "champion at 4".

    The key includes the player count, since one name may load other weights at another count.
    """
    return f"{name} at {players}"


def _rows_per_deal(provenance: Provenance) -> int:
    """Return players squared: a deal has one game per seating, and a game one row per player."""
    return len(provenance.names) ** 2


class Header(NamedTuple):
    """What a command writes into the manifest.

    Attributes:
        fixed: The keys that must be the same whenever the folder is used, such as the seed.
        report: The keys that each command replaces, such as the agents whose results are shown.
    """

    fixed: dict[str, Any]
    report: dict[str, Any]


class StoredDeals(NamedTuple):
    """Some of the deals in one stored file.

    Attributes:
        deals: The deals to use.
        file: The file.
        file_deals: All the deals that the file has.
    """

    deals: range
    file: Path
    file_deals: range


class Store:
    """The folder of a match or a tournament. Nothing is written until it is `opened`.

    Args:
        folder: The folder, which need not exist yet.
        kind: "match" or "tournament".
    """

    def __init__(self, folder: Path, kind: str) -> None:
        self.folder = folder
        self.manifest = Manifest(folder, kind, VERSION, upgrade_manifest)
        self._list_files()

    def _list_files(self) -> None:
        """Index the games' files by lineup and first deal. Files with other names are ignored."""
        games = self.folder / GAMES_FOLDER
        self._files: dict[str, dict[int, Path]] = defaultdict(dict)
        try:
            files = list(games.iterdir()) if games.exists() else []
        except OSError as error:
            raise TwelveError(f"cannot read {games}: {error.strerror}") from error
        for file in files:
            if match := _FILE_NAME.fullmatch(file.name):
                self._files[match["prefix"]][int(match["start"])] = file

    @property
    def _names(self) -> list[str]:
        """Every agent that has ever joined. File names give an agent's index in this list."""
        return list(self.manifest.get("numbered", []))

    def identities(self, players: int) -> dict[str, str | None]:
        """Return the identity (a digest of code and weights) of each agent, by its name.

        An agent that has not played with this many players gets its identity at another count.
        """
        stored = self.manifest.get("identities", {})
        by_name = {key.rpartition(" at ")[0]: identity for key, identity in stored.items()}
        return {
            name: stored.get(agent_key(name, players), by_name.get(name)) for name in self._names
        }

    def _number(self, name: str) -> str:
        """Return the number that stands for an agent in file names."""
        return f"{self._names.index(name):03d}"

    def _prefix(self, provenance: Provenance) -> str:
        """Return the start of the names of all of a lineup's files."""
        numbers = "-".join(self._number(name) for name in provenance.short_names)
        suffix = "-shuffled" if provenance.is_shuffled else ""
        return f"{len(provenance.names)}p-{numbers}{suffix}"

    def _shorter_file(self, provenance: Provenance, deals: range) -> Path:
        name = f"{self._prefix(provenance)}-{deals.start:09d}-to-{deals.stop}.parquet"
        return self.folder / SHORTER_FOLDER / name

    def _deals_in(self, file: Path, provenance: Provenance, first_deal: int) -> range:
        """Return the deals in a file. The description in its metadata must match `provenance`."""
        with parquet_file(file) as content:
            is_old = self.manifest.get("has_files_without_provenance", False)
            provenance.check(file, content.schema_arrow, first_deal, may_lack_it=is_old)
            count = content.metadata.num_rows // _rows_per_deal(provenance)
        if count == 0:
            raise foreign_file(file)
        return range(first_deal, first_deal + count)

    def stored_deals(self, provenance: Provenance, deals: int) -> list[StoredDeals]:
        """Return what is stored of a lineup's first `deals`, in order and without overlaps."""
        parts = []
        covered = 0
        for first, file in sorted(self._files[self._prefix(provenance)].items()):
            if first >= deals:
                break
            file_deals = self._deals_in(file, provenance, first)
            if file_deals.stop > deals:
                shorter = self._shorter_file(provenance, range(first, deals))
                if shorter.exists():
                    file = shorter
                    file_deals = self._deals_in(shorter, provenance, first)
            new_deals = range(max(first, covered), min(file_deals.stop, deals))
            if new_deals:
                parts.append(StoredDeals(new_deals, file, file_deals))
                covered = new_deals.stop
        return parts

    def rows(self, provenance: Provenance, stored: StoredDeals) -> pa.Table:
        """Return the rows of some stored deals, from a file that must fit `provenance`."""
        with parquet_file(stored.file) as content:
            table = content.read(use_threads=False)
        # An older release's file has no provenance, so its first row is checked too.
        expected = {
            "focal": provenance.names[0],
            "field": provenance.field,
            "deal": stored.file_deals.start,
            "seed": int(deal_seeds(provenance.seed, stored.file_deals[:1])[0]),
        }
        first_row = table.slice(0, 1).to_pylist()[0]
        if any(first_row.get(column) != value for column, value in expected.items()):
            raise foreign_file(stored.file)
        rows_per_deal = _rows_per_deal(provenance)
        skipped = stored.deals.start - stored.file_deals.start
        return table.slice(skipped * rows_per_deal, len(stored.deals) * rows_per_deal)

    def answers_file(self, provenance: Provenance) -> Path:
        """Return the lineup's log of what chat models have answered."""
        return self.folder / ANSWERS_FOLDER / f"{self._prefix(provenance)}.jsonl"

    def write(self, provenance: Provenance, deals: range, content: bytes) -> StoredDeals:
        """Store a chunk's file. If `games/` has a longer one, it goes into `shorter/` instead."""
        file = self.folder / GAMES_FOLDER / f"{self._prefix(provenance)}-{deals.start:09d}.parquet"
        if file.exists() and self._deals_in(file, provenance, deals.start).stop > deals.stop:
            file = self._shorter_file(provenance, deals)
        file.parent.mkdir(exist_ok=True)
        write_atomically(file, content, scratch=self.folder)
        return StoredDeals(deals, file, deals)

    @contextmanager
    def opened(self, header: Header, names: list[str]) -> Iterator[None]:
        """Lock the folder while the agents with these names play.

        `header.report` replaces the earlier one only when the block ends without an error, so an
        interrupted command leaves the folder's earlier results readable. Until then, an agent that
        is added to an existing folder counts as joining, which means that it may still change and
        start over.
        """
        manifest = self.manifest
        with manifest.claim(header.fixed) as is_new:
            self._list_files()
            if is_new:
                manifest |= header.report
            new_names = [name for name in names if name not in self._names]
            manifest["numbered"] = [*self._names, *new_names]
            manifest["joining"] = [] if is_new else [*manifest.get("joining", []), *new_names]
            yield
            manifest |= header.report
            manifest["joining"] = [name for name in manifest["joining"] if name not in names]
            manifest.save()

    def is_joining(self, name: str) -> bool:
        """Return whether the agent was added later, and no command with it has finished yet."""
        return name in self.manifest["joining"]

    def _files_of(self, name: str, players: int, subfolder: str) -> list[Path]:
        """Return the files in `subfolder` whose lineup has this agent."""
        number = self._number(name)
        files = []
        for file in (self.folder / subfolder).glob(f"{players}p-*"):
            # A name in `shorter/` ends in -to-N, and N could be mistaken for an agent's number.
            stem = file.stem.partition("-to-")[0]
            if number in stem.split("-"):
                files.append(file)
        return files

    def has_games(self, name: str, players: int) -> bool:
        """Return whether any stored game has this agent in it."""
        number = self._number(name)
        return any(
            files and prefix.startswith(f"{players}p-") and number in prefix.split("-")
            for prefix, files in self._files.items()
        )

    def has_answers(self, name: str, players: int) -> bool:
        """Return whether a chat model has answered in a lineup with this agent."""
        return any(map(has_answers, self._files_of(name, players, ANSWERS_FOLDER)))

    def set_aside(self, name: str, players: int) -> None:
        """Move the agent's games into a new folder, where they no longer count."""
        destination = Path(tempfile.mkdtemp(prefix="replaced-", dir=self.folder))
        for subfolder in (GAMES_FOLDER, SHORTER_FOLDER):
            for file in self._files_of(name, players, subfolder):
                file.replace(destination / file.name)
        self._list_files()
        print(
            f"{name} has changed since it began to join; its games so far are now in {destination}",
            file=sys.stderr,
        )
