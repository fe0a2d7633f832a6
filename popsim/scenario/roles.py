"""The names under which a scenario speaks of each population, in the order of the game's roles."""

from typing import NamedTuple


class Role(NamedTuple):
    label: str  # in tables and figures
    section: str  # of its size and start
    invaders: str  # the key of an event


ROLES = (
    Role(label="row", section="population", invaders="invaders"),
    Role(label="column", section="column_population", invaders="column_invaders"),
)
POPULATIONS = tuple(role.section for role in ROLES)
