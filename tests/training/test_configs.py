"""Every key has one reading, and none is accepted and then ignored."""

import json
import shlex
import shutil
from pathlib import Path

import pytest
from helpers import RELEASED

from twelve import TwelveError
from twelve.support.configuration import Flag, GameOptions, Section, differences, parse_yaml
from twelve.support.folders import Manifest
from twelve.support.schema import validated
from twelve.training.config.schema import LeagueConfig, PpoConfig, WarmStartConfig
from twelve.training.config.stored import config_yaml, stored_config
from twelve.training.exploit import exploiter_config
from twelve.training.runs import load_config


@pytest.fixture
def read(tmp_path):
    def config_with(text, *assignments):
        (tmp_path / "c.yaml").write_text(text if "%YAML" in text else f"game: labors\n{text}\n")
        return load_config(tmp_path / "c.yaml", *assignments)

    return config_with


@pytest.mark.parametrize(
    ("spelled", "plain"),
    [
        ("options: {max_turns: 1e3}", "options: {max_turns: 1000}"),
        ("options: {max_turns: '1e3'}\nsteps: '1e3'", "options: {max_turns: 1000}\nsteps: 1000"),
        ("options: {open_hands: yes, recall: Off}", "options: {open_hands: true, recall: false}"),
        ("options:\n  max_turns:", "options: {max_turns: null}"),
        ("evaluation: {opponents: thief}", "evaluation: {opponents: [thief]}"),
        ("opponents: [greedy, greedy, thief]", "opponents: {greedy: 2, thief: 1}"),
        ("ppo:\nnetwork:\nshaping:\nevaluation:\noptions:\nplayers:\ninitial_policy:", ""),
        ("league:\nwarm_start:", "league: {}\nwarm_start: {}"),
        ("settings: {a: no, b: 1.0}", "settings: {a: false, b: 1e0}"),
        ("league: null\nwarm_start: ~", ""),
        ("opponents: [lr=1, lr=2, 'a=1,b=2']", "opponents: {lr=1: 1, lr=2: 1, 'a=1,b=2': 1}"),
    ],
)
def test_spellings_agree(read, spelled, plain):
    assert read(spelled).model_dump_json() == read(plain).model_dump_json()


def test_a_bare_section_is_on_and_null_turns_it_off(read):
    assert (read("league:").league, read("league:", "league=null").league) == (LeagueConfig(), None)


def test_game_options_and_flags_read_alike():
    class Both(Section):
        flag: Flag
        options: GameOptions

    text = "{flag: Yes, options: {flag: Yes, recall: once, deck: {save: 1e1}, one: 1}}"
    assert validated(Both, parse_yaml(text, "text"), "text").model_dump_json() == (
        '{"flag":true,"options":{"flag":true,"recall":"once","deck":{"save":10},"one":1}}'
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("opponents: [ismcts:simulations=500,turns=2]", "line 2: YAML splits .*; quote"),
        ("opponents: [ismcts:simulations=500, turns=2]", "quote"),
        ("opponents: {ismcts:simulations=500,turns=2: 3}", "quote"),
        ("warm_start: {teacher: ismcts:simulations=500,turns=2}", "quote"),
        ("evaluation: {opponents: [runs/lr=0.1,gamma=0.9]}", "quote"),
        ("initial_policy: 2026-01-01", "quote"),
        ("%YAML 1.3\n---\ngame: labors", "c.yaml.*version"),
        ("steps: !!bool x", "'x' does not fit its tag"),
        ("steps: !!timestamp x", "c.yaml"),
        ("? [[1]]\n: 2", "c.yaml"),
        ("seed:", "seed: Input should be a number"),
        ("steps: .inf", "steps: Input should be a valid integer"),
        ("options: {max_turns: 1.5}", "max_turns must be a whole number"),
        ("shaping: null", "shaping: Input should be `key: value` lines"),
        ("initial_policy: champion\nwarm_start: {}", "would overwrite the weights"),
    ],
)
def test_a_faulty_value_gets_one_line(read, text, message):
    with pytest.raises(TwelveError, match=message) as refusal:
        read(text)
    assert "\n" not in str(refusal.value)


def test_a_schedule_rises_only_when_asked(read):
    ppo = read("ppo: {learning_rate: 1e-5, ent_coef: 0}").ppo
    assert (ppo.final_learning_rate, ppo.final_ent_coef) == (1e-5, 0)
    assert read("ppo: {ent_coef: 0, final_ent_coef: 0.1}").ppo.final_ent_coef == 0.1
    assert read("ppo: {ent_coef: 0.5}").ppo.final_ent_coef == PpoConfig().final_ent_coef


def test_an_initial_policy_replaces_the_warm_start_and_sets_the_network():
    config = load_config("brothers", "players=3", initial_policy=RELEASED / "run")
    assert (config.warm_start, config.network.width) == (None, 8)
    assert load_config("brothers", "initial_policy=champion").warm_start is None
    assert load_config("brothers", "initial_policy=null").warm_start == WarmStartConfig()
    assert load_config("brothers", warm_start=None).warm_start is None


def test_a_change_reaches_its_key_and_no_other():
    usual = load_config("labors")
    assert load_config("labors", "network.width=64").model_dump() == usual.model_dump()
    flat = load_config("labors", "network.kind=flat")
    assert differences(usual.model_dump(), flat.model_dump()) == [
        "network.kind was 'scorer' and is now 'flat'"
    ]
    continued = load_config("labors", initial_policy="champion-v1")
    assert (continued.ppo, continued.steps, continued.network.width) == (usual.ppo, usual.steps, 96)
    assert exploiter_config("labors", "thief", "initial_policy=champion").learner == "lookahead"
    with pytest.raises(TwelveError, match=r"no use for the key 'ppo'.* --config"):
        exploiter_config("labors", "thief", "ppo.n_epochs=2")


def test_an_exploiter_keeps_its_configs_critic(tmp_path):
    (tmp_path / "c.yaml").write_text("{game: labors, network: {critic: state}}")
    config = exploiter_config("labors", "champion", base=str(tmp_path / "c.yaml"))
    assert (config.network.critic, config.initial_policy) == ("state", "champion")


def test_an_exploiter_keeps_the_default_config_and_its_aim():
    for target, first in (("champion:players=4", "champion:players=4"), ("thief", "champion")):
        config = exploiter_config("labors", target)
        assert (config.learner, config.initial_policy) == ("lookahead", first)
    config = exploiter_config("labors", "champion", "evaluation={games: 8}", base="labors-steady")
    assert (config.ppo, config.initial_policy) == (load_config("labors-steady").ppo, "champion")
    assert (config.opponents, config.evaluation.opponents) == ({"champion": 1}, ["champion"])
    for change in ("initial_policy=null", "warm_start.decisions=2e5", "network.kind=flat"):
        config = exploiter_config("labors", "champion", change, base="labors-steady")
        assert (config.initial_policy, config.warm_start) == (
            None,
            WarmStartConfig(teacher="champion"),
        )
    assert (
        exploiter_config(
            "labors", "thief", "initial_policy=champion", base="labors-steady"
        ).warm_start
        is None
    )
    assert (
        exploiter_config("labors", "thief", "warm_start=null", base="labors-steady").warm_start
        is None
    )
    assert exploiter_config("labors", "thief", base="labors").warm_start.teacher == "thief"


def test_an_exploiter_meets_its_target_at_the_table_that_is_set():
    flat = json.loads((RELEASED / "flat/policy.json").read_text())
    players = flat["options"]["players"]
    config = exploiter_config(flat["game"], str(RELEASED / "flat"), f"players={players}")
    assert (config.players, config.network.kind) == (players, "flat")


def test_stored_configs_keep_their_meaning(tmp_path):
    """Release 0.1.0 wrote a bare `league:` for a run without one."""
    config = load_config("brothers", "warm_start=null")
    assert "league: null" in config_yaml(config)
    (tmp_path / "config.yaml").write_text(config_yaml(config).replace(" null", ""))
    assert load_config(tmp_path / "config.yaml") == config
    config = load_config("brothers", "initial_policy=champion").model_dump()
    assert stored_config(config | {"warm_start": WarmStartConfig().model_dump()}) == config


def test_a_refused_resume_names_the_arguments_that_are_accepted(command, tmp_path):
    shutil.copytree(RELEASED / "run", "run")
    text = (RELEASED / "tiny.yaml").read_text().replace("[greedy,", "[greedy, greedy,")
    Path("tiny.yaml").write_text(text.replace("n_steps: 16", "n_steps: 8"))
    advice = """--set 'opponents={"greedy": 1.0, "hoarder": 1.0}' --set ppo.n_steps=16"""
    command("train tiny.yaml --out run --resume", fails=f"to resume it, give {advice}, or")
    assert "schemer" in command("train tiny.yaml --out run --resume", *shlex.split(advice))


def test_a_manifest_is_not_held_to_keys_that_were_added_since(tmp_path):
    def start(identity):
        manifest = Manifest(tmp_path, "run", 1)
        with manifest.claim(identity, lambda config: {"added": 0} | config):
            manifest.save()
            return (tmp_path / "run.json").read_bytes()

    manifest = start({"config": {"seed": 1}})
    assert start({"config": {"seed": 1, "added": 0}, "agents": {"mine": "abc"}}) == manifest
    with pytest.raises(TwelveError, match="added was 0 and is now 1"):
        start({"config": {"seed": 1, "added": 1}})


def aliases(template):
    """Each of nine levels repeats the one before it nine times."""
    levels = ["l0: &l0 {a: 1}"]
    for level in range(1, 10):
        levels.append(f"l{level}: &l{level} " + template.format(f"*l{level - 1}, " * 9))
    return "settings: {" + ", ".join(levels) + "}"


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        (aliases("[{}]"), "20000 values"),
        (aliases("{{<<: [{}]}}"), "20000 values"),
        ("settings: &itself {a: *itself}", "20000 values"),
        ("settings: " + "[" * 20_000, "32 levels"),
        ("settings: " + "{a: " * 20_000, "32 levels"),
        ("settings:\n" + "- " * 20_000, "32 levels"),
    ],
    ids=range(6),
)
def test_yaml_that_is_too_large_or_too_deep_is_refused(read, text, limit):
    with pytest.raises(TwelveError, match=f"more than {limit}"):
        read(text)


def test_an_alias_of_ordinary_size_is_read(read):
    config = read("opponents: &both [greedy, thief]\nevaluation: {opponents: *both}")
    assert config.evaluation.opponents == list(config.opponents) == ["greedy", "thief"]
