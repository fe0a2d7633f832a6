"""What a formula's tree tells without being evaluated: its derivative, its kinks and its jumps."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import NamedTuple

from popsim.core.formulas.syntax import Apply, Constant, Tree, leaves

COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")


def number(value: int | Fraction) -> Constant:
    return Constant(Fraction(value))


def apply(operator: str, *operands: Tree) -> Apply:
    return Apply(operator, operands)


ZERO, ONE = number(0), number(1)


def substituted(tree: Tree, value_of: Callable[[Tree], Tree]) -> Tree:
    """The tree with `value_of(name)` in place of each name."""
    if isinstance(tree, Apply):
        return Apply(tree.operator, tuple(substituted(each, value_of) for each in tree.operands))
    return tree if isinstance(tree, Constant) else value_of(tree)


def operations(tree: Tree) -> Iterator[Apply]:
    if isinstance(tree, Apply):
        yield tree
        for operand in tree.operands:
            yield from operations(operand)


def is_linear(tree: Tree, is_variable: Callable[[Tree], bool]) -> bool:
    """Whether it is a constant plus multiples of these names, whatever values the others have."""
    if not isinstance(tree, Apply):
        return True
    operator, operands = tree
    varying = [k for k, each in enumerate(operands) if any(map(is_variable, _names_in(each)))]
    fits = {
        **dict.fromkeys(("+", "-", "negative"), True),
        "*": len(varying) == 1,
        "/": 1 not in varying,
        "if": 0 not in varying,
    }
    if varying and not fits.get(operator):
        return False
    return all(is_linear(operands[k], is_variable) for k in varying)


def _names_in(tree: Tree) -> Iterator[Tree]:
    return (leaf for leaf in leaves(tree) if not isinstance(leaf, Constant))


class Switch(NamedTuple):
    """A place where a formula changes from one smooth piece to another."""

    argument: Tree  # it switches where this is 0
    jumps: bool  # whether its value can jump there. Otherwise only its slope does
    repeats: bool = False  # whether it also switches at every other whole number


def switches(tree: Tree) -> Iterator[Switch]:
    for operator, operands in operations(tree):
        if operator in COMPARISONS:
            yield Switch(apply("-", *operands), jumps=True)
        elif operator == "floor":
            yield Switch(operands[0], jumps=True, repeats=True)
        elif operator == "%":
            yield Switch(apply("/", *operands), jumps=True, repeats=True)
        elif operator == "abs":
            yield Switch(operands[0], jumps=False)
        elif operator in ("min", "max"):
            for k in range(1, len(operands)):
                leader = apply(operator, *operands[:k]) if k > 1 else operands[0]
                yield Switch(apply("-", operands[k], leader), jumps=False)
        elif operator in ("if", "not", "and", "or"):
            tested = operands[:1] if operator in ("if", "not") else operands[:-1]
            yield from (Switch(each, jumps=True) for each in tested if not _is_condition(each))


def _is_condition(tree: Tree) -> bool:
    """Whether it is 0 or 1, and so changes only at switches of its own."""
    if not isinstance(tree, Apply):
        return False
    if tree.operator in ("and", "or"):
        return all(map(_is_condition, tree.operands))
    return tree.operator in (*COMPARISONS, "not")


def derivative(tree: Tree, of_name: Callable[[Tree], Tree]) -> Tree:
    """By the chain rule, from the derivative of each name. It holds between the switches."""
    if isinstance(tree, Constant):
        return ZERO
    if not isinstance(tree, Apply):
        return of_name(tree)
    operator, operands = tree
    if operator in (*COMPARISONS, "not", "floor"):
        return ZERO
    slopes = [derivative(operand, of_name) for operand in operands]
    if all(slope is ZERO for slope in slopes):
        return ZERO
    if operator in ("if", "and", "or", "min", "max"):
        return _of_the_chosen(tree, slopes)
    if len(operands) == 1:
        return _times(_outer_derivative(tree), slopes[0])
    (a, b), (da, db) = operands, slopes
    match operator:
        case "+":
            return _plus(da, db)
        case "-":
            return _minus(da, db)
        case "*":
            return _plus(_times(da, b), _times(a, db))
        case "/":
            return apply("/", _minus(da, _times(tree, db)), b)
        case "%":
            return _minus(da, _times(apply("floor", apply("/", a, b)), db))
    by_base = _times(_times(b, apply("**", a, _minus(b, ONE))), da)
    return _plus(by_base, _times(_times(tree, apply("log", a)), db))


def _outer_derivative(function: Apply) -> Tree:
    (inner,) = function.operands
    return {
        "negative": number(-1),
        "abs": apply("if", apply("<", inner, ZERO), number(-1), ONE),
        "exp": function,
        "log": apply("/", ONE, inner),
        "sqrt": apply("/", number(Fraction(1, 2)), function),
        "sin": apply("cos", inner),
        "cos": apply("negative", apply("sin", inner)),
    }[function.operator]


def _of_the_chosen(choice: Apply, slopes: list[Tree]) -> Tree:
    """An operator that picks one of its operands has the derivative of that one."""
    operator, operands = choice
    if operator == "if":
        return apply("if", operands[0], slopes[1], slopes[2])
    slope = slopes[-1]
    for k in reversed(range(len(operands) - 1)):
        later = apply(operator, *operands[k + 1 :]) if k + 2 < len(operands) else operands[-1]
        is_chosen = {
            "and": apply("not", operands[k]),
            "or": operands[k],
            "min": apply("<=", operands[k], later),
            "max": apply(">=", operands[k], later),
        }[operator]
        slope = apply("if", is_chosen, slopes[k], slope)
    return slope


def _plus(a: Tree, b: Tree) -> Tree:
    if a is ZERO or b is ZERO:
        return b if a is ZERO else a
    return apply("+", a, b)


def _minus(a: Tree, b: Tree) -> Tree:
    return a if b is ZERO else apply("-", a, b)


def _times(a: Tree, b: Tree) -> Tree:
    if a is ZERO or b is ZERO:
        return ZERO
    if a is ONE or b is ONE:
        return b if a is ONE else a
    return apply("*", a, b)
