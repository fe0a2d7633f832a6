"""An analysis as plain data. Here, and only here, its exact numbers become text such as "3/5"."""

import math
from collections.abc import Iterable, Sequence
from fractions import Fraction

from popsim.games.population_game import PopulationGame
from popsim.population.studies.analysis.dynamics import Basins, OwnRests, shares_of
from popsim.population.studies.analysis.equilibria import Dominance, Nash, Resident
from popsim.population.studies.analysis.findings import Findings
from popsim.theory.equilibria.basins import Share
from popsim.theory.equilibria.integers import Mix
from popsim.theory.equilibria.rest_points import Region, RestPoint, RestSet, State
from popsim.theory.equilibria.roles import RoleNash
from popsim.theory.equilibria.text import exact_text, exact_texts

Entries = dict[str, object]

_ALWAYS_PRESENT = (
    "symmetric_nash",
    "nash_pieces",
    "ess",
    "nash",
    "value",
    "rest_points",
    "rest_points_complete",
    "basins",
)


def summary_of(found: Findings) -> Entries:
    summary = _names(found.game) | dict.fromkeys(_ALWAYS_PRESENT)
    summary["notes"] = found.notes
    if not found.game.fixed:
        summary["fixed_payoffs"] = False
    if found.tested:
        replies = found.tested.best_responses
        summary["tested"] = _resident(found.tested.resident) | {"best_responses": replies}
    if found.symmetric:
        summary["symmetric_nash"] = _mixes(found.symmetric.corners)
        summary["nash_pieces"] = list(map(_mixes, found.symmetric.pieces))
        summary["ess"] = _mixes(found.ess or ())
    if found.symmetric and found.equilibria:
        summary["equilibria"] = [
            _resident(each) | {"isolated": isolated}
            for each, isolated in zip(found.equilibria, found.symmetric.is_isolated, strict=True)
        ]
        summary["piece_middles"] = list(map(_resident, found.piece_middles))
    if found.nash:
        summary |= _nash(found.nash)
    if found.role_nash:
        summary |= _role_nash(found.role_nash)
    if found.minimax:
        summary["value"] = exact_text(found.minimax.value)
        summary["minimax"] = _mixes([found.minimax.row, found.minimax.column])
    if found.dominance:
        summary |= _dominance(found.dominance)
    if found.rests:
        summary |= _rests(found.rests, [_point(point) for point in found.rests.points])
    if found.basins:
        summary |= _basins(found.basins)
    if found.of_trait:
        summary["singular_points"] = found.singular_points
    if found.own:
        summary |= _own_rests(found.own, found.game)
    return summary


def _names(game: PopulationGame) -> Entries:
    names: Entries = {"strategies": list(game.labels if len(game.roles) > 2 else game.roles[0])}
    if len(game.roles) == 2:
        names["column_strategies"] = list(game.roles[1])
    if game.role_names:
        names["roles"] = dict(zip(game.role_names, map(list, game.roles), strict=True))
    return names


def _number(number: Fraction | float) -> str | float:
    """A number that is only known numerically stays a float, unless JSON has none for it."""
    if isinstance(number, float):
        return number if math.isfinite(number) else str(number)
    return exact_text(number) if number else "0"


def _mixes(mixes: Iterable[Mix]) -> list[list[str | float]]:
    return [list(map(_number, mix)) for mix in mixes]


def _region(region: Region) -> list[list[list[str | float]]]:
    return list(map(_mixes, region))


def _resident(resident: Resident) -> Entries:
    verdict, mutant = resident.stability
    return {
        "mix": exact_texts(resident.mix),
        "payoff": exact_text(resident.payoff),
        "stability": verdict,
        "mutant": exact_texts(mutant) if mutant else None,
    }


def _nash(nash: Nash) -> Entries:
    wide = [part for part in nash.components if len(part.members) > 1]
    continua = [_region(piece) for component in wide for piece in component.pieces]
    return {
        "nash": list(map(_mixes, nash.extreme)),
        "nash_payoffs": list(map(exact_texts, nash.payoffs)),
        "nash_complete": True,
        "nash_continua": continua,
        "nash_conditions": [""] * len(continua),
        "nash_components": [
            {"equilibria": component.members, "pieces": list(map(_region, component.pieces))}
            for component in nash.components
        ],
    }


def _role_nash(nash: RoleNash) -> Entries:
    return {
        "nash": [_mixes(each.state) for each in nash.equilibria],
        "nash_payoffs": [list(map(_number, each.payoffs)) for each in nash.equilibria],
        "nash_complete": nash.complete,
        "nash_continua": [_region(continuum.parts) for continuum in nash.continua],
        "nash_conditions": [continuum.conditions for continuum in nash.continua],
    }


def _dominance(sides: dict[str, Dominance]) -> Entries:
    def dominated(side: Dominance) -> list[Entries]:
        return [
            {"strategy": side.strategies[strategy], "by": exact_texts(by), "strictly": strictly}
            for strategy, by, strictly in side.dominated
        ]

    return {
        "best_responses": {player: side.best_responses for player, side in sides.items()},
        "dominated": {player: dominated(side) for player, side in sides.items()},
        "survivors": {player: side.survivors for player, side in sides.items()},
    }


def _rests(rests: RestSet, points: list[Entries]) -> Entries:
    return {
        "rest_points": points,
        "rest_points_complete": rests.complete,
        "rest_continua": [_region(continuum.parts) for continuum in rests.continua],
        "rest_conditions": [continuum.conditions for continuum in rests.continua],
    }


def _point(point: RestPoint) -> Entries:
    return {
        "state": _mixes(point.state),
        "kind": point.kind,
        "eigenvalues": [[value.real, value.imag] for value in point.eigenvalues],
        "proof": point.proof,
    }


def _own_rests(own: OwnRests, game: PopulationGame) -> Entries:
    if own.rests:
        points = [_own_point(point, own.variables) for point in own.rests.points]
        if own.of_numbers:
            for entry, point in zip(points, own.rests.points, strict=True):
                entry |= _numbers(point.state, game)
        summary = _rests(own.rests, points)
    else:
        summary = dict.fromkeys(_rests(RestSet(points=[], continua=[]), points=[]))
    if not own.alone:
        return {f"rule_{key}": value for key, value in summary.items()}
    summary["own_rest_points"] = True
    if own.of_numbers:
        summary["changes_numbers"] = True
    if own.rests and own.variables:
        summary["variables"] = list(own.variables)
    return summary


def _own_point(point: RestPoint, variables: Sequence[str]) -> Entries:
    """Its place is in floats, as a rule's often has to be. `exact` has what is known exactly."""
    values = dict(zip(variables, point.environment, strict=True))
    entry = _point(point)
    entry["exact"] = {
        "state": entry["state"],
        "environment": {name: _number(value) for name, value in values.items()},
    }
    entry["state"] = [list(map(float, mix)) for mix in point.state]
    if values:
        entry["environment"] = {name: float(value) for name, value in values.items()}
    return entry


def _numbers(state: State, game: PopulationGame) -> Entries:
    """An extinct population has no shares."""
    numbers: dict[str, float] = {}
    shares: dict[str, float] = {}
    for strategies, own in zip(game.numbers, state, strict=True):
        labels = [game.labels[k] for k in strategies]
        numbers |= dict(zip(labels, map(float, own), strict=True))
        shares |= dict(zip(labels, map(float, shares_of(own)), strict=False))
    return {"numbers": numbers, "living": sum(numbers.values()), "shares": shares}


def _basins(basins: Basins) -> Entries:
    return {
        "basins": [{"end": _region(end)} | _share(share) for end, share in basins.reached],
        "unsettled": _share(basins.unsettled),
        "starts": basins.starts,
    }


def _share(share: Share) -> Entries:
    return {"share": share.share, "interval": [share.low, share.high]}
