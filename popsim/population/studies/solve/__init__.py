"""`popsim.solve`: the mean dynamic with no agents."""
