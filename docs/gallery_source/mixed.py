"""Large mixed populations, which follow an equation."""

from typing import Any

from docs.gallery_source.exhibit import Basis, Exhibit, Near, Value, share


def _interior_loners(analysis: Any) -> float:
    (center,) = (each for each in analysis.summary["rest_points"] if each["kind"] == "center")
    return center["state"][0][2]


def _growth_at_the_equilibrium(analysis: Any) -> float:
    (state,) = analysis.summary["nash"]
    (point,) = (each for each in analysis.summary["rest_points"] if each["state"] == state)
    return max(real for real, _ in point["eigenvalues"])


EXHIBITS = [
    Exhibit(
        "hawk-dove",
        "Hawks and Doves",
        "Maynard Smith (1982), *Evolution and the Theory of Games*",
        "The stable share of Hawks is the prize divided by the cost of losing a fight, here 6/10. "
        "The lower panel magnifies each run's distance from theory.",
        "run hawk-dove",
        "comparison",
        # The standard error is sqrt(0.384 / 10,000 / 20), and the equation is still 0.0016 short.
        [Value("Last share of Hawks", Near(0.6, 0.007), Basis.EXACT, share("Hawk", "time == 40"))],
    ),
    Exhibit(
        "virus",
        "A prisoner's dilemma among viruses",
        "Turner and Chao (1999), *Nature* 398, 441",
        "With the payoffs measured in a phage, the selfish strain takes over, and mean fitness "
        "ends at 0.83, below the 1 that the other strain had alone.",
        "run virus",
        "fitness",
        [
            Value(
                "Last mean fitness",
                Near(0.83, 0.005),  # the last 0.3% of strain A still add 0.003
                Basis.QUOTED,
                lambda run: run.fitness.query("time == 40")["mean_fitness"].mean(),
            )
        ],
    ),
    Exhibit(
        "zeeman",
        "An attractor that is no ESS",
        "Zeeman (1980), *Population dynamics from game theory*",
        "The runs spiral in to equal shares, although A is the only ESS.",
        "run zeeman",
        "portrait",
        [Value("Late share of A", Near(1 / 3, 0.04), Basis.EXACT, share("A", "time > 120"))],
    ),
    Exhibit(
        "n-player-stag-hunt",
        "The N-player stag hunt",
        "Pacheco, Santos, Souza and Skyrms (2009), *Proc. R. Soc. B* 276, 315",
        "A public good that needs 10 cooperators among 20 has two interior rest points. From above "
        "the lower one, 0.401, cooperators rise to the upper one.",
        "run n-player-stag-hunt",
        "comparison",
        [
            Value(
                "Last share of cooperators",
                Near(0.61688, 0.006),
                Basis.OWN,
                share("Cooperate", "time == 150"),
            )
        ],
    ),
    Exhibit(
        "loners",
        "Loners keep cooperation alive",
        "Hauert, De Monte, Hofbauer and Sigmund (2002), *Science* 296, 1129",
        "If players may stay out of a public goods game, cooperators, defectors and loners "
        "replace each other in endless cycles.",
        "analyze loners --agents",
        "portrait",
        [Value("Loners at the cycles' center", Near(0.4613398, 1e-6), Basis.OWN, _interior_loners)],
    ),
    Exhibit(
        "oscillating-commons",
        "The oscillating tragedy of the commons",
        "Weitz, Eksin, Paarporn, Brown and Ratcliff (2016), *PNAS* 113, E7518",
        "Cooperators restore a resource, and plenty rewards defectors. Both cycle on closed "
        "orbits, around a third of cooperators and half the resource.",
        "run oscillating-commons",
        "phase_plane",
        [
            Value(
                "Cooperators at time 10",
                Near(0.4807393, 0.012),
                Basis.OWN,
                share("C", "time == 10"),
            )
        ],
    ),
    Exhibit(
        "three-player-pennies",
        "Three players never settle",
        "Jordan (1993), *Games and Economic Behavior* 5, 368",
        "The first player wants to match the second, the second the third, and the third to avoid "
        "the first. Play spirals away from the only equilibrium, toward a cycle of six corners.",
        "analyze three-player-pennies --agents",
        "portrait",
        [Value("Growth of the spiral", Near(1 / 4, 1e-9), Basis.EXACT, _growth_at_the_equilibrium)],
    ),
]
