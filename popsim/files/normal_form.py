"""A game of any number of roles as a file gives it, and how its names match a scenario's."""

import re
from collections.abc import Mapping, Sequence
from itertools import product
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from popsim.core.errors import ScenarioError
from popsim.files.values import plain


class NormalForm(NamedTuple):
    roles: list[str] | None  # None if the file does not name them
    strategies: list[list[str]]  # by role
    payoffs: NDArray[np.object_]  # has an axis for each role's strategy, and one for who is paid

    @property
    def matrices(self) -> list[list[list[object]]]:
        """Of two players."""
        return [matrix.tolist() for matrix in np.moveaxis(self.payoffs, -1, 0)]

    @property
    def pays_all(self) -> bool:
        """Two players of a symmetric or zero-sum game need only the first one's payoffs."""
        return self.payoffs.shape[-1] == len(self.strategies)

    @property
    def role_names(self) -> list[str]:
        return self.roles or [f"Player {k}" for k in range(1, len(self.strategies) + 1)]

    def rows(self) -> list[list[object]]:
        """A row for each profile: the strategies, and then the payoffs."""
        payoffs = self.payoffs.reshape(-1, self.payoffs.shape[-1]).tolist()
        profiles = product(*self.strategies)
        return [[*profile, *paid] for profile, paid in zip(profiles, payoffs, strict=True)]

    def ordered_as(self, wanted: object) -> Self:
        """With the names of `game.roles`, in its order."""
        if not isinstance(wanted, Mapping):
            raise ScenarioError("write game.roles as a table of each role's strategies.")
        if not self.pays_all:
            raise ScenarioError(
                "it has one player's payoffs. Add the other's, or remove game.roles."
            )
        names = list(map(str, wanted))
        seats = list(range(len(self.strategies)))
        if self.roles and len(names) == len(seats):
            seats = order_of(self.roles, names) or _seats_by_words(self.roles, names)
        if len(seats) != len(names):
            raise ScenarioError(
                f"its roles are {', '.join(self.role_names)}. Make game.roles match, or remove it."
            )
        orders = [
            wanted_order(self.strategies[seat], strategies, f"roles.{name}")
            for seat, (name, strategies) in zip(seats, wanted.items(), strict=True)
        ]
        payoffs = self.payoffs.transpose(*seats, -1)[np.ix_(*orders, seats)]
        return type(self)(names, [list(map(str, each)) for each in wanted.values()], payoffs)


def order_of(found: Sequence[str], wanted: Sequence[object]) -> list[int] | None:
    """Where each wanted name is found, if the names are the same but for order and letter case."""
    for same in (str, lambda name: str(name).casefold()):
        position = {same(name): k for k, name in enumerate(found)}
        if len(position) == len(found) and sorted(position) == sorted(map(same, wanted)):
            return [position[same(name)] for name in wanted]
    return None


def wanted_order(found: Sequence[str], wanted: object, key: str) -> list[int]:
    order = order_of(found, wanted) if isinstance(wanted, list | tuple) else None
    if order is None:
        raise ScenarioError(
            f"its labels are {', '.join(found)}. Make game.{key} match, or remove it."
        )
    return order


def roles_named_by(headings: Sequence[str], roles: Sequence[str]) -> list[int | None]:
    """For each heading, such as "Firm's payoff", "u_F" or "u2", the role that it names, if any."""
    # What all of them say, such as "payoff" or "player", tells no role from another.
    role_words = _own_words(roles)
    one_letter_first = len({heading[:1] for heading in headings}) == 1  # as in "UF" and "UR"
    found = []
    for words, heading in zip(_own_words(headings), headings, strict=True):
        short = words | _words(heading[1:]) if one_letter_first and len(words) == 1 else words
        fits = [
            (
                len(words & own) and len(words & own) / len(words | own),
                any(_stem(name) in word for name in own for word in words if _is_long(name)),
                any(word.startswith(part) for word in own for part in short if part.isalpha()),
                str(number) in words,
            )
            for number, own in enumerate(role_words, 1)
        ]
        best = max(fits)
        found.append(fits.index(best) if fits.count(best) == 1 else None)
    return found


def _seats_by_words(headings: Sequence[str], roles: Sequence[str]) -> list[int]:
    """Each role's heading. Empty unless every heading has all the words of one role."""
    named = roles_named_by(headings, roles)
    if set(named) != set(range(len(roles))):
        return []
    seats = [named.index(number) for number in range(len(roles))]
    pairs = zip(roles, seats, strict=True)
    return seats if all(_words(role) <= _words(headings[seat]) for role, seat in pairs) else []


def _is_long(word: str) -> bool:
    """Whether it is unlikely to lie within another word by chance. Two Chinese signs are."""
    return word.isalpha() and len(word.encode()) > 3


def _stem(word: str) -> str:
    """Without a last letter, which a plural or another case may change."""
    return word[:-1] if len(word) > 4 else word


def _words(name: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]+|\d+", plain(name).replace("'s ", " ").casefold()))


def _own_words(names: Sequence[str]) -> list[set[str]]:
    words = list(map(_words, names))
    shared = set.intersection(*words)
    return [each - shared for each in words]
