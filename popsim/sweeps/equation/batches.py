"""Solving many points of a sweep together, where they differ only in their starts and payoffs.

Loading a scenario costs many times as much as solving it. So one point of a batch is loaded, and
the others take from it all that they share. A point joins only if nothing about it is in doubt.
Any other is loaded alone, which gives its refusal or its answer.
"""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, cast

import numpy as np

from popsim.core.compiled import Floats
from popsim.core.errors import ScenarioError
from popsim.core.numbers import read_number
from popsim.population.start import keys_of_role
from popsim.population.studies.run.paths import Paths
from popsim.population.studies.solve.call import paths_at_once
from popsim.population.studies.solve.following import Solved, can_end_early
from popsim.population.studies.solve.unrounded import UnroundedScenario, unrounded_shares
from popsim.sweeps.equation.payoffs import VariedPayoffs, only_payoffs_follow
from popsim.sweeps.grid import Point
from popsim.sweeps.measurement import Measurement
from popsim.sweeps.plan import Plan

if TYPE_CHECKING:
    from popsim.sweeps.equation.measure import EquationPaths

_MOST_BATCHES = 1_000  # each keeps a scenario
_PARAMETER = "game.parameters."


class Batches:
    """Points are in one batch if they agree in all keys but the `free` ones."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._free: list[str] | None = None  # known once a point has been loaded
        self._batches: dict[tuple[int, ...], Batch] = {}

    def batch_for(self, point: Point) -> "Batch | None":
        """None unless the point is known to be valid."""
        try:
            if self._free is None:
                first = Batch(self._plan, point, self._plan.grid.keys)
                self._free = first.free
            if not self._free:
                return None
            # A grid gives the very same object for a value each time, which may be of any kind.
            others = tuple(id(value) for key, value in point.items() if key not in self._free)
            if others not in self._batches and len(self._batches) < _MOST_BATCHES:
                self._batches[others] = Batch(self._plan, point, self._free)
        except ScenarioError:
            return None
        batch = self._batches.get(others)
        return batch if batch and batch.free == self._free and batch.admits(point) else None


class Batch:
    """Making one loads and checks the `point`. Of the `keys`, its others may vary the `free`."""

    def __init__(self, plan: Plan, point: Point, keys: Sequence[str]) -> None:
        job = plan.job(point)
        job.measure.check(job.scenario)
        self._measure = cast("EquationPaths", job.measure)
        self._scenario = scenario = cast(UnroundedScenario, job.scenario)
        self.size = paths_at_once(scenario)
        dynamic = Paths(scenario).dynamic()
        # The other dynamics cost far more to solve than to load.
        quick = dynamic.smooth and not scenario.revision.rule.is_map
        quick = quick and not (scenario.changes_numbers or can_end_early(scenario))
        dotted = {key: plan.dotted[key] for key in keys if quick}
        self._starts = _VariedStarts(scenario, dotted)
        parameters = {
            key: name.removeprefix(_PARAMETER)
            for key, name in dotted.items()
            if name.startswith(_PARAMETER)
            and dynamic.takes_variants
            and only_payoffs_follow(scenario, name.removeprefix(_PARAMETER))
        }
        self._payoffs = VariedPayoffs.of(scenario, parameters)
        self.free = [*self._starts.keys, *(parameters if self._payoffs else ())]

    def admits(self, point: Point) -> bool:
        if not all(type(point[key]) in (int, float) for key in self.free):
            return False
        try:
            self._starts.state_at(point)
        except ScenarioError:
            return False
        return not self._payoffs or self._payoffs.admits(point)

    def take(self, points: Sequence[Point]) -> list[Measurement | None]:
        """None for a point whose path is not whole. Alone, it will tell why."""
        scenario, payoffs = self._scenario, self._payoffs
        starts = np.array([self._starts.state_at(point) for point in points])
        variants = [payoffs.variant_at(point) for point in points] if payoffs else []
        betas = [each.beta for each in variants] or [scenario.process().revision.beta] * len(points)
        paths = Paths(scenario).ode_from(starts, variants)
        found = self._measure.of_paths(Solved.whole(scenario, paths), betas)
        whole = ~np.isnan(paths[:, -1, 0])
        return [each if is_whole else None for each, is_whole in zip(found, whole, strict=True)]


class _VariedStarts:
    """The keys that each set one strategy's share, such as `populations.Firm.shares.Cheat`."""

    def __init__(self, scenario: UnroundedScenario, dotted: Mapping[str, str]) -> None:
        self._scenario, self._start = scenario, scenario.start
        self._by_role: dict[int, dict[str, str]] = {}  # the strategy that each key names
        self._known: dict[tuple[object, ...], Floats] = {}  # by role and values
        game = scenario.game
        self._keys = [keys_of_role(scenario.keys, game, role) for role in range(len(game.roles))]
        for k, role in enumerate(game.role_of if not scenario.network else ()):
            side, name = scenario.populations[role], game.strategies[k]
            spellings = {f"{side.role.section}.shares.{name}"}
            if game.role_names:
                spellings.add(f"population.shares.{game.labels[k]}")
            for key in dotted:
                # Other spellings of the same share would leave open which of them holds.
                if dotted[key] in spellings and name in self._keys[role].set_shares:
                    self._by_role.setdefault(role, {})[key] = name
        self.keys = [key for names in self._by_role.values() for key in names]

    def state_at(self, point: Point) -> Floats:
        state, offsets = self._start.copy(), self._scenario.game.offsets
        for role, names in self._by_role.items():
            values = role, *(point[key] for key in names)
            if values not in self._known:
                self._known[values] = self._shares(role, point)
            state[offsets[role] : offsets[role + 1]] = self._known[values]
        return state

    def _shares(self, role: int, point: Point) -> Floats:
        names, keys = self._by_role[role], self._keys[role]
        shares = {name: float(read_number(point[key], key)) for key, name in names.items()}
        if not all(0 <= share <= 1 for share in shares.values()):
            raise ScenarioError("A share lies between 0 and 1.")
        keys = keys.model_copy(update={"set_shares": keys.set_shares | shares})
        return unrounded_shares(self._scenario.populations[role], keys)
