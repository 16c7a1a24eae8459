"""Events as plain sentences. Each event's `Account` has the wording."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from twelve.envs.core import single
from twelve.envs.core.state import Status
from twelve.envs.jit.compiled import Array
from twelve.envs.options import Setup
from twelve.envs.render.history import Chronicle, Happening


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


class Narrator:
    """Tells a chronicle as one seat saw it, or with every secret. No event is told twice."""

    def __init__(self, chronicle: Chronicle, viewer: int | None) -> None:
        self._chronicle, self._viewer, self._game = chronicle, viewer, chronicle.setup.game
        self._names = seat_names(chronicle.setup.players)
        self._played: Counter[str] = Counter()
        self._lines: list[Line] = []
        self._texts: list[str] = []

    def lines(self) -> list[Line]:
        told = self._lines[-1].end if self._lines else 0
        for run in self._runs(self._chronicle.seen_by(self._viewer)[told:]):
            told += len(run)
            self._texts.append(self._sentence(run))
            self._lines.append(Line(run[0].event, self._texts[-1], told))
        return self._lines

    def texts(self) -> list[str]:
        self.lines()
        return self._texts

    def _runs(self, happenings: Iterable[Happening]) -> list[list[Happening]]:
        """Like events of one action share a sentence, so a line never changes once it is told."""
        runs: list[list[Happening]] = []
        for each in happenings:
            may_merge = runs and self._game.all_accounts[each.event].merges and not each.is_first
            if may_merge and (runs[-1][0].event, runs[-1][0].seat) == (each.event, each.seat):
                runs[-1].append(each)
            else:
                runs.append([each])
        return runs

    def _sentence(self, run: list[Happening]) -> str:
        first, titles, played = run[0], [], self._played
        is_play = first.event == "play"
        for subject in (subject for happening in run for subject in happening.subjects):
            titles.append(self._game.words.title(subject, played[subject] if is_play else None))
            played[subject] += is_play
        unseen = len(run) if first.number is None else first.number
        return self._game.all_accounts[first.event].sentence.format(
            *titles,
            turn=first.turn,
            event=first.event,
            who=self._names[first.seat],
            other=None if first.other is None else self._names[first.other],
            cards=joined(titles, "a card" if unseen == 1 else f"{unseen} cards"),
            number=first.number,
        )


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
