"""The names under which a scenario speaks of each population, in the order of the game's roles."""

from collections.abc import Collection
from typing import NamedTuple

from popsim.games.population_game import PopulationGame

POPULATIONS = ("population", "column_population")  # the sections of a matrix's row and column
OF_ROLES = "populations"  # holds a section for each role that differs from the rest


class Role(NamedTuple):
    label: str  # in tables and figures
    path: tuple[str, ...]  # of the section with its size and start
    prefix: str = ""  # of its keys in events and summaries

    @property
    def section(self) -> str:
        return ".".join(self.path)

    @property
    def invaders(self) -> str:
        return f"{self.prefix}invaders"

    def plain(self, strategy: str, strategies: Collection[str]) -> str:
        """One of its `strategies`, which may have been written with the role, as "Join (Firm)"."""
        short = str(strategy).removesuffix(f" ({self.label})")
        return strategy if strategy in strategies or short not in strategies else short


ROLES = (Role("row", POPULATIONS[:1]), Role("column", POPULATIONS[1:], prefix="column_"))


def roles_of(game: PopulationGame) -> tuple[Role, ...]:
    if game.role_names:
        return tuple(Role(name, (OF_ROLES, name)) for name in game.role_names)
    return ROLES[: len(game.roles)]


def split_at_population(path: tuple[str, ...]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The path of the population's section, which is empty if it is in none, and the rest."""
    length = 0
    if path[0] in POPULATIONS:
        length = 1
    elif path[0] == OF_ROLES:
        length = 2
    return path[:length], path[length:]


def as_for_one_population(dotted: str) -> list[str]:
    """A key's parts in lower case, with `population` in place of any role's section."""
    path = tuple(dotted.lower().split("."))
    section, rest = split_at_population(path)
    return ["population", *rest] if section else list(path)
