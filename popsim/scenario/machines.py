"""The fixed strategies of a repeated game, from their keys. Each sees the game as the row does."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import product
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from pydantic import Field

from popsim.core.compiled import Booleans
from popsim.core.errors import ScenarioError, index_of, suggest
from popsim.core.numbers import exact, read_number
from popsim.games.arrays import is_list
from popsim.games.machines import Machine, always
from popsim.games.matrix import Game
from popsim.scenario.mixes import read_mix
from popsim.scenario.schema import AnyCase, Listed, Probability, Section, Whole, check_keys, key

_Rounds = Annotated[Whole, Field(ge=0, le=100_000)]
_MOST_STRATEGIES_LISTED = 1_000


class PlayerKeys(Section):
    """What every learner and fixed strategy takes."""

    learner: Any = key(
        None, "Learner", "How the player picks its actions: a name, or in Python a class."
    )
    errors: Probability = key(
        0.0, "Errors", "The chance to play a uniformly drawn other action. All see what was played."
    )


class Fixed(PlayerKeys):
    """The keys of a fixed strategy. `key` is where the user wrote them."""

    def intended(self, stage: Game, key: str) -> Machine:
        raise NotImplementedError

    def machine(self, stage: Game, key: str) -> Machine:
        return replace(self.intended(stage, key), errors=exact(self.errors))


class Stationary(Fixed):
    """Draws its action from the same mix in every round."""

    mix: object = key(None, "Mix", "An action, or chances such as [0.3, 0.7]. Default: uniform.")

    def intended(self, stage: Game, key: str) -> Machine:
        count = len(stage.strategies)
        if self.mix is None:
            return Machine.stationary([Fraction(1, count)] * count)
        return Machine.stationary(read_mix(self.mix, stage.strategies, f"{key}.mix"))


class Scripted(Fixed):
    """Follows a script, whatever the opponent does."""

    actions: Annotated[list[object], Field(min_length=1), Listed] = key(
        ..., "Actions", "The script, as a list."
    )
    repeat: bool = key(
        True, "Repeat", "Whether the script starts again, or stays with its last action."
    )

    def intended(self, stage: Game, key: str) -> Machine:
        names = stage.strategies
        pure = {
            name: always(index_of(name, names, f"{key}.actions"), len(names))
            for name in dict.fromkeys(map(str, self.actions))
        }
        following = np.arange(1, len(self.actions) + 1)
        following[-1] = 0 if self.repeat else len(self.actions) - 1
        return Machine([pure[str(name)] for name in self.actions], following.reshape(-1, 1, 1))


class LastBestResponse(Fixed):
    """Opens with its first action, then plays the first best response to the last round."""

    def intended(self, stage: Game, key: str) -> Machine:
        count = len(stage.strategies)
        replies = stage.matrix.argmax(axis=0).reshape(1, 1, -1)
        return Machine([always(action, count) for action in range(count)], replies)


class _Moves(NamedTuple):
    """The two pure mixes, and the defections by state, own action and the other's action."""

    cooperate: Sequence[Fraction | int]
    defect: Sequence[Fraction | int]
    own_defects: Booleans
    other_defects: Booleans


class Reciprocal(Fixed):
    cooperate: str | None = key(
        None,
        "Cooperate",
        "The action that cooperates; any other counts as a defection. Default: the first.",
    )
    defect: str | None = key(None, "Defect", "The action that defects. Default: the second.")

    def _moves(self, stage: Game, key: str) -> _Moves:
        names, others = stage.strategies, stage.column_strategies
        if len(names) < 2:
            raise ScenarioError(f"{key}: this strategy needs two actions. Use 'stationary'.")
        self.cooperate = self.cooperate or next(name for name in names if name != self.defect)
        self.defect = self.defect or next(name for name in names if name != self.cooperate)
        good = index_of(self.cooperate, names, f"{key}.cooperate")
        bad = index_of(self.defect, names, f"{key}.defect")
        if good == bad:
            raise ScenarioError(f"{key}: cooperate and defect are the same action. Change one.")
        theirs = others.index(self.cooperate) if self.cooperate in others else good % len(others)
        return _Moves(
            cooperate=always(good, len(names)),
            defect=always(bad, len(names)),
            own_defects=(np.arange(len(names)) != good).reshape(1, -1, 1),
            other_defects=(np.arange(len(others)) != theirs).reshape(1, 1, -1),
        )


class TitForTat(Reciprocal):
    """Cooperates, then does what the opponent did in the last round."""

    def intended(self, stage: Game, key: str) -> Machine:
        good, bad, _, other = self._moves(stage, key)
        return Machine([good, bad], other.astype(np.int64))


class WinStayLoseShift(Reciprocal):
    """Cooperates first, and then whenever both did the same in the last round."""

    def intended(self, stage: Game, key: str) -> Machine:
        good, bad, own, other = self._moves(stage, key)
        return Machine([good, bad], (own != other).astype(np.int64))


class MemoryOne(Reciprocal):
    """Cooperates with a chance that depends on the last round."""

    chances: Annotated[list[object], Field(min_length=4, max_length=4), Listed] = key(
        ...,
        "Chances",
        "The chances to cooperate after CC, CD, DC and DD, with its own action first.",
    )
    opening: object = key(1, "Opening", "The chance to cooperate first.")

    def intended(self, stage: Game, key: str) -> Machine:
        good, bad, own, other = self._moves(stage, key)
        chances = [exact(read_number(p, f"{key}.chances")) for p in (self.opening, *self.chances)]
        if not all(0 <= p <= 1 for p in chances):
            raise ScenarioError(f"{key}: keep opening and chances between 0 and 1.")
        mixes = [[p * c + (1 - p) * d for c, d in zip(good, bad, strict=True)] for p in chances]
        # State 0 opens, and states 1 to 4 follow CC, CD, DC and DD.
        return Machine(mixes, np.where(own, 3, 1) + np.where(other, 1, 0))


class GrimTrigger(Reciprocal):
    """Cooperates until a defection, and then never again."""

    trigger: Annotated[Literal["either", "opponent"], AnyCase] = key(
        "either", "Trigger", "Whose defection sets it off."
    )

    def _triggers(
        self, stage: Game, key: str
    ) -> tuple[Sequence[Fraction | int], Sequence[Fraction | int], Booleans]:
        good, bad, own, other = self._moves(stage, key)
        return good, bad, own | other if self.trigger == "either" else other

    def intended(self, stage: Game, key: str) -> Machine:
        good, bad, provoked = self._triggers(stage, key)
        return Machine([good, bad], np.where(provoked, 1, np.arange(2).reshape(2, 1, 1)))


class LimitedPunishment(GrimTrigger):
    """Answers a defection with `length` defections, and then cooperates again."""

    length: _Rounds = key(1, "Length", "The rounds of punishment.")

    def intended(self, stage: Game, key: str) -> Machine:
        good, bad, provoked = self._triggers(stage, key)
        left = np.arange(self.length + 1).reshape(-1, 1, 1)
        following = np.where(left, left - 1, np.where(provoked, self.length, 0))
        return Machine([good] + [bad] * self.length, following)


class KalaiLehrer(GrimTrigger):
    """Plays grim trigger for `until` rounds, and then always defects."""

    until: _Rounds = key(..., "Until", "The rounds after which it always defects.")

    def intended(self, stage: Game, key: str) -> Machine:
        good, bad, provoked = self._triggers(stage, key)
        later = np.minimum(np.arange(1, self.until + 2), self.until).reshape(-1, 1, 1)
        return Machine([good] * self.until + [bad], np.where(provoked, self.until, later))


class _StateKeys(Section):
    play: object
    next: dict[str, str] | str = Field(default_factory=dict)


class Automaton(Fixed):
    """Any strategy with finitely many states. It starts in the first."""

    states: Annotated[dict[str, object], Field(min_length=1)] = key(
        ...,
        "States",
        "By name, what each state plays and which comes next, such as "
        '`{ calm = { play = "C", next = { D = "cross" } }, '
        'cross = { play = "D", next = "calm" } }`.',
    )

    def intended(self, stage: Game, key: str) -> Machine:
        others, mixes = stage.column_strategies, []
        following = np.empty((len(self.states), 1, len(others)), np.int64)
        for state, (name, typed) in enumerate(self.states.items()):
            place = f"{key}.states.{name}"
            keys = check_keys(_StateKeys, typed, place)
            mixes.append(read_mix(keys.play, stage.strategies, f"{place}.play"))
            following[state] = state
            moves = dict.fromkeys(others, keys.next) if isinstance(keys.next, str) else keys.next
            for action, target in moves.items():
                column = index_of(action, others, f"{place}.next")
                following[state, 0, column] = index_of(target, self.states, place, "state")
        return Machine(mixes, following)


FIXED: dict[str, type[Fixed]] = {
    "stationary": Stationary,
    "sequence": Scripted,
    "best-response": LastBestResponse,
    "tit-for-tat": TitForTat,
    "win-stay-lose-shift": WinStayLoseShift,
    "memory-one": MemoryOne,
    "grim-trigger": GrimTrigger,
    "limited-punishment": LimitedPunishment,
    "kalai-lehrer": KalaiLehrer,
    "automaton": Automaton,
}


class Entry(NamedTuple):
    name: str
    keys: dict[str, Any]


def _name_of(learner: object) -> str:
    if isinstance(learner, str):
        return learner
    return getattr(learner, "__name__", type(learner).__name__)


def read_entries(typed: object, stage: Game, key: str) -> list[Entry]:
    """A list of players: learners' names, actions to play always, or tables of keys.

    A list under `length` or `until` stands for one entry with each of its values.
    """
    if not isinstance(typed, list | tuple) or not typed:
        raise ScenarioError(f"{key}: write a list, such as ['tit-for-tat', 'grim-trigger'].")
    entries = []
    for item in typed:
        keys = dict(item) if isinstance(item, Mapping) else {"learner": item}
        learner = keys.get("learner")
        name = keys.pop("name", None) or _name_of(learner)
        if isinstance(learner, str) and learner in stage.strategies:
            keys |= {"learner": "stationary", "mix": learner}
        varied = [k for k in ("length", "until") if is_list(keys.get(k))]
        for values in product(*(keys[k] for k in varied)):
            label = " ".join(map(str, (name, *values)))
            entries.append(Entry(label, keys | dict(zip(varied, values, strict=True))))
            if len(entries) > _MOST_STRATEGIES_LISTED:
                raise ScenarioError(f"{key}: list at most {_MOST_STRATEGIES_LISTED:,}.")
    names = [entry.name for entry in entries]
    if len(set(names)) < len(names) or not names:
        raise ScenarioError(f"{key}: list at least one, and give each a `name` of its own.")
    return entries


def read_machine(keys: Mapping[str, object], stage: Game, key: str) -> Machine:
    name = str(keys.get("learner", "")).strip().lower()
    if name not in FIXED:
        remedy = suggest(name, [*FIXED, *stage.strategies])
        raise ScenarioError(f"{key}: {name!r} is neither a fixed strategy nor an action. {remedy}")
    return check_keys(FIXED[name], keys, key).machine(stage, key)
