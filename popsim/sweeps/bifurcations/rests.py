"""The rest points at one point of a sweep, as plain numbers that JSON can hold."""

import cmath
import math
from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from popsim.core.compiled import Floats
from popsim.core.errors import ScenarioError
from popsim.population.scenario import PopulationScenario
from popsim.population.studies.analysis.dynamics import own_rests
from popsim.theory.equilibria.extinction import DIE_OUT_IF_MIXED
from popsim.theory.equilibria.flow import is_replicator
from popsim.theory.equilibria.rest_points import RestPoint, RestSet
from popsim.theory.equilibria.rests import at_rates, rates_of, rests_of_game
from popsim.theory.equilibria.rounding import as_meant
from popsim.theory.equilibria.text import EXTINCT

NO_ATTRACTOR = "no point attracts"
_FLAT = 1e-4  # of alpha: a search can take points with such eigenvalues for one


class Signature(NamedTuple):
    """What stays the same along a branch of rest points, until it bifurcates."""

    face: str
    unstable: int  # eigenvalues with a positive real part
    neutral: int  # those with a real part of 0
    attracts: bool


class Rest(NamedTuple):
    state: list[float]  # all the shares or numbers, and then any variables
    face: str  # the strategies in use, and any variables that are at an end of their range
    kind: str
    growths: list[float]  # the eigenvalues' real parts, from the greatest
    turns: list[float]  # their imaginary parts
    ends_mixes: bool = False  # whether it is no attractor, and yet mixed newcomers die out there

    @property
    def signature(self) -> Signature:
        return Signature(
            face=self.face,
            unstable=sum(growth > 0 for growth in self.growths),
            neutral=self.growths.count(0),
            attracts=self.kind == "attractor",
        )


@dataclass(frozen=True)
class Rests:
    names: list[str]  # of a state's entries, such as "share.Hawk" and "environment.n"
    scales: list[float]  # a typical size of each
    points: list[Rest]
    continua: list[list[list[float]]]  # some states of each
    complete: bool  # whether it is proved that nothing else rests
    blurred: bool  # whether an eigenvalue is so near 0 that rounding may hide its sign, or a point

    @classmethod
    def of(cls, scenario: PopulationScenario) -> Self:
        found, environment = _as_analyze_finds_them(scenario), scenario.environment
        owner, scales = "share", [1.0] * len(scenario.labels)
        if scenario.changes_numbers:
            owner, scales = "number", scenario.size_of.clip(1).astype(float).tolist()
        names = [f"{owner}.{label}" for label in scenario.labels]
        scales += [abs(float(start)) or 1.0 for start in environment.starts]
        points = [_rest(scenario, point) for point in found.points]
        exact = found.complete and (scenario.revision.rule.replicator or scenario.changes_numbers)
        flat = 0.0 if found.complete else _FLAT * scenario.revision.alpha
        is_flat = any(abs(growth) <= flat for point in points for growth in point.growths)
        return cls(
            names=names + [f"environment.{name}" for name in environment.names],
            scales=scales,
            points=points,
            continua=[
                [[float(x) for part in state for x in part] for state in continuum.states]
                for continuum in found.continua
            ],
            complete=found.complete,
            blurred=not exact and (is_flat or bool(found.continua)),
        )

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> Self:
        return replace(cls(**fields), points=[Rest(*point) for point in fields["points"]])

    @cached_property
    def signatures(self) -> list[Signature]:
        return [point.signature for point in self.points]

    @cached_property
    def pattern(self) -> tuple[list[Signature], int]:
        """Where it differs at two values, something has happened between them."""
        return sorted(self.signatures), len(self.continua)

    @property
    def neutral(self) -> int:
        """How many eigenvalues lie on the imaginary axis, counting a continuum as one."""
        return sum(signature.neutral for signature in self.signatures) + len(self.continua)

    @cached_property
    def margins(self) -> list[float]:
        """In the order of `pattern`: how near each point's other eigenvalues come to that axis."""
        nearest = [min(filter(None, map(abs, point.growths)), default=1.0) for point in self.points]
        return [margin for _, margin in sorted(zip(self.signatures, nearest, strict=True))]

    @cached_property
    def places(self) -> Floats:
        """The points' states, in units in which a variable's distances compare with a share's."""
        states = np.reshape([point.state for point in self.points], (-1, len(self.names)))
        return np.arcsinh(states / self.scales)

    def distances(self, other: "Rests") -> Floats:
        """From each of these points to each of the other's."""
        return np.abs(self.places[:, None] - other.places).max(axis=2)

    @property
    def regime(self) -> str:
        """The attractors, such as "Defect or Cooperate+Defect"."""
        faces = Counter(point.face for point in self.points if point.kind == "attractor")
        names = [face if count == 1 else f"{count} × {face}" for face, count in faces.items()]
        names += [f"{point.face} from mixed starts" for point in self.points if point.ends_mixes]
        return (" or ".join(names) or NO_ATTRACTOR) + ("; a continuum" if self.continua else "")


def _as_analyze_finds_them(scenario: PopulationScenario) -> RestSet:
    process = scenario.process()
    if is_replicator(process):
        return rests_of_game(at_rates(as_meant(scenario.game), rates_of(process)))
    notes: list[str] = []
    if (found := own_rests(scenario, notes).rests) is None:
        raise ScenarioError(notes[-1])
    return found


def _rest(scenario: PopulationScenario, point: RestPoint) -> Rest:
    revision, environment = scenario.revision, scenario.environment
    face = [
        "+".join(name for name, share in zip(names, mix, strict=True) if share)
        for names, mix in zip(scenario.game.roles, point.state, strict=True)
    ]
    face = list(filter(None, face)) or [EXTINCT]
    values = list(map(float, point.environment))
    for name, value, limits in zip(environment.names, values, environment.limits, strict=True):
        if value in limits:
            face.append(f"{name} = {value:g}")
    eigenvalues = point.eigenvalues
    if revision.rule.is_map and not environment.names:
        # Whole generations are replaced, so a deviation grows by the logarithm of its multiplier.
        multipliers = (1 + value / revision.alpha for value in eigenvalues)
        logs = (revision.alpha * cmath.log(each or math.ulp(0)) for each in multipliers)
        eigenvalues = sorted(logs, key=lambda value: -value.real)
    return Rest(
        state=[float(share) for mix in point.state for share in mix] + values,
        face=", ".join(face),
        kind=point.kind,
        growths=[value.real for value in eigenvalues],
        turns=[value.imag for value in eigenvalues],
        ends_mixes=point.kind == "undecided" and point.proof == DIE_OUT_IF_MIXED,
    )
