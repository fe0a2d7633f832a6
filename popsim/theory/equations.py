"""Putting a process's equations together from its fitness, its family's law and its environment."""

import math
from dataclasses import replace
from functools import cached_property

import numpy as np

from popsim.core.compiled import Compiled, Floats, Integers, kernel
from popsim.core.formulas.program import NO_CODE
from popsim.core.formulas.scope import FITNESS
from popsim.families.base.fitness import (
    FitnessDistribution,
    Headcount,
    Lottery,
    NoFitness,
    mean_fitness,
)
from popsim.families.base.mean import MeanLaw
from popsim.families.pairwise import ReplicatorLaw
from popsim.families.table import LAWS
from popsim.process import Process
from popsim.rules.rule import Family
from popsim.theory.census import Census, CensusOfNumbers
from popsim.theory.drift import Drift, Revisers
from popsim.theory.environment import MeanEnvironment, mean_environment
from popsim.theory.formulas import MixedFormulas
from popsim.theory.noise import Noise, NumbersNoise
from popsim.theory.numbers import NumbersDrift, VitalRates, finds_a_peer, vital_rates
from popsim.theory.solver import deferred
from popsim.theory.terms import count_terms

_LONGEST_PART = 0.02  # of a step, in units of 1/alpha. The midpoint rule then errs by under 1e-4
_NO_MUTATION = np.zeros((0, 0))


class Equations:
    def __init__(self, process: Process, finite: bool) -> None:
        self.process, self.formulas = process, MixedFormulas(process)
        revision, rule, environment = process.revision, process.revision.rule, process.environment
        self._mixed = replace(process, game=self.formulas.game)
        self._headcount = Headcount.of(process, finite)
        self._census = Census(len(process.strategies))
        if process.rates:
            self._census = CensusOfNumbers.of(process, self._headcount, finite)

        self.starts = np.array(environment.starts if environment else (), dtype=float)
        self.limits = np.reshape(environment.limits if environment else (), (-1, 2)).astype(float)
        self.size = len(process.strategies) + len(self.starts)
        self.width = self.size + 1 if self.formulas.timed else self.size  # with any time
        # Whether whom an agent meets matters to what it does.
        meetings_matter = revision.by_chance and not process.game.field
        self.by_chance = meetings_matter and bool(rule.reads & FITNESS)
        self.rates_by_chance = meetings_matter and bool(self.formulas.vital.reads & FITNESS)
        # The committed are copied but never copy, so that opposite flows no longer cancel.
        self.is_replicator = rule.replicator and not process.committed
        self.by_growth = rule.imitative and not process.committed
        self.terms = count_terms(process, self.by_chance, self.rates_by_chance)

    @cached_property
    def scales(self) -> Floats:
        """By variable, a size that is typical of it."""
        spans = np.diff(self.limits)[:, 0]
        sizes = np.where(self.starts != 0, np.minimum(np.abs(self.starts), spans), spans)
        return np.where(np.isfinite(sizes), sizes, 1.0)

    @cached_property
    def revisers(self) -> Revisers:
        process, revision = self.process, self.process.revision
        alphas = process.alphas[process.population_of]
        if process.rates and self.sites_drawn and not process.changes_numbers:
            alphas = alphas * finds_a_peer(
                process.size / process.rates.most_living, self.sites_drawn
            )
        return Revisers(
            offsets=np.array(process.game.offsets),
            one_agent=self._headcount.one_agent,
            alphas=alphas,
            imitative=revision.rule.imitative,
            committed=process.committed_counts / process.size_of,
            mutation=_less_identity(process.mutation_matrix) if revision.mutation else _NO_MUTATION,
        )

    @property
    def sites_drawn(self) -> int:
        """Where sites can be empty: how many a reviser looks at for someone to copy. Else 0."""
        process, rule = self.process, self.process.revision.rule
        if not (process.rates and process.degrees and rule.imitative):
            return 0
        return 1 if rule.family is Family.PAIRWISE else max(round(process.degrees.peers), 1)

    def environment(self, dt: float) -> MeanEnvironment:
        return mean_environment(self._mixed, self._census, self._headcount.oneself[0], dt)

    def drift(self, in_logs: bool = False, dt: float = 0.0, ceiling: float = math.inf) -> Drift:
        """See `NumbersDrift` for the `ceiling`."""
        revision, parts = self.process.revision, 0
        if revision.in_turns and self.width > len(self.process.strategies):
            parts = math.ceil(revision.fastest * dt / _LONGEST_PART)
        drift = Drift(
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
        if not self.process.changes_numbers:
            return drift
        assert isinstance(self._census, CensusOfNumbers)
        return NumbersDrift(
            **drift._asdict(),
            census=self._census,
            vital=self._vital_rates,
            revises=revision.revises,
            sites_drawn=self.sites_drawn,
            ceiling=float(ceiling),
        )

    def noise(self, drift: Drift) -> Noise:
        process = self.process
        noise = Noise(
            drift=drift,
            flows=self._flow_law,
            one_agent=1.0 / process.agents_per_unit[list(process.game.offsets[:-1])],
            extents=np.column_stack([self.scales, self.limits[:, 1]]),
            vectors=np.zeros((3, self.width)),
            jacobian=np.zeros((self.size, self.size)),
            product=np.zeros((self.size, self.size)),
            change=np.zeros(self.size**2),
        )
        return NumbersNoise(**noise._asdict()) if process.changes_numbers else noise

    def shares(self, states: Floats) -> Floats:
        """By strategy, along the last axis. They are 0 in a population without agents."""
        agents = states[..., : len(self.process.strategies)]
        if not self.process.changes_numbers:
            return agents
        firsts, populations = self.process.game.offsets[:-1], self.process.population_of
        living = np.add.reduceat(agents, firsts, axis=-1)[..., populations]
        return np.asarray(agents / np.where(living == 0, 1.0, living))

    def births_and_deaths(self, states: Floats) -> Floats:
        """By row of `states`: the rate of birth of each strategy's agents, and then of death."""
        found = np.empty((len(states), len(self.formulas.vital.cases)))
        deferred(vital_rates, self.drift(), sum(self.terms))(len(states), states, found)
        return found

    def mean_fitness(self, states: Floats) -> Floats:
        """By row of `states` and population."""
        totals = self.process.revision.fitness == "total"
        fitness = mean_fitness(self._mixed, self._headcount, totals)
        means = _Means(fitness, self.environment(dt=0.0), self.revisers.offsets)
        found = np.empty((len(states), len(self.process.sizes)))
        shares = np.ascontiguousarray(self.shares(states))
        deferred(_population_means, means, self.terms.payoffs)(len(states), states, shares, found)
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
            return Lottery.of(process, self._headcount.oneself)
        return mean_fitness(process, self._headcount, totals=not process.revision.compares_means)

    @cached_property
    def _vital_rates(self) -> VitalRates:
        process, rates = self._mixed, self.process.rates
        assert rates
        fitness: FitnessDistribution = NoFitness(np.zeros((0, 0)), None)
        if self.rates_by_chance:
            fitness = Lottery.of(process, self._headcount.oneself)
        elif self.formulas.vital.reads & FITNESS:
            fitness = mean_fitness(process, self._headcount, process.revision.fitness == "total")
        return VitalRates(
            code=self.formulas.vital.code,
            fitness=fitness,
            mutation=_less_identity(rates.offspring) if rates.mutates else _NO_MUTATION,
            per_agent=np.zeros((2, len(process.strategies))),
        )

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


def _less_identity(mutation: Floats) -> Floats:
    changes = mutation * (1 - np.identity(len(mutation)))
    return changes - np.diag(changes.sum(axis=1))  # the diagonal less 1 would lose digits


class _Means(Compiled):
    fitness: FitnessDistribution
    environment: MeanEnvironment
    offsets: Integers


@kernel
def _population_means(means: _Means, states: Floats, shares: Floats, out: Floats) -> None:
    fitness, environment, offsets = means.fitness, means.environment, means.offsets
    for row in range(len(states)):
        environment.observe(states[row])
        environment.update_payoffs(fitness)
        fitness.update(shares[row])
        for k in range(out.shape[1]):
            out[row, k] = fitness.population_mean(shares[row], offsets[k], offsets[k + 1])
