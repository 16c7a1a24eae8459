"""A game with its options checked: what every API is built from."""

import json
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import DTypeLike

from twelve.envs.core.game import Option
from twelve.envs.core.hands import STARTING_HAND
from twelve.envs.core.knowledge import TALLY_BITS
from twelve.envs.core.state import MAX_DECK, OFFER_SIZE, OVERDRAW, Rules
from twelve.envs.jit.compiled import Array
from twelve.envs.jit.records import from_bytes
from twelve.envs.jit.words import carriers_of
from twelve.envs.registry import game_named
from twelve.support.errors import IllegalAction, TwelveError, unknown, whole_number

TURNS_PER_PLAYER = 1000
MAX_TURNS = 10**9
MAX_BATCH = 10**7
MAX_HAND_LIMIT = 15


class Setup:
    """The options are those that docs/rules.md lists. `None` stands for an option's default."""

    def __init__(self, game: str, /, **options: Any) -> None:
        self.game = described = game_named(game)
        given = {name: value for name, value in options.items() if value is not None}
        seats = Option("players", described.player_counts, described.default_players)
        self.players: int = seats.checked("players", given)
        declared = {
            "players": seats,
            "max_turns": Option(
                "max_turns", range(1, MAX_TURNS + 1), TURNS_PER_PLAYER * self.players
            ),
            **described.options,
            "open_hands": Option("open_hands", (False, True), False),
            "recall": Option("recall", (False, True, "once"), True),
            "hand_limit": Option(
                "hand_limit", range(STARTING_HAND, MAX_HAND_LIMIT + 1), described.hand_limit
            ),
        }
        allowed = [*declared, "deck", "reward", "on_illegal"]
        for name in options.keys() - allowed:
            raise unknown(f"option for {game}:", name, allowed)

        self.blank = self.new_games(1)  # every deal starts as a copy of this
        self.rules = {name: option.checked(name, given) for name, option in declared.items()}
        for name, option in declared.items():
            self.blank[option.field] = option.stored(self.rules[name])
        self.max_turns: int = self.rules["max_turns"]
        self.open_hands: bool = self.rules["open_hands"]
        self.recall: bool | str = self.rules["recall"]
        self.hand_limit: int = self.rules["hand_limit"]
        self._use_deck(given.get("deck", {}))
        described.check(self.blank[0])
        defaults = {"deck": {}, **{name: option.default for name, option in declared.items()}}
        self.changes = {name: v for name, v in self.rules.items() if v != defaults[name]}

        rewards = ("win", "shaped", "margin") if described.has_scores else ("win", "shaped")
        self.reward: str = Option("", rewards, "win").checked("reward", given)
        self.on_illegal: str = Option("", ("raise", "terminate"), "raise").checked(
            "on_illegal", given
        )
        self.shaping = float(self.reward == "shaped")  # the weight of the dense term
        self.blank["pays_margin"] = self.reward == "margin"
        self.scales = described.layout.scales(self.players)
        self.carriers = carriers_of(self.scales)  # the scales as compiled code takes them
        self.observation_size = len(self.scales)
        self.action_count = len(described.action_names)

    def _use_deck(self, deck: object) -> None:
        kinds, printed = self.game.kind_names, self.game.copies.tolist()
        if not isinstance(deck, Mapping):
            raise TwelveError(f"deck must map kinds of card to their copies, not {deck!r}")
        counts = dict(zip(kinds, printed, strict=True))
        for kind, copies in deck.items():
            if kind not in counts:
                raise unknown("kind of card in deck:", kind, kinds)
            counts[kind] = whole_number(f"deck.{kind}", copies, 0, MAX_DECK)
        self.copies = np.array(list(counts.values()))
        self.rules["deck"] = {k: n for k, n in counts.items() if n != printed[kinds.index(k)]}
        total, needed = self.copies.sum(), self.players * self.hand_limit + OFFER_SIZE
        if total > MAX_DECK:
            raise TwelveError(f"the deck has {total} cards, and at most {MAX_DECK} can be stored")
        if total < needed:
            raise TwelveError(
                f"the deck has {total} cards, too few to deal: {self.players} full hands of "
                f"{self.hand_limit} and a draw of {OFFER_SIZE} need {needed}"
            )
        widths = np.array([copies.bit_length() for copies in counts.values()])
        if widths.sum() > TALLY_BITS:  # never with 18 kinds or fewer
            raise TwelveError("the deck has too many kinds for what seats know to be stored")
        rules: Rules = self.blank[0]
        rules.copies[:], rules.tally_masks[:] = self.copies, 2**widths - 1
        rules.tally_starts[:] = widths.cumsum() - widths

    @property
    def rule_options(self) -> dict[str, Any]:
        """The options that shape a game's course, as files store them.

        A rule that is played as printed is left out, so a new option changes no stored file.
        """
        always = ("players", "max_turns", self.game.name, "open_hands", "recall")
        return {name: self.rules[name] for name in always if name in self.rules} | self.changes

    @property
    def options(self) -> dict[str, Any]:
        return {**self.rules, "reward": self.reward, "on_illegal": self.on_illegal}

    @property
    def description(self) -> dict[str, Any]:
        """What a result says of where it was played, ready for JSON."""
        return {
            "game": self.game.name,
            "env_version": self.game.version,
            "players": self.players,
            "options": self.rule_options,
        }

    def __str__(self) -> str:
        """The table in words: the game, the players and each option that is not the default."""
        return tables_in_words([self], self.game.version)

    def __setattr__(self, name: str, value: object) -> None:
        if "action_count" in vars(self):  # the last one that is set
            raise TwelveError(f"{name} is fixed once a game is set up; make another to change it")
        super().__setattr__(name, value)

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(Setup, self.game.name, **self.options), ()

    def new_games(self, size: int) -> Array:
        return np.zeros(size, self.game.state)

    def new_sight(self) -> Array:
        return from_bytes(self.game.layout.dtype.itemsize, self.game.layout.dtype)

    def copy_of(self, games: Array) -> Array:
        return from_bytes(games.tobytes(), self.game.state)

    def observation_space(self, dtype: DTypeLike = np.float32) -> spaces.Box:
        """The printed game's, unless the options need more. SB3 loads a model only into its own."""
        printed, used = self.game.copies, self.copies
        highs = self.game.layout.highs(
            self.players,
            hand=max(self.game.hand_limit, self.hand_limit) + OVERDRAW,
            cards=max(printed.sum(), used.sum()),
            copies=max(printed.max(), used.max()),
        )
        if np.dtype(dtype) == np.uint8:
            return spaces.Box(0, (highs / self.scales).astype(np.uint8), dtype=np.uint8)
        return spaces.Box(0, highs, dtype=np.float32)

    def legal_names(self, games: Array, row: int) -> list[str]:
        legal = games["legal_actions"][row, : games["legal_count"][row]]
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


def tables_in_words(setups: Sequence[Setup], version: int) -> str:
    """One game's tables that differ only in the number of players."""
    changes = {k: v for setup in setups for k, v in setup.changes.items() if k != "players"}
    counts = " and ".join(str(setup.players) for setup in setups)
    options = (f"{name}={json.dumps(value)}" for name, value in changes.items())
    return ", ".join([f"{setups[0].game.name}-v{version}", f"{counts} players", *options])
