"""How the files beside this one were made. Never run it with a later version of the package.

With release 0.2.0 installed, in a folder that holds only this file and mine.py: python write.py
"""

import json
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pyspiel

import twelve
import twelve.open_spiel
from twelve.analysis import Standings, load_metrics
from twelve.evaluation.replays import Replay

PPO = """game: brothers
players: 3
options: {brothers: 4}
steps: 512
checkpoint_seconds: 0
ppo: {num_envs: 16, n_steps: 16, batch_size: 128}
evaluation: {every: 512, games: 12, final_games: 12}
"""
CONFIGS = {
    "own.yaml": PPO + "opponents: ['mine:Bot', greedy]\nnetwork: {kind: 'mine:Net'}\n",
    "belief.yaml": PPO + "network: {width: 8, belief: true}\n",
    "lookahead.yaml": """game: labors
options: {labors: 2, max_turns: 60}
learner: lookahead
steps: 12288
lookahead: {width: 4}
evaluation: {games: 4, final_games: 4}
""",
    "cup.yaml": """game: brothers
players: 3
agents: ['mine:Bot', champion]
games: 96
options: {brothers: 4}
record: true
""",
    "duel.yaml": """game: labors
agents: [champion, 'mine:act', 'ismcts:simulations=8']
games: 12
options: {labors: 2, max_turns: 80}
""",
}
DATASET = "dataset brothers mine:Bot greedy --players 2 --set brothers=3 --games 64 --workers 1"
TINY_LABORS = (
    "--steps 256 --set network.width=4 --set warm_start=null --set ppo.num_envs=8 "
    "--set options.max_turns=20 --set evaluation.games=4 --set evaluation.final_games=4"
)
POLICIES = [
    ("lookahead", "labors", 2),
    ("belief", "brothers", 3),
    ("own:network=mine:Net", "brothers", 3),
    ("champion-v2", "labors", 2),
    ("champion-v2", "labors", 4),
    ("champion-v2", "brothers", 4),
    ("champion-v2:deterministic=true", "brothers", 9),
    ("champion-v1:search=6", "brothers", 4),
    ("ismcts:simulations=8", "labors", 2),
    ("greedy", "brothers", 4),
]


def run(line, typed=""):
    subprocess.run(
        [sys.executable, "-m", "twelve", *line.split()], input=typed.encode(), check=True
    )


def interrupt(line, folder, files):
    process = subprocess.Popen([sys.executable, "-m", "twelve", *line.split()])
    while len(list(Path(folder).glob("*.parquet"))) < files:
        time.sleep(0.001)
    process.kill()
    process.wait()


def choices(name, game, players):
    env, agent = twelve.env(game, players), twelve.agent(name, game, players, seed=1)
    env.reset(seed=1)
    while len(env.actions) < 100 and not env.is_over:
        env.step(agent.act(env))
    return [name, game, players, agent.identity(), bytes(env.actions).hex()]


for file, text in CONFIGS.items():
    Path(file).write_text(text)
for name in ("own", "belief", "lookahead"):
    run(f"train {name}.yaml --out {name}")
run("train own.yaml --out own-seeds --seeds 0 1 --steps 256")
run(f"train labors --out steady {TINY_LABORS}")
run("tournament duel.yaml --out duel --workers 1")
run("tournament cup.yaml --out whole --workers 1")
interrupt("tournament cup.yaml --out cup --workers 1", "cup/games", files=20)
run(f"{DATASET} --out whole-data")
interrupt(f"{DATASET} --out data", "data/decisions", files=3)
run(f"{DATASET.replace('mine:Bot', 'champion')} --out champion-data --games 4")
run("evaluate brothers mine:Bot champion --players 2 --set brothers=3 --games 2 --record recorded")
run("play brothers --players 3 --seed 4 --against mine:Bot champion --save played.json", "2\n" * 6)

game = pyspiel.load_game("twelve_brothers", {"players": 3})
state = game.deal(seed=3)
for _ in range(30):
    state.apply_action(state.legal_actions()[-1])
Path("open-spiel-state.txt").write_text(pyspiel.serialize_game_and_state(game, state))
information = state.information_state_string()
while not state.is_terminal():
    state.apply_action(state.legal_actions()[-1])

expected = {
    "choices": [choices(*policy) for policy in POLICIES],
    "metrics": {
        name: load_metrics(name)[["seed", "step", "value_loss"]].to_dict("list")
        for name in ("own", "belief", "lookahead", "own-seeds")
    },
    "cup": str(Standings("whole")),
    "duel": str(Standings("duel")),
    "actions": bytes(pd.read_parquet("whole-data/decisions")["action"].tolist()).hex(),
    "assessments": Replay.load("recorded/game-000000.json").assessments,
    "open_spiel": {"information": information, "history": state.history()},
}
Path("expected.json").write_text(json.dumps(expected) + "\n")
# TensorBoard's files are named after the machine.
for folder in ["whole", "whole-data", "__pycache__", *Path().rglob("tensorboard")]:
    shutil.rmtree(folder, ignore_errors=True)
for leftover in [*Path().rglob(".lock"), *Path().rglob("*.partial")]:
    leftover.unlink()
