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
ONE_CHOICE = [
    *("24", " 24.\n", "**24**", "__24__", "`24`", "[24]", "(24)", "#24", '"24"', "> 24", "**24**."),
    *("24: Kill Archibald the Brave (your Favorite)", "- 24: Kill Archibald", "24. Kill Archibald"),
    *("Kill Archibald", "kill archibald the brave!", "Kill Archibald (24)", "24 - Kill Archibald"),
    *("I choose 24.", "i choose **24**", r"\boxed{24}", r"$\boxed{\text{24}}$", r"\[\boxed{24}\]"),
    *('{"action": 24}', '```json\n{"action":"24"}\n```', "<answer>24</answer>", "24<|im_end|>"),
]
LAST_LINE = [
    *("Answer: 24", "**Answer:** 24", "**Answer**: **24**.", "ANSWER:24", "## Answer:\n24\n"),
    *("Answer: 24: Kill Archibald", "Answer: 24 (Kill Archibald the Brave)", r"Answer: \boxed{24}"),
    "25 would help player_2. Answer: 24",
    "Choice: 0 is risky\nAnswer: 24",
    "Answer: 25\nAnswer: 24",
    "[Reasoning] 25 is worse.Answer: 24",
    "Final answer: 25\nWait, he is no threat.\r\nAnswer: 24",
    "I will not kill Archibald, or maybe I will.\nFinal answer: 24",
]
AFTER_REASONING = [
    "<think>25? Or 0. Answer: 25</think>\n24",
    "25 or 0, then.</think>24",
    "<think>0</think><think>25</think>Answer: 24",
    "Answer: 24\n<think>Or else Answer: 25</think>",
    "[THINK]I pick 0 at first sight. Too risky.[/THINK]24",
    "<Thought>I pick 0.</Thought>24",
    "<seed:think>I pick 0.</seed:think>24",
    "◁think▷I pick 0.◁/think▷24",
    "<|begin_of_thought|>I pick 0.<|end_of_thought|><|begin_of_solution|>24<|end_of_solution|>",
    "<|channel|>analysis<|message|>0<|end|><|start|>assistant<|channel|>final<|message|>24",
    "<|channel>thought\nI pick 0.<channel|>24",
]
NO_CHOICE = [
    *("", " \n", "Hmm.", "Kill", "Archibald", "the", "99", "240", "player_2", "9" * 5000),
    *("-24", "−24", "2.4", ".24", "24%", "24?", "024", "2 4", "2*4", "2_4", "٢٤", "²", "~~24~~"),
    *("24 or 25", "24, 25", "24\n25", "**24** or **25**", "24/25", "24-25", "Not 24", "24..."),
    *("Kill Archibald or kill Gregory", "24: Kill Gregory", "I choose 24. I choose 25."),
    *("Kill William", "Kill Archibald?", "Kill Gregory (24)", "I will kill Archibald."),
    *("Answer: 24 or 25", "Answer: 24: Kill Gregory", "Answer: 2.5", "Answer: 0.5", "Answer: -2"),
    *("Answer: - 2", "Answer: ٢٤", "Answer: 2,000", "Answer: not 24", "Answer: >24", "Answer:"),
    *(r"Not \boxed{24}", r"\boxed{24} or \boxed{25}", '{"action": 24, "action": 25}'),
    "No need to kill Archibald.",
    "He is mine, so 0 is bad. I want 24.",
    "I'm sorry, but I can't help with a request to kill Gregory the Great.",
    "25 would help player_2, and 0 wastes a turn.\n\n24",
    "24 looks good.\nAnswer: 99",
    "24 looks good.\nAnswer: Kill William",
    "Answer: 24\nActually no, 25.",
    "Answer: 24\nAnswer: none",
    "Answer: 24 is what a fool would say.",
    "24: Kill Archibald\n25: Kill Gregory",
    "<think>I choose 24",
    "<think>Answer: 24</think>",
    "[THINK]Perhaps Answer: 24",
    "Answer: 24 <think>Or rather",
    "<think>0</think>24<think>But",
    "Not <think>Hm.</think> 24",
    "<|channel|>analysis<|message|>Answer: 24",
]


@pytest.mark.parametrize("answer", [*ONE_CHOICE, *LAST_LINE, *AFTER_REASONING])
def test_an_unmistakable_answer_is_read(answer):
    assert action_in(answer, CHOICES) == 24


@pytest.mark.parametrize("answer", NO_CHOICE, ids=lambda answer: answer[:50])
def test_nothing_is_guessed(answer):
    assert action_in(answer, CHOICES) is None


def test_shortened_words_that_fit_two_choices_need_a_number():
    choices = {1: "Kill Ivan the Terrible", 2: "Kill Ivan the Great"}
    assert action_in("Kill Ivan", choices) is None
    assert action_in("2: Kill Ivan", choices) == 2


@pytest.mark.parametrize(
    "piece",
    ["choice: ", "answer: ", "<think></think>", "</think>", "<|", "<|a", " ", "\n", "1", "- ", "{"],
)
def test_a_model_that_repeats_itself_is_read_at_once(piece):
    """At this length, a reader that took quadratic time would need hours."""
    repeated = piece * 300_000
    assert action_in(f"{repeated}?", CHOICES) is None
    assert action_in(f"{repeated}\nAnswer: 24", CHOICES) == 24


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
                answers = str(action), line, words, f"**{words.partition(' (')[0]}**."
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
