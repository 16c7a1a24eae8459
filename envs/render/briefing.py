"""Puts into words all that a person or a chat model needs to make a move.

That is the rules, the state of play, the recent events and the legal actions. A setup is a game
with its player count and options, and a scene is one moment of it as one seat sees it.
"""

from collections.abc import Mapping, Sequence
from functools import lru_cache

from twelve.envs.core.game import Rulebook
from twelve.envs.options import Setup
from twelve.envs.render.scene import Scene

RECENT_LINES = 12  # a decision's text shows at least this many lines of the log
INSTRUCTIONS = (
    "You are playing a card game, and want to win it. These are its rules.\n\n{rules}\n\n"
    "At each of your decisions you are told the situation and your numbered choices. End your "
    'reply with a line that says "Answer: " and the number of one choice.'
)


def rulebook_at(setup: Setup) -> Rulebook:
    """Return the game's rulebook, with a last paragraph on the rules that all games share."""
    book = setup.game.rulebook(setup.blank[0])
    shared = (
        f"There are {setup.players} players, and player_0 starts. A choice with only one legal "
        "answer is made for you. When the deck runs out, the discard pile is shuffled into a new "
        f"one. If the game is not over after {setup.max_turns} turns, nobody wins."
    )
    shared = " ".join([shared, *_who_sees_what(setup)])
    return book._replace(course=[*book.course, shared])


def _who_sees_what(setup: Setup) -> list[str]:
    """Say how many players the option `sees` shows all hidden cards to, and how many it blinds.

    No seat is named, because the same text is used when the players change seats between games.
    """
    if setup.sees.count("all") == setup.players:
        return ["Nothing that a player holds is hidden at this table."]
    effects = {
        "all": "shown all that the others hold",
        "blind": "blind, and told nothing of what the others hold or have done",
    }
    sentences = []
    for sees, effect in effects.items():
        count = setup.sees.count(sees)
        if count:
            players_are = "one player is" if count == 1 else f"{count} players are"
            sentences.append(f"At this table, {players_are} {effect}.")
    return sentences


@lru_cache(maxsize=8)  # A chat model is sent the rules at every decision.
def rules_in_words(setup: Setup) -> str:
    """Return the whole rulebook for this setup as one text."""
    game = setup.game
    book = rulebook_at(setup)
    meanings = "\n".join(
        f"{game.words.title(name)}: {text}" for name, text in book.meanings.items()
    )
    return "\n\n".join([game.title, book.goal, *book.course, meanings]).strip()


def instructions(rules: str, template: str = INSTRUCTIONS) -> str:
    """Return a chat model's first message. It is the same all game, so a server can cache it."""
    return template.replace("{rules}", rules)


def choices_in_words(scene: Scene, actions: Sequence[int]) -> dict[int, str]:
    """Return the words for each of the actions."""
    game = scene.game
    return {action: game.words.choice(game.action_names[action], scene) for action in actions}


def numbered(choices: Mapping[int, str]) -> list[str]:
    """Return a line for each choice, with its number."""
    return [f"  {action}: {text}" for action, text in choices.items()]


def decision_in_words(scene: Scene, recent: Sequence[str], actions: Sequence[int]) -> str:
    """Describe a decision to the seat that sees `scene`.

    Args:
        scene: The state of play.
        recent: The last lines of the seat's log.
        actions: The legal actions. A seat that is waiting has none, and is asked no question.
    """
    question = " Choose one of these actions by its number:" if actions else ""
    return "\n".join(
        [
            scene.table(),
            "Lately:",
            *(f"  {line}" for line in recent),
            f"You are {scene.names[scene.seat]}.{question}",
            *numbered(choices_in_words(scene, actions)),
        ]
    )
