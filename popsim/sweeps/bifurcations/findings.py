"""The bifurcations along a line that has been refined."""

from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from popsim.sweeps.bifurcations.kinds import SAME, Bifurcation, IsCenter, Side, bifurcations_between
from popsim.sweeps.bifurcations.line import Line, shortest

_ERROR = 2e-8  # of a value that was found
_BLUR = 1e-3  # of the range: the longest stretch that may be an effect of rounding

Span = tuple[float, float]


@dataclass
class Findings:
    bifurcations: list[tuple[Bifurcation, Side, Side]] = field(default_factory=list)
    unrefined: list[Span] = field(default_factory=list)  # steps with a change that has no value
    doubtful: list[Span] = field(default_factory=list)  # where only the search may have changed
    exceptions: list[float] = field(default_factory=list)  # values unlike those beside them


def findings_along(line: Line, is_center: IsCenter) -> Findings:
    found, spans = Findings(), list[Span]()
    for low, high in pairwise(line.values):
        if not line.is_eventful(low, high):
            continue
        if not line.is_narrow(low, high):
            if line.rests[low].pattern != line.rests[high].pattern:
                found.unrefined.append((low, high))
        elif spans and _is_one_event(line, spans[-1][1], low):
            spans[-1] = spans[-1][0], high
        else:
            spans.append((low, high))
    for span in spans:
        _examine(line, span, is_center, found)
    return found


def _is_one_event(line: Line, low: float, high: float) -> bool:
    """Whether the stretch between two changes is too short to tell them apart."""
    if high - low <= SAME * abs(high) or line.is_narrow(low, high):
        return True
    blurred = all(line.rests[value].blurred for value in line.values if low <= value <= high)
    return blurred and high - low <= _BLUR * (line.values[-1] - line.values[0])


def _examine(line: Line, span: Span, is_center: IsCenter, found: Findings) -> None:
    first, last = line.values[0], line.values[-1]
    low = first if _is_one_event(line, first, span[0]) else span[0]
    high = last if _is_one_event(line, span[1], last) else span[1]
    # A bifurcation at an end of the range shows its kind only from beyond that end.
    below = _side(line, low - (high - low) if low == first else low)
    above = _side(line, high + (high - low) if high == last else high)
    if below and above:
        value = low / 2 + high / 2
        events = bifurcations_between(below, above, is_center, line.greatest_growth)
    else:  # the key cannot go beyond it, as mutation cannot fall below 0
        value, events = (high if below else low), []
        below = above = below or above or Side(high, line.rests[high])
    if not events and below.rests.pattern != above.rests.pattern:
        if not (below.rests.complete and above.rests.complete):
            found.doubtful.append((low, high))
            return
        events = [Bifurcation(value, "degenerate", [])]  # a continuum comes or goes
    if not events:
        within = [line.rests[each] for each in line.values if low <= each <= high]
        unlike = [rests for rests in within if rests.pattern != below.rests.pattern]
        if unlike and max(rests.neutral for rests in unlike) <= below.rests.neutral:
            found.exceptions.append(value)
            return
        events = [Bifurcation(value, "degenerate", [])]  # an eigenvalue only touches the axis
    for event in events:
        # A round value that is within the error is the likelier.
        error = _ERROR * abs(event.value)
        rounded = 0.0 if low <= 0 <= high else shortest(event.value - error, event.value + error)
        inside = float(np.clip(rounded, first, last))
        found.bifurcations.append((event._replace(value=inside), below, above))


def _side(line: Line, value: float) -> Side | None:
    rests = line.rests.get(value) or line.rests_at(value)
    return Side(value, rests) if rests else None
