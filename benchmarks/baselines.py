"""The core model as a careful user would write it in NumPy."""

import numpy as np


def numpy_steps(payoffs, strategy, revising, beta, steps, rng):
    """Step `strategy`, which has a row for each replicate, in place. N is even."""
    replicates, size = strategy.shape
    table, count = np.asarray(payoffs, dtype=float).ravel(), len(payoffs)
    flat, everyone = strategy.ravel(), np.arange(strategy.size)
    order, partner = everyone.reshape(strategy.shape).copy(), np.empty_like(everyone)
    left, right = order.ravel()[::2], order.ravel()[1::2]

    def fitness(agents):
        return table.take(
            flat.take(agents).astype(np.intp) * count + flat.take(partner.take(agents))
        )

    for _ in range(steps):
        rng.permuted(order, axis=1, out=order)
        partner[left], partner[right] = right, left
        if revising < 1:
            revisers = rng.choice(
                flat.size, rng.binomial(flat.size, revising), False, shuffle=False
            )
        else:
            revisers = everyone
        models = rng.integers(size - 1, size=len(revisers))
        if replicates > 1:
            models += revisers - revisers % size
        models += models >= revisers
        if revising < 0.5:
            gain = fitness(models) - fitness(revisers)
        else:
            earned = table.take(flat.astype(np.intp) * count + flat.take(partner))
            gain = earned.take(models) - (earned if revising == 1 else earned.take(revisers))
        copying = np.flatnonzero(rng.random(len(revisers)) < beta * gain)
        flat[revisers.take(copying)] = flat.take(models.take(copying))
