"""Twelve Labors of Hercules and Twelve Brothers, as environments for reinforcement learning.

Both are card games with hidden information. In Labors, players race for points by completing tasks,
of which the large ones are called Labors. In Brothers, each player secretly backs some of twelve
brothers, its Favorites, and tries to keep them alive.

Start with `env` (PettingZoo), `vec_env` (Stable-Baselines3) or `batch` (many games at once).
`agent` loads a player, `evaluate` measures one, and `train` trains one.

Importing this package registers the PettingZoo and Gymnasium ids. It imports neither torch nor a
plotting library.
"""

# ruff: noqa: E402
from twelve.support.interrupts import exit_on_interrupt_if_command

# This comes before the slow imports, so that Ctrl-C during them ends a command quietly.
exit_on_interrupt_if_command()

import importlib
from pathlib import Path
from typing import TYPE_CHECKING, Any

# In a clone, `twelve/envs` and its siblings are symbolic links to the top-level folders. Where Git
# checks links out as text files, as on Windows, look for those folders in the repository's root.
if Path(__file__).with_name("envs").is_file():
    __path__.append(str(Path(__file__).parents[1]))

from twelve.agents.asking import Choice
from twelve.agents.base import Agent
from twelve.agents.decisions import Decisions, Endings
from twelve.envs.aec import TwelveEnv
from twelve.envs.batch import Batch
from twelve.envs.entities import Entities
from twelve.envs.options import Setup
from twelve.envs.render.briefing import rules_in_words
from twelve.envs.rollout import Rollout
from twelve.envs.self_play import SelfPlay
from twelve.support.errors import IllegalAction, TwelveError

if TYPE_CHECKING:
    from twelve.agents.arena.seating import Opponents
    from twelve.agents.arena.vec_env import TwelveVecEnv
    from twelve.agents.specs.loading import AgentLike
    from twelve.evaluation.benchmark.report import Benchmark
    from twelve.evaluation.benchmark.running import run_benchmark
    from twelve.evaluation.datasets.writing import write_dataset
    from twelve.evaluation.hunting import fit_hunter
    from twelve.evaluation.matches import evaluate
    from twelve.evaluation.replays import Replay
    from twelve.evaluation.tournament.running import run_tournament
    from twelve.evaluation.tournament.standings import Standings
    from twelve.training.ablations import run_ablation
    from twelve.training.runs import load_config, train
    from twelve.training.seeds import train_seeds

__all__ = [
    "Agent",
    "Benchmark",
    "Choice",
    "Decisions",
    "Endings",
    "Entities",
    "IllegalAction",
    "Replay",
    "Rollout",
    "SelfPlay",
    "Standings",
    "TwelveError",
    "agent",
    "batch",
    "entities",
    "env",
    "evaluate",
    "fit_hunter",
    "load_config",
    "rules",
    "run_ablation",
    "run_benchmark",
    "run_tournament",
    "train",
    "train_seeds",
    "vec_env",
    "write_dataset",
]
__version__ = "0.3.0"
# The module of each name that is imported on first use, since it needs pandas, pyarrow or pydantic.
_LAZY_MODULES = {
    "Benchmark": "evaluation.benchmark.report",
    "Replay": "evaluation.replays",
    "Standings": "evaluation.tournament.standings",
    "evaluate": "evaluation.matches",
    "fit_hunter": "evaluation.hunting",
    "load_config": "training.runs",
    "run_ablation": "training.ablations",
    "run_benchmark": "evaluation.benchmark.running",
    "run_tournament": "evaluation.tournament.running",
    "train": "training.runs",
    "train_seeds": "training.seeds",
    "write_dataset": "evaluation.datasets.writing",
}

if not TYPE_CHECKING:  # A type checker that saw `__getattr__` would accept any misspelt name.

    def __getattr__(name: str) -> Any:
        if name not in _LAZY_MODULES:
            raise AttributeError(f"module 'twelve' has no attribute {name!r}")
        module = importlib.import_module(f"twelve.{_LAZY_MODULES[name]}")
        return getattr(module, name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_LAZY_MODULES})


def env(
    game: str,
    players: int | None = None,
    max_turns: int | None = None,
    reward: str = "win",
    render_mode: str | None = None,
    **options: Any,
) -> TwelveEnv:
    """Make a PettingZoo AEC environment, in which you play every seat, one decision at a time.

    The agents are "player_0", "player_1" and so on. An observation is a dict with a float32
    "observation", which has only what that agent knows, and an int8 "action_mask".

    Args:
        game: "labors" or "brothers".
        players: The number of players: 2 to 4 in Labors (by default 2), or 2 to 9 in Brothers
            (by default 4).
        max_turns: The number of single players' turns after which a game is truncated, with no
            winner. By default it is 1000 times `players`.
        reward: "win" pays only for the result, when the game ends. "shaped" adds a dense term for
            progress. In Labors, "margin" pays the final lead in points in place of the win.
        render_mode: "ansi" for text, "rgb_array" for pixels, or "human" for a window, which needs
            the `window` extra.
        **options: Any of the keyword arguments below. Of all the arguments, only `game` and
            `players` change the shape of an observation.

    Keyword Args:
        hand_limit: The number of cards that a player discards down to, from 2 to 15. By default it
            is 7 in Labors and 5 in Brothers.
        deck: The number of copies of each kind of card that you name, such as `{"save": 10}`. The
            other kinds keep their usual number.
        open_hands: Whether all hands and Favorites (the secret goals in Brothers) are shown to all.
            By default they are not.
        sees: What each seat is shown of the others: a list by seat, which is padded with "usual".
            "all" opens every hand and Favorite to that seat alone. "blind" hides from it what the
            others were seen to hold, attack and save. One value is a list of one. Where agents
            change seats, the list starts with the learner or the first agent.
        recall: How long observations show what a seat has learned of hidden cards. With True, the
            default, they show it for as long as it stays true. With False they never do, and with
            "once" they do only at the seat's next decision.
        on_illegal: With "raise", the default, an illegal action raises `IllegalAction` and changes
            nothing. With "terminate", it ends the game with a reward of -1 for the offender.
        labors: In Labors, how many of the large tasks, the Labors, are in play, from 1 to the
            default of 12.
        revealed_labors: In Labors, how many Labors show at a time, from 1 to the default of 4.
        mycenae: In Labors, the board space Mycenae grants a move to any empty space in place of the
            next roll. That move is "forced", the default, or "optional".
        brothers: In Brothers, how many brothers start alive, from 2 to the default of 12.
        favorites: In Brothers, how many Favorites each player has, from 1 to the default of 4.
        living_favorites: In Brothers, whether Favorites are dealt only from the brothers who start
            alive. By default they are dealt from all twelve. Use it whenever you lower `brothers`.
        fooled_again: In Brothers, who may play the card Fooled Again, which cancels the saving of
            an attacked brother: "anyone", the default, or only the "attacker".
        viewer: Whose knowledge `render` shows: an agent's name, or "all" for every secret. By
            default it is the seat to move.

    Returns:
        A `TwelveEnv`. Call its `reset` before anything else.

    Raises:
        TwelveError: If the game or an option is unknown, or the game cannot be played with it.

    Example:
        >>> env = twelve.env("brothers", players=3, hand_limit=4)
        >>> env.reset(seed=0)
        >>> for agent in env.agent_iter():
        ...     observation, reward, terminated, truncated, info = env.last()
        ...     if terminated or truncated:
        ...         env.step(None)
        ...     else:
        ...         env.step(env.action_space(agent).sample(observation["action_mask"]))
    """
    return TwelveEnv(
        game, render_mode, players=players, max_turns=max_turns, reward=reward, **options
    )


def batch(
    game: str, size: int = 1024, players: int | None = None, seed: int | None = None, **options: Any
) -> Batch:
    """Make many games that are stepped at once in compiled code, in which you play every seat.

    Each step plays one decision in every game, and a game that ends restarts by itself. This is the
    fastest API. `twelve.SelfPlay` turns its steps into each seat's own trajectories.

    Args:
        game: "labors" or "brothers".
        size: The number of games.
        players: The number of players: 2 to 4 in Labors (by default 2), or 2 to 9 in Brothers
            (by default 4).
        seed: A whole number in [0, 2**64) that decides all the games. By default it is random.
        **options: The keyword arguments below, and the game's options, which `twelve.env` explains:
            `max_turns`, `reward`, `hand_limit`, `deck`, `open_hands`, `sees`, `recall` and
            `on_illegal`; in Labors also `labors`, `revealed_labors` and `mycenae`; in Brothers also
            `brothers`, `favorites`, `living_favorites` and `fooled_again`.

    Keyword Args:
        threads: How many threads share a step, by default 1. The games are the same for any number.
        reuse_buffers: Whether each step overwrites the arrays of the one before, which is faster.
            By default it does not.
        record: Whether to collect the finished games in the batch's `recordings`, for replays. By
            default they are not kept.
        positions: A list of positions, as an env's `position()` returns them, from which the games
            start in turn.
        observation_dtype: "float32", the default, or "uint8" for unscaled counts. Multiply those by
            the batch's `observation_scales` to get exactly the floats.

    Returns:
        A `Batch`. Call its `reset` before anything else.

    Raises:
        TwelveError: If the game or an option is unknown, or the game cannot be played with it.

    Example:
        >>> games = twelve.batch("labors", size=64, seed=0, reward="shaped")
        >>> step = games.reset()
        >>> step = games.step(games.random_actions())
        >>> step.rewards.shape
        (64, 2)
    """
    return Batch(game, size, seed, players=players, **options)


def vec_env(
    game: str,
    num_envs: int = 256,
    players: int | None = None,
    opponents: "Opponents" = "greedy",
    seed: int | None = None,
    **options: Any,
) -> "TwelveVecEnv":
    """Make a Stable-Baselines3 `VecEnv` in which one learner plays against given opponents.

    The learner gets a random seat in each game, and the opponents move inside `step`. An
    observation is a flat vector. The masks are in `action_masks()`, where sb3-contrib's
    `MaskablePPO` finds them.

    Args:
        game: "labors" or "brothers".
        num_envs: The number of games that are played at once.
        players: The number of players: 2 to 4 in Labors (by default 2), or 2 to 9 in Brothers
            (by default 4).
        opponents: One agent for all the other seats, in any form that `twelve.agent` takes. Or a
            list of agents, which fills the seats from the learner's left. Or a mapping from agents
            to weights, from which one agent is drawn for each game.
        seed: A whole number in [0, 2**64) that decides all the games. By default it is random.
        **options: The keyword arguments below, and the game's options, which `twelve.env` explains:
            `max_turns`, `reward`, `hand_limit`, `deck`, `open_hands`, `sees`, `recall` and
            `on_illegal`; in Labors also `labors`, `revealed_labors` and `mycenae`; in Brothers also
            `brothers`, `favorites`, `living_favorites` and `fooled_again`.

    Keyword Args:
        render_mode: "ansi" for text, or "rgb_array" for pixels.
        viewer: Whose knowledge is rendered: a name such as "player_0", or "all" for every secret.
            By default it is the learner.
        positions: A list of positions, as an env's `position()` returns them, from which the games
            start in turn. The learner takes the seat to move.
        observation_dtype: "float32", the default, or "uint8" for unscaled counts. Multiply those by
            the env's `observation_scales` to get exactly the floats.

    Returns:
        The `VecEnv`. A finished game's info has "win", "opponent", "episode" and
        "terminal_observation", and in Labors "scores".

    Raises:
        TwelveError: If an opponent cannot be loaded, the game or an option is unknown, or the game
            cannot be played with that option.

    Example:
        >>> from sb3_contrib import MaskablePPO
        >>> env = twelve.vec_env("brothers", num_envs=16, opponents={"greedy": 3, "random": 1})
        >>> model = MaskablePPO("MlpPolicy", env, n_steps=64).learn(1024)
    """
    from twelve.agents.arena.vec_env import TwelveVecEnv

    return TwelveVecEnv(game, num_envs, opponents, seed, players=players, **options)


def agent(
    name: "AgentLike", game: str, players: int | None = None, seed: int | None = None
) -> Agent:
    """Load an agent that plays a game.

    Args:
        name: Any of the following.

            - A built-in agent's name, such as "random", "greedy", "hunter" or "champion". Options
              follow a colon, as in "ismcts:simulations=500".
            - The folder of a training run, or of one of its checkpoints.
            - "module:attribute" for your own code, "sb3:model.zip" for a saved `MaskablePPO`, or
              "chat:MODEL" for a chat model on a server.
            - A `twelve.Agent` or its class, a `MaskablePPO`, or a function that takes
              `(observation, action_mask)` and returns an action.
        game: "labors" or "brothers".
        players: The number of players that it must be able to play with. By default that is 2 in
            Labors and 4 in Brothers.
        seed: The seed of the agent's own random choices. By default it is random.

    Returns:
        An `Agent`. Its `act` takes an env or a batch, and chooses for the seat to move.

    Raises:
        TwelveError: If the agent cannot be loaded, or cannot play this game with so many players.

    Example:
        >>> player = twelve.agent("greedy", "labors", seed=0)
        >>> env = twelve.env("labors")
        >>> env.reset(seed=0)
        >>> env.step(player.act(env))
    """
    from twelve.agents.specs.loading import load_agent

    return load_agent(name, game, players, seed)


def entities(game: str, players: int | None = None, **options: Any) -> Entities:
    """Make a helper that splits flat observations into a table for each kind of entity.

    Entities are the kinds of card, the seats, and things that only one game has, such as the
    brothers or the board's spaces. With a row for each entity, a network can share its weights
    among them.

    Args:
        game: "labors" or "brothers".
        players: The number of players: 2 to 4 in Labors (by default 2), or 2 to 9 in Brothers
            (by default 4).
        **options: The game's options, which `twelve.env` explains: `max_turns`, `reward`,
            `hand_limit`, `deck`, `open_hands`, `sees`, `recall` and `on_illegal`; in Labors also
            `labors`, `revealed_labors` and `mycenae`; in Brothers also `brothers`, `favorites`,
            `living_favorites` and `fooled_again`.

    Returns:
        An `Entities`. Its `split` makes the tables, and its attributes name their rows and columns.

    Raises:
        TwelveError: If the game or an option is unknown, or the game cannot be played with it.

    Example:
        >>> entities = twelve.entities("labors", players=3)
        >>> step = twelve.batch("labors", size=8, players=3).reset()
        >>> entities.split(step.observation)["card"].shape  # (games, kinds of card, columns)
        (8, 15, 9)
        >>> entities.columns["card"][0]
        'hand'
    """
    return Entities(Setup(game, players=players, **options))


def rules(game: str, players: int | None = None, **options: Any) -> str:
    """Explain how a game is played under these options.

    Args:
        game: "labors" or "brothers".
        players: The number of players: 2 to 4 in Labors (by default 2), or 2 to 9 in Brothers
            (by default 4).
        **options: The game's options, which `twelve.env` explains: `max_turns`, `reward`,
            `hand_limit`, `deck`, `open_hands`, `sees`, `recall` and `on_illegal`; in Labors also
            `labors`, `revealed_labors` and `mycenae`; in Brothers also `brothers`, `favorites`,
            `living_favorites` and `fooled_again`.

    Returns:
        The rules as plain text, which a person or a language model can play from.

    Raises:
        TwelveError: If the game or an option is unknown, or the game cannot be played with it.

    Example:
        >>> print(twelve.rules("brothers", players=3, favorites=1))
    """
    return rules_in_words(Setup(game, players=players, **options))
