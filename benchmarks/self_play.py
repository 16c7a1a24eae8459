"""Measure the speed of `SelfPlay`'s rollouts and advantages, as a share of a bare batch's."""

import time

import numpy as np
from workloads import Workload, batch_loop, measure

import twelve

SIZE = 1024
STEPS = 64
ROUNDS = 7
SECONDS = 0.2
CASES = {
    "Default options": {},
    '`reward="shaped"`': {"reward": "shaped"},
    "`max_turns=100`": {"max_turns": 100},
}


def rollouts(name: str, game: str, **options) -> Workload:
    """Return a workload that collects rollouts of a random policy, with their advantages."""
    games = twelve.batch(game, SIZE, seed=0, **options)
    self_play = twelve.SelfPlay(games)
    values = np.zeros(SIZE, np.float32)

    def policy(step):
        return {"action": games.random_actions(), "value": values, "log_prob": values}

    def run() -> int:
        rollout = self_play.collect(policy, STEPS)
        rollout.advantages(0.99, 0.9, np.zeros(len(rollout.final_observation)))
        return len(rollout)

    for _ in range(3):  # Get past the games' openings, as the bare batch does.
        run()
    return Workload(name, 0, run)


def main() -> None:
    print("| Rollouts / bare batch | Labors | Brothers |\n|---|---|---|")
    for title, options in CASES.items():
        ratios = []
        for game in ("labors", "brothers"):
            workloads = [
                batch_loop("bare", game, SIZE, **options),
                rollouts("rollouts", game, **options),
            ]
            rates = measure(workloads, ROUNDS, SECONDS, time.process_time)
            ratios.append(f"{rates['rollouts'] / rates['bare']:.2f}")
        print(f"| {title} | {' | '.join(ratios)} |")


if __name__ == "__main__":
    main()
