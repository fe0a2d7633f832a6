"""The plain specification has the law that the engine is tested against, and its equation."""

import numpy as np
import pytest

from popsim import specification
from popsim.population.load import load_scenario
from popsim.theory.dynamic import MeanDynamic
from tests.population.engine.enumeration import Enumeration
from tests.population.engine.test_exact_law import HAWK_DOVE, THREE, core
from tests.statistics import SIGNIFICANCE, p_value


@pytest.mark.parametrize("size", [4, 5])
@pytest.mark.parametrize(("beta", "is_right"), [(1 / 8, True), (1 / 9, False)])
def test_its_step_has_the_law_of_the_core_model(size, beta, is_right):
    start, rng = [0, 0] + [1] * (size - 2), np.random.default_rng(1)
    found = [
        tuple(specification.step(start, np.array(HAWK_DOVE), 1, beta, 0.7, rng))
        for _ in range(10_000)
    ]
    assert (p_value(found, Enumeration(core(size, 0.7)).law(start)) > SIGNIFICANCE) == is_right


def test_its_equation_is_the_mean_dynamic():
    process, x = load_scenario({"game": THREE}).process(), np.array([0.2, 0.5, 0.3])
    textbook = specification.replicator(x, np.array(THREE["payoffs"]) @ x)
    assert MeanDynamic(process).velocity(x) == pytest.approx(process.revision.beta * textbook)
