"""Replays, narration and pictures."""

import json
from itertools import islice
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from helpers import TABLES, decisions, highest, legal, play, played, start
from pins import RECORDED, narration

import twelve
from twelve.analysis import events_frame, record_games
from twelve.envs.render.canvas import HEIGHT, WIDTH, Label, text_width
from twelve.evaluation.replays import Replay


@pytest.mark.parametrize("origin", ["seed", "position", "resample"])
def test_any_game_is_saved_and_replayed_exactly(origin, tmp_path):
    env = played(twelve.env("brothers", recall="once"), 2**64 - 1, "greedy", 40)
    if origin == "position":
        env.reset(options={"position": {"dead": ["ivan"]}})
    env = env.resample(1) if origin == "resample" else env
    for _ in range(30):
        env.step(highest(env.last()[0]["action_mask"]))
    Replay.of(env).save(tmp_path / "game.json")
    assert Replay.load(tmp_path / "game.json").env().position() == env.position()
    with pytest.raises(twelve.TwelveError, match="already exists"):
        Replay.of(env).save(tmp_path / "game.json")


def test_a_batch_records_on_request():
    batch, finals = twelve.batch("brothers", 4, seed=0, record=True, brothers=3), []
    batch.reset()
    while len(finals) < 10:
        step = batch.step(batch.random_actions())
        finals += [batch.final_observations(row)[0] for row in np.flatnonzero(step.terminated)]
    for recording, final in zip(batch.recordings, finals, strict=True):
        assert np.array_equal(
            Replay(batch.setup, *recording).env().observe("player_0")["observation"], final
        )


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[: len(text) // 2], "cut off"),
        (lambda text: text.replace(" pass ", " ", 1), "edited"),
        (lambda text: text.replace('"version": 1', '"version": 2'), "version 2"),
        (lambda text: "[]", "not a twelve-replay"),
    ],
)
def test_a_damaged_replay_is_refused(command, damage, message):
    Path("game.json").write_text(damage(RECORDED[0].read_text()))
    command("replay game.json", fails=message)


def test_a_replay_survives_an_editors_resaving(tmp_path):
    text = json.dumps(json.loads(RECORDED[0].read_text()), indent=4).replace("\n", "\r\n")
    (tmp_path / "game.json").write_text(text, encoding="utf-8-sig")
    assert narration(tmp_path / "game.json") == narration(RECORDED[0])


def test_events_add_up_to_the_score():
    replays = record_games("labors", "greedy", "thief", games=2)
    events = events_frame(replays).query("event in ('labor', 'adventure')")
    assert events.groupby(["game", "seat"])["number"].sum().tolist() == [
        p for r in replays for p in r.env().view("player_0")["points"]
    ]


@pytest.mark.parametrize(("game", "players"), TABLES)
def test_every_choice_has_its_own_words(game, players):
    env = twelve.env(game, players)
    for _ in decisions(env, 0, limit=150):
        scene, words = env.scene(), env.setup.game.words
        assert len({words.choice(name, scene) for name in legal(env)}) == len(legal(env))
        assert f"as {env.agent_selection} sees it" in str(scene)


def test_pictures_show_one_seat_unless_everything_is_asked_for():
    first, second = (
        start(
            "brothers",
            9,
            {"render_mode": "rgb_array"},
            phase="kill",
            hands=[["kill", "plot"], [card]],
        )
        for card in ("save", "spies")
    )
    assert np.array_equal(first.render(), second.render()) and first.render().shape == (672, 960, 3)
    assert not np.array_equal(first.scene("all").pixels(), second.scene("all").pixels())
    assert first.scene()._repr_png_().startswith(b"\x89PNG")


def test_the_window_shows_the_same_picture(monkeypatch):
    import pygame

    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    env = start("labors", 2, {"render_mode": "human"})
    shown = pygame.surfarray.array3d(pygame.display.get_surface()).swapaxes(0, 1)
    env.close()
    assert np.array_equal(shown, env.scene().pixels())


def test_record_video(tmp_path):
    env = gymnasium.make("twelve/Labors-v0", max_turns=8, render_mode="rgb_array")
    env = gymnasium.wrappers.RecordVideo(env, str(tmp_path / "videos"), disable_logger=True)
    env.reset(seed=0)
    while not env.step(highest(env.unwrapped.action_masks()))[3]:
        pass
    env.close()
    assert next(tmp_path.glob("videos/*.mp4")).stat().st_size > 10_000


@pytest.mark.parametrize(("game", "players"), [("labors", 4), ("brothers", 9)])
@pytest.mark.parametrize("hand_limit", [None, 15])
def test_the_picture_holds_the_whole_of_a_crowded_table(game, players, hand_limit):
    deck = {"kill": 30, "save": 40} if game == "brothers" else {}
    options = {"hand_limit": 10 if deck else hand_limit, "deck": deck} if hand_limit else {}
    env = twelve.env(game, players, **options)
    for _ in islice(decisions(env, 0), 0, 900, 30):
        for label in (each for each in env.scene("all").shapes() if isinstance(each, Label)):
            assert label.x + text_width(label.text, label.size) <= WIDTH and label.y < HEIGHT - 3


def test_attacks_on_the_dead_are_still_told():
    env = start("brothers", phase="kill", hands=[["kill", "plot"], []], active=["ivan", "robert"])
    play(env, "kill:ivan")
    assert "has attacked Ivan" in env.scene().table() and "ivan" in env.view("player_0")["dead"]
