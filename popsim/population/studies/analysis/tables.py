"""An analysis as tables for reading. The summary keeps the unrounded values."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from popsim.population.studies.analysis.dynamics import Basins, shares_of
from popsim.population.studies.analysis.equilibria import Dominance, Nash, Resident, Tested
from popsim.population.studies.analysis.findings import Findings
from popsim.population.studies.analysis.traits import SingularTrait
from popsim.results.result import Result, Table
from popsim.theory.equilibria.integers import Mix
from popsim.theory.equilibria.rest_points import Continuum, Region, RestPoint, RestSet, State
from popsim.theory.equilibria.roles import RoleNash
from popsim.theory.equilibria.stability import Stability
from popsim.theory.equilibria.symmetric import SymmetricNash
from popsim.theory.equilibria.text import mix_text, numbers_text, readable, value_text

Rows = Iterator[list[str | float]]

_MOST_STABLE_FIRST = ("strict", "ESS", "neutrally stable", "invadable")
_ATTRACTORS_FIRST = ("attractor", "center", "undecided", "saddle", "repeller")
_IN_WORDS = {"strict": "strict, so an ESS", "neutrally stable": "neutrally stable only"}
_MEANINGS = {
    "stable": "the trait moves here and stays",
    "branching": "the trait moves here, and can then split in two",
    "garden-of-eden": "no nearby mutant invades, but the trait moves away",
    "repeller": "the trait moves away, and nearby mutants invade",
    "degenerate": "second derivatives do not decide its kind",
}


class ReportedTable(Table):
    """A table that the report shows under a heading."""

    def __init__(self, about: str, *, heading: str, columns: Sequence[str]) -> None:
        super().__init__(f"{about}\n\nColumns: {', '.join(f'`{name}`' for name in columns)}.")
        self.heading, self.columns = heading, list(columns)


class AnalysisTables(Result):
    """The tables that an analysis can have, in the order of its report."""

    singular_points = ReportedTable(
        "Where selection on one inherited trait has no gradient.",
        heading="Singular points",
        columns=["trait", "kind", "meaning"],
    )
    tested = ReportedTable(
        "The verdict on the `strategy` that was named.",
        heading="Tested strategy",
        columns=["strategy", "payoff", "stability", "mutant that shows it", "best responses"],
    )
    equilibria = ReportedTable(
        "The symmetric Nash equilibria of a symmetric game, most stable first.",
        heading="Symmetric Nash equilibria",
        columns=["state", "payoff", "stability", "mutant that shows it"],
    )
    continua = ReportedTable(
        "The convex pieces of symmetric equilibria that are more than a point.",
        heading="Continua of symmetric equilibria",
        columns=["states", "stability inside", "mutant at the middle"],
    )
    nash = ReportedTable(
        "The Nash equilibria when the players can differ: the isolated ones, and the corners of "
        "continua. Roles that have names head their columns. With three or more, `kind` stands in "
        "place of `component`.",
        heading="Extreme Nash equilibria",
        columns=["component", "row", "column", "payoffs"],
    )
    nash_continua = ReportedTable(
        "The convex pieces of each component that is more than a point. With three or more roles, "
        "a continuum can be curved, and there is no `component`.",
        heading="Continua of Nash equilibria",
        columns=["component", "row | column"],
    )
    best_responses = ReportedTable(
        "The best responses to each pure strategy.",
        heading="Best responses",
        columns=["player", "against", "best"],
    )
    dominated = ReportedTable(
        'The strategies that a pure or mixed strategy dominates, "strictly" or "weakly".',
        heading="Dominated strategies",
        columns=["player", "strategy", "how", "by"],
    )
    rest_points = ReportedTable(
        "The isolated rest points of the replicator equation, attractors first, with eigenvalues "
        "for `alpha * beta = 1`. Where payoffs change or there is an environment, they are those "
        "of the scenario's mean dynamic, on its own clock. If agents are born or die, a state "
        "has their numbers, and the columns `living` and `shares` are added.",
        heading="Rest points of the replicator equation, with alpha * beta = 1",
        columns=["state", "kind", "eigenvalues", "remark"],
    )
    rest_continua = ReportedTable(
        "The continua of rest points, by their corners.",
        heading="Continua of rest points",
        columns=["states"],
    )
    basins = ReportedTable(
        "The share of uniformly drawn starts that reach each attractor.",
        heading="Basins",
        columns=["end", "share", "95% from", "95% to"],
    )
    rule_rest_points = ReportedTable(
        "The rest points of the scenario's own rule, if it does not follow the replicator.",
        heading="Rest points of this scenario's own mean dynamic",
        columns=["state", "kind", "eigenvalues"],
    )
    rule_rest_continua = ReportedTable(
        "The continua of such rest points.",
        heading="Continua of its rest points",
        columns=["states"],
    )
    trajectory = Table("The agents' runs, as from `popsim.run`. Only with `agents=True`.")
    environment = Table("The runs' environment, as from `popsim.run`. Only with `agents=True`.")


TABLES = {
    name: table for name, table in vars(AnalysisTables).items() if isinstance(table, ReportedTable)
}


def rows_by_table(found: Findings) -> dict[str, Callable[[], Rows]]:
    """For each of the `TABLES` that these findings have, how to make its rows."""
    own = found.own
    names = _Names(found.game.roles)
    own_names = _Names(found.game.roles, own.variables, own.of_numbers) if own else names
    tables: dict[str, Callable[[], Rows]] = {}
    if found.singular_points is not None:
        tables["singular_points"] = partial(_singular_points, found.singular_points)
    if found.tested:
        tables["tested"] = partial(_tested, names, found.tested)
    if found.symmetric and found.equilibria:
        tables["equilibria"] = partial(_equilibria, names, found.symmetric, found.equilibria)
        tables["continua"] = partial(_continua, names, found.symmetric, found.piece_middles)
    if found.nash:
        tables["nash"] = partial(_nash, names, found.nash)
        tables["nash_continua"] = partial(_nash_continua, names, found.nash)
    if found.role_nash:
        tables["nash"] = partial(_role_nash, names, found.role_nash)
        tables["nash_continua"] = partial(_listed_continua, names, found.role_nash.continua)
    if found.dominance:
        tables["best_responses"] = partial(_best_responses, found.dominance)
        tables["dominated"] = partial(_dominated, found.dominance)
    rests, ess = found.rests, found.ess
    if own and own.alone:
        rests, ess = own.rests, None
    if rests:
        tables["rest_points"] = partial(_rest_points, own_names, rests, ess)
        tables["rest_continua"] = partial(_listed_continua, own_names, rests.continua)
    if found.basins:
        tables["basins"] = partial(_basins, names, found.basins)
    if own and own.rests and not own.alone:
        tables["rule_rest_points"] = partial(_rule_rest_points, names, own.rests)
        tables["rule_rest_continua"] = partial(_listed_continua, names, own.rests.continua)
    return tables


def columns_of(table: str, found: Findings) -> list[str]:
    """Those that the table declares, but with the names of the game's own roles."""
    roles, two = found.game.naming.roles, not found.role_nash
    if table == "nash":
        first, last = "component" if two else "kind", "payoffs"
        return [first, *(f"{r} (role)" if r in (first, last) else r for r in roles), last]
    if table == "nash_continua":
        return ["component", " | ".join(roles)] if two else [" | ".join(roles)]
    if table == "rest_points" and found.own and found.own.of_numbers:
        return ["state", "kind", "eigenvalues", "living", "shares", "remark"]
    return TABLES[table].columns


class _Names(NamedTuple):
    """Puts states into words."""

    roles: Sequence[Sequence[str]]
    variables: Sequence[str] = ()
    of_numbers: bool = False  # whether states hold numbers of agents, and not shares

    def mix(self, mix: Mix, player: int = 0) -> str:
        """Where one population plays the game, both players have its strategies."""
        text = numbers_text if self.of_numbers else mix_text
        return text(mix, self.roles[player % len(self.roles)])

    def state(self, parts: State) -> str:
        """A mix for each population, and last the values of any variables."""
        mixes = " | ".join(self.mix(parts[player], player) for player in range(len(self.roles)))
        return "; ".join([mixes, *map(value_text, self.variables, parts[-1])])

    def region(self, region: Region) -> str:
        """A point, or the corners of a continuum, for each player."""
        return " | ".join(
            _span_text([self.mix(corner, player) for corner in corners])
            for player, corners in enumerate(region)
        )

    def stability(self, stability: Stability) -> list[str]:
        verdict, mutant = stability
        return [_IN_WORDS.get(verdict, verdict), self.mix(mutant) if mutant else ""]


def _span_text(corners: list[str]) -> str:
    if len(corners) > 2:
        return f"any blend of ({'), ('.join(corners)})"
    return f"from {corners[0]} to {corners[1]}" if len(corners) == 2 else corners[0]


def _singular_points(points: list[SingularTrait]) -> Rows:
    for point in points:
        yield [float(f"{point['trait']:.7g}"), point["kind"], _MEANINGS[point["kind"]]]


def _tested(names: _Names, tested: Tested) -> Rows:
    mix, payoff, stability = tested.resident
    replies = ", ".join(tested.best_responses)
    yield [names.mix(mix), readable(payoff), *names.stability(stability), replies]


def _equilibria(names: _Names, nash: SymmetricNash, equilibria: list[Resident]) -> Rows:
    corners = list(zip(equilibria, nash.is_isolated, strict=True))
    corners.sort(key=lambda corner: _MOST_STABLE_FIRST.index(corner[0].stability.verdict))
    for (mix, payoff, stability), isolated in corners:
        state = names.mix(mix) if isolated else f"{names.mix(mix)} (a corner)"
        yield [state, readable(payoff), *names.stability(stability)]


def _continua(names: _Names, nash: SymmetricNash, middles: list[Resident]) -> Rows:
    for piece, middle in zip(nash.pieces, middles, strict=True):
        yield [names.region((piece,)), *names.stability(middle.stability)]


def _nash(names: _Names, nash: Nash) -> Rows:
    for number, component in enumerate(nash.components, 1):
        for k in component.members:
            row, column = nash.extreme[k]
            payoffs = ", ".join(map(readable, nash.payoffs[k]))
            yield [number, names.mix(row), names.mix(column, player=1), payoffs]


def _nash_continua(names: _Names, nash: Nash) -> Rows:
    for number, component in enumerate(nash.components, 1):
        if len(component.members) > 1:
            for piece in component.pieces:
                yield [number, names.region(piece)]


def _role_nash(names: _Names, nash: RoleNash) -> Rows:
    for state, payoffs, kind in nash.equilibria:
        yield [kind, *map(mix_text, state, names.roles), ", ".join(map(readable, payoffs))]


def _best_responses(dominance: dict[str, Dominance]) -> Rows:
    for player, side in dominance.items():
        for other, best in side.best_responses.items():
            yield [player, other, ", ".join(best)]


def _dominated(dominance: dict[str, Dominance]) -> Rows:
    for player, side in dominance.items():
        for strategy, by, strictly in side.dominated:
            how = "strictly" if strictly else "weakly"
            yield [player, side.strategies[strategy], how, mix_text(by, side.strategies)]


def _rest_points(names: _Names, rests: RestSet, ess: list[Mix] | None) -> Rows:
    for point in _attractors_first(rests):
        remark = point.proof
        if point.kind == "undecided" and any(value.real > 0 for value in point.eigenvalues):
            remark = "unstable"
        if point.kind == "attractor" and ess is not None and point.state[0] not in ess:
            remark = "attracts, but is no ESS"
        totals = _living_and_shares(names, point.state) if names.of_numbers else []
        yield [*_point_row(names, point), *totals, remark]


def _living_and_shares(names: _Names, numbers: State) -> list[str]:
    mixes = zip(map(shares_of, numbers), names.roles, strict=True)
    shown = [mix_text(mix, own) for mix, own in mixes if mix and len(own) > 1]
    return [f"{float(sum(map(sum, numbers))):.6g}", " | ".join(shown)]


def _rule_rest_points(names: _Names, rests: RestSet) -> Rows:
    for point in _attractors_first(rests):
        yield [*_point_row(names, point)]


def _attractors_first(rests: RestSet) -> list[RestPoint]:
    return sorted(rests.points, key=lambda point: _ATTRACTORS_FIRST.index(point.kind))


def _point_row(names: _Names, point: RestPoint) -> list[str]:
    eigenvalues = []
    for value in point.eigenvalues:
        if value.imag == 0:
            eigenvalues.append(f"{value.real:.4g}")
        elif value.imag > 0:  # it stands for its conjugate too
            eigenvalues.append(f"{value.real:.4g} +/- {value.imag:.4g}i".removeprefix("0 "))
    return [names.state((*point.state, point.environment)), point.kind, ", ".join(eigenvalues)]


def _listed_continua(names: _Names, continua: list[Continuum]) -> Rows:
    for continuum in continua:
        parts = continuum.parts
        if continuum.conditions:
            first, last = names.state(continuum.states[0]), names.state(continuum.states[-1])
            yield [f"through ({first}) and ({last}): {continuum.conditions}"]
        elif names.variables:
            corners = [", ".join(map(value_text, names.variables, each)) for each in parts[-1]]
            yield [f"{names.region(parts[:-1])}; {_span_text(corners)}"]
        else:
            yield [names.region(parts)]


def _basins(names: _Names, basins: Basins) -> Rows:
    for end, share in sorted(basins.reached, key=lambda basin: -basin[1].share):
        yield [names.region(end), *share]
    if basins.unsettled.share and basins.reached:
        yield ["(not settled)", *basins.unsettled]
