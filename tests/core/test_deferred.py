"""Theory gives the same bits as plain Python and compiled, and compiles only when that pays."""

import itertools
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from popsim.core import deferred
from popsim.core.compiled import kernel
from popsim.population.load import load_scenario
from popsim.theory.dynamic import MeanDynamic


@pytest.fixture
def calls_take_two_fifths_of_a_field(monkeypatch):
    clock = itertools.count(step=0.4 * deferred.SECONDS_PER_FIELD)
    monkeypatch.setattr(deferred, "perf_counter", lambda: next(clock))


@pytest.mark.usefixtures("calls_take_two_fifths_of_a_field")
def test_a_kernel_is_compiled_once_plain_python_has_cost_as_much():
    double = kernel(lambda numbers, index: 2 * numbers[index])
    for compilations in (0, 0, 0, 1):
        call = deferred.Deferred(double, (1.5,), seconds=0.0)
        assert (call(40, 0), len(double.signatures)) == (3, compilations)


@pytest.mark.usefixtures("calls_take_two_fifths_of_a_field")
@pytest.mark.parametrize(("units", "compilations"), [(140, 0), (160, 1)])
def test_a_kernel_is_compiled_at_once_for_long_work_to_come(units, compilations):
    first = kernel(lambda numbers: numbers[0])
    call = deferred.Deferred(first, (1.5,), seconds=0.0)
    call(100)  # which leaves patience for 150 units
    call.expect(units)
    assert (call(1), len(first.signatures)) == (1.5, compilations)


def test_a_first_call_that_is_estimated_to_be_long_is_compiled():
    first = kernel(lambda numbers: numbers[0])
    call = deferred.Deferred(first, (1.5,), deferred.SECONDS_PER_FIELD / 100)
    assert (call(110), len(first.signatures)) == (1.5, 1)


def test_machine_code_that_is_at_hand_is_used_at_once():
    wrapped_around = kernel(lambda numbers: numbers[0] * 4)
    assert wrapped_around((2**62,)) == 0
    assert deferred.Deferred(wrapped_around, (2**62,), 0.0)(1) == 0


_compiled_power = kernel(lambda base, exponent: base**exponent)


@given(st.floats(0, 2), st.integers(0, 300))
def test_power_rounds_as_numba_does(base, exponent):
    assert deferred.power(base, exponent) == _compiled_power(base, exponent)


def theory(process, start, patience):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(deferred, "SECONDS_PER_FIELD", patience)
        patch.setattr(deferred, "_patience", {})
        patch.setattr(deferred, "has_machine_code", lambda *_: False)
        dynamic, steps = MeanDynamic(process, finite=True), np.arange(4)
        found = [dynamic.solve(start, 0.3 * steps, dt=0.3).states, dynamic.mean_fitness(start)]
        if dynamic.smooth:
            found.append(dynamic.solve(start, steps / 10).states)
        if process.revision.rule.replicator:
            band = dynamic.solve(start, 0.3 * steps, dt=0.3, covariance=np.diag(start))
            found.append(band.covariances)
    return [array.tobytes() for array in found]


# Between them, these have every law, every distribution of fitness, and the band.
@pytest.mark.parametrize(
    ("name", "overrides"),
    [
        ("rock-paper-scissors", {}),
        ("hawk-dove", {"revision.rule": "imitate-best", "revision.candidates": 7}),
        ("hawk-dove", {"revision.rule": "moran"}),
        ("hawk-dove", {"revision.rule": "logit", "revision.mutation": 0.01}),
        ("public-goods", {"revision.rule": "bnn", "revision.fitness": "expected"}),
    ],
)
@settings(max_examples=8)
@given(seed=st.integers(0, 2**32))
def test_theory_gives_the_same_bits_either_way(name, overrides, seed):
    process = load_scenario(name, overrides).process()
    start = np.random.default_rng(seed).dirichlet(np.ones(len(process.strategies)))
    assert theory(process, start, math.inf) == theory(process, start, -1.0)
