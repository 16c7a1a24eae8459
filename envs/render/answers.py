"""Which of the numbered choices an answer in words makes. In doubt it makes none."""

import re
from collections.abc import Iterator, Mapping

# Each mention of an action, by number or in words, is first rewritten as «24».
_MENTION = r"«-?\d+»"
_DOUBT = "«-1»"  # which agrees with no action
_FILLER = r"(?:[\s:=(#\[-]|\b(?:to|be|the|for|with|action|choice|option|move|number)\b)*"
_CLAUSE = r"[^.!?\n]*?(?=\b(?:because|since|as|which)\b|, \w+:|[.!?\n]|$)"
_CHOSEN = rf"{_FILLER}{_MENTION}{_CLAUSE}"
_BY_ITSELF = rf"(?:(?:action|choice|option|number) )?{_MENTION}"
# Ways to declare a choice, from the surest to the least sure.
_DECLARATIONS = [
    rf"\bfinal (?:answer|action|choice|decision|move)(?:(?: is)?{_CHOSEN}|:\s*{_CLAUSE})",
    rf"\b(?:answer|boxed|(?:action|choice|decision|move):)(?: is)?{_CHOSEN}|\banswer:\s*{_CLAUSE}",
    rf"(?:^|(?<=[.!?] ))[ (\[]*{_BY_ITSELF}[ .!)\]]*$",
    r"(?:(?<!if )\b(?:i|we|let)(?:'ll|'d|'s| will| would| should| shall)? "
    r"(?:choose|pick|select|play|take|go)|\b(?:my|best) (?:action|choice|option|move|play) is|"
    rf"\b(?:so|therefore|thus),?(?: i(?:'ll| will)?)?){_CHOSEN}",
    rf"^[ -]*{_BY_ITSELF}[ :.)-]+{_MENTION}[ .!]*$",
    r"(?s:\A.*)",
]
_NUMBER = r"(?<![\w«+])(?<!\d\.)-?\d{1,9}(?![\w»%]|\.\d)"
_AMOUNT = (
    r"(?:\b(?:turn|player|deck|pile|step|rolls?|rolled) \d+|\b\d+(?: more)? "
    r"(?:card|point|turn|player|space|brother|favou?rite|labor|saves|kills|plots)s?)\b"
)
_NOT = r"(?:\bnot|n't|\bcannot|\bnever|\bneither|\bnor|\bavoid|\binstead of|\brather than)"
_SECOND_THOUGHT = r"\b(?:wait|actually|or|no|maybe|perhaps|however|but|alternatively|instead)\b"


def action_in(answer: str, choices: Mapping[int, str]) -> int | None:
    """None if it names no choice, one that is not legal, or several without settling on one."""
    text = _with_mentions(_plain(answer), choices)
    for surest in _DECLARATIONS:
        if first := re.search(surest, text, re.MULTILINE):
            break
    assert first is not None
    rest = text[first.start() :]
    declared = [first[0]]
    for pattern in _DECLARATIONS[:-1]:
        declared += re.findall(pattern, rest, re.MULTILINE)
    declared += re.findall(rf"(?s){_SECOND_THOUGHT}.*", text[first.end() :])
    actions = {int(each[1:-1]) for each in re.findall(_MENTION, " ".join(declared))}
    return actions.pop() if len(actions) == 1 and actions <= choices.keys() else None


def _plain(text: str) -> str:
    """In lower case, without markup, and without what a model thought before it answered."""
    text = re.split(r"</think(?:ing)?>", text.lower().replace("’", "'"))[-1]
    text = re.split(r"<think(?:ing)?>", text)[0]
    text = re.sub(r"<(answer|action)>|</\w+>", lambda tag: " answer: " if tag[1] else "\n", text)
    text = re.sub(r"[*`\"“”«»{}$\\#>]|\b_+|_+\b|(?<!\w)'|'(?!\w)", " ", text)
    return re.sub(r"[^\S\n]+", " ", text).replace(" :", ":").strip()


def _wordings(choice: str) -> Iterator[str]:
    """`kill ivan the terrible (your favorite)` is also known without either of its endings."""
    yield choice
    yield (words := choice.partition(" (")[0])
    for ending in re.finditer(" (?:the|from|next|with) ", words):
        if " " in (start := words[: ending.start()]):
            yield start


def _with_mentions(text: str, choices: Mapping[int, str]) -> str:
    mentions: dict[str, str] = {}
    for action, choice in choices.items():
        # A whole answer may be one word of the choice, such as a name.
        words = {word.lower() for word in re.findall(r"\b[A-Z]\w+", choice.partition(" (")[0])}
        for wording in {*_wordings(_plain(choice)), *(words & {text.strip(" .!")})}:
            mentions[wording] = mentions.get(wording, "") + f"«{action}»"
    if longest_first := "|".join(map(re.escape, sorted(mentions, key=len, reverse=True))):
        text = re.sub(rf"\b(?:{longest_first})(?!\w)", lambda found: mentions[found[0]], text)
    if {"1", "2"} <= {*re.findall(r"(?m)^ ?(\d+)[.)] ", text)}:  # the steps of an argument
        text = re.sub(r"(?m)^ ?\d+[.)] ", "", text)
    text = re.sub(_NUMBER, r"«\g<0>»", re.sub(_AMOUNT, "some", text))
    text = re.sub(rf"{_NOT}(?: [a-z]+){{0,3}}? {_MENTION}(?:[: ]+{_MENTION})?", "not that", text)
    return re.sub(rf"{_MENTION}(?= (?:is|would|will|does) ?{_NOT})", _DOUBT, text)
