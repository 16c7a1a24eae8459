"""A seat's text, and reading an answer to it."""

import pytest
from helpers import decisions, played

import twelve
from twelve.envs.render.answers import action_in

CHOICES = {
    0: "Pass (make no attempt)",
    2: "Play Subterfuge (see one of an opponent's Favorites)",
    5: "Play Not the Time (draw two new Active Brothers)",
    24: "Kill Archibald the Brave (your Favorite)",
    25: "Kill Gregory the Great",
}
CLEAR = [
    *("24", " 24.\n", "**24**", "__24__", "`24`", "[24]", "(24)", "#24", '"24"', "Action 24"),
    *("24: Kill Archibald the Brave (your Favorite)", "- 24: Kill Archibald", "24. Kill Archibald"),
    *("Kill Archibald", "kill archibald the brave!", "Archibald", "I will kill Archibald."),
    *("I choose 24.", "I’ll go with **24**, since 25 is risky.", "The best move is option 24."),
    *("Answer: 24", "**Answer:** 24", "The answer is\n24", "<answer>24</answer>", r"$\boxed{24}$"),
    *('{"action": 24}', '```json\n{"why": "25 is worse", "action": "24"}\n```'),
    "<think>25? Or 0. Answer: 25</think>\n24",
    "25 or 0, then.</think>24",
    "25 would help player_2, and 0 wastes a turn.\n\nAnswer: 24",
    "25 would help player_2, and 0 wastes a turn.\n\n24",
    "25 is tempting. Passing is dull. **24**",
    "25 is tempting, and 0 is safe. Therefore, I will kill Archibald.",
    "If I choose 25, Gregory dies. If I pick 0, nobody does. I choose 24.",
    "Answer: 25\nWait, he is no threat.\nFinal answer: 24",
    "1. I hold a Plot.\n2. He is Active.\nKill Archibald",
    "24: Kill Archibald\n25: Kill Gregory\n\nI pick 24",
    "24\n\nThat is better than 25.",
    "On turn 25, with 2 cards and a 0.5 chance: 24",
    "24, not 25",
    "Answer: I think that I should kill Archibald.",
    '{"answer": 24, "why": "25 is worse"}',
    "Rather than pass, kill Archibald.",
]
UNCLEAR = [
    *("", " \n", "Hmm.", "Kill", "the", "99", "-24", "2.4", "240", "player_2", "9" * 5000),
    *("24 or 25", "24, 25", "24\n25", "**24** or **25**", "Answer: 24 or 25", "24/25", "24-25"),
    *("Kill Archibald or kill Gregory", "24: Kill Gregory", "I choose 24. I choose 25."),
    *("Not 24.", "I won't kill Archibald.", "24 is not good.", "I would not choose 24"),
    *("Kill William", "24 is great. 25 is awful.", "24 is not bad, and 25 loses."),
    "24 looks good.\nAnswer: 99",
    "24 looks good.\nAnswer: Kill William",
    "Answer: 24\nActually no, 25.",
    "Answer: 24\nAnswer: 25",
    "24\nI choose 25",
    "24: Kill Archibald\n25: Kill Gregory",
    "<think>I choose 24",
    "<think>I choose 24</think>",
]


@pytest.mark.parametrize("answer", CLEAR)
def test_an_answer_is_read_as_models_write_it(answer):
    assert action_in(answer, CHOICES) == 24


@pytest.mark.parametrize("answer", UNCLEAR, ids=lambda answer: answer[:50])
def test_nothing_is_guessed(answer):
    assert action_in(answer, CHOICES) is None


@pytest.mark.parametrize("game", ["labors", "brothers"])
def test_each_choice_in_a_seats_text_is_read_back(game):
    env, seen = twelve.env(game, 3), set()
    for _ in decisions(env, 0, "greedy", limit=250):
        mover = env.agent_selection
        lines = env.text(mover).rpartition("by its number:\n")[2].splitlines()
        legal = env.observe(mover)["action_mask"].nonzero()[0].tolist()
        for action, line in zip(legal, lines, strict=True):
            if line not in seen:
                words = line.partition(": ")[2]
                answers = str(action), line, words, f"I choose **{words.partition(' (')[0]}**."
                assert [*map(env.read_answer, answers)] == [action] * 4, line
        assert env.read_answer("\n".join(lines)) is None
        seen |= {*lines}
    assert len(seen) > 40


def test_the_env_gives_the_text_that_an_agent_gets():
    class Reader(twelve.Agent):
        def choose(self, decisions):
            self.text = decisions.text(0)
            return decisions.action_mask.argmax(axis=1)

    env, reader = twelve.env("brothers", brothers=3), Reader()
    for _ in decisions(env, 1, "greedy"):
        reader.act(env)
        assert env.text(env.agent_selection) == reader.text
        waiting = next(each for each in env.agents if each != env.agent_selection)
        assert env.text(waiting).endswith(f"You are {waiting}.")
    assert env.log("all")[-1] in env.text("player_0") and env.read_answer("0") is None


def test_text_needs_a_game_and_an_answer_must_be_text():
    env = twelve.env("labors")
    for method in (env.text, env.messages, env.read_answer):
        with pytest.raises(twelve.TwelveError, match="reset"):
            method("player_0")
    with pytest.raises(twelve.TwelveError, match="must be a text"):
        played(env, 0, limit=1).read_answer(None)
