"""A checked scenario of a population run."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self, TypeVar

import numpy as np

from popsim.core.compiled import Floats, Integers
from popsim.core.errors import ScenarioError
from popsim.core.formulas.program import Program
from popsim.core.formulas.scope import EMPTY, FITNESS
from popsim.games.agent_rates import AgentRates
from popsim.games.attributes import Attributes
from popsim.games.bounds import without_range
from popsim.games.environment import Environment
from popsim.games.population_game import PopulationGame
from popsim.population.attributes import attribute_settings
from popsim.population.clock import Clock
from popsim.population.keys import PopulationScenarioKeys
from popsim.population.revision import used_keys
from popsim.population.start import Population
from popsim.population.start_settings import start_settings
from popsim.population.structures.network import Network
from popsim.process import Degrees, Process
from popsim.rules.revision import Range, Revision, largest_beta
from popsim.scenario.game import game_settings
from popsim.scenario.objects import BY_NAME
from popsim.scenario.scenario import Scenario

Value = TypeVar("Value")


@dataclass(frozen=True)
class Phase:
    """The stretch of a run from its start, or from an event, to the next event."""

    step: int
    game: PopulationGame
    revision: Revision
    environment: Environment
    attributes: Attributes = field(default_factory=Attributes)
    rates: AgentRates | None = None
    until: Program = field(default_factory=Program)  # the condition that ends a run, if any
    invaders: tuple[int, ...] = ()  # who arrives as it begins, by strategy; empty if nobody

    @cached_property
    def absorbing(self) -> bool:
        """Whether nothing changes any more, once each population plays a single strategy."""
        goes_on = self.revision.mutation or self.has_formulas or self.until
        return self.revision.rule.imitative and not goes_on

    @property
    def has_own_pace(self) -> bool:
        """Whether an environment, `time` or [rates] move on, however fast the agents revise."""
        programs = self.game.program, self.revision.rule.program, self.attributes.updates
        timed = any("time" in each.reads for each in programs)
        return bool(timed or self.environment.names or self.rates)

    @property
    def has_formulas(self) -> bool:
        """Whether agents work with formulas that read more than the parameters and fitness."""
        return bool(
            not self.game.fixed
            or self.revision.rule.reads - FITNESS
            or self.environment.names
            or self.attributes
            or self.rates
        )


@dataclass(frozen=True, eq=False, repr=False)
class PopulationScenario(Scenario):
    keys: PopulationScenarioKeys
    populations: tuple[Population, ...]
    network: Network | None
    imitation: Network | None  # whom agents copy, if not those whom they play
    placement: str | Integers
    phases: tuple[Phase, ...]
    clock: Clock
    seed: int

    @property
    def game(self) -> PopulationGame:
        return self.phases[0].game

    @property
    def last_game(self) -> PopulationGame:
        """The game as the run ends. Later events never take place."""
        return [phase for phase in self.phases if phase.step <= self.clock.steps][-1].game

    @property
    def revision(self) -> Revision:
        return self.phases[0].revision

    @property
    def environment(self) -> Environment:
        return self.phases[0].environment

    @property
    def attributes(self) -> Attributes:
        return self.phases[0].attributes

    @property
    def rates(self) -> AgentRates | None:
        return self.phases[0].rates

    @property
    def changes_numbers(self) -> bool:
        """Whether agents are born or die."""
        return self._first.changes_numbers

    @property
    def keeps_places(self) -> bool:
        """Whether each agent stays in its row of the engine, so a change there is a switch."""
        return not self.rates or self.rates.given == {"rewire"}

    @cached_property
    def committed(self) -> tuple[int, ...]:
        """By strategy; empty if nobody is."""
        each = [side.committed or (0,) * len(side.counts) for side in self.populations]
        return sum(each, ()) if any(map(any, each)) else ()

    @property
    def has_payoffs(self) -> bool:
        """False where agents with [rates] play no game."""
        return not self.rates or any(phase.game.has_payoffs for phase in self.phases)

    @property
    def grows_freely(self) -> bool:
        """Whether only `run.most_living` limits the number of agents."""
        return bool(self.rates and "birth" in self.rates.given and not self.network)

    def is_full(self, living: int) -> bool:
        """Whether so many agents end a run."""
        return self.grows_freely and living >= self.keys.run.most_living

    @property
    def random_networks(self) -> bool:
        """Whether each replicate draws a network of its own."""
        return any(each and each.random for each in (self.network, self.imitation))

    @property
    def imitation_seed(self) -> int:
        """Beyond all seeds that a user can give, so that two random networks of one kind differ."""
        return self.seed + 2**63

    @property
    def replicates(self) -> int:
        return self.keys.run.replicates

    @property
    def revising(self) -> float:
        """The fraction of the agents who revise at one moment: none if they take turns."""
        return 0.0 if self.revision.in_turns else self.revision.fastest * self.clock.dt

    @property
    def size(self) -> int:
        """The number of agents in all populations, at the start."""
        return self._first.size

    @property
    def sites(self) -> int:
        """`size`, and a network's empty sites."""
        return self.network.size if self.network else self.size

    @property
    def strategies(self) -> tuple[str, ...]:
        """The strategies of all populations, in the order in which arrays number them."""
        return self._first.strategies

    @property
    def labels(self) -> tuple[str, ...]:
        """`strategies`, told apart by their population where that is needed."""
        return self.game.labels

    def by_strategy(self, key: str, values: Iterable[Value]) -> dict[str, dict[str, Value]]:
        """A value for each strategy, as a summary has them: under `key`, by name.

        Those of a matrix's column stand apart, under `column_` and the key.
        """
        entries: dict[str, dict[str, Value]] = {}
        places = ((side.role.prefix, name) for side in self.populations for name in side.names)
        for (prefix, name), value in zip(places, values, strict=True):
            entries.setdefault(prefix + key, {})[name] = value
        return entries

    def in_summary(self, key: str, summary: Mapping[str, Any]) -> list[Any]:
        """The values that `by_strategy` put there. Empty if the summary lacks them."""
        keys = dict.fromkeys(side.role.prefix + key for side in self.populations)
        return [value for each in keys for value in (summary.get(each) or {}).values()]

    @property
    def population_of(self) -> Integers:
        return self._first.population_of

    @property
    def size_of(self) -> Integers:
        return self._first.size_of

    @property
    def agents_per_unit(self) -> Integers:
        return self._first.agents_per_unit

    def shares_of(self, counts: Integers | Floats) -> Floats:
        """Among the living of each role, along the last axis. NaN where a role has died out."""
        if not self.rates:
            return counts / self.size_of
        living = np.add.reduceat(counts, self.game.offsets[:-1], axis=-1)[..., self.population_of]
        return np.divide(counts, living, out=np.full(counts.shape, np.nan), where=living > 0)

    def shares_in(self, states: Floats) -> Floats:
        """The same from theory's states, which hold numbers only where those change."""
        return self.shares_of(states) if self.changes_numbers else states

    @cached_property
    def counts(self) -> Integers:
        return np.concatenate([population.counts for population in self.populations])

    def process(self, phase: int = 0, degrees: Range | None = None) -> Process:
        """A phase as theory takes it. `degrees` are those of a random network as it was drawn."""
        if self.network:
            degrees = degrees or self.network.strength_range or (self.network.mean_degree,) * 2
        return self._process(self.phases_with_beta(degrees)[phase], degrees)

    @cached_property
    def _first(self) -> Process:
        return self._process(self.phases[0], None)

    def _process(self, phase: Phase, degrees: Range | None) -> Process:
        return Process(
            game=phase.game,
            revision=phase.revision,
            sizes=tuple(population.size for population in self.populations),
            degrees=self._degrees(self.network, degrees) if self.network else None,
            environment=phase.environment if phase.has_formulas else None,
            committed=self.committed,
            attributes=phase.attributes,
            rates=phase.rates,
        )

    def _degrees(self, network: Network, degrees: Range | None) -> Degrees:
        known, copied = network.degree_range, self.imitation or network
        span = degrees or network.strength_range or (network.mean_degree,) * 2
        plain = not (network.weighted or network.directed or self.imitation)
        if self.rates:  # neighbors can be missing, and with new links anyone can be one
            if "rewire" in self.rates.given:
                known = span = 0, network.size - 1
            known, span, plain = known and (0, known[1]), (0, span[1]), False
        return Degrees(
            mean=network.mean_strength,
            range=span,
            neighbors=known or (math.floor(span[0]), math.ceil(span[1])),
            peers=copied.mean_degree,
            regular=bool(known and known[0] == known[1]),
            plain=plain,
            weighted=network.weighted,
            cycle=plain and network.is_cycle,
            idle=(network.directed or bool(self.imitation)) and not (known and known[0]),
        )

    def phases_with_beta(self, degrees: Range | None = None) -> tuple[Phase, ...]:
        """The phases with one valid beta, so that a change of payoffs does not change the clock."""
        if degrees not in self._phases_by_degrees:
            self._phases_by_degrees[degrees] = self._with_beta(degrees)
        return self._phases_by_degrees[degrees]

    @cached_property
    def _phases_by_degrees(self) -> dict[Range | None, tuple[Phase, ...]]:
        return {}

    def _with_beta(self, degrees: Range | None) -> tuple[Phase, ...]:
        processes = [self._process(phase, degrees) for phase in self.phases]
        ranges = [process.fitness_ranges() for process in processes]
        for phase, fitness in zip(self.phases, ranges, strict=True):
            if phase.revision.needs_bounds and not np.isfinite(fitness).all():
                raise ScenarioError(_why_unbounded(phase))
            phase.revision.check_fertility(fitness)
        if not self.revision.rule.uses("beta"):
            return self.phases
        if (beta := self.revision.beta) is None:
            beta = largest_beta([span for fitness in ranges for span in fitness])
        elif not self._ran_with_its_beta:
            attained = (process.fitness_ranges(attained=True) for process in processes)
            self.revision.check_beta([span for fitness in attained for span in fitness])
        return tuple(replace(p, revision=replace(p.revision, beta=beta)) for p in self.phases)

    @property
    def _ran_with_its_beta(self) -> bool:
        """Whether it was saved so. Each probability of a formula game is checked as it runs."""
        unchanged = not any(
            key.startswith(("game", "revision")) for key in self.document.overridden
        )
        return unchanged and "popsim" in self.document.data and self._first.may_leave_bounds

    def as_run(self, ended: Sequence[int | None] | None) -> Self:
        """With its clock cut short if all replicates `ended` early, each at one of these steps."""
        if not ended or None in ended:
            return self
        return replace(self, clock=self.clock.cut_at(max(filter(None, ended), default=0)))

    @property
    def remark(self) -> str:
        """For a figure of the first phase alone."""
        return "before any event" if len(self.phases) > 1 else ""

    def describe(self) -> str:
        """The set-up in one line."""
        sizes = " + ".join(f"{population.size:,}" for population in self.populations)
        where = f" ({self.network.structure})" if self.network else ""
        if self.sites > self.size:
            where = f" on {self.sites:,} sites{where}"
        runs = f"{self.replicates:,} replicates" if self.replicates > 1 else "1 replicate"
        rule = self.revision.rule.name.removeprefix(BY_NAME)
        parts = [f"{sizes} agents{where}"]
        if self.rates:
            parts.append(f"rates of {', '.join(sorted(self.rates.given))}")
        if self.revision.revises:
            parts.append(f"{rule} rule")
        if self.has_payoffs and (self.revision.revises or self._first.reads & FITNESS):
            parts.append(f"{self.revision.fitness} fitness")
        return ", ".join([*parts, runs])

    @property
    def payoffs_are_rates(self) -> bool:
        """Whether `alpha` is `1 / beta` by default, so that the equations are those of papers."""
        keys = self.keys.revision
        given = keys.alpha or keys.beta is not None or self.revision.own_alphas
        arguments = self.revision.rule.arguments
        has_free_beta = "beta" in arguments and not isinstance(arguments["beta"], int | float)
        return has_free_beta and not given and any(phase.has_own_pace for phase in self.phases)

    def steps_as_keys(self) -> dict[str, float]:
        """Overrides that keep the steps as they are, where their defaults follow the payoffs."""
        if self.keys.revision.alpha or not self.revision.revises:
            return {}
        clock = {"run.dt": self.clock.dt, "run.duration": self.clock.duration}
        return {"revision.alpha": self.revision.alpha, **clock}

    def describe_clock(self) -> str | None:
        """How fast agents respond beside an environment, `time` or [rates]."""
        alpha, beta = self.revision.alpha, self.revision.beta
        if beta is None or not any(phase.has_own_pace for phase in self.phases):
            return None
        meaning = "payoffs are rates"
        if not math.isclose(alpha * beta, 1):
            meaning = "payoffs are multiplied by this to give rates"
        if self.revision.own_alphas:
            meaning += ", but for the roles with an alpha of their own"
        return f"Clock: alpha*beta = {alpha * beta:.6g}, so {meaning}."

    def settings(self) -> dict[str, Any]:
        parameters = self.keys.game.numbers
        settings: dict[str, Any] = {"game": game_settings(self.keys.game, self.game)}
        settings |= start_settings(self.populations, self.keys, self.document.data, self.sites)
        settings["population"]["structure"] = self.network.structure if self.network else "mixed"
        if self.network:
            placement: object = self.placement
            if not isinstance(self.placement, str):
                names = [*self.strategies, EMPTY]
                placement = [names[strategy] for strategy in self.placement]
            settings["population"] |= {"placement": placement, **self.network.settings()}
        if self.imitation:
            settings["population"]["imitation"] = self.imitation.settings()
        used = used_keys(self.revision, on_network=bool(self.network))
        settings["revision"] = {"rule": self.revision.rule.name}
        settings["revision"] |= {key: getattr(self.revision, key) for key in used}
        if self.revision.rule.program:
            settings["revision"]["rule"] = self.keys.revision.rule
        if self.revision.revises:
            settings["revision"]["mutation"] = self.keys.revision.mutation
        if rates := self.keys.rates:
            settings["rates"] = {key: getattr(rates, key) for key in rates.given()}
        if self.keys.environment:
            declared = self.keys.environment.items()
            settings["environment"] = {name: keys.model_dump() for name, keys in declared}
        if self.attributes:
            settings["agents"] = attribute_settings(self.keys.agents, self.attributes, parameters)
        clock = {key: getattr(self.clock, key) for key in ("duration", "dt", "record_every")}
        unused = {"workers"} if self.grows_freely else {"workers", "most_living"}
        settings["run"] = self.keys.run.model_dump(exclude=unused) | clock | {"seed": self.seed}
        if self.keys.events:
            settings["events"] = [
                {key: getattr(event, key) for key in event.given()} for event in self.keys.events
            ]
        return settings


def _why_unbounded(phase: Phase) -> str:
    revision = phase.revision
    needs = f"the rule {revision.rule.name} needs the least and greatest payoff"
    other = "Or use a rule that does not, such as fermi."
    key = without_range(phase.game)
    if key == "living" or (phase.rates and not key and revision.fitness == "total"):
        return (
            f"revision.rule: fitness follows the number of agents, which has no bound, and {needs}."
            f" Set revision.beta, if it has one. {other}"
        )
    if key:
        return f"{key}.range is missing: the payoffs read it, and {needs}. Add it. {other}"
    return (
        f"game: the payoffs have no bound within their variables' ranges, and {needs}. "
        f"Narrow the ranges, or bound the payoffs with min and max. {other}"
    )
