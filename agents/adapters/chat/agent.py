"""The agent `chat:MODEL`, which describes each decision to a language model and reads its reply.

A reply that names no legal action is asked for once more. If the second fails too, a random legal
action is played and counted as `replaced`. Each prompt and reply is kept as a note, which is a dict
that is stored with the game.
"""

import json
import threading
from collections.abc import Callable, Mapping
from typing import Any

from pydantic import ValidationError

from twelve.agents.adapters.chat.options import NOT_IN_NAME, ChatOptions
from twelve.agents.adapters.chat.responses import Reply
from twelve.agents.adapters.chat.server import Server
from twelve.agents.answer_log import AnswerLog, current_log
from twelve.agents.asking import Unanswered
from twelve.agents.base import Remote
from twelve.agents.decisions import Decisions
from twelve.agents.identity import digest
from twelve.agents.notes import Note, notes_in
from twelve.agents.remote import Requests
from twelve.envs.render import briefing
from twelve.envs.render.answers import action_in
from twelve.support.errors import TwelveError
from twelve.support.files import read_bytes, user_path
from twelve.support.schema import validated

_ONCE_MORE = "That answer did not name exactly one of the choices. Answer with its number alone:"


class ChatAgent(Remote):
    """Asks a language model for each move.

    Args:
        stem: The agent's name without its options, as in `chat:MODEL`.
        option_texts: The options that follow the stem, as text.

    Raises:
        TwelveError: If the model, an option or the server's address is missing or invalid.
    """

    def __init__(self, stem: str, option_texts: Mapping[str, str]) -> None:
        model = stem.partition(":")[2]
        if not model:
            raise TwelveError("name the model too, as in chat:llama3.2:3b")
        options = validated(ChatOptions, option_texts, f"the options of {stem}")
        keys_in_name = sorted(option_texts.keys() - NOT_IN_NAME)
        suffix = ",".join(f"{key}={option_texts[key]}" for key in keys_in_name)
        super().__init__(f"{stem}:{suffix}" if suffix else stem)
        self._server = Server(stem, options)
        self._fields = options.fields | {"model": model}
        self._instructions = _text_in(options.prompt) if options.prompt else briefing.INSTRUCTIONS
        self._has_system_role = options.system
        self.keeps_history = options.history
        self.in_flight = options.in_flight

    @property
    def address(self) -> str:
        return self._server.address

    @property
    def slots(self) -> threading.Semaphore:
        return self._server.slots

    def identity(self) -> str:
        """Return a digest of the model's name and of every option that changes a request."""
        parts = [json.dumps(self._fields, sort_keys=True), self._instructions, self.keeps_history]
        if not self._has_system_role:
            parts.append("system=false")
        return digest(*parts)

    def choose(self, decisions: Decisions) -> list[int]:
        with Requests() as requests:
            requests.send(self, decisions, range(len(decisions)))
            return [action for _, action in requests.answers(are_all_needed=True)]

    def request(self, decisions: Decisions, index: int) -> Callable[[], int]:
        # Everything is read now, since `decide` runs after the games have moved on.
        memory = decisions.memory[index]
        take_note = decisions._note_taker(index)
        recorded = _notes_at(decisions, index)
        log = current_log()
        choices = decisions.choices(index)
        system = briefing.instructions(decisions.rules, self._instructions)
        prompts = [decisions.text(index), "\n".join([_ONCE_MORE, *briefing.numbered(choices)])]
        rng = decisions.rng(index)
        # The log caches the server's answers on disk. The nonce is part of an answer's key, so that
        # two games with the same prompt each get an answer of their own.
        nonce = int(rng.integers(2**63))
        random_action = int(rng.choice(list(choices)))

        def decide() -> int:
            messages = list(memory.get(self.name, [_message("system", system)]))
            notes = []
            for prompt in prompts:
                messages.append(_message("user", prompt))
                reply = self._reply(messages, nonce, log)
                # Some servers refuse a message that is empty.
                messages.append(_message("assistant", reply.answer.strip() or "(nothing)"))
                notes.append(_note_on(prompt, reply))
                action = _action_in(prompt, reply, choices, recorded)
                if action is not None:
                    break
            else:
                action = random_action
                notes[-1]["replaced"] = 1
            notes[-1] |= {"decisions": 1, "played": f"{action}: {choices[action]}"}
            # The system prompt is long, so only the game's first note has it.
            if self.name not in memory:
                notes[0] = {"system": system} | notes[0]
            memory[self.name] = messages if self.keeps_history else messages[:1]
            for note in notes:
                take_note(note)
            return action

        return decide

    def _reply(self, messages: list[dict[str, str]], nonce: int, log: AnswerLog | None) -> Reply:
        """Return the logged answer to the messages, or else ask the server and log its answer."""
        if not self._has_system_role:
            system, first, *rest = messages
            messages = [_message("user", f"{system['content']}\n\n{first['content']}"), *rest]
        request = self._fields | {"messages": messages}
        if log is None:
            return self._server.reply(request)
        key = digest(self.name, nonce, json.dumps(request, sort_keys=True))
        logged = log.get(key)
        if logged is None:
            logged = self._server.reply(request).model_dump()
            log.add(key, logged)
        try:
            return Reply(**logged)
        except ValidationError:
            raise Unanswered(f"the line with {key} in {log.file} is damaged; delete it") from None


def _notes_at(decisions: Decisions, index: int) -> list[Note]:
    """Return a decision's existing notes. It has some when a saved game is replayed to resume."""
    _, seat, story = decisions._place(index)
    step = len(story.actions)
    return [note for note in notes_in(story) if note["step"] == step and note["seat"] == seat]


def _action_in(
    prompt: str, reply: Reply, choices: Mapping[int, str], recorded: list[Note]
) -> int | None:
    """Return the action that a reply chooses, or None.

    A saved game may come from a release that read replies differently. So if the `recorded` notes
    have this very reply, the result is the action that the reply was taken to mean then.
    """
    if reply.cut_off:
        return None
    for note in recorded:
        is_same = note.get("prompt") == prompt and note.get("answer") == reply.answer
        if is_same and not note.get("cut_off"):
            played = "" if note.get("replaced") else note.get("played", "")
            action_by_text = {f"{action}: {words}": action for action, words in choices.items()}
            return action_by_text.get(played)
    return action_in(reply.answer, choices)


def _message(role: str, content: str) -> dict[str, str]:
    return {"role": role, "content": content}


def _note_on(prompt: str, reply: Reply) -> dict[str, Any]:
    counts = {"replaced": 0, "decisions": 0, "calls": 1}
    return {"prompt": prompt, **counts, **reply.model_dump(exclude_none=True)}


def _text_in(file: str) -> str:
    try:
        return read_bytes(user_path(file)).decode("utf-8-sig").replace("\r\n", "\n").strip()
    except UnicodeDecodeError:
        raise TwelveError(f"the prompt in {file} is not UTF-8 text") from None
