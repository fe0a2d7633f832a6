"""Counting the links that join equal strategies."""

import numpy as np

from popsim.agents.habitats import Habitat
from popsim.agents.stencil import Stencil
from popsim.agents.structures import Structure
from popsim.core.compiled import Integers, inlined, kernel, signed, unsigned

_BLOCK = 2**15  # sites, whose counts fit into 16 bits, of which a vector holds many


def share_alike(habitat: Habitat) -> float:
    """Among the links between two living agents, whatever their weights. NaN without any."""
    found = np.zeros(2, np.int64)
    if isinstance(habitat.layout, Stencil):
        _count_on_stencil(habitat.layout, habitat.strategy, found)
    else:
        _count_on_network(habitat.layout, habitat.strategy, found)
    alike, links = found.tolist()
    return alike / links if links else np.nan


@inlined
def _count_link(own: int, other: int, empty: int, sign: int, found: Integers) -> None:
    found[0] += sign * ((own == other) & (own != empty))
    found[1] += sign * ((own != empty) & (other != empty))


@kernel
def _count_on_network(network: Structure, states: Integers, found: Integers) -> None:
    alike = links = 0
    for site in range(network.size):
        if states[site] != network.strategies:
            for k in range(network.peers(site)):
                other = states[unsigned(network.peer(site, k))]
                alike += other == states[site]
                links += other != network.strategies
    found[0], found[1] = alike, links


@kernel
def _count_on_stencil(stencil: Stencil, states: Integers, found: Integers) -> None:
    """As if all sites were of the usual kind, in loops that are vectorized. Then the others."""
    empty = unsigned(stencil.strategies)
    for k in range(stencil.degrees[0]):
        offset = stencil.offsets[k]
        end = stencil.size - max(offset, 0)
        for first in range(max(-offset, 0), end, _BLOCK):
            stop = min(first + _BLOCK, end)
            own, other = states[first:stop], states[first + offset : stop + offset]
            alike = links = np.uint16(0)
            for row in range(unsigned(len(own))):
                alike = np.uint16(alike + ((own[row] == other[row]) & (own[row] != empty)))
                links = np.uint16(links + ((own[row] != empty) & (other[row] != empty)))
            found[0] += alike
            found[1] += links

    for row in range(len(stencil.unusual)):
        site = signed(stencil.unusual[row])
        for k in range(stencil.degrees[0]):
            if 0 <= site + stencil.offsets[k] < stencil.size:
                _count_link(states[site], states[site + stencil.offsets[k]], empty, -1, found)
        for k in range(stencil.peers(site)):
            _count_link(states[site], states[stencil.peer(site, k)], empty, 1, found)
