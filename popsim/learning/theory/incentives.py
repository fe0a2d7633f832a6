"""For which discounts two finite-state strategies are in equilibrium.

Values are ratios of polynomials in the discount, so every incentive is the sign of a polynomial,
and a verdict can change only at a root.
"""

from collections.abc import Callable, Hashable, Iterable
from fractions import Fraction
from itertools import pairwise, product

from flint import fmpq, fmpq_poly

from popsim.games.machines import always
from popsim.games.repeated import Chain, Encounter, Step, greatest_total, rational, reachable

Bound = Fraction | float  # a float only if it is irrational
# At one discount: the verdict, and polynomials whose signs, while they last, keep it true.
Test = Callable[[Fraction], tuple[bool, list[fmpq_poly]]]

_DISCOUNT = fmpq_poly([0, 1])


def _gain(chain: Chain, state: Hashable, step: Step) -> fmpq_poly:
    """From taking `step` once in `state`, times the chain's denominator."""
    later = sum(chance * chain.numerators[to] for to, chance in step.chances.items())
    return step.payoff * chain.denominator + _DISCOUNT * later - chain.numerators[state]


def _deviations(encounter: Encounter, state: tuple[int, int]) -> list[Step]:
    count = len(encounter.stage.strategies)
    return [encounter.step(state, always(action, count)) for action in range(count)]


def _every_history(encounter: Encounter) -> list[tuple[int, int]]:
    cells = list(product(*map(range, encounter.stage.matrix.shape)))
    return reachable((0, 0), lambda state: (encounter.after(state, *cell) for cell in cells))


def perfection_test(encounter: Encounter) -> Test:
    """Nobody gains by deviating once, after any history."""
    gains = []
    for side in (encounter, encounter.swapped()):
        states = _every_history(side)
        chain = Chain({state: side.step(state) for state in states})
        gains += [_gain(chain, s, step) for s in states for step in _deviations(side, s)]
    return lambda discount: (all(gain(rational(discount)) <= 0 for gain in gains), gains)


def _options(encounter: Encounter) -> dict[int, list[Step]]:
    """The decision problem against the other strategy: each action's step, by that one's state."""

    def steps(state: int) -> list[Step]:
        found = []
        for payoff, chances in _deviations(encounter, (0, state)):
            merged: dict[int, fmpq] = {}
            for (_, to), chance in chances.items():
                merged[to] = merged.get(to, 0) + chance
            found.append(Step(payoff, merged))
        return found

    states = reachable(0, lambda state: (to for step in steps(state) for to in step.chances))
    return {state: steps(state) for state in states}


class _BestReply:
    """Policy iteration, which starts from where it ended at the last discount."""

    def __init__(self, encounter: Encounter) -> None:
        self._options = _options(encounter)
        self._adopt({state: steps[0] for state, steps in self._options.items()})

    def _adopt(self, policy: dict[int, Step]) -> None:
        self._policy, self.chain = policy, Chain(policy)
        self.gains = [
            (state, step, _gain(self.chain, state, step))
            for state, steps in self._options.items()
            for step in steps
        ]

    def improve(self, discount: fmpq) -> None:
        while better := {state: step for state, step, gain in self.gains if gain(discount) > 0}:
            self._adopt(self._policy | better)


def nash_test(encounter: Encounter) -> Test:
    """Neither earns less than its best reply does."""
    sides = [(side.chain, _BestReply(side)) for side in (encounter, encounter.swapped())]

    def test(discount: Fraction) -> tuple[bool, list[fmpq_poly]]:
        at = rational(discount)
        holds = True
        signs = []
        for played, best in sides:
            best.improve(at)
            lead = best.chain.numerators[0] * played.denominator
            lead -= played.numerators[0, 0] * best.chain.denominator
            holds &= lead(at) == 0
            signs += [lead, *(gain for _, _, gain in best.gains)]
        return holds, signs

    return test


def discounts_where(test: Test) -> list[tuple[Bound, Bound]]:
    """The closed stretches of [0, 1) on which a test holds. One may be a single fraction."""
    cuts: set[Bound] = {Fraction(0), Fraction(1)}
    verdicts: dict[tuple[Bound, Bound], bool] = {}
    while open_ := [pair for pair in pairwise(sorted(cuts)) if pair not in verdicts]:
        low, high = (Fraction(bound) for bound in open_[0])
        inside = ((low + high) / 2).limit_denominator(int(8 / (high - low)))
        verdicts[open_[0]], signs = test(inside)
        cuts.update(_roots(signs))

    stretches: list[tuple[Bound, Bound]] = []
    for start, end in pairwise(sorted(cuts)):
        joins = bool(stretches) and stretches[-1][1] == start
        if verdicts[start, end]:
            stretches.append((stretches.pop()[0] if joins else start, end))
        elif not joins and isinstance(start, Fraction) and test(start)[0]:
            stretches.append((start, start))
    return stretches


def _roots(polynomials: Iterable[fmpq_poly]) -> set[Bound]:
    """Those between 0 and 1."""
    distinct = {str(p): p for p in polynomials if p.degree() > 0}.values()
    factors = {str(f): f for p in distinct for f, _ in p.numer().factor()[1]}.values()
    roots: set[Bound] = set()
    for factor in factors:
        if factor.degree() == 1:
            roots.add(Fraction(-int(factor[0]), int(factor[1])))
        else:  # rounded, so that one root never comes back as two neighbors
            found = factor.complex_roots()
            roots.update(round(float(z.real), 13) for z, _ in found if z.imag.is_zero())
    return {root for root in roots if 0 < root < 1}


def best_total(encounter: Encounter, rounds: int) -> Fraction:
    """The most that the first player can earn in so many rounds, by backward induction."""
    return greatest_total(_options(encounter), rounds)
