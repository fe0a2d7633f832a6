"""Whether the model fits: how much its forecasts explain, and whether their errors are noise."""

import numpy as np
from scipy.linalg import orth
from scipy.special import chdtrc, fdtrc

from popsim.core.compiled import Floats
from popsim.population.studies.fit.estimate import Estimate

_RARE = 1e-3  # about the chance with which a right model is called poor
_DISTINCT = 1e-8  # terms that differ by less are the same, but for rounding
_NOTABLE = 0.02  # of the variance: a smaller pattern is no poor fit, however much data shows it
_OUTLIER = 3  # standard deviations: a small count can miss by more, and one miss is no pattern


def adequacy(estimate: Estimate) -> dict[str, object]:
    """The summary's entries on how well the model fits."""
    chance, part = _pattern(estimate)
    reasons = []
    if estimate.mostly_noise():
        reasons.append("its forecasts are hardly better than a flat line through each series")
    if chance is not None and chance < _RARE and part > _NOTABLE:
        reasons.append("its errors follow a pattern that noise does not explain")
    if not estimate.settled:
        reasons.append("the search did not settle on one best fit")
    return {
        "poor_fit": bool(reasons),
        "why_poor": reasons,
        "explained": estimate.explained(),
        "pattern_p": chance,
    }


def _pattern(estimate: Estimate) -> tuple[float | None, float]:
    """The F test of further terms: its p, and how much of the errors' variance they explain."""
    whiten, informative = estimate.noise.whiten, estimate.informative
    errors = whiten(estimate.misses.ravel()).clip(-_OUTLIER, _OUTLIER)
    earlier = np.roll(errors.reshape(*estimate.misses.shape, 1), 1, axis=0)
    earlier[estimate.series.opening] = 0
    further = whiten(_by_entry(estimate, _further_terms(estimate)))
    terms = np.hstack([further, _by_entry(estimate, earlier)])[informative]
    errors = errors[informative]
    left = len(errors) - estimate.open.shape[1] - terms.shape[1]
    if left < 1 or estimate.exact:
        return None, 0.0
    basis = orth(terms / (np.linalg.norm(terms, axis=0) + np.finfo(float).tiny), _DISTINCT)
    explained, added = float(((errors @ basis) ** 2).sum()), basis.shape[1]
    part = explained / float(errors @ errors)
    chance = fdtrc(added, left, part / added / (max(1 - part, _DISTINCT) / left))
    if not estimate.series.values.all():
        # Zeros hardly ever miss, which makes the other errors look large beside them.
        chance = max(chance, chdtrc(added, explained))
    return float(chance), part


def _further_terms(estimate: Estimate) -> Floats:
    """By step, entry and term: changes that depend on the state and the time in other ways.

    They follow the fitted curves. Observed shares would hold the very errors that are tested.
    """
    model, series = estimate.model, estimate.series
    values = estimate.paths(estimate.starts(), series.number, series.times)[series.before]
    shares = values / (values.max(axis=0) if model.by_density else values @ model.together)
    sizes = values if model.growth else np.sqrt(shares * (1 - shares))
    elapsed = np.broadcast_to(series.times[series.before, None] - series.times.mean(), shares.shape)
    others = np.broadcast_to(shares[:, None], (*shares.shape, model.count))
    terms = np.dstack([others, shares**2, shares**3, elapsed])
    if model.by_density:  # shares add up to a constant, and sizes do not
        terms = np.dstack([terms, np.ones_like(shares)])
    terms = np.nan_to_num(terms * (sizes * series.spans[:, None])[..., None])
    return terms[:, model.kept[estimate.noise.seen]]


def _by_entry(estimate: Estimate, terms: Floats) -> Floats:
    """A column for each term of each observed entry, with rows like those of the misses."""
    entries = np.identity(len(estimate.noise.seen))[estimate.noise.seen]
    columns = np.einsum("ket,ef->kfet", terms[:, : len(entries)], entries)
    return columns.reshape(estimate.misses.size, -1)
