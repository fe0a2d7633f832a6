"""A discounted best response to an opponent that is one of several finite-state strategies.

The opponent's *hidden state* is which strategy it is, and in which of its states. A *plan* is a
way to play on, and its value is linear in the belief about the hidden state. Point-based value
iteration (Pineau, Gordon and Thrun 2003) finds the best plan at each belief that play can lead to,
counting what an action would reveal and how the opponent would answer it.
"""

import heapq
from collections.abc import Sequence
from itertools import count, product
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from popsim.core.compiled import Floats, Integers
from popsim.core.errors import ScenarioError
from popsim.games.machines import Machine
from popsim.games.stochastic import offsets

MOST_PATIENT = 0.999  # planning takes about 25 / (1 - discount) sweeps
# A sweep costs beliefs times plans times hidden states, so these keep planning within minutes.
_MOST_HIDDEN_STATES = 6_000
_MOST_BELIEFS = 5_000
_MOST_RANDOM_BELIEFS = 400  # random hypotheses lead to endlessly many, so the likeliest stand in
_SETTLED = 1e-11  # of values scaled to [0, 1]; well above the rounding of a sweep


class Hypotheses(NamedTuple):
    starts: Integers  # by hypothesis: its first hidden state
    chances: Floats  # by hidden state and the other's action
    following: Integers  # by hidden state, own action and the other's

    @classmethod
    def of(cls, machines: Sequence[Machine], shape: tuple[int, ...], key: str) -> "Hypotheses":
        starts = offsets(np.array([len(machine.mixes) for machine in machines]))
        if starts[-1] > _MOST_HIDDEN_STATES:
            raise ScenarioError(
                f"{key} have {starts[-1]:,} states in all. Keep to {_MOST_HIDDEN_STATES:,}."
            )
        following = [
            start + np.broadcast_to(machine.following.swapaxes(1, 2), (len(machine.mixes), *shape))
            for start, machine in zip(starts, machines, strict=False)
        ]
        chances = np.array([mix for machine in machines for mix in machine.played], float)
        return cls(starts[:-1].copy(), chances, np.ascontiguousarray(np.concatenate(following)))


def plan_against(
    hypotheses: Hypotheses, prior: Floats, payoffs: Floats, discount: float, slips: Floats
) -> tuple[Floats, Integers, bool]:
    """The plans' values per round, their first actions, and whether the response is exact.

    `slips` has the chance of each own action, by the one that was meant.
    """
    _, chances, following = hypotheses
    rewards = slips @ (payoffs - payoffs.min()) / (np.ptp(payoffs) or 1) @ chances.T
    openings = np.arange(len(rewards))
    if (following == following[:, :1]).all():  # nothing reacts, so only this round is at stake
        return np.ascontiguousarray(rewards), openings, True

    beliefs, exact = _beliefs(hypotheses, prior, discount)
    plans, values = np.zeros_like(rewards), np.zeros(beliefs.shape[0])
    while True:
        sequels = [_sequels(hypotheses, action, plans, beliefs) for action in range(len(slips))]
        offers = [
            (1 - discount) * reward + discount * _best_continuations(sequels, slip)
            for slip, reward in zip(slips, rewards, strict=True)
        ]
        # The old plans stay on offer, so values only rise and the loop ends.
        openings = np.append(np.repeat(np.arange(len(offers)), list(map(len, offers))), openings)
        plans = np.concatenate([*offers, plans])
        worth = beliefs @ plans.T
        kept = np.unique(worth.argmax(axis=1))
        kept = kept[np.argsort(openings[kept], kind="stable")]
        plans, openings = plans[kept], openings[kept]
        before, values = values, worth.max(axis=1)
        if (values - before).max() <= _SETTLED * (1 - discount):
            return plans, openings, exact


def _sequels(
    hypotheses: Hypotheses, action: int, plans: Floats, beliefs: csr_array
) -> list[tuple[Floats, list[int]]]:
    """By the other's action: what each plan adds if it comes next, and each belief's best plan."""
    added = [
        chances * plans[:, hypotheses.following[:, action, other]]
        for other, chances in enumerate(hypotheses.chances.T)
    ]
    return [(values, (beliefs @ values.T).argmax(axis=1).tolist()) for values in added]


def _best_continuations(sequels: list[list[tuple[Floats, list[int]]]], slip: Floats) -> Floats:
    """The ways to go on that are best at one of the beliefs, after an action drawn from `slip`."""
    chances, values, best = zip(
        *((slip[own], *sequel) for own in np.flatnonzero(slip) for sequel in sequels[own]),
        strict=True,
    )
    distinct = np.array(list(dict.fromkeys(zip(*best, strict=True)))).T
    return np.sum([p * v[picks] for p, v, picks in zip(chances, values, distinct, strict=True)], 0)


def _beliefs(hypotheses: Hypotheses, prior: Floats, discount: float) -> tuple[csr_array, bool]:
    """Those that play can lead to, by hidden state and likeliest first; and whether that is all."""
    starts, chances, following = hypotheses
    random = ((chances > 0) & (chances < 1)).any()
    most = _MOST_RANDOM_BELIEFS if random else _MOST_BELIEFS
    found: dict[bytes, tuple[Integers, Floats]] = {}
    order = count()
    waiting = [(-1.0, next(order), starts[prior > 0], prior[prior > 0] / prior.sum())]
    while waiting and len(found) < most:
        reach, _, hidden, belief = heapq.heappop(waiting)
        name = hidden.tobytes() + np.round(np.log(belief), 9).tobytes()
        if name in found:
            continue
        found[name] = hidden, belief
        for own, other in product(*map(range, following.shape[1:])):
            joint = belief * chances[hidden, other]
            if chance := joint.sum():
                later = following[hidden, own, other][joint > 0], joint[joint > 0] / chance
                heapq.heappush(waiting, (reach * chance * discount, next(order), *later))

    points = list(found.values())
    if waiting:  # evidence may in the end single out any hypothesis, in any of its states
        spaced = range(0, len(chances), len(chances) // most + 1)
        points += [(np.array([hidden]), np.ones(1)) for hidden in spaced]
    columns, weights = map(np.concatenate, zip(*points, strict=True))
    rows = offsets(np.array([len(hidden) for hidden, _ in points]))
    return csr_array((weights, columns, rows), (len(points), len(chances))), not waiting
