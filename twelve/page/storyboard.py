"""A game as the page steps through it: for each point of view, frames of the table and a log."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

from twelve.envs.aec import EVERYTHING, TwelveEnv
from twelve.envs.render import canvas, narration
from twelve.envs.render.briefing import rulebook_at
from twelve.envs.render.scene import Scene
from twelve.envs.render.tabletop import Standing, Tabletop, Tile, Zone
from twelve.page.opinions import Opinion
from twelve.page.recorded import Recorded

Json = dict[str, Any]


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

    def __init__(self, env: TwelveEnv, seat: int | None, pieces: _Pieces) -> None:
        self.seat, self._pieces = seat, pieces
        self._narrator = narration.Narrator(env.chronicle(), seat)
        self._standing: Standing | None = None
        self.frames: dict[int, Json] = {}  # by the number of actions before each
        self.log: list[str] = []
        self.moments: list[Json] = []

    def add_frame(self, env: TwelveEnv) -> None:
        env.chronicle()  # brings the narrator's events up to date
        scene = Scene(env.setup, env.games, self.seat, [])
        table = scene.tabletop()
        self._tell(table, narration.outcome(env.setup, env.games))
        frame = self.frames[len(env.actions)] = {
            "turn": scene.view["turn"],
            "told": len(self.log),
            "zones": list(map(self._pieces.number, table.zones())),
            "news": table.news(),
            "standing": self._standing,
        }
        if not env.is_over:
            legal, words = env.setup.legal_names(env.games, 0), scene.game.words
            choices = tuple((name, words.choice(name, scene)) for name in legal)
            frame.update(seat=scene.seat, choices=self._pieces.number(choices))

    def _tell(self, table: Tabletop, outcome: list[str]) -> None:
        """Add to the log and the key moments what has happened since the last frame."""
        frame = len(self.frames)
        for line in self._narrator.lines()[len(self.log) :]:
            if line.event in table.MOMENTS:
                self.moments.append({"frame": frame, "text": line.text, "line": len(self.log)})
            self.log.append(line.text)
        turns = table.turning_points(self._standing) if self._standing else []
        self.moments += [{"frame": frame, "text": text} for text in turns + outcome]
        self.log += outcome
        self._standing = table.standing()


class Storyboard:
    """Follows a game as each of `viewers` sees it.

    A seat's frames are its own decisions and the end, since the others' pauses would show what they
    hold. Unless "all" is among the viewers, nothing in the result counts those pauses either.
    """

    def __init__(self, replay: Recorded, viewers: Iterable[str]) -> None:
        env, _ = next(replay.steps())
        self._env, self._pieces = env, _Pieces()
        self._views = {name: _View(env, env.viewing_seat(name), self._pieces) for name in viewers}
        self._add_frames()
        self.follow(replay.actions)

    def follow(self, actions: Sequence[int]) -> None:
        """Catch up with all the game's actions so far."""
        for action in actions[len(self._env.actions) :]:
            self._env.step(action)
            self._add_frames()

    def _add_frames(self) -> None:
        env = self._env
        for name, view in self._views.items():
            if env.is_over or name in (EVERYTHING, env.agent_selection):
                view.add_frame(env)

    def to_json(
        self,
        agents: Sequence[str],
        figures: Mapping[int, Opinion],
        review: Mapping[int, Opinion],
    ) -> Json:
        """`figures` are the players' own opinions, and `review` another agent's, by decision."""
        setup = self._env.setup
        game, book = setup.game, rulebook_at(setup)
        return {
            "title": game.title,
            "table": str(setup),
            "goal": book.goal,
            "course": book.course,
            "meanings": {
                name: {"title": game.words.title(name), "text": text}
                for name, text in book.meanings.items()
            },
            "measure": (game.tabletop or Tabletop).MEASURE,
            "tones": canvas.TONES,
            "seats": [
                {"name": name, "agent": agents[seat] if agents else "", "pawn": canvas.PAWNS[seat]}
                for seat, name in enumerate(self._env.possible_agents)
            ],
            "isOver": self._env.is_over,
            "pieces": self._pieces.as_json,
            "views": [
                {
                    "name": name,
                    "seat": view.seat,
                    "log": view.log,
                    "moments": view.moments,
                    "frames": self._frames(view, figures, review),
                }
                for name, view in self._views.items()
                if view.frames
            ],
        }

    def _frames(
        self, view: _View, figures: Mapping[int, Opinion], review: Mapping[int, Opinion]
    ) -> list[Json]:
        frames = []
        names, actions = self._env.action_names, self._env.actions
        for number, (index, frame) in enumerate(view.frames.items()):
            frame = frame | {"step": index if EVERYTHING in self._views else number}
            if "choices" in frame:
                legal = [names.index(name) for name, _ in self._pieces.as_json[frame["choices"]]]
                if index < len(actions):
                    frame["taken"] = legal.index(actions[index])
                for key, opinions in (("figures", figures), ("review", review)):
                    if index in opinions:
                        action, odds, value = opinions[index]
                        frame[key] = {"choice": legal.index(action), "odds": odds, "value": value}
            frames.append(frame)
        return frames
