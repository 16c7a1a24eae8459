"""Train sb3-contrib's MaskablePPO briefly on Brothers, with Gymnasium envs in subprocesses.

The env raises an error on an illegal action, so a clean run shows that the masks are used.
"""

import gymnasium
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import SubprocVecEnv, VecMonitor


def make_env():
    # The "twelve:" prefix imports the package, which registers the id in each subprocess.
    return gymnasium.make("twelve:twelve/Brothers-v0", opponents="random", reward="shaped")


if __name__ == "__main__":
    env = VecMonitor(SubprocVecEnv([make_env] * 2))
    model = MaskablePPO("MlpPolicy", env, n_steps=512, seed=0).learn(2048)
    mean_return, _ = evaluate_policy(model, env, n_eval_episodes=4)
    env.close()
    print(f"MaskablePPO: {model.num_timesteps} steps, mean return {mean_return:.2f}")
