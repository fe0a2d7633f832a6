"""A fit's findings as plain data."""

import numpy as np
from scipy.optimize import approx_fprime

from popsim.core.compiled import Floats
from popsim.population.studies.fit.adequacy import adequacy
from popsim.population.studies.fit.data.observations import Observations
from popsim.population.studies.fit.estimate import Estimate
from popsim.population.studies.fit.model import Intervals, Values
from popsim.population.studies.fit.noise import Measurement
from popsim.population.studies.fit.replicator import ConstantSelection, Matrix
from popsim.population.studies.fit.uncertainty import CONFIDENCE, Uncertainty

_RARE = 0.25  # dominance is a claim about all shares, so each strategy must have been this rare
_NUDGE = 1e-7  # of a parameter's scale, for slopes by differences
_MEASUREMENTS = {
    Measurement.CENSUS: "none, so that all noise is the population's own",
    Measurement.SAMPLE: "Poisson",
    Measurement.OVERDISPERSED: "in proportion to the value, beside Poisson errors of whole counts",
    Measurement.ANY: "a fixed, a counting and a proportional one, in a fitted mix",
}


def summarize(observations: Observations, estimate: Estimate) -> dict[str, object]:
    model, series = estimate.model, estimate.series
    uncertainty = Uncertainty(estimate)
    widths = uncertainty.half_widths(np.identity(len(model.names)))
    lows = estimate.parameters - np.where(estimate.blocked < 0, 0, widths)
    highs = estimate.parameters + np.where(estimate.blocked > 0, 0, widths)
    values: Values = dict.fromkeys(model.names)
    intervals: Intervals = dict.fromkeys(model.names)
    for k in np.flatnonzero(~np.isnan(widths)):
        values[model.names[k]] = float(estimate.parameters[k])
        intervals[model.names[k]] = [float(lows[k]), float(highs[k])]
    verdict = adequacy(estimate)
    claims = dict.fromkeys(["kind", "kinds", "seen", "constant_p", "constant_rejected"])
    if not verdict["poor_fit"]:
        claims |= _claims(observations, estimate, uncertainty)
    measurement, demographic = estimate.noise.deviations()
    return {
        "strategies": list(observations.strategies),
        **model.findings(values, intervals),
        "inseparable": [name for name, value in values.items() if value is None],
        **claims,
        **verdict,
        "noise": {"measurement": measurement, "demographic": demographic},
        "growth": model.growth,
        "data": observations.name,
        "time": observations.time_name,
        "series": len(observations.labels),
        "observations": len(series.times),
        "notes": [*_notes(estimate), *observations.notes],
    }


def starts_by_series(observations: Observations, starts: Floats) -> dict[str, dict[str, float]]:
    rows = zip(observations.labels, starts.tolist(), strict=True)
    return {str(label): dict(zip(observations.strategies, row, strict=True)) for label, row in rows}


def _claims(
    observations: Observations, estimate: Estimate, uncertainty: Uncertainty
) -> dict[str, object]:
    """What the data say of the game as a whole."""
    model = estimate.model
    if isinstance(model, ConstantSelection):  # it assumes the answers
        return {}
    claims = _kind_of_game(observations.strategies, estimate, uncertainty)
    if isinstance(model, Matrix):
        chance = uncertainty.p_within(model.constant_selection())
        if chance is not None:
            claims |= {"constant_p": chance, "constant_rejected": chance < 1 - CONFIDENCE}
    return claims


def _notes(estimate: Estimate) -> list[str]:
    model, series = estimate.model, estimate.series
    notes = []
    if model.by_density:
        notes.append(
            f"Errors of measurement are taken to be: {_MEASUREMENTS[estimate.measurement]}."
        )
    notes += model.remarks(estimate.parameters, estimate.states, series.times)
    if series.returns:
        notes.append(
            f"Returns from 0: {series.returns:,}. The equation cannot bring a strategy back, so "
            "those zeros count as errors of measurement."
        )
    if not model.smooth:
        notes.append("The mean dynamic jumps, so the intervals are rough, and may be too narrow.")
    if held := [model.names[k] for k in np.flatnonzero(estimate.blocked)]:
        notes.append(f"At the edge of the values that the scenario allows: {', '.join(held)}.")
    return notes


def _kind_of_game(
    strategies: tuple[str, ...], estimate: Estimate, uncertainty: Uncertainty
) -> dict[str, object]:
    """The kind of a game of two strategies, as far as the shares that were seen can show it.

    There are no entries if the game has no kind, or the data cannot determine it.
    """
    model, parameters = estimate.model, estimate.parameters
    if model.count != 2 or model.payoffs(parameters) is None or not estimate.informative.any():
        return {}
    lowest, highest = _seen(estimate)
    shares = np.array([lowest, highest, 0, 1])

    def advantages(parameters: Floats) -> Floats:
        """Of the first strategy over the second, at these shares of the first."""
        payoffs = model.payoffs(parameters)
        assert payoffs is not None
        return (payoffs[0] - payoffs[1]) @ [shares, 1 - shares]

    values = advantages(parameters)
    gradients = approx_fprime(parameters, advantages, _NUDGE * model.scale)
    widths = uncertainty.half_widths(gradients)
    if np.isnan(widths).any():
        return {}
    gains = values + uncertainty.draws(gradients) > 0
    cases = {
        "coexistence": gains[:, 0] & ~gains[:, 1],
        "coordination": ~gains[:, 0] & gains[:, 1],
    }
    seen_rare = lowest <= _RARE and highest >= 1 - _RARE
    cases[f"dominance of {strategies[0]}"] = np.logical_and(gains.all(axis=1), seen_rare)
    cases[f"dominance of {strategies[1]}"] = np.logical_and(~gains.any(axis=1), seen_rare)
    chances = {kind: round(float(drawn.mean()), 3) for kind, drawn in cases.items()}
    likeliest = max(chances, key=lambda kind: chances[kind])
    kind = likeliest if chances[likeliest] >= CONFIDENCE else None
    chances["unseen"] = round(max(1 - sum(chances.values()), 0), 3)
    return {
        "kind": kind,
        "kinds": dict(sorted(chances.items(), key=lambda each: -each[1])),
        "seen": {
            "shares": [lowest, highest],
            "advantage": values[:2].tolist(),
            "intervals": np.column_stack([values - widths, values + widths])[:2].tolist(),
        },
    }


def _seen(estimate: Estimate) -> tuple[float, float]:
    """The range of the first strategy's share, where the two met.

    Observations and filtered states must both reach it: a tiny sample can show any share.
    """
    series = estimate.series
    met = series.present.all(axis=1)
    both = np.array([series.values, estimate.states])[:, met if met.any() else slice(None)]
    shares = both[..., 0] / both.sum(axis=-1)
    return float(shares.min(axis=1).max()), float(shares.max(axis=1).min())
