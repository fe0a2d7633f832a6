"""The controls of a game of roles: its payoffs, by strategy or by profile."""

from popsim.app.panel.entries import read_scalar
from popsim.app.panel.form import Form
from popsim.games.population_game import PopulationGame
from popsim.scenario.paths import Data, at, is_matrix, list_at, table_at

PAYOFFS, TABLE = ("game", "payoffs"), ("game", "table")


def roles_in(data: Data) -> dict[str, list[str]]:
    """Each role's strategies, as typed. Empty unless the game names its roles."""
    place = "game", "roles"
    return {role: list(map(str, list_at(data, (*place, role)))) for role in table_at(data, place)}


def names_in(game: PopulationGame, typed: Data) -> list[str]:
    """Each strategy's key in a table for all roles: its label, or as it was typed."""
    both = zip(game.labels, game.naming.with_roles, strict=True)
    return [with_role if with_role in typed else label for label, with_role in both]


def add_payoffs_of_roles(form: Form, colors: list[str]) -> None:
    roles, payoffs, table = roles_in(form.data), at(form.data, PAYOFFS), at(form.data, TABLE)
    form.labels["game.roles"] = "Roles"
    if is_matrix(table) and len(table[0]) == 2 * len(roles):
        rows = [{"label": ", ".join(map(str, row[: len(roles)]))} for row in table]
        columns = [{"label": role} for role in roles]
        form.grid(TABLE, "Payoffs", rows, columns, first=len(roles), joiner="for")
    elif isinstance(payoffs, dict) and not any(isinstance(each, list) for each in payoffs.values()):
        game = PopulationGame(tuple(map(tuple, roles.values())), role_names=tuple(roles))
        keys = names_in(game, payoffs)
        for role, strategies in zip(roles, game.numbers, strict=True):
            form.row(label=role, heading=True)
            for k in strategies:
                field = form.entry((*PAYOFFS, keys[k]), f"{game.labels[k]} earns", read=read_scalar)
                form.row(label=f"{game.strategies[k]} earns", color=at(colors, (k,)), field=field)
    else:
        form.row(label="Payoffs", field=form.entry(PAYOFFS if table is None else TABLE, "Payoffs"))
    upload = {"key": "game.table", "label": "Upload a table of profiles", "verb": "upload"}
    form.row(buttons=[upload], note="Roles and strategies are named in the text.")
