"""The exact law of a tiny population, by listing everything that can happen.

It is written from the model's definition and shares no code with the kernels.
"""

import math
from collections import Counter, defaultdict
from fractions import Fraction
from functools import cache
from itertools import combinations, permutations, product
from operator import mul
from statistics import fmean

import numpy as np

from popsim.games.compositions import compositions


def reach_of(network, size):
    if not network.own:
        return dict.fromkeys(permutations(range(size), 2), 1)
    weights = [1] * len(network.own.edges) if network.own.weights is None else network.own.weights
    reach = dict(
        zip(map(tuple, network.own.edges.tolist()), map(Fraction, map(str, weights)), strict=True)
    )
    return reach if network.own.directed else reach | {(b, a): w for (a, b), w in reach.items()}


class Enumeration:
    def __init__(self, scenario):
        self.game, self.revision = scenario.game.two_player or scenario.game, scenario.revision
        self.keys = scenario.keys.game
        own = [scenario.keys.populations.get(side.label) for side in scenario.populations]
        self.alphas = [(keys and keys.alpha) or self.revision.alpha for keys in own]
        self.dt = scenario.clock.dt
        self.agents = range(scenario.size)
        self.side = [k for k, side in enumerate(scenario.populations) for _ in range(side.size)]
        self.roles = scenario.game.numbers
        self.count = len(scenario.strategies)
        self.groups = bool(scenario.game.group_size)
        self.links = self.copied = None  # by pair: how strongly the first reaches the second
        if scenario.network:
            self.links = reach_of(scenario.network, scenario.size)
            self.copied = reach_of(scenario.imitation or scenario.network, scenario.size)
        self.one_step = cache(self.one_step)

    def revising(self, a):
        return self.alphas[self.side[a]] * self.dt

    def peers(self, a):
        if self.links is not None:
            return [b for b, reached in self.copied if reached == a]
        return [b for b in self.agents if b != a and self.side[b] == self.side[a]]

    def opponents(self, a):
        return self.peers(a) if self.links is None else [b for b, c in self.links if c == a]

    def stake(self, a, others):
        """The weight of a game."""
        return 1 if self.groups or self.links is None else self.links.get((others[0], a), 1)

    def stakes(self, a):
        return sum(self.stake(a, others) for others in self.games(a))

    def influence(self, b, a):
        return 1 if self.links is None else self.copied.get((b, a), 1)

    def choices(self, a):
        return self.roles[self.side[a]]

    def games(self, a):
        """The others in each game that the agent could play."""
        if self.groups and self.links is not None:
            hosts = [a, *self.opponents(a)]
            return [tuple(b for b in [host, *self.opponents(host)] if b != a) for host in hosts]
        if self.groups:
            return list(combinations(self.peers(a), self.game.group_size - 1))
        if len(self.roles) > 1:
            return list(product(*(side for side in self.sides(self.agents) if a not in side)))
        return [(b,) for b in self.opponents(a)] + [(a,)] * self.revision.self_play

    def sides(self, agents):
        return [[a for a in agents if self.side[a] == k] for k in range(len(self.roles))]

    def table(self, a):
        """The agent's payoffs, with an axis for each role."""
        if self.keys.roles:
            return np.array(self.keys.payoffs)[..., self.side[a]]
        if self.groups:
            return np.array(self.game.table)
        return np.array(self.game.column_payoffs if self.side[a] else self.game.payoffs)

    def earned(self, state, a, k, others):
        met = tuple(sorted(k if b == a else state[b] for b in others))
        if self.groups and self.keys.kind:
            cooperators = (k, *met).count(0)
            pot = self.keys.multiplier * cooperators * (cooperators >= (self.keys.threshold or 0))
            return Fraction(pot) / (len(met) + 1) - (k == 0)
        if self.groups:
            return self.game.table[k][compositions(self.count, len(met)).index(met)]
        if len(self.roles) > 1:
            return self.table(a).item(*map(range.index, self.roles, sorted((k, *met))))
        return self.game.payoffs[k][met[0]]

    def matchings(self):
        """Each seating with its probability: by agent, the others in its game, or None."""
        size, found = self.game.group_size if self.groups else 2, Counter()
        for order in permutations(self.agents):
            tables = [order[k : k + size] for k in range(0, len(order) - size + 1, size)]
            if len(self.roles) > 1:
                tables = list(zip(*self.sides(order), strict=False))
            others = {a: tuple(sorted(set(table) - {a})) for table in tables for a in table}
            found[tuple(others.get(a) for a in self.agents)] += 1
        return {seating: times / found.total() for seating, times in found.items()}

    def rounds(self):
        """Each way that a round can go, with its probability: by agent, the games it plays."""
        fitness = self.revision.fitness
        if fitness in ("expected", "total"):
            return [(1.0, [self.games(a) for a in self.agents])]
        rounds, draws = [], self.revision.opponents
        seatings = self.matchings() if fitness == "pairing" else {(None,) * len(self.agents): 1}
        for seating, chance in seatings.items():
            options = [
                [[seat]] if seat else list(product(self.games(a), repeat=draws)) or [[]]
                for a, seat in enumerate(seating)
            ]
            for each in product(*options):
                odds = [
                    self.stake(a, game) / self.stakes(a)
                    for a in self.agents
                    for game in each[a]
                    if not seating[a]
                ]
                rounds.append((chance * float(math.prod(odds)), each))
        return rounds

    def payoff(self, state, games, a, k):
        stakes = [1 if self.revision.by_chance else self.stake(a, others) for others in games[a]]
        earned = [self.earned(state, a, k, others) for others in games[a]]
        total = sum(map(mul, stakes, earned))
        return float(total if self.revision.fitness == "total" else total / (sum(stakes) or 1))

    def fertility(self, fitness, parents, place=None):
        selection, best = self.revision.selection, max(fitness[b] for b in parents)
        if self.revision.fitness_map == "linear":
            weights = {b: 1 - selection + selection * fitness[b] for b in parents}
        else:
            weights = {b: math.exp(selection * (fitness[b] - best)) for b in parents}
        weights = {b: weight * self.influence(b, place) for b, weight in weights.items()}
        return {b: weight / sum(weights.values()) for b, weight in weights.items()}

    def bounds(self, a):
        cells = self.table(a).ravel().tolist()
        linked = {b for link in self.copied or () for b in link}
        cells += [0 for b in linked if not self.opponents(b)]
        counts = [self.stakes(b) for b in self.agents if self.side[b] == self.side[a]]
        counts = counts if self.revision.fitness == "total" else [1]
        return min(min(cells) * k for k in counts), max(max(cells) * k for k in counts)

    def copies(self, a, b, f, g):
        rule, beta = self.revision.rule, self.revision.beta
        if rule.name == "imitation" and self.revision.fitness == "total":
            beta /= max(self.stakes(a), self.stakes(b)) or 1
        return {
            "imitation": lambda: beta * max(g - f, 0),
            "imitation-of-success": lambda: beta * (g - self.bounds(a)[0]),
            "dissatisfaction": lambda: beta * (self.bounds(a)[1] - f),
            "fermi": lambda: (1 + math.tanh(self.revision.selection * (g - f) / 2)) / 2,
            "imitate-better": lambda: float(g > f),
        }.get(rule.name, lambda: rule.function(f, g))()

    def switches(self, state, games, fitness, a):
        """Pairs of a strategy and the chance to take it. Any chance left over keeps one's own."""
        revision, rule, peers = self.revision, self.revision.rule.name, self.peers(a)
        if not peers:
            return []
        if rule in ("moran", "death-birth", "wright-fisher"):
            parents = peers if rule == "death-birth" else [*peers, a]
            return [(state[b], chance) for b, chance in self.fertility(fitness, parents, a).items()]
        if rule == "imitate-best":
            views = [peers] if self.links else list(product(peers, repeat=revision.candidates))
            fittest = ([b for b in v if fitness[b] == max(fitness[c] for c in v)] for v in views)
            return [
                (state[b], 1 / len(views) / len(tied))
                for tied in fittest
                for b in tied
                if fitness[b] > fitness[a]
            ]
        if rule not in ("smith", "bnn", "logit", "best-response"):
            looks = {
                b: self.influence(b, a) / sum(self.influence(c, a) for c in peers) for b in peers
            }
            return [(state[b], self.copies(a, b, fitness[a], fitness[b]) * looks[b]) for b in peers]
        payoffs = {k: self.payoff(state, games, a, k) for k in self.choices(a)}
        if rule in ("smith", "bnn"):
            alike = [b for b in self.agents if self.side[b] == self.side[a] and self.opponents(b)]
            mean = fmean(fitness[b] for b in alike)
            bar = fitness[a] if rule == "smith" else mean
            return [(k, revision.beta * max(p - bar, 0) / len(payoffs)) for k, p in payoffs.items()]
        best = max(payoffs.values())
        if rule == "logit":
            weights = {k: math.exp(revision.selection * (p - best)) for k, p in payoffs.items()}
            return [(k, weight / sum(weights.values())) for k, weight in weights.items()]
        tied = [k for k, payoff in payoffs.items() if payoff == best]
        if revision.ties != "random":
            tied = [state[a]] if revision.ties == "keep" and state[a] in tied else tied[:1]
        return [(k, 1 / len(tied)) for k in tied]

    def next_strategy(self, state, a, switches, revises=1.0):
        law, mutation = defaultdict(float), self.revision.mutation
        for k, chance in switches:
            law[k] += revises * (1 - mutation) * chance
        for k in self.choices(a):
            law[k] += revises * mutation / len(self.choices(a))
        law[state[a]] += 1 - sum(law.values())
        return [(k, chance) for k, chance in law.items() if chance > 1e-14]

    def events(self, state, games, fitness):
        """Who revises in one asynchronous event, how likely that is, and what it may take."""
        if self.revision.rule.name == "moran" and self.links is not None:
            linked = [a for a in self.agents if any(a in link for link in self.copied)]
            yield from ((a, 1 / len(state), []) for a in self.agents if a not in linked)
            for parent, chance in self.fertility(fitness, linked).items():
                turn = chance * len(linked) / len(state)
                places = {a: w for (b, a), w in self.copied.items() if b == parent}
                for a, weight in places.items():
                    yield a, turn * weight / sum(places.values()), [(state[parent], 1)]
                if not places:
                    yield None, turn, []
        else:
            for a in self.agents:
                taken = self.alphas[self.side[a]] / max(self.alphas)
                yield a, taken / len(state), self.switches(state, games, fitness, a)
                yield None, (1 - taken) / len(state), []

    def updated(self, state, games, fitness):
        return state

    def one_step(self, state):
        """The law after one synchronous step, or one asynchronous event."""
        law = defaultdict(float)
        for chance, games in self.all_rounds:
            fitness = [self.payoff(state, games, a, state[a]) for a in self.agents]
            if self.revision.schedule == "asynchronous":
                for a, turn, switches in self.events(state, games, fitness):
                    if a is None:
                        law[state] += chance * turn
                        continue
                    for k, takes in self.next_strategy(state, a, switches):
                        law[(*state[:a], k, *state[a + 1 :])] += chance * turn * takes
                continue
            now = self.updated(state, games, fitness)
            each = [
                self.next_strategy(now, a, self.switches(now, games, fitness, a), self.revising(a))
                for a in self.agents
            ]
            for outcome in product(*each):
                after, chances = zip(*outcome, strict=True)
                law[after] += chance * math.prod(chances)
        return law

    def law(self, start, steps=1):
        self.all_rounds, law = self.rounds(), {tuple(start): 1.0}
        for _ in range(steps):
            law, earlier = defaultdict(float), law
            for state, chance in earlier.items():
                for after, further in self.one_step(state).items():
                    law[after] += chance * further
        return dict(law)
