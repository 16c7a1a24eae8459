"""Chat models, against a mock on loopback."""

import json
import pickle
import re
import sys
import threading
import traceback
from pathlib import Path

import pytest
from chat_server import choices_in, completion, serving, usual_choice
from helpers import legal, played

import twelve
import twelve.analysis
from twelve.agents.asking import Unanswered
from twelve.agents.specs.names import may_run_code

KEY = "sk-0123456789abcdef"
SHORT = {"games": 4, "max_turns": 8}


@pytest.fixture
def env():
    return played(twelve.env("brothers"), 0, "greedy", limit=30)


def act(name, env):
    return twelve.agent(name, "brothers", seed=0).act(env)


def test_a_request_has_the_rules_and_then_the_seats_text(chat_server, env):
    action = act("chat:llama3.2:3b", env)
    (request,) = chat_server.requests
    assert request == {"model": "llama3.2:3b", "messages": env.messages(env.agent_selection)}
    system, user = request["messages"]
    assert twelve.rules("brothers") in system["content"] and system["role"] == "system"
    assert user == {"role": "user", "content": env.text(env.agent_selection)}
    assert [env.action_names[each] for each in choices_in(request)] == legal(env)
    assert action == usual_choice(request)


def test_options_set_the_sampling_and_the_prompt(chat_server, env, tmp_path):
    (file := tmp_path / "prompt.txt").write_text('Reply like {"action": 3}.\n{rules}\n')
    name = f'chat:a/b:temperature=0,extra={{"top_k":5,"stop":["x"]}},max_tokens=9,prompt={file}'
    act(name, env)
    (request,) = chat_server.requests
    system = request.pop("messages")[0]["content"]
    assert system == 'Reply like {"action": 3}.\n' + twelve.rules("brothers")
    assert request == {"model": "a/b", "temperature": 0, "max_tokens": 9, "top_k": 5, "stop": ["x"]}
    before = twelve.agent(name, "brothers").identity()
    file.write_text("Win.")
    assert twelve.agent(name, "brothers").identity() != before


def test_max_completion_tokens_is_sent(chat_server, env):
    act("chat:m:max_completion_tokens=500", env)
    assert chat_server.requests[0]["max_completion_tokens"] == 500


@pytest.mark.parametrize("text", ["a,b=c", "a:b=c", '"},top_p=1', "\\", ",max_tokens=1"])
def test_a_string_in_extra_may_look_like_an_option(text, chat_server, env):
    extra = {"stop": [text, ",b="], "more": {"k,x=": text}}
    act(f"chat:m:top_p=0.5,extra={json.dumps(extra)},max_tokens=9", env)
    (request,) = chat_server.requests
    del request["messages"]
    assert request == {"model": "m", "top_p": 0.5, "max_tokens": 9, **extra}


def test_a_model_without_a_system_role_gets_the_rules_in_its_first_message(chat_server, env):
    def answer(request):
        if request["messages"][0]["role"] == "system":
            return 400, {"error": {"message": "System role not supported"}}
        return "Hm." if len(request["messages"]) == 1 else str(usual_choice(request))

    chat_server.answer = answer
    with pytest.raises(Unanswered, match="set system=false"):
        act("chat:m", env)
    assert act("chat:m:system=false", env) == usual_choice(chat_server.requests[2])
    usual, first, second = (request["messages"] for request in chat_server.requests)
    assert first == [{"role": "user", "content": f"{usual[0]['content']}\n\n{usual[1]['content']}"}]
    assert second[:1] == first and [each["role"] for each in second[1:]] == ["assistant", "user"]


def test_only_options_that_change_its_play_tell_agents_apart(chat_server):
    def known_as(name):
        return (agent := twelve.agent(name, "labors")).name, agent.identity()

    assert known_as("chat:m:in_flight=2,max_calls=5,retries=0,check_length=false") == known_as(
        "chat:m"
    )
    assert known_as("chat:m:timeout=1") == known_as("chat:m")
    assert known_as("chat:m:top_p=0.5,history=true") == known_as("chat:m:history=true,top_p=0.5")
    others = "chat:m", "chat:n", "chat:m:top_p=0.5", "chat:m:history=true", "chat:m:system=false"
    assert len({known_as(name)[1] for name in others}) == 5 and not chat_server.requests


def test_history_keeps_each_seats_own_conversation(chat_server):
    twelve.evaluate("brothers", *["chat:m:history=true"] * 2, **SHORT)
    sent = [request["messages"] for request in chat_server.requests]
    assert max(map(len, sent)) > 4
    for messages in (each for each in sent if len(each) > 2):
        assert messages[:-2] in sent
        assert messages[-2]["content"] == f"Answer: {usual_choice({'messages': messages[:-2]})}"
        assert len({*re.findall(r"You are (player_\d)", str(messages))}) == 1


def test_two_servers_meet_and_each_gets_only_its_own_key(chat_server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("OTHER_KEY", "other")
    with serving() as second, serving() as third:
        others = f"chat:m:url={second.url},key_variable=OTHER_KEY", f"chat:m:url={third.url}"
        match = twelve.evaluate("brothers", "chat:m", *others, **SHORT)
    servers = chat_server, second, third
    assert [each["calls"] for each in match.counts] == [len(each.requests) for each in servers]
    assert [each.logins for each in servers] == [{f"Bearer {k}"} for k in (KEY, "other", "none")]


BAD_ANSWERS = {
    "unreadable": lambda request: "What a nice game \ud83d",
    "empty": lambda request: completion(None),
    "cut off": lambda request: completion(f"{usual_choice(request)}", "length"),
    "looping": lambda request: completion(f"{usual_choice(request)}", "repetition"),
    "filtered": lambda request: completion(f"{usual_choice(request)}", "content_filter"),
    "tool call": lambda request: completion(None, "tool_calls"),
    "prose": lambda request: f"No need for {usual_choice(request)}.",
    "illegal": lambda request: "Answer: 999",
    "two": lambda request: " or ".join(map(str, choices_in(request))),
}


@pytest.mark.parametrize("kind", BAD_ANSWERS)
def test_a_bad_answer_is_asked_for_once_more_and_then_replaced(kind, chat_server, env):
    bad = BAD_ANSWERS[kind]
    chat_server.answer = lambda r: bad(r) if len(r["messages"]) == 2 else str(max(choices_in(r)))
    assert act("chat:m", env) == max(choices_in(chat_server.requests[0]))
    first, second = chat_server.requests
    assert second["messages"][:2] == first["messages"] and choices_in(second) == choices_in(first)
    assert second["messages"][2]["content"]
    chat_server.answer = bad
    assert act("chat:m", env) in choices_in(first) and len(chat_server.requests) == 4
    notes = twelve.Replay.of(env).notes
    assert [(note["replaced"], note["decisions"]) for note in notes] == [
        *((0, 0), (0, 1)),
        *((0, 0), (1, 1)),
    ]


def test_replacements_are_random_legal_moves(chat_server, env):
    chat_server.answer = lambda request: ""
    agent = twelve.agent("chat:m", "brothers", seed=0)
    assert {env.action_names[agent.act(env)] for _ in range(12)} == {*legal(env)}


def test_replies_in_other_shapes_are_read(chat_server, env):
    def answer(request):
        parts = [{"type": "thinking"}, {"type": "text", "text": str(usual_choice(request))}]
        return 200, {"choices": [{"message": {"content": parts, "reasoning_content": "Hm, 1?"}}]}

    chat_server.answer = answer
    assert act("chat:m", env) == usual_choice(chat_server.requests[0])
    (note,) = twelve.Replay.of(env).notes
    assert note["reasoning"] == "Hm, 1?" and "prompt_tokens" not in note


def test_the_client_retries_what_may_pass(chat_server, env):
    failures = [(429, {}), (503, {})]
    chat_server.answer = lambda r: failures.pop() if failures else str(usual_choice(r))
    act("chat:m", env)
    assert len(chat_server.requests) == 3 and len(twelve.Replay.of(env).notes) == 1


def error(status, message):
    return status, {"error": {"message": message}}


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (error(401, f"Wrong key {KEY[:9]}***"), "refused the key (HTTP 401); check OPENAI_API_KEY"),
        (error(403, f"{KEY} is banned"), "(HTTP 403): [hidden] is banned"),
        (error(404, "The model `m` does not exist"), "(HTTP 404): The model `m` does not exist"),
        (error(400, "The context length is 512\x1b"), "(HTTP 400): The context length is 512"),
        ((503, {"detail": "Loading"}), "(HTTP 503): Loading"),
        ((None, None), "gave no answer (retries=0)"),
        ((200, {"choices": [], "key": KEY}), "sent no chat completion"),
        ((200, b"<html>"), "sent no chat completion"),
    ],
)
def test_a_failure_stops_the_match_with_its_cause(reply, cause, chat_server, command, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    chat_server.answer, name = lambda request: reply, "chat:m:retries=0,in_flight=2"
    assert command(f"evaluate brothers {name} greedy --games 40 --out m", fails=cause) == ""
    assert len(chat_server.requests) <= 2 and not [*Path("m").glob("games/*")]
    with pytest.raises(Unanswered) as caught:
        twelve.evaluate("brothers", name, "greedy", **SHORT)
    shown = "".join(traceback.format_exception(caught.value))
    assert KEY[:9] not in shown and "\x1b" not in shown and caught.value.__context__ is None


def test_a_server_that_hangs_is_given_up(chat_server, env):
    over = threading.Event()
    chat_server.answer = lambda request: over.wait() and "0"
    with pytest.raises(Unanswered, match="timed out"):
        act("chat:m:timeout=0.05,retries=0", env)
    over.set()


def test_no_key_or_password_is_stored_or_printed(chat_server, command, monkeypatch, caplog):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("OPENAI_BASE_URL", chat_server.url.replace("//", "//me:open-sesame@"))
    caplog.set_level("INFO")
    chat_server.answer = lambda request: f"{KEY} open-sesame\nAnswer: {usual_choice(request)}"
    line = "evaluate brothers chat:m greedy --games 4 --set max_turns=8"
    texts = [command(f"{line} --out m --record r --json"), caplog.text]
    texts += [file.read_text("latin-1") for file in Path().rglob("*") if file.is_file()]
    texts += [twelve.analysis.transcripts("m").to_csv()]
    texts += [str(pickle.dumps(twelve.agent("chat:m", "brothers")))]
    assert not re.search(f"{KEY}|open-sesame", "".join(texts)) and "[hidden]" in texts[-2]
    assert chat_server.logins == {"Basic bWU6b3Blbi1zZXNhbWU="}
    chat_server.answer = lambda request: (500, {})
    command(line, fails=f"the server of chat:m, {chat_server.url}, refused")


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("chat:", "name the model"),
        ("chat:m:temprature=1", "did you mean 'temperature'"),
        (f"chat:m:api_key={KEY}", "unknown key 'api_key'"),
        (f"chat:m:key_variable={KEY}", "the name of an environment variable"),
        ("chat:m:in_flight=0", "in_flight"),
        ("chat:m:extra={", "Invalid JSON"),
        ("chat:m:prompt=nothing.txt", "cannot read nothing.txt"),
        ("chat:m:url=", "url"),
        ("chat:m:url=127.0.0.1:1", "must be like"),
        (f"chat:m:url=http://127.0.0.1:1/v1?key={KEY}", "no query"),
        (f"chat:m:url=http://me:{KEY}@127.0.0.1:1/v1", "goes in OPENAI_BASE_URL"),
    ],
)
def test_bad_options_are_refused_without_repeating_a_secret(name, cause, chat_server):
    with pytest.raises(twelve.TwelveError, match=cause) as caught:
        twelve.agent(name, "brothers")
    assert KEY not in str(caught.value)


def test_what_is_missing_is_named(monkeypatch):
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
    with pytest.raises(twelve.TwelveError, match="address in OPENAI_BASE_URL"):
        twelve.agent("chat:m", "brothers")
    monkeypatch.setitem(sys.modules, "httpx2", None)
    with pytest.raises(twelve.TwelveError, match="the chat extra"):
        twelve.agent("chat:m", "brothers")


def test_no_stored_file_causes_a_request(chat_server, command):
    names = ["human", "chat:a/b:1", f"chat:m:url={chat_server.url}"]
    assert all(map(may_run_code, names[1:]))
    env = played(twelve.env("brothers", 3), 0, limit=20)
    twelve.Replay.of(env, names).save("game.json")
    command("replay game.json --html game.html")
    command("play brothers --resume game.json", fails="--against")
    assert not chat_server.requests


def test_requests_fill_the_slots_and_no_game_waits_for_another(chat_server):
    """The first request is held until others have gone on for several decisions."""
    are_full, have_gone_on, waits = threading.Barrier(6, timeout=60), threading.Event(), []

    def answer(request):
        number = next(n for n, each in enumerate(chat_server.requests) if each is request)
        if number < 6:
            are_full.wait()
        if number == 0:
            waits.append(have_gone_on.wait(60))
        if number == 30:
            have_gone_on.set()
        return str(usual_choice(request))

    chat_server.answer = answer
    twelve.evaluate("brothers", "chat:m:in_flight=6", "greedy", games=8, max_turns=24, workers=2)
    assert chat_server.most_open == 6 and waits == [True]


@pytest.mark.parametrize("field", ["greedy", "own_agents:Careless"])
def test_games_do_not_depend_on_the_requests_in_flight(field, chat_server):
    def games(in_flight):
        agent = f"chat:m:in_flight={in_flight}"
        found = twelve.analysis.record_games("brothers", agent, field, games=16, max_turns=6)
        return [replay.to_json() for replay in found]

    assert games(1) == games(7)


def test_the_address_has_no_user_or_password(chat_server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", chat_server.url.replace("//", "//ann:secret@") + "/")
    assert twelve.agent("chat:m", "brothers").address == chat_server.url
