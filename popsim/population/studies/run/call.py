"""`popsim.run` for a population, and its result."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from popsim.core.compiled import Floats
from popsim.population.load import load_scenario
from popsim.population.scenario import PopulationScenario
from popsim.population.studies.run import tables
from popsim.population.studies.run.comparison import Comparison
from popsim.population.studies.run.recording import Recording
from popsim.population.studies.run.report import only_traits, run_report
from popsim.population.studies.run.subclass import ModelClass, reporters_table
from popsim.results.interruption import run_or_keep_part
from popsim.results.result import Arrays, Figures, Result, Table
from popsim.scenario.document import Source
from popsim.theory.equilibria.drawable import can_draw

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class AgentsBesideTheory(Result):
    """A result that holds runs of agents, and the equation that predicts them."""

    scenario: PopulationScenario

    trajectory = Table(
        """Every run, with a row for each replicate, recorded step and strategy.

        Columns: `replicate`, `step`, `time`, `population` (the role), `strategy`,
        `count`, `share`, `ode` (the equation's share in a mixed population) and `ode_sd` (the
        predicted standard deviation of one run). A cell is empty where theory gives nothing.
        On a network that has a pair approximation, also `pair`. With births or deaths, a share is
        among the living, and the numbers have `ode_count`, `expected_count` and `ode_count_sd`.
        """
    )
    comparison = Table(
        """The mean of the runs beside theory, with a row for each recorded step and strategy.

        Columns: `step`, `time`, `population`, `strategy`, `mean`, `ode`, `expected` (the path at
        the run's own size and step, around which runs scatter), `ode_sd` and any `pair`. With
        births or deaths, also `mean_count`, `ode_count`, `expected_count` and `ode_count_sd`.
        """
    )


class PopulationResult(AgentsBesideTheory):
    """What `popsim.run` returns for a population.

    `plot` draws "comparison", "fitness" and "portrait"; with an environment "environment" and
    "phase_plane"; with attributes "attributes"; and on a network "snapshots", and "snapshots_NAME"
    for an attribute. With one strategy, "snapshots" shows the first attribute. With births or
    deaths, "comparison" shows numbers, and "shares" their shares. With `[rates]` on a network,
    "alike" shows the links that join equal strategies. `summary` has:

    - `final`, `ode_final`: the last shares of the agents and of the equation, by strategy. Those of
      a matrix's column are under `column_final` and `column_ode_final`.
    - `extinction`: by strategy, the mean time at which it died out, or None. That mean is over
      `extinct_in` replicates. A column's keys begin with `column_`.
    - `environment`, `ode_environment`, `attributes`, `attributes_sd`: last values by name, as means
      over the replicates. `singular_points`: those of one inherited trait.
    - `network`, `imitation`: the `nodes`, `links`, `weighted`, `directed` and `notes` on what was
      dropped; None without such a network. `pair_final`, `pair_gap`: of any pair approximation.
    - `living`, `ode_living`, `alike`: with `[rates]`, the last values of `census`, as means over
      the replicates. `all_dead_in` counts the replicates in which nobody is left. With births or
      deaths, `final_count` and `ode_final_count` are by strategy, and the gaps below are in agents.
    - `ended`: by replicate, the step at which `run.until` or `run.most_living` ended it, or None.
      The tables have no later rows for it, and theory is tested up to the first such step.
    - `model`, `stopped`: a class's name, and by replicate the step at which it stopped, or None.
    - `max_gap`, `rms_gap`: the distance between the mean of the runs and the equation.
    - `noise`, `predicted_noise`, `step_bias`, `size_shift`: the sources of that gap.
    - `in_band`: the part of the data inside the 95% band, up to the time `band_until`.
    - `as_expected`: whether the gap agrees with theory up to then. None if there is no band, or
      there are too few runs to tell.
    - `ess`, `theory` (the equation's name), `notes`, `seed` and `replicates`.
    """

    kind = "population"

    census = Table(
        """The living, with a row for each replicate and recorded step. Only with `[rates]`.

        Columns: `replicate`, `step`, `time`, `living`, as for counts `ode_living`,
        `expected_living` and `ode_living_sd`, and on a lattice or network `alike`: the share of the
        links between agents that join equal strategies.
        """
    )
    fitness = Table(
        """Mean fitness, with a row for each replicate, recorded step and population.

        Columns: `replicate`, `step`, `time`, `population`, `mean_fitness` and `ode` (the same along
        the equation's path). It is the expected fitness where the counts tell that, and otherwise
        what the agents would earn in a new round. If asking all would slow the run, the summary's
        `fitness_sample` says how many were drawn. A model with `[rates]` and no payoffs has no such
        table.
        """
    )
    extinction = Table(
        """When each strategy died out for good, with a row for each replicate and strategy.

        Columns: `replicate`, `population`, `strategy`, `step` and `time`, which are empty if
        someone plays it at the end. They are exact, whichever steps are recorded.
        """
    )
    environment = Table(
        """A row for each replicate, recorded step and variable. Only with `[environment]`.

        Columns: `replicate`, `step`, `time`, `variable`, `value`, and as for shares `ode`,
        `expected` and `ode_sd`.
        """
    )
    attributes = Table(
        """A row for each replicate, recorded step and attribute. Only with `[agents]`.

        Columns: `replicate`, `step`, `time`, `attribute`, and over all agents `mean`, `sd`, `min`,
        `q05`, `q25`, `median`, `q75`, `q95` and `max`. Beyond 20,000 agents, the five quantiles
        come from a sample of that size.
        """
    )
    distributions = Arrays(
        """The first replicate's attributes, for histograms. Only with `[agents]`.

        Arrays: `step`, and `values` by step, attribute and rank: those of up to 2,000 agents who
        are evenly spaced in rank.
        """
    )
    agents = Table(
        """Every agent at every recorded step. Only with `run.record_agents`.

        Columns: `replicate`, `step`, `time`, `population`, `agent`, `strategy` (after the step),
        `played` (in it), `partner`, `fitness`, each attribute (after the step), and `committed` if
        anyone is. With `[rates]`, `agent` is a number that stays with it for life, and `node` is
        its site on a lattice or network.
        """
    )
    snapshots = Arrays(
        """Pictures of the first replicate. Only on a lattice or network.

        Arrays: `step` and `still` (whether the figure shows it) by frame, `strategy` by frame and
        agent, and any `attributes` by frame, agent and attribute. A network also has `edges`, and
        `weights` and `nodes` if it has weights and names. An empty site has the number of
        strategies as its `strategy`. Where links change, `edges` is by frame too.
        """
    )
    model_vars = Table(
        """What the model reporters collected. Only with `model`.

        Columns: `replicate`, `step`, and each reporter. Lists and the like become JSON text.
        """
    )
    agent_vars = Table(
        """What the agent reporters collected. Only with a `model` that has some.

        Columns: `replicate`, `step`, Mesa's `AgentID`, and each reporter.
        """
    )

    @property
    def as_run(self) -> PopulationScenario:
        """`scenario`, with a clock that stops at the last end if all replicates `ended` early."""
        return self.scenario.as_run(self.summary.get("ended"))

    def by_run(self, table: pd.DataFrame, column: str) -> Floats:
        """A column as an array by replicate, record, and strategy, variable or attribute.

        Args:
            table: One of this result's tables with a row for each of those.
            column: The name of a column of numbers. The array has NaN after a replicate's end.

        Example:
            ```python
            result = popsim.run("hawk-dove", {"size": 500, "replicates": 3})
            print(result.by_run(result.trajectory, "share").shape)
            ```
        """
        return tables.by_run(self.as_run, table, column)

    def figures(self) -> Figures:
        from popsim.population.studies.run import figures as plots
        from popsim.population.studies.run.attributes_figure import attributes_figure

        scenario, has_shares = self.scenario, not only_traits(self.scenario)
        figures: Figures = {}
        if has_shares:
            figures["comparison"] = partial(plots.comparison_figure, self)
        if scenario.changes_numbers and len(scenario.strategies) > len(scenario.populations):
            figures["shares"] = partial(plots.shares_figure, self)
        if scenario.rates and scenario.network and len(scenario.strategies) > 1:
            figures["alike"] = partial(plots.links_figure, self)
        if scenario.attributes:
            figures["attributes"] = partial(attributes_figure, self)
        if scenario.environment.names:
            figures["environment"] = partial(plots.environment_figure, self)
            if has_shares:
                figures["phase_plane"] = partial(plots.phase_plane_figure, self)
        if scenario.has_payoffs:
            figures["fitness"] = partial(plots.fitness_figure, self)
        if scenario.network:
            for ending, attribute in self._colorings().items():
                figures[f"snapshots{ending}"] = partial(self._snapshots, attribute)
        if can_draw(scenario.process()):
            figures["portrait"] = partial(plots.runs_on_portrait, self)
        return figures

    def _colorings(self) -> dict[str, str | None]:
        """By the ending of a picture's name, the attribute that colors it; None for strategies."""
        names = self.scenario.attributes.names
        plain = names[0] if names and only_traits(self.scenario) else None
        return {"": plain} | {f"_{name}": name for name in names if name != plain}

    def _snapshots(self, attribute: str | None) -> "Figure":
        from popsim.population.studies.run.snapshots import snapshots_figure

        return snapshots_figure(self.scenario, self.snapshots, attribute)

    def _saved_figures(self) -> list[str]:
        from popsim.plots.charts import Chart

        scenario, environment = self.scenario, self.scenario.environment
        chart = Chart([population.strategies for population in scenario.populations])
        # Each must show more than the curves over time do.
        is_telling = {
            "portrait": chart.is_plane or chart.is_cube,
            "phase_plane": len(environment.updated) < len(environment.names),
        }
        if scenario.changes_numbers:
            is_telling["portrait"] = len(scenario.strategies) == 2
        return [name for name in self.figures() if is_telling.get(name, True)]

    def _extra_files(self) -> dict[str, Callable[[Path], object]]:
        if not self.scenario.keys.run.animation:
            return {}
        from popsim.population.studies.run.snapshots import save_animation

        return {
            f"animation{ending}.gif": partial(save_animation, self.scenario, self.snapshots, name)
            for ending, name in self._colorings().items()
        }

    def report(self) -> str:
        return run_report(self.as_run, self.summary)


def run_population(source: Source, model: "ModelClass | None" = None) -> PopulationResult:
    """Run the agents now. Theory and tables are computed when they are first read."""
    scenario = load_scenario(source)
    if model and scenario.keys.run.seed is None:
        # Keep the seed that was drawn, or a class that overrides a key would draw another.
        scenario = load_scenario(scenario, {"run.seed": scenario.seed})
    recording = Recording(scenario, model=model)
    return run_or_keep_part(recording.run, recording.cut_short, partial(_result, recording))


def _result(recording: Recording) -> PopulationResult:
    scenario, model = recording.scenario, recording.model
    comparison = Comparison(recording)
    parts: dict[str, Callable[[], object]] = {
        "summary": comparison.summary,
        "trajectory": partial(tables.trajectory_table, comparison),
        "comparison": partial(tables.comparison_table, comparison),
        "extinction": partial(tables.extinction_table, recording),
    }
    if scenario.has_payoffs:
        parts["fitness"] = partial(tables.fitness_table, comparison)
    if scenario.rates:
        parts["census"] = partial(tables.census_table, comparison)
    if scenario.environment.names:
        parts["environment"] = partial(tables.environment_table, comparison)
    if attributes := recording.attributes:
        parts["attributes"] = partial(tables.attributes_table, recording, attributes)
        parts["distributions"] = lambda: attributes.arrays
    if recording.agents:
        parts["agents"] = partial(tables.agents_table, recording.as_run, recording.agents)
    if frames := recording.frames:
        parts["snapshots"] = lambda: frames.arrays
    for name, by_replicate in recording.collected.items():
        parts[name] = partial(reporters_table, by_replicate)
    return PopulationResult(scenario.run_by(model.__name__) if model else scenario, parts)
