"""What the formulas of a scenario can read, and where a running model keeps each value."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from popsim.core.errors import ScenarioError, index_of, suggest
from popsim.core.formulas.calculus import substituted, switches
from popsim.core.formulas.exact import evaluate, evaluate_or_refuse
from popsim.core.formulas.syntax import Apply, Constant, Name, Text, Tree, fault, leaves, parse
from popsim.core.fractions import Number, exact
from popsim.core.numbers import read_number

# The slots are one array of everything that is not an agent's own. After these come the
# environment's variables, the shares, any numbers of agents, and last a group's counts or the
# shares nearby.
MOST_DRAWS = 8  # of each kind, in one formula
# ONE_AGENT is 1/N, or 0 in the limit.
TIME, ONE_AGENT, GROUP_SIZE, LIVING, EMPTY_NEARBY, UNIFORMS = range(6)
NORMALS = UNIFORMS + MOST_DRAWS
VARIABLES = NORMALS + MOST_DRAWS

# The kinds of names. What a formula may read is a set of these.
SHARED = frozenset({"time", "environment", "share", "number"})  # `living` is a number too
OWN = frozenset({"own.strategy", "own.degree", "own.attribute"})
OTHER = frozenset({"other.strategy", "other.degree", "other.attribute"})
FITNESS = frozenset({"own.fitness", "other.fitness"})
# With any of these, two agents of one strategy need not be alike.
PERSONAL = (OWN | OTHER | {"nearby"}) - {"own.strategy", "other.strategy"}
ROW_AND_COLUMN = ("row", "column")  # the roles of a matrix
TRAITS = ("fitness", "strategy", "degree")  # what every agent has, besides its attributes
WHOLE_NUMBERS = {"count", "own.strategy", "other.strategy", "own.degree", "other.degree"}
EMPTY = "empty"  # the name of a site without an agent

_WHERE = {
    "count": "the payoffs of a game in groups or of roles",
    "nearby": "rules, [rates] and updates",
    "random": "an attribute's start and update",
    "own.fitness": "rules, [rates] and updates",
    "other.fitness": "the rule `copy`, rates.rewire and updates",
    **dict.fromkeys(OTHER, "the payoffs of pairs, the rule `copy`, rates.rewire and updates"),
    **dict.fromkeys(OWN, "payoffs, rules, [rates] and updates"),
    **dict.fromkeys(SHARED, "payoffs, rules, rates and updates"),
}


class Read(NamedTuple):
    """A name whose value changes during a run."""

    kind: str
    source: str  # "slots"; the attributes of "own" or "other"; or one of their `TRAITS`
    position: int  # in that source. For a trait, 0 is one's own and 1 the other's
    label: str


def names_of(tree: Tree) -> tuple[Read, ...]:
    return tuple(dict.fromkeys(leaf for leaf in leaves(tree) if isinstance(leaf, Read)))


def kinds_in(tree: Tree) -> frozenset[str]:
    return frozenset(name.kind for name in names_of(tree))


@dataclass(frozen=True)
class Formula:
    """A formula that fits its scope. Its leaves are `Constant` and `Read`."""

    key: str = field(compare=False)
    text: str
    tree: Tree

    @cached_property
    def names(self) -> tuple[Read, ...]:
        return names_of(self.tree)

    @cached_property
    def reads(self) -> frozenset[str]:
        """The kinds of names in it."""
        return frozenset(name.kind for name in self.names)

    def jumps(self, held: Collection[str] = ()) -> bool:
        """Whether its value can jump as a real number changes that is not of the `held` kinds."""
        arguments = (switch.argument for switch in switches(self.tree) if switch.jumps)
        return any(kinds_in(argument) - {*WHOLE_NUMBERS, *held} for argument in arguments)

    def exactly(self, values: Mapping[tuple[str, int], int]) -> Fraction:
        """Its value, given those of its names by source and position."""
        if isinstance(self.tree, Constant) and self.tree.value is not None:
            return self.tree.value

        def value_of(name: Read) -> Fraction:
            return Fraction(values[name.source, name.position])

        def where() -> str:
            given = ", ".join(f"{name.label} = {value_of(name)}" for name in self.names)
            return f" where {given}" if given else ""

        return evaluate_or_refuse(self.tree, value_of, self.key, self.text, where)

    def given(self, values: Mapping[Read, int]) -> "Formula":
        """The same formula, with these values in place of their names."""
        if len(values) == len(self.names):
            by_place = {(name.source, name.position): value for name, value in values.items()}
            value = exact(read_number(self.exactly(by_place), self.key))
            return Formula(self.key, self.text, Constant(value, literal=False))
        known = {name: Constant(Fraction(value)) for name, value in values.items()}
        tree = substituted(self.tree, lambda name: known.get(name, name))
        return Formula(self.key, self.text, _folded(tree))


@dataclass(frozen=True)
class Scope:
    parameters: Mapping[str, Number] = field(default_factory=dict, hash=False)
    populations: tuple[tuple[str, ...], ...] = ((),)  # the strategies of each
    variables: tuple[str, ...] = ()  # of the environment
    attributes: tuple[str, ...] = ()
    # By label, such as "time" or "own.x", where one is known.
    ranges: Mapping[str, tuple[float, float]] = field(default_factory=dict, compare=False)
    mixed: bool = True
    counted: bool = False  # whether formulas can read `living` and `number`
    roles: tuple[str, ...] = ROW_AND_COLUMN  # the name of each population
    definitions: Mapping[str, object] = field(default_factory=dict, hash=False)

    @cached_property
    def strategies(self) -> tuple[str, ...]:
        return sum(self.populations, ())

    @property
    def shares(self) -> int:
        """The first slot of the shares."""
        return VARIABLES + len(self.variables)

    @property
    def numbers(self) -> int:
        """The first slot of the numbers of agents by strategy, if they are `counted`."""
        return self.shares + len(self.strategies)

    @property
    def local(self) -> int:
        """The first slot of a group's counts, or of the shares nearby."""
        return self.numbers + len(self.strategies) if self.counted else self.numbers

    @cached_property
    def with_roles(self) -> tuple[str, ...]:
        """Each strategy with its role, as in "Join (Firm)"."""
        sides = zip(self.roles, self.populations, strict=False)
        return tuple(f"{name} ({role})" for role, own in sides for name in own)

    def known_as(self, wanted: str) -> tuple[str, ...]:
        """The strategies in the form of `wanted`: with their roles, unless it is one of a kind."""
        if self.strategies.count(wanted) == 1 or len(self.populations) == 1:
            return self.strategies
        return self.with_roles

    def number_of(self, name: str, key: str) -> int:
        """That of the strategy which the user named under `key`."""
        if self.strategies.count(name) > 1:
            example = self.with_roles[self.strategies.index(name)]
            raise ScenarioError(f"{key}: several roles have {name!r}. Add one, as in {example!r}.")
        return index_of(name, self.known_as(name), key)

    def names_among(self, typed: Collection[str]) -> list[str]:
        """Each strategy's name: with its role where the user typed it so."""
        both = zip(self.strategies, self.with_roles, strict=True)
        return [with_role if with_role in typed else name for name, with_role in both]

    def new_slots(self) -> NDArray[np.float64]:
        return np.zeros(self.local + len(self.strategies))

    def read(self, typed: object, key: str, allowed: Collection[str]) -> Formula:
        """A number or formula that the user wrote under `key`, which may read these kinds."""
        if not isinstance(typed, str):
            return Formula(key, str(typed), Constant(exact(read_number(typed, key)), literal=False))
        tree = _Binder(self, typed, key, allowed, {}).bind(parse(typed, key))
        formula = Formula(key, typed, tree)
        if not formula.reads:
            value = exact(read_number(formula.exactly({}), key))
            return Formula(key, typed, Constant(value, literal=False))
        return Formula(key, typed, _folded(tree))


def _folded(tree: Tree) -> Tree:
    """Arithmetic on numbers and parameters alone is done once, and exactly."""
    if not isinstance(tree, Apply):
        return tree
    if any(isinstance(leaf, Read) for leaf in leaves(tree)):
        return Apply(tree.operator, tuple(map(_folded, tree.operands)))
    try:
        value = evaluate(tree, Fraction)
        float(value)
    except (ArithmeticError, ValueError):
        return Constant(None, literal=False)  # an error only if its branch is taken
    return Constant(value, literal=False)


class _Binder(NamedTuple):
    """Replaces each name of a formula by its value or its place."""

    scope: Scope
    text: str
    key: str
    allowed: Collection[str]
    draws: dict[tuple[Name, ...], int]  # by the definitions that lead to each, and itself
    within: tuple[Name, ...] = ()  # the uses of definitions that led to this text

    def bind(self, tree: Tree) -> Tree:
        if isinstance(tree, Apply):
            if tree.operator in ("==", "!=") and all(map(_is_strategy, tree.operands)):
                return Apply(tree.operator, self.strategies(tree.operands))
            return Apply(tree.operator, tuple(map(self.bind, tree.operands)))
        if _is_strategy(tree):
            raise self.refusal(tree, "a strategy can only be compared, as in own.strategy == 'C'.")
        return self.name(tree) if isinstance(tree, Name) else tree

    def name(self, name: Name) -> Tree:
        scope, owner = self.scope, name.owner
        if not owner:
            return self.bare(name)
        if owner == "()":
            earlier = sum(each[-1].name == name.name for each in self.draws)
            draw = self.draws.setdefault((*self.within, name), earlier)
            if draw >= MOST_DRAWS:
                raise self.refusal(name, f"use {name} at most {MOST_DRAWS} times in one formula.")
            first = UNIFORMS if name.name == "random" else NORMALS
            return self.read(name, "random", "slots", first + draw)
        if owner in ("own", "other"):
            if name.name in TRAITS:
                return self.read(name, str(name), name.name, int(owner == "other"))
            known = [*scope.attributes, *TRAITS]
            number = self.find(name, known, "attribute", "Declare it under [agents]. ")
            return self.read(name, f"{owner}.attribute", owner, number)
        first_slot = {"share": scope.shares, "number": scope.numbers}
        first_slot |= {"count": scope.local, "nearby": scope.local}
        if owner not in first_slot:
            remedy = suggest(owner, [*first_slot, "own", "other"])
            raise self.refusal(name, f"{owner!r} has no parts. {remedy}")
        if str(name) == f"nearby.{EMPTY}" and scope.counted and not scope.mixed:
            return self.read(name, "nearby", "slots", EMPTY_NEARBY)
        code = self.find(name, scope.known_as(name.name), "strategy")
        if owner == "nearby" and scope.mixed:
            return self.among_others(name, code)
        return self.read(name, owner, "slots", first_slot[owner] + code)

    def bare(self, name: Name) -> Tree:
        scope = self.scope
        if name.name == "size" and "count" in self.allowed and "size" in scope.parameters:
            raise self.refusal(name, "this is the group's size. Rename the parameter `size`.")
        if name.name in scope.parameters:
            return Constant(exact(scope.parameters[name.name]), literal=False)
        if name.name in scope.variables:
            slot = VARIABLES + scope.variables.index(name.name)
            return self.read(name, "environment", "slots", slot)
        if name.name in scope.definitions:
            return self.definition(name)
        if name.name == "time":
            return self.read(name, "time", "slots", TIME)
        if name.name == "living":
            return self.read(name, "number", "slots", LIVING)
        if name.name == "size":
            return self.read(name, "count", "slots", GROUP_SIZE)
        known = [*{**scope.parameters, **scope.definitions}, *scope.variables, "time"]
        if "count" in self.allowed:
            known.append("size")
        if scope.counted:
            known.append("living")
        owner = "count" if "count" in self.allowed else "share"
        meant = {each: f"{owner}.{each}" for each in scope.strategies}
        meant |= {each: f"own.{each}" for each in (*scope.attributes, *TRAITS)}
        remedy = f"Did you mean {meant[name.name]}?" if name.name in meant else ""
        remedy = remedy or f"{suggest(name.name, known)} Or add it to game.parameters."
        raise self.refusal(name, f"there is no parameter {name.name!r}. {remedy}")

    def definition(self, name: Name) -> Tree:
        text = str(self.scope.definitions[name.name])
        key = f"define.{name.name}"
        used = self._replace(text=text, key=f"{self.key}: {key}", within=(*self.within, name))
        return used.bind(parse(text, key))

    def strategies(self, compared: tuple[Name | Text, ...]) -> tuple[Tree, ...]:
        """Their numbers. A name that several roles share is one strategy, unless it has a role."""
        with_roles = self.scope.with_roles if len(self.scope.populations) > 1 else ()
        if not any(isinstance(leaf, Text) and leaf.text in with_roles for leaf in compared):
            return tuple(map(self.strategy, compared))
        return tuple(
            self.quoted(leaf, with_roles) if isinstance(leaf, Text) else self.name(leaf)
            for leaf in compared
        )

    def quoted(self, leaf: Text, known: Collection[str]) -> Constant:
        return Constant(Fraction(self.find(Name("", *leaf), known, "strategy")))

    def strategy(self, leaf: Name | Text) -> Tree:
        """The number of the first strategy with this name."""
        names = self.scope.strategies
        if isinstance(leaf, Text):
            return self.quoted(leaf, names)
        played = tree = self.name(leaf)
        for code, name in enumerate(names):
            if names.index(name) != code:
                plays_it = Apply("==", (played, Constant(Fraction(code))))
                tree = Apply("if", (plays_it, Constant(Fraction(names.index(name))), tree))
        return tree

    def among_others(self, name: Name, code: int) -> Tree:
        """In a mixed population, the share nearby is that among all other agents."""
        self.read(name, "nearby", "slots", 0)
        if len(self.scope.populations) > 1:
            raise self.refusal(name, "with several populations, use share in place of nearby.")
        share = Read("share", "slots", self.scope.shares + code, f"share{str(name)[6:]}")
        one = Read("share", "slots", ONE_AGENT, "1/N")
        own = Read("own.strategy", "strategy", 0, "own.strategy")
        oneself = Apply("*", (one, Apply("==", (own, Constant(Fraction(code))))))
        others = Apply("max", (Apply("-", (share, oneself)), Constant(Fraction(0))))
        rest = Apply("-", (Constant(Fraction(1)), one))
        if self.scope.counted:  # it is less only for a lone agent, whose `others` are 0
            rest = Apply("max", (rest, Constant(Fraction(1, 2))))
        return Apply("min", (Apply("/", (others, rest)), Constant(Fraction(1))))

    def find(self, name: Name, known: Collection[str], what: str, advice: str = "") -> int:
        if name.name not in known:
            remedy = advice + suggest(name.name, known)
            raise self.refusal(name, f"there is no {what} {name.name!r}. {remedy}")
        return list(known).index(name.name)

    def read(self, name: Name, kind: str, source: str, position: int) -> Read:
        if kind not in self.allowed:
            raise self.refusal(name, f"{name} has no meaning here. It is for {_WHERE[kind]}.")
        if kind == "number" and not self.scope.counted:
            raise self.refusal(name, f"{name} is for a model with [rates]. Here, use share.")
        return Read(kind, source, position, str(name))

    def refusal(self, leaf: Name | Text, problem: str) -> ScenarioError:
        return fault(self.key, self.text, leaf.place, problem)


def _is_strategy(tree: Tree) -> bool:
    named = isinstance(tree, Name) and tree.owner in ("own", "other") and tree.name == "strategy"
    return named or isinstance(tree, Text)
