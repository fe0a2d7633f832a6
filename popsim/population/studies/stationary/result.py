"""The result of `popsim.stationary`."""

from functools import partial

from popsim.population.scenario import PopulationScenario
from popsim.population.studies.finite import describe, from_log
from popsim.population.studies.stationary.mixing import LARGEST_R_HAT
from popsim.results.result import Figures, Result, Table, aligned


class StationaryResult(Result):
    """Where a population spends its time. Which tables it has depends on `summary["method"]`."""

    kind = "stationary"
    scenario: PopulationScenario

    distribution = Table(
        """A row for each state, from the full chain or else from agents.

        Columns: `count_STRATEGY` for each strategy, `probability` and `log_probability`.
        """
    )
    visits = Table(
        "The agents' distribution under the method `both`, with the columns of `distribution`."
    )
    invasions = Table(
        """The chance that one mutant fixes, where there is a limit of rare mutation.

        Columns: `resident`, `mutant`, `probability`, `log_probability` and `times_neutral`.
        """
    )
    gradient = Table(
        """The mean change of shares per unit of time without mutation, on a lattice of states.

        Columns: `count_STRATEGY` and `change_STRATEGY` for each strategy.
        """
    )

    def figures(self) -> Figures:
        from popsim.population.studies.stationary import figures as plots

        figures: Figures = {}
        if "distribution" in self._parts:
            figures["distribution"] = partial(plots.distribution_figure, self)
        if "invasions" in self._parts:
            figures["invasions"] = partial(plots.invasion_diagram, self)
        if "gradient" in self._parts:
            figures["gradient"] = partial(plots.gradient_figure, self)
        return figures

    def report(self) -> str:
        summary, scenario = self.summary, self.scenario
        columns, remarks = [["Mean share", *scenario.labels]], []
        if summary["method"] == "exact":
            means = scenario.in_summary("mean", summary)
            columns.append(["exact", *(f"{mean:.7g}" for mean in means)])
            remarks.append(f"The full chain has {summary['states']:,} states.")
        if "estimate" in summary:
            columns.append(["agents", *(f"{mean:.4g}" for mean in summary["estimate"].values())])
            ends = summary["interval"].values()
            columns.append(["95% interval", *(f"{low:.4g} to {high:.4g}" for low, high in ends)])
            remarks.append(self._mixing())
        if "rare_mutation" in summary:
            logs = summary["log_rare_mutation"].values()
            columns.append(["if mutation is rare", *(from_log(log, 7) for log in logs)])
            remarks.append(
                f"Rare means well below {from_log(summary['log_rare_below'], 2)}, "
                "so that each invasion ends before the next."
            )
        remarks.append("The scenario's start, run.duration and run.replicates play no part.")
        setting, revision = describe(scenario), scenario.revision
        if revision.mutation and revision.mutation_matrix:
            setting += f", mutation by a matrix, up to {revision.mutation:g}"
        elif revision.mutation:
            setting += f", mutation {revision.mutation:g}"
        table = aligned(list(map(list, zip(*columns, strict=True))))
        lines = [scenario.title, setting, "", *table, "", *remarks, *summary["notes"]]
        return "\n".join(lines).rstrip()

    def _mixing(self) -> str:
        summary = self.summary
        runs = (
            f"{summary['runs']} runs of duration {summary['duration']:,.6g} from different starts "
            f"(seed {summary['seed']})"
        )
        r_hat = "infinite" if summary["r_hat"] is None else f"{summary['r_hat']:.3f}"
        if summary["mixed"]:
            return f"{runs} agree: R-hat is {r_hat}."
        return (
            f"NOT MIXED: {runs} disagree. R-hat is {r_hat}, above {LARGEST_R_HAT}, so the agents' "
            "shares are not the long run's. Raise duration (--duration) or revision.mutation."
        )
