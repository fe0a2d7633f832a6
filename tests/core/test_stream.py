import numpy as np
import pytest
from numba import njit
from scipy import stats

from popsim.core.stream import below, bits, exponential, fill_below
from popsim.population.engine.gaps import gaps_for
from tests.statistics import SIGNIFICANCE, p_value


def state(seed):
    return np.array([seed], np.uint64)


@njit
def next_bits(stream):
    return bits(stream)


@njit
def one_by_one(stream, count, decrease, out):
    for k in range(len(out)):
        out[k] = below(stream, count - k * decrease)


@njit
def in_bulk(stream, count, decrease, out):
    fill_below(stream, count, decrease, out)


@njit
def revisers(gaps, out, end, stream):
    return gaps.fill(out, 0, end, stream)[0]


@njit
def exponentials(stream, out):
    for k in range(len(out)):
        out[k] = exponential(stream)


def test_exponential_draws_have_their_law_in_every_layer_and_the_tail():
    out = np.empty(4_000_000)
    exponentials(state(1), out)
    edges = np.concatenate([np.linspace(0, 7, 1_000), [7.5, 8, 9, 10, 11, np.inf]])
    expected = len(out) * np.diff(stats.expon.cdf(edges))
    assert stats.chisquare(np.histogram(out, edges)[0], expected).pvalue > SIGNIFICANCE


def test_splitmix64_gives_its_reference_outputs():
    stream = state(1234567)
    assert [next_bits(stream) for _ in range(3)] == [
        6457827717110365317,
        3203168211198807973,
        9817491932198370423,
    ]


def test_whole_numbers_have_no_bias_where_it_would_be_largest():
    # Without rejection, three in eight of these draws would share one remainder.
    out = np.empty(20_000, np.int64)
    one_by_one(state(1), 3 * 2**61, 0, out)
    assert p_value((out % 3).tolist(), dict.fromkeys(range(3), 1 / 3)) > SIGNIFICANCE


@pytest.mark.parametrize(("count", "decrease"), [(1_001, 2), (7, 0), (2_000_000_000, 2)])
@pytest.mark.parametrize("seed", [1, 2**64 - 0x9E3779B97F4A7C15], ids=["plain", "first word is 0"])
def test_bulk_draws_equal_single_ones(count, decrease, seed):
    found = []
    for draw in (one_by_one, in_bulk):
        stream, out = state(seed), np.empty(500, np.int64)
        draw(stream, count, decrease, out)
        found.append([*out, *stream])
    assert found[0] == found[1]


@pytest.mark.parametrize("probability", [0.9, 0.1, 0.01, 2e-4])
def test_gaps_between_revisers_are_geometric(probability):
    out = np.empty(50_000, np.int64)
    assert revisers(gaps_for(probability), out, 2**40, state(1)) == len(out)
    gaps = np.diff(out, prepend=-1) - 1
    law = {k: probability * (1 - probability) ** k for k in range(int(25 / probability))}
    assert p_value(gaps.tolist(), law) > SIGNIFICANCE
