"""The page in a real browser, with a mouse and with touch. Everything here stays on loopback."""

import re
import shlex
import shutil
import signal
import subprocess
import sys
import threading
from contextlib import contextmanager
from dataclasses import replace
from itertools import pairwise
from urllib.parse import urlsplit

import pytest
from helpers import played
from playwright.sync_api import expect, sync_playwright
from web_support import served

import twelve
from twelve.analysis import record_games
from twelve.envs.options import Setup
from twelve.evaluation.replays import Replay
from twelve.play.human_game import resumed, started
from twelve.play.session import PlaySession

HOSTILE = "</script><img src=x onerror=alert(1)>" + "W" * 60
SCREENS = {
    "desktop": {"viewport": {"width": 1280, "height": 800}},
    "phone": {"viewport": {"width": 360, "height": 660}, "has_touch": True, "is_mobile": True},
    "sideways": {"viewport": {"width": 844, "height": 340}, "has_touch": True, "is_mobile": True},
}
on_both_screens = pytest.mark.parametrize("screen", ["desktop", "phone"])
expect.set_options(timeout=30_000)  # for a busy machine


@pytest.fixture(scope="module")
def browser():
    if not shutil.which("chromium"):
        pytest.skip("needs chromium on PATH")
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def screen():
    return "desktop"


@pytest.fixture
def tab(browser, screen):
    """It must end without an error, a dialog or a request to anything but its own address."""
    context = browser.new_context(**SCREENS[screen])
    surprises, requests = [], []
    context.on("weberror", lambda error: surprises.append(error.error))
    context.on("dialog", surprises.append)
    context.on("request", lambda request: requests.append(urlsplit(request.url)))
    yield context.new_page()
    context.close()
    assert not surprises
    assert all(each.hostname == "127.0.0.1" or each.path.endswith(".html") for each in requests)


@pytest.fixture(scope="module")
def replays():
    """A long game of each kind at a full table."""
    return {
        game: record_games(game, "champion-v2", "greedy", players=count, games=1, max_turns=turns)[
            0
        ]
        for game, count, turns in (("labors", 4, 130), ("brothers", 9, 240))
    }


@pytest.fixture(scope="module")
def pages(replays, tmp_path_factory):
    """Their addresses, and under "seat" that of one seat's page of Brothers."""
    folder = tmp_path_factory.mktemp("pages")
    labors = replace(replays["labors"], agents=["champion-v2", HOSTILE, "greedy", "greedy"])
    for game, replay in (replays | {"labors": labors}).items():
        replay.page(review="champion-v2").save(folder / f"{game}.html")
    replays["brothers"].page("player_3").save(folder / "seat.html")
    return {file.stem: file.as_uri() for file in folder.iterdir()}


def visit(tab, address):
    tab.goto(address)
    tab.wait_for_selector("#hand .zone")
    return tab.locator("#place")


def go_to_step(tab, step):
    change = """(hash) => new Promise((done) => {
      addEventListener("hashchange", () => done(), { once: true });
      location.hash = hash;
    })"""
    tab.evaluate(change, f"#view=all&step={step + 1}")


def decisions(replay):
    """For each, the number of its choices, its seat and its phase."""
    return [
        (env.games["legal_count"][0], env.agent_selection, env.view(env.agent_selection)["phase"])
        for env, action in replay.steps()
        if action is not None
    ]


# Text that is too small, breaks in mid-word, or sticks out of the page or its tile.
UNREADABLE = """() => {
  const found = [], walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  for (let text; (text = walker.nextNode()); ) {
    const parent = text.parentElement, range = new Range();
    if (!text.data.trim() || !parent.checkVisibility()) continue;
    if (parent.closest(".unseen, .columns, .shortcut")) continue;  // these are meant to stick out
    range.selectNode(text);
    const box = range.getBoundingClientRect();
    let isBad = parseFloat(getComputedStyle(parent).fontSize) < 12;
    isBad ||= /\\.\\.\\.|\\u2026/.test(text.data);
    for (const { 0: word, index } of text.data.matchAll(/[a-z]{4,20}/gi)) {
      range.setStart(text, index);
      range.setEnd(text, index + word.length);
      isBad ||= range.getClientRects().length > 1 && !parent.closest(".agent, #remarks");
    }
    for (let outer = parent; outer; outer = outer.parentElement) {
      const limit = outer.getBoundingClientRect(), { overflowY, display } = getComputedStyle(outer);
      if (display === "contents" || display === "inline") continue;
      isBad ||= box.left < limit.left - 1 || box.right > limit.right + 1;
      if (overflowY === "hidden" || outer.matches(".tile")) isBad ||= box.bottom > limit.bottom + 1;
    }
    if (isBad) found.push(text.data);
  }
  return document.documentElement.scrollWidth > innerWidth ? ["the page", ...found] : found;
}"""
# Those of the elements that are scrolled away or covered, in whole or in part.
OUT_OF_SIGHT = """(elements) => elements.filter((element) => {
  const { left, right, top, bottom } = element.getBoundingClientRect();
  const isAt = (y) => element.contains(document.elementFromPoint((left + right) / 2, y));
  return !isAt(top + 3) || !isAt(bottom - 3);
}).map((element) => element.textContent)"""
PLACES = "(elements) => elements.map((element) => element.getBoundingClientRect().toJSON())"


def is_in_sight(tab, selector):
    elements = tab.locator(selector)
    assert elements.count(), selector
    return elements.evaluate_all(OUT_OF_SIGHT) == []


@on_both_screens
@pytest.mark.parametrize("game", ["labors", "brothers"])
def test_no_text_is_clipped_or_tiny(tab, pages, game, screen):
    place = visit(tab, pages[game])
    panels = ["review", "log", "moments", "board" if screen == "phone" else "log"]
    for panel, share in zip([*panels, panels[-1]], [0.2, 0.4, 0.6, 0.8, 0.99], strict=True):
        before = place.inner_text()
        tab.locator(f"#{panel}-tab").dispatch_event("click")
        chart = tab.locator("#chart").bounding_box()
        tab.mouse.click(chart["x"] + share * chart["width"], chart["y"] + 10)
        assert place.inner_text() != before and tab.evaluate(UNREADABLE) == []
    tab.locator("#open-rules").click()
    assert tab.evaluate(UNREADABLE) == []


def test_a_name_stays_text_and_the_check_of_texts_can_fail(tab, pages):
    visit(tab, pages["labors"])
    assert tab.locator("#seats .agent").all_inner_texts()[:3] == ["champion-v2", HOSTILE, "greedy"]
    tab.locator("#seats .agent").nth(1).evaluate("(name) => name.style.whiteSpace = 'nowrap'")
    tab.locator("#question").evaluate("(words) => words.style.width = '2em'")
    assert {HOSTILE, tab.inner_text("#question")} <= {*tab.evaluate(UNREADABLE)}


def test_nine_seats_and_their_deeds_fit_a_desktop(tab, pages, replays):
    visit(tab, pages["brothers"])
    for step in range(0, len(replays["brothers"].actions), 61):
        go_to_step(tab, step)
        assert is_in_sight(tab, "#seats .tile") and is_in_sight(tab, "#hand .tile")
    tab.keyboard.press("End")
    view = replays["brothers"].env().view("player_0")
    cells = tab.locator("#seats .tile").first.locator(".tally > *").all_text_contents()
    saves, attacks = view["saves"][0], view["attacks"][0]
    assert cells == [
        "★" * (name in view["favorites"])
        + f"+{saves[name]}" * bool(saves[name])
        + f"−{attacks[name]}" * bool(attacks[name])
        for name in saves
    ]


@on_both_screens
def test_the_move_that_was_played_shows_among_many_choices(tab, pages, replays):
    visit(tab, pages["labors"])
    steps = [step for step, (count, *_) in enumerate(decisions(replays["labors"])) if count > 7]
    for step in steps[:6]:
        go_to_step(tab, step)
        assert is_in_sight(tab, ".choice.taken") and is_in_sight(tab, "#question")
    assert len(steps) > 5


def test_the_keys_step_wherever_the_last_click_was(tab, pages):
    place = visit(tab, pages["brothers"])
    for key, number in [("PageDown", 11), ("ArrowRight", 12), ("ArrowLeft", 11), ("Home", 1)]:
        tab.keyboard.press(key)
        assert f"decision {number} of" in place.inner_text()
    for number, part in enumerate(["#moments-tab", "#log-tab", "#log", "#viewer"], 2):
        tab.locator(part).focus() if part == "#viewer" else tab.locator(part).click()
        tab.keyboard.press("ArrowRight")
        assert f"decision {number} of" in place.inner_text()
    expect(tab.locator("#viewer")).to_have_value("all")
    expect(tab.locator("#log-tab")).to_have_attribute("aria-selected", "true")


def test_the_place_survives_any_change_of_the_point_of_view(tab, pages):
    place = visit(tab, pages["brothers"] + "#view=all&step=150")
    assert "decision 150 of" in place.inner_text()
    for _ in range(2):
        tab.keyboard.press("ArrowRight")
        where, decision = place.inner_text(), tab.locator("#choices").inner_text()
        decider = tab.locator("#decider").inner_text().split()[1]
        tab.keyboard.press("v")
        assert tab.locator("#viewer").input_value() == "player_0"
        tab.locator("#viewer").select_option("all")
        assert place.inner_text() == where
        tab.locator("#viewer").select_option(decider)
        assert tab.locator("#choices").inner_text() == decision
        tab.locator("#viewer").select_option("all")
    visit(tab, pages["brothers"] + "#view=nobody&step=-x&line=y")
    expect(place).to_contain_text("decision 1 of")


def test_a_link_shows_the_same_moment_on_the_whole_page_and_on_a_seats(tab, pages, replays):
    other = tab.context.new_page()
    visit(other, pages["seat"] + "#view=player_3&step=30")  # a count of that page's decisions
    expect(other.locator("#place")).to_contain_text("decision 30 of")
    tab.clock.install()
    visit(tab, pages["brothers"])

    def moment(page):
        return page.locator("#log li:last-child, #choices .words").all_inner_texts()

    def share():
        tab.clock.fast_forward(1000)  # the address is written after a pause
        other.goto("about:blank")
        visit(other, f"{pages['seat']}#{urlsplit(tab.url).fragment}")

    seats = [seat for _, seat, _ in decisions(replays["brothers"])]
    own = [step for step, seat in enumerate(seats) if seat == "player_3"]
    twice = next(step for step in own if seats[step - 1] == "player_3")
    for step, view in ((twice, "all"), (own[20], "all"), (own[30] + 1, "player_3")):
        go_to_step(tab, step)
        tab.locator("#viewer").select_option(view)
        share()
        assert f"decision {sum(each <= step for each in own)} of" in other.inner_text("#place")
    assert moment(other) == moment(tab)
    where = tab.inner_text("#place").removesuffix(", player_3's latest")
    tab.reload()
    expect(tab.locator("#place")).to_have_text(where)


def test_a_jump_shows_its_event_and_the_log_hides_nothing_in_silence(tab, pages):
    visit(tab, pages["brothers"] + "#view=player_5")
    tab.locator("#log-tab").click()
    for _ in range(4):
        tab.keyboard.press("n")
        assert tab.inner_text("#log .sought") in tab.inner_text("#news")
        assert is_in_sight(tab, "#log .sought")
    tab.keyboard.press("End")
    tab.get_by_role("button", name="earlier lines").click()
    assert tab.locator("#log li").first.inner_text() == "Turn 1: player_0."


def test_the_list_and_the_chart_put_each_event_in_its_turn(tab, pages, replays):
    visit(tab, pages["labors"] + "#view=player_2")
    scorings = [e for e in replays["labors"].events() if e["event"] in ("labor", "adventure")]
    listed = tab.locator("#moments button", has_text="completes").locator(".when")
    assert listed.all_text_contents() == [f"Turn {each['turn']}" for each in scorings] != []
    labels = tab.locator(".turn-label").all()
    (first, left), (last, right) = (
        (int(each.text_content()[5:]), float(each.get_attribute("x"))) for each in labels[:2]
    )

    def turn_at(x):
        return int(first + (float(x) - left) * (last - first) / (right - left) + 0.008)

    for seat, line in enumerate(tab.locator("#chart .standing").all()):
        corners = re.findall(r"[MH]([\d.]+)[ V]([\d.]+)", line.get_attribute("d"))
        rises = [x for (_, y), (x, to) in pairwise(corners) if to != y]
        assert list(map(turn_at, rises)) == [e["turn"] for e in scorings if e["seat"] == seat]


@pytest.mark.parametrize("game", ["labors", "brothers"])
def test_every_figure_is_a_chance_of_winning_or_says_whose_it_is(tab, pages, game):
    visit(tab, pages[game] + "#view=player_0")
    assert "Chance of winning" in tab.locator("#chart").text_content()
    assert re.search(r"player_0 had a \d+% chance of winning", tab.inner_text("#remarks"))
    assert "champion-v2's own value is" in tab.inner_text("#remarks .own")
    assert "may be far off" in tab.inner_text("#remarks")  # because of `max_turns`
    assert all(each.endswith("% likely") for each in tab.locator(".figure.own").all_text_contents())


@pytest.mark.parametrize("game", ["labors", "brothers"])
def test_mistakes_are_listed_by_their_cost(tab, game):
    # Two random players keep a game even, and so their mistakes are many and costly.
    replay = record_games(game, "random", "random", players=2, games=1, max_turns=60)[0]
    tab.set_content(replay.page(review="champion").html)
    expect(tab.locator("#place")).to_contain_text("decision 1 of")
    costs = tab.locator("#review .figure b").all_inner_texts()
    assert costs == sorted(costs, key=lambda text: -float(text[1:-1]))
    assert len(costs) == tab.locator("#chart .mistake").count() > 1
    for index in (0, -1):
        tab.locator("#review button").nth(index).click()
        expect(tab.locator("#remarks")).to_contain_text(f"cost {costs[index][1:]} of a win")
        expect(tab.locator(".choice.taken .advice")).to_contain_text(f"{costs[index]} to win")


def test_the_move_that_wins_labors_has_a_chance_of_100_percent(tab):
    for replay in record_games("labors", "greedy", "random", games=2):
        tab.set_content(replay.page(review="champion").html)
        expect(tab.locator("#place")).to_contain_text("decision 1 of")
        tab.keyboard.press("End")
        tab.keyboard.press("ArrowLeft")
        expect(tab.locator("#remarks")).to_contain_text("The chance of winning is then 100%.")
        tab.goto("about:blank")


def test_pieces_and_the_chart_explain_themselves(tab, pages):
    visit(tab, pages["labors"] + "#view=player_0")
    tab.locator(".ring .tile", has_text="Delphi").first.hover()
    expect(tab.get_by_role("tooltip")).to_contain_text("top seven cards")
    tab.locator(".list .chip").first.focus()
    expect(tab.get_by_role("tooltip")).to_contain_text("A Hero card")
    assert 'slider "Decision"' in tab.locator("nav").aria_snapshot()


def test_a_notebook_shows_a_replay_inline(tab):
    replay = Replay.of(played(twelve.env("labors"), 0, limit=10), [HOSTILE, '"'])
    tab.set_content(replay._repr_html_())
    inside = tab.frame_locator("iframe")
    inside.get_by_role("button", name="Step forward").click()
    expect(inside.locator("#place")).to_contain_text("decision 2 of 11")


@contextmanager
def playing(tab, opening):
    """The page's clock stands still, and moves only in `wait`."""
    with served(opening) as (game, url):
        tab.clock.install(time=0)
        tab.clock.pause_at(3600)
        visit(tab, url)
        wait(tab)
        yield game


def wait(tab):
    """As a person takes a moment to look."""
    tab.clock.run_for(600)


def at_decision(tab, number):
    tab.wait_for_selector(
        f'body:not([aria-busy]) #chart[aria-valuenow="{number}"]', state="attached"
    )


def stopped_at(replay, step, folder):
    """A game for the person to go on with, from the seat that decides there."""
    person = decisions(replay)[step][1]
    names = [
        "human" if f"player_{seat}" == person else "greedy" for seat in range(len(replay.agents))
    ]
    Replay(replay.setup, replay.start, replay.actions[:step], names).save(folder / f"{step}.json")
    return resumed(folder / f"{step}.json", (), "champion-v2")


def fullest(replay, phase):
    """The step at which that phase has most choices."""
    counts = [count * (each == phase) for count, _, each in decisions(replay)]
    return counts.index(max(counts))


@on_both_screens
@pytest.mark.parametrize(("game", "phase"), [("labors", "move"), ("brothers", "event")])
def test_a_decision_fits_the_screen_and_no_help_plays_or_moves_anything(
    tab, replays, tmp_path, screen, game, phase
):
    press = tab.touchscreen.tap if screen == "phone" else tab.mouse.click
    with playing(tab, stopped_at(replays[game], fullest(replays[game], phase), tmp_path)) as game:
        moves = []
        tab.on("request", lambda request: "/move" in request.url and moves.append(request))
        assert tab.inner_text("#question") == game.env.scene().tabletop().question()
        for part in ("#hand .tile", "#log li:nth-last-child(-n + 2)", "#question", ".choice"):
            assert is_in_sight(tab, part), part

        def press_twice(element):
            element.scroll_into_view_if_needed()
            box = element.bounding_box()
            for _ in range(2):
                press(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
                at_decision(tab, game.decisions_made + 1)
                wait(tab)

        fixed = tab.locator("button:visible, .tile")
        places = fixed.evaluate_all(PLACES)
        press_twice(tab.locator("#hint"))
        expect(tab.locator("#remarks")).to_contain_text("champion-v2 would choose")
        assert fixed.evaluate_all(PLACES) == places
        for key in ("h", "h", "Enter", "Space"):
            tab.keyboard.press(key)
        for piece in tab.locator(".tile.legal").all()[:2]:
            press_twice(piece)
            expect(tab.get_by_role("tooltip")).to_contain_text(piece.locator("b").inner_text())
            assert tab.locator(".choice.meant").count() == 1
            for key in ("Enter", "Space", "Escape"):
                tab.keyboard.press(key)
        tab.locator("#open-rules").click()
        tab.keyboard.press("1")
        tab.locator("#close-rules").click()
        assert not moves and tab.locator(".tile.legal").count()


@on_both_screens
def test_a_move_needs_a_position_that_has_been_on_the_screen_for_a_moment(tab, tmp_path, screen):
    with playing(tab, started(Setup("labors"), ["greedy"], "greedy", 0, 1, tmp_path / "a")) as game:

        def press_the_last_choice():
            box = tab.locator(".choice").last.bounding_box()
            (tab.touchscreen.tap if screen == "phone" else tab.mouse.click)(
                box["x"] + 9, box["y"] + 9
            )

        for made, press in enumerate([lambda: tab.keyboard.press("1"), press_the_last_choice], 1):
            for pause in (0, 300, 300):
                press()
                at_decision(tab, made + 1)
                assert game.decisions_made == made
                tab.clock.run_for(pause)
        tab.keyboard.down("1")
        at_decision(tab, 4)
        wait(tab)
        tab.keyboard.down("1")  # still held
        tab.locator(".choice").first.dispatch_event("click", {"detail": 2})
        for key in ("ArrowLeft", "2", "End", "2"):
            tab.keyboard.press(key)
        at_decision(tab, 4)
        assert game.decisions_made == 3


def click_through(tab, game, adviser):
    """Play as `adviser` would, on the table itself wherever the action has a piece there."""
    verbs = set()
    while not game.env.is_over:
        number, action = game.decisions_made + 1, game.env.action_names[adviser.act(game.env)]
        piece = tab.locator(f'#felt [data-action="{action}"]')
        if piece.count():
            verbs.add(action.partition(":")[0])
        (piece if piece.count() else tab.locator(f'#choices [data-action="{action}"]')).click()
        at_decision(tab, number + 1)
        wait(tab)
    return verbs


@pytest.mark.parametrize(
    ("table", "seed", "verbs"),
    [
        (Setup("labors", labors=1), 120, {"move", "draw", "keep", "discard", "travel", "labor"}),
        (Setup("brothers", players=3, brothers=4), 17, {"kill", "save", "event", "opponent"}),
    ],
    ids=["labors", "brothers"],
)
def test_a_whole_game_is_played_reviewed_and_followed_by_another(tab, tmp_path, table, seed, verbs):
    with playing(tab, started(table, ["random"], "champion-v2", 1, seed, tmp_path / "a")) as game:
        assert click_through(tab, game, twelve.agent("greedy", table.game.name, seed=0)) >= verbs
        has_won = game.env.rewards["player_1"] > 0
        expect(tab.locator("#question")).to_contain_text("You win" if has_won else "You lose")
        for seat, row in enumerate(tab.locator(".result").all_inner_texts()):
            view = game.env.view(f"player_{seat}")
            facts = view.get("favorites") or [f"{view['points'][0]} point"]
            assert all(fact in row.lower() for fact in facts)
        with tab.context.expect_page() as opened:
            tab.get_by_role("link", name="Review the game").click()
        expect(opened.value.locator("#review")).to_contain_text(f" {game.decisions_made} decisions")
        expect(opened.value.locator("#viewer")).to_have_value("player_1")
        tab.get_by_role("button", name="Play again").click()
        at_decision(tab, 1)
    assert Replay.load(tmp_path / "a").env().is_over
    assert Replay.load(tmp_path / f"{table.game.name}-1.json").agents == game.names


@contextmanager
def server_process(*arguments):
    line = [sys.executable, "-m", "twelve", *arguments]
    with subprocess.Popen(line, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process, process.stdout.readline().split()[-1]
        finally:
            process.kill()


def test_reloads_tabs_and_restarts_lose_and_double_nothing(tab, tmp_path):
    with served(started(Setup("labors"), ["greedy"], "greedy", 0, 1, tmp_path / "a")) as (_, url):
        port = urlsplit(url).port  # free from here on
    flags = f"--web --no-browser --port {port} --hints thief --against greedy".split()
    with server_process("play", "labors", "--resume", tmp_path / "a", *flags) as (process, url):
        place = visit(tab, url)
        tab.locator("#choices button").first.click()
        expect(place).to_contain_text("decision 2 of 2")
        tab.reload()
        expect(place).to_contain_text("decision 2 of 2")

        second = tab.context.new_page()
        second.route("**/state?*shown=*", lambda route: route.fulfill(status=204))
        visit(second, url)
        tab.locator("#choices button").first.click()
        expect(place).to_contain_text("decision 3 of 3")
        second.locator("#choices button").last.click()
        expect(second.get_by_role("alert")).to_contain_text("had moved on")
        expect(second.locator("#place")).to_have_text(place.inner_text())
        table = tab.locator("main").inner_text()
        process.send_signal(signal.SIGINT)
        said = process.stdout.read()
        assert process.wait() == 0

    expect(tab.get_by_role("alert")).to_contain_text("The server has stopped")
    expect(tab.locator(".choice").first).to_be_disabled()
    command = tab.inner_text("#trouble code")
    assert f"Go on with: {command}\n" in said
    assert shlex.split(command) == ["twelve", "play", "--resume", str(tmp_path / "a"), *flags]
    with server_process(*shlex.split(command)[1:]) as (_, url):
        expect(tab.get_by_role("alert")).to_contain_text("Open the new address")
        visit(tab, url)
        assert tab.locator("main").inner_text() == table


@on_both_screens
def test_a_models_words_are_shown_as_text(tab, chat_server, tmp_path):
    chat_server.answer = lambda request: f"**{HOSTILE.replace('1', '')}**\n" * 20
    replay = record_games("brothers", "chat:m", "greedy", games=1, max_turns=8)[0]
    replay.page(f"player_{replay.agents.index('chat:m')}").save(tmp_path / "chat.html")
    tab.goto((tmp_path / "chat.html").as_uri())
    expect(tab.locator("#remarks")).to_contain_text("drawn at random")
    words = [f"answer: {note['answer']}" for note in replay.notes[:2]]
    assert tab.locator("#remarks .said").all_text_contents() == words
    assert not tab.locator("img").count()
    assert tab.evaluate("document.documentElement.scrollWidth <= innerWidth")

    step = replay.notes[0]["step"]
    env = next(env for env, _ in replay.steps() if len(env.actions) == step)
    legal = env.observe(env.agent_selection)["action_mask"].nonzero()[0]
    assert tab.locator(".choice .number").all_inner_texts() == list(map(str, legal))
    tab.locator("#read-all").click()
    assert tab.locator("#said .said:visible").all_text_contents() == words
    tab.keyboard.press("Escape")
    tab.locator("#remarks").evaluate("(box) => box.scrollTop = 50")
    tab.keyboard.press("ArrowRight")
    assert tab.locator("#remarks").evaluate("(box) => box.scrollTop") == 0


@pytest.mark.parametrize("is_forfeited", [False, True])
def test_a_game_that_stops_early_says_why(tab, command, tmp_path, is_forfeited):
    env = played(twelve.env("brothers", on_illegal="terminate"), 0, limit=30)
    words = f"{env.agent_selection} forfeits" if is_forfeited else "the game is unfinished"
    if is_forfeited:
        env.step(-1)
    Replay.of(env).save("game.json")
    assert words in command("replay game.json").splitlines()[-1]
    for viewer in ("all", "player_1"):
        command(f"replay game.json --html {viewer}.html --viewer {viewer}")
        visit(tab, (tmp_path / f"{viewer}.html").as_uri())
        assert words not in tab.inner_text("#news")
        tab.keyboard.press("End")
        assert words in tab.inner_text("#news")


def test_a_seats_page_names_it_shows_a_clicked_moment_and_owns_up_to_a_missing_one(tab, pages):
    visit(tab, pages["seat"] + "#view=all&line=40&seat=1")
    assert "as player_3 saw it" in tab.inner_text("#title")
    expect(tab.get_by_role("alert")).to_contain_text("does not hold")
    tab.locator("#moments-tab").click()
    for moment in tab.locator("#moments button").all()[:12]:
        moment.click()
        assert moment.locator("> :not(.when)").inner_text() in tab.inner_text("#news .sought")
        assert is_in_sight(tab, "#news .sought")
    assert not tab.inner_text("#trouble")


def test_the_chart_follows_one_seat_and_d_goes_down_the_list(tab, pages):
    visit(tab, pages["brothers"])
    lines, marks = (tab.locator(f"#chart .{kind}") for kind in ("standing", "mistake"))
    all_marks = marks.count()
    assert lines.count() == 9
    tab.locator("#followed").select_option("player_4")
    assert lines.count() == 1 and marks.count() < all_marks / 3
    visit(tab, pages["labors"])
    for mistake in tab.locator("#review button").all()[:3]:
        tab.keyboard.press("d")
        expect(mistake).to_have_attribute("aria-current", "step")


def test_the_persons_own_seat_is_marked_in_every_sentence(tab, tmp_path):
    setup = Setup("brothers", players=3)
    with playing(tab, started(setup, ["greedy"], "greedy", 2, 0, tmp_path / "a")):
        marked = tab.locator(".who.you").all_text_contents()
        assert set(marked) == {"player_2"}
        assert len(marked) == tab.locator(".who", has_text="player_2").count()


def test_a_number_of_two_digits_plays_only_the_choice_that_was_meant(tab, replays, tmp_path):
    with playing(
        tab, stopped_at(replays["labors"], fullest(replays["labors"], "move"), tmp_path)
    ) as game:
        choices, made, step = (
            list(game.choices().values()),
            game.decisions_made,
            len(game.env.actions),
        )
        assert tab.text_content("#hand h2") == "Your hand" and len(choices) >= 10
        tab.keyboard.type("10")
        assert game.decisions_made == made
        tab.keyboard.press("Enter")
        at_decision(tab, made + 2)
        assert game.env.actions[step] == choices[9]


@pytest.mark.parametrize("screen", ["phone"])
def test_on_a_phone_the_labors_and_the_scores_have_a_tab(tab, pages):
    visit(tab, pages["labors"])
    go_to_step(tab, 150)
    tab.get_by_role("tab", name="Labors").click()
    assert is_in_sight(tab, ".list .tile:first-child")
    assert tab.locator("#seats .badge").first.is_visible()
    needed = tab.locator(".list .chip.held").evaluate_all(
        "(all) => all.map((c) => c.firstChild.data)"
    )
    assert {*tab.locator("#hand .needed b").all_inner_texts()} == {*needed} != set()


@pytest.mark.parametrize("screen", ["sideways"])
def test_sideways_the_log_and_the_buttons_show_at_nine_seats(tab, tmp_path):
    table = Setup("brothers", players=9, max_turns=9)
    with playing(tab, started(table, ["greedy"], "greedy", 0, 1, tmp_path / "a")) as game:
        assert is_in_sight(tab, "#log li:last-child") and is_in_sight(tab, "#hint")
        while not game.env.is_over:
            tab.locator("#choices button").first.click()
            tab.wait_for_selector("body:not([aria-busy])", state="attached")
            wait(tab)
        assert is_in_sight(tab, "#log li:last-child") and is_in_sight(tab, "#again")
        assert str(game.path) in tab.inner_text("#reason")


def test_a_silent_server_and_an_old_address_are_explained(tab, tmp_path, monkeypatch):
    may_answer = threading.Event()
    state = PlaySession.state

    def late_state(*arguments):
        may_answer.wait(60)
        return state(*arguments)

    with playing(tab, started(Setup("labors"), ["greedy"], "greedy", 0, 1, tmp_path / "a")):
        monkeypatch.setattr(PlaySession, "state", late_state)
        tab.clock.run_for(13_000)
        expect(tab.get_by_role("alert")).to_contain_text("has not answered")
        may_answer.set()  # The page's request may or may not have arrived by now.
        expect(tab.locator("#trouble")).to_be_empty()
        tab.goto(tab.url + "old")
        assert tab.inner_text("body").startswith("Open the whole address")
