"""The static part of an analysis: equilibria, their stability, the value and dominance."""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple, Self

from popsim.games.matrix import Game
from popsim.theory.equilibria.bimatrix import Component, Profile, components, extreme_equilibria
from popsim.theory.equilibria.dominance import Domination, best_responses, dominated, survivors
from popsim.theory.equilibria.integers import Mix, pure, support
from popsim.theory.equilibria.limits import (
    MOST_DOMINANCE_PAYOFFS,
    MOST_MINIMAX_PAYOFFS,
    TooLargeError,
)
from popsim.theory.equilibria.minimax import Minimax, is_constant_sum, minimax
from popsim.theory.equilibria.stability import Stability, StabilityTest


class Resident(NamedTuple):
    """A mix that everyone plays in a symmetric game."""

    mix: Mix
    payoff: Fraction
    stability: Stability

    @classmethod
    def of(cls, game: Game, test: StabilityTest, mix: Mix) -> Self:
        stability = test(mix)
        if stability.verdict == "not Nash":
            payoff = sum((mix[k] * _payoff(game, k, mix) for k in support(mix)), Fraction(0))
        else:  # all the strategies that it uses earn the same
            payoff = _payoff(game, support(mix)[0], mix)
        return cls(mix, payoff, stability)


class Tested(NamedTuple):
    """The strategy that the user named."""

    resident: Resident
    best_responses: list[str]

    @classmethod
    def of(cls, game: Game, mix: Mix) -> Self:
        resident = Resident.of(game, StabilityTest(game.exact_matrix), mix)
        return cls(resident, _best_names(game, mix))


class Nash(NamedTuple):
    """All equilibria, if the two players can differ."""

    extreme: list[Profile]
    payoffs: list[tuple[Fraction, Fraction]]  # of the row and the column, in each of those
    components: list[Component]

    @classmethod
    def of(cls, game: Game) -> Self:
        extreme, swapped = extreme_equilibria(game), game.swapped()
        payoffs = [
            (_payoff(game, support(row)[0], column), _payoff(swapped, support(column)[0], row))
            for row, column in extreme
        ]
        return cls(extreme, payoffs, components(extreme))


class Dominance(NamedTuple):
    """Among one player's strategies."""

    strategies: tuple[str, ...]
    best_responses: dict[str, list[str]]  # by the opponent's strategy
    dominated: list[Domination]
    survivors: list[str]  # of repeatedly removing what is strictly dominated


def dominance_of(game: Game, roles: Sequence[str]) -> dict[str, Dominance]:
    """By the name of each of the two `roles`; in a symmetric game, of the first alone."""
    _check_payoffs(game, MOST_DOMINANCE_PAYOFFS)
    players = dict(zip(roles, [game] if game.symmetric else [game, game.swapped()], strict=False))
    found = {player: dominated(side.exact_matrix) for player, side in players.items()}
    left = [list(range(len(side.strategies))) for side in players.values()]
    if any(entry.strictly for entries in found.values() for entry in entries):
        left = list(survivors(game))
    return {
        player: Dominance(
            strategies=side.strategies,
            best_responses={
                other: _best_names(side, pure(k, len(side.column_strategies)))
                for k, other in enumerate(side.column_strategies)
            },
            dominated=found[player],
            survivors=[side.strategies[k] for k in kept],
        )
        for (player, side), kept in zip(players.items(), left, strict=False)
    }


def minimax_of(game: Game) -> Minimax | None:
    """None unless the players' payoffs have a constant sum."""
    if not is_constant_sum(game):
        return None
    _check_payoffs(game, MOST_MINIMAX_PAYOFFS)
    return minimax(game.exact_matrix)


def _check_payoffs(game: Game, most: int) -> None:
    if game.matrix.size > most:
        raise TooLargeError(
            f"the limit is {most:,} payoffs, and this game has {game.matrix.size:,}"
        )


def _best_names(game: Game, opponent: Mix) -> list[str]:
    return [game.strategies[k] for k in best_responses(game.exact_matrix, opponent)]


def _payoff(game: Game, own: int, opponent: Mix) -> Fraction:
    row = game.exact_matrix[own]
    return sum((row[k] * opponent[k] for k in support(opponent)), Fraction(0))
