"""Users' own files: payoff tables, Gambit games and networks."""
