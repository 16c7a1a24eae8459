"""How the files beside this one were made. Never run it with a later version of the package.

With release 0.1.0 (commit adc6201) installed, in an empty folder: python write.py
"""

import json
import shutil
import subprocess
import sys
import time
from pathlib import Path

import twelve
from twelve.analysis import Standings, load_metrics
from twelve.evaluation.replays import Replay

CONFIG = """game: brothers
players: 3
options: {brothers: 4}
steps: 2048
checkpoint_seconds: 0
opponents: [greedy, hoarder]
warm_start: {decisions: 1000}
league: {snapshot_every: 512, pool: 2}
network: {width: 8, critic: state}
ppo: {num_envs: 16, n_steps: 16, batch_size: 128}
evaluation: {every: 1024, games: 12, final_games: 12}
"""
CUP = """game: labors
players: [2, 3]
agents: [champion, thief]
games: 24
options: {labors: 2}
record: true
"""


def run(line, typed=""):
    subprocess.run(
        [sys.executable, "-m", "twelve", *line.split()], input=typed.encode(), check=True
    )


def interrupt(line, metrics, rows):
    process = subprocess.Popen([sys.executable, "-m", "twelve", *line.split()])
    while not metrics.exists() or metrics.read_text().count("\n") < rows:
        time.sleep(0.001)
    process.kill()
    process.wait()


def choices(name, game, players):
    env, agent = twelve.env(game, players), twelve.agent(name, game, players, seed=1)
    env.reset(seed=1)
    while len(env.actions) < 200 and not env.is_over:
        env.step(agent.act(env))
    return bytes(env.actions).hex()


Path("tiny.yaml").write_text(CONFIG)
Path("cup.yaml").write_text(CUP)
run("train tiny.yaml --out run")
run("train tiny.yaml --out flat-run --steps 256 --set network.kind=flat --set network.width=4")
shutil.copytree("flat-run", "flat", ignore=lambda _, names: [n for n in names if "policy" not in n])
shutil.rmtree("flat-run")
run("train tiny.yaml --out sweep --seeds 0 1 --steps 256 --set network.critic=observation")
interrupt(
    "train tiny.yaml --out interrupted --steps 8192", Path("interrupted/metrics.jsonl"), rows=7
)
run("tournament cup.yaml --out cup --workers 1")
run("play brothers --players 3 --seed 4 --save played.json", typed="2\n" * 12)

table = twelve.env("brothers", 3, recall="once")
player = twelve.agent("greedy", "brothers", 3, seed=0)
for start in ("seed", "position"):
    table.reset(seed=5, options=None if start == "seed" else {"position": table.position()})
    for _ in range(60):
        table.step(player.act(table))
    Replay.of(table, ["greedy"] * 3).save(f"from-{start}.json")
positions = {}
for each in (table, twelve.env("labors", 3)):
    name = each.setup.game.name
    if each is not table:
        each.reset(seed=5)
        for turn in range(150):
            each.step(twelve.agent("greedy", name, 3, seed=turn).act(each))
    Path(f"position-{name}.json").write_text(json.dumps(each.position()) + "\n")
    for _ in range(40):
        each.step(each.last()[0]["action_mask"].argmax())
    positions[name] = each.position()

cup = Standings("cup")
policies = [("run", "brothers", 3), ("flat", "brothers", 3), ("champion", "brothers", 4)]
policies += [("champion", "labors", 2), ("champion:deterministic=true", "labors", 4)]
expected = {
    "choices": [[*policy, choices(*policy)] for policy in policies],
    "metrics": {
        name: load_metrics(name)[["seed", "step", "value_loss"]].to_dict("list")
        for name in ("run", "sweep")
    },
    "leaderboard": cup.leaderboard(3)["win_rate"].to_dict(),
    "ratings": cup.ratings()["rating"].to_dict(),
    "last_lines": {
        name: Replay.load(name).narrate()[-3:]
        for name in ("played.json", "from-seed.json", "from-position.json")
    },
    "positions_40_decisions_on": positions,
}
Path("expected.json").write_text(json.dumps(expected) + "\n")
for board in list(Path().rglob("tensorboard")):  # its files are named after the machine
    shutil.rmtree(board)
for leftover in [*Path().rglob(".lock"), *Path().rglob("*.partial")]:
    leftover.unlink()
