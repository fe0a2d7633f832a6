"""The gallery's results hold, its page is up to date, and every built-in scenario replays."""

import dataclasses
import re
from functools import cache

import pytest
from matplotlib.collections import QuadMesh
from PIL import Image

import popsim
from docs import write_gallery
from docs.gallery_source import EXHIBITS
from docs.gallery_source.exhibit import share, swept
from popsim.population.studies.run.report import only_traits
from tests.figures import assert_shows

QUICK = [name for name, exhibit in EXHIBITS.items() if not exhibit.slow]
BY_COMMAND = {exhibit.command: exhibit for exhibit in EXHIBITS.values()}


@pytest.fixture(scope="module")
def outcome(tmp_path_factory):
    """The result of an exhibit's command, which runs once for all the tests."""
    return cache(lambda name: EXHIBITS[name].run(tmp_path_factory.mktemp(name)))


@pytest.mark.parametrize("name", QUICK)
def test_a_result_from_the_literature(name, outcome):
    exhibit, result = EXHIBITS[name], outcome(name)
    found = exhibit.read(result)
    for value in exhibit.values:
        assert value.reference.holds(found[value.what]), (value.what, found, value.reference)
    if exhibit.figure not in result.figures():  # a sweep lists only its first measure
        assert exhibit.figure in set(result.table["measure"])


def test_a_trait_climbs_to_its_singular_point_and_branches(outcome):
    result = outcome("evolutionary-branching")
    climbed = result.attributes.query("450 <= time <= 750")
    assert climbed["sd"].max() < 0.15
    last = result.distributions["values"][-1, 0]
    assert [(last < 0.1).mean(), (last > 0.9).mean()] == pytest.approx([0.5, 0.5], abs=0.08)
    assert "Share" not in result.report()
    assert "0.6 (branching)" in result.report()
    figure = result.plot()
    assert_shows(figure, result.attributes["mean"])
    assert_shows(figure, [0.6, 0.6])
    (mesh,) = (each for each in figure.axes[0].collections if isinstance(each, QuadMesh))
    shown = mesh.get_array().filled(0)
    assert shown.sum(axis=0) == pytest.approx(1)
    assert shown[: len(shown) // 2, -1].sum() == pytest.approx((last < 0.5).mean())


def test_cross_learners_follow_the_replicator_equation(outcome):
    result = outcome("cross-learning")
    learned, curve = result.attributes.set_index("step"), result.environment.set_index("step")
    assert learned["mean"][[5_000, 10_000]].tolist() == pytest.approx([0.446, 0.566], abs=0.01)
    assert curve["value"][[5_000, 10_000]].tolist() == pytest.approx([0.448427, 0.567893], abs=1e-5)
    assert_shows(result.plot("attributes"), curve["value"])


def test_minimax_q_resists_its_best_reply_in_soccer_and_q_learning_does_not(outcome):
    summary = outcome("soccer").summary
    assert summary["game_value"] == pytest.approx(0, abs=1e-9)
    assert summary["row"]["exploitability"] < 0.05 < 0.15 < summary["column"]["exploitability"]


def test_hubs_help_only_if_payoffs_add_up(outcome):
    shares = swept(outcome("santos-pacheco"), "share", "Cooperate")
    assert shares[1.5, "expected"] < 0.1 < 0.64 < shares[1.5, "total"]


def test_a_costly_snowdrift_game_loses_its_cooperators_on_a_lattice(outcome):
    late = share("Cooperate", "time > 200")
    assert late(outcome("hauert-doebeli")) == pytest.approx(0.35, abs=0.03)
    assert late(popsim.run("hauert-doebeli", {"ratio": 0.8, "replicates": 1})) < 0.005


def test_the_page_shows_the_last_computed_values_and_they_hold():
    computed = write_gallery.last_computed()
    text = (write_gallery.DOCS / "gallery.md").read_text(encoding="utf-8")
    assert text == write_gallery.page(computed), f"Run {write_gallery.COMMAND}"
    assert "(missed)" not in text
    assert set(QUICK) <= set(computed)
    images = {f"images/{path.name}" for path in write_gallery.DOCS.glob("images/*.*.png")}
    assert images == set(re.findall(r"images/.*png", text))


@pytest.mark.parametrize("name", sorted(set(EXHIBITS) - set(QUICK)))
def test_a_threshold_is_recomputed_on_a_tiny_lattice(name, tmp_path):
    for folder in ("images", "gallery_source"):
        (tmp_path / folder).mkdir()
    exhibit = EXHIBITS[name]
    # The range is widened, since so small a lattice moves the threshold.
    command = re.sub(r"b=\S+", "b=0.8:2.5", re.sub(r" r=\S+", " r=2:8", exhibit.command))
    command += " --set size=144 --set duration=200 --runs 60"
    write_gallery.recompute(dataclasses.replace(exhibit, command=command), tmp_path)
    computed = write_gallery.last_computed(tmp_path)
    (found,) = computed[name].values()
    assert found == pytest.approx(exhibit.values[0].reference.value, rel=0.3)
    assert f"| {found:.6g} " in write_gallery.page(computed)
    assert exhibit.image in write_gallery.page(computed)
    with Image.open(tmp_path / exhibit.image) as image:
        assert len(image.getcolors()) > 2


@pytest.mark.parametrize("name", popsim.list_scenarios())
def test_every_built_in_scenario_runs_and_replays(name, outcome, tmp_path):
    exhibit = BY_COMMAND.get(f"run {name}")
    result = outcome(exhibit.name) if exhibit else popsim.run(name)
    result.scenario.save(tmp_path)
    assert popsim.run(tmp_path).summary == result.summary
    if result.kind == "population" and only_traits(result.scenario):
        assert_shows(result.plot(), result.attributes["mean"])
    elif result.kind == "population":
        # Either the agents agree with theory, or the report says why that was not tested.
        summary = result.summary
        assert summary["as_expected"] or (summary["in_band"] is None and summary["notes"])
        column = "mean_count" if result.scenario.changes_numbers else "mean"
        means = result.comparison[column].to_numpy().reshape(result.as_run.clock.records, -1)
        assert_shows(result.figures()["comparison"](), means[:, means[-1].argmax()])
