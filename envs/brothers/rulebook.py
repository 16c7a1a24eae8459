"""Writes the rules of Twelve Brothers in words, adjusted to the options that a game is played with.

People read this text on the web page, and chat models get it in their prompt. The rules that the
engine runs are in `rules.py`.

Each turn, the Fate deck "calls" two brothers: their cards are drawn from it, which makes them the
Active Brothers. An attempt is an attack that kills an Active Brother unless someone saves him.
"""

from twelve.envs.brothers.cards import BROTHER_COUNT, KIND_NAMES, PAYMENTS, Card
from twelve.envs.brothers.state import BrothersRules
from twelve.envs.core.game import Rulebook
from twelve.envs.core.state import has_open_hands
from twelve.envs.render.narration import plural

_CARD_MEANINGS = {
    "kill": "With a Plot, it pays for an attempt on an Active Brother.",
    "plot": "With a Kill, it pays for an attempt on an Active Brother.",
    "save": "Play it during an attempt, on any turn, and the target survives.",
    "accomplice": "It pays as either the Plot or the Kill of an attempt.",
    "fooled_again": "{who} may play it to negate another player's Save, who may then save again.",
    "intrigue": "Event: steal a random card from an opponent.",
    "subterfuge": "Event: see one of an opponent's Favorites, picked at random.",
    "miraculous_recovery": "Event: bring a dead brother back to life.",
    "mislead": "Event: an opponent discards two random cards.",
    "not_the_time": "Event: discard both Active Brothers and draw two.",
    "spies": "Event: see an opponent's hand.",
    "fortune_teller": "Event: see the top seven cards of the deck.",
    "conjuration": "Event: draw three cards and keep one.",
    "conspiracy": "Event: take another turn after this one.",
    "royal_sister": "Event: draw two cards.",
    "divination": "Event: see the Fate deck in order.",
    "change_fate": "Event: abandon a Favorite, dead or alive, face up, and draw a new one.",
    "manipulation": "Event: draw two more Active Brothers, then dismiss down to two.",
}
_WITH_ARTICLE = {Card.PLOT: "a Plot", Card.KILL: "a Kill", Card.ACCOMPLICE: "an Accomplice"}
_OTHER_MEANINGS = {
    "brother": "He can be attacked only while he is Active. If he is the last one alive, all who "
    "hold him as a Favorite win.",
    "fate_deck": "It has a card for each living brother, and calls the Active Brothers. Its "
    "discards are reshuffled when it runs out.",
}


def rulebook(rules: BrothersRules) -> Rulebook:
    """Return the goal, the paragraphs on how to play, and what each card in the deck does."""
    paragraphs = [
        _start_paragraph(rules),
        _turn_paragraph(rules),
        _save_paragraph(rules),
        f"At the end of your turn, discard down to {rules.hand_limit} cards.",
    ]
    meanings = {}
    for kind, copies in zip(KIND_NAMES, rules.copies, strict=True):
        if copies > 0:
            effect = _CARD_MEANINGS[kind].format(who=_who_may_negate(rules))
            meanings[kind] = f"{effect} The game has {copies}."
    return Rulebook(_goal(rules), paragraphs, meanings | _OTHER_MEANINGS)


def _goal(rules: BrothersRules) -> str:
    noun = "Favorite" if has_open_hands(rules) else "secret Favorite"
    favorite = f"one of your {noun}s" if rules.favorite_count > 1 else f"your {noun}"
    return (
        f"{rules.brother_count} brothers compete for a throne. Keep {favorite} "
        "alive while the others are killed. The game ends the moment one brother is left. Everyone "
        "who holds him as a Favorite wins, so several players may win, or nobody."
    )


def _start_paragraph(rules: BrothersRules) -> str:
    visibility = "open" if has_open_hands(rules) else "hidden"
    favorites = plural(int(rules.favorite_count), f"{visibility} Favorite")
    duplicates = "share one or hold one twice" if rules.favorite_count > 1 else "share one"
    text = (
        f"Each player starts with {favorites} and two {visibility} Action cards. "
        f"There are three Favorite cards of each brother, so players may {duplicates}."
    )
    if rules.brother_count == BROTHER_COUNT:
        return text
    if rules.living_favorites:
        fate_of_their_cards = "their Favorite cards are out of the game"
    else:
        fate_of_their_cards = "may be Favorites all the same"
    return f"{text} The brothers who do not compete start dead, and {fate_of_their_cards}."


def _turn_paragraph(rules: BrothersRules) -> str:
    payments = [
        f"{_WITH_ARTICLE[first]} and {_WITH_ARTICLE[second]}"
        for first, second in PAYMENTS.tolist()
        if rules.copies[first] > 0 and rules.copies[second] > 0
    ]
    return (
        "On your turn, draw an Action card. Two living brothers are drawn from the Fate deck and "
        "are Active. You may play one event card. You may then make an attempt on an Active "
        f"Brother, by paying {', or '.join(payments)}."
    )


def _save_paragraph(rules: BrothersRules) -> str:
    if rules.copies[Card.SAVE] == 0:
        return "This deck has no Save, so the target of an attempt dies."
    sentences = [
        "During an attempt each player in turn, starting on the attacker's left and ending with "
        "the attacker, may play a Save."
    ]
    if rules.copies[Card.FOOLED_AGAIN] > 0:
        sentences.append(f"{_who_may_negate(rules)} may negate it with Fooled Again.")
    sentences.append("A Save that stands ends the attempt. Without one, the target dies.")
    return " ".join(sentences)


def _who_may_negate(rules: BrothersRules) -> str:
    return "Only the attacker" if rules.only_attacker_negates else "Any player"
