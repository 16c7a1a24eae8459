"""Stored work with a chat model: counts, transcripts, and never paying twice."""

import json
import re
import runpy
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pytest
from helpers import ROOT, wait_for

import twelve
from twelve import analysis
from twelve.agents.answer_log import answers_logged
from twelve.agents.asking import Unanswered

MATCH = "evaluate brothers {} greedy --set max_turns=12 --games 8 --workers 2"


@pytest.fixture
def server(chat_server):
    """It cannot be understood at about a third of the decisions."""

    def answer(request):
        return "Hm." if len(request["messages"][1]["content"]) % 3 == 0 else usual(request)

    usual, chat_server.answer = chat_server.answer, answer
    return chat_server


def counts_at(server):
    calls, again = len(server.requests), sum(len(r["messages"]) > 2 for r in server.requests)
    assert 0 < again < calls / 2
    counts = {"replaced": again, "decisions": calls - again, "calls": calls, "cut_off": 0}
    return counts | {"prompt_tokens": 100 * calls, "completion_tokens": 3 * calls}


def test_a_match_has_the_counts_beside_the_win_rate_also_when_read_back(server, command):
    line = MATCH.format("chat:m") + " --out m"
    report = json.loads(command(line, "--json"))
    counts = counts_at(server)
    assert [each.get("counts") for each in report["results"]] == [counts, None]
    assert json.loads(command(line, "--json")) == report
    _, head, row, *_ = command(line).splitlines()
    assert re.search(r"win rate \[95%\] +replaced +decisions +calls", head)
    assert row.partition("]")[2].split()[:6] == [*map(str, counts.values())]
    assert counts_at(server) == counts


def test_a_compared_model_has_its_counts(server, command):
    line = MATCH.format("hoarder") + " --compare chat:m --out m"
    report, counts = json.loads(command(line, "--json")), counts_at(server)
    assert report["comparison"]["counts"] == counts
    assert f"] (replaced {counts['replaced']}, decisions" in command(line)
    terms = {"compare": "chat:m", "games": 8, "max_turns": 12, "folder": "m"}
    frame = twelve.evaluate("brothers", "hoarder", "greedy", **terms).to_frame()
    assert frame.loc["chat:m", "calls"] == counts["calls"] == len(server.requests)


def test_a_tournament_keeps_one_limit_over_its_tables_and_gives_the_counts(server, command):
    line = "tournament tournament-brothers --games 3 --workers 2 --out t --set players=[2,3]"
    line += " --set options.max_turns=8 --set"
    command(line, "agents=['chat:m:max_calls=50']", fails="has reached max_calls=50")
    assert len(server.requests) == 50
    text, standings = command(line, "agents=[chat:m]"), twelve.Standings("t")
    assert standings.counts().to_dict("index") == {"chat:m": counts_at(server)}
    rows = analysis.transcripts("t").query("players == 3 and field == 'greedy'")
    assert standings.leaderboard(3).loc["chat:m", "replaced"] == rows["replaced"].sum() > 0
    assert re.search(r"gain \[95%\] +replaced", text) and "<NA>" not in text
    tables = json.loads(command(line, "agents=[chat:m]", "--json"))["tables"]
    assert [*tables.values()][-1] == [{"index": "chat:m", **counts_at(server)}]
    assert "notes" not in standings.games()


def test_the_benchmark_gives_the_counts_and_no_failure_counts_as_a_table_it_cannot_play(
    server, command, monkeypatch
):
    from twelve.evaluation.benchmark import suite

    def short(game, **options):
        return twelve.Setup(game, **options | {"max_turns": 4})

    monkeypatch.setattr(suite, "Setup", short)
    line = "benchmark brothers {} --games 1 --workers 1 --out b"
    (result,) = json.loads(command(line.format("chat:m"), "--json"))["results"]
    assert result["counts"] == (core := counts_at(server))
    assert f"in all its games: replaced {core['replaced']}" in command(line.format("chat:m"))
    command(line.format("chat:m:max_calls=30"), "--transfer", fails="max_calls=30")
    assert len(server.requests) == core["calls"] + 30
    assert set(analysis.transcripts("b")["table"]) > {"core"}
    server.answer = lambda request: (400, {"error": {"message": "too long"}})
    command(line.format("chat:m"), "--transfer", fails="too long")


def test_a_limit_stops_cleanly_and_nothing_is_asked_twice_as_a_match_grows(server, command):
    whole = command(MATCH.format("chat:m"), "--json")
    asked, server.requests = sorted(map(str, server.requests)), []
    command(MATCH.format("chat:m:max_calls=7"), "--out", "m", fails="has reached max_calls=7")
    assert len(server.requests) == 7
    with Path("m/answers/4p-000-001.jsonl").open("a") as log:
        log.write('{"request": "cut sh')
    command(MATCH.format("chat:m"), "--out", "m", "--games", 4)
    assert command(MATCH.format("chat:m"), "--out", "m", "--json") == whole
    for file in Path("m/games").iterdir():
        file.unlink()
    assert command(MATCH.format("chat:m:max_calls=0"), "--out", "m", "--json") == whole
    assert sorted(map(str, server.requests)) == asked


def test_a_chunk_that_is_played_again_beside_a_users_agent_costs_nothing(server, tmp_path):
    for games in (4, 8):
        terms = {"games": games, "max_turns": 12, "folder": tmp_path}
        match = twelve.evaluate("brothers", "chat:m", "own_agents:First", **terms)
    assert match.counts[0] == counts_at(server)


def test_what_an_early_stop_played_ahead_is_kept(server, tmp_path):
    terms = {"max_turns": 4, "folder": tmp_path}
    early = twelve.evaluate("brothers", "chat:m:in_flight=12", "greedy", precision=0.4, **terms)
    assert early.games == 16 and early.counts[0]["calls"] < len(server.requests)
    later = twelve.evaluate("brothers", "chat:m", "greedy", games=28, **terms)
    assert later.counts[0] == counts_at(server)


@pytest.mark.skipif(sys.platform == "win32", reason="sends signals")
def test_an_interrupt_waits_for_no_server_and_loses_only_the_requests_in_flight(server, command):
    usual, go_on = server.answer, threading.Event()

    def answer(request):
        if not any(each is request for each in server.requests[:10]):
            go_on.wait()
        return usual(request)

    server.answer, line = answer, MATCH.format("chat:m:in_flight=3") + " --out m --json"
    with subprocess.Popen([sys.executable, "-m", "twelve", *line.split()]) as process:
        try:
            wait_for(lambda: len(server.requests) == 13, process)
            process.send_signal(signal.SIGINT)
            assert process.wait(120) == 130
        finally:
            process.kill()
            go_on.set()
    assert json.loads(command(line))["results"][0]["counts"]["calls"] == len(server.requests) - 3


def test_a_damaged_log_is_named_before_anything_is_asked(server, command):
    command(MATCH.format("chat:m:max_calls=1,in_flight=1"), "--out", "m", fails="max_calls")
    (log,) = Path("m/answers").iterdir()
    text = log.read_text()
    for damaged, cause in [
        (text + "?\n", f"line 3 of {log} is damaged"),
        (text.replace('"answer"', '"x"'), "is damaged"),
        (text.replace('"version": 1', '"version": 2'), "upgrade twelve-games"),
    ]:
        log.write_text(damaged)
        command(MATCH.format("chat:m:in_flight=1"), "--out", "m", fails=cause)
    assert len(server.requests) == 1


def test_stored_and_recorded_games_keep_each_prompt_and_answer(server, command):
    command(MATCH.format("chat:m"), "--out", "m", "--record", "r")
    stored, recorded = analysis.transcripts("m"), analysis.transcripts("r")
    pd.testing.assert_frame_equal(stored[recorded.columns], recorded)
    sent = [(r["messages"][-1]["content"], server.answer(r)) for r in server.requests]
    assert sorted(zip(stored["prompt"], stored["answer"], strict=True)) == sorted(sent)
    assert stored["system"].dropna().tolist() == [server.requests[0]["messages"][0]["content"]] * 8
    command(MATCH.format("chat:m"), "--out", "m", "--record", "again")
    replay = twelve.Replay.load("again/game-000005.json")
    assert replay.text() == Path("r/game-000005.json").read_text()
    for row in analysis.transcripts(replay).dropna(subset="played").itertuples():
        assert row.played.startswith(f"{replay.actions[row.step]}: ")


def test_a_dataset_logs_its_answers_and_keeps_the_transcripts(server, command):
    line = "dataset brothers {} greedy --games 4 --set max_turns=12 --workers 2 --out d"
    command(line.format("chat:m:max_calls=5"), fails="max_calls=5")
    report = json.loads(command(line.format("chat:m"), "--json"))
    assert report["counts"] == {"chat:m": counts_at(server)}
    rows = pd.read_parquet("d/decisions").assign(step=pd.read_parquet("d/hidden")["step"])
    both = analysis.transcripts("d").dropna(subset="played").merge(rows, on=["game", "step"])
    assert len(both) == counts_at(server)["decisions"]
    assert both["played"].str.split(":").str[0].astype(int).tolist() == both["action"].tolist()


def test_a_run_logs_its_answers_and_its_seeds_share_the_limit(chat_server, tmp_path):
    changes = "steps=8 warm_start=null ppo.num_envs=2 ppo.n_steps=4 options.max_turns=4"
    changes += " players=2 evaluation.games=2 evaluation.final_games=2 opponents=chat:m"

    def config(*more):
        return twelve.load_config("brothers", *changes.split(), *more)

    twelve.train(config(), tmp_path / "whole", show_progress=False)
    needed, chat_server.requests = len(chat_server.requests), []
    limited = config(f"opponents=chat:m:max_calls={needed - 1}")
    with pytest.raises(Unanswered):
        twelve.train(limited, tmp_path / "run", show_progress=False)
    twelve.train(limited, tmp_path / "run", resume=True, show_progress=False)
    assert len(chat_server.requests) == needed
    with pytest.raises(twelve.TwelveError, match="max_calls"):
        twelve.train_seeds(config(f"opponents=chat:m:max_calls={needed}"), [0, 1], tmp_path / "s")
    assert len(chat_server.requests) == 2 * needed
    with pytest.raises(twelve.TwelveError, match="only if you name it"):
        twelve.load_config(tmp_path / "run/config.yaml")


class Delegate(twelve.Agent):
    def __init__(self, model):
        self.model = twelve.agent(model, "brothers")

    def choose(self, decisions):
        return self.model.act(decisions)


def test_a_model_inside_a_users_agent_keeps_its_limit_its_log_and_its_counts(server, tmp_path):
    terms = {"games": 12, "max_turns": 8, "folder": tmp_path, "workers": 2}
    with pytest.raises(Unanswered, match="max_calls=20"):
        twelve.evaluate("brothers", Delegate("chat:m:max_calls=20,in_flight=1"), "greedy", **terms)
    assert len(server.requests) == 20
    match = twelve.evaluate("brothers", Delegate("chat:m"), "greedy", **terms)
    assert match.counts[0] == counts_at(server)


class ThreadedDelegate(Delegate):
    def choose(self, decisions):
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(self.model.act, decisions).result()


def logged_answers(folder):
    files = [*folder.glob("answers/*.jsonl"), *folder.glob("answers.jsonl")]
    return sum(len(file.read_text().splitlines()) - 1 for file in files)


def test_a_model_that_is_asked_from_a_users_thread_logs_every_answer(server, tmp_path):
    terms = {"games": 4, "max_turns": 8, "folder": tmp_path}
    with pytest.raises(Unanswered, match="max_calls=9"):
        twelve.evaluate("brothers", ThreadedDelegate("chat:m:max_calls=9"), "greedy", **terms)
    assert logged_answers(tmp_path) == 9
    match = twelve.evaluate("brothers", ThreadedDelegate("chat:m"), "greedy", **terms)
    assert match.counts[0]["calls"] == logged_answers(tmp_path) == len(server.requests)


def test_a_command_without_a_folder_does_not_use_another_threads_log(chat_server, tmp_path):
    with answers_logged(tmp_path / "answers.jsonl"), ThreadPoolExecutor(1) as pool:
        pool.submit(twelve.evaluate, "brothers", "chat:m", "greedy", games=4, max_turns=4).result()
    assert chat_server.requests and logged_answers(tmp_path) == 0


def test_selfplay_logs_the_answers_of_every_thread(chat_server, tmp_path):
    changes = "steps=32 threads=2 ppo.num_envs=8 ppo.n_steps=4 options.max_turns=4 players=2"
    changes += " evaluation.games=2 evaluation.final_games=2 opponents=chat:m league.current=0"
    config = twelve.load_config("brothers-selfplay", *changes.split())
    twelve.train(config, tmp_path, show_progress=False)
    assert logged_answers(tmp_path) == len(chat_server.requests) > 0


def test_the_example_writes_the_rows_that_a_chat_model_is_sent(tmp_path):
    rows = [*runpy.run_path(str(ROOT / "examples/fine_tuning_rows.py"))["rows"]("brothers", 1)]
    answers = [row["messages"].pop()["content"] for row in rows]
    (replay, *_) = analysis.record_games("brothers", "champion", "greedy", games=1)
    seat = f"player_{replay.agents.index('champion')}"
    expected = [
        (env.messages(seat), f"Answer: {action}")
        for env, action in replay.steps()
        if action is not None and env.agent_selection == seat
    ]
    assert [*zip((row["messages"] for row in rows), answers, strict=True)][
        : len(expected)
    ] == expected
