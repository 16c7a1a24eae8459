"""The page in a real browser. Everything here stays on loopback."""

import shutil
import signal
import subprocess
import sys
from dataclasses import replace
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

HOSTILE = "</script><img src=x onerror=alert(1)>" + "W" * 60


@pytest.fixture(scope="module")
def browser():
    if not shutil.which("chromium"):
        pytest.skip("needs chromium on PATH")
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def tab(browser):
    """It must end without an error, a dialog or a request to anything but its own address."""
    context = browser.new_context(viewport={"width": 1280, "height": 800})
    surprises, requests = [], []
    context.on("weberror", lambda error: surprises.append(error.error))
    context.on("dialog", surprises.append)
    context.on("request", lambda request: requests.append(urlsplit(request.url)))
    yield context.new_page()
    context.close()
    assert not surprises
    assert all(each.hostname == "127.0.0.1" or each.path.endswith(".html") for each in requests)


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    """The address of a long game of each kind at a full table."""
    addresses = {}
    for game, players, turns in (("labors", 4, 130), ("brothers", 9, 400)):
        real = record_games(game, "champion", "greedy", players=players, games=1, max_turns=turns)[
            0
        ]
        replay = replace(real, agents=["champion", HOSTILE, *real.agents[2:]])
        replay.page(review="champion").save(file := tmp_path_factory.mktemp(game) / "game.html")
        addresses[game] = file.as_uri()
    return addresses


def visit(tab, address):
    tab.goto(address)
    tab.wait_for_selector(".tile")
    return tab.locator("#place")


# Text that is too small, or that sticks out of the page, of its tile or of a box that hides it.
UNREADABLE = """() => {
  const found = [], walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  for (let text; (text = walker.nextNode()); ) {
    const parent = text.parentElement, range = new Range();
    if (!text.data.trim() || parent.closest(".unseen") || !parent.checkVisibility()) continue;
    range.selectNode(text);
    const box = range.getBoundingClientRect();
    let isBad = parseFloat(getComputedStyle(parent).fontSize) < 12;
    isBad ||= /\\.\\.\\.|\\u2026/.test(text.data);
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
IS_IN_SIGHT = """(element) => {
  const { left, top, height } = element.getBoundingClientRect();
  return element.contains(document.elementFromPoint(left + 8, top + height / 2));
}"""


@pytest.mark.parametrize("width", [390, 1280])
@pytest.mark.parametrize("game", ["labors", "brothers"])
def test_no_text_is_clipped_or_tiny(tab, pages, game, width):
    tab.set_viewport_size({"width": width, "height": 800})
    place = visit(tab, pages[game])
    chart = tab.locator("#chart").bounding_box()
    for panel, share in zip(
        ["review", "log", "moments"] * 2, [0.2, 0.4, 0.6, 0.7, 0.9, 0.99], strict=True
    ):
        before = place.inner_text()
        tab.locator(f"#{panel}-tab").dispatch_event("click")
        tab.mouse.click(chart["x"] + share * chart["width"], chart["y"] + 20)
        assert place.inner_text() != before and tab.evaluate(UNREADABLE) == []
    assert tab.locator("#seats .agent").all_inner_texts()[:3] == ["champion", HOSTILE, "greedy"]
    if game == "brothers":
        assert tab.locator("#seats .row", has_text="Has attacked").locator(".dead").count() > 9
    tab.locator("#open-rules").click()
    assert tab.evaluate(UNREADABLE) == []
    tab.locator("#seats .agent").nth(1).evaluate("(name) => name.style.whiteSpace = 'nowrap'")
    assert HOSTILE in tab.evaluate(UNREADABLE)  # the check can fail


def test_the_place_survives_a_reload_and_any_change_of_the_point_of_view(tab, pages):
    place = visit(tab, pages["brothers"])
    for key, number in [("PageDown", 11), ("ArrowRight", 12), ("ArrowLeft", 11), ("Home", 1)]:
        tab.keyboard.press(key)
        assert f"decision {number} of" in place.inner_text()
    visit(tab, pages["brothers"] + "#view=all&step=150")
    for _ in range(3):
        tab.keyboard.press("ArrowRight")
        where, decision = place.inner_text(), tab.locator("#decision").inner_text()
        decider = tab.locator("#decider").inner_text().split()[1]
        tab.keyboard.press("v")
        assert tab.locator("#viewer").input_value() == "player_0"
        tab.locator("#viewer").select_option("all")
        assert place.inner_text() == where
        tab.locator("#viewer").select_option(decider)
        assert tab.locator("#decision").inner_text() == decision
        tab.locator("#viewer").select_option("all")
    tab.locator("#viewer").select_option("player_3")
    where = place.inner_text()
    expect(tab).to_have_url(pages["brothers"] + "#view=player_3&step=153")
    tab.reload()
    expect(place).to_have_text(where)
    visit(tab, pages["brothers"] + "#view=nobody&step=-x")
    expect(place).to_contain_text("decision 1 of")


def test_a_jump_shows_its_event_and_the_log_hides_nothing_in_silence(tab, pages):
    visit(tab, pages["brothers"] + "#view=player_5")
    tab.locator("#log-tab").click()
    for _ in range(6):
        tab.keyboard.press("n")
        event = tab.locator("#log .sought")
        assert event.inner_text() in tab.locator("#headline").inner_text()
        assert event.evaluate(IS_IN_SIGHT)
    tab.keyboard.press("End")
    tab.get_by_role("button", name="earlier lines").click()
    assert tab.locator("#log li").first.inner_text() == "Turn 1: player_0."


def test_the_chart_the_review_and_the_explanations(tab, pages):
    visit(tab, pages["labors"])
    assert tab.locator("#chart .standing").count() == 4 == tab.locator("#chart .value").count()
    assert "not a win chance" in tab.locator("#chart").text_content()
    tab.locator("#viewer").select_option("player_0")
    shares = [float(text[:-1]) for text in tab.locator("#choices .share.own").all_inner_texts()]
    assert sum(shares) == pytest.approx(100, abs=2)
    tab.locator("#viewer").select_option("all")

    assert tab.locator("#chart .disagreement").count() == 12
    gaps = []
    for entry in tab.locator("#review button").all()[::5]:
        entry.click()
        expect(tab.locator("#remarks")).to_contain_text("champion would choose")
        advised, taken = (
            float(tab.locator(f".choice{which} .share.advice").inner_text().split()[-1][:-1])
            for which in (":has(.tag.advice)", ".taken")
        )
        gaps.append(advised - taken)
    assert gaps == sorted(gaps, reverse=True) and gaps[-1] > 0

    expect(tab.locator("#goal")).to_contain_text("most points wins")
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


def click_through(tab, game, adviser):
    """Play as `adviser` would, on the table itself wherever the action has a piece there."""
    verbs = set()
    while not game.env.is_over:
        number, action = game.decisions_made + 1, game.env.action_names[adviser.act(game.env)]
        piece = tab.locator(f'#board [data-action="{action}"]')
        if piece.count():
            verbs.add(action.partition(":")[0])
        (piece if piece.count() else tab.locator(f'#choices [data-action="{action}"]')).click()
        tab.wait_for_selector(f'#chart[aria-valuenow="{number + 1}"]')
    return verbs


@pytest.mark.parametrize(
    ("table", "seed", "verbs"),
    [
        (Setup("labors", labors=1), 120, {"move", "draw", "keep", "discard", "travel", "labor"}),
        (Setup("brothers", players=3, brothers=4), 17, {"kill", "save", "event", "opponent"}),
    ],
    ids=["labors", "brothers"],
)
def test_a_whole_game_is_played_by_clicking_and_then_reviewed(tab, tmp_path, table, seed, verbs):
    file = tmp_path / "game.json"
    with served(started(table, ["random"], "champion", 1, seed, file)) as (game, url):
        visit(tab, url)
        tab.get_by_role("button", name="for a hint").click()
        expect(tab.locator("#remarks")).to_contain_text("champion would choose")
        assert click_through(tab, game, twelve.agent("greedy", table.game.name, seed=0)) >= verbs
        expect(tab.locator("#decider")).to_contain_text("The game is over")
        tab.get_by_role("link", name="Review the game").click()
        expect(tab.locator("#review")).to_contain_text(f"of {game.decisions_made} decisions")
        expect(tab.locator("#viewer")).to_have_value("player_1")
    assert Replay.load(file).env().is_over


def test_reloads_tabs_double_clicks_and_restarts_lose_and_double_nothing(tab, tmp_path):
    file = tmp_path / "game.json"
    line = f"-m twelve play labors --web --no-browser --seed 1 --save {file}".split()
    with subprocess.Popen([sys.executable, *line], stdout=subprocess.PIPE, text=True) as process:
        try:
            place = visit(tab, url := process.stdout.readline().split()[-1])
            tab.locator("#choices button").first.click()
            expect(place).to_contain_text("decision 2 of 2")
            # The reply has come between the two clicks of a double click.
            tab.locator("#choices button").first.dispatch_event("click", {"detail": 2})
            assert tab.locator("body").get_attribute("aria-busy") is None
            tab.reload()
            expect(place).to_contain_text("decision 2 of 2")

            second = tab.context.new_page()
            second.route("**/state?*shown=*", lambda route: route.fulfill(status=204))
            visit(second, url)
            tab.keyboard.press("1")
            expect(place).to_contain_text("decision 3 of 3")
            second.locator("#choices button").last.click()
            expect(second.get_by_role("alert")).to_contain_text("had moved on")
            expect(second.locator("#place")).to_have_text(place.inner_text())
            table = tab.locator("main").inner_text()
        finally:
            process.send_signal(signal.SIGINT)
        assert f"--resume {file} --web" in process.stdout.read()
    assert process.returncode == 0
    tab.keyboard.press("1")
    expect(tab.get_by_role("alert")).to_contain_text("does not answer")
    with served(resumed(file, (), "champion")) as (game, url):
        visit(tab, url)
        assert game.decisions_made == 2 and tab.locator("main").inner_text() == table
