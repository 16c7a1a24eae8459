"""dozen.py runs in a process of its own, so that the other tests meet only the real games."""

from helpers import TESTS, python, with_helpers


def check(folder):
    import dozen  # first, since importing it registers the game
    import leak_proof
    import test_harness as harness
    from helpers import played

    import twelve
    from twelve.evaluation.matches import evaluate
    from twelve.evaluation.replays import Replay

    for table in (("dozen", 2), ("dozen", 3)):
        harness.test_cards_are_conserved_and_observations_stay_in_their_space(*table)
        harness.test_masked_in_actions_apply_and_all_others_are_refused(*table)
        harness.test_the_batch_plays_the_same_games_as_the_aec_env(*table)
        harness.test_the_gymnasium_env_and_the_vec_env_play_the_same_games(*table)
        assert leak_proof.check_positions(*table, 400, agents=(), size=40) == 400
        assert (
            leak_proof.check_games(*table, 0, every=3, searches=leak_proof.SEARCHES[:1], turns=60)
            > 5
        )
    env = played(twelve.env("dozen"), 0, limit=6)
    omens = [line for line in env.log("all") if "omen" in line]
    own = [line for line in omens if line.startswith("player_0")]
    assert [line for line in env.log("player_0") if "omen" in line] == own != omens
    page = Replay.of(env).page("player_0", review="greedy")
    assert "Charm: " in str(page.game["pieces"]) and env.scene().pixels().std() > 0
    twin = twelve.env("dozen")
    twin.reset(options={"position": env.position()})
    assert twin.position() == env.position()
    assert evaluate("dozen", "greedy", "random", games=400).win_rate().low > 0.6
    entities = twelve.entities("dozen")
    charms = entities.split(env.observe("player_0")["observation"])["charm"]
    assert dozen.KINDS[charms.argmax()] == env.view("player_0")["charm"]
    assert entities.actions[2] == ("play", "card", dozen.KINDS.index("moon"))
    small = {"ppo": {"num_envs": 64, "batch_size": 256}, "steps": 20_000, "threads": 1}
    config = twelve.load_config("brothers-selfplay", game="dozen", players=2, **small)
    twelve.train(config, folder, show_progress=False)
    assert evaluate("dozen", folder, "random", games=400).win_rate().low > 0.6


def test_a_third_game_passes_the_harness_and_the_leak_proof_and_keeps_its_secrets(tmp_path):
    code = f"import test_third_game; test_third_game.check({str(tmp_path)!r}); print('passed')"
    assert python("-c", code, cwd=TESTS / "envs", env=with_helpers()).stdout == "passed\n"
