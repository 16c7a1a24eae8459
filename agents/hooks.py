"""The compiled functions that a game supplies, so that the built-in agents can play it.

These functions, called hooks, are only declarations. A game gives each one a body with
`@implements(hook, record_type)`. Scripted agents need `rate` alone, and every other hook says which
agent or network needs it.

A sight is one seat's observation, as a record of bytes. A world is a game record (the true state of
one game) in which everything that one seat cannot see has been filled in by guessing. `ismcts` is
the tree-search agent, and guided search tries a trained policy's best actions in many worlds. The
lookahead is the agent that simulates the rest of its own turn. The belief network predicts the
secrets (hidden cards) that each opponent holds.

A win reward is 1 for a win and 0 for a loss, and players who tie on points share the 1.
"""

from collections.abc import Sequence

from twelve.envs.core.sight import Sight
from twelve.envs.core.state import Rules, State
from twelve.envs.jit.compiled import Array, per_game
from twelve.envs.jit.fields import Record

# A style is one scripted way of playing. Every game numbers its first two like this.
RANDOM = 0
GREEDY = 1


@per_game
def rate(sight: Sight, players: int, style: int, action: int, uniform: float) -> float:
    """Return how much a scripted style likes a legal action. The highest rating is played.

    Args:
        sight: What the seat to move knows.
        players: The number of seats in the game.
        style: A member of the game's enum of styles, other than `RANDOM`.
        action: The action to rate.
        uniform: A random number in [0, 1), which is the same for every action of one decision.
    """
    raise NotImplementedError


@per_game
def describe(
    sight: Sight,
    rules: Rules,
    actions: Array,
    summary: Record,
    features: Sequence[Record],
    scratch: Record,
) -> None:
    """Write the inputs of the scorer, the network that rates each legal action of a decision.

    The last three arguments have the types that the game's `roster.Features` declares, and start
    as zeros.

    Args:
        sight: What the seat to move knows.
        rules: The game's options and player count.
        actions: The legal actions.
        summary: Receives the features of the decision as a whole.
        features: Receives the features of each of `actions`, in the same order.
        scratch: Room for intermediate results.
    """


@per_game
def outlook(world: State, seat: int) -> float:
    """Estimate the win reward that `seat` will get in an unfinished game. `ismcts` needs it."""
    raise NotImplementedError


@per_game
def make_plausible(world: State, seat: int, priors: Array) -> None:
    """Change a world's hidden cards to fit how the opponents have played.

    `ismcts` and guided search need it.

    Args:
        world: A world whose hidden cards were dealt uniformly. It is changed in place.
        seat: The searching seat. Whatever it knows must stay as it is.
        priors: A learned belief, of shape (opponents, secrets): the factor by which the odds that
            an opponent holds a secret exceed those of a uniform deal. `ismcts` has no learned
            belief, and passes an empty array.
    """


@per_game
def describe_secrets(
    sight: Sight, rules: Rules, opponent: int, features: Array, uniform: Array
) -> None:
    """Write the inputs from which the belief network judges which secrets an opponent holds.

    A secret is a kind of card in the game Labors, and in the game Brothers a Favorite (a brother
    whom a seat secretly backs).

    Args:
        sight: What the observing seat knows.
        rules: The game's options and player count.
        opponent: An index into `sight.opponents`, which starts on the observer's left.
        features: Receives a record for each secret, as the game's `roster.Secrets` declares it.
        uniform: Receives the probability that the opponent holds each secret if hidden cards are
            dealt uniformly. The network is not asked where this is 0 or 1, so the features may
            then be left unwritten.
    """


@per_game
def share_held(game: State, seat: int, holder: int, secret: int) -> tuple[int, int]:
    """Return whether a secret is truly held, which is the label for training the belief.

    Args:
        game: The game record, with all of its hidden cards.
        seat: The observing seat.
        holder: The seat that may hold the secret.
        secret: An index into the arrays of `describe_secrets`.

    Returns:
        The pair `(held, copies)`: `seat` cannot locate `copies` copies of the secret, and `holder`
        has `held` of them.
    """
    raise NotImplementedError


@per_game
def resample_from_sight(world: State, sight: Sight) -> None:
    """Fill in the game's own fields of a world, so that seat 0 has `sight`. Lookahead needs it.

    The hands, the deck and the discard pile are already in place.
    """


@per_game
def describe_ending(sight: Sight, before: Sight, rules: Rules, features: Record) -> None:
    """Write the inputs from which the lookahead's value network judges the end of a turn.

    The turn was simulated in a world. The features may use the cards that the seat drew or stole,
    because the lookahead averages over those by their probabilities. Any other hidden card that the
    seat saw during the simulation is an arbitrary guess, so the features must not depend on it.

    Args:
        sight: What the seat knows at the end of the simulated turn.
        before: What it knew at its last real decision, where the simulation began.
        rules: The game's options and player count.
        features: Receives the features that the game's `roster.Lookahead` declares.
    """
