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

    def at(self, level: Fraction) -> Fraction:
        return self.intercept + self.slope * level


class Invasion(NamedTuple):
    resident: Line
    mutant: Line

    @classmethod
    def of(cls, game: Game, resident: Mix, mutant: Mix) -> "Invasion":
        rows = game.between_types({"resident": resident, "mutant": mutant}).exact_matrix
        return cls(*(Line(rare, common - rare) for rare, common in rows))

    @property
    def _lead(self) -> tuple[Fraction, Fraction]:
        """How much more the resident earns at levels 0 and 1."""
        none, everyone = Fraction(0), Fraction(1)
        return (
            self.resident.at(none) - self.mutant.at(none),
            self.resident.at(everyone) - self.mutant.at(everyone),
        )

    @property
    def crossing(self) -> Fraction | None:
        """The level strictly between 0 and 1 where the lead changes sides."""
        rare, common = self._lead
        return rare / (rare - common) if rare * common < 0 else None

    @property
    def outcome(self) -> Outcome:
        rare, common = self._lead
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
        return Fraction(self.outcome == "repelled")
