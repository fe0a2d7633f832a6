"""Changes that get no kind, in planted lists of rest points."""

from popsim.sweeps.bifurcations.findings import findings_along
from popsim.sweeps.bifurcations.line import Line
from popsim.sweeps.bifurcations.rests import Rest, Rests

LOW = Rest([0.1, 0.9], "A+B", "attractor", growths=[-1.0], turns=[0.0])
HIGH = LOW._replace(state=[0.9, 0.1])


def findings(points_at, complete):
    def rests_at(value):
        points = points_at(value)
        return points and Rests(["share.A", "share.B"], [1, 1], points, [], complete, False)

    line = Line({0: rests_at(0), 1: rests_at(1)}, rests_at, whole=False)
    line.refine()
    return findings_along(line, is_center=lambda value, state: False)


def test_a_point_that_a_search_loses_is_no_bifurcation():
    def points_at(value):
        return [LOW, HIGH] if value < 0.321 else [LOW]

    searched = findings(points_at, complete=False)
    ((low, high),) = searched.doubtful
    assert low < 0.321 <= high < low + 1e-7
    assert not searched.bifurcations
    ((proved, _, _),) = findings(points_at, complete=True).bifurcations
    assert (proved.value, proved.kind) == (0.321, "degenerate")


def test_a_change_among_values_that_fail_keeps_its_wide_step():
    def points_at(value):
        if 0.3 < value < 0.4:
            return None
        return [LOW, HIGH] if value <= 0.3 else [LOW]

    found = findings(points_at, complete=True)
    ((low, high),) = found.unrefined
    assert 0.2 < low <= 0.3 < 0.4 <= high < 0.5
    assert not found.bifurcations
