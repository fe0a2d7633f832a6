"""The result of `popsim.fixation`."""

from collections.abc import Sequence

import numpy as np

from popsim.population.scenario import PopulationScenario
from popsim.population.studies.finite import describe, from_log
from popsim.results.result import Figures, Result, Table, aligned
from popsim.results.tables import finite_or_none

_MOST_NAMED = 4  # nodes, in a line of text
_TIED = 1e-8  # logs of chances this close differ only by the solver's error


class FixationResult(Result):
    """The chance that a mutant takes over: `summary["probability"]`, or the agents' `estimate`."""

    kind = "fixation"
    scenario: PopulationScenario

    chain = Table(
        """A row for each number of mutants, up to about 2,000, if mixed or side by side on a ring.

        Columns: `mutants`, the chances `up` and `down` of one event, the `gradient` of selection,
        and the `probability` and `log_probability` of fixation from there.
        """
    )
    nodes = Table(
        """A row for each node of a network, with the chance of one mutant that starts there.

        Columns: `node`; where it is exact, `probability` and `log_probability`; and from agents,
        `trials`, `fixed`, `unfinished`, `estimate` and the 95% interval from `low` to `high`.
        """
    )

    def figures(self) -> Figures:
        from popsim.population.studies.fixation.figures import fixation_figure, nodes_figure

        title = f"{self.scenario.title}: {self._invasion()}"
        overall = {"fixation": lambda: fixation_figure(self, title)}
        if "nodes" not in self._parts:
            return overall
        by_node = {"nodes": lambda: nodes_figure(self)}
        # Without a chain, the mutant's place matters, and so its figure is the main one.
        return overall | by_node if "chain" in self._parts else by_node | overall

    def _invasion(self) -> str:
        summary, at = self.summary, self.summary.get("at", [])
        mutants = f"{summary['mutants']:,} {summary['mutant']}"
        if at:
            mutants += f" at {_listed(at)}"
        return f"{mutants} among {summary['size'] - summary['mutants']:,} {summary['resident']}"

    def report(self) -> str:
        summary, remarks = self.summary, []
        rows = [["", "fixation probability", "mean time to fix"]]
        if "probability" in summary:
            time = "-" if summary["log_time"] is None else from_log(summary["log_time"])
            rows.append(["exact", from_log(summary["log_probability"]), time])
            if summary["coexistence"]:
                remarks.append(
                    f"With probability {summary['coexistence']:.6g} the two coexist forever."
                )
        if "trials" in summary:
            estimates = summary["estimate"], summary["time_estimate"]
            rows.append(["agents", *("-" if x is None else f"{x:.6g}" for x in estimates)])
            intervals = summary["interval"], summary["time_interval"]
            rows.append(
                ["95% interval", *(f"{x[0]:.4g} to {x[1]:.4g}" if x else "-" for x in intervals)]
            )
            remarks += self._trials()
        neutral = "neutral, anywhere" if "at" in summary else "neutral"
        rows.append([neutral, f"{summary['neutral']:.6g}", ""])
        if "nodes" in self._parts and "probability" in self.nodes:
            remarks += self._extremes()
        remarks.append("The scenario's start, run.duration and run.replicates play no part.")
        heading = [self.scenario.title, describe(self.scenario), self._invasion(), ""]
        lines = [*heading, *aligned(rows), "", *remarks, *summary["notes"]]
        return "\n".join(lines).rstrip()

    def _extremes(self) -> list[str]:
        """Where one mutant does best and worst, if its place matters."""
        logs, places = self.nodes["log_probability"], []
        for word, log in (("best", logs.max()), ("worst", logs.min())):
            names = self.nodes["node"][np.isclose(logs, log, rtol=0, atol=_TIED)].tolist()
            if len(names) == len(logs):
                return []
            places.append(f"{word} at {_listed(names)} ({from_log(finite_or_none(log), 4)})")
        return [f"One mutant does {' and '.join(places)}."]

    def _trials(self) -> list[str]:
        summary = self.summary
        lines = [
            f"{summary['trials']:,} trials with seed {summary['seed']}: {summary['fixed']:,} "
            f"fixed, {summary['lost']:,} died out, {summary['unfinished']:,} unfinished."
        ]
        if summary["unfinished"]:
            lines.append(
                f"Unfinished trials were stopped at time {summary['max_time']:,.6g}. The interval "
                "allows for either outcome of each. Raise max_time (--max-time) to narrow it."
            )
        return lines


def _listed(nodes: Sequence[object]) -> str:
    named = ", ".join(map(str, nodes[:_MOST_NAMED]))
    if len(nodes) > _MOST_NAMED:
        named += f" and {len(nodes) - _MOST_NAMED:,} more"
    return f"nodes {named}" if len(nodes) > 1 else f"node {named}"
