"""Judging random samples against exact laws. A right implementation fails 1 test in 10,000."""

from collections import Counter

from scipy import stats

SIGNIFICANCE = 1e-4
Z = stats.norm.isf(SIGNIFICANCE / 2)


def p_value(samples, law):
    """Pearson's test, with the rare outcomes pooled. `law` maps outcomes to probabilities."""
    seen, total = Counter(samples), len(samples)
    if any(not law.get(outcome) for outcome in seen):
        return 0.0
    cells, observed, expected = [], 0, 0.0
    for outcome in sorted(law, key=law.get):
        observed, expected = observed + seen[outcome], expected + law[outcome] * total
        if expected >= 10:
            cells.append((observed, expected))
            observed, expected = 0, 0.0
    if len(cells) == 1:
        return 1.0
    return stats.chi2.sf(sum((o - e) ** 2 / e for o, e in cells), len(cells) - 1)
