"""Rest points, portraits and bifurcations of models in which agents are born and die."""

import math

import numpy as np
import pytest

import popsim
from popsim.population.load import load_scenario
from popsim.theory.dynamic import MeanDynamic
from popsim.theory.equilibria.drawable import can_draw
from popsim.theory.equilibria.flow import Flow

HAWK_DOVE = {"strategies": ["Hawk", "Dove"], "payoffs": [[-1, 4], [0, 2]]}
HUNT = {"roles": {"Prey": ["Hare"], "Predator": ["Lynx"]}}
LATTICE = {"structure": "lattice", "shape": [20, 20], "empty": 0.5}


def model(game, birth, death, mutation=None, **sections):
    rates = {"birth": birth, "death": death} | ({"mutation": mutation} if mutation else {})
    return {"game": game, "population": {"size": 100}, "rates": rates} | sections


def alone(birth, death, **parameters):
    return model({"strategies": ["A"], "parameters": parameters}, birth, death)


def points_of(source, complete=True):
    """By the numbers, rounded."""
    summary = popsim.analyze(source).summary
    assert summary["rest_points_complete"] is complete
    points = summary["rest_points"]
    return {tuple(round(n, 1) for n in point["numbers"].values()): point for point in points}


def kinds(points):
    return {numbers: point["kind"] for numbers, point in points.items()}


def eigenvalues(point):
    return [complex(*value) for value in point["eigenvalues"]]


def test_ecological_public_goods_rests_where_the_paper_says():
    points = points_of("ecological-public-goods")
    (inside,) = (point for numbers, point in points.items() if all(numbers))
    assert inside["kind"] == "attractor"
    assert inside["numbers"] == pytest.approx({"C": 0.12310 * 20_000, "D": 0.18595 * 20_000}, 1e-4)
    assert inside["living"] == pytest.approx(0.30905 * 20_000, 1e-4)
    assert inside["shares"]["C"] == pytest.approx(0.12310 / 0.30905, 1e-4)
    # A lone agent earns nothing, and so has a birth rate of 1 against a death rate of 1.2.
    assert eigenvalues(points[0, 0]) == pytest.approx([-0.2, -0.2])
    assert points[0, 0]["shares"] == {}


@pytest.mark.parametrize("birth", ["2 + own.fitness", "max(0, 2 + own.fitness)"])
def test_hawks_and_doves_rest_where_deaths_match_their_fitness(birth):
    points = points_of(model(HAWK_DOVE, birth, "living/500"), complete="max" not in birth)
    assert kinds(points) == {
        (888.9, 444.4): "attractor",
        (500, 0): "saddle",
        (0, 2000): "saddle",
        (0, 0): "repeller",
    }
    assert eigenvalues(points[888.9, 444.4]) == pytest.approx([-2 / 3, -8 / 3], 1e-5)
    assert points[0, 0]["eigenvalues"] == []


@pytest.mark.parametrize(
    ("death", "kind", "proof"),
    [
        (2.5, "undecided", "depends on their shares"),  # Hawks alone dwindle, and mixes grow
        (4.5, "undecided", "die out in the end"),  # only Doves alone grow
        (5.5, "attractor", "die out at any shares"),
    ],
)
def test_extinction_is_classed_by_all_shares_of_newcomers(death, kind, proof):
    extinct = points_of(model(HAWK_DOVE, "3 + own.fitness", f"{death} + living/500"))[0, 0]
    assert extinct["kind"] == kind
    assert proof in extinct["proof"]


def test_predator_and_prey_circle():
    births, deaths = {"Hare": 4, "Lynx": "number.Hare/200"}, {"Hare": "number.Lynx/10", "Lynx": 1}
    points = points_of(model(HUNT, births, deaths))
    assert kinds(points) == {(200, 40): "center", (0, 0): "saddle"}
    assert eigenvalues(points[200, 40]) == pytest.approx([2j, -2j])


def test_a_share_jumps_when_its_role_dies_out():
    # However few lynxes are left, hares rest at 500. Without any, they rest at 1,000.
    points = points_of(model(HUNT, 1, {"Hare": "share.Lynx/2 + number.Hare/1000", "Lynx": 2}))
    assert kinds(points) == {(1000, 0): "undecided", (0, 0): "undecided"}


@pytest.mark.parametrize("room", ["(1 - living/100)", "(1 - abs(living)/100)"])
def test_no_rest_point_has_a_negative_rate(room):
    # Births and deaths also match at 300, where both are negative.
    points = points_of(alone(f"2*{room}", "0.5 - living*0.015"), "abs" not in room)
    assert kinds(points) == {(0,): "repeller"}


def test_a_search_needs_no_hint_of_the_units():
    points = points_of(alone("3e-7*exp(-living/1e9)", 1e-7), complete=False)
    extinct, crowded = (points[numbers] for numbers in sorted(points))
    assert crowded["living"] == pytest.approx(1e9 * math.log(3))
    assert eigenvalues(crowded) == pytest.approx([-1e-7 * math.log(3)], 1e-5, abs=0)
    assert eigenvalues(extinct) == pytest.approx([2e-7], 1e-5, abs=0)


def test_a_lattice_rests_as_if_mixed_and_says_so():
    analysis = popsim.analyze("spirals")
    (inside,) = (p for p in analysis.summary["rest_points"] if all(p["numbers"].values()))
    assert inside["exact"]["state"] == [["10000"] * 3]
    turn = complex(1, math.sqrt(3)) / 8
    assert eigenvalues(inside) == pytest.approx([turn, turn.conjugate(), -1])
    assert "not a prediction" in analysis.report()


COPYING = {"rule": "imitation", "mutation": 0.05}
RESOURCE = {"food": {"start": 1, "rate": "2 - food - living/400"}}


@pytest.mark.parametrize(
    "source",
    [
        model(
            HAWK_DOVE, "2 + own.fitness", "living/90", [[0.9, 0.1], [0.3, 0.7]], revision=COPYING
        ),
        model(HAWK_DOVE, 3, "1 + nearby.Hawk", 0.1, revision=COPYING, population=LATTICE),
        model(HAWK_DOVE, "food*(2 + own.fitness)", 1, environment=RESOURCE),
        {"game": HAWK_DOVE, "population": LATTICE, "rates": {"move": 1}, "revision": COPYING},
    ],
    ids=["mutation", "lattice", "variable", "only moves"],
)
def test_exact_points_are_those_of_the_equation_that_is_solved(source):
    summary, dynamic = popsim.analyze(source).summary, MeanDynamic(load_scenario(source).process())
    prefix = "rule_" if "rule_rest_points" in summary else ""
    assert summary[f"{prefix}rest_points_complete"]
    (point,) = (each for each in summary[f"{prefix}rest_points"] if all(each["state"][0]))
    state = np.array([*point["state"][0], *point.get("environment", {}).values()])
    assert dynamic.velocity(state) == pytest.approx(0, abs=1e-9)
    steps = 1e-5 * (np.identity(len(state)) if "numbers" in point else np.array([[1, -1]]))
    slopes = (dynamic.velocity(state + steps) - dynamic.velocity(state - steps)) / 2e-5
    expected = np.linalg.eigvals(slopes[:, : len(steps)])
    assert np.sort_complex(eigenvalues(point)) == pytest.approx(np.sort_complex(expected), 1e-5)


def test_a_game_is_analyzed_only_if_fitness_is_read():
    read = popsim.analyze(model(HAWK_DOVE, "2 + own.fitness", "living/500"))
    assert read.summary["ess"] == [["2/3", "1/3"]]
    assert read.summary["basins"] is None
    assert "of the game alone" in read.report()
    unread = popsim.analyze(model(HAWK_DOVE, 1, "living/500"))
    assert unread.summary["ess"] is None
    assert "No rate or rule reads fitness" in unread.report()
    assert unread.summary["rest_continua"] == [[[["500", "0"], ["0", "500"]]]]
    voters = popsim.analyze("rewiring-voters").summary
    assert (voters["nash"], voters.get("critical_ratio")) == (None, None)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("adaptive-therapy", "environment.drug.update"),
        (alone("1 + sin(time)", "living/100"), "changes with time"),
        (alone("own.vigor", "living/100") | {"agents": {"vigor": {"start": 1}}}, "own.vigor"),
    ],
)
def test_without_rest_points_the_result_says_why(source, cause):
    analysis = popsim.analyze(source)
    assert analysis.summary["rest_points"] is None
    assert cause in analysis.report()
    assert not analysis.figures()
    with pytest.raises(popsim.ScenarioError, match=cause):
        popsim.sweep(source, {"rates.death": [1, 2]}, measure="rest-points")


def test_a_portrait_places_numbers_in_its_windows():
    assert not can_draw(load_scenario("spirals").process(), with_variable=True)
    process = load_scenario("logistic-growth").process()
    assert can_draw(process)
    flow = Flow.of_process(process, seen=[[2000], [np.nan]])
    ((low, high),) = flow.windows
    assert low == 0 < 2000 <= high
    assert flow.marks["attractor"][0][0] * high == pytest.approx(1000)
    assert flow.velocity(flow.placed(np.array([[500.0]])))[0, 0] * high == pytest.approx(125)


def test_an_analysis_is_saved_and_drawn_again(tmp_path):
    analysis = popsim.analyze("ecological-public-goods")
    analysis.save(tmp_path / "goods")
    loaded = popsim.load(tmp_path / "goods")
    assert loaded.summary["rest_points"] == analysis.summary["rest_points"]
    assert "C = 2461.93, D = 3718.98" in loaded.report()
    assert loaded.plot().axes[0].get_ylabel() == "Number of D"


@pytest.mark.parametrize(
    ("source", "vary", "kind", "value"),
    [
        ("ecological-public-goods", {"r": [2.3, 2.4]}, "hopf", 2.365826),
        (alone("b", "0.537 + living/1000", b=1), {"b": [0.1, 1]}, "transcritical", 0.537),
        # 3n/(100 + n) - n/500 is greatest where (100 + n)**2 = 150,000.
        (
            alone("3*living/(100 + living)", "d + living/500", d=1),
            {"d": [0.5, 3]},
            "fold",
            3.2 - 2 * math.sqrt(0.6),
        ),
    ],
)
def test_bifurcations_of_numbers(source, vary, kind, value):
    result = popsim.sweep(source, vary, measure="rest-points")
    (found,) = result.summary["bifurcations"]
    assert (found["kind"], found["value"]) == (kind, pytest.approx(value, rel=1e-6))
    assert "extinct" in found["before"]
    assert result.plot().axes[0].get_ylabel().startswith("Number of")
