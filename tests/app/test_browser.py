"""The served page in a real browser. Without one these tests are skipped, except in CI."""

import http.client
import os
import tomllib
from urllib.parse import urlsplit

import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright

import popsim
from tests.app.driving import Tab, find_chromium, serving

expect.set_options(timeout=60_000)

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
BLUE, RED = [0x00, 0x72, 0xB2], [0xD5, 0x5E, 0x00]


@pytest.fixture(scope="module")
def context():
    with sync_playwright() as playwright:
        chromium = find_chromium(playwright)
        if not chromium:
            stop = pytest.fail if os.environ.get("CI") else pytest.skip
            stop("No browser. Install Chromium, or run: .venv/bin/playwright install chromium")
        browser = playwright.chromium.launch(executable_path=chromium)
        yield browser.new_context(viewport={"width": 1280, "height": 720})
        browser.close()


@pytest.fixture(scope="module")
def url(context, tmp_path_factory):
    log = tmp_path_factory.mktemp("server") / "errors"
    with log.open("w") as errors, serving(python=("-c", WATCHED), stderr=errors) as (url, server):
        yield url
    assert server.returncode == 0
    assert not [word for word in ("reached out", "Traceback") if word in log.read_text()]


@pytest.fixture(scope="module")
def first_tab(context, url):
    return Tab(context, url)


@pytest.fixture
def tab(first_tab):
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


def test_top_speed_reaches_the_ess_and_every_view_shows_it(tab):
    tab.top_speed()
    tab.press("Play")
    expect(tab.button("Play on")).to_be_visible()
    tab.page.wait_for_timeout(200)
    hawks, doves = (pixels(tab, "Agents", color) for color in (BLUE, RED))
    assert hawks / (hawks + doves) == pytest.approx(0.6, abs=0.04)
    for card in ("Shares", "Phase portrait", "Fitness"):
        assert min(pixels(tab, card, BLUE), pixels(tab, card, RED)) > 10
    expect(tab.card("Equilibria")).to_contain_text("ESS: 3/5 Hawk + 2/5 Dove")
    tab.press("Play on")
    tab.wait_for_step(8_000)


def test_downloads_replay_an_edited_and_invaded_run(tab):
    tab.enter("Row earns: Dove against Hawk", "1/2")
    expect(tab.card("Equilibria")).to_contain_text("ESS: 6/11 Hawk + 5/11 Dove")
    tab.press("Play")
    tab.wait_for_step(30)
    tab.control("Number of invaders").fill("5000")
    tab.press("Send in invaders")
    tab.wait_for_step(tab.status("step") + 30)
    tab.press("Pause")
    shown = pd.read_csv(tab.download("Data"))
    scenario = tomllib.loads(tab.download("Scenario").read_text())
    assert scenario["events"][0]["invaders"] == {"Hawk": 5000}
    assert shown["count"].iloc[-2] > 5000
    pd.testing.assert_frame_equal(shown, popsim.run(scenario).trajectory, check_dtype=False)


def test_a_bad_entry_is_explained_beside_its_control(tab):
    tab.press("Step")
    tab.enter("Strength β", "5")
    expect(tab.page.locator("label:has-text('Strength β') + [role=alert]")).to_contain_text("0.125")
    expect(tab.control("Strength β")).to_have_value("5")
    assert tab.status("step") == 1
    tab.enter("Strength β", "0.1")
    expect(tab.page.get_by_role("alert")).to_have_count(0)


def test_a_click_inspects_an_agent(tab):
    tab.press("Step")
    tab.card("Agents").locator("canvas").last.click()
    expect(tab.card("Agents")).to_contain_text("against agent")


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


@pytest.mark.parametrize(("width", "height"), [(2560, 1440), (1280, 720)])
def test_everything_fits_on_the_screen(tab, width, height):
    tab.page.set_viewport_size({"width": width, "height": height})
    parts = tab.page.locator("html, .ps-page, .ps-toolbar, .ps-form, .ps-card, .ps-tables")
    overflowing = """parts => parts.filter(part => part.scrollWidth > part.clientWidth + 1
        || part.scrollHeight > part.clientHeight + 1).map(part => part.className)"""
    assert parts.evaluate_all(overflowing) == []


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
    tab.top_speed()
    tab.press("Play")
    expect(tab.button("Play on")).to_be_visible()
    expect(tab.card("Rounds")).to_contain_text("The frequencies cycle")
    assert pixels(tab, "Frequencies", BLUE) > 100
    tab.enter("Row prior", "[0, 0, 0]")
    expect(tab.page.get_by_role("alert")).to_contain_text("all zero")


def test_a_soccer_match_moves_beside_its_learning_curve(tab):
    tab.enter("Scenario", "soccer")
    tab.enter("Rounds", "200000")  # by when the two curves have parted
    tab.top_speed()
    tab.press("Play")
    expect(tab.button("Play on")).to_be_visible()
    assert (
        min(
            pixels(tab, card, color)
            for card in ("Match", "Exploitability")
            for color in (BLUE, RED)
        )
        > 50
    )
    pitch = tab.card("Match").locator("canvas").last
    before = pitch.evaluate("canvas => canvas.toDataURL()")
    moved = "([canvas, before]) => canvas.toDataURL() !== before"
    tab.page.wait_for_function(moved, arg=[pitch.element_handle(), before])


def test_a_large_game_keeps_its_names_readable(tab):
    tab.upload(f"[game]\npayoffs = {[list(range(12))] * 12}")
    names = tab.page.locator(".ps-grid span[title]")
    whole = "name => name.scrollWidth <= name.clientWidth && name.scrollHeight <= name.clientHeight"
    assert names.evaluate_all(f"names => names.filter({whole}).length") == 24
    expect(tab.card("Shares")).to_contain_text("and 4 more")
