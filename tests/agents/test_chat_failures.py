"""A server's failure is never scored as play, and no server gets what was meant for another."""

import itertools
import threading
import time
from email.utils import formatdate
from types import SimpleNamespace

import pytest
from chat_server import completion, serving, usual_choice
from helpers import played

import twelve
from twelve.agents.adapters.chat import server as server_module
from twelve.agents.answer_log import answers_logged
from twelve.agents.asking import Unanswered

KEY = "sk-0123456789abcdef"


@pytest.fixture
def env():
    return played(twelve.env("brothers"), 0, "greedy", limit=30)


@pytest.fixture
def waits(monkeypatch):
    """The client's waits before its retries, which take no time."""
    seconds = []
    clock = SimpleNamespace(time=time.time, monotonic=time.monotonic, sleep=seconds.append)
    monkeypatch.setattr(server_module, "time", clock, raising=False)
    return seconds


def act(name, env):
    return twelve.agent(name, "brothers", seed=0).act(env)


def fail_first(server, *failures):
    left = list(failures)
    server.answer = lambda request: left.pop(0) if left else f"Answer: {usual_choice(request)}"


def with_fields(response, **fields):
    status, body = response
    return status, body | fields


def inside_200(**error):
    return 200, {"error": error}


FRAGMENT = {"message": {"content": "Answer: 0"}}
TRANSIENT = {
    "error": (completion(None, "error"), 'finish_reason is "error"'),
    "abort": (completion("Answer: 0", "abort"), 'finish_reason is "abort"'),
    "unknown": (completion("Answer: 0", "insufficient_system_resource"), "insufficient_system"),
    "no reason or text": (completion("", None), "finish_reason is null"),
    "no reason or tokens": (
        with_fields(completion("Answer: 0", None), usage={"completion_tokens": 0}),
        "finish_reason is null",
    ),
    "no message": ((200, {"choices": [{"finish_reason": "stop"}]}), "did not finish"),
    "error beside null": (with_fields(completion(None), error={"message": "Down"}), "Down"),
    "error in a choice": (
        (200, {"choices": [FRAGMENT | {"error": {"code": 502, "message": "Lost"}}]}),
        "Lost (502)",
    ),
    "error as a text": ((200, {"error": "Overloaded"}), "Overloaded"),
    "429 inside 200": (inside_200(code=429, message="Slow down"), "Slow down (429)"),
    "429 as a text": (inside_200(code="429", message="Slow down"), "Slow down (429)"),
    "named error": (inside_200(type="server_error", message="Oops"), "Oops (server_error)"),
    "blank lines": ((200, b"\n\n\n"), "sent no chat completion"),
    "half a body": ((200, b'{"choices": [{"mess'), "sent no chat completion"),
    "deep body": ((200, b"[" * 100_000), "sent no chat completion"),
    "hang-up": ((None, [b"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n{"]), "gave no answer"),
    "408": ((408, {"error": {"message": "Too slow"}}), "(HTTP 408): Too slow"),
}


@pytest.mark.parametrize("kind", TRANSIENT)
def test_a_failure_is_retried_and_leaves_no_trace(kind, chat_server, env, waits):
    fail_first(chat_server, TRANSIENT[kind][0])
    assert act("chat:m", env) == usual_choice(chat_server.requests[0])
    first, second = chat_server.requests
    (note,) = twelve.Replay.of(env).notes
    assert first == second and note["replaced"] == 0


@pytest.mark.parametrize("kind", TRANSIENT)
def test_a_failure_that_lasts_stops_with_its_cause(kind, chat_server, env, waits, tmp_path):
    response, cause = TRANSIENT[kind]
    chat_server.answer = lambda request: response
    log = tmp_path / "answers.jsonl"
    with answers_logged(log), pytest.raises(Unanswered) as caught:
        act("chat:m:retries=2", env)
    assert cause in str(caught.value) and len(chat_server.requests) == 3
    assert '"request"' not in log.read_text()


def test_a_match_that_an_outage_stopped_is_played_in_full_later(chat_server, command):
    line = "evaluate brothers chat:m greedy --games 4 --set max_turns=6 --json"
    expected = command(line)
    healthy = chat_server.answer
    chat_server.answer = lambda request: completion(None, "error")
    command(line, "--out", "m", fails="did not finish an answer")
    chat_server.answer = healthy
    assert command(line, "--out", "m") == expected


@pytest.mark.parametrize(
    ("error", "cause"),
    [
        ({"code": 400, "message": "Too long"}, "reported an error: Too long"),
        ({"code": 402, "message": "No credit"}, "reported an error: No credit"),
        ({"code": None, "type": "invalid_request_error"}, "reported an error"),
        ({"code": 401, "message": f"Wrong key {KEY[:9]}***"}, "refused the key"),
        ({"code": "invalid_api_key", "message": f"Wrong key {KEY[:9]}***"}, "refused the key"),
    ],
)
def test_a_refusal_inside_http_200_is_not_retried(error, cause, chat_server, env):
    chat_server.answer = lambda request: inside_200(**error)
    with pytest.raises(Unanswered, match=cause) as caught:
        act("chat:m", env)
    assert len(chat_server.requests) == 1 and KEY[:9] not in str(caught.value)


@pytest.mark.parametrize("reason", ["stop", "STOP", "eos_token", "tool_calls", None, ""])
def test_a_finished_answer_is_played(reason, chat_server, env):
    chat_server.answer = lambda r: with_fields(completion(str(usual_choice(r)), reason), error=None)
    assert act("chat:m", env) == usual_choice(*chat_server.requests)


@pytest.mark.parametrize(
    "headers", [{}, *({"Retry-After": each} for each in ("1", "0", "-5", "nan", "inf", "soon"))]
)
def test_the_default_retries_outlast_a_minute(headers, chat_server, env, waits):
    def answer(request):
        return (429, {}, headers) if sum(waits) < 61 else str(usual_choice(request))

    chat_server.answer = answer
    assert act("chat:m", env) == usual_choice(chat_server.requests[0])


@pytest.mark.parametrize("status", [200, 429, 503])
@pytest.mark.parametrize("form", ["seconds", "milliseconds", "date"])
def test_a_long_wait_is_kept_and_announced(form, status, chat_server, env, waits, caplog):
    headers = {
        "seconds": {"Retry-After": "300"},
        "milliseconds": {"Retry-After-Ms": "300000"},
        "date": {"Retry-After": formatdate(time.time() + 300, usegmt=True)},
    }
    fail_first(chat_server, (status, {"error": {"code": 429}}, headers[form]))
    act("chat:m", env)
    (wait,) = waits
    assert 200 < wait <= 300 and f"trying again in {wait:.0f} s" in caplog.text


@pytest.mark.parametrize(("retries", "seconds"), [(0, 30), (9, 86_400)])
def test_a_wait_that_is_not_kept_is_named(retries, seconds, chat_server, env, waits):
    fail_first(chat_server, (429, {}, {"Retry-After": str(seconds)}))
    with pytest.raises(Unanswered, match=f"asks for a wait of {seconds} s"):
        act(f"chat:m:retries={retries}", env)
    assert not waits


def test_a_throttled_request_keeps_its_retries_while_others_are_answered(chat_server, env):
    agent = twelve.agent("chat:m:retries=1", "brothers", seed=0)
    other_game = played(twelve.env("brothers"), 1, "greedy", limit=30)
    text = env.text(env.agent_selection)
    refusals = [(429, {})] * 4

    def answer(request):
        if request["messages"][-1]["content"] == text and refusals:
            agent.act(other_game)
            return refusals.pop()
        return str(usual_choice(request))

    chat_server.answer = answer
    assert agent.act(env) == usual_choice(chat_server.requests[0])


@pytest.mark.parametrize(
    ("start", "filler"),
    [
        (b"HTTP/1.1 200 OK\r\n\r\n", b"\n"),
        (b"HTTP/1.1 200 OK\r\nX-Slow: ", b"a"),
        (b"", b"HTTP/1.1 102 Processing\r\n\r\n"),
    ],
    ids=["body", "headers", "interim responses"],
)
def test_the_timeout_limits_the_whole_request(start, filler, chat_server, env):
    is_over = threading.Event()

    def pieces():
        yield start
        for _ in itertools.takewhile(lambda _: not is_over.wait(0.01), range(1000)):
            yield filler

    chat_server.answer = lambda request: (None, pieces())
    with pytest.raises(Unanswered, match="timed out"):
        act("chat:m:timeout=0.2,retries=0", env)
    is_over.set()


def test_max_calls_counts_requests_that_time_out(chat_server, env):
    is_over = threading.Event()
    chat_server.answer = lambda request: is_over.wait() and "0"
    with pytest.raises(Unanswered, match=r"timed out.*max_calls=1"):
        act("chat:m:max_calls=1,timeout=0.05", env)
    is_over.set()
    assert len(chat_server.requests) <= 1


def test_max_calls_counts_retries(chat_server, env):
    chat_server.answer = lambda request: (500, {})
    with pytest.raises(Unanswered, match=r"HTTP 500.*max_calls=3"):
        act("chat:m:max_calls=3", env)
    assert len(chat_server.requests) == 3


def count_as(server, **usage):
    server.answer = lambda r: with_fields(completion(str(usual_choice(r))), usage=usage)


def with_prompt(characters, folder):
    file = folder / "prompt.txt"
    file.write_text("Play well. " * (characters // 11))
    return f"chat:m:prompt={file}"


@pytest.mark.parametrize("options", ["", ",system=false"])
@pytest.mark.parametrize(
    ("characters", "tokens"), [(97_000, 2050), (97_000, 4096), (14_000, 2050), (7000, 1026)]
)
def test_a_prompt_that_was_shortened_stops(characters, tokens, options, chat_server, env, tmp_path):
    count_as(chat_server, prompt_tokens=tokens)
    name = with_prompt(characters, tmp_path) + options
    log = tmp_path / "answers.jsonl"
    with answers_logged(log), pytest.raises(Unanswered, match=f"{tokens:,} tokens.*context length"):
        act(name, env)
    assert len(chat_server.requests) == 1 and '"request"' not in log.read_text()
    act(f"{name},check_length=false", env)


def test_a_history_that_outgrows_the_context_stops(chat_server):
    def answer(request):
        tokens = min(len(str(request["messages"])) // 4, 2048)
        return with_fields(completion(str(usual_choice(request))), usage={"prompt_tokens": tokens})

    chat_server.answer = answer
    with pytest.raises(Unanswered, match="context length"):
        twelve.evaluate("brothers", "chat:m:history=true", "greedy", games=4, max_turns=80)


@pytest.mark.parametrize(
    "usage",
    [
        {},
        {"prompt_tokens": 0},
        {"prompt_tokens": 100},
        {"prompt_tokens": 20_000},
        {"prompt_tokens": 2050, "prompt_tokens_details": {"cached_tokens": 22_000}},
        {"prompt_tokens": 2050, "cache_read_input_tokens": 22_000, "prompt_tokens_details": None},
    ],
)
def test_other_counts_of_a_long_prompt_are_no_alarm(usage, chat_server, env, tmp_path):
    count_as(chat_server, **usage)
    assert act(with_prompt(97_000, tmp_path), env) == usual_choice(*chat_server.requests)


@pytest.mark.parametrize("counted", ["uncached", "without reasoning"])
def test_other_counts_of_a_long_history_are_no_alarm(counted, chat_server):
    def answer(request):
        messages = request["messages"]
        if counted == "uncached":
            text = "Let me see. " * 500
            messages = messages[-2:]
        else:
            text = f"<think>{'Let me see. ' * 2000}</think>"
            messages = [each for each in messages if each["role"] != "assistant"]
        tokens = sum(len(each["content"]) for each in messages) // 4
        reply = completion(f"{text}Answer: {usual_choice(request)}")
        return with_fields(reply, usage={"prompt_tokens": tokens})

    chat_server.answer = answer
    twelve.evaluate("brothers", "chat:m:history=true", "greedy", games=4, max_turns=24)
    assert max(len(request["messages"]) for request in chat_server.requests) > 10


@pytest.fixture
def credentials(chat_server, monkeypatch, tmp_path):
    """Everything that a client might pick up, each with the word `private` in it."""
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID", "WEBHOOK_SECRET"):
        monkeypatch.setenv(f"OPENAI_{name}", f"private-{name}")
    headers = "Authorization: Bearer private-login\nX-Api-Key: private-header\nnot a header"
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", headers)
    netrc = tmp_path / "netrc"
    netrc.write_text("default login private password private")
    monkeypatch.setenv("NETRC", str(netrc))
    monkeypatch.setenv("OTHER_KEY", "other")


@pytest.mark.parametrize(("option", "key"), [("", "none"), (",key_variable=OTHER_KEY", "other")])
def test_another_server_gets_nothing_from_the_environment(option, key, credentials, env):
    with serving() as other:
        act(f"chat:m:url={other.url}{option}", env)
    assert other.logins == {f"Bearer {key}"} and "private" not in str(other.headers)


def test_the_usual_server_gets_its_headers_which_no_error_shows(credentials, chat_server, env):
    chat_server.answer = lambda request: (403, {"error": "private-login or private-header?"})
    with pytest.raises(Unanswered, match=r"\[hidden\] or \[hidden\]"):
        act("chat:m", env)
    (headers,) = chat_server.headers
    assert {name: value for name, value in headers.items() if "private" in value} == {
        "authorization": "Bearer private-login",
        "x-api-key": "private-header",
        "openai-organization": "private-ORG_ID",
        "openai-project": "private-PROJECT_ID",
    }


@pytest.mark.parametrize("status", [302, 307, 308])
def test_a_redirect_is_named_and_not_followed(status, credentials, chat_server, env):
    with serving() as other:
        fail_first(chat_server, (status, {}, {"Location": f"{other.url}/chat/completions"}))
        with pytest.raises(Unanswered, match=f"redirects to {other.url}"):
            act("chat:m", env)
    assert not other.requests


@pytest.mark.parametrize("variable", ["OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_CUSTOM_HEADERS"])
def test_a_credential_that_cannot_be_sent_is_not_shown(variable, chat_server, monkeypatch):
    monkeypatch.setenv(variable, f"a: {KEY}é")
    with pytest.raises(twelve.TwelveError, match=f"^{variable} has a character") as caught:
        twelve.agent("chat:m", "brothers")
    assert KEY not in str(caught.value)
