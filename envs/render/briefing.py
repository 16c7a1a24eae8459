"""All that a reader needs to make a move: the rules, the table and the choices, in words."""

from collections.abc import Sequence

from twelve.envs.core.game import Rulebook
from twelve.envs.options import Setup
from twelve.envs.render.scene import Scene

RECENT_LINES = 12  # the fewest that a decision's text tells


def rulebook_at(setup: Setup) -> Rulebook:
    """The game's own rulebook, with a last paragraph on what all games share."""
    book = setup.game.rulebook(setup.blank[0])
    shared = [
        f"There are {setup.players} players, and player_0 starts. A choice with only one legal "
        "answer is made for you. When the deck runs out, the discard pile is shuffled into a new "
        f"one. If the game is not over after {setup.max_turns} turns, nobody wins.",
        *["Nothing that a player holds is hidden at this table."] * setup.open_hands,
    ]
    return book._replace(course=[*book.course, " ".join(shared)])


def rules_in_words(setup: Setup) -> str:
    game, book = setup.game, rulebook_at(setup)
    meanings = "\n".join(
        f"{game.words.title(name)}: {text}" for name, text in book.meanings.items()
    )
    return "\n\n".join([game.title, book.goal, *book.course, meanings]).strip()


def choices_in_words(scene: Scene, actions: Sequence[int]) -> dict[int, str]:
    names, words = scene.game.action_names, scene.game.words
    return {action: words.choice(names[action], scene) for action in actions}


def decision_in_words(scene: Scene, recent: Sequence[str], actions: Sequence[int]) -> str:
    choices = choices_in_words(scene, actions)
    return "\n".join(
        [
            scene.table(),
            "Lately:",
            *(f"  {line}" for line in recent),
            f"You are {scene.names[scene.seat]}. Choose one of these actions by its number:",
            *(f"  {action}: {text}" for action, text in choices.items()),
        ]
    )
