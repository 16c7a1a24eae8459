"""The rules of Twelve Labors in words, for players who have never seen the game."""

from twelve.envs.core.game import Rulebook
from twelve.envs.core.names import title
from twelve.envs.labors.cards import ADVENTURES, HEROES, LABORS, ROUTES, SPACE_NAMES, TIER_SIZE
from twelve.envs.labors.state import LaborsRules

_ADVENTURE = {
    "adventure": "A small quest, done at Mediterranean by discarding the cards that it needs. "
    "The next one then shows."
}


def _spaces(rules: LaborsRules) -> dict[str, str]:
    may_roll = rules.may_roll_after_mycenae
    free_move = "roll as usual or else" if may_roll else "in place of the roll, you must"
    meanings = {
        "greece": "Draw a card, or take the top card of the discard pile.",
        "mycenae": f"Next turn, {free_move} move to any space with no pawn.",
        "delphi": "Look at the top seven cards of the deck.",
        "mount_olympus": "Draw two cards.",
        "black_sea": "Discard a card if you hold any, then draw two.",
        "mediterranean": "You may complete the top Adventure by discarding the cards it needs.",
        "italy": "Draw three cards and keep one.",
        "crete": "Next turn, roll two dice and use either.",
        **{
            start.name.lower(): f"Draw a card, or travel to {title(end.name.lower())} next turn "
            "in place of the roll."
            for start, end in ROUTES.items()
        },
    }
    return {name: meanings[name] for name in SPACE_NAMES}


def _labors(rules: LaborsRules) -> dict[str, str]:
    in_play = list(LABORS)[: TIER_SIZE if rules.labor_count <= TIER_SIZE else None]
    titles = {hero.name: hero.title for hero in HEROES}
    return {
        name: f"A Labor worth {labor.points} points, done at {title(labor.space.name.lower())} "
        f"with {', '.join(titles[kind] for kind in labor.needs.split())}."
        for name, labor in LABORS.items()
        if name in in_play
    }


def _uses(kind: str, labors: list[str]) -> str:
    needing = sum(kind in LABORS[name].needs.split() for name in labors)
    adventures = sum(kind in quest.needs.split() for quest in ADVENTURES)
    return f"{needing} of the Labors and {adventures} of the Adventures need one."


def _showing(rules: LaborsRules) -> str:
    if rules.labor_count <= rules.revealed_limit:
        return "Every Labor in play shows from the start."
    order = "the cheaper six first, " * int(rules.labor_count > TIER_SIZE)
    return (
        f"The Labors show {rules.revealed_limit} at a time, {order}and each completed one is "
        "replaced while any are left."
    )


def rulebook(rules: LaborsRules) -> Rulebook:
    goal = (
        "Collect Hero cards and spend them on Labors and Adventures, which score a point for each "
        f"card that they need. The game ends the moment Labor number {rules.labor_count} is done. "
        "The player with most points wins, and tied leaders share the win."
    )
    course = [
        f"The board is a ring of twelve spaces: {', '.join(map(title, SPACE_NAMES))}. Everyone "
        f"starts on Mycenae with two {'open' if rules.open_hands else 'hidden'} Hero cards. "
        f"{_showing(rules)} Only the top Adventure shows.",
        "On your turn, roll a die and move that far either way round the ring. If other pawns "
        "stand there, steal a random card from one of their players, and do nothing else there. "
        "Otherwise do what the space says. You may then complete one revealed Labor whose place "
        "this is, by discarding one card for each of its needs.",
        f"At the end of your turn, discard down to {rules.hand_limit} cards.",
    ]
    labors = _labors(rules)
    heroes = {
        hero.name: f"A Hero card, with {copies} in the game. {_uses(hero.name, list(labors))}"
        for hero, copies in zip(HEROES, rules.copies.tolist(), strict=True)
        if copies
    }
    return Rulebook(goal, course, _spaces(rules) | labors | _ADVENTURE | heroes)
