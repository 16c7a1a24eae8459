"""Twelve Brothers in words: the titles of its cards, the state of play, and the legal actions.

The shared text code calls `title`, `table` and `choice`. A `Viewpoint` holds one seat's view, a
dict of what that seat knows. The view counts seats leftward from the viewer.

Players attack or save the twelve brothers. A seat's Favorites are its secret brothers: it wins if
one of them is the last alive.
"""

from collections import Counter
from collections.abc import Iterable

from twelve.envs.brothers.cards import BROTHER_NAMES, BROTHER_TITLES, FLAVORS
from twelve.envs.core import names
from twelve.envs.render.narration import counted_titles, joined
from twelve.envs.render.viewpoint import Viewpoint

# What each kind of card does, in words that are short enough to be printed on it.
EFFECTS = {
    "kill": "attack, with a Plot",
    "plot": "attack, with a Kill",
    "save": "stop an attack",
    "accomplice": "stands in for a Plot or a Kill",
    "fooled_again": "cancel a Save",
    "intrigue": "steal a random card",
    "subterfuge": "see one of an opponent's Favorites",
    "miraculous_recovery": "bring back a dead brother",
    "mislead": "an opponent discards two random cards",
    "not_the_time": "draw two new Active Brothers",
    "spies": "see an opponent's hand",
    "fortune_teller": "see the top 7 cards of the deck",
    "conjuration": "draw 3 cards and keep 1",
    "conspiracy": "take another turn",
    "royal_sister": "draw 2 cards",
    "divination": "see the Fate deck",
    "change_fate": "swap a Favorite for a new one",
    "manipulation": "draw two more brothers and dismiss two",
}
# What a pass means in each phase that allows one.
_PASSES = {
    "event": "play no event",
    "kill": "make no attempt",
    "save": "play no Save",
    "fooled_again": "let the Save stand",
}
_TITLES = dict(zip(BROTHER_NAMES, BROTHER_TITLES, strict=True))


def title(name: str, times_played: int | None = None) -> str:
    """Return the display name of a card or a brother.

    Args:
        name: The name that actions and views use.
        times_played: For a card that is being played, how many of its kind were played before.
            Each Kill, Plot and Save card has a printed name of its own, and this count picks one.
            The count is public, so the name gives away nothing about a hand.
    """
    if name in FLAVORS and times_played is not None:
        printed_names = FLAVORS[name]
        printed_name = printed_names[times_played % len(printed_names)]
        return f"{printed_name} ({name.title()})"
    return _TITLES.get(name) or names.title(name)


def first_names(brothers: Iterable[str], empty: str = "") -> str:
    """List brothers as in "Ivan x2, Robert", or return `empty` if there are none."""
    return ", ".join(counted_titles([name.title() for name in brothers])) or empty


def deeds(viewpoint: Viewpoint, key: str, seat: int) -> Counter[str]:
    """Return how often a seat has attacked or saved each brother, highest first and without zeros.

    `key` is "attacks" or "saves".
    """
    counts: Counter[str] = Counter(viewpoint.by_seat(key)[seat])
    return Counter({brother: count for brother, count in counts.most_common() if count > 0})


def attack_in_words(viewpoint: Viewpoint) -> str:
    """Describe the attack that is under way, or return an empty text if there is none."""
    view = viewpoint.view
    if view["target"] is None:
        return ""
    attacker = viewpoint.seat_at(view["attacker"])
    text = f"{viewpoint.names[attacker]} makes an attempt on {title(view['target'])}."
    if view["saver"] is not None:
        saver = viewpoint.seat_at(view["saver"])
        text += f" {viewpoint.names[saver]} has played a Save."
    return text


def table(viewpoint: Viewpoint) -> list[str]:
    """Describe the state of play, with a line for each seat and then lines on the brothers."""
    view = viewpoint.view
    living = [name for name in BROTHER_NAMES if name not in view["dead"]]
    active = joined(viewpoint.titles(view["active"]), "nobody")
    lines = [_seat_line(viewpoint, seat) for seat in range(viewpoint.players)]
    lines.append(f"Living: {first_names(living)}")
    lines.append(f"Dead: {first_names(view['dead'], 'nobody')}")
    lines.append(f"Active: {active}. {attack_in_words(viewpoint)}".strip())
    if view["known_fate"]:
        lines.append(f"Fate deck, from the top: {first_names(view['known_fate'])}")
    return lines


def _seat_line(viewpoint: Viewpoint, seat: int) -> str:
    """Say what the viewer knows of a seat's hand and Favorites, and what that seat has done."""
    facts = [viewpoint.hand_in_words(seat)]
    if favorites := viewpoint.by_seat("known_favorites")[seat]:
        facts.append(f"Favorites {first_names(favorites)}")
    if saves := deeds(viewpoint, "saves", seat):
        facts.append(f"has saved {first_names(saves.elements())}")
    if attacks := deeds(viewpoint, "attacks", seat):
        facts.append(f"has attacked {first_names(attacks.elements())}")
    return f"  {viewpoint.names[seat]}: {'; '.join(facts)}"


def choice(action: str, viewpoint: Viewpoint) -> str:
    """Put a legal action, such as `kill:ivan`, into words for the viewer who may take it."""
    verb, _, name = action.partition(":")
    view = viewpoint.view
    match verb:
        case "pass":
            return f"Pass ({_PASSES[view['phase']]})"
        case "event":
            return f"Play {title(name)} ({EFFECTS[name]})"
        case "opponent":
            # A phase that asks for an opponent is named after the card that was played.
            opponent = viewpoint.seat_at(int(name))
            return f"Use {title(view['phase'])} on {viewpoint.names[opponent]}"
        case "pay":
            return f"Pay with {joined(viewpoint.titles(name.split('+')))}"
        case "save":
            return f"Save {_title_with_remarks(view['target'], viewpoint)}"
        case "fooled_again":
            return f"Negate the Save of {_title_with_remarks(view['target'], viewpoint)}"
    return f"{verb.capitalize()} {_title_with_remarks(name, viewpoint)}"


def _title_with_remarks(name: str, viewpoint: Viewpoint) -> str:
    """Return a title, and say in brackets if it is the viewer's Favorite or a dead brother."""
    remarks = []
    if name in viewpoint.view["favorites"]:
        remarks.append("your Favorite")
    if name in viewpoint.view["dead"]:
        remarks.append("dead")
    return f"{title(name)} ({', '.join(remarks)})" if remarks else title(name)
