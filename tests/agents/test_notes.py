"""Texts and counts that any agent attaches to its decisions."""

from dataclasses import replace

import pytest
from helpers import played

import twelve
from twelve import analysis


class Noting(twelve.Agent):
    def __init__(self, **entries):
        self.entries = entries

    def choose(self, decisions):
        for index, mask in enumerate(decisions.action_mask):
            decisions.note(index, choices=mask.sum(), **self.entries)
        return decisions.sample(decisions.action_mask)


def test_counts_are_added_up_by_agent_and_texts_are_kept(tmp_path):
    agents, replays = (Noting(why="a"), Noting(why="b"), "greedy"), []
    terms = {"games": 8, "max_turns": 12, "folder": tmp_path}
    match = twelve.evaluate("brothers", *agents, on_replay=replays.append, **terms)
    totals = dict.fromkeys(match.names, 0)
    for replay in replays:
        for env, action in replay.steps():
            mask = env.observe(env.agent_selection)["action_mask"]
            name = replay.agents[env.seat_of(env.agent_selection)]
            totals[name] += int(mask.sum()) if action is not None else 0
    assert match.counts == [*({"choices": totals[name]} for name in match.names[:2]), {}]
    texts = analysis.transcripts(tmp_path).groupby("agent")["why"].agg(set).to_dict()
    assert texts == dict(zip(match.names, [{"a"}, {"b"}], strict=False))


@pytest.mark.parametrize(
    ("entries", "cause"), [({"odds": 0.5}, "text or a whole number"), ({"seat": 1}, "named 'seat'")]
)
def test_a_bad_note_is_refused(entries, cause):
    with pytest.raises(twelve.TwelveError, match=cause):
        twelve.evaluate("brothers", Noting(**entries), "greedy", games=4)


def test_notes_stay_with_their_game_and_seat():
    env = played(twelve.env("brothers"), 0, limit=5)
    env.step(Noting(why="I hold Ivan.").act(env))
    replay = twelve.Replay.of(env)
    (note,) = replay.notes
    assert note["step"] == 5 and not twelve.Replay.of(env.resample(0)).notes
    with pytest.raises(twelve.TwelveError, match="did not make it"):
        replace(replay, notes=[note | {"seat": (note["seat"] + 1) % 4}])
    with pytest.raises(twelve.TwelveError, match="no finished games with a transcript"):
        analysis.transcripts(replace(replay, notes=[]))
