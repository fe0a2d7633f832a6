"""Quicker equals of the general parts. Each keeps their law, and is tested against it."""
