"""The page, opened from a file in headless Chromium."""

import json
import os
import shutil
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import ImageColor
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.wait import WebDriverWait

from gnn_planner.cli.main import main
from gnn_planner.cli.replay import colours, views
from gnn_planner.formats.run_record import format_run_record
from gnn_planner.formats.runs import load_run
from gnn_planner.planner import route_view
from gnn_planner.planner.inbox import link_neighbours
from gnn_planner.planner.planner import Planner
from gnn_planner.planner.settings import Settings
from gnn_planner.resources import share_path
from gnn_planner.world.grid import moves_along
from gnn_planner.world.scenario import Scenario

pytestmark = pytest.mark.slow
DEMO = share_path("config", "demo", "demo.scen")
EXACT = "what the robots had"
FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --window-size=1280,900"
)
READ_PANEL = """
const all = (selector, read) => [...document.querySelectorAll(selector)].map(read);
return {
  classes: all("#view .cell", (cell) => [...cell.classList]),
  texts: all("#view .cell", (cell) => cell.textContent.replace("\\u2212", "-")),
  discs: all("#view .cell", (cell) => cell.querySelector(".disc") !== null),
  flows: all("#view .cell", (cell) => [...cell.querySelectorAll(".flow")].map((flow) => flow.classList[1])),
  scores: all("#scores .score", (score) => Number(score.textContent)),
  made: all("#scores tr", (row) => row.className).indexOf("made"),
  links: all("#links button", (link) => Number(link.textContent)),
  state: document.getElementById("state").textContent,
};
"""


def run(*words):
    result = CliRunner().invoke(main, list(map(str, words)))
    assert result.exit_code == 0, result.output


class Page:
    def __init__(self, browser, folder):
        self.browser, self.paths, self._file = browser, folder / "run.jsonl", folder / "run.html"

    def open(self, *options):
        run("replay", self.paths, "--out", self._file, *options)
        self.browser.get(self._file.as_uri())
        self.wait(lambda: self.text("clock"))

    def wait(self, condition):
        WebDriverWait(self.browser, 30, 0.02).until(lambda _: condition())

    def find(self, name):
        return self.browser.find_element("id", name)

    def text(self, name):
        return self.find(name).text

    def press(self, *keys):
        ActionChains(self.browser).send_keys(*keys).perform()

    def click(self, cell):
        x, y = self.browser.execute_script("return player.board.point(arguments[0])", list(map(int, cell)))
        board = self.find("board")
        offset = round(x - board.size["width"] / 2), round(y - board.size["height"] / 2)
        ActionChains(self.browser, 0).move_to_element_with_offset(board, *offset).click().perform()

    def panel(self, step, robot="null"):
        """Waits until the page shows that step and robot."""
        shown = "return document.querySelector('aside').dataset.shown"
        self.wait(lambda: self.browser.execute_script(shown) == f"{step} {robot}")
        return self.browser.execute_script(READ_PANEL)

    def inspect(self, step, robot):
        self.browser.execute_script("player.seek(arguments[0]); player.choose(arguments[1])", step, robot)
        return self.panel(step, robot)


@pytest.fixture(scope="module")
def browser():
    chromium, driver = (
        shutil.which("chromium") or shutil.which("chromium-browser"),
        shutil.which("chromedriver"),
    )
    if not (chromium and driver):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium and chromedriver are not on PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    for flag in FLAGS.split() + ["--no-sandbox"] * (os.geteuid() == 0):  # as root it will not start with one
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as opened:
        yield opened


@pytest.fixture
def page(browser, tmp_path):
    yield Page(browser, tmp_path)
    assert browser.get_log("browser") == []  # script errors, and anything that it tried to fetch


@pytest.fixture
def evaluate(page, monkeypatch):
    """Runs `eval`, and returns what its planner saw and scored at each step."""

    def spy_on(*options):
        scorings, decide = [], Planner.decide

        def watched(planner, *inputs):
            proposals = yield from decide(planner, *inputs)
            scorings.append(planner.scoring)
            return proposals

        with monkeypatch.context() as patch:
            patch.setattr(Planner, "decide", watched)
            run("eval", *options, "--paths", page.paths)
        return scorings

    return spy_on


def having(panel, name):
    return [name in classes for classes in panel["classes"]]


@pytest.mark.parametrize(
    "options", [[], ["--no-map", "--r-comm", "3.5"], ["--lifelong", "--max-steps", "30"]]
)
def test_views_scores_and_links_are_those_of_the_run(page, evaluate, monkeypatch, options):
    scorings = evaluate(DEMO.with_suffix(".map"), "--robots", 37, "--seed", 2, *options)
    monkeypatch.setattr(views, "CHUNK_STEPS", 8)
    page.open()
    assert EXACT in page.text("note")
    paths, rng = load_run(page.paths).paths, np.random.default_rng(0)
    for step in [0, 7, 8, 13, 19, len(paths) - 2]:
        awake, observations, scores = scorings[step]
        links = link_neighbours(paths[step], paths[step], 3.5 if "--r-comm" in options else 5.0)
        for row in (rng.integers(len(awake)), -1):
            robot = int(awake[row])
            panel = page.inspect(step, robot)
            view = observations[row, : 81 * route_view.CHANNELS].reshape(81, -1)
            wall, robots, cost, penalty, route, _, *flows = view.T
            assert having(panel, "wall") == (wall > 0).tolist() and panel["discs"] == (robots > 0).tolist()
            assert having(panel, "penalty") == (penalty > 0).tolist()
            assert having(panel, "route") == (route > 0).tolist()
            empty = np.flatnonzero((wall == 0) & (robots == 0))
            assert [int(panel["texts"][cell]) for cell in empty] == np.floor(cost[empty] / 4 + 0.5).tolist()
            for name, flow in zip(("up", "right", "down", "left"), flows, strict=True):
                assert [name in names for names in panel["flows"]] == (flow > 0).tolist()
            assert panel["scores"] == pytest.approx(scores[row].tolist(), abs=0.0051)
            assert panel["made"] == moves_along(paths)[step, robot]
            assert panel["links"] == links[robot][links[robot] >= 0].tolist()


def test_the_paper_model_shows_its_own_view(page, evaluate):
    scorings = evaluate(DEMO, "--model", "paper", "--max-steps", 5)
    page.open()
    panel, (walls, robots, goal) = page.inspect(3, 4), scorings[3].observations[4].reshape(3, -1) > 0
    assert (having(panel, "wall"), having(panel, "goal")) == (walls.tolist(), goal.tolist())
    assert panel["discs"] == robots.tolist()


def test_a_sleeping_robot_has_no_scores(page, evaluate):
    scorings = evaluate(DEMO)
    page.open()
    sleeper = min(set(range(10)) - set(scorings[-1].awake))
    panel = page.inspect(len(scorings) - 1, sleeper)
    assert panel["state"].startswith("Asleep") and panel["scores"] == [None] * 5


def test_mouse_and_keys_play_scrub_and_choose(page):
    run("eval", DEMO, "--paths", page.paths)
    page.open()
    paths = load_run(page.paths).paths
    last = len(paths) - 1
    page.press(Keys.RIGHT, Keys.RIGHT, Keys.RIGHT, Keys.LEFT)
    page.click(paths[2, 5])
    neighbour = page.panel(2, 5)["links"][0]
    page.browser.find_element("css selector", "#links button").click()
    page.panel(2, neighbour)
    page.press(Keys.ESCAPE, "p", "z", "z")
    page.panel(2, 9)
    pixel = """const [x, y] = player.board.point(arguments[0]);
        return [...document.getElementById("board").getContext("2d").getImageData(x, y, 1, 1).data]"""
    beside_label = (paths[2, 9] + (0, 0.25)).tolist()
    assert page.browser.execute_script(pixel, beside_label) == [*ImageColor.getrgb(colours.ROBOTS[9]), 255]

    page.press("f", Keys.ESCAPE)
    page.find("scrub").click()
    page.panel(last // 2)
    page.press(Keys.HOME, Keys.DOWN, Keys.DOWN, " ")
    page.wait(lambda: page.text("play") == "Pause")
    page.find("play").click()
    page.wait(lambda: page.text("play") == "Play")
    assert page.find("speed").get_property("value") == "1" and page.text("tally") != "10 of 10 home"
    page.press(*[Keys.UP] * 9, " ")
    page.panel(last)
    assert (page.text("play"), page.text("tally")) == ("Play", "10 of 10 home")


@pytest.mark.parametrize(
    ("command", "options", "why"),
    [
        (["solve", "--solver", "cbs"], [], "paths are an expert's"),
        (["eval", "--loss", "0.2", "--robots", "3"], [], "late or lost packets"),
        (["eval"], ["--model", "greedy"], "another model"),
    ],
)
def test_recomputed_views_are_marked(page, command, options, why):
    run(*command, DEMO, "--paths", page.paths)
    page.open(*options)
    assert "are recomputed" in page.text("note") and why in page.text("note")
    assert page.inspect(1, 0)["state"].startswith("Recomputed")


def test_a_record_is_not_taken_at_its_word(page, ascii_scenario):
    scenario = ascii_scenario("A... ...B", ".a.. ..b.")
    waits = np.stack([scenario.starts] * 3)
    page.paths.write_text(format_run_record(scenario, waits, settings=Settings(), lockstep=True))
    page.open()
    assert "At step 0 its moves are not the recorded ones" in page.text("note")
    waits[2] = (0, 1)
    page.paths.write_text(format_run_record(scenario, waits, settings=Settings(), lockstep=True))
    page.open()
    assert "break the rules" in page.text("note") and page.inspect(2, 1)["classes"] == []


def test_the_real_map_lies_under_robots_that_keep_to_their_lanes(page, door_layout):
    paths = np.array([[(1, 0)], [(1, 1)], [(1, 0)]])
    page.paths.write_text(format_run_record(Scenario("door", door_layout, [(1, 0)], [(1, 0)]), paths))
    page.open()
    page.panel(0)

    def cell_of(x, y):
        return [2.5 - y, x - 0.5]

    def colour_at(x, y):
        script = """const [x, y] = player.board.point(arguments[0]);
            const copy = new OffscreenCanvas(1, 1).getContext("2d");  // a second read of one canvas is logged
            copy.drawImage(document.getElementById("board"), -Math.floor(x), -Math.floor(y));
            return [...copy.getImageData(0, 0, 1, 1).data]"""
        return "#{:02x}{:02x}{:02x}".format(*page.browser.execute_script(script, cell_of(x, y)))

    shown = [colour_at(*point) for point in ((1.5, 1.5), (1.5, 2.15), (3.0, 2.4))]
    assert shown == [colours.WALL, colours.FLOOR, colours.CLOSED]
    for time, point in ((0.5, (0.775, 1.95)), (1, (1.5, 1.95)), (1.9, (0.5, 1.645))):
        place = page.browser.execute_script("return player.run.position(arguments[0], 0)", time)
        assert place == pytest.approx(cell_of(*point), abs=1e-3)
    page.inspect(1, 0)
    assert colour_at(1.7, 1.95) == colours.ROBOTS[0]
    assert len(page.browser.find_elements("css selector", "#view .closed")) == 3


def test_views_on_a_fitted_layout_are_those_of_the_run(page, turned_rooms):
    run("eval", turned_rooms, "--robots", 8, "--paths", page.paths)
    page.open()
    assert EXACT in page.text("note")


def test_names_stay_text(page, ascii_scenario):
    name = "<!--<script>'\"&amp; $script <img src=x onerror=alert(1)>"
    scenario = replace(ascii_scenario("Aa"), name=name)
    record = json.loads(format_run_record(scenario, scenario.starts[None], source=f"</script>{name}"))
    page.paths.write_text(json.dumps(record))
    page.open()
    assert page.text("name") == name and page.browser.title.startswith(name)
    assert page.text("facts").endswith(f"</script>{name}")
    assert page.browser.find_elements("tag name", "img") == []
    assert "has ended" in page.inspect(0, 0)["state"]
