"""Putting a process's equations together from its fitness, its family's law and its environment."""

import math
from dataclasses import replace
from functools import cached_property

import numpy as np

from popsim.core.compiled import Compiled, Floats, Integers, kernel
from popsim.core.formulas.program import NO_CODE
from popsim.core.formulas.scope import FITNESS
from popsim.families.base.fitness import FitnessDistribution, Lottery, mean_fitness
from popsim.families.base.mean import MeanLaw
from popsim.families.pairwise import ReplicatorLaw
from popsim.families.table import LAWS
from popsim.process import Process
from popsim.theory.drift import Drift, Revisers
from popsim.theory.environment import MeanEnvironment, mean_environment
from popsim.theory.formulas import MixedFormulas
from popsim.theory.noise import Noise
from popsim.theory.solver import deferred
from popsim.theory.terms import count_terms

_LONGEST_PART = 0.02  # of a step, in units of 1/alpha. The midpoint rule then errs by under 1e-4


class Equations:
    def __init__(self, process: Process, finite: bool) -> None:
        self.process, self.formulas = process, MixedFormulas(process)
        revision, rule, environment = process.revision, process.revision.rule, process.environment
        self._mixed = replace(process, game=self.formulas.game)
        self._one_agent = np.array([1 / size if finite else 0.0 for size in process.sizes])
        # With several populations, nobody is among its own opponents.
        self._oneself = self._one_agent[0] if len(process.sizes) == 1 else 0.0

        self.starts = np.array(environment.starts if environment else (), dtype=float)
        self.limits = np.reshape(environment.limits if environment else (), (-1, 2)).astype(float)
        self.size = len(process.strategies) + len(self.starts)
        self.width = self.size + 1 if self.formulas.timed else self.size  # with any time
        # Whether whom an agent meets matters to what it does.
        self.by_chance = (
            revision.by_chance and not process.game.field and bool(rule.reads & FITNESS)
        )
        # The committed are copied but never copy, so that opposite flows no longer cancel.
        self.is_replicator = rule.replicator and not process.committed
        self.by_growth = rule.imitative and not process.committed
        self.terms = count_terms(process, self.by_chance)

    @cached_property
    def scales(self) -> Floats:
        """By variable, a size that is typical of it."""
        spans = np.diff(self.limits)[:, 0]
        sizes = np.where(self.starts != 0, np.minimum(np.abs(self.starts), spans), spans)
        return np.where(np.isfinite(sizes), sizes, 1.0)

    @cached_property
    def revisers(self) -> Revisers:
        process, revision = self.process, self.process.revision
        mutation = np.zeros((0, 0))
        if revision.mutation:
            mutation = process.mutation_matrix * (1 - np.identity(len(process.strategies)))
            mutation -= np.diag(mutation.sum(axis=1))  # 1 less the diagonal would lose digits
        return Revisers(
            offsets=np.array(process.game.offsets),
            one_agent=self._one_agent,
            alphas=process.alphas[process.population_of],
            imitative=revision.rule.imitative,
            committed=process.committed_counts / process.size_of,
            mutation=mutation,
        )

    def environment(self, dt: float) -> MeanEnvironment:
        return mean_environment(self._mixed, self._oneself, dt)

    def drift(self, in_logs: bool = False, dt: float = 0.0) -> Drift:
        revision, parts = self.process.revision, 0
        if revision.in_turns and self.width > len(self.process.strategies):
            parts = math.ceil(revision.fastest * dt / _LONGEST_PART)
        return Drift(
            law=self._replicator_law if self.is_replicator else self._flow_law,
            revisers=self.revisers,
            environment=self.environment(dt),
            by_growth=self.by_growth,
            in_logs=in_logs,
            dt=dt,
            parts=parts,
            x=np.zeros(self.width),
            scratch=np.zeros((3, self.width)),
        )

    def noise(self, in_logs: bool, dt: float) -> Noise:
        return Noise(
            drift=self.drift(in_logs, dt),
            flows=self._flow_law,
            one_agent=1.0 / np.array(self.process.sizes),
            extents=np.column_stack([self.scales, self.limits[:, 1]]),
            vectors=np.zeros((3, self.width)),
            jacobian=np.zeros((self.size, self.size)),
            product=np.zeros((self.size, self.size)),
            change=np.zeros(self.size**2),
        )

    def mean_fitness(self, states: Floats) -> Floats:
        """By row of `states` and population."""
        totals = self.process.revision.fitness == "total"
        fitness = mean_fitness(self._mixed, self._oneself, totals)
        means = _Means(fitness, self.environment(dt=0.0), self.revisers.offsets)
        found = np.empty((len(states), len(self.process.sizes)))
        deferred(_population_means, means, self.terms.payoffs)(len(states), states, found)
        return found

    @cached_property
    def _centered(self) -> Process:
        """Without a huge common part of the payoffs, where the rule reads only differences."""
        revision, game = self.process.revision, self.process.game
        if revision.rule.built_in and revision.fitness_map != "linear" and game.fixed:
            return replace(self.process, game=game.without_offset())
        return self.process

    def _fitness(self, by_chance: bool) -> FitnessDistribution:
        process = self._centered if self.process.game.fixed else self._mixed
        if by_chance:
            return Lottery.of(process, self._oneself)
        return mean_fitness(process, self._oneself, totals=not process.revision.compares_means)

    @cached_property
    def _replicator_law(self) -> MeanLaw:
        return ReplicatorLaw.new(self.process, self._fitness(by_chance=False), NO_CODE)

    @cached_property
    def _flow_law(self) -> MeanLaw:
        # A solver also tries states off the path, where a built-in rule may exceed its bounds.
        program = self.formulas.rule
        rule = program.code if program else self._centered.rule_code(checked=False)
        law = LAWS[self.process.revision.rule.family].mean
        return law.new(self.process, self._fitness(self.by_chance), rule)


class _Means(Compiled):
    fitness: FitnessDistribution
    environment: MeanEnvironment
    offsets: Integers


@kernel
def _population_means(means: _Means, states: Floats, out: Floats) -> None:
    fitness, environment, offsets = means.fitness, means.environment, means.offsets
    for row in range(len(states)):
        environment.observe(states[row])
        environment.update_payoffs(fitness)
        fitness.update(states[row])
        for k in range(out.shape[1]):
            out[row, k] = fitness.population_mean(states[row], offsets[k], offsets[k + 1])
