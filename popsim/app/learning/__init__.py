"""Learners in the app."""
