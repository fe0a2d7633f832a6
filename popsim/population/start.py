"""From the keys under [population] to the agents at the start: how many of each, and where."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
import pandas as pd

from popsim.core.compiled import Floats, Integers
from popsim.core.errors import ScenarioError, index_of
from popsim.core.formulas.scope import EMPTY
from popsim.games.population_game import PopulationGame
from popsim.population.keys import ColumnPopulationKeys, PopulationScenarioKeys
from popsim.population.structures.network import DEFAULT_SIZE, Network
from popsim.scenario.roles import Role, roles_of
from popsim.scenario.schema import MOST_AGENTS

Amount = TypeVar("Amount", int, float)

ROUNDING = 1e-9  # by which typed shares may miss their sum


@dataclass(frozen=True)
class Population:
    role: Role
    strategies: tuple[str, ...]
    names: tuple[str, ...]  # of those, in summaries, which may list other roles' beside them
    counts: tuple[int, ...]
    committed: tuple[int, ...] = ()  # by strategy, among the counts; empty if nobody is

    @property
    def size(self) -> int:
        return sum(self.counts)

    @property
    def label(self) -> str:
        return self.role.label


def build_populations(
    keys: PopulationScenarioKeys,
    game: PopulationGame,
    network: Network | None,
    placement: str | Integers,
    *,
    start_needed: bool,
) -> tuple[Population, ...]:
    """One for each of the game's roles. Without `start_needed`, all play their first strategy."""
    populations: list[Population] = []
    nodes = network.size if network else None
    living = _living_at_start(keys, game, network, placement)
    fewest = 1 if keys.rates else 2
    for number, (role, strategies) in enumerate(zip(roles_of(game), game.roles, strict=True)):
        section = keys_of_role(keys, game, number)
        if not stated_size(section) and (game.role_names or populations):
            usual = keys.population.size if game.role_names else populations[0].size
            section = section.model_copy(update={"size": usual})
        if not start_needed:
            size = section.size if network else stated_size(section)
            section = ColumnPopulationKeys(
                size=size, shares={strategies[0]: 1}, committed=section.committed
            )
        if nodes and section.size and section.size != nodes:
            raise ScenarioError(
                f"{role.section}.size is {section.size:,}, but the network has {nodes:,} nodes. "
                "Remove it."
            )
        if isinstance(placement, str):
            counts = _starting_counts(section, role.section, strategies, living, fewest)
        else:
            counts = tuple(np.bincount(placement, minlength=len(strategies) + 1).tolist()[:-1])
            for key in {"shares", "counts"}.intersection(section.given()):
                if counts != _starting_counts(section, role.section, strategies, living, fewest):
                    raise ScenarioError(f"population.{key} contradicts the placement. Remove one.")
        labels = tuple(game.labels[k] for k in game.numbers[number])
        population = Population(role, strategies, labels if game.role_names else strategies, counts)
        populations.append(_with_committed(population, section, start_needed=start_needed))
    if not (network or keys.rates) and (members := game.group_size or 2) > populations[0].size:
        raise ScenarioError(f"population.size: one group needs {members} agents. Raise it.")
    if sum(population.size for population in populations) > MOST_AGENTS:
        raise ScenarioError(f"population.size: keep the populations under {MOST_AGENTS:,} in all.")
    return tuple(populations)


def _living_at_start(
    keys: PopulationScenarioKeys,
    game: PopulationGame,
    network: Network | None,
    placement: str | Integers,
) -> int | None:
    """How many of a network's sites have an agent."""
    typed = keys.population
    if "empty" in typed.given() and not (network and keys.rates):
        raise ScenarioError(
            "population.empty is for a lattice or network with [rates].",
            code="no-effect",
            remedy="Remove it, or add those.",
        )
    if not network:
        return None
    by_share = round(network.size * (1 - typed.empty))
    living = by_share
    if not isinstance(placement, str):
        living = int((placement < len(game.strategies)).sum())
    elif keys.rates and typed.counts and typed.counts.keys() == set(game.strategies):
        living = min(sum(typed.counts.values()), network.size)
    if "empty" in typed.given() and living != by_share:
        raise ScenarioError(
            f"population.empty leaves {by_share:,} agents, but {living:,} are listed. Remove it."
        )
    if not living:
        raise ScenarioError("population.empty: every site would be empty. Start with an agent.")
    return living


def keys_of_role(
    keys: PopulationScenarioKeys, game: PopulationGame, number: int
) -> ColumnPopulationKeys:
    """One role's keys: those under [populations.NAME], and its part of a shared section."""
    role = roles_of(game)[number]
    if game.role_names:
        _check_shared(keys, game)
        place = "population"
        shared = {
            key: part
            for key in ("shares", "committed", "set_shares", "set_counts")
            if (part := part_of_role(getattr(keys.population, key), game, number, f"{place}.{key}"))
        }
    else:
        place, section = role.section, getattr(keys, role.section) or ColumnPopulationKeys()
        shared = {key: getattr(section, key) for key in section.given()}
    if own := keys.populations.get(role.label):
        if both := shared.keys() & own.given():
            raise ScenarioError(
                f"{place}.{min(both)} and populations.{role.label}.{min(both)} both set it. "
                "Remove one."
            )
        for key in own.given():
            shared[key] = typed = getattr(own, key)
            if isinstance(typed, Mapping):
                names = (role.plain(name, game.roles[number]) for name in typed)
                shared[key] = dict(zip(names, typed.values(), strict=True))
    return ColumnPopulationKeys.model_construct(None, **shared)


def _check_shared(keys: PopulationScenarioKeys, game: PopulationGame) -> None:
    if keys.population.counts:
        raise ScenarioError(
            "population.counts: with roles, counts give one population's size. Put them under "
            f"that role, as in [populations.{game.role_names[0]}], or give shares."
        )
    sized = [name for name, own in keys.populations.items() if stated_size(own)]
    if keys.population.size and len(sized) == len(game.roles):
        raise ScenarioError(
            "population.size has no effect, as every role has a size of its own.",
            code="no-effect",
            remedy=f"Remove it, or set populations.{sized[0]}.size.",
        )


def part_of_role(
    typed: Mapping[str, Amount] | None, game: PopulationGame, number: int, key: str
) -> dict[str, Amount]:
    """Of a table by the strategies of all roles, the entries of this role by their plain names."""
    part = {}
    for name, amount in (typed or {}).items():
        strategy = game.naming.number_of(name, key.replace(".set_", "."))
        if strategy in game.numbers[number]:
            part[game.strategies[strategy]] = amount
    return part


def too_small(section: str) -> ScenarioError:
    """Only a mixed population with [rates] may start from one agent."""
    return ScenarioError(f"{section}.size = 1 is too small.", remedy="Use at least 2.")


def stated_size(keys: ColumnPopulationKeys) -> int | None:
    return keys.size or (sum(keys.counts.values()) if keys.counts else None)


def _starting_counts(
    keys: ColumnPopulationKeys,
    section: str,
    strategies: tuple[str, ...],
    living: int | None,
    fewest: int,
) -> tuple[int, ...]:
    """`living` is the number of agents on a network."""
    size = living or stated_size(keys) or (0 if keys.counts else DEFAULT_SIZE)
    if keys.size and size < fewest:
        raise too_small(section)
    if not fewest <= size <= MOST_AGENTS:
        raise ScenarioError(
            f"{section}.counts: use between {fewest} and {MOST_AGENTS:,} agents in all."
        )
    shares = starting_shares(keys, section, strategies, size)
    counts = round_to_agents(shares * size, size)
    for name, amount, count in zip(strategies, shares, counts, strict=True):
        if amount > 0 and count == 0:
            key = f"{section}.{'counts' if keys.counts else 'shares'}"
            needed = np.ceil(1 / max(amount, 1e-300) - 1e-9)
            raise ScenarioError(
                f"{key}: {name}'s share of {amount:.3g} rounds to no agent. Raise "
                f"{section}.size to {needed:,.10g}, or give counts."
            )
    return tuple(counts.tolist())


def starting_shares(
    keys: ColumnPopulationKeys, section: str, strategies: tuple[str, ...], size: int
) -> Floats:
    """Before they are rounded to whole agents."""
    if keys.counts is not None and keys.shares is not None:
        raise ScenarioError(f"{section}: give shares or counts, not both.")
    key, whole = (f"{section}.counts", size) if keys.counts else (f"{section}.shares", 1)
    amounts = np.full((1, len(strategies)), np.nan)
    for name, amount in (keys.counts or keys.shares or {}).items():
        amounts[0, index_of(name, strategies, key)] = amount
    return _with_overridden(completed(amounts, key, whole)[0], keys, section, strategies, size)


def completed(amounts: Floats, key: str, whole: int = 1) -> Floats:
    """Each row as shares. The strategies whose amounts are NaN divide the rest equally."""
    left_out = np.isnan(amounts)
    rest, count = whole - np.nansum(amounts, axis=1), left_out.sum(axis=1)
    rest[np.abs(rest) < ROUNDING] = 0.0
    if (wrong := (rest < 0) | ((rest > 0) & (count == 0))).any():
        hint = " Write thirds as '1/3'." if whole == 1 else ""
        total = whole - rest[wrong][0]
        raise ScenarioError(f"{key} add up to {total:.10g}. Make it {whole:,}.{hint}")
    amounts = np.where(left_out, (rest / count.clip(1))[:, None], amounts)
    return amounts / amounts.sum(axis=1, keepdims=True)


def _with_overridden(
    shares: Floats, keys: ColumnPopulationKeys, section: str, strategies: tuple[str, ...], size: int
) -> Floats:
    """The strategies that no override names keep their proportions."""
    typed = keys.set_shares | {name: count / size for name, count in keys.set_counts.items()}
    if not typed:
        return shares
    key = f"{section}.{'shares' if keys.set_shares else 'counts'}"
    named = [index_of(name, strategies, key) for name in typed]
    others = np.setdiff1d(np.arange(len(shares)), named)
    rest = round(1 - sum(typed.values()), 12)
    if rest < 0 or (rest > 0 and not len(others)):
        raise ScenarioError(
            f"{key} add up to {1 - rest:.1%} of the {size:,} agents. "
            f"Make it 100%, or set {key} whole."
        )
    weights = shares[others] if shares[others].any() else np.ones(len(others))
    shares[named] = list(typed.values())
    shares[others] = weights / (weights.sum() or 1) * rest
    return shares


def round_to_agents(ideal: Floats, size: int) -> Integers:
    """The largest remainders get the agents that rounding down leaves over."""
    counts = np.floor(ideal).astype(np.int64)
    counts[np.argsort(counts - ideal, kind="stable")[: size - counts.sum()]] += 1
    return counts


def read_placement(
    keys: PopulationScenarioKeys, network: Network | None, game: PopulationGame
) -> str | Integers:
    """Either "random", "center", or each node's strategy. An empty site has the next number."""
    if not network:
        return "random"
    key, typed = "population.placement", keys.population.placement
    known = [*game.strategies, EMPTY] if keys.rates else game.strategies
    if isinstance(typed, str) and typed.lower() in ("random", "center"):
        return typed.lower()
    if isinstance(typed, Mapping):
        typed = by_node(typed, network, key, "strategy")
    names = np.asarray(typed, dtype=object)
    if names.shape not in ((network.size,), network.grid):
        raise ScenarioError(
            f"{key}: write 'random', 'center', a table of strategies by node, or a list with a "
            f"strategy for each of the {network.size:,} agents."
        )
    positions, found = pd.factorize(np.array([*map(str, names.flat)], dtype=object))
    return np.array([index_of(str(name), known, key) for name in found])[positions]


def by_node(typed: Mapping[str, object], network: Network, key: str, what: str) -> list[object]:
    """A table by node, with "*" for the rest, as a list by agent."""
    nodes = list(map(str, network.nodes))
    if unknown := typed.keys() - {*nodes, "*"}:
        raise ScenarioError(f"{key}: the network has no node {min(unknown)!r}. Remove it.")
    if "*" not in typed and (missing := set(nodes) - typed.keys()):
        raise ScenarioError(
            f"{key} has no {what} for node {min(missing)!r}. Add it, or '*' for all the rest."
        )
    return [typed.get(node, typed.get("*")) for node in nodes]


def _with_committed(
    population: Population, keys: ColumnPopulationKeys, *, start_needed: bool
) -> Population:
    """Without `start_needed`, the committed agents are taken from the first strategy's count."""
    names, key = population.strategies, f"{population.role.section}.committed"
    committed, counts = [0] * len(names), list(population.counts)
    for name, count in keys.committed.items():
        committed[index_of(name, names, key)] = count
    if not start_needed:
        counts = [population.size - sum(committed[1:]), *committed[1:]]
    for name, count, needed in zip(names, counts, committed, strict=True):
        if count < needed:
            raise ScenarioError(
                f"{key}: {needed:,} committed agents play {name}, but only {max(count, 0):,} start "
                f"with it. They are part of its count, so raise that, or lower {key}."
            )
    held = tuple(committed) if any(committed) else ()
    return replace(population, counts=tuple(counts), committed=held)
