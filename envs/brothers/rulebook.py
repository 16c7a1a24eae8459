"""The rules of Twelve Brothers in words, for players who have never seen the game."""

from twelve.envs.brothers.cards import BROTHER_COUNT, KIND_NAMES, PAYMENTS
from twelve.envs.brothers.state import BrothersRules
from twelve.envs.core.game import Rulebook
from twelve.envs.render.narration import plural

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
_MEANS = {"plot": "a Plot", "kill": "a Kill", "accomplice": "an Accomplice"}
_PIECES = {
    "brother": "He can be attacked only while he is Active. If he is the last one alive, all who "
    "hold him as a Favorite win.",
    "fate_deck": "It has a card for each living brother, and calls the Active Brothers. Its "
    "discards are reshuffled when it runs out.",
}


def rulebook(rules: BrothersRules) -> Rulebook:
    secret, hidden = ("", "open") if rules.open_hands else ("secret ", "hidden")
    count, deck = int(rules.favorite_count), dict(zip(KIND_NAMES, rules.copies, strict=True))
    own = f"one of your {secret}Favorites" if count > 1 else f"your {secret}Favorite"
    goal = (
        f"{rules.brother_count} brothers compete for a throne. Keep {own} "
        "alive while the others are killed. The game ends the moment one brother is left. Everyone "
        "who holds him as a Favorite wins, so several players may win, or nobody."
    )
    who = "Only the attacker" if rules.only_attacker_negates else "Any player"
    payments = [
        " and ".join(_MEANS[KIND_NAMES[card]] for card in cards)
        for cards in PAYMENTS.tolist()
        if rules.copies[cards].all()
    ]
    saving = (
        "During an attempt each player in turn, starting on the attacker's left and ending with "
        "the attacker, may play a Save. "
        + f"{who} may negate it with Fooled Again. " * bool(deck["fooled_again"])
        + "A Save that stands ends the attempt. Without one, the target dies."
    )
    course = [
        f"Each player starts with {plural(count, f'{hidden} Favorite')} and two {hidden} Action "
        "cards. There are three Favorite cards of each brother, so players may share one"
        f"{' or hold one twice' * (count > 1)}."
        + " The brothers who do not compete start dead, and may be Favorites all the same."
        * int(rules.brother_count < BROTHER_COUNT),
        "On your turn, draw an Action card. Two living brothers are drawn from the Fate deck and "
        "are Active. You may play one event card. You may then make an attempt on an Active "
        f"Brother, by paying {', or '.join(payments)}.",
        saving if deck["save"] else "This deck has no Save, so the target of an attempt dies.",
        f"At the end of your turn, discard down to {rules.hand_limit} cards.",
    ]
    cards = {
        kind: f"{_CARDS[kind].format(who=who)} The game has {copies}."
        for kind, copies in deck.items()
        if copies
    }
    return Rulebook(goal, course, cards | _PIECES)
