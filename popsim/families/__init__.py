"""The families of revision rules. Each has a file, with its laws side by side:

1. What an agent does. The engine runs this.
2. The mean dynamic: how often one strategy turns into another, in a large mixed population.
3. The exact chance of one revision's outcome, from which all Markov chains are built.
4. The rates of the pair approximation on a network.

`base/` says what a reviser can see in each of the four, and `table.py` lists the families.
"""
