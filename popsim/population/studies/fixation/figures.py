"""A mutant's chance to take over, from each number of mutants or each node."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import TwoSlopeNorm
from matplotlib.figure import Figure

from popsim.plots.layout import lay_out
from popsim.plots.network import draw_network
from popsim.plots.style import FAINT, INK, literal, new_figure, strategy_colors, styled
from popsim.population.studies.fixation.result import FixationResult
from popsim.population.studies.stationary.figures import draw_gradient_on_line

_BLUE, _ORANGE = strategy_colors(2)


@styled
def fixation_figure(result: FixationResult, title: str) -> Figure:
    if not hasattr(result, "chain"):
        figure = new_figure(6.4, 2.8, title)
        _draw_against_neutral(figure.subplots(), result)
        return figure
    summary, chain = result.summary, result.chain
    figure = new_figure(9, 5.6, title)
    axes = figure.subplot_mosaic("AA\nBC", height_ratios=[1, 3])
    _draw_against_neutral(axes["A"], result)
    label = f"Number of {literal(summary['mutant'])}"
    axes["B"].plot(chain["mutants"], chain["probability"], color=_BLUE, label="exact")
    fewest = chain["mutants"].min()  # above 0 if some are committed, who always win under drift
    neutral = [1, 1] if fewest else [0, 1]
    axes["B"].plot([fewest, summary["size"]], neutral, "--", color=FAINT, lw=1, label="neutral")
    axes["B"].set(xlabel=f"{label} at the start", ylabel="Fixation probability")
    axes["B"].legend()
    draw_gradient_on_line(axes["C"], chain["mutants"], chain["gradient"], summary["mutant"])
    return figure


@styled
def nodes_figure(result: FixationResult) -> Figure:
    """Each node in the color of a mutant's chance there: red above the neutral mean, blue below."""
    scenario, summary, nodes = result.scenario, result.summary, result.nodes
    title = f"{scenario.title}: one {summary['mutant']} among {summary['resident']}"
    network, exact = scenario.network, "probability" in nodes
    assert network
    chances, neutral = nodes["probability" if exact else "estimate"].to_numpy(), 1 / scenario.size
    matrices = [each.matrix(scenario.seed) for each in (network, scenario.imitation) if each]
    edges = np.column_stack(sum(matrices[1:], matrices[0]).nonzero())
    layout = lay_out(network.on_circle, network.size, edges)
    if network.grid:
        rows, columns = np.divmod(layout.agents, network.grid[1])
        layout = layout._replace(positions=np.column_stack([columns, -rows]))
    top = max(np.nanmax(chances, initial=0), 1.5 * neutral)
    colors = ScalarMappable(TwoSlopeNorm(neutral, 0, top), "coolwarm")

    figure = new_figure(1.4 + 5.6 * len(matrices), 5.8, title)
    panels = figure.subplots(1, len(matrices), squeeze=False)[0]
    headings = ["Who plays whom", "Who copies whom"] if scenario.imitation else [""]
    for axes, matrix, heading in zip(panels, matrices, headings, strict=True):
        names = [str(name) for name in network.nodes]
        draw_network(axes, layout, matrix, names).set(facecolor=colors.to_rgba(chances))
        axes.set_title(heading, color=FAINT)
    label = f"Fixation probability of a mutant there ({'exact' if exact else 'agents'})"
    bar = figure.colorbar(colors, ax=panels, label=label, shrink=0.75)
    ticks = [0, neutral / 2, neutral, (neutral + top) / 2, top]
    labels = [f"{tick:.3g}{' = 1/N' if tick == neutral else ''}" for tick in ticks]
    bar.set_ticks(ticks, labels=labels)
    return figure


def _draw_against_neutral(axes: Axes, result: FixationResult) -> None:
    summary = result.summary
    names = []
    if "trials" in summary:
        names.append("agents, 95%")
        axes.plot(summary["interval"], [0, 0], "|-", color=_ORANGE, lw=2, clip_on=False)
        if summary["estimate"] is not None:
            axes.plot(summary["estimate"], 0, "o", color=_ORANGE, clip_on=False)
        remark = f"{summary['trials']:,} trials, {summary['unfinished']:,} unfinished"
        axes.set_title(remark, color=FAINT)
    if "probability" in summary:
        axes.plot(summary["probability"], len(names), "D", color=_BLUE, clip_on=False)
        names.append("exact")
    axes.axvline(summary["neutral"], color=FAINT, ls="--", lw=1)
    axes.plot(summary["neutral"], len(names), "o", color=INK, mfc="white")
    axes.set_yticks(
        range(len(names) + 1), [*names, "neutral, anywhere" if "at" in summary else "neutral"]
    )
    axes.set(xlim=(0, None), ylim=(-0.6, len(names) + 0.6), xlabel="Fixation probability")
