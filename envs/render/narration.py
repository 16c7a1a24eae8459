"""Events as plain sentences. Each event's `Account` has the wording."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from twelve.envs.core import single
from twelve.envs.core.state import Status
from twelve.envs.jit.compiled import Array
from twelve.envs.options import Setup
from twelve.envs.render.history import Chronicle, GameEvent


class Line(NamedTuple):
    event: str
    text: str
    end: int  # how many events have been told with this line


def joined(items: Iterable[str], empty: str = "nothing") -> str:
    *others, last = list(items) or [empty]
    return f"{', '.join(others)} and {last}" if others else last


def plural(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def seat_names(players: int) -> list[str]:
    return [f"player_{seat}" for seat in range(players)]


def _runs(setup: Setup, game_events: Iterable[GameEvent]) -> list[list[GameEvent]]:
    """Like events of one action share a sentence, so a line never changes once it is told."""
    runs: list[list[GameEvent]] = []
    for each in game_events:
        may_merge = runs and setup.game.all_accounts[each.event].merges and not each.is_first
        if may_merge and (runs[-1][0].event, runs[-1][0].seat) == (each.event, each.seat):
            runs[-1].append(each)
        else:
            runs.append([each])
    return runs


def _sentence(setup: Setup, run: list[GameEvent], played: dict[str, int]) -> str:
    first, titles = run[0], []
    for subject in (subject for happening in run for subject in happening.subjects):
        times = played.get(subject, 0) if first.event == "play" else None
        titles.append(setup.game.words.title(subject, times))
        if times is not None:
            played[subject] = times + 1
    unseen = len(run) if first.number is None else first.number
    return setup.game.all_accounts[first.event].sentence.format(
        *titles,
        turn=first.turn,
        event=first.event,
        who=f"player_{first.seat}",
        other=None if first.other is None else f"player_{first.other}",
        cards=joined(titles, "a card" if unseen == 1 else f"{unseen} cards"),
        number=first.number,
    )


def sentences(setup: Setup, seen: list[GameEvent], played: dict[str, int]) -> list[str]:
    """`played` counts the cards played before these events, and then those among them too."""
    return [_sentence(setup, run, played) for run in _runs(setup, seen)]


class Narrator:
    """Tells a chronicle as one seat saw it, or with every secret. No event is told twice."""

    def __init__(self, chronicle: Chronicle, viewer: int | None) -> None:
        self._chronicle, self._viewer = chronicle, viewer
        self._played: dict[str, int] = {}
        self._lines: list[Line] = []

    def lines(self) -> list[Line]:
        setup, told = self._chronicle.setup, self._lines[-1].end if self._lines else 0
        for run in _runs(setup, self._chronicle.seen_by(self._viewer)[told:]):
            told += len(run)
            self._lines.append(Line(run[0].event, _sentence(setup, run, self._played), told))
        return self._lines


def outcome(setup: Setup, games: Array) -> list[str]:
    """The closing sentence, if the game is over."""
    if games["status"][0] == Status.PLAYING:
        return []
    if games["status"][0] == Status.TRUNCATED:
        return [f"The game is cut off after turn {games['turn'][0]}. Nobody wins."]
    names = seat_names(setup.players)
    if games["offender"][0] >= 0:
        return [f"{names[games['offender'][0]]} ends the game with an illegal action."]
    winners = [name for name, won in zip(names, single.final_rewards(games), strict=True) if won]
    return [f"The game is over: {joined(winners, 'nobody')} {'win' if winners[1:] else 'wins'}."]


def counted_titles(titles: Sequence[str]) -> list[str]:
    """Bow, Bow, Net as "Bow x2" and "Net"."""
    return [title if n == 1 else f"{title} x{n}" for title, n in Counter(titles).items()]
