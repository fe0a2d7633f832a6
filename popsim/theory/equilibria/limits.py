"""Where exact listings stop. Their cost grows exponentially with the number of strategies."""

from popsim.core.errors import ScenarioError

MOST_LISTED_STRATEGIES = 20  # of a symmetric game, once dominated strategies are removed
MOST_SUPPORT_PAIRS = 41_000_000  # C(rows + columns, rows): 14x14, 10x20, 5x80 or 3x200
MOST_REDUCED_STRATEGIES = 200  # past this, even removing dominated strategies is slow
MOST_CORNERS = 70_000  # leaves room for all 65,535 equilibria of a 16-strategy coordination game
MOST_FACES = 2**12  # past this, only the rest points that are Nash equilibria are listed
MOST_DOMINANCE_PAYOFFS = 1_024  # dominance takes a linear program for each strategy
MOST_MINIMAX_PAYOFFS = 10_000
MOST_EXACT_PAYOFFS = 20_000  # of a game in groups whose fitness is written out as polynomials
MOST_SEARCHED = 32  # strategies and variables, for rest points that have to be found numerically
MOST_SEARCH_TERMS = 50_000  # in one velocity, of which a search takes a hundred thousand
# At any of these, the mixed equilibria of three or more roles are sought no further.
MOST_SUPPORTS = 30_000  # that are tested for dominance
MOST_SUPPORT_WORK = 40_000  # solving a support with k unknowns counts as 3**k
MOST_UNSOLVED = 12
MOST_CONTINUA = 200
MOST_STARTS = 1_000_000


class TooLargeError(ScenarioError):
    """The game is valid, but a complete answer would take too long."""
