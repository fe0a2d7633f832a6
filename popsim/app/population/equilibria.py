"""The equilibria of the game as edited, in the tables of `popsim analyze`."""

from popsim.population.scenario import PopulationScenario
from popsim.population.studies.analysis.dynamics import NO_BASINS, own_rests
from popsim.population.studies.analysis.findings import Findings
from popsim.population.studies.analysis.tables import columns_of, rows_by_table
from popsim.population.studies.analysis.traits import adaptive_dynamics, read_by_payoffs
from popsim.theory.equilibria.limits import TooLargeError
from popsim.theory.equilibria.rests import rates_of
from popsim.theory.equilibria.text import ess_text

_MOST_STRATEGIES = 8  # of one player; beyond it, an edit could take seconds
_MOST_IN_ROLES = 8  # strategies of three or more roles together
_MOST_ROWS = 32
_IF_MIXED = "These hold for a mixed population. On a network, agents can end elsewhere."
# By table: the heading of its first column, and the columns that are shown.
_SHOWN = {
    "equilibria": ("Symmetric Nash", slice(0, 3)),
    "continua": ("Continuum of equilibria", slice(0, 2)),
    "nash": ("Nash equilibrium", slice(1, 4)),
    "nash_continua": ("Continuum of equilibria", slice(-1, None)),
    "rest_points": ("Replicator's rest point", slice(0, 2)),
    "rest_continua": ("Continuum of rest points", slice(0, 1)),
}


def describe_equilibria(scenario: PopulationScenario, phase: int) -> dict[str, object]:
    game = scenario.phases[phase].game
    try:
        if max(map(len, game.roles)) > _MOST_STRATEGIES:
            raise TooLargeError(f"The app solves up to {_MOST_STRATEGIES} strategies.")
        if len(game.roles) > 2 and len(game.strategies) > _MOST_IN_ROLES:
            raise TooLargeError(
                f"The app solves roles with up to {_MOST_IN_ROLES} strategies in all."
            )
        if not game.fixed or scenario.changes_numbers:
            return _of_formulas(scenario, phase)
        sampling = NO_BASINS._replace(rates=rates_of(scenario.process(phase)))
        found = Findings.of(game, tested=None, sampling=sampling)
    except TooLargeError as error:
        return {"notes": [f"{error} Try 'popsim analyze'."]}
    tables, notes = [], found.notes
    for name, all_rows in rows_by_table(found).items():
        if name not in _SHOWN or (name.startswith("nash") and found.equilibria):
            continue
        if name == "rest_continua" and not found.role_nash:
            continue
        heading, shown = _SHOWN[name]
        columns, rows = columns_of(name, found)[shown], [row[shown] for row in all_rows()]
        if name == "nash" and found.role_nash:  # a column for each role would not fit
            columns, rows = (
                ["", "kind"],
                [[" | ".join(map(str, r[1:-1])), r[0]] for r in all_rows()],
            )
        elif name == "nash":
            heading = f"Nash: {columns[0]}"
        if rows:
            columns = [heading, *columns[1:]]
            tables.append({"columns": columns, "rows": rows[:_MOST_ROWS]})
        if len(rows) > _MOST_ROWS:
            notes.append(f"{heading}: 'popsim analyze' lists all {len(rows):,}.")
    if scenario.network:
        notes.append(_IF_MIXED)
    if scenario.committed:
        notes.append("These are of the game alone, without the committed agents.")
    headline = "" if found.ess is None else ess_text(found.ess, game.strategies)
    return {"headline": headline, "tables": tables, "notes": notes}


def _of_formulas(scenario: PopulationScenario, phase: int) -> dict[str, object]:
    """No fixed table tells the outcome: the singular points of a trait, or else the rest points."""
    found = Findings(scenario.game)
    notes, rows = found.notes, []
    if read_by_payoffs(scenario):
        columns = ["Singular trait", "Kind", "Meaning"]
        found.singular_points = adaptive_dynamics(scenario, notes)
        if found.singular_points:
            rows = list(rows_by_table(found)["singular_points"]())
    else:
        columns = ["Rest point", "kind"]
        found.own = own_rests(scenario, notes)
        if found.own.rests and found.own.alone:
            tables = rows_by_table(found)
            rows = [row[:2] for row in tables["rest_points"]()][:_MOST_ROWS]
            rows += [[*row, "continuum"] for row in tables["rest_continua"]()]
            if not found.own.rests.complete:
                notes.append("These were found numerically. The list is not proved complete.")
    if phase:
        notes.append("This is the game at the start, before any event.")
    if rows and scenario.network:
        notes.append(_IF_MIXED)
    return {"tables": [{"columns": columns, "rows": rows}] if rows else [], "notes": notes}
