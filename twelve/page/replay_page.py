"""`ReplayPage`, which is a recorded game as one self-contained web page."""

import html
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from twelve.agents.notes import counts_in_words
from twelve.agents.review.win_chance import has_win_chances, win_chances
from twelve.agents.specs.loading import AgentLike, agent_for
from twelve.envs.render.narration import joined
from twelve.page.document import replay_document
from twelve.page.figures import player_figures, value_unit_at
from twelve.page.opinions import reviewer_json
from twelve.page.recorded import Recorded
from twelve.page.review import Findings, review_game
from twelve.page.storyboard import Storyboard
from twelve.support.errors import TwelveError
from twelve.support.files import user_path, write_new
from twelve.support.process import one_blas_thread

MAX_DECISIONS = 50_000
_NOTEBOOK_HEIGHT = 780  # In pixels.


class ReplayPage:
    """A game as a web page. A notebook shows it, and `save` writes it to a file.

    Get one from `Replay.page`, which describes the arguments.

    Attributes:
        game: All the data that the page holds, as JSON.
        notes: Remarks for the user. They say which seats have no figures (action probabilities and
            values) and why. If an agent reviewed the game, they also give any usage counts that it
            kept, such as the number of calls to a chat model.
    """

    def __init__(
        self, replay: Recorded, viewer: str, review: "AgentLike | None", agents: Sequence[AgentLike]
    ) -> None:
        if len(replay.actions) > MAX_DECISIONS:
            raise TwelveError(
                f"a page holds at most {MAX_DECISIONS} decisions; narrate this game as text"
            )
        env, _ = next(replay.steps())
        only_seat = env.viewing_seat(viewer)
        if only_seat is None:
            seats = list(range(replay.setup.players))
            viewers = [viewer, *env.possible_agents]
        else:
            seats = [only_seat]
            viewers = [viewer]

        reviewer = None if review is None else agent_for(review, replay.setup)
        supplied = [agent_for(agent, replay.setup) for agent in agents]
        figures = player_figures(replay, seats, supplied)
        findings = Findings({}, {}, {})
        if reviewer is not None:
            findings = review_game(replay, reviewer, seats)

        self.game = Storyboard(replay, viewers).to_json(
            replay.agents,
            figures.opinions,
            findings.opinions,
            findings.mistakes,
            replay.notes,
            _chances_by_step(replay, seats),
        )
        if not self.game["views"]:
            raise TwelveError(f"the replay stops before the first decision of {viewer}")
        self.game["whyItStops"] = " ".join(replay.why_it_stops())
        self.game["reviewer"] = None if reviewer is None else reviewer_json(reviewer)
        for seat in seats:
            self.game["seats"][seat]["unit"] = value_unit_at(replay, seat, supplied)
        for seat, reason in figures.why_missing.items():
            self.game["seats"][seat]["whyNoFigures"] = f"No figures: {reason}."

        self.notes = _notes_on_missing_figures(figures.why_missing, env.possible_agents)
        if reviewer is not None and self.game["chanceNotice"]:
            self.notes.append(self.game["chanceNotice"])
        if findings.counts:
            self.notes.append(f"the review's counts: {counts_in_words(findings.counts)}")

    @cached_property
    def html(self) -> str:
        """The page as an HTML document."""
        return replay_document(self.game)

    def save(self, path: str | Path) -> None:
        """Write the page as an HTML file.

        Args:
            path: A file that does not exist yet.

        Raises:
            TwelveError: If the file exists. A page never overwrites one.
        """
        write_new(user_path(path), self.html)

    def _repr_html_(self) -> str:
        # The iframe keeps the page's styles and keyboard shortcuts apart from the notebook's.
        size = f'width="100%" height="{_NOTEBOOK_HEIGHT}" style="border: 0"'
        content = html.escape(self.html)
        return f'<iframe title="Replay" sandbox="allow-scripts" {size} srcdoc="{content}"></iframe>'


def _chances_by_step(replay: Recorded, seats: Sequence[int]) -> dict[int, float]:
    """Return the deciding seat's chance of winning at each decision of these seats."""
    if not has_win_chances(replay.setup.game.name):
        return {}
    history = replay.game_records()[:-1]
    steps = np.flatnonzero(np.isin(history["seat"], seats))
    games = replay.setup.copy_of(history, steps)
    with one_blas_thread():
        chances = win_chances(replay.setup, games, games["seat"])
    return dict(zip(steps.tolist(), chances.round(3).tolist(), strict=True))


def _notes_on_missing_figures(why_missing: dict[int, str], seat_names: list[str]) -> list[str]:
    """Return one line for each reason, which names all the seats that it applies to."""
    names_by_reason: dict[str, list[str]] = {}
    for seat, reason in why_missing.items():
        names_by_reason.setdefault(reason, []).append(seat_names[seat])
    return [
        f"no figures for {joined(names)}: {reason}" for reason, names in names_by_reason.items()
    ]
