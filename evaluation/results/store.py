"""A folder of games, with a Parquet file for each chunk of each lineup's deals."""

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
from twelve.evaluation.results.labels import Label, foreign_file
from twelve.evaluation.results.rows import parquet_file
from twelve.evaluation.results.upgrades import upgrade_manifest
from twelve.support.errors import TwelveError
from twelve.support.files import write_atomically
from twelve.support.folders import Manifest

VERSION = 3
GAMES_FOLDER = "games"
ANSWERS_FOLDER = "answers"
# For the start of a chunk that `games` holds in full, when a command asks for fewer games.
SHORTER_FOLDER = "shorter"
# A file's prefix has the number of players, and then the number of each agent in the lineup.
_FILE_NAME = re.compile(r"(?P<prefix>\d+p(?:-\d+){2,}(?:-shuffled)?)-(?P<start>\d+)\.parquet")


def seat_key(name: str, players: int) -> str:
    """Return an agent's key in a manifest. `champion` is another agent at another player count."""
    return f"{name} at {players}"


class Header(NamedTuple):
    """What a command writes into the manifest."""

    fixed: dict[str, Any]  # This can never change.
    report: dict[str, Any]  # This says which games the folder's tables show.


class Piece(NamedTuple):
    """The deals of a file that a command uses."""

    deals: range
    file: Path
    file_deals: range


class Store:
    """The folder of a match or a tournament. Making one only reads.

    Args:
        folder: The folder, which need not exist yet.
        kind: "match" or "tournament".
    """

    def __init__(self, folder: Path, kind: str) -> None:
        self.folder = folder
        self.manifest = Manifest(folder, kind, VERSION, upgrade_manifest)
        self._list_files()

    def _list_files(self) -> None:
        """Find our files, among which a user may have put others."""
        games = self.folder / GAMES_FOLDER
        self._files: dict[str, dict[int, Path]] = defaultdict(dict)
        try:
            for file in games.iterdir() if games.exists() else ():
                if match := _FILE_NAME.fullmatch(file.name):
                    self._files[match["prefix"]][int(match["start"])] = file
        except OSError as error:
            raise TwelveError(f"cannot read {games}: {error.strerror}") from error

    @property
    def _names(self) -> list[str]:
        """Every agent that has ever joined. File names give an agent's index in this list."""
        return list(self.manifest.get("numbered", []))

    def identities(self, players: int) -> dict[str, str | None]:
        """Return each stored agent's identity, from another player count if need be."""
        stored = self.manifest.get("identities", {})
        anywhere = {key.rpartition(" at ")[0]: identity for key, identity in stored.items()}
        return {
            name: stored.get(seat_key(name, players), anywhere.get(name)) for name in self._names
        }

    def _prefix(self, label: Label) -> str:
        numbers = "-".join(f"{self._names.index(name):03d}" for name in label.short_names)
        suffix = "-shuffled" if label.is_shuffled else ""
        return f"{len(label.names)}p-{numbers}{suffix}"

    def _shorter_file(self, label: Label, deals: range) -> Path:
        name = f"{self._prefix(label)}-{deals.start:09d}-to-{deals.stop}.parquet"
        return self.folder / SHORTER_FOLDER / name

    def _deals_in(self, file: Path, label: Label, first_deal: int) -> range:
        """Return the deals in a file, which must have this label."""
        with parquet_file(file) as content:
            is_old = self.manifest.get("has_unlabelled_files", False)
            label.check(file, content.schema_arrow, first_deal, may_lack_one=is_old)
            count = content.metadata.num_rows // len(label.names) ** 2
        if count == 0:
            raise foreign_file(file)
        return range(first_deal, first_deal + count)

    def pieces(self, label: Label, deals: int) -> list[Piece]:
        """Return what is stored of the first `deals`, in order. A deal counts only once."""
        pieces = []
        covered = 0
        for first, file in sorted(self._files[self._prefix(label)].items()):
            if first >= deals:
                break
            file_deals = self._deals_in(file, label, first)
            if file_deals.stop > deals:
                shorter = self._shorter_file(label, range(first, deals))
                if shorter.exists():
                    file = shorter
                    file_deals = self._deals_in(shorter, label, first)
            if new_deals := range(max(first, covered), min(file_deals.stop, deals)):
                pieces.append(Piece(new_deals, file, file_deals))
                covered = new_deals.stop
        return pieces

    def rows(self, label: Label, piece: Piece) -> pa.Table:
        """Return the piece's rows."""
        with parquet_file(piece.file) as content:
            table = content.read(use_threads=False)
        # A file without a label can still be told by these.
        expected = {
            "focal": label.names[0],
            "field": label.field,
            "deal": piece.file_deals.start,
            "seed": int(deal_seeds(label.seed, piece.file_deals[:1])[0]),
        }
        if not expected.items() <= table.slice(0, 1).to_pylist()[0].items():
            raise foreign_file(piece.file)
        rows_per_deal = len(label.names) ** 2
        skipped = piece.deals.start - piece.file_deals.start
        return table.slice(skipped * rows_per_deal, len(piece.deals) * rows_per_deal)

    def answers_file(self, label: Label) -> Path:
        """Return the lineup's log of what chat models have answered."""
        return self.folder / ANSWERS_FOLDER / f"{self._prefix(label)}.jsonl"

    def write(self, label: Label, deals: range, content: bytes) -> Piece:
        """Store a chunk. It replaces a file that has fewer of its deals, but none that has more."""
        file = self.folder / GAMES_FOLDER / f"{self._prefix(label)}-{deals.start:09d}.parquet"
        if file.exists() and self._deals_in(file, label, deals.start).stop > deals.stop:
            file = self._shorter_file(label, deals)
        file.parent.mkdir(exist_ok=True)
        write_atomically(file, content, scratch=self.folder)
        return Piece(deals, file, deals)

    @contextmanager
    def opened(self, header: Header, names: list[str]) -> Iterator[None]:
        """Lock the folder while the agents with these names play.

        The header's report replaces an earlier one only when the block ends without an error.
        Until then, an agent that is added to an existing folder counts as joining.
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
        """Return whether no command with this agent has finished yet."""
        return name in self.manifest["joining"]

    def _files_of(self, name: str, players: int, subfolder: str) -> list[Path]:
        number = f"{self._names.index(name):03d}"
        files = (self.folder / subfolder).glob(f"{players}p-*")
        return [file for file in files if number in file.stem.partition("-to-")[0].split("-")]

    def has_games(self, name: str, players: int) -> bool:
        """Return whether any stored game has this agent in it."""
        number = f"{self._names.index(name):03d}"
        return any(
            files and prefix.startswith(f"{players}p-") and number in prefix.split("-")
            for prefix, files in self._files.items()
        )

    def has_answers(self, name: str, players: int) -> bool:
        """Return whether a chat model has answered in a lineup with this agent."""
        return any(map(has_answers, self._files_of(name, players, ANSWERS_FOLDER)))

    def set_aside(self, name: str, players: int) -> None:
        """Move the agent's games into a new folder, where they no longer count."""
        place = Path(tempfile.mkdtemp(prefix="replaced-", dir=self.folder))
        for subfolder in (GAMES_FOLDER, SHORTER_FOLDER):
            for file in self._files_of(name, players, subfolder):
                file.replace(place / file.name)
        self._list_files()
        notice = f"{name} has changed since it began to join; its games so far are now in {place}"
        print(notice, file=sys.stderr)
