"""Writes the rules of Twelve Labors in words, adjusted to the options that a game is played with.

People read this text on the web page, and chat models get it in their prompt. The rules that the
engine runs are in `rules.py`.
"""

from twelve.envs.core.game import Rulebook
from twelve.envs.core.names import title
from twelve.envs.core.state import has_open_hands
from twelve.envs.labors.cards import (
    ADVENTURES,
    HEROES,
    ROUTES,
    SPACE_NAMES,
    TIER_SIZE,
    Quest,
    possible_labors,
)
from twelve.envs.labors.state import LaborsRules

_ADVENTURE_MEANING = (
    "A small quest, done at Mediterranean by discarding the cards that it needs. "
    "The next one then shows."
)


def rulebook(rules: LaborsRules) -> Rulebook:
    """Return the goal, the paragraphs on how to play, and what each space and card does."""
    goal = (
        "Collect Hero cards and spend them on Labors and Adventures, which score a point for each "
        f"card that they need. The game ends the moment Labor number {rules.labor_count} is done. "
        "The player with most points wins, and tied leaders share the win."
    )
    visibility = "open" if has_open_hands(rules) else "hidden"
    paragraphs = [
        f"The board is a ring of twelve spaces: {', '.join(map(title, SPACE_NAMES))}. Everyone "
        f"starts on Mycenae with two {visibility} Hero cards. "
        f"{_how_labors_are_revealed(rules)} Only the top Adventure shows.",
        "On your turn, roll a die and move that far either way round the ring. If other pawns "
        "stand there, steal a random card from one of their players, and do nothing else there. "
        "Otherwise do what the space says. You may then complete one revealed Labor whose place "
        "this is, by discarding one card for each of its needs.",
        f"At the end of your turn, discard down to {rules.hand_limit} cards.",
    ]
    labors = possible_labors(rules.labor_count)
    meanings = {
        **_space_meanings(rules),
        **{name: _labor_meaning(labor) for name, labor in labors.items()},
        "adventure": _ADVENTURE_MEANING,
        **_hero_meanings(rules, labors),
    }
    return Rulebook(goal, paragraphs, meanings)


def _how_labors_are_revealed(rules: LaborsRules) -> str:
    if rules.labor_count <= rules.revealed_limit:
        return "Every Labor in play shows from the start."
    order = "the cheaper six first, " if rules.labor_count > TIER_SIZE else ""
    return (
        f"The Labors show {rules.revealed_limit} at a time, {order}and each completed one is "
        "replaced while any are left."
    )


def _space_meanings(rules: LaborsRules) -> dict[str, str]:
    """Return what each space does, in the order of the ring."""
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
    }
    for start, end in ROUTES.items():
        meanings[SPACE_NAMES[start]] = (
            f"Draw a card, or travel to {title(SPACE_NAMES[end])} next turn in place of the roll."
        )
    return {name: meanings[name] for name in SPACE_NAMES}


def _labor_meaning(labor: Quest) -> str:
    hero_titles = {hero.name: hero.title for hero in HEROES}
    space = title(SPACE_NAMES[labor.space])
    needs = ", ".join(hero_titles[kind] for kind in labor.needs.split())
    return f"A Labor worth {labor.points} points, done at {space} with {needs}."


def _hero_meanings(rules: LaborsRules, labors: dict[str, Quest]) -> dict[str, str]:
    """Say of each kind of Hero card in the deck how many copies it has, and what needs it."""
    meanings = {}
    for hero, copies in zip(HEROES, rules.copies.tolist(), strict=True):
        if copies == 0:
            continue
        labor_uses = sum(hero.name in labor.needs.split() for labor in labors.values())
        adventure_uses = sum(hero.name in adventure.needs.split() for adventure in ADVENTURES)
        meanings[hero.name] = (
            f"A Hero card, with {copies} in the game. "
            f"{labor_uses} of the Labors and {adventure_uses} of the Adventures need one."
        )
    return meanings
