"""The result of a fit, and its summary in words."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from popsim.population.scenario import PopulationScenario
from popsim.results.result import Result, Table, aligned

if TYPE_CHECKING:
    from matplotlib.figure import Figure
Summary = dict[str, Any]

_WORTH_NAMING = 0.01  # the chance of a kind of game
_MOST_STARTS = 6  # in the report. The summary has all


class FitResult(Result):
    """What `popsim.fit` returns. `scenario` holds the fitted game, and `plot` draws "fit".

    `summary` has `payoffs` and their 95% `intervals` by cell; or with `constant`, `advantage` and
    `intervals` by strategy; or with a scenario, `parameters` and `intervals` by name, and `beta`.
    Whatever is listed as `inseparable` is None in both. For a matrix, `constant_rejected` says
    whether the data reject constant selection, by `constant_p`. For two strategies, `seen` has the
    first one's lowest and highest `shares`, and its `advantage` there with `intervals`. `kinds`
    has the chance of each kind of game that those shares show, and `kind` names one that reaches
    95%. A poor fit has None for these five. `poor_fit` and `why_poor` follow from `explained` and
    `pattern_p`. `noise` has the standard deviations `measurement`, and `demographic` over one
    interval. With births or deaths, `starts` has each series' first numbers by strategy.
    There are also `strategies`, `growth`, `data`, `time`, `series`, `observations` and
    `notes`.
    """

    kind = "fit"
    scenario: PopulationScenario

    table = Table(
        """The data beside the model, as shares, or as sizes with `growth`, births or deaths.

        Columns: `series`, `time`, `strategy`, `observed`, `fitted` (the curve from the series'
        fitted start), `residual` (observed minus fitted) and `forecast` (from the observations
        before this one).
        """
    )
    curves = Table(
        "The fitted curves, finely spaced. Columns: `series`, `time`, `strategy` and `fitted`."
    )

    def figures(self) -> dict[str, Callable[[], "Figure"]]:
        from popsim.population.studies.fit.figures import draw_fit

        return {"fit": lambda: draw_fit(self)}

    def report(self) -> str:
        summary = self.summary
        lines = [
            f"Fit to {summary['data']}: {summary['series']:,} series, "
            f"{summary['observations']:,} observations",
            "",
            *_estimates(summary),
            "",
        ]
        if "starts" in summary:
            lines += [*_starts(summary), ""]
        if summary["inseparable"]:
            lines.append(
                f"The data cannot determine: {', '.join(summary['inseparable'])}. "
                "The scenario holds one of many choices that fit equally well."
            )
        # A folder that an earlier version saved has neither `seen` nor `constant_p`.
        if summary["kinds"]:
            lines.append(_kind(summary))
        if summary.get("seen") and not summary["kind"]:
            lines += _seen(summary)
        if summary.get("constant_p") is not None:
            lines.append(_constant_selection(summary))
        noise, whole = summary["noise"], " of the total" if summary["growth"] else ""
        lines.append(
            f"Noise (sd, as a share{whole}): {noise['measurement']:.2g} in a measurement, "
            f"{noise['demographic']:.2g} in the population from one to the next."
        )
        return "\n".join([*lines, _verdict(summary), *summary["notes"]])


def _estimates(summary: Summary) -> list[str]:
    names, intervals = summary["strategies"], summary["intervals"]
    unit = f"per unit of {summary['time']}"
    if "payoffs" in summary:
        rows = [["", *names]]
        for name, payoffs, of_row in zip(names, summary["payoffs"], intervals, strict=True):
            rows.append([name, *map(_with_interval, payoffs, of_row)])
        meaning = "as rates of growth" if summary["growth"] else "with the diagonal set to 0"
        return [f"Payoffs to the row, {meaning}, {unit} (95% intervals)", *aligned(rows)]
    if "advantage" in summary:
        heading, values = f"Constant advantage over {names[0]}, {unit}", summary["advantage"]
    else:
        held = "" if summary["beta"] is None else f", with beta held at {summary['beta']:.6g}"
        heading, values = f"Parameters{held}", summary["parameters"]
    rows = [[name, _with_interval(value, intervals[name])] for name, value in values.items()]
    return [f"{heading} (95% intervals)", *aligned(rows)]


def _starts(summary: Summary) -> list[str]:
    rows = [["series", *summary["strategies"]]]
    for label, start in list(summary["starts"].items())[:_MOST_STARTS]:
        rows.append([label, *(f"{number:,.5g}" for number in start.values())])
    more = summary["series"] - _MOST_STARTS
    return ["Fitted starts", *aligned(rows), *([f"and {more:,} more"] if more > 0 else [])]


def _kind(summary: Summary) -> str:
    chances = summary["kinds"]
    if summary["kind"]:
        return f"Kind of game: {summary['kind']} ({_percent(chances[summary['kind']])})."
    if next(iter(chances)) == "unseen":
        return "The kind of game is uncertain: it depends on shares that were never seen."
    named = [
        f"{'decided at shares never seen' if kind == 'unseen' else kind} ({_percent(chance)})"
        for kind, chance in chances.items()
        if chance >= _WORTH_NAMING
    ]
    return f"The kind of game is uncertain: {', '.join(named)}."


def _seen(summary: Summary) -> list[str]:
    (first, second), seen = summary["strategies"], summary["seen"]
    (lowest, highest), advantages = seen["shares"], seen["advantage"]
    at_lowest, at_highest = map(_with_interval, advantages, seen["intervals"])
    lines = [
        f"{first} was seen at shares from {lowest:.2g} to {highest:.2g}. "
        f"Its advantage goes from {at_lowest} to {at_highest}."
    ]
    if advantages[0] * advantages[1] > 0:
        winner = first if advantages[0] > 0 else second
        is_sure = all(low * high > 0 for low, high in seen["intervals"])
        doubt = "" if is_sure else ", by the estimates; their intervals allow a loss"
        lines.append(f"{winner} gains wherever it was seen{doubt}.")
    return lines


def _constant_selection(summary: Summary) -> str:
    chance = summary["constant_p"]
    shown = "p < 0.001" if chance < 0.001 else f"p = {chance:.2g}"
    if summary["constant_rejected"]:
        return f"The data reject constant selection ({shown})."
    return f"The data do not reject constant selection ({shown}). To fit it, set constant."


def _verdict(summary: Summary) -> str:
    if summary["poor_fit"]:
        why = ", and ".join(summary["why_poor"])
        retry = (
            " Other values in the scenario may lead to a better one." if "starts" in summary else ""
        )
        return f"The fit is poor: {why}. Do not rely on the estimates or their intervals.{retry}"
    if summary["explained"] is None:
        return "The data never change, so they cannot test the model."
    explained = _percent(summary["explained"]) if summary["explained"] > 0 else "none"
    sentence = f"Forecasts explain {explained} of the variation within series"
    if summary["pattern_p"] is None:
        return f"{sentence}."
    return f"{sentence}, and their errors show no notable pattern."


def _with_interval(value: float | None, interval: list[float] | None) -> str:
    """To the second digit of the interval's width."""
    if value is None or interval is None:
        return "not determined"
    low, high = interval
    if low == high:
        return f"{value:g}"
    size = max(abs(low), abs(high))
    digits = min(math.floor(math.log10(size)) - math.floor(math.log10(high - low)) + 2, 7)
    decimals = digits - 1 - math.floor(math.log10(size))
    form = f"z.{max(decimals, 0)}f" if -6 < decimals < 9 else f".{digits}g"
    return f"{value:{form}} ({low:{form}} to {high:{form}})"


def _percent(chance: float) -> str:
    return "over 99%" if chance > 0.99 else f"{chance:.0%}"
