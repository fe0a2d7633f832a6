"""Equilibria and their stability, in exact arithmetic."""
