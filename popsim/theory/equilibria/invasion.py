"""A mutant enters a resident population at level `eps`."""

from fractions import Fraction
from typing import Literal, NamedTuple

from popsim.games.matrix import Game
from popsim.theory.equilibria.integers import Mix

Outcome = Literal["repelled", "threshold", "coexists", "takes over", "neutral"]


class Line(NamedTuple):
    """A fitness of `intercept + slope * eps`."""

    intercept: Fraction
    slope: Fraction


class Invasion(NamedTuple):
    resident: Line
    mutant: Line

    @classmethod
    def of(cls, game: Game, resident: Mix, mutant: Mix) -> "Invasion":
        rows = game.between_types({"resident": resident, "mutant": mutant}).exact_matrix
        lines = [Line(intercept=rare, slope=common - rare) for rare, common in rows]
        return cls(resident=lines[0], mutant=lines[1])

    @property
    def lead(self) -> tuple[Fraction, Fraction]:
        """How much more the resident earns at levels 0 and 1."""
        rare = self.resident.intercept - self.mutant.intercept
        return rare, rare + self.resident.slope - self.mutant.slope

    @property
    def crossing(self) -> Fraction | None:
        """The level strictly between 0 and 1 where the lead changes sides."""
        rare, common = self.lead
        return rare / (rare - common) if rare * common < 0 else None

    @property
    def outcome(self) -> Outcome:
        rare, common = self.lead
        if self.crossing is not None:
            return "threshold" if rare > 0 else "coexists"
        if rare == common == 0:
            return "neutral"
        return "repelled" if rare + common > 0 else "takes over"

    @property
    def barrier(self) -> Fraction:
        """The resident earns strictly more at every positive level below this."""
        if self.outcome == "threshold" and self.crossing is not None:
            return self.crossing
        return Fraction(1 if self.outcome == "repelled" else 0)
