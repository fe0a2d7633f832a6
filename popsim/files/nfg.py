"""Gambit's format for games in strategic form."""

import re
from collections import Counter
from fractions import Fraction
from typing import TypeAlias

from popsim.core.errors import ScenarioError
from popsim.games.matrix import MOST_STRATEGIES, Game

_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"|[{}]|[^\s,{}"]+|"', re.DOTALL)
_NUMBER = re.compile(
    r"[-+]?(\d{1,200}/0*[1-9]\d{0,200}|(\d{1,200}\.?\d{0,200}|\.\d{1,200})([eE][-+]?\d{1,3})?)"
)
_Item: TypeAlias = "str | list[_Item]"  # a token, or what stands between braces
_DEEPEST = 2  # a list of lists, such as the players' strategies


def read_nfg(text: str) -> tuple[list[list[str]], list[list[list[Fraction]]]]:
    """Both players' strategies, and both payoff matrices."""
    items = _nested(text)
    players, sizes = items[4:6] if len(items) >= 6 else ("", "")
    if items[:2] != ["NFG", "1"] or not isinstance(players, list) or not isinstance(sizes, list):
        raise ScenarioError(
            "this is no Gambit game. It should begin with NFG 1 R, a title and the players."
        )
    body = items[6:]
    if len(players) != 2 or len(sizes) != 2:
        raise ScenarioError(f"the game has {len(players)} players, and popsim reads games of two.")
    rows, columns = names = [_strategies(entry) for entry in sizes]
    if body and isinstance(body[0], str) and body[0].startswith('"'):
        del body[0]  # a comment

    if body and isinstance(body[0], list):
        outcomes = [[Fraction(0)] * 2, *map(_outcome, body[0])]
        cells = [outcomes[_whole(index, 0, len(outcomes) - 1, "outcome")] for index in body[1:]]
        payoffs = [payoff for cell in cells for payoff in cell]
    else:
        payoffs = list(map(_number, body))
    if len(payoffs) != 2 * len(rows) * len(columns):
        raise ScenarioError(
            f"there are {len(payoffs)} payoffs, but {len(rows)} by {len(columns)} strategies "
            f"need {2 * len(rows) * len(columns)}. Export the game again."
        )
    # The first player's strategy changes fastest.
    return names, [
        [payoffs[2 * i + player :: 2 * len(rows)] for i in range(len(rows))] for player in (0, 1)
    ]


def nfg_text(game: Game, title: str) -> str:
    game = game.with_two_roles()
    own, other = game.exact_matrix, game.swapped().exact_matrix
    lists = (" ".join(map(_quoted, names)) for names in (game.strategies, game.column_strategies))
    payoffs = (
        " ".join(f"{own[i][j]} {theirs}" for i, theirs in enumerate(row))
        for j, row in enumerate(other)
    )
    heading = f'NFG 1 R {_quoted(title)} {{ "Row" "Column" }}'
    strategies = "{ " + " ".join(f"{{ {names} }}" for names in lists) + " }"
    comment = '""'
    return "\n".join([heading, strategies, comment, "", *payoffs, ""])


def _quoted(text: str) -> str:
    return '"' + re.sub(r'["\\]', r"\\\g<0>", text) + '"'


def _nested(text: str) -> list[_Item]:
    open_lists: list[list[_Item]] = [[]]
    for token in map(re.Match.group, _TOKEN.finditer(text)):
        if token == "{" and len(open_lists) <= _DEEPEST:
            inner: list[_Item] = []
            open_lists[-1].append(inner)
            open_lists.append(inner)
        elif token == "}" and len(open_lists) > 1:
            open_lists.pop()
        elif token in ("{", "}", '"'):
            raise ScenarioError(f"there is a stray {token} in it. Export the game again.")
        else:
            open_lists[-1].append(token)
    if len(open_lists) > 1:
        raise ScenarioError("a { is never closed. Export the game again.")
    return open_lists[0]


def _strategies(entry: _Item) -> list[str]:
    """From a count or from labels. Gambit lets labels be empty or repeat, so those get numbers."""
    if not isinstance(entry, list):
        entry = ['""'] * _whole(entry, 1, MOST_STRATEGIES, "number of strategies")
    _whole(str(len(entry)), 1, MOST_STRATEGIES, "number of strategies")
    labels = [
        re.sub(r'\\(["\\])', r"\1", str(label).removeprefix('"').removesuffix('"'))
        for label in entry
    ]
    labels = [label if label.strip() else str(k) for k, label in enumerate(labels, 1)]
    while max((uses := Counter(labels)).values()) > 1:
        labels = [f"{name} ({k})" if uses[name] > 1 else name for k, name in enumerate(labels, 1)]
    return labels


def _outcome(entry: _Item) -> list[Fraction]:
    if not isinstance(entry, list) or len(entry) != 3:
        raise ScenarioError(f"the outcome {str(entry)[:60]} needs a name and two payoffs.")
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
