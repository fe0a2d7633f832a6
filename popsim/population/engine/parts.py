"""The table of the engine's parts. For each job, a scenario gets the first row that applies.

A *lane* is a quicker equal of a later row. Leaving it out changes the speed, and not the law.
`benchmarks/lanes.py` measures what each gains.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Generic, TypeVar

from popsim.agents.digraph import Digraph
from popsim.agents.earnings import everyone, matching, neighbors, on_demand, sampled, seating
from popsim.agents.environment import Shares, Variables
from popsim.agents.habitats import Habitat, Sites
from popsim.agents.individuals import Individuals, Updating
from popsim.agents.setting import Setting
from popsim.agents.structures import WellMixed
from popsim.agents.world import Agents, Earnings, Environment, Part, State, World
from popsim.families import births, choice, fittest, pairwise, parents, trial
from popsim.families.base.agents import Revising
from popsim.population.engine.competing import Thinning
from popsim.population.engine.lanes import lattice_codes, ranks, tabled
from popsim.population.engine.lanes.counted_events import CountedEvents, CountsAlone
from popsim.population.engine.lanes.lattice_events import LatticeEvents
from popsim.population.engine.lanes.mixed_events import MixedEvents
from popsim.population.engine.lanes.pair_events import PairEvents, table_of_pairs
from popsim.population.engine.schedules import (
    Asynchronous,
    Schedule,
    Synchronous,
    events_per_step,
    uniform_mutation,
)
from popsim.rules.rule import Family

Job = TypeVar("Job", bound=Part)

_MOST_RETABLED_STRATEGIES = 8  # a larger table costs more after each step than its look-ups save
_RANKED_FROM = 0.5  # of the agents revising: ranking all then costs less than each one's search
_LEAST_ACCEPTED = 1 / 32  # the chance of the least fertile parent, if rejection is to beat a tree
_MOST_MUTATION = 0.05  # each mutation interrupts a batch of events
_FEWEST_EVENTS = 16  # in a step; a batch of fewer costs more than it saves


@dataclass(frozen=True)
class Row(Generic[Job]):
    part: type[Job]
    applies: Callable[["Parts"], object] = lambda _: True
    lane: bool = False


class Parts(Setting):
    """A setting with the classes that carry it out."""

    @cached_property
    def earnings(self) -> type[Earnings]:
        return self._first(EARNINGS[self.revision.fitness])

    @cached_property
    def agents(self) -> type[Agents]:
        return self._first(AGENTS)

    @cached_property
    def environment(self) -> type[Environment]:
        return self._first(ENVIRONMENTS)

    @cached_property
    def family(self) -> type[Revising]:
        return self._first(FAMILIES[self.revision.rule.family])

    @cached_property
    def schedule(self) -> type[Schedule]:
        return self._first(SCHEDULES)

    def new_world(self, state: State) -> World:
        """What kernels step. It works on the arrays of `state`."""
        return World(
            **state._asdict(),
            structure=self.structure,
            earnings=self.earnings.new(self),
            agents=self.agents.new(self),
            environment=self.environment.new(self),
        )

    def _first(self, rows: Sequence[Row[Job]]) -> type[Job]:
        return next(row.part for row in rows if row.applies(self))


def _partners_strategy_is_enough(s: Parts) -> bool:
    retabled = s.strategies <= _MOST_RETABLED_STRATEGIES and not s.process.grain
    return not (s.process.attributes or s.game.personal) and (s.game.fixed or retabled)


def _summed_on_demand(s: Parts) -> bool:
    return s.game.personal or (s.on_network and bool(s.process.rates or not s.game.fixed))


def _rule_fits_a_table(s: Parts) -> bool:
    return (
        s.earnings is matching.AgainstPartnersStrategy
        and s.revision.rule.of_two_fitnesses
        and not (s.has_individuals or s.revision.in_turns)
        and s.strategies <= tabled.MOST_STRATEGIES
    )


def _retabling_pays(s: Parts) -> bool:
    return s.strategies**4 <= 2 * s.revising * s.size


def _most_revise_on_a_network(s: Parts) -> bool:
    return s.on_network and s.revising >= _RANKED_FROM and not s.process.attributes


def _parent_comes_first(s: Parts) -> bool:
    return s.on_network and s.revision.rule.parent_first


def _copying_in_batches(s: Parts) -> bool:
    return (
        s.revision.in_turns
        and s.family is pairwise.Pairwise
        and s.revision.rule.of_two_fitnesses
        and uniform_mutation(s) <= _MOST_MUTATION
        and events_per_step(s) >= _FEWEST_EVENTS
    )


def _events_on_a_lattice(s: Parts) -> bool:
    """For agents who are only their strategies, all with the same number of neighbors."""
    plain = s.agents is Agents and s.environment is Environment
    equal_degrees = len(s.degrees) == 1 and s.degrees[0] > 0
    coded = issubclass(s.earnings, lattice_codes.Codes)
    return _copying_in_batches(s) and plain and equal_degrees and coded


def _events_in_a_mixed_population(s: Parts) -> bool:
    """For fitness by strategy, or from one game with a drawn opponent."""
    revision = s.revision
    one_game = s.earnings is sampled.Sampled and revision.opponents == 1
    one_game = one_game and not (revision.self_play or s.game.group_size)
    return (
        _copying_in_batches(s)
        and isinstance(s.structure, WellMixed)
        and (one_game or s.earnings is everyone.AgainstEveryone)
        and not (revision.per_game or s.process.committed)
        and uniform_mutation(s) == revision.mutation
    )


def _rates_follow_from_counts(s: Parts) -> bool:
    if s.on_network or not s.process.rates:
        return False
    reads = s.process.rates.program.reads
    if "own.fitness" in reads and not issubclass(s.earnings, everyone.ByStrategy):
        return False
    return "own.attribute" not in reads and "time" not in s.process.reads


def _counts_are_enough(s: Parts) -> bool:
    anonymous = isinstance(s.structure, Habitat) and not len(s.structure.identity)
    plain = not (s.process.attributes or s.revision.revises)
    return anonymous and plain and _rates_follow_from_counts(s)


def _rates_follow_from_pairs(s: Parts) -> bool:
    plain_links = isinstance(s.structure, Sites) and not isinstance(s.structure.layout, Digraph)
    return plain_links and table_of_pairs(s) is not None


_SUMS: list[Row[Earnings]] = [
    Row(on_demand.AgainstTheField, lambda s: _summed_on_demand(s) and s.game.field),
    Row(on_demand.AgainstEachOpponent, lambda s: _summed_on_demand(s) and s.game.has_opponent),
    Row(on_demand.InEachProfile, lambda s: _summed_on_demand(s) and len(s.game.roles) > 2),
    Row(on_demand.InEachNeighborhood, lambda s: _summed_on_demand(s) and s.on_network),
    Row(on_demand.InEachGroup, _summed_on_demand),
    Row(lattice_codes.CodedLinearGroups, lattice_codes.has_linear_groups, lane=True),
    Row(
        lattice_codes.CodedGroups,
        lambda s: lattice_codes.has_codes(s) and s.game.group_size,
        lane=True,
    ),
    Row(
        lattice_codes.CodedPairs,
        lambda s: lattice_codes.has_codes(s) and not s.game.group_size,
        lane=True,
    ),
    Row(neighbors.InNeighborhoods, lambda s: s.on_network and s.game.group_size),
    Row(neighbors.AgainstNeighbors, lambda s: s.on_network),
    Row(everyone.InEveryGroup, lambda s: s.game.group_size),
    Row(everyone.InEveryProfile, lambda s: len(s.game.roles) > 2),
    Row(everyone.AgainstEveryone),
]

EARNINGS: dict[str, list[Row[Earnings]]] = {
    "pairing": [
        Row(seating.Grouping, lambda s: s.game.group_size),
        Row(seating.CrossMatching, lambda s: len(s.process.sizes) > 1),
        Row(matching.AgainstPartnersStrategy, _partners_strategy_is_enough, lane=True),
        Row(matching.AgainstPartner),
    ],
    "sampled": [Row(sampled.Sampled)],
    "expected": _SUMS,
    "total": _SUMS,
}

AGENTS: list[Row[Agents]] = [
    Row(Updating, lambda s: s.process.attributes.updates),
    Row(Individuals, lambda s: s.has_individuals),
    Row(Agents),
]

ENVIRONMENTS: list[Row[Environment]] = [
    Row(Variables, lambda s: s.process.environment and s.process.environment.names),
    Row(Shares, lambda s: s.process.reads_slots or s.process.rates),
    Row(Environment),
]

FAMILIES: dict[Family, list[Row[Revising]]] = {
    Family.PAIRWISE: [
        Row(tabled.TabledPairwise, lambda s: _rule_fits_a_table(s) and s.game.fixed, lane=True),
        Row(
            tabled.RetabledPairwise,
            lambda s: _rule_fits_a_table(s) and s.game.changing and _retabling_pays(s),
            lane=True,
        ),
        Row(pairwise.Pairwise),
    ],
    Family.TRIAL: [Row(trial.Trial)],
    Family.CHOICE: [Row(choice.Choice)],
    Family.WEIGHTED: [Row(choice.ChoiceByFormulas)],
    Family.FITTEST: [
        Row(
            ranks.RankedOnLattice,
            lambda s: (
                _most_revise_on_a_network(s) and issubclass(s.earnings, lattice_codes.CodedPairs)
            ),
            lane=True,
        ),
        Row(ranks.RankedOnNetwork, _most_revise_on_a_network, lane=True),
        Row(fittest.Fittest),
    ],
    Family.REPRODUCTION: [
        Row(
            parents.ParentByRejection,
            lambda s: _parent_comes_first(s) and parents.least_fertility(s) >= _LEAST_ACCEPTED,
            lane=True,
        ),
        Row(parents.ParentByTree, _parent_comes_first),
        Row(births.BirthsOnNetwork, lambda s: s.on_network),
        Row(
            births.BirthsByStrategy,
            lambda s: issubclass(s.earnings, everyone.ByStrategy) and not s.process.attributes,
            lane=True,
        ),
        Row(births.BirthsByRejection, lambda s: s.revision.in_turns),
        Row(births.Generation),
    ],
}

SCHEDULES: list[Row[Schedule]] = [
    Row(CountsAlone, _counts_are_enough, lane=True),
    Row(CountedEvents, _rates_follow_from_counts, lane=True),
    Row(PairEvents, _rates_follow_from_pairs, lane=True),
    Row(Thinning, lambda s: s.process.rates),
    Row(LatticeEvents, _events_on_a_lattice, lane=True),
    Row(MixedEvents, _events_in_a_mixed_population, lane=True),
    Row(Asynchronous, lambda s: s.revision.in_turns),
    Row(Synchronous),
]
