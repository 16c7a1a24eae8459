"""`Setup`: a game with its player count and options, checked. Every API is built from one.

A game record is the NumPy record of one game's true state. Compiled code reads the options from it,
so changing an option needs no recompiling. "Printed" refers to the rules of the published card
game.
"""

import json
from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import DTypeLike

from twelve.envs.core.game import Option
from twelve.envs.core.hands import STARTING_HAND
from twelve.envs.core.knowledge import TALLY_BITS
from twelve.envs.core.state import MAX_DECK, OFFER_SIZE, OVERDRAW, Rules, Sees
from twelve.envs.jit.compiled import Array
from twelve.envs.jit.records import from_bytes
from twelve.envs.jit.words import carriers_of
from twelve.envs.registry import game_named
from twelve.support.errors import IllegalAction, TwelveError, unknown, whole_number

TURNS_PER_PLAYER = 1000  # The default `max_turns` is this times the number of players.
MAX_TURNS = 10**9
MAX_BATCH = 10**7
MAX_HAND_LIMIT = 15
SEES_NAMES = tuple(sees.name.lower() for sees in Sees)


class Setup:
    """A game with its player count and options. It cannot be changed once it is made.

    Args:
        game: The game's name.
        **options: The options that `twelve.env` lists. None stands for an option's default.

    Attributes:
        game: The game's description.
        players: The number of players. `max_turns`, `open_hands`, `recall`, `hand_limit`, `reward`
            and `on_illegal` likewise hold the options of those names.
        sees: For each seat, "usual", "blind" or "all". With `open_hands`, every seat has "all".
            Where agents change seats, the list starts with the focal agent, which is the learner
            or the first agent of a match. `rotated` then gives the setup of one game.
        is_symmetric: Whether all seats have the same `sees`.
        rules: The value of every option that affects how a game goes, which is all but `reward` and
            `on_illegal`. Its "deck" has only the kinds of card whose number is not as printed.
        changes: Those of `rules` that differ from their defaults.
        copies: How many cards of each kind the deck has.
        shaping: The weight of the reward's dense term: 1 with `reward="shaped"`, and otherwise 0.
        blank: An array of one game record that holds only the options. Every new game starts as a
            copy of it.
        scales: The factor by which each stored byte is multiplied in a float32 observation.
        carriers: The same scales, encoded by `carriers_of` as the bit patterns that compiled code
            takes.
        observation_size: The length of an observation.
        action_count: The number of actions.

    Raises:
        TwelveError: If the game or an option is unknown, a value is out of range, or the game
            cannot be played under these options.
    """

    def __init__(self, game: str, /, **options: Any) -> None:
        self.game = game_named(game)
        chosen = {name: value for name, value in options.items() if value is not None}
        players_option = Option("players", self.game.player_counts, self.game.default_players)
        self.players: int = players_option.checked("players", chosen)
        declared = {"players": players_option, **self._other_rule_options()}
        allowed_names = [*declared, "deck", "sees", "reward", "on_illegal"]
        for name in options:
            if name not in allowed_names:
                raise unknown(f"option for {game}:", name, allowed_names)

        self.rules = {name: option.checked(name, chosen) for name, option in declared.items()}
        self.max_turns: int = self.rules["max_turns"]
        self.open_hands: bool = self.rules["open_hands"]
        self.recall: bool | str = self.rules["recall"]
        self.hand_limit: int = self.rules["hand_limit"]
        self.blank = self.new_games(1)
        for name, option in declared.items():
            if option.field:
                self.blank[option.field] = option.stored(self.rules[name])
        self._set_deck(chosen.get("deck", {}))
        self._set_sees(chosen.get("sees", "usual"))
        self.game.check(self.blank[0])
        defaults = {name: option.default for name, option in declared.items()}
        defaults["deck"] = {}
        defaults["sees"] = ["usual"]
        self.changes = {
            name: value for name, value in self.rules.items() if value != defaults[name]
        }

        # These two options have no field of their own in the game record.
        rewards = ("win", "shaped", "margin") if self.game.has_scores else ("win", "shaped")
        reward_option = Option(field="", values=rewards, default="win")
        on_illegal_option = Option(field="", values=("raise", "terminate"), default="raise")
        self.reward: str = reward_option.checked("reward", chosen)
        self.on_illegal: str = on_illegal_option.checked("on_illegal", chosen)
        self.shaping = float(self.reward == "shaped")
        self.blank["pays_margin"] = self.reward == "margin"

        self.scales = self.game.layout.scales(self.players)
        self.carriers = carriers_of(self.scales)
        self.observation_size = len(self.scales)
        self.action_count = len(self.game.action_names)
        self._is_frozen = True

    def _other_rule_options(self) -> dict[str, Option]:
        """Return the options, other than `players`, that each take one of some fixed values."""
        turn_limits = range(1, MAX_TURNS + 1)
        hand_limits = range(STARTING_HAND, MAX_HAND_LIMIT + 1)
        return {
            "max_turns": Option("max_turns", turn_limits, TURNS_PER_PLAYER * self.players),
            **self.game.options,
            "open_hands": Option("", (False, True), False),  # It is stored in the field `sees`.
            "recall": Option("recall", (False, True, "once"), True),  # In the order of `Recall`.
            "hand_limit": Option("hand_limit", hand_limits, self.game.hand_limit),
        }

    def _set_deck(self, deck: object) -> None:
        """Check the option `deck`, and store it in `copies`, `rules` and the blank game record."""
        if not isinstance(deck, Mapping):
            raise TwelveError(f"deck must map kinds of card to their copies, not {deck!r}")
        printed = dict(zip(self.game.kind_names, self.game.copies.tolist(), strict=True))
        counts = printed.copy()
        for kind, count in deck.items():
            if kind not in counts:
                raise unknown("kind of card in deck:", kind, self.game.kind_names)
            counts[kind] = whole_number(f"deck.{kind}", count, 0, MAX_DECK)
        self.copies = np.array(list(counts.values()))
        self.rules["deck"] = {
            kind: count for kind, count in counts.items() if count != printed[kind]
        }

        total = self.copies.sum()
        needed = self.players * self.hand_limit + OFFER_SIZE
        if total > MAX_DECK:
            raise TwelveError(f"the deck has {total} cards, and at most {MAX_DECK} can be stored")
        if total < needed:
            raise TwelveError(
                f"the deck has {total} cards, too few to deal: {self.players} full hands of "
                f"{self.hand_limit} and a draw of {OFFER_SIZE} need {needed}"
            )

        # What a seat knows of a hand is a count for each kind, all packed into one integer.
        widths = np.array([count.bit_length() for count in counts.values()])
        if widths.sum() > TALLY_BITS:  # This cannot happen with 18 kinds or fewer.
            raise TwelveError(
                f"the deck has too many kinds of card: a count of each takes {widths.sum()} bits "
                f"in all, and at most {TALLY_BITS} can be stored; use fewer kinds or copies"
            )
        blank: Rules = self.blank[0]
        blank.copies[:] = self.copies
        blank.tally_masks[:] = 2**widths - 1
        blank.tally_starts[:] = widths.cumsum() - widths

    def _set_sees(self, sees: object) -> None:
        """Check the option `sees`, and store it in `sees`, `rules` and the blank game record."""
        names = [name.strip() for name in sees.split(",")] if isinstance(sees, str) else sees
        if not isinstance(names, list | tuple):
            raise TwelveError(
                f'sees must be "usual", "blind", "all" or a list of them, not {sees!r}'
            )
        for name in names:
            if not isinstance(name, str) or name not in SEES_NAMES:
                raise unknown("sees", name, SEES_NAMES)
        if len(names) > self.players:
            raise TwelveError(f"sees has {len(names)} entries for {self.players} players")
        by_seat = [*map(str, names), *["usual"] * (self.players - len(names))]

        # Equal options must be stored alike, so the padding is left out.
        shortest = by_seat.copy()
        while len(shortest) > 1 and shortest[-1] == "usual":
            shortest.pop()
        self.rules["sees"] = shortest

        if self.open_hands:
            if shortest != ["usual"]:
                raise TwelveError("open_hands lets every seat see all, so it cannot go with sees")
            by_seat = ["all"] * self.players
        self.sees: tuple[str, ...] = tuple(by_seat)
        self.is_symmetric: bool = len(set(by_seat)) == 1
        self.blank["sees"][0, : self.players] = [SEES_NAMES.index(name) for name in by_seat]

    def _with_sees(self, sees: Sequence[str]) -> "Setup":
        return Setup(self.game.name, **self.options | {"sees": sees})

    @cached_property
    def _rotations(self) -> list["Setup"]:
        """The result of `rotated` for each seat. They are kept, since a setup is slow to make."""
        seats = range(1, self.players)
        return [self, *(self._with_sees(self.sees[-seat:] + self.sees[:-seat]) for seat in seats)]

    def rotated(self, focal_seat: int) -> "Setup":
        """Return the setup of a game in which the focal agent has this seat.

        Args:
            focal_seat: The seat that gets the first entry of `sees`. The other entries follow on
                its left. A negative number undoes the rotation to that seat.

        Returns:
            A setup whose `sees` goes by seat. It is this very one if all seats see alike.
        """
        return self if self.is_symmetric else self._rotations[focal_seat]

    @cached_property
    def for_self_play(self) -> "Setup":
        """The setup of a game in which the focal agent has every seat, and sees alike in each."""
        return self if self.is_symmetric else self._with_sees(self.sees[:1] * self.players)

    def rotate_games(self, games: Array, rows: Array, focal_seats: Array) -> None:
        """Give newly dealt games their focal seat, and the `sees` that `rotated` would give them.

        Args:
            games: The game records, which are changed in place.
            rows: The indices of the games to change.
            focal_seats: The focal agent's seat in each of `games`.
        """
        games["focal_seat"][rows] = focal_seats[rows]
        if not self.is_symmetric:
            places = (np.arange(self.players) - focal_seats[rows, None]) % self.players
            games["sees"][rows, : self.players] = self.blank["sees"][0, places]

    def blanks_by_focal_seat(self) -> Array:
        """Return a copy of `blank` for each seat that the focal agent may have, to deal from."""
        seats = np.arange(self.players)
        blanks = self.new_games(self.players)
        blanks[:] = self.blank
        self.rotate_games(blanks, seats, seats)
        return blanks

    @property
    def rule_options(self) -> dict[str, Any]:
        """The options that affect how a game goes, as files store them.

        Apart from a fixed few, an option is left out when it has its default. So adding a new
        option to the package changes no stored file.
        """
        # Each game has an option named after itself, which sets the game's length: "labors" is the
        # number of quests to complete, and "brothers" the number of characters alive at the start.
        always_stored = ("players", "max_turns", self.game.name, "open_hands", "recall")
        options = {name: self.rules[name] for name in always_stored if name in self.rules}
        return options | self.changes

    @property
    def options(self) -> dict[str, Any]:
        """Every option with its value, from which an equal `Setup` can be made."""
        return {**self.rules, "reward": self.reward, "on_illegal": self.on_illegal}

    @property
    def description(self) -> dict[str, Any]:
        """The game, its version, the players and the options, as a result's JSON records them."""
        return {
            "game": self.game.name,
            "env_version": self.game.version,
            "players": self.players,
            "options": self.rule_options,
        }

    def __str__(self) -> str:
        """Name the game, the number of players and each option that is not at its default."""
        return tables_in_words([self], self.game.version)

    def __setattr__(self, name: str, value: object) -> None:
        if "_is_frozen" in vars(self):
            raise TwelveError(f"{name} is fixed once a game is set up; make another to change it")
        super().__setattr__(name, value)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle only the game's name and the options."""
        return partial(Setup, self.game.name, **self.options), ()

    def new_games(self, size: int) -> Array:
        """Return an array of `size` game records that are all zeros."""
        return np.zeros(size, self.game.state)

    def new_sight(self) -> Array:
        """Return an array of one zeroed sight: an observation as a record of unscaled bytes."""
        return from_bytes(self.game.layout.dtype.itemsize, self.game.layout.dtype)

    def copy_of(self, games: Array, rows: Array | None = None) -> Array:
        """Copy an array of game records, or some `rows` of it, far faster than NumPy does."""
        if rows is not None:
            games = games.view(f"V{games.itemsize}")[rows]
        return from_bytes(games.tobytes(), self.game.state)

    def observation_space(self, dtype: DTypeLike = np.float32) -> spaces.Box:
        """Return the space of one observation of type `dtype`, which is float32 or uint8.

        Its bounds are those of the printed game, unless the options need wider ones. They are never
        narrowed to fit the options, because Stable-Baselines3 loads a model only into an env with
        the same space that the model was trained on.
        """
        highs = self.game.layout.highs(
            self.players,
            hand=max(self.game.hand_limit, self.hand_limit) + OVERDRAW,
            cards=max(self.game.copies.sum(), self.copies.sum()),
            copies=max(self.game.copies.max(), self.copies.max()),
        )
        if np.dtype(dtype) == np.uint8:
            return spaces.Box(0, (highs / self.scales).astype(np.uint8), dtype=np.uint8)
        return spaces.Box(0, highs, dtype=np.float32)

    def legal_names(self, games: Array, row: int) -> list[str]:
        """Return the names of the legal actions in `games[row]`."""
        legal = games["legal_actions"][row, : games["legal_count"][row]]
        return [self.game.action_names[action] for action in legal]

    def illegal(self, action: object, games: Array, row: int = 0, where: str = "") -> IllegalAction:
        """Return the error for an illegal action, whose message lists the legal ones.

        Args:
            action: The action that was tried, or a text that describes it.
            games: The game records.
            row: The index of the game in which it was tried.
            where: A prefix for the message, such as "game 5: ".
        """
        names = self.game.action_names
        if isinstance(action, int | np.integer):
            meaning = names[action] if 0 <= action < len(names) else "out of range"
            action = f"{action} ({meaning})"
        legal = ", ".join(f"{names.index(name)} ({name})" for name in self.legal_names(games, row))
        return IllegalAction(
            f"{where}action {action} is illegal for player_{games['seat'][row]} on turn "
            f"{games['turn'][row]}; the legal actions are {legal}"
        )


def tables_in_words(setups: Sequence[Setup], version: int) -> str:
    """Describe setups that differ only in their number of players, in one line.

    An example is "labors-v0, 2 and 3 players, hand_limit=5", where 0 is the env `version`.
    """
    changes: dict[str, Any] = {}
    for setup in setups:
        changes |= setup.changes
    changes.pop("players", None)
    player_counts = " and ".join(str(setup.players) for setup in setups)
    options = [f"{name}={json.dumps(value)}" for name, value in changes.items()]
    return ", ".join([f"{setups[0].game.name}-v{version}", f"{player_counts} players", *options])
