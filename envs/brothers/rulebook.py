"""The rules of Twelve Brothers in words, for players who have never seen the game."""

from twelve.envs.brothers.cards import KIND_NAMES
from twelve.envs.brothers.state import BrothersRules
from twelve.envs.core.game import Rulebook

_CARDS = {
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
_PIECES = {
    "brother": "He can be attacked only while he is Active. If he is the last one alive, all who "
    "hold him as a Favorite win.",
    "fate_deck": "It has a card for each living brother, and calls the Active Brothers. Its "
    "discards are reshuffled when it runs out.",
}


def rulebook(rules: BrothersRules) -> Rulebook:
    goal = (
        f"{rules.brother_count} brothers compete for a throne. Keep one of your secret Favorites "
        "alive while the others are killed. The game ends the moment one brother is left. Everyone "
        "who holds him as a Favorite wins, so several players may win, or nobody."
    )
    favorites = f"{rules.favorite_count} hidden Favorite{'s' * int(rules.favorite_count > 1)}"
    course = [
        f"Each player starts with {favorites} and two hidden Action cards. There are three "
        "Favorite cards of each brother, so players may share one or hold one twice.",
        "On your turn, draw an Action card. Two living brothers are drawn from the Fate deck and "
        "are Active. You may play one event card. You may then make an attempt on an Active "
        "Brother, by paying a Plot and a Kill.",
        "During an attempt each player in turn, starting on the attacker's left and ending with "
        "the attacker, may play a Save. One Save ends the attempt. If nobody plays one, the target "
        "dies.",
        f"At the end of your turn, discard down to {rules.hand_limit} cards.",
    ]
    who = "Only the attacker" if rules.only_attacker_negates else "Any player"
    cards = {
        kind: f"{_CARDS[kind].format(who=who)} The game has {copies}."
        for kind, copies in zip(KIND_NAMES, rules.copies.tolist(), strict=True)
        if copies
    }
    return Rulebook(goal, course, cards | _PIECES)
