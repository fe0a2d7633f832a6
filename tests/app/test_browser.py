"""The served page in a real browser. Without one these tests are skipped, except in CI."""

import http.client
import os
import shutil
import signal
import tomllib
from contextlib import closing
from urllib.parse import urlsplit

import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright

import popsim
from tests.app.driving import Relay, Tab, find_chromium, serving
from tests.app.firefox import END, ENTER, RIGHT, firefox

expect.set_options(timeout=30_000)

# Stops the server from reaching out, and reports the attempt where the tests look for errors.
WATCHED = """
import sys
def watch(event, arguments):
    if event in ("socket.connect", "socket.sendto", "socket.getaddrinfo"):
        print("reached out:", arguments, file=sys.stderr, flush=True)
        raise OSError
sys.addaudithook(watch)
from popsim.cli import main
main()
"""
COUNT_COLOR = """(canvas, rgb) => {
    const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    let count = 0;
    for (let k = 0; k < data.length; k += 4) count += rgb.every((part, j) => data[k + j] === part);
    return count;
}"""
PASTE = """(cell, text) => {
    const event = new Event("paste", { bubbles: true, cancelable: true });
    cell.dispatchEvent(Object.assign(event, { clipboardData: { getData: () => text } }));
}"""
CUT_OFF = """parts => parts.filter(part => part.scrollWidth > part.clientWidth + 1
    || (part.matches(".ps-card *") && part.scrollHeight > part.clientHeight + 1)
).map(part => part.outerHTML.slice(0, 80))"""
LAPTOP = {"width": 1280, "height": 720}
BLUE, RED = [0x00, 0x72, 0xB2], [0xD5, 0x5E, 0x00]
PINK, SKY = [0xCC, 0x79, 0xA7], [0x56, 0xB4, 0xE9]


@pytest.fixture(scope="module")
def context():
    with sync_playwright() as playwright:
        chromium = find_chromium(playwright)
        if not chromium:
            stop = pytest.fail if os.environ.get("CI") else pytest.skip
            stop("No browser. Install Chromium, or run: .venv/bin/playwright install chromium")
        browser = playwright.chromium.launch(executable_path=chromium)
        yield browser.new_context(viewport=LAPTOP, has_touch=True)
        browser.close()


@pytest.fixture(scope="module")
def served(context, tmp_path_factory):
    log = tmp_path_factory.mktemp("server") / "errors"
    with log.open("w") as errors, serving(python=("-c", WATCHED), stderr=errors) as (url, server):
        yield url, server
    assert server.returncode == 0
    assert not [word for word in ("reached out", "Traceback") if word in log.read_text()]


@pytest.fixture(scope="module")
def url(served):
    return served[0]


@pytest.fixture(scope="module")
def first_tab(context, url):
    return Tab(context, url)


@pytest.fixture
def tab(first_tab):
    first_tab.page.set_viewport_size(LAPTOP)
    first_tab.enter("Scenario", "hawk-dove")
    first_tab.control("Speed").fill("4")
    yield first_tab
    assert not first_tab.faults


def pixels(tab, card, color):
    return tab.card(card).locator("canvas").last.evaluate(COUNT_COLOR, color)


def test_play_pause_step_and_reset(tab):
    tab.press("Play")
    tab.wait_for_step(50)
    tab.press("Pause")
    expect(tab.button("Play")).to_be_visible()
    paused = tab.status("step")
    tab.page.wait_for_timeout(300)
    assert tab.status("step") == paused
    tab.press("Step")
    expect(tab.page.locator(".ps-toolbar")).to_have_attribute("data-step", str(paused + 1))
    tab.press("Reset")
    expect(tab.page.locator(".ps-clock")).to_have_text("Time 0.00 of 40")


def test_a_population_grows_until_its_condition_ends_the_run(tab):
    tab.enter("Scenario", "logistic-growth")
    tab.enter("Until", "living >= 400")
    tab.top_speed()
    tab.press("Play")
    expect(tab.page.get_by_role("status")).to_contain_text("as living >= 400")
    expect(tab.button("Play")).to_be_visible()
    assert pixels(tab, "Numbers", BLUE) > 100
    assert pd.read_csv(tab.download("Data"))["count"].iloc[-1] >= 400


def test_top_speed_reaches_the_ess_and_every_view_shows_it(tab):
    tab.play_to_the_end()
    tab.page.wait_for_timeout(200)
    hawks, doves = (pixels(tab, "Agents", color) for color in (BLUE, RED))
    assert hawks / (hawks + doves) == pytest.approx(0.6, abs=0.04)
    for card in ("Shares", "Phase portrait", "Fitness"):
        assert min(pixels(tab, card, BLUE), pixels(tab, card, RED)) > 10
    expect(tab.card("Equilibria")).to_contain_text("ESS: 3/5 Hawk + 2/5 Dove")
    tab.press("Play on")
    tab.wait_for_step(8_000)
    expect(tab.control("Duration")).to_have_value("80")


def test_downloads_replay_an_edited_and_invaded_run(tab):
    tab.enter("Row earns: Dove against Hawk", "1/2")
    expect(tab.card("Equilibria")).to_contain_text("ESS: 6/11 Hawk + 5/11 Dove")
    tab.press("Play")
    tab.wait_for_step(30)
    tab.control("Number of invaders").fill("5000")
    tab.press("Send in invaders")
    tab.wait_for_step(tab.status("step") + 30)
    shown = pd.read_csv(tab.download("Data"))
    scenario = tomllib.loads(tab.download("Scenario").read_text())
    assert scenario["events"][0]["invaders"] == {"Hawk": 5000}
    assert shown["count"].iloc[-2] > 5000
    pd.testing.assert_frame_equal(shown, popsim.run(scenario).trajectory, check_dtype=False)


def test_each_role_has_its_own_crowd_and_controls(tab):
    tab.enter("Scenario", "regulator")
    expect(tab.card("Equilibria")).to_contain_text("1/3 Audit + 2/3 Wait | 2/3 Comply")
    tab.enter("Size", "300")
    tab.enter("Public size", "100")
    tab.enter("Report at start (Public)", "0.2")
    tab.press("Step")
    tab.page.wait_for_timeout(200)
    reporting, ignoring = (pixels(tab, "Agents", color) for color in (PINK, SKY))
    assert reporting / (reporting + ignoring) == pytest.approx(0.2, abs=0.04)
    for card in ("Agents", "Shares", "Phase portrait"):
        assert min(pixels(tab, card, color) for color in (BLUE, RED, SKY)) > 0


def test_a_bad_entry_is_explained_beside_its_control(tab):
    tab.press("Step")
    tab.enter("Strength β", "5")
    expect(tab.page.locator(".ps-item:has([name='revision.beta']) [role=alert]")).to_contain_text(
        "0.125"
    )
    expect(tab.control("Strength β")).to_have_value("5")
    assert tab.status("step") == 1
    tab.enter("Strength β", "0.1")
    expect(tab.page.get_by_role("alert")).to_have_count(0)


def test_each_tab_has_its_own_model(tab, context, url):
    tab.enter("Size", "500")
    tab.press("Step")
    other = Tab(context, url)
    expect(other.control("Size")).to_have_value("10000")
    assert other.status("step") == 0
    other.enter("Scenario", "virus")
    assert not other.faults
    other.page.close()
    tab.press("Step")
    expect(tab.page.locator(".ps-toolbar")).to_have_attribute("data-step", "2")
    expect(tab.control("Size")).to_have_value("500")


def test_markup_in_an_upload_stays_text(tab):
    name = "<img src=x id=planted> {{1+1}} $a_$"
    game = f"[game]\nstrategies = ['{name}', 'B']\npayoffs = [[2, 2], [1, 1]]"
    tab.upload(f"title = '{name}'\n{game}")
    expect(tab.card("Equilibria")).to_contain_text(f"ESS: {name}")
    expect(tab.page.get_by_role("heading", level=1)).to_have_text(name)
    assert not tab.page.locator("#planted").count()
    tab.upload(f"{game}\n[population]\nfile = 'pyproject.toml'")
    expect(tab.page.get_by_role("alert")).to_contain_text("cannot read other files")


def test_nothing_is_cut_off_from_a_phone_to_a_projector(tab):
    tab.press("Step")
    tab.card("Agents").locator("canvas").last.tap()
    expect(tab.card("Agents")).to_contain_text("against agent")
    parts = "html, .ps-page, .ps-toolbar, .ps-body, .ps-stage, .ps-form, .ps-banner *:not(option)"
    for width, height in [(2560, 1440), (1280, 720), (1024, 768), (768, 1024), (360, 740)]:
        tab.page.set_viewport_size({"width": width, "height": height})
        everything = tab.page.locator(f"{parts}, .ps-tables, .ps-card > :is(header, footer)")
        assert everything.evaluate_all(CUT_OFF) == []
    expect(tab.control("cost")).not_to_be_in_viewport()
    tab.button("Panel").tap()
    expect(tab.control("cost")).to_be_in_viewport()


def test_a_game_is_built_on_the_page(tab):
    tab.enter("Scenario", "New game of pairs")
    with tab.answered():
        tab.control("Row earns: A against A").evaluate(PASTE, "\tC\tD\nC\t3\t0\nD\t5\t1\n")
    expect(tab.card("Equilibria")).to_contain_text("ESS: D")
    tab.enter("Name of strategy D", "Cheat")
    tab.press("Add parameter")
    tab.enter("Row earns: Cheat against Cheat", "x - 1")
    with tab.answered():
        tab.control("x, by slider").press("Home")
    expect(tab.card("Equilibria")).to_contain_text("ESS: 1/3 C + 2/3 Cheat")
    tab.press("Add strategy")
    expect(tab.card("Shares")).to_contain_text("CheatD")
    tab.button("Text").click()
    text = tab.control("The scenario as text")
    text.fill(text.input_value().replace("x = 0", "x = 7"))
    tab.press("Apply")
    tab.button("Controls").click()
    expect(tab.control("x")).to_have_value("7")


def test_edits_survive_a_reload_can_be_undone_and_travel_in_a_link(tab, context):
    tab.enter("Seed", "77")
    tab.enter("cost", "4")
    tab.button("Text").click()
    tab.control("The scenario as text").fill("[half writ")
    tab.page.reload()
    expect(tab.control("The scenario as text")).to_have_value("[half writ")
    tab.control("The scenario as text").press("Escape")
    tab.button("Controls").click()
    expect(tab.control("cost")).to_have_value("4")
    assert tab.page.title() == "popsim"
    tab.button("Link").click()
    link = tab.control("Link to this scenario").input_value()
    tab.button("Close the link").click()
    tab.press("Undo")
    expect(tab.control("cost")).to_have_value("5")
    other = Tab(context, link)
    expect(other.control("cost")).to_have_value("4")
    expect(other.control("Seed")).to_have_value("77")
    assert not other.faults
    other.page.close()


def test_a_refused_cell_stays_while_others_are_typed(tab):
    tab.enter("Scenario", "beetles")
    first = tab.control("Row earns: Small against Small")
    for cell, typed in zip(
        tab.page.locator(".ps-grid > input").all(), ("2,5", *"041"), strict=True
    ):
        cell.fill(typed)
    tab.page.keyboard.press("Tab")
    expect(tab.page.get_by_role("status")).to_contain_text("last valid scenario")
    expect(first).to_have_attribute("aria-invalid", "true")
    tab.enter("Row earns: Small against Small", "5")
    expect(tab.card("Equilibria")).to_contain_text("ESS: Small; Large")


def test_the_keyboard_reaches_everything(tab):
    keyboard, size = tab.page.keyboard, tab.control("Size")
    size.fill("7")
    keyboard.press("Escape")
    expect(size).to_have_value("10000")
    tab.button("Redo").focus()
    keyboard.press("Tab")
    expect(tab.button("Play")).to_be_focused()
    expect(tab.button("Play")).to_have_css("outline-offset", "2px")
    tab.button("Full screen: Agents").focus()
    for fullscreen in ("document.fullscreenElement", "!document.fullscreenElement"):
        keyboard.press("Space")
        tab.page.wait_for_function(fullscreen)
    words = tab.card("Agents").locator("footer")
    for key in ("Tab", "ArrowRight"):
        keyboard.press(key)
    expect(words).to_contain_text("It has not played yet")
    first = words.inner_text()
    keyboard.press("ArrowRight")
    expect(words).not_to_have_text(first, use_inner_text=True)


def test_the_page_asks_about_an_unclear_file_and_takes_a_network(tab):
    tab.upload("1,5;2,5\n3,5;4,5", "mine.csv")
    expect(tab.page.get_by_role("alert")).to_contain_text("“Decimal mark”")
    tab.enter("Decimal mark of the file", ",")
    expect(tab.control("Row earns: A against B")).to_have_value("2.5")
    with tab.page.expect_file_chooser() as chooser:
        tab.button("Upload a network").click()
    chooser.value.set_files({"name": "ties.txt", "mimeType": "", "buffer": b"a b\nb c\nc d\n"})
    expect(tab.card("Agents")).to_contain_text("4, graph")
    tab.card("Agents").locator("canvas").last.press("Enter")
    expect(tab.card("Agents")).to_contain_text("It has 2 neighbors")


def test_an_environment_and_attributes_are_drawn(tab):
    tab.enter("Size", "100")
    tab.press("Add variable")
    tab.enter("x rate", "-x")
    tab.press("Add attribute")
    tab.enter("y update", "own.y + 1/4000")
    tab.play_to_the_end()
    tab.control("Color by").select_option("y")
    expect(tab.card("Attributes")).to_contain_text("Mean 1,")
    expect(tab.card("Agents").locator(".ps-scale")).to_be_visible()
    assert pixels(tab, "Agents", [0xFD, 0xE7, 0x25]) > 1_000  # the top of the scale
    assert pixels(tab, "Environment", [0x00, 0x9E, 0x73]) > 100
    assert pixels(tab, "Phase plane", BLUE) > 100


def test_play_goes_on_after_a_dropped_connection(context, url):
    with closing(Relay(url)) as relay:
        tab = Tab(context, relay.url)
        tab.press("Play")
        tab.wait_for_step(10)
        relay.is_cut = True  # what is on its way is lost
        expect(tab.page.locator(".ps-clock")).to_have_text("Working…")
        relay.drop_all()
        relay.is_cut = False
        tab.wait_for_step(tab.status("step") + 100)
        tab.press("Pause")
        expect(tab.page.locator(".ps-clock")).to_contain_text("Time")
        tab.page.close()


@pytest.mark.parametrize(
    ("headers", "status"),
    [({}, 200), ({"Origin": "http://other.test"}, 403), ({"Host": "other.test"}, 403)],
)
def test_the_server_is_local_and_answers_only_its_own_pages(url, headers, status):
    assert urlsplit(url).hostname == "127.0.0.1"
    connection = http.client.HTTPConnection(urlsplit(url).netloc)
    connection.request("GET", "/readyz", headers=headers)
    assert connection.getresponse().status == status
    connection.close()


def test_learners_show_the_textbooks_rounds_and_then_a_verdict(tab):
    tab.enter("Scenario", "shapley")
    for _ in range(5):
        tab.press("Step")
    expect(tab.card("Rounds").get_by_role("row").nth(1)).to_contain_text("0, 4, 1.5")
    tab.play_to_the_end()
    expect(tab.card("Rounds")).to_contain_text("The frequencies cycle")
    expect(tab.card("Rounds")).to_contain_text("34718.5")
    assert pixels(tab, "Frequencies", BLUE) > 100
    tab.enter("Row prior", "0, 0, 0")
    expect(tab.page.get_by_role("alert")).to_contain_text("all zero")


def test_the_page_claims_no_more_than_learners_have_shown(tab):
    tab.enter("Scenario", "rational-learning")
    for _ in range(10):
        tab.press("Step")
    expect(tab.card("Rounds").get_by_role("row").nth(1)).to_contain_text("10")
    expect(tab.card("Rounds")).not_to_contain_text("steady", ignore_case=True)
    tab.enter("Scenario", "two-states")
    expect(tab.card("Policies and values")).to_contain_text("storm")
    expect(tab.card("Against the exact solution")).not_to_contain_text("e-")


def test_a_soccer_match_moves_beside_its_learning_curve(tab):
    tab.enter("Scenario", "soccer")
    tab.enter("Rounds", "30")
    tab.play_to_the_end()
    assert (
        min(
            pixels(tab, card, color)
            for card in ("Match", "Exploitability")
            for color in (BLUE, RED)
        )
        > 50
    )
    tab.control("Policy of").select_option("column with the ball")
    tab.page.wait_for_timeout(300)
    assert pixels(tab, "Policies and values", BLUE) > 200  # the dot of the other player
    pitch = tab.card("Match").locator("canvas").last
    before = pitch.evaluate("canvas => canvas.toDataURL()")
    moved = "([canvas, before]) => canvas.toDataURL() !== before"
    tab.page.wait_for_function(moved, arg=[pitch.element_handle(), before])


def test_a_large_game_keeps_its_names_readable(tab):
    brief = "[run]\nduration = 4\nseed = 1"
    tab.upload(f"[game]\npayoffs = {[[row] * 12 for row in range(12)]}\n{brief}")
    names = tab.page.locator(".ps-grid .ps-head > :is(span, input)")
    assert (names.count(), names.evaluate_all(CUT_OFF)) == (24, [])
    tab.play_to_the_end()
    winner = tab.card("Shares").locator("header span:has(.ps-line)")
    expect(winner).to_have_count(12)
    expect(winner.first).to_have_text("L")


def test_firefox_plays_builds_and_keeps_its_edits_by_keyboard(url, tmp_path):
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    if not program:
        pytest.skip("No Firefox. On Debian, install firefox-esr.")
    with firefox(program, tmp_path) as page:
        page.browse("setViewport", viewport=LAPTOP)
        page.browse("navigate", url=url, wait="complete")
        page.type("$('cost')", "7" + ENTER)
        page.until("$('Equilibria')?.innerText.includes('ESS: 3/7 Hawk')")
        page.type("$('Speed')", END)
        page.press("Play")
        page.until("button('Play on')")
        agents = "$('Agents, as a picture')"
        hawks, doves = (page.until(f"({COUNT_COLOR})({agents}, {rgb})") for rgb in (BLUE, RED))
        assert hawks / (hawks + doves) == pytest.approx(3 / 7, abs=0.04)
        page.type(agents, RIGHT)
        page.until("$('Agents').innerText.includes('against agent')")
        page.press("Add strategy")
        page.type("$('Name of strategy C')", "Owl" + ENTER)
        page.until("$('Shares').innerText.includes('Owl')")
        page.browse("reload", wait="complete")
        page.until("$('Name of strategy Owl')")
        page.press("Undo")
        page.until("$('Name of strategy C')")
        page.browse("setViewport", viewport={"width": 360, "height": 740})
        parts = (
            "document.querySelectorAll('html, .ps-toolbar, .ps-body, .ps-form, .ps-card > header')"
        )
        page.until(f"innerWidth === 360 && !({CUT_OFF})([...{parts}]).length")
        assert not page.faults


def test_ctrl_c_stops_a_busy_server(context, served):
    """It comes last, since the other tests share this server."""
    url, server = served
    tab = Tab(context, url)
    tab.enter("Structure", "regular")  # the slowest to build: some seconds at this size
    tab.control("Size").fill("1,000,000")
    tab.control("Size").press("Enter")
    tab.button("Step").click()
    expect(tab.page.locator(".ps-clock")).to_have_text("Working…")
    server.send_signal(signal.SIGINT)
    assert server.wait(10) == 0
