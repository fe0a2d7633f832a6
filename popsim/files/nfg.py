"""Gambit's format for games in strategic form."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import islice
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from popsim.core.errors import ScenarioError
from popsim.core.numbers import exact
from popsim.files.normal_form import NormalForm
from popsim.games.matrix import MOST_STRATEGIES
from popsim.games.profiles import limit_profiles

_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"|[{}]|[^\s,{}"]+|"', re.DOTALL)
_NUMBER = re.compile(
    r"[-+]?(\d{1,200}/0*[1-9]\d{0,200}|(\d{1,200}\.?\d{0,200}|\.\d{1,200})([eE][-+]?\d{1,3})?)"
)
_Item: TypeAlias = "str | list[_Item]"  # a token, or what stands between braces
_DEEPEST = 2  # a list of lists, such as the players' strategies


def read_nfg(text: str) -> NormalForm:
    items = _items(text)  # one by one, so that a game that is too large is refused at its start
    start = list(islice(items, 6))
    players, sizes = start[4:] if len(start) == 6 else ("", "")
    if start[:2] != ["NFG", "1"] or not isinstance(players, list) or not isinstance(sizes, list):
        raise ScenarioError(
            "this is no Gambit game. It should begin with NFG 1 R, a title and the players."
        )
    count = len(players)
    if len(sizes) != count:
        raise ScenarioError(
            f"it names {count} players, but the strategies of {len(sizes)}. Export the game again."
        )
    if count < 2:
        raise ScenarioError("it has fewer than two players. Use a game of two or more.")
    shape = list(map(_size, sizes))
    if count > 2:
        limit_profiles(shape, "its players")
    strategies = [
        _distinct(entry if isinstance(entry, list) else ['""'] * size)
        for entry, size in zip(sizes, shape, strict=True)
    ]
    body = list(items)
    if body and isinstance(body[0], str) and body[0].startswith('"'):
        del body[0]  # a comment

    if body and isinstance(body[0], list):
        outcomes = [[Fraction(0)] * count, *(_outcome(entry, count) for entry in body[0])]
        cells = [outcomes[_whole(index, 0, len(outcomes) - 1, "outcome")] for index in body[1:]]
        payoffs = [payoff for cell in cells for payoff in cell]
    else:
        payoffs = list(map(_number, body))
    if len(payoffs) != count * math.prod(shape):
        raise ScenarioError(
            f"there are {len(payoffs)} payoffs, but {' by '.join(map(str, shape))} strategies "
            f"need {count * math.prod(shape)}. Export the game again."
        )
    array = np.fromiter(payoffs, dtype=object).reshape(*reversed(shape), count)
    roles = _distinct(players, "Player ") if set(map(str, players)) != {'""'} else None
    return NormalForm(roles, strategies, _roles_reversed(array))


def nfg_text(game: NormalForm, title: str) -> str:
    def listed(names: Iterable[str]) -> str:
        return "{ " + " ".join(names) + " }"

    heading = f"NFG 1 R {_quoted(title)} {listed(map(_quoted, game.role_names))}"
    strategies = listed(listed(map(_quoted, names)) for names in game.strategies)
    lines = _roles_reversed(game.payoffs).reshape(
        -1, len(game.strategies[0]) * len(game.strategies)
    )
    payoffs = (" ".join(str(exact(payoff)) for payoff in line) for line in lines)
    comment = '""'
    return "\n".join([heading, strategies, comment, "", *payoffs, ""])


def _roles_reversed(payoffs: NDArray[np.object_]) -> NDArray[np.object_]:
    """In Gambit's order, the first player's strategy changes fastest."""
    return payoffs.transpose(*reversed(range(payoffs.ndim - 1)), -1)


def _quoted(text: str) -> str:
    return '"' + re.sub(r'["\\]', r"\\\g<0>", text) + '"'


def _items(text: str) -> Iterator[_Item]:
    open_lists: list[list[_Item]] = []
    for token in map(re.Match.group, _TOKEN.finditer(text)):
        if token == "{" and len(open_lists) < _DEEPEST:
            open_lists.append([])
            continue
        if token in ("{", '"') or (token == "}" and not open_lists):
            raise ScenarioError(f"there is a stray {token} in it. Export the game again.")
        item = open_lists.pop() if token == "}" else token
        if open_lists:
            open_lists[-1].append(item)
        else:
            yield item
    if open_lists:
        raise ScenarioError("a { is never closed. Export the game again.")


def _size(entry: _Item) -> int:
    """How many strategies a player has, from their count or their labels."""
    count = str(len(entry)) if isinstance(entry, list) else entry
    return _whole(count, 1, MOST_STRATEGIES, "number of strategies")


def _distinct(quoted: list[_Item], unnamed: str = "") -> list[str]:
    """Gambit lets labels be empty or repeat, so those get numbers."""
    labels = [
        re.sub(r'\\(["\\])', r"\1", str(label).removeprefix('"').removesuffix('"'))
        for label in quoted
    ]
    labels = [label if label.strip() else f"{unnamed}{k}" for k, label in enumerate(labels, 1)]
    while max((uses := Counter(labels)).values()) > 1:
        labels = [f"{name} ({k})" if uses[name] > 1 else name for k, name in enumerate(labels, 1)]
    return labels


def _outcome(entry: _Item, players: int) -> list[Fraction]:
    if not isinstance(entry, list) or len(entry) != 1 + players:
        raise ScenarioError(f"the outcome {str(entry)[:60]} needs a name and {players} payoffs.")
    return list(map(_number, entry[1:]))


def _number(token: _Item) -> Fraction:
    if not isinstance(token, str) or not _NUMBER.fullmatch(token):
        raise ScenarioError(f"{str(token)[:40]} is no payoff. Write a number, such as 2.5 or 5/2.")
    return Fraction(token)


def _whole(token: _Item, least: int, most: int, meaning: str) -> int:
    text = str(token)
    if not re.fullmatch(r"[0-9]{1,9}", text) or not least <= int(text) <= most:
        raise ScenarioError(f"{text[:40]} is no valid {meaning}. Use {least} to {most:,}.")
    return int(text)
