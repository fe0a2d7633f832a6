"""How agents earn fitness: one class for each kind of fitness, structure and game."""
