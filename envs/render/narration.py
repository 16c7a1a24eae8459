"""Events as plain sentences. Each game's `narration` module adds its own."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from twelve.envs.core import single
from twelve.envs.core.state import Event, Status
from twelve.envs.jit.compiled import Array
from twelve.envs.options import Setup
from twelve.envs.render.history import Chronicle, Happening

_MERGED = {Event.DRAW, Event.PLAY, Event.DISCARD, Event.OFFER, Event.ACTIVATE, Event.DISMISS}
# {cards} are the subjects by title, or "2 cards" for a viewer who did not see them.
_SENTENCES = {
    Event.TURN: "Turn {turn}: {who}.",
    Event.DRAW: "{who} draws {cards}.",
    Event.DISCARD: "{who} discards {cards}.",
    Event.PLAY: "{who} plays {cards}.",
    Event.RESHUFFLE: "The discard pile is shuffled into a new deck.",
    Event.STEAL: "{who} steals {cards} from {other}.",
    Event.OFFER: "{who} picks up {cards} to keep one.",
    Event.KEEP: "{who} keeps {cards}.",
    Event.LOOK_AT_DECK: "{who} looks at the top of the deck and sees {cards}.",
}


class Line(NamedTuple):
    event: Event
    text: str
    end: int  # how many events have been told with this line


def joined(items: Iterable[str], empty: str = "nothing") -> str:
    *others, last = list(items) or [empty]
    return f"{', '.join(others)} and {last}" if others else last


def seat_names(players: int) -> list[str]:
    return [f"player_{seat}" for seat in range(players)]


def _runs(happenings: Iterable[Happening]) -> list[list[Happening]]:
    """Like events of one action share a sentence, so a line never changes once it is told."""
    runs: list[list[Happening]] = []
    for each in happenings:
        may_merge = runs and each.event in _MERGED and not each.is_first
        if may_merge and (runs[-1][0].event, runs[-1][0].seat) == (each.event, each.seat):
            runs[-1].append(each)
        else:
            runs.append([each])
    return runs


def lines(setup: Setup, happenings: Iterable[Happening]) -> Iterator[Line]:
    """Narrate events that have been passed through `seen_by`."""
    own, names = setup.game.module("narration"), seat_names(setup.players)
    sentences = _SENTENCES | own.SENTENCES
    played: Counter[str] = Counter()
    told = 0
    for run in _runs(happenings):
        told += len(run)
        first, titles = run[0], []
        for subject in (subject for happening in run for subject in happening.subjects):
            titles.append(
                own.title(subject, played[subject] if first.event == Event.PLAY else None)
            )
            played[subject] += first.event == Event.PLAY
        unseen = len(run) if first.number is None else first.number
        text = sentences[first.event].format(
            *titles,
            turn=first.turn,
            who=names[first.seat],
            other=None if first.other is None else names[first.other],
            cards=joined(titles, "a card" if unseen == 1 else f"{unseen} cards"),
            number=first.number,
        )
        yield Line(first.event, text, told)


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


def narrate(chronicle: Chronicle, viewer: int | None) -> list[str]:
    return [line.text for line in lines(chronicle.setup, chronicle.seen_by(viewer))]


def counted_titles(titles: Sequence[str]) -> list[str]:
    """Bow, Bow, Net as "Bow x2" and "Net"."""
    return [title if n == 1 else f"{title} x{n}" for title, n in Counter(titles).items()]
