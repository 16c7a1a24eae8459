"""A folder of games, by table, seed, lineup and deal. Its manifest says who each agent was."""

import re
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from twelve.agents.specs.spec import AgentSpec
from twelve.evaluation.probes import Roll, probe
from twelve.evaluation.results.rows import LineupKey, parquet_file
from twelve.support.errors import TwelveError
from twelve.support.files import write_atomically
from twelve.support.folders import Manifest

VERSION = 2  # in version 1, which only tournaments had, the agents and games never changed
GAMES_FOLDER, ANSWERS_FOLDER = "games", "answers"
_FILE_NAME = re.compile(r"(?P<stem>\d+p(?:-\d+){2,}(?:-shuffled)?)-(?P<start>\d+)\.parquet")


def seat_key(name: str, players: int) -> str:
    """`champion` is another agent at another number of players."""
    return f"{name} at {players}"


class Piece(NamedTuple):
    """Some of the deals in a file."""

    deals: range
    file: Path
    first: int  # the file's own first deal


class Store:
    """`kind` is "match" or "tournament". Making one only reads."""

    def __init__(self, folder: Path, kind: str) -> None:
        self.folder, self.manifest = folder, Manifest(folder, kind, VERSION)
        self._list_files()

    def _list_files(self) -> None:
        """Other files may lie among them, such as a user's own exports."""
        games = self.folder / GAMES_FOLDER
        self._files: dict[str, dict[int, Path]] = defaultdict(dict)
        try:
            for file in games.iterdir() if games.exists() else ():
                if match := _FILE_NAME.fullmatch(file.name):
                    self._files[match["stem"]][int(match["start"])] = file
        except OSError as error:
            raise TwelveError(f"cannot read {games}: {error.strerror}") from error

    @property
    def _names(self) -> list[str]:
        """Of all who have ever joined. Files call them by their number here."""
        return list(self.manifest.get("numbered", self.manifest.get("agents", [])))

    def identities(self, players: int) -> dict[str, str | None]:
        """By name, at another number of players if need be. The first release kept none."""
        stored = self.manifest.get("identities", {})
        anywhere = {key.rpartition(" at ")[0]: identity for key, identity in stored.items()}
        return {n: stored.get(seat_key(n, players), anywhere.get(n)) for n in self._names}

    def _stem(self, key: LineupKey) -> str:
        numbers = (f"{self._names.index(name):03d}" for name in key.short)
        return "-".join([f"{len(key.names)}p", *numbers, *["shuffled"] * key.is_shuffled])

    def pieces(self, key: LineupKey, deals: int) -> list[Piece]:
        """What there is of the first `deals`, in order. A deal in two files counts once."""
        found, covered = [], 0
        for first, file in sorted(self._files[self._stem(key)].items()):
            if first < deals:
                with parquet_file(file) as content:
                    count = content.metadata.num_rows // len(key.names) ** 2
                if count == 0:
                    raise _foreign(file)
                if new := range(max(first, covered), min(first + count, deals)):
                    found.append(Piece(new, file, first))
                    covered = new.stop
        return found

    def rows(self, key: LineupKey, piece: Piece) -> pa.Table:
        with parquet_file(piece.file) as content:
            table = content.read(use_threads=False)
        expected = {"focal": key.names[0], "field": key.field, "deal": piece.first}
        if not expected.items() <= table.slice(0, 1).to_pylist()[0].items():
            raise _foreign(piece.file)
        size = len(key.names) ** 2
        return table.slice((piece.deals.start - piece.first) * size, len(piece.deals) * size)

    def answers(self, key: LineupKey) -> Path:
        """The lineup's log of what chat models have answered, which outlasts any chunk."""
        return self.folder / ANSWERS_FOLDER / f"{self._stem(key)}.jsonl"

    def write(self, key: LineupKey, deals: range, content: bytes) -> Piece:
        file = self.folder / GAMES_FOLDER / f"{self._stem(key)}-{deals.start:09d}.parquet"
        write_atomically(file, content, scratch=self.folder)
        return Piece(deals, file, deals.start)

    @contextmanager
    def opened(
        self,
        fixed: dict[str, Any],
        report: dict[str, Any],
        specs: Iterable[AgentSpec],
        same_agents: bool,
    ) -> Iterator[None]:
        """For playing. `fixed` can never change. `report` says what the folder's tables show, and
        replaces an earlier one only once its games are all there."""
        manifest = self.manifest
        with manifest.claim(fixed) as is_new:
            self._list_files()
            manifest |= report if is_new else {}
            manifest["numbered"] = self._names
            joined = [self._admit(spec, same_agents) for spec in specs]
            manifest.save()
            (self.folder / GAMES_FOLDER).mkdir(exist_ok=True)
            yield
            joining = [name for name in manifest.get("joining", []) if name not in joined]
            manifest |= report | {"joining": joining}
            manifest.save()

    def _admit(self, spec: AgentSpec, same_agents: bool) -> str:
        manifest, name, players = self.manifest, spec.name, spec.setup.players
        if name not in self._names:
            manifest["numbered"] = [*self._names, name]
            manifest["joining"] = [*manifest.get("joining", []), name]
        number = f"{self._names.index(name):03d}"
        stems = [s for s in self._files if s.startswith(f"{players}p-") and number in s.split("-")]
        roll, key = Roll(manifest, self.folder, same_agents), seat_key(name, players)
        admit = partial(roll.admit, key, name, spec.identity, probe(spec))
        try:
            admit(has_played=any(self._files[stem] for stem in stems))
        except TwelveError:
            # It may have failed and been mended, which must not cost the others their games.
            if name not in manifest.get("joining", []):
                raise
            self._set_aside(name, stems)
            admit(has_played=False)
        return name

    def _set_aside(self, name: str, stems: list[str]) -> None:
        place = Path(tempfile.mkdtemp(prefix="replaced-", dir=self.folder))
        for file in [file for stem in stems for file in self._files.pop(stem).values()]:
            file.replace(place / file.name)
        notice = f"{name} has changed since it began to join; its games so far are now in {place}"
        print(notice, file=sys.stderr)


def _foreign(file: Path) -> TwelveError:
    return TwelveError(f"{file} holds other games than its name says; move it out of the folder")
