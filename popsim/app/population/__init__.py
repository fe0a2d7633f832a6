"""The controls and views of a population."""
