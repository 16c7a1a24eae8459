"""A third game, made by the recipe in the manual with no edit to any shared file.

Each seat has a secret charm. On its turn it draws a card, glimpses an omen that means nothing, and
plays a card. After a dozen turns, whoever has played most cards of its own charm wins.
"""

from collections.abc import Sequence
from enum import IntEnum
from types import SimpleNamespace

import numpy as np

from twelve.agents import hooks
from twelve.agents.roster import ROSTERS, Roster, Search
from twelve.envs import positions
from twelve.envs.core import engine, hands
from twelve.envs.core.chance import begin_turn, roll
from twelve.envs.core.events import FIRST_OWN_EVENT, Event, note
from twelve.envs.core.game import Game, Option, Rulebook
from twelve.envs.core.sight import (
    EntityKind,
    Layout,
    Opponent,
    Relation,
    Sight,
    look_at_cards,
    look_at_opponent_cards,
    opponent_blocks,
    part,
)
from twelve.envs.core.state import NOBODY, State, Status, allow, left_of, pass_turn
from twelve.envs.jit.compiled import Array, compiled, implements
from twelve.envs.jit.fields import field, record_type
from twelve.envs.registry import register

KINDS, SEATS = ("sun", "moon", "star", "comet"), 3
Phase = IntEnum("Phase", ["START", "PLAY"], start=0)
DozenEvent = IntEnum("DozenEvent", ["OMEN"], start=FIRST_OWN_EVENT)  # has no account
Style = IntEnum("Style", ["RANDOM", "GREEDY"], start=0)


class DozenState(State):
    last_turn: int = field("i1")
    charms: Array = field("i1", SEATS)
    played: Array = field("i1", SEATS, len(KINDS))


class DozenSight(Sight):
    charm: Array = part("The observer's charm", "charm")  # a value for each of those entities
    opponents: Sequence[Opponent] = opponent_blocks()


STATE = record_type(DozenState, seats=SEATS, kinds=len(KINDS))
ENTITIES = {"charm": EntityKind(tuple(f"{kind}_charm" for kind in KINDS))}
RELATIONS = {"counts": Relation("charm", "card", np.eye(len(KINDS)))}
LAYOUT = Layout(DozenSight, Opponent, SEATS, len(KINDS), len(Phase), ENTITIES, RELATIONS)


@implements(engine.set_up, STATE)
def set_up(game):
    hands.deal_hands(game)
    resample_secrets(game, NOBODY)


@implements(engine.list_legal, STATE)
def list_legal(game):
    if game.phase == Phase.START:
        allow(game, 0, True)
    else:
        hands.allow_discards(game, 1)


@implements(engine.apply, STATE)
def apply(game, action):
    if game.phase == Phase.START:
        begin_turn(game)
        note(game, DozenEvent.OMEN, game.seat, roll(game, len(KINDS)), NOBODY)
        hands.draw(game, 1)
        game.phase = Phase.PLAY
        return
    hands.discard(game, game.seat, action - 1, Event.PLAY)
    game.played[game.seat, action - 1] += 1
    game.phase = Phase.START
    if game.turn >= game.last_turn:
        game.status = Status.TERMINATED
    else:
        pass_turn(game, 1)


@compiled
def charmed(game, seat):
    return int(game.played[seat, game.charms[seat]])


@implements(engine.progress, STATE)
@implements(hooks.outlook, STATE)
def progress(game, seat):
    return charmed(game, seat) / 12


@implements(engine.result, STATE)
def result(game, seat):
    for other in range(game.players):
        if charmed(game, other) > charmed(game, seat):
            return 0.0
    return 1.0


@implements(engine.look, STATE)
def look(game, seat, sight):
    look_at_cards(game, seat, sight)
    sight.charm[game.charms[seat]] = 1
    for places in range(1, game.players):
        look_at_opponent_cards(game, seat, left_of(game, seat, places), sight.opponents[places - 1])


@implements(engine.forget_secrets, STATE)
def forget_secrets(game, seat):
    """Nobody learns of another's charm."""


@implements(hooks.make_plausible, STATE)
def make_plausible(world, seat, priors):
    """Its search does not read the others' charms from their play."""


@implements(engine.resample_secrets, STATE)
def resample_secrets(game, viewer):
    for seat in range(game.players):
        if seat != viewer:
            game.charms[seat] = roll(game, len(KINDS))


@implements(hooks.rate, LAYOUT.dtype)
def rate(sight, players, style, action, uniform):
    return float(sight.charm[action - 1])


class Model(positions.Position):
    charms: positions.Names
    played: list[list[int]]


def dump(game):
    return {"charms": [KINDS[kind] for kind in game.charms], "played": game.played.tolist()}


def load(position, game, random):
    game.charms, game.played = positions.indices(position.charms, KINDS, "charm"), position.played


register(
    Game(
        name="dozen",
        title="A Dozen Turns",
        version=0,
        player_counts=range(2, SEATS + 1),
        default_players=2,
        is_zero_sum=False,
        has_scores=False,
        options={"turns": Option("last_turn", range(6, 100), 12)},
        check=lambda rules: None,
        hand_limit=2,
        copies=np.full(len(KINDS), 3),
        state=STATE,
        layout=LAYOUT,
        action_names=("pass", *(f"play:{kind}" for kind in KINDS)),
        kind_names=KINDS,
        phases=Phase,
        piles={"deck": "deck_size"},
        secrets={},
        events=DozenEvent,
        accounts={},
        view=lambda game, sight: {"charm": KINDS[sight.charm.argmax()]},
        words=SimpleNamespace(
            title=lambda name, times_played=None: name.title(),
            table=lambda scene: [f"Charm: {scene.view['charm']}"],
            choice=lambda action, scene: action.replace(":", " ").capitalize(),
        ),
        rulebook=lambda rules: Rulebook("Play the most cards of your charm.", [], {}),
        positions=lambda: positions.PositionFormat(Model, dump, load, lambda phase: 1),
    )
)
ROSTERS["dozen"] = Roster(Style, search=Search(simulations=50, turns=2))
