"""What is read from a formula itself: its bounds, its derivative and its jumps."""

import math

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from popsim import ScenarioError
from popsim.core.formulas.calculus import ONE, ZERO, derivative
from popsim.core.formulas.intervals import enclosure
from popsim.core.formulas.maximum import Objective, maximum
from popsim.core.formulas.scope import SHARED
from tests.core.test_formulas import FORMULAS, SCOPE, VALUES, compiled


def read(text):
    return SCOPE.read(text, "key", SHARED)


def box_of(formula, **spans):
    return {name: spans[name.label] for name in formula.names}


def values_within(text, x, y):
    for at in ((a, b) for a in np.linspace(*x, 5) for b in np.linspace(*y, 5)):
        try:
            yield compiled(text, *at)
        except ScenarioError:
            continue


SPANS = st.tuples(VALUES, VALUES).map(sorted).map(tuple)


@settings(max_examples=150)
@example("min(x, (y >= cost)) / (x - 1)", (0.0, 1.25), (0.0, 2.5))  # a pole on one edge alone
@given(
    FORMULAS.filter(lambda text: "x" in text.replace("exp", "").replace("max", "")), SPANS, SPANS
)
def test_no_value_lies_outside_the_enclosure_or_above_the_maximum(text, x, y):
    if not (values := list(values_within(text, x, y))):
        return
    formula = read(text)
    box = box_of(formula, x=x, y=y)
    low, high = enclosure(formula.tree, box)
    slack = 1e-12 * (1 + max(map(abs, values)))
    assert low - slack <= min(values) <= max(values) <= high + slack
    found = maximum([Objective(formula.tree, box, frozenset(), ())])
    assert max(values) - slack <= found.bound


@pytest.mark.parametrize(
    "text",
    [
        "x*y - x/y + (-x)",
        "x**y + 2**x + x**3",
        "exp(x)*log(y) + sqrt(x*y)",
        "sin(x*y) - cos(x)",
        "abs(x - y) + min(y, 3*x, 5) + max(x*x, y/9) + floor(x)",
        "(5*x) % y + (x*x if x < y else x) + (x and 2*x) + (x - x or 3*x)",
    ],
)
def test_the_derivative_is_the_limit_of_differences(text):
    formula = read(text)
    slope = derivative(formula.tree, lambda name: ONE if name.label == "x" else ZERO)
    wanted = (compiled(text, 0.7 + 1e-6, 1.3) - compiled(text, 0.7 - 1e-6, 1.3)) / 2e-6
    assert enclosure(slope, box_of(formula, x=(0.7, 0.7), y=(1.3, 1.3)))[0] == pytest.approx(wanted)


@pytest.mark.parametrize(
    ("text", "greatest"),
    [
        ("4*x*(1 - x)", 1),
        ("-x*log(x)", 1 / math.e),
        ("5*exp(-(100000*(x - 0.3))**2)", 5),
        ("x*(1 - x) + (y > 0.5)", 1.25),
        ("sqrt(x) - x + sin(40*y)", 1.25),
        ("1/x", math.inf),
        ("1/(x - y)", math.inf),
        ("min(x, 1)/(x - 0.7)", math.inf),
        ("min(2, max(-9, 1/(x - 0.7)))", 2),
        ("-log(abs(x - 0.3))", math.inf),
    ],
)
def test_the_maximum_is_tight(text, greatest):
    formula = read(text)
    box = box_of(formula, x=(0, 1), y=(0, 1))
    found = maximum([Objective(formula.tree, box, frozenset(), ())])
    assert found.bound == pytest.approx(greatest, rel=1e-12)


def test_a_value_on_one_edge_alone_counts_beside_a_place_without_a_value():
    formula = read("-x*log(x) + 3*(y >= 1)")
    found = maximum([Objective(formula.tree, box_of(formula, x=(0, 1), y=(0, 1)), frozenset(), ())])
    assert found.bound == pytest.approx(3 + 1 / math.e)


def test_a_ratio_without_a_value_at_zero_is_still_bounded():
    formula = read("x/(x + y)")
    found = maximum([Objective(formula.tree, box_of(formula, x=(0, 1), y=(0, 1)), frozenset(), ())])
    assert found.attained == 1 <= found.bound < 1.01


@pytest.mark.parametrize(
    ("text", "jumps"),
    [("max(x, y) + abs(x)", False), ("x > 1", True), ("2 if x else 3", True), ("x % 2", True)],
)
def test_jumps_are_told_from_kinks(text, jumps):
    assert read(text).jumps() == jumps
    assert not read(text).jumps(held={"environment"})


@pytest.mark.parametrize(
    ("text", "x", "value"),
    [
        ("x*0.7 >= 2.1", 3, 1),
        ("x*0.7 - 2.1 < 0", 3, 0),
        ("x + 0.2 == 0.3", 0.1, 1),
        ("(x + 1000) - 1000 != 0.1", 0.1, 0),
        ("1 if x*0.1 - 0.3 else 2", 3, 2),
        ("floor(x/0.1)", 0.3, 3),
        ("x % 0.1", 0.3, 0),
        ("x > 0", 1e-300, 1),
        ("x > 2.1", 2.100000000001, 1),
    ],
)
def test_what_ties_on_paper_ties_in_compiled_code_and_in_intervals(text, x, value):
    formula = read(text)
    assert compiled(text, x) == value
    if "1000" not in text:  # intervals judge each sum by its own two terms
        assert enclosure(formula.tree, box_of(formula, x=(x, x))) == (value, value)
