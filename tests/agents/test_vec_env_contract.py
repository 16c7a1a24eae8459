"""The native VecEnv beside a DummyVecEnv of Gymnasium envs in Monitors: alike, or a refusal."""

import copy
import pickle

import gymnasium
import numpy as np
import pytest
import torch
from helpers import highest, lowest
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.callbacks import MaskableEvalCallback
from sb3_contrib.common.maskable.utils import get_action_masks, is_masking_supported
from stable_baselines3.common import vec_env as sb3
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.monitor import Monitor

import twelve
from twelve.envs.journal import Story

SIZE = 3
OPTIONS = {"players": 3, "max_turns": 30, "reward": "shaped", "opponents": ["greedy", "random"]}


def pair(game="brothers", **options):
    """(native, reference), about to deal the same games."""
    options = OPTIONS | options
    native = twelve.vec_env(game, SIZE, **options)
    reference = sb3.DummyVecEnv(
        [lambda: Monitor(gymnasium.make(f"twelve/{game.title()}-v0", **options))] * SIZE
    )
    reference._seeds = native.seed(5)
    return native, reference


def assert_alike(ours, theirs):
    assert type(ours) is type(theirs)
    if isinstance(theirs, dict):
        assert ours.keys() == theirs.keys()
        for key in theirs.keys() - {"t"}:  # a Monitor's clock
            assert_alike(ours[key], theirs[key])
    elif isinstance(theirs, list | tuple):
        for each in zip(ours, theirs, strict=True):
            assert_alike(*each)
    elif isinstance(theirs, np.ndarray | np.floating | float):
        np.testing.assert_allclose(ours, theirs, atol=1e-5, strict=True)
    else:
        assert ours == theirs


def play(venv, steps=60):
    """Every answer is kept uncopied, so that one overwritten later would show."""
    answers = []
    for _ in range(steps):
        masks = get_action_masks(venv)
        answers.append((masks, venv.step(highest(masks)), list(venv.reset_infos)))
    return answers


def opponents_met(answers):
    return [info["opponent"] for _, step, _ in answers for info in step[3] if "opponent" in info]


WRAPPERS = {
    "none": lambda venv: venv,
    "monitor": lambda venv: sb3.VecMonitor(venv, info_keywords=("win",)),
    "normalize": sb3.VecNormalize,
    "stack": lambda venv: sb3.VecFrameStack(venv, 3),
    "check_nan": lambda venv: sb3.VecCheckNan(venv, raise_exception=True),
}


@pytest.mark.filterwarnings("ignore:The environment is already wrapped")
@pytest.mark.parametrize(
    ("game", "wrapper"), [("labors", "none"), *(("brothers", name) for name in WRAPPERS)]
)
def test_steps_are_alike_under_each_wrapper(game, wrapper):
    ours, theirs = (
        [venv.reset(), play(venv), venv.reset()] for venv in map(WRAPPERS[wrapper], pair(game))
    )
    assert_alike(ours, theirs)
    assert opponents_met(ours[1])


def test_forfeits_are_alike():
    ours, theirs = (
        [venv.reset(), venv.step(np.full(SIZE, 999))] for venv in pair(on_illegal="terminate")
    )
    assert_alike(ours, theirs)


@pytest.mark.parametrize("indices", [None, 1, -1, [2, 0], range(2), []], ids=str)
def test_single_envs_answer_alike(indices):
    shared = ("observation_space", "action_space", "state_space", "action_names", "render_mode")

    def answers(venv):
        venv.reset()
        return [
            [venv.get_attr(name, indices) for name in (*shared, *OPTIONS, "game", "learner")],
            [masks() for masks in venv.get_attr("action_masks", indices)],
            [venv.env_method(name, indices=indices) for name in ("action_masks", "state")],
            venv.env_method("get_wrapper_attr", "max_turns", indices=indices),
            [
                venv.env_is_wrapped(kind, indices)
                for kind in (Monitor, gymnasium.wrappers.TimeLimit)
            ],
        ]

    assert_alike(*map(answers, pair()))


def test_what_an_env_lacks_raises_alike():
    for venv in pair():
        assert is_masking_supported(venv)
        assert not any(map(venv.has_attr, ("compute_reward", "num_envs", "step_async", "seats")))
        with pytest.raises(AttributeError, match="compute_reward"):
            venv.env_method("compute_reward")
        with pytest.raises(IndexError):
            venv.get_attr("render_mode", SIZE)


def test_new_opponents_sit_down_with_each_next_game():
    def answers(venv):
        venv.reset()
        played = []
        for opponents in ("hoarder", {"random": 1, "greedy": 0}):
            venv.env_method("set_wrapper_attr", "opponents", opponents)
            assert venv.get_attr("opponents") == [opponents] * SIZE
            played += play(venv, 40)
        return played

    ours, theirs = map(answers, pair())
    assert_alike(ours, theirs)
    assert opponents_met(ours).count("greedy") == SIZE
    assert {*opponents_met(ours)} == {"greedy", "hoarder", "random"}


@pytest.mark.parametrize("assign", [setattr, lambda venv, *pair: venv.set_attr(*pair)])
def test_an_assigned_option_takes_effect_or_is_refused(assign):
    venv = pair()[0]
    for name in ("game", "setup", "num_envs", *venv.setup.options):
        with pytest.raises(twelve.TwelveError, match=f"{name} is fixed"):
            assign(venv, name, getattr(venv, name))
    for name in ("opponents", "shaping", "render_mode", "viewer"):
        with pytest.raises(twelve.TwelveError, match="'nonsense'"):
            assign(venv, name, "nonsense")
    assign(venv, "opponents", "hoarder")
    assign(venv, "shaping", 0.0)
    expected = pair(opponents="hoarder", reward="win")[0]
    assert_alike([venv.reset(), play(venv)], [expected.reset(), play(expected)])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda venv: venv.set_attr("oponents", "random"), "'oponents'; choose from opponents"),
        (lambda venv: venv.set_attr("opponents", "random", 0), "only for all of them"),
        (lambda venv: venv.set_options({"position": {}}), "no reset options"),
        (lambda venv: venv.set_options([{}, {}, {"position": {}}]), "no reset options"),
        (lambda venv: venv.set_attr("render_mode", "human"), "choose from ansi, rgb_array"),
        (lambda venv: venv.step_wait(), "call step_async"),
    ],
)
def test_a_refusal_names_its_cause_and_changes_nothing(call, message):
    venv, untouched = pair()
    assert_alike([venv.reset(), play(venv, 1)], [untouched.reset(), play(untouched, 1)])
    with pytest.raises(twelve.TwelveError, match=message):
        call(venv)
    venv.set_options([{}] * SIZE)
    assert_alike([play(venv, 3), venv.reset()], [play(untouched, 3), untouched.reset()])


def test_the_learner_never_moves_for_an_opponent_that_raised():
    failures = []

    def opponent(observation, mask):
        if failures:
            raise failures.pop()
        return lowest(mask)

    for venv in pair(opponents=opponent):
        venv.reset()
        failures.append(OSError())
        with pytest.raises(twelve.TwelveError, match="OSError"):
            play(venv)
        with pytest.raises(twelve.TwelveError, match="call reset"):
            play(venv, 1)


def test_seed_none_follows_numpys_global_generator():
    def seeded(venv):
        np.random.seed(0)  # noqa: NPY002
        return venv.seed(None)[0], venv.reset()[0], np.random.random()  # noqa: NPY002

    before = np.random.get_state()  # noqa: NPY002
    ours, theirs = map(seeded, pair())
    np.random.set_state(before)  # noqa: NPY002
    assert_alike(ours, theirs)


@pytest.mark.parametrize("copied", [copy.deepcopy, lambda venv: pickle.loads(pickle.dumps(venv))])
def test_copies_go_on_alike_unless_nothing_was_seeded_or_dealt(copied):
    venv = twelve.vec_env("brothers", SIZE, **OPTIONS)
    twins = [copied(venv) for _ in range(4)]
    for each in (venv, *twins):
        each.reset()
    assert len({twin.state().tobytes() for twin in twins}) == 4
    assert_alike(play(copied(venv)), play(venv))


def test_changing_a_mask_changes_no_later_one():
    venv = pair()[0]
    venv.reset()
    venv.action_masks()[:] = venv.env_method("action_masks")[0][:] = 0
    assert venv.action_masks().any(axis=1).all()


def test_evaluation_reports_the_games_own_rewards_under_a_wrapper_that_scales_them(recwarn):
    class Highest:
        def __init__(self, venv):
            self.predict = lambda *_, **__: (highest(get_action_masks(venv)), None)

    ours, theirs = (
        evaluate_policy(Highest(venv), sb3.VecNormalize(venv), 6, return_episode_rewards=True)
        for venv in pair()
    )
    assert_alike(ours, theirs)
    assert not [each for each in recwarn if "Monitor" in str(each.message)]


def test_maskable_ppo_learns_and_evaluates_alike():
    def learned(venv, judge):
        torch.manual_seed(0)
        callback = MaskableEvalCallback(judge, n_eval_episodes=3, eval_freq=32, verbose=0)
        model = MaskablePPO("MlpPolicy", venv, n_steps=32, batch_size=96, n_epochs=1, device="cpu")
        model.learn(1, callback)
        return [list(model.ep_info_buffer), float(callback.last_mean_reward)]

    ours, theirs = map(learned, pair(), pair())
    assert_alike(ours, theirs)
    assert ours[0]


@pytest.mark.parametrize("viewer", [None, "player_1", "all"])
def test_pictures_and_text_are_alike_but_for_the_log(viewer, monkeypatch):
    monkeypatch.setattr(Story, "sentences", lambda *_: [])
    venvs = pair(render_mode="rgb_array", viewer=viewer)
    for venv in venvs:
        venv.reset()
    ours, theirs = (np.array(venv.get_images()) for venv in venvs)
    assert np.array_equal(ours, theirs)
    for venv in (venvs := pair(render_mode="ansi", viewer=viewer)):
        venv.reset()
    ours, theirs = (venv.env_method("render") for venv in venvs)
    assert ours == theirs


def test_rendering_with_no_mode_warns_alike():
    for venv in pair():
        venv.reset()
        with pytest.warns(UserWarning, match="render_mode"):
            assert venv.render() is None
        with pytest.warns(UserWarning, match="rgb_array"):
            assert venv.get_images() == [None] * SIZE


def test_the_video_recorder_records(tmp_path):
    venv = twelve.vec_env("labors", 1, seed=0, render_mode="rgb_array")
    recorder = sb3.VecVideoRecorder(venv, str(tmp_path), lambda step: step == 0, video_length=2)
    recorder.reset()
    play(recorder, 2)
    recorder.close()
    assert recorder.frames_per_sec == pair()[1].metadata["render_fps"]
    assert next(tmp_path.glob("*.mp4")).stat().st_size > 10_000
