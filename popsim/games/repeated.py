"""Exact payoffs between finite-state strategies, as functions of the discount."""

import math
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from flint import fmpq, fmpq_mat, fmpq_poly

from popsim.core.errors import ScenarioError
from popsim.games.machines import Chances, Machine
from popsim.games.matrix import Game

MOST_JOINT_STATES = 500  # the exact polynomials cost about the fourth power of this
LONGEST_RANDOM_HORIZON = 1_000  # the digits of an exact total grow with the rounds
_MOST_STATES_SQUARED = 16  # powers of a random chain fill its matrix with long fractions
Node = TypeVar("Node", bound=Hashable)
Pair = tuple[int, int]


def rational(number: Fraction | int) -> fmpq:
    return fmpq(number.numerator, number.denominator)


def fraction(number: fmpq) -> Fraction:
    return Fraction(int(number.p), int(number.q))


class Step(NamedTuple):
    """One round from some state: the expected payoff, and the chance of each next state."""

    payoff: fmpq
    chances: Mapping[Any, fmpq]


def reachable(start: Node, successors: Callable[[Node], Iterable[Node]]) -> list[Node]:
    """With `start` first."""
    found, seen = [start], {start}
    for node in found:
        fresh = [other for other in dict.fromkeys(successors(node)) if other not in seen]
        seen.update(fresh)
        found += fresh
        if len(found) > MOST_JOINT_STATES:
            raise ScenarioError(
                f"These strategies reach more than {MOST_JOINT_STATES} states together, too many "
                "for exact payoffs. Shorten their punishments or sequences."
            )
    return found


def greatest_total(options: Mapping[Node, Sequence[Step]], rounds: int) -> Fraction:
    """From the first state, taking the best step in each. Whole numbers need no reducing."""
    steps = [step for listed in options.values() for step in listed]
    unit = math.lcm(*(int(n.q) for step in steps for n in (step.payoff, *step.chances.values())))
    places = {state: place for place, state in enumerate(options)}
    whole = [
        [
            (int(now * unit), [(int(p * unit), places[to]) for to, p in on.items()])
            for now, on in listed
        ]
        for listed in options.values()
    ]
    values, scale = [0] * len(whole), 1
    for _ in range(rounds):
        values = [
            max([now * scale + sum([p * values[to] for p, to in on]) for now, on in listed])
            for listed in whole
        ]
        scale *= unit
    return Fraction(values[0], scale)


class Chain:
    """A Markov chain with payoffs. Play starts in the first state."""

    def __init__(self, steps: Mapping[Node, Step]) -> None:
        self.states: list[Hashable] = list(steps)
        self._steps = list(steps.values())
        self._payoffs = fmpq_mat([[step.payoff] for step in steps.values()])
        self._moves = fmpq_mat([[s.chances.get(to, 0) for to in steps] for s in steps.values()])

    @cached_property
    def denominator(self) -> fmpq_poly:
        """`det(I - discount P)`, which is positive for discounts below 1."""
        return fmpq_poly(self._moves.charpoly().coeffs()[::-1])

    @cached_property
    def numerators(self) -> dict[Hashable, fmpq_poly]:
        """By state: the discounted sum of payoffs, times `denominator`.

        By Cramer's rule their degree is below the number of states, so that many rounds fix them.
        """
        rounds, expected = [], self._payoffs
        for _ in self.states:
            rounds.append(expected.entries())
            expected = self._moves * expected
        return {
            state: (fmpq_poly(list(series)) * self.denominator).truncate(len(self.states))
            for state, series in zip(self.states, zip(*rounds, strict=True), strict=True)
        }

    def per_round(self, discount: Fraction) -> Fraction:
        """The discounted sum times `1 - discount`. At discount 1 this is the limit average."""
        above = self.numerators[self.states[0]] * fmpq_poly([1, -1])
        common, at = above.gcd(self.denominator), rational(discount)
        return fraction((above // common)(at) / (self.denominator // common)(at))

    def total(self, rounds: int) -> Fraction | None:
        """The sum over so many rounds, or None if it would have too many digits."""
        count = len(self.states)
        random = any(len(s.chances) > 1 for s in self._steps)
        if rounds > LONGEST_RANDOM_HORIZON and random:
            return None
        if random and count > _MOST_STATES_SQUARED:
            steps = zip(self.states, self._steps, strict=True)
            return greatest_total({state: [step] for state, step in steps}, rounds)
        rows = zip(self._moves.tolist(), self._payoffs.entries(), strict=True)
        summing = fmpq_mat([*([*row, payoff] for row, payoff in rows), [0] * count + [1]])
        return fraction((summing**rounds)[0, count])


class Encounter:
    """Two strategies in a stage game, as the first one sees it. A state is a pair of theirs."""

    def __init__(self, stage: Game, own: Machine, other: Machine) -> None:
        self.stage, self.own, self.other = stage, own, other

    def swapped(self) -> "Encounter":
        return Encounter(self.stage.swapped(), self.other, self.own)

    def after(self, state: Pair, own: int, other: int) -> Pair:
        return self.own.after(state[0], own, other), self.other.after(state[1], other, own)

    def step(self, state: Pair, mix: Chances | None = None) -> Step:
        """With `mix`, the first player means to play that instead."""
        played = self.own.played[state[0]] if mix is None else self.own.with_errors(mix)
        payoff, chances = fmpq(0), dict[Pair, fmpq]()
        for own, p in _possible(played):
            for other, q in _possible(self.other.played[state[1]]):
                payoff += p * q * rational(self.stage.exact_matrix[own][other])
                following = self.after(state, own, other)
                chances[following] = chances.get(following, 0) + p * q
        return Step(payoff, chances)

    @cached_property
    def chain(self) -> Chain:
        states = reachable((0, 0), lambda state: self.step(state).chances)
        return Chain({state: self.step(state) for state in states})


def _possible(mix: Sequence[Fraction | int]) -> list[tuple[int, fmpq]]:
    return [(action, rational(chance)) for action, chance in enumerate(mix) if chance]
