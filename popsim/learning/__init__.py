"""Individuals that learn: the learners, the loop that they play in, and its Mesa model."""
