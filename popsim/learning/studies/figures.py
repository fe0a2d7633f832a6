"""The figures of learners' results. Matplotlib is slow to import, so results import this late."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from popsim.core.compiled import Floats
from popsim.games.boards import MOVES
from popsim.games.matrix import Game
from popsim.games.stochastic import StochasticGame
from popsim.learning.studies.report import DISTANCES
from popsim.plots.style import FAINT, INK, literal, new_figure, strategy_colors, styled

# More of any of these could not be told apart.
_MOST_LINES = 8
_MOST_REPLICATES_DRAWN = 5
_MOST_LABELED_CELLS = 12  # along a side
_CURVES = {
    "mean_value_error": "Error of the learned values, mean over states",
    "exploitability": "Exploitability: what the policy loses to its best reply",
    "policy_value": "Exact value of the learned policies, from the start",
    "regret": "Regret: what a best reply would gain",
}
# Past these, names and arrows would overlap.
_MOST_STATES_NAMED = 20
_MOST_SQUARES_MARKED = 900


def _draw_lines(
    axes: Axes, table: pd.DataFrame, by: str, value: str, *, dotted: bool = False
) -> None:
    """A line for each name under `by` in the first replicate, and a few others faintly."""
    table = table[table["replicate"] < _MOST_REPLICATES_DRAWN]
    names = list(table[by].unique())
    if len(names) > _MOST_LINES:
        largest = table.groupby(by)[value].max().nlargest(_MOST_LINES).index
        names = [name for name in names if name in largest]
    for name, color in zip(names, strategy_colors(len(names)), strict=True):
        for replicate, run in table[table[by] == name].groupby("replicate"):
            (line,) = axes.plot(run["round"], run[value], color=color)
            line.set_markersize(4 if len(run) < 30 else 0)
            if replicate:
                line.set(alpha=0.25, linewidth=0.7)
            elif dotted:
                line.set(linewidth=1, marker=".", linestyle=":")
            else:
                # Matplotlib's legend skips a label that starts with an underscore.
                line.set(linewidth=1.5, marker=".", label=literal(f" {name}"))
    axes.set_xlabel("Round")
    if table["round"].max() > 100:
        axes.set_xscale("log", nonpositive="mask")


def _finish(axes: Axes, title: str) -> None:
    axes.set_title(title, color=FAINT)
    axes.legend(ncols=2 if len(axes.get_legend_handles_labels()[1]) > 4 else 1)


def _draw_grid(axes: Axes, cells: Floats, rows: Sequence[str], columns: Sequence[str]) -> None:
    image = axes.imshow(cells, cmap="Blues", vmin=min(cells.min(), 0), aspect="auto")
    if max(cells.shape) > _MOST_LABELED_CELLS:
        axes.figure.colorbar(image)
        return
    axes.set_yticks(range(len(rows)), list(map(literal, rows)))
    axes.set_xticks(range(len(columns)), list(map(literal, columns)))
    if sum(map(len, columns)) > 40:
        for label in axes.get_xticklabels():
            label.set(rotation=30, horizontalalignment="right")
    shades = np.asarray(image.norm(cells))
    for (i, j), cell in np.ndenumerate(cells):
        color = "white" if shades[i, j] > 0.6 else INK
        axes.text(j, i, f"{cell:.3g}", ha="center", va="center", color=color)


def _log_scale_if_positive(axes: Axes, values: Floats) -> None:
    """Zeros and rounding errors fall off the bottom."""
    positive = values[values > 1e-9 * values.max(initial=0)]
    if len(positive):
        axes.set_yscale("log")
        axes.set_ylim(positive.min() / 2, positive.max() * 2)


@styled
def learning_figure(title: str, frequencies: pd.DataFrame, curves: pd.DataFrame) -> Figure:
    figure = new_figure(9.6, 6.4, title)
    top, (payoffs, gaps) = figure.subplots(2, 2)
    for axes, (player, own) in zip(top, frequencies.groupby("player", sort=False), strict=True):
        _draw_lines(axes, own, "action", "frequency")
        axes.set_ylim(-0.03, 1.03)
        _finish(axes, f"How often the {player} has played each action")
    _draw_lines(payoffs, curves, "player", "average_payoff")
    first = curves[curves["replicate"] == 0]
    _draw_lines(payoffs, first, "player", "payoff_at_frequencies", dotted=True)
    payoffs.plot([], [], ":", color=INK, lw=1, label=" if mixed independently")
    _finish(payoffs, "Average payoff")
    named = first[first["player"] == "row"].rename(columns=DISTANCES)
    melted = named.melt(["replicate", "round"], list(DISTANCES.values()), "kind", "distance")
    _draw_lines(gaps, melted, "kind", "distance")
    for line, width in zip(gaps.lines, (3.2, 2.0, 0.9), strict=True):  # they often coincide
        line.set_linewidth(width)
    _log_scale_if_positive(gaps, melted["distance"].to_numpy())
    _finish(gaps, "Distance from equilibrium, in payoff")
    return figure


@styled
def probabilities_figure(title: str, table: pd.DataFrame, column: str) -> Figure:
    """Beliefs, whose `column` is "about", or policies, whose column is "action"."""
    players = table.groupby("player", sort=False)
    figure = new_figure(9.6, 3.8, title)
    panels = figure.subplots(1, players.ngroups, squeeze=False)[0]
    for axes, (player, own) in zip(panels, players, strict=True):
        _draw_lines(axes, own, column, "probability")
        axes.set(ylim=(-0.03, 1.03), ylabel="Probability")
        _finish(axes, f"The {player}'s {'beliefs' if column == 'about' else 'policy'}")
    return figure


@styled
def joint_figure(title: str, joint: pd.DataFrame) -> Figure:
    figure = new_figure(6.4, 4.8, title)
    axes, first = figure.subplots(), joint[joint["replicate"] == 0]
    rows, columns = first["row_action"].unique(), first["column_action"].unique()
    _draw_grid(axes, first["frequency"].to_numpy().reshape(len(rows), -1), rows, columns)
    axes.set(xlabel="Column's action", ylabel="Row's action")
    several = len(first) < len(joint)
    axes.set_title("Share of rounds in the first replicate" if several else "Share of rounds")
    return figure


@styled
def curves_figure(title: str, curves: pd.DataFrame) -> Figure:
    shown = [key for key in _CURVES if key in curves]
    if len(shown) > 2:
        shown.remove("policy_value")
    figure = new_figure(9.6, 4.0, title)
    curves = curves[curves["round"] > 0]
    for axes, key in zip(figure.subplots(1, len(shown), squeeze=False)[0], shown, strict=True):
        measured = curves.dropna(subset=key)
        _draw_lines(axes, measured, "player", key)
        if key == "mean_value_error":
            _log_scale_if_positive(axes, measured[key].to_numpy())
        _finish(axes, _CURVES[key])
    return figure


@styled
def values_figure(
    title: str, game: StochasticGame, values: pd.DataFrame, policies: pd.DataFrame | None
) -> Figure:
    """Of a result with replicates, the first."""
    figure = new_figure(7.2, 4.8, title)
    axes = figure.subplots()
    if "replicate" in values:
        values = values[values["replicate"] == 0].drop(columns="replicate")
    if game.board and len(game.players) == 1 and values["value"].notna().any():
        assert policies is not None
        _draw_board(axes, game, values["value"].to_numpy(), policies["probability"].to_numpy())
        return figure

    shape = len(game.players), len(game.states)
    series = {
        f"{player}: {column.replace('_', ' ')}": numbers[game.live]
        for column in values.columns.drop(["player", "state"])
        for player, numbers in zip(
            game.players, values[column].to_numpy().reshape(shape), strict=True
        )
        if not np.isnan(numbers).all() and not (game.zero_sum and player == "column")
    }
    order = np.arange(len(game.live))
    named = len(game.live) <= _MOST_STATES_NAMED
    if named:
        axes.set_xticks(
            order, [literal(game.states[k]) for k in game.live], rotation=30, ha="right"
        )
        axes.margins(x=0.2)
    elif series:
        order = np.argsort(series.get("row: exact", next(iter(series.values()))))
        axes.set_xlabel("States, in order of value")
    for (label, numbers), color in zip(series.items(), strategy_colors(len(series)), strict=True):
        (dots,) = axes.plot(numbers[order], ls="", label=label, rasterized=not named)
        if label.endswith("exact"):
            dots.set(marker="_", markersize=22 if named else 2, color=INK)
        else:
            dots.set(marker="o", markersize=7 if named else 2, color=color)
    axes.set_ylabel("Discounted payoff")
    if series:
        _finish(axes, "Value of each state")
    else:
        axes.set_title("No player has values in this game", color=FAINT)
    return figure


def _draw_board(axes: Axes, game: StochasticGame, values: Floats, policy: Floats) -> None:
    assert game.board
    rows, squares = game.board.rows, game.board.squares[:, 0]
    picture = np.full((len(rows), len(rows[0])), np.nan)
    picture.flat[squares] = values[: len(squares)]
    image = axes.imshow(picture, cmap="Blues", alpha=0.75)
    axes.figure.colorbar(image, label="Value")
    walls = np.array([[mark == "#" for mark in row] for row in rows])
    axes.imshow(np.ma.masked_where(~walls, walls), cmap="gray", vmin=0, vmax=4)
    axes.set(xticks=[], yticks=[])
    axes.spines[:].set_visible(True)
    axes.set_title("Value of each square, and the policy", color=FAINT)
    if picture.size > _MOST_SQUARES_MARKED:
        return
    y, x = np.divmod(squares, len(rows[0]))
    chances = policy[: 4 * len(squares)].reshape(-1, 4).T
    for (down, right), chance in zip(MOVES.values(), chances, strict=False):
        length, used = 0.4 * np.sqrt(chance[chance > 0]), chance > 0
        arrows = x[used], y[used], right * length, down * length
        axes.quiver(*arrows, angles="xy", scale_units="xy", scale=1, color=INK, width=0.005)
    words = {"G": "goal", "a": "goal", "X": "pit", "A": "\n\n\nstart"}
    for (r, c), mark in np.ndenumerate([list(row) for row in rows]):
        if mark in words:
            axes.text(c, r, words[mark], ha="center", va="center", color=INK)


@styled
def tournament_figure(title: str, game: Game) -> Figure:
    sides = {"Payoff per round against each column": game.matrix}
    if not game.symmetric:
        sides = {"The row's payoff": game.matrix, "The column's payoff": game.swapped().matrix.T}
    figure = new_figure(1 + 5.8 * len(sides), 5.2, title)
    panels = figure.subplots(1, len(sides), squeeze=False)[0]
    for axes, (heading, payoffs) in zip(panels, sides.items(), strict=True):
        _draw_grid(axes, payoffs, game.strategies, game.column_strategies)
        axes.set_title(heading, color=FAINT)
    return figure


@styled
def cournot_figure(title: str, rounds: pd.DataFrame, equilibrium: Sequence[float]) -> Figure:
    figure = new_figure(9.6, 4.0, title)
    headings = "Fictitious play: reply to the average", "Best response: reply to the last round"
    shown = rounds["player"].unique()[:_MOST_LINES]
    panels = figure.subplots(1, 2, sharey=True)
    rules = rounds.groupby("learner", sort=False)
    for axes, heading, (_, run) in zip(panels, headings, rules, strict=True):
        _draw_lines(axes, run[run["player"].isin(shown)], "player", "action")
        for k, quantity in enumerate(set(equilibrium[:_MOST_LINES])):
            axes.axhline(quantity, ls="--", color=INK, lw=1, label=None if k else " equilibrium")
        axes.set_title(heading, color=FAINT)
    panels[0].set_ylabel("Quantity")
    panels[0].legend()
    return figure
