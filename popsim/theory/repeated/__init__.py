"""Exact analysis of repeated games."""
