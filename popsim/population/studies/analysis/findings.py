"""All that an analysis finds, in exact numbers. `summary.py` and `tables.py` write it out."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Self

from popsim.games.matrix import Game
from popsim.games.population_game import PopulationGame
from popsim.population.studies.analysis.dynamics import (
    NO_BASINS,
    Basins,
    OwnRests,
    Sampling,
    group_dynamics,
    role_dynamics,
    two_player_dynamics,
)
from popsim.population.studies.analysis.equilibria import (
    Dominance,
    Nash,
    Resident,
    Tested,
    dominance_of,
    minimax_of,
)
from popsim.population.studies.analysis.traits import SingularTrait
from popsim.theory.equilibria.integers import Mix, centroid, support
from popsim.theory.equilibria.limits import TooLargeError
from popsim.theory.equilibria.minimax import Minimax
from popsim.theory.equilibria.rest_points import Region, RestSet, State
from popsim.theory.equilibria.roles import RoleGame, RoleNash
from popsim.theory.equilibria.rounding import as_meant, has_rounded_payoffs, rests_on_rounding
from popsim.theory.equilibria.stability import StabilityTest
from popsim.theory.equilibria.symmetric import SymmetricNash, symmetric_nash

_MOST_CHECKED = 6  # strategies of a player: the check for rounding solves the game twice more
_MOST_CHECKED_IN_ROLES = 8  # strategies of three or more roles together
_EXACTLY = "Give exact payoffs, such as '1/3', or round them."


@dataclass
class Findings:
    """A part is None if it does not apply to the game, or if a note says that it is too large."""

    game: PopulationGame
    notes: list[str] = field(default_factory=list)
    tested: Tested | None = None
    symmetric: SymmetricNash | None = None
    ess: list[Mix] | None = None
    # For two players, the corners of `symmetric` and the middles of its pieces. All states inside
    # a piece have the same support and best replies, and hence one verdict.
    equilibria: list[Resident] = field(default_factory=list)
    piece_middles: list[Resident] = field(default_factory=list)
    nash: Nash | None = None  # of two players
    role_nash: RoleNash | None = None  # of more
    minimax: Minimax | None = None
    dominance: dict[str, Dominance] | None = None
    rests: RestSet | None = None  # of the replicator equation
    basins: Basins | None = None
    # These take the scenario, and not its game alone.
    own: OwnRests | None = None
    of_trait: bool = False  # whether the payoffs read an attribute
    singular_points: list[SingularTrait] | None = None

    @classmethod
    def of(cls, game: PopulationGame, tested: Mix | None, sampling: Sampling | None) -> Self:
        """Without `sampling`, the dynamics are left out, except for a game in groups."""
        if not game.fixed:
            return cls(game)
        found = cls._solved(as_meant(game), tested, sampling)
        if found.game is not game:
            found.notes.append(
                "Up to rounding, the payoffs are simple fractions that were rescaled or shifted. "
                "The verdicts are for those."
            )
        if has_rounded_payoffs(found.game):
            found._note_rounding(tested, sampling and sampling._replace(starts=0))
        return found

    @classmethod
    def _solved(cls, game: PopulationGame, tested: Mix | None, sampling: Sampling | None) -> Self:
        found = cls(game)
        if game.two_player:
            found._solve_two_players(game.two_player, tested, sampling)
        elif len(game.roles) > 1:
            found._solve_roles(sampling)
        else:
            found._solve_groups(sampling or NO_BASINS)
        return found

    def _solve_two_players(self, game: Game, tested: Mix | None, sampling: Sampling | None) -> None:
        try:
            self.tested = Tested.of(game, tested) if tested else None
        except TooLargeError as error:
            raise TooLargeError(f"strategy: {error}. Try single mutants with `invade`.") from None
        try:
            pieces = self._find_equilibria(game)
        except TooLargeError as error:
            self.notes.append(f"Equilibria left out: {error}.")
            if tested:
                return
            self._find_value(game)
            if self.minimax:
                return
            remedy = "Remove some strategies."
            if game.symmetric:
                remedy = "To test one strategy in a game of any size, name it with --strategy."
            raise TooLargeError(f"game: {error}. {remedy}") from None
        self._find_value(game)
        with self._unless_too_large("Dominance"):
            self.dominance = dominance_of(game, self.game.naming.roles)
        if sampling:
            with self._unless_too_large("Rest points"):
                self.rests, self.basins = two_player_dynamics(
                    self.game, pieces, sampling, self.notes
                )

    def _find_equilibria(self, game: Game) -> list[Region]:
        """Returns the convex pieces of the equilibria at which the game's populations can rest."""
        if not game.symmetric:
            self.nash = Nash.of(game)
            return [piece for component in self.nash.components for piece in component.pieces]
        symmetric, test = symmetric_nash(game), StabilityTest(game.exact_matrix)
        equilibria = [Resident.of(game, test, mix) for mix in symmetric.corners]
        self.piece_middles = [Resident.of(game, test, centroid(each)) for each in symmetric.pieces]
        # These are set last, so that a test that is too large leaves no half of an answer.
        self.symmetric, self.equilibria = symmetric, equilibria
        self.ess = [resident.mix for resident in equilibria if resident.stability.ess]
        with self._unless_too_large("Asymmetric equilibria"):
            self.nash = Nash.of(game)
        points = [[mix] for mix in symmetric.isolated]
        return [(piece,) for piece in points + symmetric.pieces]

    def _find_value(self, game: Game) -> None:
        with self._unless_too_large("The game's value"):
            self.minimax = minimax_of(game)

    @contextmanager
    def _unless_too_large(self, what: str) -> Iterator[None]:
        """Let the rest of an analysis stand when one part is past its limit, and say so."""
        try:
            yield
        except TooLargeError as error:
            self.notes.append(f"{what} left out: {error}.")

    def _solve_roles(self, sampling: Sampling | None) -> None:
        self.role_nash = nash = RoleGame(self.game).nash()
        if nash.unsolved:
            named = "; ".join(map(self._support_text, nash.unsolved))
            self.notes.append(
                "Equilibria that mix just these strategies could not be solved exactly. They were "
                f"searched for, so some may be missing: {named}."
            )
        if nash.stopped_at:
            self.notes.append(
                f"Mixed equilibria that use {nash.stopped_at} or more strategies in all may be "
                "missing: this game has too many supports to solve. Every pure one is listed."
            )
        if sampling:
            self.rests, self.basins = role_dynamics(self.game, nash, sampling, self.notes)

    def _support_text(self, used: Sequence[Sequence[int]]) -> str:
        by_role = zip(self.game.roles, used, strict=True)
        return " | ".join(", ".join(names[k] for k in own) for names, own in by_role)

    def _solve_groups(self, sampling: Sampling) -> None:
        try:
            self.rests, self.basins = group_dynamics(self.game, sampling)
        except TooLargeError as error:
            raise TooLargeError(f"game: {error}. Remove some strategies.") from None
        if len(self.game.strategies) != 2:
            self.notes.append("A game in groups has an ESS test only if it has two strategies.")
            return
        # On a line, a state is an ESS just if it attracts, and Nash unless a rare rival grows.
        points, continua = self.rests.points, self.rests.continua
        self.symmetric = SymmetricNash(
            corners=[p.state[0] for p in points if all(p.state[0]) or p.eigenvalues[0].real <= 0],
            pieces=[continuum.parts[0] for continuum in continua if not continuum.conditions],
        )
        self.ess = [point.state[0] for point in points if point.kind == "attractor"]

    def _note_rounding(self, tested: Mix | None, sampling: Sampling | None) -> None:
        def verdicts_of(nudged: PopulationGame) -> object:
            return self._solved(nudged, tested, sampling)._verdicts()

        is_large = self.role_nash and len(self.game.strategies) > _MOST_CHECKED_IN_ROLES
        if is_large or max(map(len, self.game.roles)) > _MOST_CHECKED:
            self.notes.append(
                "Some payoffs are floats that stand for no simple fraction. They count by their "
                f"last digit, so a tie that rounding broke is no tie. {_EXACTLY}"
            )
        elif rests_on_rounding(self.game, self._verdicts(), verdicts_of):
            self.notes.append(
                "Some verdicts rest on the last digits of the payoffs, and change if those do. "
                f"Rounding may have broken a tie. {_EXACTLY}"
            )

    def _verdicts(self) -> object:
        """What the findings claim, without the numbers."""
        extreme: list[State] = [*self.nash.extreme] if self.nash else []
        extreme += [each.state for each in self.role_nash.equilibria] if self.role_nash else []
        points = self.rests.points if self.rests else []
        sides = self.dominance.values() if self.dominance else []
        return (
            self.tested.resident.stability.verdict if self.tested else None,
            sorted(resident.stability.verdict for resident in self.equilibria),
            sorted(list(map(support, state)) for state in extreme),
            sorted(point.kind for point in points),
            [[(each.strategy, each.strictly) for each in side.dominated] for side in sides],
        )
