"""The core model in plain Mesa: the reference for the tests, and the benchmark's baseline."""

import mesa


class Player(mesa.Agent):
    def __init__(self, model, strategy):
        super().__init__(model)
        self.strategy = self.next_strategy = strategy
        self.fitness = 0.0

    def play(self, opponent):
        self.fitness = self.model.payoffs[self.strategy][opponent.strategy]

    def anyone_else(self):
        while (other := self.random.choice(self.model.players)) is self:
            pass
        return other

    def imitate(self):
        self.next_strategy = self.strategy
        if self.random.random() < self.model.revising:
            other = self.anyone_else()
            if self.random.random() < self.model.beta * (other.fitness - self.fitness):
                self.next_strategy = other.strategy

    def advance(self):
        self.strategy = self.next_strategy


class PlainModel(mesa.Model):
    def __init__(self, payoffs, strategies, revising, beta, rng):
        super().__init__(rng=rng)
        self.payoffs, self.revising, self.beta = payoffs, revising, beta
        self.players = [Player(self, strategy) for strategy in strategies]

    def pair(self):
        order = self.random.sample(self.players, len(self.players))
        for left, right in zip(order[::2], order[1::2], strict=False):
            left.play(right)
            right.play(left)
        if len(order) % 2:
            order[-1].play(order[-1].anyone_else())

    def step(self):
        self.pair()
        self.agents.do("imitate")
        self.agents.do("advance")
