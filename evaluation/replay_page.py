"""A replay as one self-contained HTML page."""

import base64
import gzip
import json
from bisect import bisect_right
from importlib import resources
from pathlib import Path
from typing import Any

from twelve.agents.loading import agent_for
from twelve.agents.names import split_options
from twelve.agents.neural.policy import NeuralAgent
from twelve.envs.aec import EVERYTHING, TwelveEnv
from twelve.envs.render import narration
from twelve.envs.render.canvas import HEIGHT, WIDTH, Box, text_width
from twelve.envs.render.scene import Scene
from twelve.evaluation.replays import Replay
from twelve.support.errors import TwelveError

MAX_DECISIONS = 50_000


def _network(name: str, replay: Replay) -> NeuralAgent | None:
    """The seat's policy, if it is at hand. A name in a file never gets a module imported."""
    stem = split_options(name)[0]
    try:
        if stem == "champion" or (stem and Path(stem).is_dir()):
            agent = agent_for(name, replay.setup)
            return agent if isinstance(agent, NeuralAgent) else None
    except (TwelveError, OSError):
        pass
    return None


def _decision(
    env: TwelveEnv, action: int, network: NeuralAgent | None, scene: Scene
) -> dict[str, Any]:
    seen, words = env.observe(env.agent_selection), env.setup.game.words
    odds, value = None, None
    if network is not None:
        odds, value = network.assess(env.setup, seen["observation"], seen["action_mask"])
    choices = [
        {
            "text": words.choice(env.action_names[option], scene),
            "taken": bool(option == action),
            "probability": None if odds is None else round(float(odds[option]), 3),
        }
        for option in seen["action_mask"].nonzero()[0]
    ]
    return {"seat": env.agent_selection, "choices": choices, "value": value}


def page_data(replay: Replay, viewer: str | None = None) -> dict[str, Any]:
    """A seat's frames are its own decisions and the end: others' pauses would show their cards."""
    if len(replay.actions) > MAX_DECISIONS:
        raise TwelveError(
            f"a page holds at most {MAX_DECISIONS} decisions; narrate this game as text"
        )
    setup, final = replay.setup, replay.env()
    seats = {EVERYTHING: None, **{name: final.seat_of(name) for name in final.possible_agents}}
    if viewer is not None:
        seats = {viewer: final.viewing_seat(viewer)}
    networks = {name: _network(name, replay) for name in replay.agents}
    milestone = setup.game.words.MILESTONE
    views: dict[str, Any] = {}
    ends: dict[str, list[int]] = {}
    for name, seat in seats.items():
        lines = narration.Narrator(final.chronicle(), seat).lines()
        ends[name] = [line.end for line in lines]
        label = name if seat is None or not replay.agents else f"{name} ({replay.agents[seat]})"
        milestones = [index for index, line in enumerate(lines) if line.event == milestone]
        views[name] = {
            "label": label,
            "log": final.log(name),
            "milestones": milestones,
            "frames": [],
        }

    shapes: dict[Any, int] = {}
    for env, action in replay.steps():
        for name, seat in seats.items():
            if action is not None and name not in (EVERYTHING, env.agent_selection):
                continue
            view = views[name]
            told = bisect_right(ends[name], len(env.chronicle().seen_by(seat)))
            told = len(view["log"]) if action is None else told
            scene = Scene(setup, env.games, seat, view["log"][:told])
            drawn = [shapes.setdefault(shape, len(shapes)) for shape in scene.canvas().shapes]
            frame = {"shapes": drawn, "told": told, "turn": scene.view["turn"]}
            if action is not None:
                network = networks[replay.agents[scene.seat]] if replay.agents else None
                frame["decision"] = _decision(env, action, network, scene)
            view["frames"].append(frame)
    return {
        "title": setup.game.title,
        "size": [WIDTH, HEIGHT],
        "shapes": [
            shape._asdict()
            | ({} if isinstance(shape, Box) else {"width": text_width(shape.text, shape.size)})
            for shape in shapes
        ],
        "views": list(views.values()),
    }


def page(replay: Replay, viewer: str | None = None) -> str:
    """With a `viewer`, the page holds that point of view and nothing else."""
    # As base64, no user's text can end the script. The page writes it with textContent alone.
    packed = gzip.compress(json.dumps(page_data(replay, viewer)).encode(), mtime=0)
    template = resources.files("twelve.evaluation").joinpath("replay_page.html").read_text("utf-8")
    return template.replace("PACKED_GAME", base64.b64encode(packed).decode())
