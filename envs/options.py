"""A game with its options checked: what every API is built from."""

from functools import partial
from typing import Any

import numpy as np
from gymnasium import spaces

from twelve.envs.core.state import Recall
from twelve.envs.jit.compiled import Array
from twelve.envs.jit.records import from_bytes
from twelve.envs.registry import game_named
from twelve.support.errors import IllegalAction, unknown, whole_number

TURNS_PER_PLAYER = 1000
MAX_TURNS = 10**9
MAX_BATCH = 10**7
REWARDS = {"win": 0.0, "shaped": 1.0}  # the weight of the dense term
RECALLS = {True: Recall.ALWAYS, False: Recall.NEVER, "once": Recall.ONCE}


class Setup:
    """The options are `players`, `max_turns`, `reward`, `on_illegal`, `open_hands`, `recall`,
    and `labors` or `brothers` to shorten the game of that name."""

    def __init__(self, game: str, /, **options: Any) -> None:
        self.game = game_named(game)
        given = {name: value for name, value in options.items() if value is not None}
        allowed = ("players", "max_turns", "reward", "on_illegal", "open_hands", "recall", game)
        for name in options.keys() - allowed:
            raise unknown(f"option for {game}:", name, allowed)

        def number(name: str, default: int, values: range) -> int:
            return whole_number(name, given.get(name, default), values[0], values[-1])

        def choice(name: str, *values: Any) -> Any:
            value = given.get(name, values[0])
            if not any(isinstance(value, type(each)) and value == each for each in values):
                raise unknown(name, value, values)
            return value

        self.players = number("players", self.game.default_players, self.game.player_counts)
        self.max_turns = number(
            "max_turns", TURNS_PER_PLAYER * self.players, range(1, MAX_TURNS + 1)
        )
        self.length = number(game, self.game.lengths[-1], self.game.lengths)
        self.reward: str = choice("reward", *REWARDS)
        self.on_illegal: str = choice("on_illegal", "raise", "terminate")
        self.open_hands: bool = choice("open_hands", False, True)
        self.recall: bool | str = choice("recall", *RECALLS)

        self.shaping = REWARDS[self.reward]
        self.scales = self.game.layout.scales(self.players)
        self.observation_size = len(self.scales)
        self.action_count = len(self.game.action_names)
        self.blank = self.new_games(1)  # every deal starts as a copy of this
        for field in ("players", "max_turns", "length", "open_hands"):
            self.blank[field] = getattr(self, field)
        self.blank["recall"] = RECALLS[self.recall]

    @property
    def rule_options(self) -> dict[str, Any]:
        """The options that shape a game's course, ready for JSON."""
        return {
            "players": self.players,
            "max_turns": self.max_turns,
            self.game.name: self.length,
            "open_hands": self.open_hands,
            "recall": self.recall,
        }

    @property
    def options(self) -> dict[str, Any]:
        return {**self.rule_options, "reward": self.reward, "on_illegal": self.on_illegal}

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(Setup, self.game.name, **self.options), ()

    def new_games(self, size: int) -> Array:
        return np.zeros(size, self.game.state)

    def new_sight(self) -> Array:
        return from_bytes(self.game.layout.dtype.itemsize, self.game.layout.dtype)

    def copy_of(self, games: Array) -> Array:
        return from_bytes(games.tobytes(), self.game.state)

    def observation_space(self) -> spaces.Box:
        game = self.game
        limits = {
            "hand": game.hand_limit + 2,
            "cards": game.copies.sum(),
            "copies": game.copies.max(),
        }
        return spaces.Box(0, game.layout.highs(self.players, **limits), dtype=np.float32)

    def legal_names(self, games: Array, row: int) -> list[str]:
        legal = games["options"][row, : games["option_count"][row]]
        return [self.game.action_names[action] for action in legal]

    def illegal(self, action: object, games: Array, row: int = 0, where: str = "") -> IllegalAction:
        names = self.game.action_names
        if isinstance(action, int | np.integer):
            action = f"{action} ({names[action] if 0 <= action < len(names) else 'out of range'})"
        legal = ", ".join(f"{names.index(name)} ({name})" for name in self.legal_names(games, row))
        return IllegalAction(
            f"{where}action {action} is illegal for player_{games['seat'][row]} on turn "
            f"{games['turn'][row]}; the legal actions are {legal}"
        )
