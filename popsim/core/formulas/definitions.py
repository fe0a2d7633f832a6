"""Named formulas. A name under [define] means its formula, wherever it is used."""

from collections.abc import Collection, Iterator, Mapping
from graphlib import CycleError, TopologicalSorter

from popsim.core.errors import ScenarioError
from popsim.core.formulas.syntax import DEEPEST, Apply, Name, Text, Tree, leaves, parse

MOST_LEAVES = 5_000  # names and numbers in one formula, once every definition is written out


def in_order(typed: Mapping[str, object], keys: Mapping[str, str]) -> list[str]:
    """The names of formulas that may use each other, each after those that it uses."""
    needs = {name: names_in(typed[name], keys[name]) & typed.keys() for name in typed}
    try:
        return list(TopologicalSorter(needs).static_order())
    except CycleError as error:
        circle = list(reversed(error.args[1]))
        section = keys[circle[0]].removesuffix(f".{circle[0]}")
        raise ScenarioError(
            f"{section}: {' needs '.join(circle)}. Give one of them a number."
        ) from None


def names_in(typed: object, key: str = "", definitions: Mapping[str, object] = {}) -> set[str]:
    """The names that a value reads, such as `cost` or `share.C`, also through `definitions`."""
    found: set[str] = set()
    waiting = [(typed, key)]
    while waiting:
        new = {str(leaf) for leaf in _leaves_of(*waiting.pop()) if isinstance(leaf, Name)} - found
        found |= new
        waiting += [(definitions[name], f"define.{name}") for name in new & definitions.keys()]
    return found


def is_constant(typed: object, key: str, numbers: Collection[str]) -> bool:
    """Whether a value reads nothing but these named numbers."""
    if any(isinstance(leaf, Text) for leaf in _leaves_of(typed, key)):
        return False
    return all(name in numbers for name in names_in(typed, key))


def limit_sizes(definitions: Mapping[str, object]) -> None:
    """A few names that each use the last one twice would stand for an endless formula."""
    sizes: dict[str, tuple[int, int]] = {}

    def size_of(tree: Tree) -> tuple[int, int]:
        """Its leaves and its depth."""
        if not isinstance(tree, Apply):
            return sizes.get(str(tree), (1, 1)) if isinstance(tree, Name) else (1, 1)
        counts, depths = zip(*map(size_of, tree.operands), strict=True)
        return sum(counts), max(depths) + 1

    keys = {name: f"define.{name}" for name in definitions}
    for name in in_order(definitions, keys):
        count, depth = size_of(parse(str(definitions[name]), keys[name]))
        if count > MOST_LEAVES or depth > DEEPEST:
            raise ScenarioError(
                f"{keys[name]}: written out, this has more than {MOST_LEAVES:,} terms, or "
                f"{DEEPEST} operations in each other. Shorten it."
            )
        sizes[name] = count, depth + 1


def _leaves_of(typed: object, key: str) -> Iterator[object]:
    return leaves(parse(typed, key)) if isinstance(typed, str) else iter(())
