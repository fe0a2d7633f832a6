"""A sweep of rest points over one key: its refinement, and what is reported of it."""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np
import pandas as pd

from popsim.core.compiled import Floats
from popsim.core.errors import ScenarioError
from popsim.population.scenario import PopulationScenario
from popsim.sweeps.bifurcations.findings import Findings, findings_along
from popsim.sweeps.bifurcations.kinds import Bifurcation, Side
from popsim.sweeps.bifurcations.line import Line
from popsim.sweeps.bifurcations.rests import Rests
from popsim.sweeps.bifurcations.tables import branches_table
from popsim.sweeps.measurement import Job
from popsim.sweeps.plan import Plan
from popsim.theory.dynamic import MeanDynamic
from popsim.theory.equilibria.linearization import is_center
from popsim.theory.equilibria.space import StateSpace

_DECIMALS = 6  # of a bifurcation's state


class Diagram:
    """Making one refines the grid. `column` has the key's value at each point of the sweep."""

    def __init__(self, plan: Plan, column: pd.Series, found: Mapping[int, Rests]) -> None:
        self._plan, self._key = plan, str(column.name)
        by_value = dict(zip(column.loc[list(found)].tolist(), found.values(), strict=True))
        if column.dtype.kind in "if":
            line = Line(by_value, self._rests_at, whole=self._takes_whole_numbers(column))
            line.refine()
            self._rests = {value: line.rests[value] for value in line.values}
            self._takes = "whole numbers" if line.whole else "numbers"
            self._found = findings_along(line, self._is_center)
        else:
            self._rests, self._takes = by_value, "words"
            steps = pairwise(by_value)
            changed = [(a, b) for a, b in steps if by_value[a].pattern != by_value[b].pattern]
            self._found = Findings(unrefined=changed)
        self.examined = list(self._rests.values())

    def _job(self, value: float) -> Job:
        return self._plan.job(self._plan.grid[0] | {self._key: value})

    def _rests_at(self, value: float) -> Rests | None:
        try:
            found = self._job(value).attempt()
        except ScenarioError:
            return None
        return None if found.error else Rests.from_json(found.details)

    def _takes_whole_numbers(self, column: pd.Series) -> bool:
        """The scenario is asked, since a parameter may stand for a count."""
        if (column % 1).any():
            return False
        try:
            self._job(float(column.min()) + 0.382)
        except ScenarioError:
            return True
        return False

    def _is_center(self, value: float, state: Floats) -> bool:
        scenario = self._job(value).scenario
        assert isinstance(scenario, PopulationScenario)
        space = StateSpace(MeanDynamic(scenario.process()))
        return is_center(space, space.points(state[None])[0], eigenvalues=[1j, -1j])

    def branches(self) -> pd.DataFrame:
        return branches_table(self._key, list(self._rests), self.examined)

    @property
    def summary(self) -> dict[str, object]:
        rests = self._rests
        return {
            "key": self._key,
            "continuous": self._takes == "numbers",
            "bifurcations": [_entry(*each) for each in self._found.bifurcations],
            "changes": [
                {"between": [low, high], "before": rests[low].regime, "after": rests[high].regime}
                for low, high in self._found.unrefined + self._found.doubtful
            ],
        }

    @property
    def notes(self) -> list[str]:
        key, values = self._key, list(self._rests)
        if self._takes == "words":
            return [f"The values of {key} are not numbers, so there is nothing between them."]
        notes = [
            f"At {key} = {value:.7g} alone, the list of rest points differs from those beside it. "
            "No eigenvalue reaches the imaginary axis there, so it is no bifurcation."
            for value in self._found.exceptions
        ]
        if self._found.doubtful:
            notes.append(
                "The changes without a kind may be no bifurcations. The search finds or loses a "
                "rest point there, which meets no other."
            )
        if self._takes == "whole numbers":
            notes.append(f"{key} takes only whole numbers, so a change has no value and no kind.")
        elif self._found.unrefined:
            notes.append(
                "Some changes could not be narrowed down: values between fail, or changes are too "
                "many. Sweep a smaller range around them."
            )
        widest = np.diff(values).max(initial=0)
        if widest > 1 or self._takes == "numbers":
            notes.append(
                f"{len(values):,} values were examined, at most {widest:.3g} apart. Changes that "
                "undo each other between two of them can be missed. Cycles are not followed."
            )
        return notes


def _entry(bifurcation: Bifurcation, below: Side, above: Side) -> dict[str, object]:
    names = below.rests.names
    states = [state.round(_DECIMALS).tolist() for state in bifurcation.states]
    return {
        "value": bifurcation.value,
        "kind": bifurcation.kind,
        "states": [dict(zip(names, state, strict=True)) for state in states],
        "before": below.rests.regime,
        "after": above.rests.regime,
    }
