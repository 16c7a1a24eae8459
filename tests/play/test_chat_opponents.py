"""A chat model in a person's game, as an opponent or for hints."""

import re
from types import SimpleNamespace

import pytest
from chat_server import usual_choice

import twelve
from twelve.agents.answer_log import answers_logged
from twelve.agents.asking import Unanswered
from twelve.agents.notes import notes_in
from twelve.envs.options import Setup
from twelve.page.opinions import ask_at
from twelve.play import pacing
from twelve.play.human_game import resumed, started

SETUP = Setup("brothers", players=3)


def move(game, times):
    for _ in range(times):
        game.move(max(game.choices().values()))


@pytest.mark.parametrize("name", ["chat:m:temperature=1", "chat:m:history=true"])
def test_a_game_that_is_stopped_and_resumed_pays_for_each_answer_once(name, chat_server, tmp_path):
    with started(SETUP, [name], "greedy", seed=1, path=tmp_path / "whole.json") as whole:
        move(whole, 8)
    asked, chat_server.requests, file = chat_server.requests, [], tmp_path / "game.json"
    assert len(asked) == len(whole.replay().notes) > 5
    limited = started(SETUP, [f"{name},max_calls=5"], "greedy", seed=1, path=file)
    with pytest.raises(Unanswered), limited as game:
        move(game, 8)
    with resumed(file, [name], "greedy") as game:
        move(game, 8 - game.decisions_made)
    assert chat_server.requests == asked
    answers = [note["answer"] for note in twelve.Replay.load(file).notes]
    assert answers == [f"Answer: {usual_choice(each)}" for each in asked]
    game.answers.unlink()
    try:
        with resumed(file, [name], "greedy"):
            assert "history" not in name
    except twelve.TwelveError as error:
        assert "history" in name and "game.answers.jsonl is missing" in str(error)
    assert chat_server.requests == asked


@pytest.fixture
def prose_game(chat_server, tmp_path, monkeypatch):
    """A game saved by a release that read prose, and could not read the bare number."""

    def answer(request):
        choice = usual_choice(request)
        return str(choice) if len(chat_server.requests) == 2 else f"So I will go with {choice}."

    def loose_reading(answer, choices):
        found = re.search(r"go with (\d+)", answer)
        return found and int(found[1])

    chat_server.answer = answer
    with monkeypatch.context() as patch:
        patch.setattr("twelve.agents.adapters.chat.agent.action_in", loose_reading)
        with started(SETUP, ["chat:m:history=true"], "greedy", 0, 1, tmp_path / "a.json") as game:
            move(game, 8)
    chat_server.requests = []
    return game


def test_a_game_whose_answers_now_read_differently_resumes(prose_game, chat_server):
    with resumed(prose_game.path, ["chat:m:history=true"], "greedy") as game:
        assert game.replay().actions == prose_game.replay().actions
        assert not chat_server.requests
        move(game, 2)


def test_an_answer_that_a_game_has_recorded_keeps_its_reading(prose_game, chat_server):
    agent = twelve.agent("chat:m:history=true", "brothers")
    replay = prose_game.replay()
    with answers_logged(prose_game.answers):
        for env, action in replay.steps():
            notes_in(env.story)[:] = replay.notes
            if env.agent_selection != prose_game.person:
                assert ask_at(agent, env)[0] == action
    assert not chat_server.requests


def test_a_hint_costs_one_call_and_a_review_one_for_each_decision(chat_server, tmp_path):
    with started(SETUP, ["greedy"], "chat:m", seed=1, path=tmp_path / "game.json") as game:
        move(game, 4)
        assert game.hint().action == usual_choice(*chat_server.requests)
    with resumed(game.path, [], "chat:m") as game:
        game.hint()
    assert len(chat_server.requests) == 1
    notes = game.replay().page(review="chat:m").notes
    assert len(chat_server.requests) == 5 and "replaced 0, decisions 4, calls 4" in notes[-1]


def test_a_wait_does_not_tell_whether_the_model_has_been_asked_yet(
    chat_server, tmp_path, monkeypatch
):
    waits = []
    monkeypatch.setattr(pacing, "ASSUMED_SECONDS", 1000.0)
    monkeypatch.setattr(pacing, "time", SimpleNamespace(monotonic=lambda: 0.0, sleep=waits.append))
    with started(SETUP, ["chat:m"], "greedy", seed=1, path=tmp_path / "game.json"):
        assert chat_server.requests == [] and waits[0] > 1000
