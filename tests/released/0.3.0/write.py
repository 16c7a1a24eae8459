"""How the files beside this one were made. Never run it with a later version of the package.

With release 0.3.0 installed and its tests/ on the Python path, in a folder that holds only this
file and mine.py: python write.py
"""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pyspiel
from chat_server import serving, usual_choice

import twelve
import twelve.open_spiel
from twelve.analysis import load_metrics, transcripts

SELFPLAY = """learner: selfplay
steps: 8192
checkpoint_seconds: 0
network: {kind: entities, width: 8}
ppo: {num_envs: 16, n_steps: 16, batch_size: 128}
evaluation: {every: 512, games: 4, final_games: 4}
"""
PPO = """game: brothers
players: 3
options: {brothers: 4}
steps: 256
checkpoint_seconds: 0
ppo: {num_envs: 16, n_steps: 16, batch_size: 128}
evaluation: {every: 512, games: 12, final_games: 12}
"""
CONFIGS = {
    "selfplay-labors.yaml": "game: labors\noptions: {labors: 2, max_turns: 40}\n" + SELFPLAY,
    "selfplay-brothers.yaml": "game: brothers\noptions: {brothers: 4}\n" + SELFPLAY,
    "own.yaml": PPO + "opponents: ['mine:Bot', greedy]\nnetwork: {kind: 'mine:Net'}\n",
    "ablation.yaml": PPO + "network: {kind: entities, width: 4}\n",
    "mixed.yaml": """game: brothers
players: 3
agents: ['mine:Bot']
lineups: mixed
games: 12
options: {brothers: 4}
record: true
""",
}
SHORT = "--players 2 --set brothers=3 --workers 1"
# The tests repeat these commands, and compare what they print as JSON.
COMMANDS = {
    "match": f"evaluate brothers mine:Bot greedy --compare mine:act --games 14 {SHORT} --out match",
    "chat": f"evaluate brothers chat:model greedy --games 4 {SHORT} --out chat",
    "mixed": "tournament mixed.yaml --workers 1 --out mixed",
    "benchmark": "benchmark brothers mine:Bot --games 4 --transfer --workers 1 --out benchmark",
    "data": f"dataset brothers mine:act greedy --games 8 {SHORT} --out data",
    "own": "train own.yaml --resume --out own",
    "ablation": "train ablation.yaml --vary ppo.gamma=0.9,0.99 --seeds 0 1 --workers 1 --resume "
    "--out ablation",
}
POLICIES = [
    ("selfplay-labors", "labors", 2),
    ("selfplay-brothers", "brothers", 4),
    ("own:network=mine:Net", "brothers", 3),
]


def run(line, typed="", check=True):
    command = [sys.executable, "-m", "twelve", *line.split()]
    return subprocess.run(command, input=typed.encode(), stdout=subprocess.PIPE, check=check).stdout


def interrupt_training(name):
    line = f"train {name}.yaml --out {name}"
    process = subprocess.Popen([sys.executable, "-m", "twelve", *line.split()])
    metrics = Path(name, "metrics.jsonl")
    while not metrics.exists() or metrics.read_text().count("\n") < 4:
        time.sleep(0.001)
    process.kill()
    process.wait()


def choices(name, game, players):
    env = twelve.env(game, players)
    agent = twelve.agent(name, game, players, seed=1)
    env.reset(seed=1)
    while len(env.actions) < 100 and not env.is_over:
        env.step(agent.act(env))
    return [name, game, players, agent.identity(), bytes(env.actions).hex()]


for file, text in CONFIGS.items():
    Path(file).write_text(text)
interrupt_training("selfplay-labors")
interrupt_training("selfplay-brothers")
with serving() as server:
    os.environ["OPENAI_BASE_URL"] = server.url
    server.answer = lambda request: f"It is close, so I will go with {usual_choice(request)}."
    printed = {name: json.loads(run(f"{line} --json")) for name, line in COMMANDS.items()}
    server.answer = lambda request: f"Answer: {usual_choice(request)}"
    stopped = f"evaluate brothers chat:model:max_calls=6 greedy --games 4 {SHORT} --out stopped"
    run(stopped, check=False)
    printed["stopped"] = json.loads(run(COMMANDS["chat"].replace("--out chat", "--json")))
run("play brothers --players 3 --seed 4 --against mine:Bot champion --save played.json", "2\n" * 6)

env = twelve.env("labors")
env.reset(seed=3)
for _ in range(30):
    env.step(env.last()[0]["action_mask"].nonzero()[0][-1])
Path("position.json").write_text(json.dumps(env.position()) + "\n")

game = pyspiel.load_game("twelve_labors")
state = game.deal(seed=3)
for _ in range(30):
    state.apply_action(state.legal_actions()[-1])
Path("open-spiel-state.txt").write_text(pyspiel.serialize_game_and_state(game, state))

expected = {
    "commands": COMMANDS,
    "printed": printed,
    "choices": [choices(*policy) for policy in POLICIES],
    "metrics": {
        name: load_metrics(name)[["seed", "step", "value_loss"]].to_dict("list")
        for name in ("own", "ablation", "selfplay-labors", "selfplay-brothers")
    },
    "played_by_the_model": transcripts("chat")["played"].tolist(),
    "actions": bytes(pd.read_parquet("data/decisions")["action"].tolist()).hex(),
    "observation": env.last()[0]["observation"].tolist(),
    "information_state": state.information_state_string(),
}
Path("expected.json").write_text(json.dumps(expected) + "\n")
# TensorBoard's files are named after the machine.
for folder in ["__pycache__", *Path().rglob("tensorboard")]:
    shutil.rmtree(folder, ignore_errors=True)
for leftover in [*Path().rglob(".lock"), *Path().rglob("*.partial")]:
    leftover.unlink()
