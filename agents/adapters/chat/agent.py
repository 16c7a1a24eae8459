"""A chat model as an agent."""

import json
import threading
from collections.abc import Callable, Mapping
from typing import Any

from pydantic import ValidationError

from twelve.agents.adapters.chat.options import PRACTICAL, ChatOptions
from twelve.agents.adapters.chat.server import Reply, Server
from twelve.agents.answer_log import AnswerLog, current_log
from twelve.agents.asking import Unanswered
from twelve.agents.base import Remote
from twelve.agents.decisions import Decisions
from twelve.agents.identity import digest
from twelve.agents.remote import Requests
from twelve.envs.render import briefing
from twelve.envs.render.answers import action_in
from twelve.support.errors import TwelveError
from twelve.support.files import read_bytes, user_path
from twelve.support.schema import validated

_ONCE_MORE = "That answer did not name exactly one of the choices. Answer with its number alone:"


class ChatAgent(Remote):
    """`stem` is `chat:MODEL`, and `given` are the options after it."""

    def __init__(self, stem: str, given: Mapping[str, str]) -> None:
        if not (model := stem.partition(":")[2]):
            raise TwelveError("name the model too, as in chat:llama3.2:3b")
        options = validated(ChatOptions, given, f"the options of {stem}")
        telling = ",".join(f"{key}={given[key]}" for key in sorted(given.keys() - PRACTICAL))
        super().__init__(f"{stem}:{telling}" if telling else stem)
        self._server = Server(stem, options)
        self._fields = options.fields | {"model": model}
        self._instructions = _text_in(options.prompt) if options.prompt else briefing.INSTRUCTIONS
        self.keeps_history, self.in_flight = options.history, options.in_flight

    @property
    def address(self) -> str:
        return self._server.address

    @property
    def slots(self) -> threading.Semaphore:
        return self._server.slots

    def identity(self) -> str:
        """The server is taken at its word that it has the model, wherever it has moved to."""
        fields = json.dumps(self._fields, sort_keys=True)
        return digest(fields, self._instructions, self.keeps_history)

    def choose(self, decisions: Decisions) -> list[int]:
        with Requests() as requests:
            requests.send(self, decisions, range(len(decisions)))
            return [action for _, action in requests.answers(are_all_needed=True)]

    def request(self, decisions: Decisions, index: int) -> Callable[[], int]:
        memory, note, log = decisions.memory[index], decisions._note_taker(index), current_log()
        choices, text = decisions.choices(index), decisions.text(index)
        system = briefing.instructions(decisions.rules, self._instructions)
        # `luck` tells apart two games that read the same, each of which gets an answer of its own.
        generator = decisions.rng(index)
        luck, replacement = int(generator.integers(2**63)), int(generator.choice([*choices]))

        def decide() -> int:
            messages, notes = [*memory.get(self.name, [_message("system", system)])], []
            for prompt in (text, "\n".join([_ONCE_MORE, *briefing.numbered(choices)])):
                reply = self._reply([*messages, _message("user", prompt)], luck, log)
                # Some servers refuse a message that is empty.
                answer = reply.answer.strip() or "(nothing)"
                messages += [_message("user", prompt), _message("assistant", answer)]
                notes.append(_note_on(prompt, reply))
                if not reply.cut_off and (action := action_in(answer, choices)) is not None:
                    break
            else:
                action, notes[-1]["replaced"] = replacement, 1
            notes[-1] |= {"decisions": 1, "played": f"{action}: {choices[action]}"}
            if self.name not in memory:  # once in a transcript, since it is longer than the rest
                notes[0] = {"system": system} | notes[0]
            memory[self.name] = messages if self.keeps_history else messages[:1]
            for each in notes:
                note(each)
            return action

        return decide

    def _reply(self, messages: list[dict[str, str]], luck: int, log: AnswerLog | None) -> Reply:
        request = self._fields | {"messages": messages}
        if log is None:
            return self._server.reply(request)
        key = digest(self.name, luck, json.dumps(request, sort_keys=True))
        if (logged := log.get(key)) is None:
            log.add(key, logged := self._server.reply(request).model_dump())
        try:
            return Reply(**logged)
        except ValidationError:
            raise Unanswered(f"the line with {key} in {log.file} is damaged; delete it") from None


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
