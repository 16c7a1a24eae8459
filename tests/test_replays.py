"""Replays, narration and pictures."""

import json
import shutil
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from pins import RECORDED, narration
from support import TABLES, decisions, highest, legal, played, start

import twelve
from twelve.analysis import events_frame, record_games
from twelve.evaluation.replay_page import page, page_data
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


def test_a_seats_page_holds_only_its_own_decisions():
    replay = Replay.load(RECORDED[0])
    (view,) = page_data(replay, "player_1")["views"]
    assert {frame["decision"]["seat"] for frame in view["frames"][:-1]} == {"player_1"}
    assert view["log"] == replay.env().log("player_1")


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on PATH")
@pytest.mark.parametrize(
    ("game", "milestone"), [("labors", "completes the Labor"), ("brothers", "is killed")]
)
def test_the_page_in_a_browser(game, milestone, tmp_path):
    from playwright.sync_api import expect, sync_playwright

    hostile = "</script><script>alert(1)</script>"
    real = record_games(game, "champion", "greedy", games=1)[0]
    replay = Replay(real.setup, real.start, real.actions, ["champion", hostile, *real.agents[2:]])
    (file := tmp_path / "game.html").write_text(page(replay))
    assert file.stat().st_size < 5_000_000
    with sync_playwright() as driver:
        tab, surprises = (
            driver.chromium.launch(executable_path=shutil.which("chromium")).new_page(),
            [],
        )
        for event in ("dialog", "pageerror", "request"):
            tab.on(event, surprises.append)
        tab.goto(file.as_uri())
        place, frames = tab.locator("#place"), len(replay.actions) + 1
        expect(place).to_contain_text(f"1 / {frames},")
        opening = tab.locator("canvas").screenshot()
        for key, number in (
            ("ArrowRight", 2),
            ("PageDown", 12),
            ("ArrowLeft", 11),
            ("End", frames),
            ("Home", 1),
        ):
            tab.keyboard.press(key)
            assert place.inner_text().startswith(f"{number} /")
        tab.keyboard.press("n")
        assert milestone in "".join(tab.locator("#log .new").all_inner_texts())
        assert tab.locator("canvas").screenshot() != opening
        tab.keyboard.press("v")
        expect(tab.locator("#decider")).to_contain_text("player_0 chooses (value")
        assert sum(
            float(text.split("%")[0]) for text in tab.locator("#choices li").all_inner_texts()
        ) == pytest.approx(100, abs=1)
        tab.locator("#scrub").fill("5")
        assert place.inner_text().startswith("6 /")
        tab.locator("#milestones").select_option(index=3)
        assert milestone in "".join(tab.locator("#log .new").all_inner_texts())
        assert tab.locator("#viewer option").all_inner_texts()[2] == f"player_1 ({hostile})"
        assert [getattr(each, "url", each) for each in surprises] == [file.as_uri()]
