"""A game as the page steps through it: for each point of view, frames of the table and a log."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

from twelve.agents.notes import Note, texts_in
from twelve.envs.aec import EVERYTHING, TwelveEnv
from twelve.envs.render import canvas, narration
from twelve.envs.render.briefing import rulebook_at
from twelve.envs.render.history import games_at
from twelve.envs.render.scene import Scene
from twelve.envs.render.tabletop import Tabletop, Tile, Zone
from twelve.page.endings import ending_of, laid_open
from twelve.page.opinions import Opinion
from twelve.page.recorded import Recorded

Json = dict[str, Any]
_SHOWN_ANYWAY = ("system", "prompt", "played")  # as the rules, the table and the move


class _Pieces:
    """Zones, tiles, rows and lists of choices. Most recur, so frames refer to them by number."""

    def __init__(self) -> None:
        self._numbers: dict[Hashable, int] = {}
        self.as_json: list[Any] = []

    def number(self, piece: Hashable) -> int:
        if (found := self._numbers.get(piece)) is None:
            described = self._described(piece)
            found = self._numbers[piece] = len(self.as_json)
            self.as_json.append(described)
        return found

    def _described(self, piece: Hashable) -> Any:
        if isinstance(piece, Tile):
            fields = piece._asdict() | {"rows": list(map(self.number, piece.rows))}
            return {key: value for key, value in fields.items() if value or value == 0}
        if isinstance(piece, Zone):
            tiles, inside = (list(map(self.number, part)) for part in (piece.tiles, piece.inside))
            return piece._asdict() | {"tiles": tiles, "inside": inside}
        return piece


class _View:
    """One point of view. `seat` is None for the one that sees everything."""

    def __init__(self, env: TwelveEnv, seat: int | None, pieces: _Pieces, is_played: bool) -> None:
        self.seat, self._env, self._pieces, self._is_played = seat, env, pieces, is_played
        self._chronicle = env.chronicle()
        self._narrator = narration.Narrator(self._chronicle, seat)
        self.frames: dict[int, Json] = {}  # by the number of actions before each
        self._log: list[str] = []
        # An entry of these two has the turn in which it came about, and the first frame after that.
        self._moments: list[Json] = []
        start = Scene(env.setup, games_at(env.setup, env.require_start()), seat, []).tabletop()
        self._standings = [{"turn": start.view["turn"], "frame": 0, "bySeat": start.standing()}]

    def take_note(self) -> Tabletop:
        """Add what has happened to the log, the key moments and the standings."""
        env, frame = self._env, len(self.frames)
        table = Scene(env.setup, env.games, self.seat, []).tabletop()
        when = {"turn": table.view["turn"], "frame": frame}
        for line in self._narrator.lines()[len(self._log) :]:
            if line.event in table.MOMENTS:
                turn = self._chronicle.seen_by(self.seat)[line.end - 1].turn
                when = {"turn": turn, "frame": frame}
                self._moments.append(when | {"text": line.text, "line": len(self._log)})
            self._log.append(line.text)
        if (standing := table.standing()) != self._standings[-1]["bySeat"]:
            earlier = [each["bySeat"] for each in self._standings]
            self._moments += [when | {"text": text} for text in table.turning_points(earlier)]
            self._standings.append(when | {"bySeat": standing})
        return table

    def add_frame(self) -> None:
        env, table = self._env, self.take_note()
        frame = {"turn": table.view["turn"], "news": table.news()}
        if env.is_over:
            (outcome,) = narration.outcome(env.setup, env.games)
            when = {"turn": frame["turn"], "frame": len(self.frames)}
            self._moments.append(when | {"text": outcome})
            self._log.append(outcome)
            if self._is_played:
                table = laid_open(env, self.seat).tabletop()
            frame["ending"] = ending_of(env, table, self._is_played)._asdict()
        else:
            choices = tuple((a, table.choice(a)) for a in env.setup.legal_names(env.games, 0))
            frame["choices"] = self._pieces.number(choices)
            frame |= {"seat": table.scene.seat, "question": table.question()}
        zones = list(map(self._pieces.number, table.zones()))
        self.frames[len(env.actions)] = frame | {"told": len(self._log), "zones": zones}

    def story(self) -> Json:
        """Up to the last frame. How far the game has gone on since then would tell who paused."""
        *_, last = self.frames.values()
        return {
            "log": self._log[: last["told"]],
            "moments": [each for each in self._moments if each["frame"] < len(self.frames)],
            "standings": [each for each in self._standings if each["frame"] < len(self.frames)],
        }


class Storyboard:
    """Follows a game as each of `viewers` sees it. One that `is_played` ends with every secret.

    A seat's frames are its own decisions and the end, since the others' pauses would show what they
    hold. Unless "all" is among the viewers, nothing in the result counts those pauses either.
    """

    def __init__(self, replay: Recorded, viewers: Iterable[str], is_played: bool = False) -> None:
        env, _ = next(replay.steps())
        self._env, self._pieces, self._is_played = env, _Pieces(), is_played
        self._table_type = env.setup.game.tabletop or Tabletop
        self._views = {
            name: _View(env, env.viewing_seat(name), self._pieces, is_played) for name in viewers
        }
        self._events_seen = 0
        self._look()
        self.follow(replay.actions)

    def follow(self, actions: Sequence[int]) -> None:
        """Catch up with all the game's actions so far."""
        for action in actions[len(self._env.actions) :]:
            self._env.step(action)
            self._look()

    def _look(self) -> None:
        env, game_events = self._env, self._env.chronicle().game_events
        is_key = any(h.event in self._table_type.MOMENTS for h in game_events[self._events_seen :])
        self._events_seen = len(game_events)
        for name, view in self._views.items():
            if env.is_over or name in (EVERYTHING, env.agent_selection):
                view.add_frame()
            elif is_key:  # by the seat's next decision, another may have undone it
                view.take_note()

    def to_json(
        self,
        agents: Sequence[str],
        figures: Mapping[int, Opinion],
        review: Mapping[int, Opinion],
        mistakes: Mapping[int, float | None],
        notes: Iterable[Note] = (),
    ) -> Json:
        """`figures` are the players' own opinions, and `review` another agent's, by decision."""
        setup = self._env.setup
        game, book, said = setup.game, rulebook_at(setup), _said(notes)
        return {
            "title": game.title,
            "table": str(setup),
            "goal": book.goal,
            "course": book.course,
            "meanings": {
                name: {"title": game.words.title(name), "text": text}
                for name, text in book.meanings.items()
            },
            "measure": self._table_type.MEASURE,
            "tones": canvas.TONES,
            "seats": [
                {"name": name, "agent": agents[seat] if agents else "", "pawn": canvas.PAWNS[seat]}
                for seat, name in enumerate(self._env.possible_agents)
            ],
            "isOver": self._env.is_over,
            "isPlayed": self._is_played,
            "pieces": self._pieces.as_json,
            "views": [
                {
                    "name": name,
                    "seat": view.seat,
                    **view.story(),
                    "frames": self._frames(view, figures, review, said),
                    "mistakes": _in_frames(view, mistakes),
                }
                for name, view in self._views.items()
                if view.frames
            ],
        }

    def _frames(
        self,
        view: _View,
        figures: Mapping[int, Opinion],
        review: Mapping[int, Opinion],
        said: Mapping[int, Json],
    ) -> list[Json]:
        frames = []
        names, actions = self._env.action_names, self._env.actions
        for number, (index, frame) in enumerate(view.frames.items()):
            frame = frame | {"step": index if EVERYTHING in self._views else number}
            if "choices" in frame:
                legal = [names.index(name) for name, _ in self._pieces.as_json[frame["choices"]]]
                frame |= said.get(index, {})  # a seat's view has no other seat's decisions
                if index < len(actions):
                    frame["taken"] = legal.index(actions[index])
                for key, opinions in (("figures", figures), ("review", review)):
                    if index in opinions:
                        action, odds, value, costs = opinions[index]
                        frame[key] = {"choice": legal.index(action), "odds": odds, "value": value}
                        frame[key]["costs"] = costs
            frames.append(frame)
        return frames


def _said(notes: Iterable[Note]) -> dict[int, Json]:
    """By decision, the texts that its agent noted, but for those that the page shows anyway."""
    said: dict[int, Json] = {}
    for note in notes:
        texts = [each for each in texts_in(note).items() if each[0] not in _SHOWN_ANYWAY]
        earlier = said.get(note["step"], {}).get("said", [])
        said[note["step"]] = {"said": earlier + texts, "isReplaced": bool(note.get("replaced"))}
    return said


def _in_frames(view: _View, mistakes: Mapping[int, float | None]) -> list[Json]:
    numbers = {index: number for number, index in enumerate(view.frames)}
    return [{"frame": numbers[i], "cost": cost} for i, cost in mistakes.items() if i in numbers]
