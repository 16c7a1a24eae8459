"""Games as small files that play again exactly. See docs/replays.md."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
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
from twelve.envs.options import Setup
from twelve.envs.render import narration
from twelve.envs.render.history import Chronicle, stored
from twelve.evaluation.results.deals import PlayedGames
from twelve.support.errors import TwelveError
from twelve.support.files import read_json, user_path, write_new

if TYPE_CHECKING:
    import pandas as pd

    from twelve.page.replay_page import ReplayPage

FORMAT, FORMAT_VERSION = "twelve-replay", 1


@dataclass(frozen=True)
class Replay:
    """A game, finished or not. Building one checks that every action is legal."""

    setup: Setup
    start: int | dict[str, Any]  # a seed or a whole position
    actions: Sequence[int]
    agents: Sequence[str] = ()  # by seat
    identities: Sequence[str | None] = ()  # by seat, where they are known
    assessments: Mapping[int, Assessment] = field(default_factory=dict)  # by index in `actions`
    # In a person's game, what `KnownAgents` keeps of the opponents besides their identities.
    agent_records: Mapping[str, Any] = field(default_factory=dict)
    notes: Sequence[Note] = field(default_factory=list)  # such as a chat model's transcript

    def __post_init__(self) -> None:
        if {len(self.agents), len(self.identities)} - {0, self.setup.players}:
            raise TwelveError(
                f"a replay names one agent for each of the {self.setup.players} seats"
            )
        unplaced = {(note["step"], note["seat"]) for note in self.notes}
        for index, (env, _) in enumerate(self.steps()):
            if unplaced:
                unplaced.discard((index, env.seat_of(env.agent_selection)))
            odds = self.assessments[index].probabilities if index in self.assessments else None
            if odds is not None and len(odds) != env.games["legal_count"][0]:
                raise TwelveError(f"decision {index} has probabilities for other actions")
        for step, seat in unplaced:
            raise TwelveError(f"decision {step} has a note of seat {seat}, which did not make it")

    @classmethod
    def of(cls, env: Any, agents: Sequence[str | Agent] = ()) -> Self:
        """The game so far in an AEC or Gymnasium env, with agents or their names by seat."""
        table: TwelveEnv = getattr(env.unwrapped, "aec", env.unwrapped)
        start = stored(table.setup, table.require_start())
        names = [each.name if isinstance(each, Agent) else str(each) for each in agents]
        identities = [_identity(each, table.setup) for each in agents]
        notes = list(notes_in(table.story))
        return cls(table.setup, start, list(table.actions), names, identities, notes=notes)

    def _start(self) -> int | bytes:
        if isinstance(self.start, dict):
            return positions.load(self.setup, self.start, np.uint64(0)).tobytes()
        return int(checked_seed(self.start))

    def steps(self) -> Iterator[tuple[TwelveEnv, int | None]]:
        """One env, standing before each action in turn, and at last with None."""
        env = TwelveEnv(self.setup.game.name, **self.setup.rule_options)
        env.begin(self._start())
        for index, action in enumerate(self.actions):
            if env.is_over:
                raise TwelveError(
                    f"the game is over after {index} of the {len(self.actions)} actions"
                )
            yield env, action
            env.step(action)
        yield env, None

    def env(self) -> TwelveEnv:
        """An environment standing where the replay stops."""
        *_, (env, _) = self.steps()
        return env

    def narrate(self, viewer: str = "all") -> list[str]:
        seats = zip(narration.seat_names(len(self.agents)), self.agents, strict=True)
        return [*(f"{seat} is {agent}." for seat, agent in seats), *self.env().log(viewer)]

    def page(
        self,
        viewer: str = "all",
        review: "AgentLike | None" = None,
        agents: Sequence[AgentLike] = (),
    ) -> "ReplayPage":
        """The game as a web page, which can be saved or shown in a notebook.

        With a seat as `viewer`, it holds that point of view and nothing else. `review` is an agent
        that goes over the decisions: the viewer's, else the person's if one played, else all.
        `agents` are some that played, for figures that the replay does not hold.
        """
        from twelve.page.replay_page import ReplayPage

        return ReplayPage(self, viewer, review, agents)

    def _repr_html_(self) -> str:
        return self.page()._repr_html_()

    def events(self) -> list[dict[str, Any]]:
        chronicle = Chronicle(self.setup, self._start())
        chronicle.follow(self.actions)
        return [
            {
                "turn": each.turn,
                "seat": each.seat,
                "agent": self.agents[each.seat] if self.agents else None,
                "event": each.event,
                "subject": each.subjects[0] if each.subjects else None,
                "subjects": each.subjects,
                "other": each.other,
                "number": each.number,
            }
            for each in chronicle.game_events
        ]

    def to_json(self) -> dict[str, Any]:
        game = self.setup.game
        document = {
            "format": FORMAT,
            "version": FORMAT_VERSION,
            "game": game.name,
            "env_version": game.version,
            "options": self.setup.rule_options,
            "agents": list(self.agents),
            # As text, since many JSON readers round numbers above 2^53.
            **(
                {"position": self.start}
                if isinstance(self.start, dict)
                else {"seed": str(self.start)}
            ),
            "actions": " ".join(game.action_names[action] for action in self.actions),
        }
        figures = self.assessments.items()
        optional = {
            "identities": list(self.identities) if any(self.identities) else None,
            "agent_records": dict(self.agent_records),
            "probabilities": {
                str(index): " ".join(map(str, odds)) for index, (odds, _) in figures if odds
            },
            "values": {str(index): value for index, (_, value) in figures if value is not None},
            "notes": list(self.notes),
        }
        document |= {key: value for key, value in optional.items() if value}
        return {**document, "checksum": _checksum(document)}

    def text(self) -> str:
        return json.dumps(self.to_json(), indent=1) + "\n"

    def save(self, path: str | Path) -> None:
        """Write a new file. An existing one is never overwritten."""
        write_new(user_path(path), self.text())

    @classmethod
    def load(cls, path: str | Path) -> Self:
        document = read_json(user_path(path), FORMAT, FORMAT_VERSION)
        if document.pop("checksum", None) != _checksum(document):
            raise TwelveError(f"{path} was edited or damaged: it does not match its checksum")
        try:
            setup = Setup(document["game"], **document["options"])
            setup.game.check_version(document["env_version"], "it")
            actions = positions.indices(
                document["actions"].split(), setup.game.action_names, "action"
            )
            start = document["position"] if "position" in document else int(document["seed"])
            names = [str(name) for name in document["agents"]]
            identities = [each and str(each) for each in document.get("identities", ())]
            return cls(
                setup,
                start,
                actions,
                names,
                identities,
                _assessments(document),
                dict(document.get("agent_records", {})),
                [
                    new_note(int(each.pop("step")), int(each.pop("seat")), each)
                    for each in document.get("notes", ())
                ],
            )
        except (KeyError, TypeError, AttributeError, ValueError) as error:
            reason = error if isinstance(error, TwelveError) else repr(error)
            raise TwelveError(f"{path} cannot be replayed: {reason}") from error


def replays_of(
    setup: Setup, played: PlayedGames, names: Sequence[str], identities: Sequence[str | None]
) -> Iterator[Replay]:
    """The recorded games of a lineup, whose agents are given by place."""
    by_seat = played.seats.reshape(-1, setup.players).argsort(axis=1).tolist()
    for game, actions in enumerate(played.actions or ()):
        seated = [[each[place] for place in by_seat[game]] for each in (names, identities)]
        seed, figures = int(played.seeds.flat[game]), played.assessments.get(game, {})
        notes = played.notes.get(game, [])
        yield Replay(setup, seed, list(actions), *seated, figures, notes=notes)  # type: ignore[arg-type, call-arg, misc]


def _identity(agent: str | Agent, setup: Setup) -> str | None:
    """A name may be any label, such as a person's, and is no reason to run code."""
    if isinstance(agent, Agent):
        return identity_of(agent)
    with suppress(TwelveError):
        return None if may_run_code(str(agent)) else identity_of(agent_for(agent, setup))
    return None


def _assessments(document: dict[str, Any]) -> dict[int, Assessment]:
    odds, values = document.get("probabilities", {}), document.get("values", {})
    return {
        int(index): Assessment(
            [*map(float, odds[index].split())] if index in odds else None,
            float(values[index]) if index in values else None,
        )
        for index in {**odds, **values}
    }


def _checksum(document: dict[str, Any]) -> str:
    """Against accidents. An edit may leave every action legal and still tell another game."""
    return hashlib.sha256(json.dumps(document, sort_keys=True).encode()).hexdigest()[:16]


def events_frame(replays: Iterable[Replay | str | Path]) -> "pd.DataFrame":
    """One row for each event of each game, secrets included. `win` is that seat's final reward."""
    import pandas as pd

    rows = []
    for index, source in enumerate(replays):
        replay = source if isinstance(source, Replay) else Replay.load(source)
        wins = single.final_rewards(replay.env().games)
        rows += [{"game": index, **event, "win": wins[event["seat"]]} for event in replay.events()]
    if not rows:
        raise TwelveError("there are no games to load")
    return pd.DataFrame(rows).astype({"other": "Int64", "number": "Int64"})
