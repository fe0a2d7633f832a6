"""The result of a population run."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from popsim.population.scenario import PopulationScenario
from popsim.population.studies.run.report import only_traits, run_report
from popsim.results.result import Arrays, Result, Table
from popsim.theory.equilibria.drawable import can_draw

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class AgentsBesideTheory(Result):
    """A result that holds runs of agents, and the equation that predicts them."""

    scenario: PopulationScenario

    trajectory = Table(
        """Every run, with a row for each replicate, recorded step and strategy.

        Columns: `replicate`, `step`, `time`, `population` ("row" or "column"), `strategy`,
        `count`, `share`, `ode` (the equation's share in a mixed population) and `ode_sd` (the
        predicted standard deviation of one run). A cell is empty where theory gives nothing.
        On a network that has a pair approximation, also `pair`.
        """
    )
    comparison = Table(
        """The mean of the runs beside theory, with a row for each recorded step and strategy.

        Columns: `step`, `time`, `population`, `strategy`, `mean`, `ode`, `expected` (the path at
        the run's own size and step, around which runs scatter), `ode_sd` and any `pair`.
        """
    )


class PopulationResult(AgentsBesideTheory):
    """What `popsim.run` returns for a population.

    `plot` draws "comparison", "fitness" and "portrait"; with an environment "environment" and
    "phase_plane"; with attributes "attributes"; and on a network "snapshots", and "snapshots_NAME"
    for an attribute. With one strategy, "snapshots" shows the first attribute. `summary` has:

    - `final`, `ode_final`: the last shares of the agents and of the equation, by strategy. Those of
      a second population are under `column_final` and `column_ode_final`.
    - `extinction`: by strategy, the mean time at which it died out, or None. That mean is over
      `extinct_in` replicates. A second population's keys begin with `column_`.
    - `environment`, `ode_environment`, `attributes`, `attributes_sd`: last values by name, as means
      over the replicates. `singular_points`: those of one inherited trait.
    - `network`, `imitation`: the `nodes`, `links`, `weighted`, `directed` and `notes` on what was
      dropped; None without such a network. `pair_final`, `pair_gap`: of any pair approximation.
    - `model`, `stopped`: a class's name, and by replicate the step at which it stopped, or None.
    - `max_gap`, `rms_gap`: the distance between the mean of the runs and the equation.
    - `noise`, `predicted_noise`, `step_bias`, `size_shift`: the sources of that gap.
    - `in_band`: the part of the data inside the 95% band, up to the time `band_until`.
    - `as_expected`: whether the gap agrees with theory up to then. None if there is no band, or
      there are too few runs to tell.
    - `ess`, `theory` (the equation's name), `notes`, `seed` and `replicates`.
    """

    kind = "population"

    fitness = Table(
        """Mean fitness, with a row for each replicate, recorded step and population.

        Columns: `replicate`, `step`, `time`, `population`, `mean_fitness` and `ode` (the same along
        the equation's path). It is the expected fitness where the counts tell that, and otherwise
        what the agents would earn in a new round. If asking all would slow the run, the summary's
        `fitness_sample` says how many were drawn.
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
        anyone is.
        """
    )
    snapshots = Arrays(
        """Pictures of the first replicate. Only on a lattice or network.

        Arrays: `step` and `still` (whether the figure shows it) by frame, `strategy` by frame and
        agent, and any `attributes` by frame, agent and attribute. A network also has `edges`, and
        `weights` and `nodes` if it has weights and names.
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

    def figures(self) -> dict[str, Callable[[], "Figure"]]:
        from popsim.population.studies.run import attribute_figures, environment_figures
        from popsim.population.studies.run import figures as plots

        scenario, figures = self.scenario, dict[str, Callable[[], "Figure"]]()
        variables = scenario.environment.names
        if not only_traits(scenario):
            figures["comparison"] = lambda: plots.comparison_figure(
                scenario, self.trajectory, self.comparison, self.summary
            )
        if scenario.attributes:
            figures["attributes"] = lambda: attribute_figures.attributes_figure(
                *(scenario, self.attributes, self.distributions),
                *(self.environment if variables else None, self.summary),
            )
        if variables:
            figures["environment"] = lambda: environment_figures.environment_figure(
                scenario, self.environment, self.summary
            )
        if variables and not only_traits(scenario):
            figures["phase_plane"] = lambda: environment_figures.phase_plane_figure(
                scenario, self.trajectory, self.environment, self.summary
            )
        figures["fitness"] = lambda: plots.fitness_figure(scenario, self.fitness, self.summary)
        for ending, attribute in self._colorings().items() if scenario.network else ():
            figures[f"snapshots{ending}"] = partial(self._snapshots, attribute)
        if can_draw(scenario.process()):
            figures["portrait"] = self._portrait
        return figures

    def _colorings(self) -> dict[str, str | None]:
        """By the ending of a picture's name, the attribute that colors it; None for strategies."""
        names = self.scenario.attributes.names
        plain = names[0] if names and only_traits(self.scenario) else None
        return {"": plain} | {f"_{name}": name for name in names if name != plain}

    def _snapshots(self, attribute: str | None) -> "Figure":
        from popsim.population.studies.run.snapshots import snapshots_figure

        return snapshots_figure(self.scenario, self.snapshots, attribute)

    def _portrait(self) -> "Figure":
        from popsim.plots.portrait import portrait_figure
        from popsim.population.studies.run.tables import runs_of
        from popsim.theory.equilibria.flow import Flow

        runs = runs_of(self.scenario, self.trajectory)
        return portrait_figure(
            self.scenario.title,
            Flow.of_process(self.scenario.process(), self.scenario.remark),
            runs,
        )

    def _saved_figures(self) -> list[str]:
        # Only in the plane does a portrait show more than the shares over time do.
        planar = [len(p.strategies) for p in self.scenario.populations] in ([3], [2, 2])
        return [name for name in self.figures() if name != "portrait" or planar]

    def _extra_files(self) -> dict[str, Callable[[Path], object]]:
        if not self.scenario.keys.run.animation:
            return {}
        from popsim.population.studies.run.snapshots import save_animation

        return {
            f"animation{ending}.gif": partial(save_animation, self.scenario, self.snapshots, name)
            for ending, name in self._colorings().items()
        }

    def report(self) -> str:
        return run_report(self.scenario, self.summary)
