"""`Replay`, a game stored as its start and its actions, from which it can be played again exactly.

A replay is saved as a small JSON file. See docs/replays.md.
"""

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from twelve.agents.asking import Assessment
from twelve.agents.base import Agent, identity_of
from twelve.agents.notes import Note, new_note, notes_in
from twelve.agents.specs.loading import AgentLike, agent_for
from twelve.agents.specs.names import may_run_code
from twelve.envs import positions
from twelve.envs.aec import TwelveEnv
from twelve.envs.core import single
from twelve.envs.core.chance import checked_seed
from twelve.envs.core.state import NOBODY
from twelve.envs.jit.compiled import Array
from twelve.envs.options import Setup
from twelve.envs.render import narration
from twelve.envs.render.history import Chronicle, games_at, stored
from twelve.evaluation.results.deals import PlayedGames
from twelve.support.errors import TwelveError, whole_number
from twelve.support.files import read_json, user_path, write_new

if TYPE_CHECKING:
    from twelve.page.replay_page import ReplayPage

FORMAT = "twelve-replay"
FORMAT_VERSION = 1


@dataclass(frozen=True)
class Replay:
    """One game, finished or not, which can be saved, narrated, stepped through or shown as a page.

    Get one from `Replay.of`, `Replay.load` or `twelve.analysis.record_games`. Building one plays
    the game through, to check that every action is legal.

    Attributes:
        setup: The game, with its player count and options. Its `sees` goes by seat.
        start: The seed that dealt the game, or the position that it started from as a dict.
        actions: The actions of all seats, in order.
        agents: The name of the agent in each seat. It is empty if they are not known.
        identities: A digest of the code and weights of the agent in each seat, where it is known.
        assessments: The probabilities and value that an agent gave for a decision, by that
            decision's index in `actions`.
        agent_records: In a game saved by `twelve play`, further facts for checking the opponents
            when it is resumed, such as the addresses of their chat servers.
        notes: What the agents noted at their decisions, such as a chat model's answers.
        is_forfeited: Whether the seat to move after the last action then played an illegal one.
        focal_seat: In a game of a match or tournament, the seat of the agent that was measured.

    Raises:
        TwelveError: If an action is illegal, or the other fields do not fit the game.

    Example:
        >>> from twelve import analysis
        >>> replay = analysis.record_games("labors", "thief", "greedy", games=2)[0]
        >>> replay.save("game.json")
        >>> lines = twelve.Replay.load("game.json").narrate("player_0")
    """

    setup: Setup
    start: int | dict[str, Any]
    actions: Sequence[int]
    agents: Sequence[str] = ()
    identities: Sequence[str | None] = ()
    assessments: Mapping[int, Assessment] = field(default_factory=dict)
    agent_records: Mapping[str, Any] = field(default_factory=dict)
    notes: Sequence[Note] = field(default_factory=list)
    is_forfeited: bool = False
    focal_seat: int | None = None

    def __post_init__(self) -> None:
        players = self.setup.players
        if len(self.agents) not in (0, players) or len(self.identities) not in (0, players):
            raise TwelveError(f"a replay names one agent for each of the {players} seats")
        if self.focal_seat is not None:
            whole_number("focal_seat", self.focal_seat, 0, players - 1)
        unmatched_notes = {(note["step"], note["seat"]) for note in self.notes}
        for step, (env, _) in enumerate(self.steps()):
            if unmatched_notes:
                unmatched_notes.discard((step, env.seat_of(env.agent_selection)))
            if step in self.assessments:
                probabilities = self.assessments[step].probabilities
                if probabilities is not None and len(probabilities) != env.games["legal_count"][0]:
                    raise TwelveError(f"decision {step} has probabilities for other actions")
        if unmatched_notes:
            step, seat = next(iter(unmatched_notes))
            raise TwelveError(f"decision {step} has a note of seat {seat}, which did not make it")

    @classmethod
    def of(cls, env: Any, agents: Sequence[str | Agent] = ()) -> Self:
        """Return the game that an environment has played so far.

        Args:
            env: One of Twelve's PettingZoo or Gymnasium environments, which may be wrapped.
            agents: The agent in each seat, or a name for it.

        Returns:
            The replay, which does not change as `env` plays on.

        Raises:
            TwelveError: If `env` has not been reset, or `agents` is not one for each seat.
        """
        aec_env: TwelveEnv = getattr(env.unwrapped, "aec", env.unwrapped)
        setup = aec_env.setup
        return cls(
            setup=setup,
            start=stored(setup, aec_env.require_start()),
            actions=list(aec_env.actions),
            agents=[agent.name if isinstance(agent, Agent) else str(agent) for agent in agents],
            identities=[_identity_if_known(agent, setup) for agent in agents],
            notes=list(notes_in(aec_env.story)),
            is_forfeited=bool(aec_env.games["offender"][0] != NOBODY),
        )

    def _engine_start(self) -> int | bytes:
        """Return the start as the engine takes it: a seed, or the bytes of a game's state."""
        if isinstance(self.start, dict):
            return positions.load(self.setup, self.start, np.uint64(0)).tobytes()
        return int(checked_seed(self.start))

    def steps(self) -> Iterator[tuple[TwelveEnv, int | None]]:
        """Play the game again, one decision at a time.

        Yields:
            A PettingZoo environment, and the action that is taken next in it. After the last action
            the environment is yielded once more, with None. It is the same object each time, so
            clone it to keep a position.
        """
        env = TwelveEnv(self.setup.game.name, **self.setup.rule_options)
        env.begin(self._engine_start())
        for index, action in enumerate(self.actions):
            if env.is_over:
                raise TwelveError(
                    f"the game is over after {index} of the {len(self.actions)} actions"
                )
            yield env, action
            env.step(action)
        yield env, None

    def game_records(self) -> Array:
        """Return the engine's record of the true state before each action, and after the last."""
        games = self.setup.new_games(len(self.actions) + 1)
        first = games_at(self.setup, self._engine_start())
        single.settle(first)
        single.play_through(first, np.array(self.actions, np.int64), games)
        return games

    def env(self) -> TwelveEnv:
        """Return a new PettingZoo environment in which all the actions have been played."""
        *_, last_step = self.steps()
        env, _ = last_step
        return env

    def narrate(self, viewer: str = "all") -> list[str]:
        """Tell the game in words.

        Args:
            viewer: A seat such as "player_1" for only what it saw, or "all" for every secret.

        Returns:
            Lines of text, which name the players and then tell what happened.
        """
        seats = zip(narration.seat_names(len(self.agents)), self.agents, strict=True)
        introductions = [f"{seat} is {agent}." for seat, agent in seats]
        return [*introductions, *self.env().log(viewer)]

    def why_it_stops(self) -> list[str]:
        """Return a sentence if the actions stop before the game's end, and otherwise none."""
        env = self.env()
        if self.is_forfeited:
            return [f"{env.agent_selection} forfeits the game with an illegal action."]
        return [] if env.is_over else ["The record stops here, and the game is unfinished."]

    def page(
        self,
        viewer: str = "all",
        review: "AgentLike | None" = None,
        agents: Sequence[AgentLike] = (),
    ) -> "ReplayPage":
        """Return the game as a self-contained web page.

        Args:
            viewer: A seat such as "player_1" for a page that holds only what that seat knew, or
                "all" for every point of view.
            review: An agent that goes over the decisions and lists mistakes. It reviews the seat
                given as `viewer`. With "all", it reviews the human player if there was one, and
                otherwise every seat.
            agents: Agents that played in this game. They are asked again for any probabilities
                and values that the replay does not hold.

        Returns:
            The page. A notebook shows it, `save(path)` writes it, and its `notes` say which seats
            have no probabilities or values.

        Raises:
            TwelveError: If the game has over 50,000 decisions, or one of `agents` did not play.
        """
        from twelve.page.replay_page import ReplayPage

        return ReplayPage(self, viewer, review, agents)

    def _repr_html_(self) -> str:
        return self.page()._repr_html_()

    def events(self) -> list[dict[str, Any]]:
        """Return everything that happened in the game, secrets included.

        Returns:
            A dict for each event, with its `turn`, `seat`, `agent` and name (`event`). `subjects`
            names the cards or other pieces involved, and `subject` is the first of them. `other`
            is a seat that was stolen from or looked at, and `number` counts points or cards.
        """
        chronicle = Chronicle(self.setup, self._engine_start())
        chronicle.follow(self.actions)
        return [
            {
                "turn": event.turn,
                "seat": event.seat,
                "agent": self.agents[event.seat] if self.agents else None,
                "event": event.event,
                "subject": event.subjects[0] if event.subjects else None,
                "subjects": event.subjects,
                "other": event.other,
                "number": event.number,
            }
            for event in chronicle.game_events
        ]

    def to_json(self) -> dict[str, Any]:
        """Return the content of the replay's file as a dict, with its checksum."""
        game = self.setup.game
        document: dict[str, Any] = {
            "format": FORMAT,
            "version": FORMAT_VERSION,
            "game": game.name,
            "env_version": game.version,
            "options": self.setup.rule_options,
            "agents": list(self.agents),
        }
        if isinstance(self.start, dict):
            document["position"] = self.start
        else:
            document["seed"] = str(self.start)  # Many JSON readers round numbers above 2^53.
        document["actions"] = " ".join(game.action_names[action] for action in self.actions)
        optional = {
            "identities": list(self.identities) if any(self.identities) else None,
            "agent_records": dict(self.agent_records),
            **_assessments_to_json(self.assessments),
            "notes": list(self.notes),
            "is_forfeited": self.is_forfeited,
        }
        document |= {key: value for key, value in optional.items() if value}
        if self.focal_seat is not None:
            document["focal_seat"] = self.focal_seat
        return {**document, "checksum": _checksum(document)}

    def text(self) -> str:
        """Return the text of the replay's JSON file."""
        return json.dumps(self.to_json(), indent=1) + "\n"

    def save(self, path: str | Path) -> None:
        """Write the replay as a JSON file.

        Args:
            path: A file that does not exist yet.

        Raises:
            TwelveError: If the file exists. A replay never overwrites one.
        """
        write_new(user_path(path), self.text())

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Read a replay from a file.

        Args:
            path: A file written by `save`, `twelve evaluate --record` or `twelve play`.

        Returns:
            The replay.

        Raises:
            TwelveError: If the file is missing, edited, damaged or for another version of the
                game's rules.
        """
        document = read_json(user_path(path), FORMAT, FORMAT_VERSION)
        stored_checksum = document.pop("checksum", None)
        if stored_checksum != _checksum(document):
            raise TwelveError(f"{path} was edited or damaged: it does not match its checksum")
        try:
            return cls._from_json(document)
        except (KeyError, TypeError, AttributeError, ValueError) as error:
            reason = error if isinstance(error, TwelveError) else repr(error)
            raise TwelveError(f"{path} cannot be replayed: {reason}") from error

    @classmethod
    def _from_json(cls, document: dict[str, Any]) -> Self:
        setup = Setup(document["game"], **document["options"])
        setup.game.check_version(document["env_version"], "it")
        actions = positions.indices(document["actions"].split(), setup.game.action_names, "action")
        return cls(
            setup=setup,
            start=document["position"] if "position" in document else int(document["seed"]),
            actions=actions,
            agents=[str(name) for name in document["agents"]],
            identities=[identity and str(identity) for identity in document.get("identities", ())],
            assessments=_assessments_from_json(document),
            agent_records=dict(document.get("agent_records", {})),
            notes=[_note_from_json(entries) for entries in document.get("notes", ())],
            is_forfeited=bool(document.get("is_forfeited")),
            focal_seat=document.get("focal_seat"),
        )


def as_replay(source: Replay | str | Path) -> Replay:
    """Return a replay as it is, or load it from a file."""
    return source if isinstance(source, Replay) else Replay.load(source)


def replays_of(
    setup: Setup, played: PlayedGames, names: Sequence[str], identities: Sequence[str | None]
) -> Iterator[Replay]:
    """Yield a replay of each game of a match that was played with its actions recorded.

    `names` and `identities` list the agents in the order that they were given in. Each replay has
    them in the order that they sat in, and so it has the option `sees`.
    """
    agents_by_seat = played.seats.reshape(-1, setup.players).argsort(axis=1).tolist()
    for game, actions in enumerate(played.actions or ()):
        focal_seat = agents_by_seat[game].index(0)
        yield Replay(
            setup=setup.rotated(focal_seat),
            start=int(played.seeds.flat[game]),
            actions=list(actions),
            agents=[names[agent] for agent in agents_by_seat[game]],
            identities=[identities[agent] for agent in agents_by_seat[game]],
            assessments=played.assessments.get(game, {}),
            notes=played.notes.get(game, []),
            focal_seat=focal_seat,
        )


def _identity_if_known(agent: str | Agent, setup: Setup) -> str | None:
    """Return the identity of an agent, or of the built-in or trained agent that a name stands for.

    An identity is a digest of code and weights. A name may be a mere label, such as a person's
    name, so no module is imported for it.
    """
    if isinstance(agent, Agent):
        return identity_of(agent)
    try:
        return None if may_run_code(str(agent)) else identity_of(agent_for(agent, setup))
    except TwelveError:
        return None


def _assessments_to_json(assessments: Mapping[int, Assessment]) -> dict[str, Any]:
    probabilities = {}
    values = {}
    for step, assessment in assessments.items():
        if assessment.probabilities:
            probabilities[str(step)] = " ".join(map(str, assessment.probabilities))
        if assessment.value is not None:
            values[str(step)] = assessment.value
    return {"probabilities": probabilities, "values": values}


def _assessments_from_json(document: dict[str, Any]) -> dict[int, Assessment]:
    texts = document.get("probabilities", {})
    values = document.get("values", {})
    assessments = {}
    for step in {**texts, **values}:
        probabilities = [float(word) for word in texts[step].split()] if step in texts else None
        value = float(values[step]) if step in values else None
        assessments[int(step)] = Assessment(probabilities, value)
    return assessments


def _note_from_json(entries: dict[str, Any]) -> Note:
    step = int(entries.pop("step"))
    seat = int(entries.pop("seat"))
    return new_note(step, seat, entries)


def _checksum(document: dict[str, Any]) -> str:
    """Return a checksum against accidental edits, which could leave every action legal."""
    return hashlib.sha256(json.dumps(document, sort_keys=True).encode()).hexdigest()[:16]
