"""What an agent costs in a game of three or four roles, beside one of two."""

from benchmarks.timing import print_row, seconds_per_unit  # isort: skip

import numpy as np

import popsim

RULES = {
    "imitation": {},
    "imitation, sampled": {"fitness": "sampled"},
    "fermi": {"rule": "fermi"},
    "fermi, asynchronous": {"rule": "fermi", "schedule": "asynchronous"},
}


def pennies(roles):
    """Each role matches the next, and the last avoids the first. So all keep switching."""
    sides = np.indices((2,) * roles)
    matches = sides == np.roll(sides, -1, axis=0)
    matches[-1] = ~matches[-1]
    names = {f"Role {k}": ["Heads", "Tails"] for k in range(roles)}
    return {"roles": names, "payoffs": np.moveaxis(matches, 0, -1).astype(int)}


def per_agent(roles, agents, revision):
    """For a whole run, and a unit of time, in which each agent revises once."""
    scenario = {
        "game": pennies(roles),
        "population": {"size": agents // roles},
        "revision": revision | {"mutation": 0.2},  # which keeps both strategies common
        "run": {"seed": 1, "workers": 1},
    }

    def work(duration):
        return popsim.run(scenario, {"duration": duration}).summary

    return seconds_per_unit(work) / agents


def main():
    print_row("Rule", "Agents in all", "ns, two roles", "Three", "Four", heading=True)
    for name, revision in RULES.items():
        for agents in (12_000, 1_200_000):
            two, *more = (per_agent(roles, agents, revision) for roles in (2, 3, 4))
            print_row(name, f"{agents:,}", f"{two * 1e9:.3g}", *(f"{x / two:.2f}x" for x in more))


if __name__ == "__main__":
    main()
