"""One asynchronous event by brute force: every seating, reviser and model, in exact fractions."""

import math
from collections import Counter, defaultdict
from fractions import Fraction
from itertools import combinations, permutations, product

import numpy as np

from popsim.core.numbers import exact


def scenario_of(game, size, population=(), **revision):
    game = game if isinstance(game, dict) else {"payoffs": game}
    population = {"size": size, **dict(population)}
    return {"game": game, "population": population, "revision": revision, "run": {"seed": 1}}


class Agents:
    def __init__(self, scenario, strategies):
        self.scenario, self.revision, self.strategy = scenario, scenario.revision, strategies
        self.everyone = range(len(strategies))
        self.side = scenario.population_of[list(strategies)]
        self.seats = scenario.game.seats
        self.columns = list(map(tuple, scenario.game.coplayers.tolist()))

    def peers(self, agent):
        if self.scenario.network:
            return [(agent + step) % len(self.everyone) for step in (-1, 1)]
        return [k for k in self.everyone if k != agent and self.side[k] == self.side[agent]]

    def opponents(self, agent):
        across = [k for k in self.everyone if self.side[k] != self.side[agent]]
        return across or self.peers(agent) + [agent] * self.revision.self_play

    def coplayer_sets(self, agent):
        if self.side.any():
            return list(product(*(side for side in self.sides(self.everyone) if agent not in side)))
        return list(combinations(self.opponents(agent), self.seats))

    def sides(self, agents):
        return [[k for k in agents if self.side[k] == side] for side in range(self.side.max() + 1)]

    def fitness(self, agent, games, playing=None):
        playing = self.strategy[agent] if playing is None else playing
        met = [sorted(playing if k == agent else self.strategy[k] for k in each) for each in games]
        row = self.scenario.game.table[playing]
        total = sum(exact(row[self.columns.index(tuple(each))]) for each in met)
        summed = self.revision.fitness == "total" and not self.revision.per_game
        return total if summed else total / len(games)

    def rounds(self, watched):
        """The chance of each way in which the watched agents can come by their games."""
        if self.revision.fitness == "pairing":
            layouts = [self.seated(order) for order in permutations(self.everyone)]
        elif self.revision.fitness == "sampled":
            draws = self.revision.opponents
            layouts = [{k: list(product(self.coplayer_sets(k), repeat=draws)) for k in watched}]
        else:
            layouts = [{k: [tuple(self.coplayer_sets(k))] for k in watched}]
        chances = defaultdict(float)
        for layout in layouts:
            ways = list(product(*(layout[k] for k in watched)))
            for way in ways:
                chances[way] += 1 / len(layouts) / len(ways)
        return chances.items()

    def seated(self, order):
        if self.side.any():
            groups = zip(*self.sides(order), strict=False)
        else:
            groups = zip(*[iter(order)] * (self.seats + 1), strict=False)
        games = {k: [(tuple(sorted({*group} - {k})),)] for group in groups for k in group}
        return {k: games.get(k) or [(each,) for each in self.coplayer_sets(k)] for k in order}

    def formula(self, agent, first, second):
        lowest, highest = self.scenario.process().fitness_ranges()[self.side[agent]]
        known = {**vars(self.revision), "lowest": lowest, "highest": highest}
        rule = self.revision.rule
        return rule.function(first, second, **{name: known[name] for name in rule.arguments})

    def certain(self, agent):
        return self.fitness(agent, self.coplayer_sets(agent))

    def parents(self, competitors):
        s, linear = self.revision.selection, self.revision.fitness_map == "linear"
        fitness = map(self.certain, competitors)
        weights = [1 - s + s * f if linear else math.exp(s * f) for f in fitness]
        return zip(competitors, np.array(weights, float) / float(sum(weights)), strict=True)

    def choices(self, agent):
        """Pairs of a new strategy and its chance, for a reviser."""
        family, peers, own = self.revision.rule.family, self.peers(agent), self.strategy[agent]
        if family == "reproduction":
            parents = self.parents(peers + [agent] * self.revision.rule.own_offspring)
            yield from ((self.strategy[parent], chance) for parent, chance in parents)
        elif family == "pairwise":
            for model in peers:
                for (mine, theirs), chance in self.rounds([agent, model]):
                    fitness = self.fitness(agent, mine), self.fitness(model, theirs)
                    yield self.strategy[model], chance * self.formula(agent, *fitness) / len(peers)
        elif family == "fittest":
            views = list(product(peers, repeat=self.revision.candidates))
            for view in [peers] if self.scenario.network else views:
                for games, chance in self.rounds([agent, *view]):
                    mine, *theirs = map(self.fitness, [agent, *view], games)
                    best = [k for k, f in zip(view, theirs, strict=True) if mine < f == max(theirs)]
                    share = chance if self.scenario.network else chance / len(views)
                    yield from ((self.strategy[k], share / len(best)) for k in best)
        else:
            options = np.flatnonzero(self.scenario.population_of == self.side[agent]).tolist()
            for (games,), chance in self.rounds([agent]):
                payoffs = {k: self.fitness(agent, games, k) for k in options}
                weights = (self.tried if family == "trial" else self.chosen)(agent, own, payoffs)
                yield from ((k, chance * weight) for k, weight in weights.items())

    def tried(self, agent, own, payoffs):
        standard, crowd = payoffs[own], [agent, *self.peers(agent)]
        if self.revision.rule.against_mean:
            standard = sum(map(self.certain, crowd)) / Fraction(len(crowd))
        return {k: self.formula(agent, standard, f) / len(payoffs) for k, f in payoffs.items()}

    def chosen(self, agent, own, payoffs):
        best = max(payoffs.values())
        tied = [k for k, payoff in payoffs.items() if payoff == best]
        kept = {"random": tied, "first": tied[:1], "keep": [own] if own in tied else tied[:1]}
        allowed = [k for k in payoffs if k not in tied or k in kept[self.revision.ties]]
        weights = {k: self.formula(agent, best, payoffs[k]) for k in allowed}
        return {k: weight / sum(weights.values()) for k, weight in weights.items()}

    def event(self):
        """The chance that the next event gives an agent a strategy, by agent and strategy."""
        chances = Counter()
        if self.scenario.network and self.revision.rule.parent_first:
            for parent, chance in self.parents(list(self.everyone)):
                for agent in self.peers(parent):
                    chances[agent, self.strategy[parent]] += chance / 2
            return chances
        alphas = self.scenario.process().alphas
        for agent in self.everyone:
            for new, chance in self.choices(agent):
                taken = alphas[self.side[agent]] / max(alphas)
                chances[agent, new] += taken * chance / len(self.everyone)
        return chances
