"""A checked scenario of a population run."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from popsim.compiled import Integers
from popsim.games.groups import GroupGame
from popsim.games.tables import AnyGame, payoff_ranges
from popsim.rules.revision import Range, Revision
from popsim.scenario.clock import Clock
from popsim.scenario.game import game_settings
from popsim.scenario.network import Network
from popsim.scenario.revision import used_keys
from popsim.scenario.scenario import Scenario
from popsim.scenario.schema import PopulationScenarioKeys
from popsim.scenario.start import Population


@dataclass(frozen=True)
class Phase:
    """The stretch of a run from its start, or from an event, to the next event."""

    step: int
    game: AnyGame
    revision: Revision
    invaders: tuple[int, ...] = ()  # who arrives as it begins, by strategy; empty if nobody


@dataclass(frozen=True, eq=False, repr=False)
class PopulationScenario(Scenario):
    keys: PopulationScenarioKeys
    populations: tuple[Population, ...]
    network: Network | None
    placement: str | Integers
    phases: tuple[Phase, ...]
    clock: Clock
    seed: int

    @property
    def game(self) -> AnyGame:
        return self.phases[0].game

    @property
    def last_game(self) -> AnyGame:
        """The game as the run ends. Later events never take place."""
        return [phase for phase in self.phases if phase.step <= self.clock.steps][-1].game

    @property
    def revision(self) -> Revision:
        return self.phases[0].revision

    @property
    def replicates(self) -> int:
        return self.keys.run.replicates

    @property
    def revising(self) -> float:
        """The fraction of the agents who revise at one moment: none if they take turns."""
        return (
            0.0 if self.revision.schedule == "asynchronous" else self.revision.alpha * self.clock.dt
        )

    @cached_property
    def size(self) -> int:
        """The number of agents in all populations."""
        return sum(population.size for population in self.populations)

    @cached_property
    def strategies(self) -> tuple[str, ...]:
        """The strategies of all populations, in the order in which arrays number them."""
        return tuple(name for population in self.populations for name in population.strategies)

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """`strategies`, told apart by their population if there are two."""
        if len(self.populations) == 1:
            return self.strategies
        return tuple(
            f"{name} ({side.label})" for side in self.populations for name in side.strategies
        )

    @cached_property
    def side_of(self) -> Integers:
        """The number of each strategy's population."""
        widths = [len(population.strategies) for population in self.populations]
        return np.repeat(np.arange(len(widths)), widths)

    @cached_property
    def size_of(self) -> Integers:
        """The size of each strategy's population."""
        return np.array([population.size for population in self.populations])[self.side_of]

    @cached_property
    def counts(self) -> Integers:
        return np.concatenate([population.counts for population in self.populations])

    def games_played(self, degrees: Range | None = None) -> list[Range]:
        """By population, the fewest and most games in a total, given any network's degrees."""
        own = self.revision.self_play or isinstance(self.game, GroupGame)
        if degrees:
            return [(degrees[0] + own, degrees[1] + own)]
        others = [population.size for population in reversed(self.populations)]
        if len(others) == 1:
            others[0] += own - 1
        return [(count, count) for count in others]

    def fitness_ranges(self, phase: Phase, degrees: Range | None = None) -> list[Range]:
        """The least and greatest attainable fitness in each population."""
        game, payoffs = phase.game, payoff_ranges(phase.game)
        known = self.network.degree_range if self.network else (0, 0)
        if (
            isinstance(game, GroupGame)
            and game.public_good
            and not (known and known[0] == known[1])
        ):
            # Groups of all sizes occur, so take the bounds that hold for any size.
            cost, multiplier = game.public_good.cost, game.public_good.multiplier
            payoffs = [(float(-cost), float(multiplier * cost))]
        games = self.games_played(degrees)
        return list(map(phase.revision.fitness_range, payoffs, games))

    def phases_with_beta(self, degrees: Range | None = None) -> tuple[Phase, ...]:
        """The phases with one valid beta, so that a change of payoffs does not change the clock."""
        if degrees not in self._phases_by_degrees:
            self._phases_by_degrees[degrees] = self._with_beta(degrees)
        return self._phases_by_degrees[degrees]

    @cached_property
    def _phases_by_degrees(self) -> dict[Range | None, tuple[Phase, ...]]:
        return {}

    def _with_beta(self, degrees: Range | None) -> tuple[Phase, ...]:
        ranges = [self.fitness_ranges(phase, degrees) for phase in self.phases]
        for phase, fitness in zip(self.phases, ranges, strict=True):
            phase.revision.check_fertility(fitness)
        if not self.revision.rule.uses("beta"):
            return self.phases
        beta = self.revision.valid_beta([span for fitness in ranges for span in fitness])
        return tuple(replace(p, revision=replace(p.revision, beta=beta)) for p in self.phases)

    def describe(self) -> str:
        """The set-up in one line."""
        sizes = " + ".join(f"{population.size:,}" for population in self.populations)
        where = f" ({self.network.structure})" if self.network else ""
        runs = f"{self.replicates:,} replicate{'s' * (self.replicates > 1)}"
        rule = self.revision.rule.name.removeprefix("python:")
        return f"{sizes} agents{where}, {rule} rule, {self.revision.fitness} fitness, {runs}"

    def settings(self) -> dict[str, Any]:
        sections = ("population", "column_population")
        settings: dict[str, Any] = {"game": game_settings(self.keys.game, self.game)}
        for section, population in zip(sections, self.populations, strict=False):
            counts = dict(zip(population.strategies, population.counts, strict=True))
            settings[section] = {"size": population.size, "counts": counts}
        settings["population"]["structure"] = self.network.structure if self.network else "mixed"
        if self.network:
            placement: Any = self.placement
            if not isinstance(placement, str):
                placement = [self.strategies[strategy] for strategy in placement]
            settings["population"] |= {"placement": placement, **self.network.settings()}
        used = used_keys(self.revision, bool(self.network))
        settings["revision"] = {"rule": self.revision.rule.name}
        settings["revision"] |= {key: getattr(self.revision, key) for key in used}
        clock = {key: getattr(self.clock, key) for key in ("duration", "dt", "record_every")}
        settings["run"] = (
            self.keys.run.model_dump(exclude={"workers"}) | clock | {"seed": self.seed}
        )
        if self.keys.events:
            settings["events"] = [
                {key: getattr(event, key) for key in event.given()} for event in self.keys.events
            ]
        return settings
