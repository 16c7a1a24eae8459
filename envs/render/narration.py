"""Turns a game's events into sentences, and has small helpers for writing English.

Each kind of event has an `Account`, whose `sentence` is the template that is filled in here.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from twelve.envs.core import single
from twelve.envs.core.state import NOBODY, Status
from twelve.envs.jit.compiled import Array
from twelve.envs.options import Setup
from twelve.envs.render.history import Chronicle, GameEvent


def joined(items: Iterable[str], empty: str = "nothing") -> str:
    """Join items as in "a, b and c", or return `empty` if there are none."""
    *others, last = list(items) or [empty]
    return f"{', '.join(others)} and {last}" if others else last


def plural(count: int, noun: str) -> str:
    """Return a count with its noun, as in "1 card" or "2 cards"."""
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def counted_titles(titles: Sequence[str]) -> list[str]:
    """Merge repeated titles, so that Bow, Bow and Net become "Bow x2" and "Net"."""
    counts = Counter(titles)
    return [title if count == 1 else f"{title} x{count}" for title, count in counts.items()]


def seat_names(players: int) -> list[str]:
    """Return the names of the seats, from `player_0` up."""
    return [f"player_{seat}" for seat in range(players)]


def sentences(
    setup: Setup, game_events: list[GameEvent], cards_played: dict[str, int]
) -> list[str]:
    """Put events into sentences.

    Args:
        setup: The game and its options.
        game_events: Events in order, from which all that the reader did not see has been removed.
        cards_played: How many cards of each kind were played before these events. If cards of one
            kind have different printed names, the count picks one. The dict is updated with the
            cards that these events play.
    """
    return [_sentence(setup, group, cards_played) for group in _groups(setup, game_events)]


def _groups(setup: Setup, game_events: Iterable[GameEvent]) -> list[list[GameEvent]]:
    """Split events into the groups that share a sentence, such as two draws in a row.

    A group never spans two actions, so a later action cannot change a sentence that was shown.
    """
    groups: list[list[GameEvent]] = []
    for event in game_events:
        if groups and _continues(setup, groups[-1][-1], event):
            groups[-1].append(event)
        else:
            groups.append([event])
    return groups


def _continues(setup: Setup, previous: GameEvent, event: GameEvent) -> bool:
    """Return whether `event` belongs in the same sentence as the one before it."""
    if event.is_first or not setup.game.all_accounts[event.event].merges:
        return False
    return event.event == previous.event and event.seat == previous.seat


def _sentence(setup: Setup, group: list[GameEvent], cards_played: dict[str, int]) -> str:
    first = group[0]
    titles = []
    for event in group:
        for subject in event.subjects:
            times_played = None
            if event.event == "play":
                times_played = cards_played.get(subject, 0)
                cards_played[subject] = times_played + 1
            titles.append(setup.game.words.title(subject, times_played))
    # A reader who did not see the cards is told only how many there were.
    card_count = len(group) if first.number is None else first.number
    unseen_cards = "a card" if card_count == 1 else f"{card_count} cards"
    return setup.game.all_accounts[first.event].sentence.format(
        *titles,
        turn=first.turn,
        event=first.event,
        who=f"player_{first.seat}",
        other=None if first.other is None else f"player_{first.other}",
        cards=joined(titles, empty=unseen_cards),
        number=first.number,
    )


class Line(NamedTuple):
    """One sentence of a log, with what the web page needs to know about it."""

    event: str  # the kind of event that it describes
    text: str
    end: int  # how many of the viewer's events this line and the earlier ones cover


class Narrator:
    """Keeps the log of a growing game, and puts each event into words only once.

    Args:
        chronicle: The replay that supplies the events.
        viewer: The seat whose log it is, or None for a log with every secret.
    """

    def __init__(self, chronicle: Chronicle, viewer: int | None) -> None:
        self._chronicle = chronicle
        self._viewer = viewer
        self._cards_played: dict[str, int] = {}
        self._lines: list[Line] = []

    def lines(self) -> list[Line]:
        """Return the whole log so far. Each call extends and returns the same list."""
        setup = self._chronicle.setup
        covered = self._lines[-1].end if self._lines else 0
        new_events = self._chronicle.seen_by(self._viewer)[covered:]
        for group in _groups(setup, new_events):
            covered += len(group)
            text = _sentence(setup, group, self._cards_played)
            self._lines.append(Line(group[0].event, text, covered))
        return self._lines


def outcome(setup: Setup, games: Array) -> list[str]:
    """Return a list with the closing sentence of `games[0]`, or an empty one if it is not over."""
    status = games["status"][0]
    if status == Status.PLAYING:
        return []
    if status == Status.TRUNCATED:
        return [f"The game is cut off after turn {games['turn'][0]}. Nobody wins."]
    names = seat_names(setup.players)
    offender = games["offender"][0]
    if offender != NOBODY:
        return [f"{names[offender]} ends the game with an illegal action."]
    rewards = single.final_rewards(games)
    winners = [name for name, reward in zip(names, rewards, strict=True) if reward > 0]
    verb = "win" if len(winners) > 1 else "wins"
    return [f"The game is over: {joined(winners, 'nobody')} {verb}."]
