"""The equilibria of the game as edited, in the tables of `popsim analyze`."""

from popsim.population.scenario import PopulationScenario
from popsim.population.studies.analysis.dynamics import Sampling, describe_rule
from popsim.population.studies.analysis.summary import summarize
from popsim.population.studies.analysis.tables import TABLES
from popsim.population.studies.analysis.traits import describe_traits, singular_rows
from popsim.theory.equilibria.limits import TooLargeError
from popsim.theory.equilibria.text import ess_text

_MOST_STRATEGIES = 8  # of one player; beyond it, an edit could take seconds
_MOST_ROWS = 32
_IF_MIXED = "These hold for a mixed population. On a network, agents can end elsewhere."
# By table: the heading of its first column, and the columns that are shown.
_SHOWN = {
    "equilibria": ("Symmetric Nash", slice(0, 3)),
    "continua": ("Continuum of equilibria", slice(0, 2)),
    "nash": ("Nash: row", slice(1, 4)),
    "nash_continua": ("Continuum of equilibria", slice(1, 2)),
    "rest_points": ("Replicator's rest point", slice(0, 2)),
}


def describe_equilibria(scenario: PopulationScenario, phase: int) -> dict[str, object]:
    game = scenario.phases[phase].game
    try:
        if max(map(len, game.roles)) > _MOST_STRATEGIES:
            raise TooLargeError(f"The app solves up to {_MOST_STRATEGIES} strategies.")
        if not game.fixed:
            return _of_formulas(scenario, phase)
        summary = summarize(game, None, Sampling(0, 0))
    except TooLargeError as error:
        return {"notes": [f"{error} Try 'popsim analyze'."]}
    tables, notes = [], summary["notes"]
    for name, (heading, shown) in _SHOWN.items():
        table = TABLES[name]
        if summary.get(table.needs) is None or ("nash" in name and "equilibria" in summary):
            continue
        if rows := [row[shown] for row in table.rows(summary)]:
            columns = [heading, *table.columns[shown][1:]]
            tables.append({"columns": columns, "rows": rows[:_MOST_ROWS]})
        if len(rows) > _MOST_ROWS:
            notes.append(f"{heading}: 'popsim analyze' lists all {len(rows):,}.")
    if scenario.network:
        notes.append(_IF_MIXED)
    if scenario.committed:
        notes.append("These are of the game alone, without the committed agents.")
    headline = "" if summary["ess"] is None else ess_text(summary["ess"], summary["strategies"])
    return {"headline": headline, "tables": tables, "notes": notes}


def _of_formulas(scenario: PopulationScenario, phase: int) -> dict[str, object]:
    """No fixed table holds the payoffs: the singular points of a trait, or else the rest points."""
    notes: list[str] = []
    summary = summarize(scenario.game, None, None)
    if traits := describe_traits(scenario, notes):
        columns = ["Singular trait", "Kind", "Meaning"]
        rows = list(singular_rows(traits)) if traits["singular_points"] else []
    else:
        summary |= describe_rule(scenario, notes)
        found = TABLES["rest_points"].rows(summary) if summary["rest_points"] else ()
        columns, rows = ["Rest point", "kind"], [row[:2] for row in found][:_MOST_ROWS]
        if summary["rest_continua"]:
            rows += [[*row, "continuum"] for row in TABLES["rest_continua"].rows(summary)]
        if summary["rest_points_complete"] is False:
            notes.append("These were found numerically. The list is not proved complete.")
    if phase:
        notes.append("This is the game at the start, before any event.")
    if rows and scenario.network:
        notes.append(_IF_MIXED)
    return {"tables": [{"columns": columns, "rows": rows}] if rows else [], "notes": notes}
