"""`popsim.stationary`: where a finite population spends its time in the long run."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from popsim.core.compiled import Floats, Integers
from popsim.core.errors import ScenarioError, suggest
from popsim.core.workers import Progress, run_task
from popsim.games.compositions import counts_of
from popsim.population.scenario import PopulationScenario
from popsim.population.studies.finite import Typed, left_out, load_finite
from popsim.population.studies.stationary.mixing import LongRuns
from popsim.population.studies.stationary.result import StationaryResult
from popsim.results.tables import finite_or_none, tidy
from popsim.scenario.document import Overrides, Source
from popsim.theory.chains.elimination import SeveralEndsError
from popsim.theory.chains.long_run import (
    RareMutation,
    check_full_chain,
    check_rare_mutation,
    full_chain,
    gradient_of_selection,
    rare_mutation_limit,
)
from popsim.theory.chains.refusals import NoExactChainError
from popsim.theory.chains.states import side_by_side

METHODS = ("auto", "exact", "rare-mutation", "agents", "both")
_GRADIENT_POINTS = {(2,): 200, (3,): 15, (2, 2): 12}  # along a side, by the numbers of strategies


def stationary(
    source: Source,
    overrides: Overrides | None = None,
    *,
    method: str = "auto",
    duration: Typed | None = None,
) -> StationaryResult:
    """Find where a finite population spends its time in the long run.

    The distribution is exact if the chain is small enough, and is otherwise estimated from long
    runs of agents. They revise one at a time, unless the scenario names another schedule.

    Args:
        source: A built-in scenario's name, a file, a dict, a game or a payoff matrix.
        overrides: Values by dotted key, such as `{"revision.mutation": 0.01}`.
        method: `"exact"` for the full chain, `"rare-mutation"` for its limit, `"agents"` for long
            runs, or `"both"` for the full chain beside them. `"auto"` takes the full chain if
            there is one, and else agents. If the rule only copies, and nobody mutates or is
            committed, it takes the limit.
        duration: The length of each run of the agents, in model time. The default makes 2e7
            revisions, fewer with formulas, and at least 200 of each agent.

    Returns:
        The mean shares in `summary["mean"]`, with tables and figures.

    Example:
        ```python
        result = popsim.stationary("imhof-fudenberg-nowak")
        result.summary["mean"]["TFT"]  # 0.572
        ```
    """
    job = Stationary(load_finite(source, overrides), method, duration)
    job.run()
    return StationaryResult(job.scenario, job.parts())


class Stationary:
    """Making one checks the request; `run` does the work, and fills in `summary`."""

    def __init__(
        self, scenario: PopulationScenario, method: str = "auto", duration: Typed | None = None
    ) -> None:
        if method not in METHODS:
            raise ScenarioError(
                f"method: there is none called {method!r}. {suggest(str(method), METHODS)}"
            )
        self.scenario, self._method = scenario, method
        self._notes = left_out(scenario, "the long run does not depend on the start")
        if scenario.revision.rule.imitative and not (
            scenario.revision.mutation or scenario.committed
        ):
            if method not in ("auto", "rare-mutation"):
                raise ScenarioError(
                    "revision.mutation is 0, so a strategy that dies out never returns, and the "
                    "long run depends on the start. Set it above 0, or use method 'rare-mutation'."
                )
            self._method = "rare-mutation"
            if method == "auto":
                self._notes.append("Set revision.mutation above 0 for the full chain.")
        try:
            if self._method == "rare-mutation":
                check_rare_mutation(scenario.process())
            elif method in ("exact", "both"):
                check_full_chain(scenario.process())
        except NoExactChainError as reason:
            raise self._refusal(reason) from None
        self._runs = LongRuns(scenario, duration)
        self._exact: tuple[Integers, Floats] | None = None
        self._limit: RareMutation | None = None
        self._samples: Integers | None = None
        self.summary: dict[str, Any] = {}

    def run(self) -> None:
        scenario, method = self.scenario, self._method
        progress = Progress(1 if method in ("rare-mutation", "agents") else 2)
        run_task(partial(self._solve, progress), progress)
        found: dict[str, object] = {}
        if self._limit:
            logs = self._limit.log_shares
            method, mean = "rare-mutation", np.exp(logs)
            found["rare_mutation"] = self._by_label(mean.tolist())
            found["log_rare_mutation"] = self._by_label(list(map(finite_or_none, logs)))
            found["log_rare_below"] = -self._limit.log_events
        if self._exact:
            counts, logs = self._exact
            method, mean = "exact", np.exp(logs) @ counts / scenario.size_of
            found["states"] = len(counts)
        if self._method in ("agents", "both") or (self._method == "auto" and not self._exact):
            estimates, self._samples = self._runs.run()
            found |= estimates
            if not self._exact:
                method, mean = "agents", np.array(list(estimates["estimate"].values()))
            if "time" in scenario.process().reads:
                self._notes.append(
                    "Formulas read the time, so the shares are averages over the runs' last four "
                    "fifths, and can depend on duration (--duration)."
                )
            if scenario.random_networks:
                self._notes.append("All runs share one drawn network. Another seed draws another.")
        means = scenario.by_strategy("mean", mean.tolist())
        self.summary = {"method": method, **means, **found, "notes": self._notes}

    def _solve(self, progress: Progress) -> None:
        scenario, method = self.scenario, self._method
        try:
            self._limit = rare_mutation_limit(scenario.process(), progress.add)
        except NoExactChainError as reason:
            if method == "rare-mutation":
                raise self._refusal(reason) from None
        if method in ("rare-mutation", "agents"):
            return
        try:
            self._exact = full_chain(scenario.process(), progress.add)
        except NoExactChainError as reason:
            if method != "auto":
                raise self._refusal(reason) from None
            self._notes.append(f"There is no exact distribution, since {reason}.")
        except SeveralEndsError:
            if scenario.revision.mutation:
                raise ScenarioError(
                    "revision.mutation: with this matrix the population can settle in several "
                    "places, so the long run depends on the start. Let every strategy arise."
                ) from None
            raise ScenarioError(
                "revision.mutation is 0, and this population can settle in several places, so "
                "the long run depends on the start. Set it above 0."
            ) from None

    def _refusal(self, reason: NoExactChainError) -> ScenarioError:
        if self._method == "rare-mutation":
            return ScenarioError(
                f"revision.mutation: the limit of rare mutation is not available, since "
                f"{reason}. Set a mutation such as 0.01, with the default method."
            )
        return ScenarioError(
            f"method: there is no exact distribution, since {reason}. Use 'agents'."
        )

    def _by_label(self, values: list[float | None]) -> dict[str, float | None]:
        return dict(zip(self.scenario.labels, values, strict=True))

    def parts(self) -> dict[str, Callable[[], object]]:
        scenario = self.scenario
        parts: dict[str, Callable[[], object]] = {"summary": lambda: self.summary}
        if self._exact:
            parts["distribution"] = partial(_distribution_table, scenario, *self._exact)
        if self._samples is not None:
            name = "visits" if self._exact else "distribution"
            parts[name] = partial(_visits_table, scenario, self._samples)
        if self._limit:
            parts["invasions"] = partial(_invasions_table, scenario, self._limit)
        with suppress(NoExactChainError):
            gradient = _gradient_table(scenario)
            parts["gradient"] = lambda: gradient
        return parts


def _columns(
    scenario: PopulationScenario, prefix: str, values: Floats | Integers
) -> dict[str, Floats | Integers]:
    return {f"{prefix}_{label}": values[:, k] for k, label in enumerate(scenario.labels)}


def _distribution_table(
    scenario: PopulationScenario, counts: Integers, logs: Floats
) -> pd.DataFrame:
    chances = {"probability": np.exp(logs), "log_probability": logs}
    return pd.DataFrame(_columns(scenario, "count", counts) | chances)


def _visits_table(scenario: PopulationScenario, samples: Integers) -> pd.DataFrame:
    counts, visits = np.unique(samples.reshape(-1, samples.shape[-1]), axis=0, return_counts=True)
    return _distribution_table(scenario, counts[::-1], np.log(visits / visits.sum())[::-1])


def _invasions_table(scenario: PopulationScenario, limit: RareMutation) -> pd.DataFrame:
    names = scenario.strategies
    residents, mutants = np.nonzero(~np.eye(len(names), dtype=bool))
    logs = limit.log_fixation[residents, mutants]
    return tidy(
        {
            "resident": (names, residents),
            "mutant": (names, mutants),
            "probability": np.exp(logs),
            "log_probability": logs,
            "times_neutral": np.exp(logs) * scenario.size,
        }
    )


def _gradient_table(scenario: PopulationScenario) -> pd.DataFrame:
    """On an even lattice of states, for the games that can be drawn."""
    shape = tuple(len(side.strategies) for side in scenario.populations)
    if shape not in _GRADIENT_POINTS:
        raise NoExactChainError("the states do not fit in the plane")
    blocks = []
    for side in scenario.populations:
        free = side.size - sum(side.committed)
        points = free if free < 2 * _GRADIENT_POINTS[shape] else _GRADIENT_POINTS[shape]
        ends = counts_of(len(side.strategies), points).cumsum(axis=1) * free // max(points, 1)
        blocks.append(np.diff(ends, prepend=0))
    counts = side_by_side(blocks) + scenario.process().committed_counts
    change = gradient_of_selection(scenario.process(), counts)
    return pd.DataFrame(_columns(scenario, "count", counts) | _columns(scenario, "change", change))
