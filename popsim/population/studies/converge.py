"""`popsim.converge`: how the noise shrinks as the population grows."""

import math
from collections.abc import Iterable
from fractions import Fraction
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from popsim.core.errors import ScenarioError
from popsim.core.numbers import Number, read_number
from popsim.core.workers import Progress
from popsim.population.load import load_scenario
from popsim.population.rates_checks import refuse_rates, refuse_until
from popsim.population.scenario import PopulationScenario
from popsim.population.start_settings import start_overrides
from popsim.population.studies.run.comparison import Comparison
from popsim.population.studies.run.prediction import Prediction
from popsim.population.studies.run.recording import Recording, effort, workers_for
from popsim.results.interruption import run_or_keep_part
from popsim.results.result import Figures, Result, Table, aligned
from popsim.results.tables import finite_or_none
from popsim.scenario.document import Overrides, Source

if TYPE_CHECKING:
    from matplotlib.figure import Figure

DEFAULT_SIZES = (1_000, 3_000, 10_000, 30_000, 100_000)
_FEWEST_REPLICATES = 20  # unless overridden: a slope from single runs is mostly luck
_COLUMNS = ("noise", "predicted_noise", "rms_gap", "max_gap", "step_bias", "size_shift", "in_band")
_ROUNDING = 1e-14  # less noise than this is none
_VISIBLE_BIAS = 1e-9  # a smaller step bias is the solver's own error


def converge(
    source: Source,
    overrides: Overrides | None = None,
    *,
    sizes: Iterable[Number | str] | None = None,
) -> "ConvergenceResult":
    """Run a scenario at several sizes, and measure how its noise shrinks. Writes no files.

    Theory expects the noise of one run to go as `size ** -0.5`.

    Args:
        source: A built-in name, the path of a scenario file, a dict of the same shape, or a payoff
            matrix. The population must be mixed.
        overrides: Dotted keys to change, such as `{"run.duration": 10}`. Each size gets at least 20
            replicates, unless `run.replicates` is among them.
        sizes: At least two numbers of agents. By default five, from 1,000 to 100,000. Invaders,
            committed agents and other roles grow in proportion.

    Returns:
        A table of the noise at each size, and the slope of log noise against log size.

    Example:
        ```python
        import popsim

        result = popsim.converge("hawk-dove", sizes=[500, 2_000, 8_000])
        print(result.summary["slope"])
        ```
    """
    scenario = load_scenario(source, overrides)
    refuse_rates(scenario.document, "converge is")
    refuse_until(scenario, "converge")
    if "run.replicates" not in scenario.document.overridden:
        replicates = max(scenario.replicates, _FEWEST_REPLICATES)
        scenario = load_scenario(
            scenario, {"run.replicates": replicates, "run.seed": scenario.seed}
        )
    if scenario.network:
        raise ScenarioError(
            "population.structure: a network does not converge to the equation. Use 'mixed'."
        )
    theory = Prediction(scenario)
    if reason := theory.dynamic().formulas.why_no_dynamic:
        raise ScenarioError(
            f"agents: there is no equation to converge to, because {reason}. To compare sizes, "
            "sweep population.size."
        )
    if not theory.has_expected_path:
        raise ScenarioError(
            "revision: this rule is too costly to predict for so many strategies or opponents. "
            "Use fitness = 'expected', or fewer of them."
        )
    resized = [_resized(scenario, size) for size in _read_sizes(sizes)]
    for each in resized:
        workers_for(each)

    progress = Progress(sum(map(effort, resized)))
    finished: dict[int, dict[str, Any]] = {}

    def run() -> None:
        for each in resized:
            recording = Recording(each, progress).run()
            finished[each.populations[0].size] = Comparison(recording).summary()

    def cut_short() -> str | None:
        has_slope = len(finished) >= 2
        return f"{len(finished)} of {len(resized)} sizes" if has_slope else None

    return run_or_keep_part(run, cut_short, lambda: _result(scenario, finished))


def _result(
    scenario: PopulationScenario, summaries: dict[int, dict[str, Any]]
) -> "ConvergenceResult":
    """`summaries` are those of the runs, by size."""
    runs = list(summaries.values())
    table = pd.DataFrame([{key: run[key] for key in _COLUMNS} for run in runs], dtype=float)
    table.insert(0, "size", list(summaries))
    notes = [
        f"At size {size:,}: {note}" for size, run in summaries.items() for note in run["notes"]
    ]
    summary = {
        "seed": scenario.seed,
        "replicates": scenario.replicates,
        **_fit(table[table["noise"] > _ROUNDING]),
        "step_bias": runs[-1]["step_bias"],
        "sizes": table["size"].tolist(),
        "noise": [run["noise"] for run in runs],
        "notes": notes,
    }
    return ConvergenceResult(scenario, {"summary": lambda: summary, "table": lambda: table})


def _read_sizes(typed: Iterable[Number | str] | None) -> list[int]:
    if typed is None:
        return list(DEFAULT_SIZES)
    listed = typed if isinstance(typed, Iterable) else [typed]
    sizes = sorted({read_number(size, "sizes") for size in listed})
    if len(sizes) < 2 or any(size % 1 or size < 2 for size in sizes):
        raise ScenarioError("sizes: give at least two whole numbers, such as 1000 and 10000.")
    return list(map(int, sizes))


def _resized(scenario: PopulationScenario, size: int) -> PopulationScenario:
    """The same shares, commitment, invasions and ratio of populations, with `size` in the first."""
    ratio = Fraction(size, scenario.populations[0].size)
    overrides: dict[str, object] = {"run.record_agents": False}
    events = [event.model_dump() for event in scenario.keys.events]
    starts = []
    for population in scenario.populations:
        names, agents = population.strategies, max(round(population.size * ratio), 2)
        shares = (Fraction(count, population.size) for count in population.counts)
        starts.append({"size": agents, "shares": dict(zip(names, shares, strict=True))})
        if population.committed:
            # Rounded down, as they must fit in their strategy's count.
            committed = (count * agents // population.size for count in population.committed)
            starts[-1]["committed"] = dict(zip(names, committed, strict=True))
    overrides |= start_overrides(scenario.populations, scenario.document.data, starts)
    for event, key in product(events, ("invaders", "column_invaders")):
        event[key] = {name: math.ceil(count * ratio) for name, count in event[key].items()}
    overrides["events"] = events
    # Runs of different sizes that shared their random numbers would not be independent points.
    overrides["run.seed"] = (scenario.seed + size) % 2**63
    return load_scenario(scenario, overrides)


def _fit(table: pd.DataFrame) -> dict[str, float | None]:
    if len(table) < 2:
        return {"slope": None, "slope_error": None}
    from scipy.stats import linregress

    line = linregress(np.log(table["size"]), np.log(table["noise"]))
    error = finite_or_none(line.stderr) if len(table) > 2 else None
    return {"slope": float(line.slope), "slope_error": error}


class ConvergenceResult(Result):
    """What `popsim.converge` returns.

    `summary` has the fitted `slope` and its `slope_error`, `sizes` and the `noise` at each,
    `step_bias`, `notes`, `seed` and `replicates`. `plot` draws "convergence".
    """

    kind = "convergence"
    scenario: PopulationScenario

    table = Table(
        """A row for each size.

        Columns: `size`, and from the summary of its run `noise`, `predicted_noise`, `rms_gap`,
        `max_gap`, `step_bias`, `size_shift` and `in_band`.
        """
    )

    def figures(self) -> Figures:
        from popsim.plots.style import styled

        return {"convergence": styled(self._draw)}

    def _draw(self) -> "Figure":
        from popsim.plots.style import FAINT, INK, new_figure, strategy_colors

        scenario, table, summary = self.scenario, self.table, self.summary
        figure = new_figure(6.8, 4.6, scenario.title)
        axes = figure.subplots()
        blue, orange = strategy_colors(2)
        axes.set(xscale="log", xlabel="Agents", ylabel="Distance in share")
        axes.set_title(f"{summary['replicates']} replicates at each size", color=FAINT)
        if summary["slope"] is None:
            axes.plot(table["size"], table["noise"], "o", color=blue, label="no noise")
        else:
            axes.set_yscale("log")
            noisy = table[table["noise"] > _ROUNDING]
            sizes, center = noisy["size"], np.exp(np.log(noisy[["size", "noise"]]).mean())
            fitted = center["noise"] * (sizes / center["size"]) ** summary["slope"]
            axes.plot(
                sizes, noisy["noise"], "o", color=blue, label="noise of one run (rms)", zorder=3
            )
            axes.plot(sizes, fitted, color=blue, label=f"fit: slope {summary['slope']:.3f}")
            if noisy["predicted_noise"].notna().any():
                axes.plot(
                    sizes, noisy["predicted_noise"], "--", color=INK, lw=1, label="predicted noise"
                )
            if summary["step_bias"] > _VISIBLE_BIAS:
                label = f"step bias: {summary['step_bias']:.2g}"
                axes.axhline(summary["step_bias"], color=orange, label=label)
        axes.legend()
        return figure

    def report(self) -> str:
        summary = self.summary
        rows = [["Agents", "noise of one run", "predicted", "rms gap of the mean"]]
        for size, *values in self.table[["size", "noise", "predicted_noise", "rms_gap"]].values:
            rows.append([f"{size:,.0f}", *("-" if np.isnan(v) else f"{v:.2e}" for v in values)])
        slope = "These runs have no noise, so there is no slope to fit."
        if summary["slope"] is not None:
            error = f" ± {summary['slope_error']:.3f}" if summary["slope_error"] else ""
            slope = f"Noise goes as size^{summary['slope']:.3f}{error}. Theory expects size^-0.5."
        return "\n".join(
            [
                self.scenario.title,
                f"{summary['replicates']} replicates at each size, seed {summary['seed']}",
                *filter(None, [self.scenario.describe_clock()]),
                "",
                *aligned(rows),
                "",
                slope,
                f"The step bias is at most {summary['step_bias']:.2g} at any size. "
                "Only a smaller run.dt lowers it.",
                *summary["notes"],
            ]
        )
