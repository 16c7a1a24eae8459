"""A recorded game as one self-contained page."""

import html
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from twelve.agents.notes import counts_in_words
from twelve.agents.specs.loading import AgentLike, agent_for
from twelve.envs.render.narration import joined
from twelve.page.document import replay_document
from twelve.page.figures import own_figures, unit_at
from twelve.page.opinions import Onlooker, described
from twelve.page.players import HUMAN
from twelve.page.recorded import Recorded
from twelve.page.review import mistakes_in
from twelve.page.storyboard import Storyboard
from twelve.support.errors import TwelveError
from twelve.support.files import user_path, write_new

MAX_DECISIONS = 50_000
_NOTEBOOK_HEIGHT = 780  # pixels


class ReplayPage:
    """What `Replay.page` returns. `save` writes it, and a notebook shows it."""

    def __init__(
        self, replay: Recorded, viewer: str, review: "AgentLike | None", agents: Sequence[AgentLike]
    ) -> None:
        if len(replay.actions) > MAX_DECISIONS:
            raise TwelveError(
                f"a page holds at most {MAX_DECISIONS} decisions; narrate this game as text"
            )
        setup, (env, _) = replay.setup, next(replay.steps())
        names, only_seat = env.possible_agents, env.viewing_seat(viewer)
        seats = list(range(setup.players)) if only_seat is None else [only_seat]
        reviewer = None if review is None else agent_for(review, setup)
        named = [agent_for(each, setup) for each in agents]
        figures, reasons = own_figures(replay, seats, named)
        opinions, mistakes, spent = {}, {}, {}
        if reviewer is not None:
            people = [seat for seat in seats if replay.agents and replay.agents[seat] == HUMAN]
            onlooker = Onlooker(reviewer, replay, people or seats)
            opinions, spent = onlooker.opinions_on(replay.actions), onlooker.counts()
            mistakes = mistakes_in(replay, reviewer, opinions)

        storyboard = Storyboard(replay, [viewer, *names] if only_seat is None else [viewer])
        self.game = storyboard.to_json(replay.agents, figures, opinions, mistakes, replay.notes)
        """All that the page holds, as JSON."""
        if not self.game["views"]:
            raise TwelveError(f"the replay stops before the first decision of {viewer}")
        self.game["reviewer"] = None if reviewer is None else described(reviewer)
        for seat in seats:
            self.game["seats"][seat]["unit"] = unit_at(replay, seat, named)
        for seat, reason in reasons.items():
            self.game["seats"][seat]["whyNoFigures"] = f"No figures: {reason}."
        self.notes = [
            f"no figures for {joined(names[s] for s in reasons if reasons[s] == reason)}: {reason}"
            for reason in dict.fromkeys(reasons.values())
        ]
        """Which seats have no probabilities or values and why, and what a reviewer has counted."""
        self.notes += [f"the review's counts: {counts_in_words(spent)}"] * bool(spent)

    @cached_property
    def html(self) -> str:
        return replay_document(self.game)

    def save(self, path: str | Path) -> None:
        """Write a new file. An existing one is never overwritten."""
        write_new(user_path(path), self.html)

    def _repr_html_(self) -> str:
        # The frame keeps the page's styles and keys apart from the notebook's.
        size = f'width="100%" height="{_NOTEBOOK_HEIGHT}" style="border: 0"'
        content = html.escape(self.html)
        return f'<iframe title="Replay" sandbox="allow-scripts" {size} srcdoc="{content}"></iframe>'
