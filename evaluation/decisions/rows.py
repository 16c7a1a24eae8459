"""`decisions_frame`, which turns recorded games into a data frame with a row for each decision.

A game record is the engine's record of one game's true state, and a sight is one seat's observation
as a record of bytes.
"""

import hashlib
import json
import warnings
from collections.abc import Collection, Iterable
from itertools import islice
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from twelve.agents.review.win_chance import untrained_options_notice, win_chances
from twelve.agents.roster import ROSTERS
from twelve.agents.specs.loading import AgentLike
from twelve.envs.core import single
from twelve.envs.core.game import Game
from twelve.envs.core.state import Status
from twelve.envs.jit.compiled import Array
from twelve.envs.observing import observe_rows, sights_in
from twelve.envs.options import Setup
from twelve.envs.render.narration import seat_names
from twelve.evaluation.replays import Replay, as_replay
from twelve.evaluation.reviews.reviewer import Reviewer
from twelve.evaluation.tournament.stored import StoredTournament
from twelve.support.errors import TwelveError, unknown, whole_number
from twelve.support.files import user_path
from twelve.support.folders import manifest_name

HABIT_PREFIX = "habit_"
_MISSING = -1  # In a column that is otherwise true or false.

Games: TypeAlias = str | Path | Replay | Iterable[Replay | str | Path]
_Columns: TypeAlias = dict[str, Array]


def decisions_frame(
    source: Games,
    reviewer: "AgentLike | None" = None,
    *,
    agent: str | Collection[str] | None = None,
    phase: str | Collection[str] | None = None,
    focal_only: bool = False,
    games: int | None = None,
) -> pd.DataFrame:
    """Return a row for each decision in some recorded games, passes included.

    Args:
        source: Replays or their files, a folder from `twelve evaluate --record`, or the folder of
            a tournament with `record: true`.
        reviewer: An agent, such as "champion", that says what it would have chosen.
        agent: Keep only the decisions of the agent with this name, or with any of these names.
        phase: Keep only the decisions of this phase, or of any of these phases.
        focal_only: Keep only the decisions of each game's focal seat, whose agent was measured.
        games: Stop after this many games that have such a seat.

    Returns:
        A frame with these columns:

        - `game` is the index in `source`, and `deal` is the seed of its shuffle and dice.
        - `step` is the index in `Replay.actions`, and `decision` counts only the seat's own.
        - `turn`, `seat` and `agent` say who decided. `is_focal` is NA if the replay does not name a
          focal seat.
        - `phase`, `action` and `legal_actions` hold names.
        - `win` is the seat's final win reward. It is NaN if the game is unfinished or forfeited.
        - Each `habit_` column says whether the seat made that kind of move. It is NA if no such
          move was legal, or if every legal move was one.
        - With a reviewer, `best_action` is its choice, and `win_chance` is the seat's chance of
          winning before the move. `cost` is the chance that the move gives up against that choice.

    Raises:
        TwelveError: If the games cannot be loaded or are not all of one game, or if no decision
            passes the filters.

    Warns:
        UserWarning: If the games have rule options that the win chances were not trained with.

    Example:
        >>> replays = analysis.record_games("brothers", "greedy", "champion", games=20)
        >>> frame = analysis.decisions_frame(replays, reviewer="champion", focal_only=True)
        >>> print(frame.nlargest(5, "cost"))
    """
    filters = _Filters(_as_list(agent), _as_list(phase), focal_only)
    limit = None if games is None else whole_number("games", games, 1, 2**62)
    builder = _FrameBuilder(filters, None if reviewer is None else Reviewer(reviewer))
    numbered = enumerate(_replays_in(source))
    kept = ((number, replay) for number, replay in numbered if filters.seats(replay))
    for number, replay in islice(kept, limit):
        builder.add(number, replay)
    frame = builder.frame()
    for notice in builder.notices:
        warnings.warn(notice, stacklevel=2)
    return frame


def _as_list(names: str | Collection[str] | None) -> list[str] | None:
    if names is None:
        return None
    return [names] if isinstance(names, str) else list(names)


def _replays_in(source: Games) -> Iterable[Replay]:
    if not isinstance(source, str | Path | Replay):
        return map(as_replay, source)
    if isinstance(source, Replay) or not user_path(source).is_dir():
        return [as_replay(source)]
    folder = user_path(source)
    if (folder / manifest_name("tournament")).exists():
        return StoredTournament(folder).replays()
    files = sorted(folder.glob("game-*.json"))
    if not files:
        raise TwelveError(
            f"{source} has no recorded games as files; give the folder of `twelve evaluate "
            "--record` (not that of --out), or of a tournament with `record: true`"
        )
    return map(as_replay, files)


def _agent_names(replay: Replay) -> list[str]:
    return list(replay.agents or seat_names(replay.setup.players))


def _phase_names(game: Game) -> list[str]:
    return [phase.name.lower() for phase in game.phases]


class _Filters:
    """Which decisions to keep. None stands for all agents or all phases."""

    def __init__(
        self, agents: list[str] | None, phases: list[str] | None, focal_only: bool
    ) -> None:
        self._agents = agents
        self._phases = phases
        self._focal_only = focal_only
        self._agents_seen: set[str] = set()

    def seats(self, replay: Replay) -> list[int]:
        """Return the seats whose decisions are kept."""
        names = _agent_names(replay)
        self._agents_seen.update(names)
        seats: Iterable[int] = range(len(names))
        if self._focal_only:
            if replay.focal_seat is None:
                raise TwelveError("a replay names no focal seat; filter by agent instead")
            seats = [replay.focal_seat]
        return [seat for seat in seats if self._agents is None or names[seat] in self._agents]

    def steps(self, replay: Replay, games: Array) -> Array:
        """Return the indices of the decisions to keep, given the game record before each."""
        is_kept = np.isin(games["seat"], self.seats(replay))
        if self._phases is not None:
            names = _phase_names(replay.setup.game)
            for name in self._phases:
                if name not in names:
                    raise unknown("phase", name, names)
            is_kept &= np.isin(names, self._phases)[games["phase"]]
        return np.flatnonzero(is_kept)

    def require_known_agents(self) -> None:
        """Raise `TwelveError` if an agent that was asked for is in none of the games so far."""
        for name in self._agents or ():
            if self._agents_seen and name not in self._agents_seen:
                raise unknown("agent in these games:", name, sorted(self._agents_seen))


class _FrameBuilder:
    """Collects each game's columns as numbers, and gives them their names at the end."""

    def __init__(self, filters: _Filters, reviewer: Reviewer | None) -> None:
        self.notices: set[str] = set()
        self._filters = filters
        self._reviewer = reviewer
        self._game: Game | None = None
        self._parts: list[_Columns] = []

    def add(self, number: int, replay: Replay) -> None:
        """Add the decisions of one game."""
        setup = replay.setup
        self._game = self._game or setup.game
        if setup.game.name != self._game.name:
            raise TwelveError(f"these replays mix {self._game.name} and {setup.game.name}")
        history = replay.game_records()
        steps = self._filters.steps(replay, history[:-1])
        if not len(steps):
            return
        games = setup.copy_of(history, steps)
        seats = games["seat"].astype(np.int64)
        actions = np.array(replay.actions, np.int64)[steps]
        observations, action_masks = observe_rows(setup, games, np.arange(len(games)))
        has_focal_seat = replay.focal_seat is not None
        columns = {
            "game": np.full(len(steps), number),
            "deal": np.full(len(steps), _deal_of(replay), np.uint64),
            "step": steps,
            "decision": _earlier_decisions(history["seat"])[steps],
            "turn": games["turn"].astype(np.int64),
            "seat": seats,
            "agent": np.array(_agent_names(replay), object)[seats],
            "is_focal": seats == replay.focal_seat if has_focal_seat else _unknown(len(steps)),
            "phase": games["phase"].copy(),
            "action": actions,
            "legal_actions": np.packbits(action_masks, axis=1),
            "win": _final_wins(history[-1:])[seats],
        }
        if self._reviewer is not None:
            grades = self._reviewer.grade(replay, steps, games)
            columns["best_action"] = grades.best_actions
            columns["win_chance"] = win_chances(setup, games, seats)
            columns["cost"] = grades.costs
            if notice := untrained_options_notice(setup):
                self.notices.add(notice)
        self._parts.append(columns | _habit_columns(setup, observations, action_masks, actions))

    def frame(self) -> pd.DataFrame:
        """Return the rows of all games that were added."""
        self._filters.require_known_agents()
        if self._game is None or not self._parts:
            raise TwelveError("there are no such decisions in these games")
        action_names = np.array(self._game.action_names, object)
        columns: dict[str, Any] = {}
        for name in self._parts[0]:
            column = np.concatenate([part[name] for part in self._parts])
            if name == "phase":
                columns[name] = np.array(_phase_names(self._game), object)[column]
            elif name in ("action", "best_action"):
                columns[name] = action_names[column]
            elif name == "legal_actions":
                columns[name] = _named_action_sets(column, action_names)
            elif name == "is_focal" or name.startswith(HABIT_PREFIX):
                columns[name] = pd.arrays.BooleanArray(column == 1, mask=column == _MISSING)
            else:
                columns[name] = column
        return pd.DataFrame(columns)


def _deal_of(replay: Replay) -> int:
    """Return the game's seed, or a digest of its starting position. It is the same in any frame."""
    if not isinstance(replay.start, dict):
        return int(replay.start)
    text = json.dumps(replay.start, sort_keys=True)
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest())


def _earlier_decisions(seats: Array) -> Array:
    """Given the seat of each decision, return how many decisions that seat had made before it."""
    is_seat = seats[:, None] == np.arange(seats.max() + 1)
    counts: Array = is_seat.cumsum(axis=0)[is_seat] - 1
    return counts


def _unknown(length: int) -> Array:
    return np.full(length, _MISSING, np.int8)


def _final_wins(last: Array) -> Array:
    """Return each seat's win reward, given an array of the game's last record."""
    wins: Array = single.outcomes(last).wins[0]
    return np.full_like(wins, np.nan) if last["status"][0] == Status.PLAYING else wins


def _habit_columns(
    setup: Setup, observations: Array, action_masks: Array, actions: Array
) -> _Columns:
    """Return, for each of the game's habits, whether each decision's action was such a move."""
    sights = sights_in(setup, observations)
    legal_counts = action_masks.sum(axis=1)
    columns = {}
    for name, habit in ROSTERS[setup.game.name].habits.items():
        is_such_a_move = action_masks[:, habit.actions] > 0
        if habit.applies is not None:
            is_such_a_move &= habit.applies(sights)
        counts = is_such_a_move.sum(axis=1)
        has_opportunity = (counts > 0) & (counts < legal_counts)
        is_made = (is_such_a_move & (actions[:, None] == habit.actions)).any(axis=1)
        columns[HABIT_PREFIX + name] = np.where(has_opportunity, is_made, np.int8(_MISSING))
    return columns


def _named_action_sets(packed_masks: Array, action_names: Array) -> Array:
    """Return a tuple of action names for each row. Equal rows share one tuple, to save memory."""
    codes, distinct = pd.factorize(np.array([row.tobytes() for row in packed_masks], object))
    tuples = np.empty(len(distinct), object)
    for index, packed in enumerate(distinct):
        is_legal = np.unpackbits(np.frombuffer(packed, np.uint8), count=len(action_names)) > 0
        tuples[index] = tuple(action_names[is_legal])
    by_row: Array = tuples[codes]
    return by_row
