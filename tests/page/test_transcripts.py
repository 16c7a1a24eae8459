"""What a chat model said is on the page, for those who may see it."""

import json

from chat_server import usual_choice

from twelve.analysis import record_games


def test_a_seats_words_are_only_in_its_own_view_and_the_full_one(chat_server):
    def answer(request):
        seat = request["messages"][-1]["content"].rpartition("You are ")[2][:8]
        return f"secret of {seat}\nAnswer: {usual_choice(request)}"

    chat_server.answer = answer
    replay, *_ = record_games("brothers", "chat:m", "chat:m", players=2, games=1, max_turns=12)
    calls, said = len(chat_server.requests), [[("answer", each["answer"])] for each in replay.notes]
    full, *seats = replay.page(agents=["chat:m"]).game["views"]
    assert [frame["said"] for frame in full["frames"][:-1]] == said
    for seat, view in enumerate(seats):
        for shown in map(json.dumps, (view, replay.page(f"player_{seat}").game)):
            assert f"secret of player_{seat}" in shown
            assert f"secret of player_{1 - seat}" not in shown
    assert len(chat_server.requests) == calls
