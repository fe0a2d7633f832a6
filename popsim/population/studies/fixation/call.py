"""`popsim.fixation`: the chance that a mutant takes over, exactly and from agents."""

import math
from collections.abc import Callable, Collection, Hashable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from popsim.core.compiled import Floats, Integers
from popsim.core.errors import ScenarioError, index_of, suggest
from popsim.core.workers import Progress, run_task
from popsim.population.engine.trials import LONGEST_TRIAL, Introduction
from popsim.population.scenario import PopulationScenario
from popsim.population.studies.finite import Typed, left_out, load_finite, read_count, read_positive
from popsim.population.studies.fixation.estimate import Estimate, default_max_time, step_time
from popsim.population.studies.fixation.exact import Exact, chain_table, exact_solver, exact_values
from popsim.population.studies.fixation.result import FixationResult
from popsim.results.interruption import Interrupted
from popsim.scenario.document import Overrides, Source
from popsim.theory.chains.birth_death import Fate
from popsim.theory.chains.refusals import NoExactChainError

DEFAULT_TRIALS = 10_000  # they give a chance of 1% to within a fifth
_MOST_TRIALS = 10**12  # sums of that many steps are still exact enough in a float
_MOST_EVENTS_BESIDE = 2e8  # of trials that nobody asked for: a few seconds

Nodes = Hashable | Collection[Hashable]  # a tuple is one node, as in networkx


def fixation(
    source: Source,
    overrides: Overrides | None = None,
    *,
    mutant: str | None = None,
    resident: str | None = None,
    trials: Typed | None = None,
    mutants: Typed | None = None,
    max_time: Typed | None = None,
    at: Nodes | None = None,
) -> FixationResult:
    """Find the chance that a mutant strategy takes over a population of another.

    It is exact in a mixed population, on a ring, and on any network of up to 18 nodes. Otherwise
    agents estimate it. They revise one at a time, unless the scenario names another schedule.

    Args:
        source: A built-in scenario's name, a file, a dict, a game or a payoff matrix.
        overrides: Values by dotted key, such as `{"population.size": 50}`.
        mutant: The invading strategy. The default is the first that is not the resident.
        resident: The strategy that it invades. The default is the first that is not the mutant.
        trials: How many invasions the agents try. The default is 10,000, but none where the
            number of mutants alone gives the exact value.
        mutants: How many invade, any committed ones included. The default is one, the committed,
            or one for each node of `at`.
        max_time: The model time at which a trial is stopped, and counted as unfinished.
        at: On a network, the name of the node where the mutant starts, or a list of nodes for
            several. By default their places are drawn uniformly.

    Returns:
        `summary["probability"]` if it is exact, and `summary["estimate"]` from any trials.

    Example:
        ```python
        result = popsim.fixation("lieberman-star", at=0)
        result.summary["probability"]  # 0.0795 at the hub
        result.nodes  # 0.518 at each leaf
        ```
    """
    job = Fixation(
        load_finite(source, overrides),
        mutant=mutant,
        resident=resident,
        trials=trials,
        mutants=mutants,
        max_time=max_time,
        at=at,
    )
    summary, tables = job.run(agents_beside=True)
    result = FixationResult(job.scenario, {"summary": lambda: summary, **tables})
    if (made := summary.get("trials", 0)) < job.trials:
        raise Interrupted(result.as_interrupted(f"{made:,} of {job.trials:,} trials"))
    return result


class SummaryAndTables(NamedTuple):
    summary: dict[str, Any]
    tables: dict[str, Callable[[], pd.DataFrame]]


class Fixation:
    """Making one checks the request; `run` does the work. The arguments are `fixation`'s."""

    def __init__(
        self,
        scenario: PopulationScenario,
        mutant: str | None = None,
        resident: str | None = None,
        trials: Typed | None = None,
        mutants: Typed | None = None,
        max_time: Typed | None = None,
        at: Nodes | None = None,
    ) -> None:
        if len(scenario.populations) > 1 or len(scenario.strategies) < 2:
            raise ScenarioError(
                "game: fixation needs one population with at least two strategies. "
                "Use a symmetric game, or `stationary` for several populations."
            )
        self._notes = left_out(scenario, "at (--at) says where the mutants start")
        if scenario.revision.mutation:
            self._notes.append("revision.mutation is left out: no further mutants arrive.")
        first = scenario.phases[0]
        first = replace(first, revision=replace(first.revision, mutation=0.0, mutation_matrix=None))
        self.scenario = scenario = replace(scenario, phases=(first,))

        places = _read_places(scenario, at)
        invader, invaded = _two_strategies(scenario.strategies, mutant, resident)
        fewest = _committed_mutants(scenario, invader) or 1
        typed = (len(places) or fewest) if mutants is None else mutants
        count = read_count(typed, "mutants", 1, scenario.size - 1)
        if count < fewest:
            raise ScenarioError(
                f"population.committed: the {fewest:,} committed agents are among the mutants, and "
                f"there are only {count:,}. Raise mutants, or name more nodes in at."
            )
        if len(places) not in (0, count):
            raise ScenarioError(f"mutants is {count}, but at names {len(places)}. Remove mutants.")
        limit = (
            default_max_time(scenario) if max_time is None else read_positive(max_time, "max_time")
        )
        steps = math.ceil(min(limit / step_time(scenario) * (1 - 1e-14), LONGEST_TRIAL))
        self._invasion = Introduction(
            mutant=invader, resident=invaded, mutants=count, most_steps=steps, places=places
        )
        self._limited = max_time is not None

        self.trials = 0 if trials is None else read_count(trials, "trials", 1, _MOST_TRIALS)
        self._solver: Callable[[Progress], Exact] | None = None
        try:
            self._solver = exact_solver(scenario, self._invasion)
        except NoExactChainError as reason:
            self._leave_to_agents(reason)
        if self.trials:
            Estimate(scenario, self._invasion, self.trials)  # checks that the agents fit in memory

    def run(self, *, agents_beside: bool = False) -> SummaryAndTables:
        """With `agents_beside`, quick trials also run beside a network's exact value."""
        scenario, invasion = self.scenario, self._invasion
        mutants, places = invasion.mutants, invasion.places
        summary: dict[str, object] = {
            "mutant": scenario.strategies[invasion.mutant],
            "resident": scenario.strategies[invasion.resident],
            "size": scenario.size,
            "mutants": mutants,
            "neutral": 1.0 if scenario.committed else mutants / scenario.size,
        }
        if len(places):
            summary["at"] = _node_names(scenario, places)
        tables: dict[str, Callable[[], pd.DataFrame]] = {}
        columns: dict[str, Floats | Integers] = {}
        if exact := self._solve():
            summary |= exact_values(exact.fate, step_time(scenario))
            if exact.chain:
                tables["chain"] = partial(chain_table, scenario, exact.chain)
            elif agents_beside and not self.trials:
                self._add_quick_trials(exact.fate)
            if (logs := exact.log_by_node) is not None:
                columns = {"probability": np.exp(logs), "log_probability": logs}
        if self.trials:
            estimates, by_node = Estimate(scenario, self._invasion, self.trials).run()
            summary |= estimates
            if columns or not len(places):
                columns |= by_node
        elif self._limited:
            self._notes.append("max_time is left out: it limits trials, and none were asked for.")
        if columns:
            names = _node_names(scenario, np.arange(scenario.size))
            tables["nodes"] = partial(pd.DataFrame, {"node": names} | columns)
        return SummaryAndTables(summary | {"notes": self._notes}, tables)

    def _solve(self) -> Exact | None:
        progress = Progress(1)
        try:
            return run_task(partial(self._solver, progress), progress) if self._solver else None
        except NoExactChainError as reason:
            self._leave_to_agents(reason)
            return None

    def _leave_to_agents(self, reason: NoExactChainError) -> None:
        self._notes.append(f"There is no exact value, since {reason}.")
        self.trials = self.trials or DEFAULT_TRIALS

    def _add_quick_trials(self, fate: Fate) -> None:
        longest = math.log(self._invasion.most_steps)
        events = min(np.logaddexp(fate.events_to_end, fate.trapped + longest), longest)
        if DEFAULT_TRIALS * math.exp(events) <= _MOST_EVENTS_BESIDE:
            self.trials = DEFAULT_TRIALS
        else:
            self._notes.append("Agents would take long. For their estimate, set trials (--trials).")


def _two_strategies(
    strategies: tuple[str, ...], mutant: str | None, resident: str | None
) -> tuple[int, int]:
    """Each that is not named is the first strategy still free."""
    named = [
        None if name is None else index_of(str(name), strategies, key)
        for key, name in (("mutant", mutant), ("resident", resident))
    ]
    free = (number for number in range(len(strategies)) if number not in named)
    first, second = (next(free) if number is None else number for number in named)
    if first == second:
        raise ScenarioError(f"mutant and resident are both {mutant!r}. Name two strategies.")
    return first, second


def _committed_mutants(scenario: PopulationScenario, mutant: int) -> int:
    for strategy, count in enumerate(scenario.committed):
        if count and strategy != mutant:
            names = scenario.strategies
            raise ScenarioError(
                f"population.committed: {names[mutant]} can never take over, since {count:,} "
                f"agents are committed to {names[strategy]}. Commit only mutants, or use "
                "stationary."
            )
    return sum(scenario.committed)


def _read_places(scenario: PopulationScenario, at: Nodes | None) -> Integers:
    """The numbers of the nodes. Names are compared as text, as they come from a command."""
    if at is None:
        return np.zeros(0, np.int64)
    if not scenario.network:
        raise ScenarioError(
            "at: all places are alike in a mixed population. Remove it, or choose a network."
        )
    nodes, places = scenario.network.nodes, []
    numbers = {} if isinstance(nodes, range) else {str(node): k for k, node in enumerate(nodes)}
    for name in map(str, at if isinstance(at, list | set | range | np.ndarray) else [at]):
        if not numbers and name.isdecimal() and int(name) < len(nodes):
            places.append(int(name))
        elif name in numbers:
            places.append(numbers[name])
        else:
            remedy = suggest(name, numbers) if numbers else f"Use 0 to {len(nodes) - 1}."
            raise ScenarioError(f"at: the network has no node {name!r}. {remedy}")
    if not 0 < len(set(places)) == len(places) < len(nodes):
        raise ScenarioError(f"at: name from 1 to {len(nodes) - 1:,} nodes, each once.")
    return np.array(places, np.int64)


def _node_names(scenario: PopulationScenario, numbers: Integers) -> list[Hashable]:
    """As a saved scenario has them: numbers if all are, and else text."""
    assert scenario.network
    nodes = scenario.network.nodes
    names = [nodes[k] for k in numbers.tolist()]
    numbered = isinstance(nodes, range) or all(type(node) is int for node in nodes)
    return names if numbered else [str(name) for name in names]
