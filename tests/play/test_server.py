"""The server behind a person's page. Everything here stays on loopback."""

import http.client
import json
import time
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from helpers import played
from waitress.trigger import trigger
from web_support import Passer, saved_attack, served

import twelve
from twelve.envs.options import Setup
from twelve.evaluation.replays import Replay
from twelve.play import server
from twelve.play.human_game import resumed, started
from twelve.play.session import PlaySession


def send(address, path, body=None, query=None, **headers):
    """The status, and all the bytes of the reply but its date."""
    parts = urlsplit(address)
    connection = http.client.HTTPConnection(parts.hostname, parts.port)
    content = body if isinstance(body, bytes | None) else json.dumps(body).encode()
    target = f"{path}?{parts.query if query is None else query}"
    headers = {"Content-Type": "application/json"} | headers
    connection.request("GET" if body is None else "POST", target, content, headers)
    reply = connection.getresponse()
    heading = [pair for pair in reply.getheaders() if pair[0] != "Date"]
    whole = f"{heading}\n".encode() + reply.read()
    connection.close()
    return reply.status, whole


def next_move(game):
    return {"decision": game.decisions_made, "action": max(game.choices())}


def test_the_server_answers_only_its_own_page(tmp_path):
    with served(started(Setup("labors"), ["greedy"], "greedy", path=tmp_path / "a")) as (game, url):
        move, port = next_move(game), urlsplit(url).port
        for path, body in [("/", None), ("/state", None), ("/move", move), ("/again", move)]:
            for intruder in (
                {"query": ""},
                {"query": "token=%C3%A9"},
                {"Host": f"twelve.invalid:{port}"},
                {"Host": "127.0.0.1"},
                {"Origin": "http://twelve.invalid"},
                {"Origin": "http://127.0.0.1:1"},
                {"Origin": "null"},
            ):
                assert send(url, path, body, **intruder)[0] == 403
        assert send(url, "/review")[0] == 403
        assert send(url, "/move", b"", **{"Content-Length": str(10**9)})[0] == 413
        assert send(url, "/move", move | {"action": "x" * 2000})[0] == 413
        assert send(url, "/state", Cookie="x" * 33_000)[0] == 431
        assert send(url, "/move", move, **{"Content-Type": "text/plain"})[0] == 415
        for nonsense in (
            b"{",
            b"[" * 250,
            [],
            move | {"decision": False},
            move | {"action": "pass"},
        ):
            assert send(url, "/move", nonsense)[0] == 400
        assert game.decisions_made == 0
        assert [send(url, "/move", move)[0] for _ in range(2)] == [200, 409]
        assert game.decisions_made == 1


def test_the_server_listens_on_loopback_and_says_when_its_port_is_taken(command):
    with server.listening() as socket:
        host, port = socket.getsockname()
        command(f"play labors --web --port {port}", fails=f"cannot listen on port {port}")
    assert host == "127.0.0.1" and not list(Path().iterdir())


def test_the_server_stops_cleanly_when_something_else_wakes_it_first(tmp_path, monkeypatch):
    wake = trigger._physical_pull

    def wake_late(self):
        wake(self)  # as a reply that has just been finished does
        time.sleep(0.1)
        wake(self)

    opening = started(Setup("labors"), ["greedy"], "greedy", path=tmp_path / "a")
    with served(opening) as (_, url):
        monkeypatch.setattr(trigger, "_physical_pull", wake_late)
    with pytest.raises(ConnectionRefusedError):
        send(url, "/state")


def test_the_bytes_are_the_same_whether_or_not_the_opponents_passed(tmp_path):
    sent, lengths = [], []
    for card in ("save", "plot"):
        with served(resumed(saved_attack(tmp_path, card), [Passer()], "champion")) as (game, url):
            move = {"decision": 0, "action": "kill:ivan"}
            requests = [("/",), ("/state",), ("/move", move), ("/move", move)]
            sent.append([send(url, *each) for each in [*requests, ("/hint", {"decision": 1})]])
            lengths.append(len(game.env.actions))
        game.path.unlink()
    assert sent[0] == sent[1] and lengths[0] == lengths[1] + 2
    assert [status for status, _ in sent[0]] == [200, 200, 200, 409, 200]


@pytest.mark.parametrize(("name", "players"), [("labors", 3), ("brothers", 9)])
def test_the_bytes_are_the_same_in_a_world_with_other_secrets(name, players, tmp_path):
    for seed in range(3):
        env, sent = played(twelve.env(name, players), seed, "greedy", 60 + 40 * seed), []
        names = ["human" if each == env.agent_selection else "greedy" for each in env.agents]
        for world in (env, env.resample(seed)):
            Replay(env.setup, world.position(), [], names).save(file := tmp_path / "game.json")
            with served(resumed(file, (), "champion")) as (_, url):
                sent.append([send(url, "/state"), send(url, "/hint", {"decision": 0})])
            file.unlink()
        assert sent[0] == sent[1] and sent[0][1][0] == 200


def test_no_secret_of_a_whole_game_is_sent_before_its_end(tmp_path):
    seed, table, file = 918273645546372819, Setup("brothers", max_turns=40), tmp_path / "game.json"
    with served(started(table, ["champion"], "greedy", 2, seed, file)) as (game, url):
        sent, stored = b"", set()
        while not game.env.is_over:
            stored.add(json.loads(file.read_text())["checksum"])
            sent += send(url, "/move", next_move(game))[1]
        assert send(url, "/review")[0] == 200
    secrets = set(game.env.log("all")) - set(game.env.log("player_2"))
    assert len(secrets) > 5 and game.env.log("player_2")[-2].encode() in sent
    assert [
        each for each in {*secrets, *stored, str(seed), '"figures"'} if each.encode() in sent
    ] == []


def test_an_agents_error_stays_out_of_the_browser(tmp_path, capsys):
    class Fragile(Passer):
        def choose(self, decisions):
            if decisions.view(0)["turn"] > 1:
                raise RuntimeError("my hand is secret")
            return super().choose(decisions)

    opening = started(Setup("labors"), [Fragile()], lambda *_: 1 / 0, 0, 5, tmp_path / "game.json")
    with server.listening() as socket, opening as game:
        session = PlaySession(game, str)
        with server.serving(session, socket) as url:
            replies = [send(url, "/hint", {"decision": 0})]
            while game.env.agent_selection == game.person:
                replies.append(send(url, "/move", next_move(game)))
            replies.append(send(url, "/state"))
        with pytest.raises(twelve.TwelveError, match="my hand is secret"):
            session.wait_for_failure()
    assert [replies[at][0] for at in (0, -2, -1)] == [500, 503, 503]
    assert "seed 5" in capsys.readouterr().err
    assert not any(b"seed" in reply or b"my hand" in reply for _, reply in replies)
    assert Replay.load(tmp_path / "game.json").actions == list(game.env.actions)


def test_another_game_has_a_file_of_its_own_and_takes_no_request_for_the_last(tmp_path):
    opening = started(Setup("labors", max_turns=2), ["greedy"], "greedy", 0, 1, tmp_path / "a")
    with served(opening) as (game, url):
        first = next_move(game)
        assert send(url, "/again", {"decision": 0})[0] == 409
        while not game.env.is_over:
            send(url, "/move", next_move(game))
        review, again = send(url, "/review"), {"decision": game.decisions_made}
        assert [send(url, "/again", again)[0] for _ in range(2)] == [200, 409]
        assert send(url, "/move", first)[0] == 409
        assert send(url, "/review") == review and review[0] == 200
        assert send(f"{url}&game=1", "/review")[0] == 403
        while True:
            state = json.loads(send(url, "/state")[1].partition(b"\n")[2])["game"]
            if state["isOver"]:
                break
            choices = state["pieces"][state["views"][0]["frames"][-1]["choices"]]
            send(url, "/move", {"decision": state["decision"], "action": choices[0][0]})
        assert send(f"{url}&game=0", "/review") == review != send(url, "/review")
    old, new = (Replay.load(tmp_path / name) for name in ("a", "labors-1.json"))
    assert old.env().is_over and new.start != old.start
    assert (new.agents, new.identities) == (old.agents, old.identities)
    assert new.setup.rule_options == old.setup.rule_options
    assert sorted(file.name for file in tmp_path.iterdir()) == ["a", "labors-1.json"]
