"""Twelve Brothers in words: titles, sentences, the table as text, and choices for a person."""

from collections import Counter
from collections.abc import Iterable

from twelve.envs.brothers.cards import BROTHER_NAMES, BROTHER_TITLES, FLAVORS
from twelve.envs.core import names
from twelve.envs.render.narration import counted_titles, joined
from twelve.envs.render.viewpoint import Viewpoint

EFFECTS = {  # short enough to be printed on the card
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
_PASSES = {
    "event": "play no event",
    "kill": "make no attempt",
    "save": "play no Save",
    "fooled_again": "let the Save stand",
}
_TITLES = dict(zip(BROTHER_NAMES, BROTHER_TITLES, strict=True))


def title(name: str, times_played: int | None = None) -> str:
    """A card's printed name follows from how many of its kind were played, so it tells nothing."""
    if name in FLAVORS and times_played is not None:
        return f"{FLAVORS[name][times_played % len(FLAVORS[name])]} ({name.title()})"
    return _TITLES.get(name) or names.title(name)


def first_names(brothers: Iterable[str], empty: str = "") -> str:
    return ", ".join(counted_titles([name.title() for name in brothers])) or empty


def deeds(scene: Viewpoint, key: str, seat: int) -> Counter[str]:
    """How often a seat has attacked, or saved, each brother, dead or alive. Most often first."""
    return Counter(dict((+Counter(scene.by_seat(key)[seat])).most_common()))


def attempt(scene: Viewpoint) -> str:
    view = scene.view
    if view["target"] is None:
        return ""
    attacker = scene.names[scene.seat_at(view["attacker"])]
    text = f"{attacker} makes an attempt on {title(view['target'])}."
    if view["saver"] is not None:
        text += f" {scene.names[scene.seat_at(view['saver'])]} has played a Save."
    return text


def table(scene: Viewpoint) -> list[str]:
    view, rows = scene.view, []
    for seat, favorites in enumerate(scene.by_seat("known_favorites")):
        notes = {
            "Favorites": first_names(favorites),
            "has saved": first_names(deeds(scene, "saves", seat).elements()),
            "has attacked": first_names(deeds(scene, "attacks", seat).elements()),
        }
        facts = [scene.holding(seat), *(f"{label} {text}" for label, text in notes.items() if text)]
        rows.append(f"  {scene.names[seat]}: {'; '.join(facts)}")
    living = [name for name in BROTHER_NAMES if name not in view["dead"]]
    rows += [f"Living: {first_names(living)}", f"Dead: {first_names(view['dead'], 'nobody')}"]
    rows.append(
        f"Active: {joined(scene.titles(view['active']), 'nobody')}. {attempt(scene)}".strip()
    )
    if view["known_fate"]:
        rows.append(f"Fate deck, from the top: {first_names(view['known_fate'])}")
    return rows


def choice(action: str, scene: Viewpoint) -> str:
    verb, _, name = action.partition(":")
    view = scene.view
    match verb:
        case "pass":
            return f"Pass ({_PASSES[view['phase']]})"
        case "event":
            return f"Play {title(name)} ({EFFECTS[name]})"
        case "opponent":
            return f"Use {title(view['phase'])} on {scene.names[scene.seat_at(int(name))]}"
        case "pay":
            return f"Pay with {joined(scene.titles(name.split('+')))}"
        case "save" | "fooled_again":
            name = view["target"]
            verb = "save" if verb == "save" else "negate the Save of"
    notes = ["your Favorite"] * (name in view["favorites"]) + ["dead"] * (name in view["dead"])
    words = f"{verb[0].upper()}{verb[1:]} {title(name)}".strip()
    return f"{words} ({', '.join(notes)})" if notes else words
