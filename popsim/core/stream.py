"""Random numbers inside kernels: SplitMix64 (Steele, Lea and Flood 2014), inlined.

A stream is anything whose item 0 is the 64-bit state. There is no global generator.
"""

import math
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from popsim.core.compiled import Floats, Integers, inlined
from popsim.core.intrinsics import high_half_of_product, on_the_stack, select

Stream = NDArray[np.uint64]
Word = np.uint64
# A stream that a kernel makes for itself from a state. It is quicker than one in an array.
local_stream = on_the_stack

_NEVER = 2**62  # trials: more than any run has
_GAMMA = np.uint64(0x9E3779B97F4A7C15)

# The ziggurat of Marsaglia and Tsang (2000): layers of equal area that cover `exp(-x)`. The lowest
# stands for the tail too.
_LAYERS, _TAIL = 256, 7.69711747013105


def _widths_of_layers() -> Floats:
    area, widths = (_TAIL + 1) * math.exp(-_TAIL), [_TAIL + 1, _TAIL]
    while len(widths) < _LAYERS:
        widths.append(-math.log(area / widths[-1] + math.exp(-widths[-1])))
    return np.append(widths, 0.0)


_WIDTHS = _widths_of_layers()
_HEIGHTS = np.exp(-_WIDTHS)


class Purpose(IntEnum):
    """Each purpose has streams of its own, so that one use never disturbs another."""

    STEPS = 0
    NETWORK = 1
    PLACEMENT = 2
    INVASION = 3
    WATCHING = 4
    ATTRIBUTES = 5
    COMMITTED = 6
    ARRIVAL = 7


def _sequence(seed: int, replicate: int, purpose: Purpose, *place: int) -> np.random.SeedSequence:
    return np.random.SeedSequence(seed, spawn_key=(replicate, purpose, *place))


def new_stream(seed: int, replicate: int, purpose: Purpose, *place: int) -> Stream:
    return _sequence(seed, replicate, purpose, *place).generate_state(1, np.uint64)  # type: ignore[return-value]


def new_generator(seed: int, replicate: int, purpose: Purpose, *place: int) -> np.random.Generator:
    """A NumPy generator, for work outside kernels."""
    return np.random.default_rng(_sequence(seed, replicate, purpose, *place))


@inlined
def scrambled(word: Word) -> Word:
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))


@inlined
def bits(stream: Stream) -> Word:
    stream[0] += _GAMMA
    return scrambled(stream[0])


@inlined
def private_state(key: Word, owner: int) -> Word:
    """The state of a stream that gives `owner` the same draws for as long as `key` stands."""
    return scrambled(key + np.uint64(owner) * _GAMMA)


@inlined
def uniform(stream: Stream) -> float:
    """In [0, 1)."""
    return np.int64(bits(stream) >> np.uint64(11)) * 2.0**-53


@inlined
def normal(stream: Stream) -> float:
    """Standard normal, by Box and Muller."""
    radius = math.sqrt(-2.0 * math.log(1.0 - uniform(stream)))
    return radius * math.cos(2.0 * math.pi * uniform(stream))


@inlined
def exponential(stream: Stream) -> float:
    """With a mean of 1. All but 1 in 45 draws need only a look-up and a product."""
    while True:
        word = bits(stream)
        layer = word & np.uint64(_LAYERS - 1)
        x = np.int64(word >> np.uint64(11)) * 2.0**-53 * _WIDTHS[layer]
        if x < _WIDTHS[layer + np.uint64(1)]:
            return x
        if not layer:
            return _TAIL - math.log(1.0 - uniform(stream))
        low, high = _HEIGHTS[layer], _HEIGHTS[layer + np.uint64(1)]
        if low + uniform(stream) * (high - low) < math.exp(-x):
            return x


@inlined
def wait_for(stream: Stream, chance: float) -> int:
    """How many trials pass before the first that succeeds with this chance."""
    if not chance:
        return _NEVER
    return int(min(math.log(1.0 - uniform(stream)) / math.log1p(-chance), _NEVER))


@inlined
def below(stream: Stream, count: int) -> int:
    """A whole number in [0, count), without bias (Lemire 2019)."""
    bound = np.uint64(count)
    word = bits(stream)
    if word * bound < bound:
        rejected = (np.uint64(0) - bound) % bound
        while word * bound < rejected:
            word = bits(stream)
    return np.int64(high_half_of_product(word, bound))  # type: ignore[return-value]


@inlined
def fill_uniform(stream: Stream, out: Floats) -> None:
    """What repeated calls of `uniform` give. On a stream of its own, the loop is vectorized."""
    own = local_stream(stream[0])
    for k in range(len(out)):
        out[k] = uniform(own)
    stream[0] = own[0]


@inlined
def fill_below(stream: Stream, count: int, decrease: int, out: Integers) -> None:
    """What calls of `below` give for `count`, `count - decrease`, ..., all under 2**32.

    The loop multiplies in halves and puts off the rare rejection, so that it is vectorized.
    """
    own, half, suspect = local_stream(stream[0]), np.uint64(32), False
    for k in range(len(out)):
        word, bound = bits(own), np.uint64(np.uint32(count - k * decrease))
        upper = (word >> half) * bound + (np.uint64(np.uint32(word)) * bound >> half)
        out[k] = upper >> half
        suspect |= np.uint32(upper) == 0
    if suspect:
        own[0] = stream[0]
        for k in range(len(out)):
            out[k] = below(own, count - k * decrease)
    stream[0] = own[0]


@inlined
def weighted(stream: Stream, weights: Floats, total: float) -> int:
    """An index drawn in proportion to `weights`, whose sum is `total`."""
    target = uniform(stream) * total
    chosen = 0
    for index in range(len(weights)):
        chosen = select((weights[index] > 0.0) & (target >= 0.0), index, chosen)
        target -= weights[index]
    return chosen
