"""Reads the move that a language model's reply chooses. An ambiguous reply chooses none.

A move guessed from free prose might not be the one that the model meant, which would distort the
model's measured results. So a reply is compared with the few ways to write each choice, and is
never searched for hints.
"""

import re
from collections.abc import Mapping

_THOUGHT = r"(?:seed:)?(?:think|thinking|thought|reasoning)"
_REASONING_START = re.compile(
    rf"<{_THOUGHT}>|\[think\]|◁think▷|<\|(?:begin_of_thought|start_thinking)\|>"
    r"|<\|channel\|?>(?:analysis|thought)",
    re.IGNORECASE,
)
_REASONING_END = re.compile(
    rf"</{_THOUGHT}>|\[/think\]|◁/think▷|<\|(?:end_of_thought|end_thinking)\|>"
    r"|<\|channel\|>final|<channel\|>",
    re.IGNORECASE,
)
_MARKUP = re.compile(
    r"""
    ```(?:json|text)                        # a code fence
    | </?(?:answer|b|strong|i|em|code|p)>   # a tag
    | <\|\w+\|>                             # a special token
    | \\(?:boxed|textbf|text|mathbf)        # a LaTeX command
    | ^[ ]*[->][ ]                          # a bullet or a quotation
    | [*_`#$\\(){}\[\]"“”'‘’]
    """,
    re.MULTILINE | re.VERBOSE,
)
_SEPARATORS = (" ", ": ", ". ", ", ", " - ", " – ", " — ")  # between a number and its words
# A reply may cut a choice's words short before any of these, as in `Kill Ivan`.
_OPTIONAL_ENDING = re.compile(" (?:the|from|next|with) ")


def action_in(answer: str, choices: Mapping[int, str]) -> int | None:
    """Return the action that a reply chooses, in time linear in its length.

    Markup, case and reasoning blocks are ignored. The reply must then either end with `Answer: N`,
    or be one choice and nothing else.

    Args:
        answer: The model's reply.
        choices: The words of each legal action.

    Returns:
        The action, or None if the reply does not unmistakably choose one of `choices`.
    """
    text = _plain(without_reasoning(answer))
    after_labels = re.split(r"\banswer: ", text)[1:]
    final_answer = after_labels[-1] if after_labels else None
    matches = []
    for action, words in choices.items():
        wordings = _wordings(words)
        numbered = {str(action)}
        for wording in wordings:
            numbered.update(f"{action}{separator}{wording}" for separator in _SEPARATORS)
            numbered.add(f"{wording} {action}")
        # Without its markup, `{"action": 24}` is `action: 24`.
        alone = {*numbered, *wordings, f"i choose {action}", f"action: {action}"}
        if text in alone or final_answer in numbered:
            matches.append(action)
    return matches[0] if len(matches) == 1 else None


def without_reasoning(answer: str) -> str:
    """Remove the reasoning blocks from a reply. Nothing is left if the last one is not closed."""
    *closed_parts, rest = _REASONING_END.split(answer)
    if _REASONING_START.search(rest):
        return ""
    kept = []
    for part in closed_parts:
        # A part without an opening tag is all reasoning, because many chat templates put that tag
        # in the prompt.
        if start := _REASONING_START.search(part):
            kept.append(part[: start.start()])
    return "\n".join([*kept, rest])


def _plain(text: str) -> str:
    """Return the text as one line in lower case, without markup or a final full stop."""
    text = _MARKUP.sub(" ", text.lower()).replace(":", ": ")
    text = " ".join(text.split())
    text = re.sub(r" (?=[:.,!])", "", text)
    return re.sub(r"[.!]$", "", text)


def _wordings(choice: str) -> set[str]:
    """Return a choice's accepted wordings: in full, without its note in brackets, and cut short.

    `Kill Ivan the Terrible (your Favorite)` is also `kill ivan the terrible` and `kill ivan`.
    """
    words = _plain(choice.partition(" (")[0])
    beginnings = [words[: ending.start()] for ending in _OPTIONAL_ENDING.finditer(words)]
    # A verb alone does not name a choice.
    return {_plain(choice), words, *(beginning for beginning in beginnings if " " in beginning)}
