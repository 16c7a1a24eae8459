"""Turns a game into the JSON that the web page steps through.

The page has one view for each seat, and one that shows everything. A view has a log of events and
a list of frames. A frame is the tabletop (the picture of the game) at one decision or at the end. A
decision's step is the number of actions that came before it.
"""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

from twelve.agents.notes import Note, texts_in
from twelve.agents.review.win_chance import untrained_options_notice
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
# These parts of a chat model's notes only repeat the rules, the position and the move.
_REDUNDANT_NOTES = ("system", "prompt", "played")


class Storyboard:
    """Follows a game, and builds the frames and the log of each view.

    A seat's view has frames only at its own decisions and at the end. A forced move is played
    automatically and is not a decision. So the mere fact that another seat had a decision would
    hint at its cards. Unless "all" is among the viewers, the JSON does not even tell how many
    decisions the others made.

    Args:
        replay: The game so far.
        viewers: The views to build, each a seat such as "player_0", or "all".
        is_played: Whether a person is playing the game, rather than watching a replay. The frame
            at the end of the game then shows all secrets.
    """

    def __init__(self, replay: Recorded, viewers: Iterable[str], is_played: bool = False) -> None:
        env, _ = next(replay.steps())
        self._env = env
        self._is_played = is_played
        self._pieces = _Pieces()
        self._tabletop_class = env.setup.game.tabletop or Tabletop
        self._views = {
            name: _View(env, env.viewing_seat(name), self._pieces, is_played) for name in viewers
        }
        self._events_seen = 0
        self._update_views()
        self.follow(replay.actions)

    def follow(self, actions: Sequence[int]) -> None:
        """Catch up with the game, given all its actions so far."""
        for action in actions[len(self._env.actions) :]:
            self._env.step(action)
            self._update_views()

    def _update_views(self) -> None:
        env = self._env
        game_events = env.chronicle().game_events
        new_events = game_events[self._events_seen :]
        self._events_seen = len(game_events)
        is_key_moment = any(event.event in self._tabletop_class.MOMENTS for event in new_events)
        for name, view in self._views.items():
            if env.is_over or name in (EVERYTHING, env.agent_selection):
                view.add_frame()
            elif is_key_moment and env.setup.sees[env.seat_of(name)] != "blind":
                # Record the event (such as a death) and its effect on the standings now, since
                # another move may undo that effect before this seat's next frame. A blind seat is
                # not shown the others' moves. It is skipped, since knowing in whose turn a death
                # happened would tell it who attacked.
                view.update_history()

    def to_json(
        self,
        agents: Sequence[str],
        figures: Mapping[int, Opinion],
        review: Mapping[int, Opinion],
        mistakes: Mapping[int, float],
        notes: Iterable[Note] = (),
        chances: Mapping[int, float] = {},
    ) -> Json:
        """Return all that the page's scripts need to show the game.

        Args:
            agents: The name to show for each seat, or no names.
            figures: The probabilities and values of the agents that played, by step.
            review: The opinions of the agent that reviews or gives hints, by step.
            mistakes: The cost of each mistake that the reviewer found, by step.
            notes: What the agents noted, such as a chat model's answers.
            chances: The deciding seat's chance of winning at its decisions, by step.
        """
        setup = self._env.setup
        rulebook = rulebook_at(setup)
        remarks = _remarks_by_step(notes)
        return {
            "title": setup.game.title,
            "table": str(setup),
            "goal": rulebook.goal,
            "course": rulebook.course,
            "meanings": {
                name: {"title": setup.game.words.title(name), "text": text}
                for name, text in rulebook.meanings.items()
            },
            "measure": self._tabletop_class.MEASURE,
            "chanceNotice": untrained_options_notice(setup),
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
                    **view.history_json(),
                    "frames": self._frames_json(view, figures, review, remarks, chances),
                    "mistakes": view.mistakes_json(mistakes),
                }
                for name, view in self._views.items()
                if view.frames
            ],
        }

    def _frames_json(
        self,
        view: "_View",
        figures: Mapping[int, Opinion],
        review: Mapping[int, Opinion],
        remarks: Mapping[int, Json],
        chances: Mapping[int, float],
    ) -> list[Json]:
        """Return a view's frames, with the action that was taken and the opinions on each."""
        action_names = self._env.action_names
        actions = self._env.actions
        frames = []
        for frame_index, (step, stored_frame) in enumerate(view.frames.items()):
            # A true step would tell a seat how many decisions the others have made.
            frame = stored_frame | {"step": step if EVERYTHING in self._views else frame_index}
            if "choices" in frame:
                choices = self._pieces.as_json[frame["choices"]]
                legal = [action_names.index(name) for name, _ in choices]
                if step in remarks:  # A chat model answers with the number of an action.
                    frame |= remarks[step] | {"numbers": legal}
                if step < len(actions):
                    frame["taken"] = legal.index(actions[step])
                if step in chances:
                    frame["chance"] = chances[step]
                if step in figures:
                    frame["figures"] = _opinion_json(figures[step], legal)
                if step in review:
                    frame["review"] = _opinion_json(review[step], legal)
            frames.append(frame)
        return frames


def _opinion_json(opinion: Opinion, legal_actions: list[int]) -> Json:
    return {
        "choice": legal_actions.index(opinion.action),
        "odds": opinion.probabilities,
        "value": opinion.value,
        "costs": opinion.costs,
        "chance": opinion.chance_after,
    }


def _remarks_by_step(notes: Iterable[Note]) -> dict[int, Json]:
    """Return the texts that an agent noted at each step, such as a chat model's answers.

    `isReplaced` says that no answer was usable, so a random action was played instead.
    """
    remarks: dict[int, Json] = {}
    for note in notes:
        remark = remarks.setdefault(note["step"], {"said": []})
        for name, text in texts_in(note).items():
            if name not in _REDUNDANT_NOTES:
                remark["said"].append((name, text))
        remark["isReplaced"] = bool(note.get("replaced"))
    return remarks


class _Pieces:
    """Stores each distinct part of a frame once, so that frames can refer to it by its index.

    A part is a zone of the tabletop (a group of boxes), a tile (one box, such as a seat or a card),
    a row on a tile, or a list of choices. Most of them stay the same from frame to frame, so this
    keeps the page small.
    """

    def __init__(self) -> None:
        self._indices: dict[Hashable, int] = {}
        self.as_json: list[Any] = []

    def index(self, piece: Hashable) -> int:
        """Return the piece's index in `as_json`, adding it and its parts if it is new."""
        index = self._indices.get(piece)
        if index is None:
            piece_json = self._to_json(piece)  # This adds its parts, so it must come first.
            index = len(self.as_json)
            self._indices[piece] = index
            self.as_json.append(piece_json)
        return index

    def _to_json(self, piece: Hashable) -> Any:
        if isinstance(piece, Tile):
            fields = piece._asdict() | {"rows": [self.index(row) for row in piece.rows]}
            # Empty fields are left out, but seat 0 is not empty.
            return {key: value for key, value in fields.items() if value or value == 0}
        if isinstance(piece, Zone):
            tiles = [self.index(tile) for tile in piece.tiles]
            inside = [self.index(tile) for tile in piece.inside]
            return piece._asdict() | {"tiles": tiles, "inside": inside}
        return piece


class _View:
    """The game from one point of view.

    Besides its frames it keeps a history. That is the log, the key moments (such as a death or a
    change of the lead), and the standings (such as points), which the page draws as a chart.

    Attributes:
        seat: The seat whose view it is, or None for the view that shows everything.
        frames: The frames, by step.
    """

    def __init__(self, env: TwelveEnv, seat: int | None, pieces: _Pieces, is_played: bool) -> None:
        self.seat = seat
        self.frames: dict[int, Json] = {}
        self._env = env
        self._pieces = pieces
        self._is_played = is_played
        self._chronicle = env.chronicle()
        self._narrator = narration.Narrator(self._chronicle, seat)
        self._log: list[str] = []
        # Each moment and standing has the turn in which it came about, and the next frame's index.
        self._moments: list[Json] = []
        start = Scene(env.setup, games_at(env.setup, env.require_start()), seat, []).tabletop()
        self._standings = [{"turn": start.view["turn"], "frame": 0, "bySeat": start.standing()}]

    def update_history(self) -> Tabletop:
        """Add what has happened since the last call to the history, and return the tabletop now."""
        env = self._env
        next_frame = len(self.frames)
        tabletop = Scene(env.setup, env.games, self.seat, []).tabletop()
        when = {"turn": tabletop.view["turn"], "frame": next_frame}
        for line in self._narrator.lines()[len(self._log) :]:
            if line.event in tabletop.MOMENTS:
                # Use the event's own turn, since a later turn may have begun by now. Any new
                # standing that is added below gets the same turn.
                event = self._chronicle.seen_by(self.seat)[line.end - 1]
                when = {"turn": event.turn, "frame": next_frame}
                self._moments.append(when | {"text": line.text, "line": len(self._log)})
            self._log.append(line.text)

        standing = tabletop.standing()
        if standing != self._standings[-1]["bySeat"]:
            earlier = [entry["bySeat"] for entry in self._standings]
            self._moments += [when | {"text": text} for text in tabletop.turning_points(earlier)]
            self._standings.append(when | {"bySeat": standing})
        return tabletop

    def add_frame(self) -> None:
        """Add a frame for the current decision, or for the end of the game."""
        env = self._env
        tabletop = self.update_history()
        frame = {"turn": tabletop.view["turn"], "news": tabletop.news()}
        if env.is_over:
            (outcome,) = narration.outcome(env.setup, env.games)
            moment = {"turn": frame["turn"], "frame": len(self.frames), "text": outcome}
            self._moments.append(moment)
            self._log.append(outcome)
            if self._is_played:
                tabletop = laid_open(env, self.seat).tabletop()
            frame["ending"] = ending_of(env, tabletop, self._is_played)._asdict()
        else:
            legal_names = env.setup.legal_names(env.games, 0)
            choices = tuple((name, tabletop.choice(name)) for name in legal_names)
            frame["choices"] = self._pieces.index(choices)
            frame["seat"] = tabletop.scene.seat
            frame["question"] = tabletop.question()
        frame["told"] = len(self._log)  # How many lines of the log lead up to this frame.
        frame["zones"] = [self._pieces.index(zone) for zone in tabletop.zones()]
        self.frames[len(env.actions)] = frame

    def history_json(self) -> Json:
        """Return the history up to the last frame.

        Anything later is left out. It would end where another seat is deciding, and so reveal that
        the other seat has a choice, which hints at its hidden cards.
        """
        last_frame = next(reversed(self.frames.values()))
        frame_count = len(self.frames)
        return {
            "log": self._log[: last_frame["told"]],
            "moments": [moment for moment in self._moments if moment["frame"] < frame_count],
            "standings": [entry for entry in self._standings if entry["frame"] < frame_count],
        }

    def mistakes_json(self, mistakes: Mapping[int, float]) -> list[Json]:
        """Return the frame and the cost of each of these mistakes that the view has a frame for."""
        frame_by_step = {step: index for index, step in enumerate(self.frames)}
        return [
            {"frame": frame_by_step[step], "cost": cost}
            for step, cost in mistakes.items()
            if step in frame_by_step
        ]
